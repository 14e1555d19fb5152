"""Pictures that are stored in a notebook, for readers who have no kernel."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from mtlab.explore.panels import raster
from mtlab.plot.chart import write

_CELL, _GAP = 400, 10  # pixels: a picture's longer side in a sheet, and the room beside it

# Without a kernel, JupyterLab writes "model not found" in a widget's place. This hides that line.
HIDE_MISSING_WIDGET = """<style class="mtlab-style">
.jp-OutputArea-child:has(.mtlab-style),
.jp-OutputArea-child:has(.mtlab-style) + :has(.jupyter-widgets):not(:has(.mtlab-explorer))
{ display: none; }
</style>"""


def with_heading(picture: np.ndarray, text: str, size: int = 16) -> np.ndarray:
    """``picture`` under a line of text."""
    taller = np.pad(picture, [(2 * size, 0), (0, 0), (0, 0)], constant_values=255)
    write(taller, text, (0, size), size, anchor=(0, 0.5))
    return taller


def side_by_side(panels: Sequence[tuple[str, np.ndarray]]) -> np.ndarray:
    """Titled pictures in a row, or in rows of three."""
    cells, width = [], _CELL + _GAP
    for title, pixels in panels:
        picture = raster.resized(pixels, _CELL, nearest=max(pixels.shape) < _CELL)
        margins = [(0, 6), (0, width - picture.shape[1]), (0, 0)]
        cells.append(with_heading(np.pad(picture, margins, constant_values=255), title))
    columns, height = min(len(cells), 3), max(len(cell) for cell in cells)
    sheet = np.full((height * -(-len(cells) // columns), width * columns, 3), 255, np.uint8)
    for index, cell in enumerate(cells):
        row, column = divmod(index, columns)
        sheet[row * height :, column * width :][: len(cell), :width] = cell
    return sheet


def bundle(picture: np.ndarray, text: str) -> dict[str, Any]:
    """A picture as the output of a notebook's cell."""
    png = raster.encode(picture, lossless=True)
    return {"image/png": base64.b64encode(png).decode(), "text/plain": text}
