"""Text and small charts on RGB arrays, in a few milliseconds and without importing matplotlib."""

import math
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

from mtlab.numerics.images import resize
from mtlab.plot.pictures import Colour as Colour

INK, GREY, _GRID = (34, 34, 38), (150, 150, 155), (226, 226, 230)


class Chart:
    """Axes on a white picture, ``pixels``. ``text`` is the height of its letters.

    ``size`` is the picture's width and height. ``y_down`` draws y as in an image, and at the scale
    of x. ``legend`` is the width in letters that is kept free at the right.
    """

    def __init__(
        self,
        x_range: tuple[float, float],
        y_range: tuple[float, float],
        x_label: str,
        y_label: str = "",
        *,
        size: tuple[int, int] = (640, 480),
        text: int = 22,
        y_ticks: Mapping[float, str] | None = None,
        whole_x: bool = False,
        y_down: bool = False,
        legend: int = 0,
    ) -> None:
        (width, height), self._text = size, text
        self.pixels = np.full((height, width, 3), 255, np.uint8)
        self._ranges = [(low, high if high > low else low + 1) for low, high in (x_range, y_range)]
        y_ticks = y_ticks or _ticks(*self._ranges[1], height / text / (3 if y_label else 4))
        left = (0.62 * max(map(len, y_ticks.values())) + 0.6) * text
        right, top = width - (1 + legend) * text, (2.3 if y_label else 0.7) * text
        bottom = height - 2.8 * text
        if y_down:
            extent = np.diff(self._ranges)[:, 0]
            right, bottom = (left, top) + extent * min((right - left, bottom - top) / extent)
        self._spans = [(left, right), (top, bottom) if y_down else (bottom, top)]
        self._legend = [right + 0.3 * text if legend else left, top + 0.8 * text]
        for y, name in y_ticks.items():
            self.line(self._ranges[0], [y, y], _GRID, 1 + text // 20)
            write(
                self.pixels, name, (left - 0.3 * text, self._at(0, y)[0, 1]), text, anchor=(1, 0.5)
            )
        for x, name in _ticks(*self._ranges[0], (right - left) / text / 4, whole_x).items():
            write(self.pixels, name, (self._at(x, 0)[0, 0], bottom + 0.75 * text), text)
        write(self.pixels, x_label, ((left + right) / 2, bottom + 2.1 * text), text)
        write(self.pixels, y_label, (0.3 * text, text), text, anchor=(0, 0.5))

    def picture(self, pixels: np.ndarray) -> None:
        """Fill the axes with an RGB picture."""
        (left, right), (top, bottom) = np.rint(np.sort(self._spans)).astype(int)
        area = self.pixels[top : max(bottom, top + 1), left : max(right, left + 1)]
        area[:] = resize(pixels, area.shape)

    def line(self, x: ArrayLike, y: ArrayLike, colour: Colour, width: int | None = None) -> None:
        """Join points. Those outside the axes are moved onto them."""
        path = np.rint(self._at(x, y) * 16).astype(np.int32)
        cv2.polylines(self.pixels, [path], False, colour, width or self._text // 6, cv2.LINE_AA, 4)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: Colour, size: float = 0.4) -> None:
        """Mark points, with a radius of ``size`` letters."""
        for centre in np.rint(self._at(x, y)).astype(int).tolist():
            cv2.circle(self.pixels, centre, round(size * self._text), colour, -1, cv2.LINE_AA)

    def note(self, x: float, y: float, text: str) -> None:
        """Write above a point."""
        write(self.pixels, text, self._at(x, y)[0] - (0, self._text), self._text)

    def key(self, name: str, colour: Colour, *, foot: bool = False, length: int = 1) -> None:
        """Add a line, or with no ``length`` a dot, to the legend at the top or the ``foot``."""
        x, y, size = round(self._legend[0] + 0.4 * self._text), self._legend[1], self._text
        y = round(self._spans[1][0] + 0.6 * size - y if foot else y)
        left, right = ((x + size // 2 + way * length * size // 2, y) for way in (-1, 1))
        width = size // 4 if length else size * 2 // 3
        cv2.line(self.pixels, left, right, colour, width, cv2.LINE_AA)
        write(self.pixels, name, (x + 1.4 * size, y), size, anchor=(0, 0.5))
        self._legend[1] += 1.25 * size

    def _at(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        parts = zip((x, y), self._ranges, self._spans, strict=True)
        return np.column_stack(
            [np.interp(np.array(at, float), ends, span) for at, ends, span in parts]
        )


def write(
    picture: np.ndarray,
    text: str,
    place: Any,
    size: int,
    colour: Colour = INK,
    anchor: tuple[float, float] = (0.5, 0.5),
) -> int:
    """Put ``text`` with its ``anchor`` (shares of its width and height) at ``place``, as (x, y).

    The text is moved, or cut short, to fit the picture. Gives its width.
    """
    cover = _lettering(text, size)[: picture.shape[0], : picture.shape[1]]
    height, width = cover.shape[:2]
    left = int(np.clip(place[0] - anchor[0] * width, 0, picture.shape[1] - width))
    top = int(np.clip(place[1] - anchor[1] * height, 0, picture.shape[0] - height))
    under = picture[top : top + height, left : left + width]
    under[:] = under + cover * (np.array(colour, np.float32) - under)
    return width


@lru_cache(512)
def _lettering(text: str, size: int) -> np.ndarray:
    font = _font(size)
    canvas = Image.new("L", (int(font.getlength(text)) + 2, sum(font.getmetrics())))
    ImageDraw.Draw(canvas).text((0, 0), text, 255, font)
    return np.asarray(canvas, np.float32)[..., None] / 255


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # matplotlib's font has the Greek letters; finding it is quicker than importing matplotlib.
    spec: Any = find_spec("matplotlib")
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def _ticks(low: float, high: float, most: float, whole: bool = False) -> dict[float, str]:
    rough = max((high - low) / max(most, 1), whole)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    marks = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return {mark * step: f"{mark * step:g}".replace("-", "−") for mark in marks}
