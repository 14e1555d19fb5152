"""The page that every figure is laid out on."""

import io
from contextlib import AbstractContextManager
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from mtlab.plot.pictures import LABEL_COLOURS

WIDTH = 7.2  # inches: the text width of a two-column journal
COLOURS = [to_hex((red / 255, green / 255, blue / 255)) for red, green, blue in LABEL_COLOURS]
GREY = "#555555"

_STYLE = {
    "font.size": 7.5,
    "text.parse_math": False,  # a file name with dollar signs is text
    "axes.titlesize": 7.5,
    "axes.titlepad": 3.5,
    "axes.titley": 1.0,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=[COLOURS[k] for k in (6, 0, 4, 2, 5, 1)]),
    "lines.linewidth": 1.3,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "xtick.labelsize": 6.5,
    "ytick.labelsize": 6.5,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
    "pdf.compression": 3,
}
_MARGIN, _GAP = 0.04, 0.04
_SCREEN_DPI, _SCREEN_WIDTH = 170, 900


def styled() -> Any:
    """A context or decorator that sets our style, whatever the user's own settings are."""
    context: AbstractContextManager[None] = matplotlib.style.context(["default", _STYLE])
    return context


class Sheet(Figure):
    """A matplotlib figure that grows downwards, a row at a time, and shows itself in a notebook."""

    def __init__(self) -> None:
        super().__init__(figsize=(WIDTH, 1))
        self._boxes: dict[Axes, tuple[float, float, float, float]] = {}
        self._depth = _MARGIN
        self._headings: list[str] = []

    def picture_row(
        self, count: int, shape: tuple[int, ...], *, titled: bool = True, indent: float = 0.0
    ) -> list[Axes]:
        """Add ``count`` bare panels for pictures of ``shape``, after ``indent`` inches."""
        pitch = (WIDTH - 2 * _MARGIN - indent + _GAP) / count
        height = max(min((pitch - _GAP) * shape[0] / shape[1], 1.8 * pitch, 2.8), 0.45)
        top = self._grow(0.17 * titled + height + _GAP) + 0.17 * titled
        row = [
            self.place(_MARGIN + indent + k * pitch, top, pitch - _GAP, height)
            for k in range(count)
        ]
        for axes in row:
            axes.set_axis_off()
        return row

    def chart_row(self, count: int, height: float = 1.3) -> list[Axes]:
        """Add ``count`` charts, with room for their titles and labels."""
        pitch = min(WIDTH / count, 4.6)
        top, left = self._grow(height + 0.64) + 0.24, (WIDTH - count * pitch) / 2 + 0.55
        return [self.place(left + k * pitch, top, pitch - 0.68, height) for k in range(count)]

    def heading(self, text: str) -> None:
        """Add a line of bold text."""
        self._headings.append(text)
        self.strip(0.2).text(0, 0.3, text, weight="bold", size=8)

    def strip(self, height: float) -> Axes:
        """Add an empty band as wide as the sheet."""
        axes = self.place(_MARGIN, self._grow(height), WIDTH - 2 * _MARGIN, height)
        axes.set_axis_off()
        return axes

    def place(self, left: float, top: float, width: float, height: float) -> Axes:
        """Add axes at a place given in inches from the top left corner."""
        axes = self.add_axes((0, 0, 1, 1))
        self._boxes[axes] = (left, top, width, height)
        self._fit(axes)
        return axes

    def _grow(self, height: float) -> float:
        top, self._depth = self._depth, self._depth + height
        self.set_size_inches(WIDTH, self._depth)
        for axes in self._boxes:
            self._fit(axes)
        return top

    def _fit(self, axes: Axes) -> None:
        left, top, width, height = self._boxes[axes]
        bottom = 1 - (top + height) / self._depth
        axes.set_position((left / WIDTH, bottom, width / WIDTH, height / self._depth))

    def _description(self) -> str:
        """The headings, titles and axis labels, for readers who cannot see the picture."""
        words = list(self._headings)
        for axes in self.axes:
            labels = filter(None, (axes.get_ylabel(), axes.get_xlabel()))
            words += [axes.get_title(), " against ".join(labels)]
        return "; ".join(dict.fromkeys(filter(None, words)))

    @styled()
    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        picture = io.BytesIO()
        self.savefig(picture, dpi=_SCREEN_DPI, pil_kwargs={"compress_level": 1})
        return picture.getvalue(), {"width": _SCREEN_WIDTH, "alt": self._description()}
