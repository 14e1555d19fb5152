"""Small charts that are drawn in the time between two positions of a slider."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.explore import raster
from mtlab.explore.raster import BLUE, GREY, INK, Colour
from mtlab.plot import motion_picture

_GRID = (226, 226, 230)
_BINS = 40
_RAREST = -4  # the foot of the motion histogram, as a power of ten


class Chart:
    """Axes on a white picture, ``pixels``. ``text`` is the height of its letters."""

    def __init__(
        self,
        x_range: tuple[float, float],
        y_range: tuple[float, float],
        x_label: str,
        *,
        shape: tuple[int, ...] = (3, 4),
        text: int = 22,
        y_ticks: Mapping[float, str] | None = None,
        whole_x: bool = False,
    ) -> None:
        width, height = raster.SIDE, round(raster.SIDE * min(max(shape[0] / shape[1], 0.55), 1))
        self.pixels, self._text = np.full((height, width, 3), 255, np.uint8), text
        self._ranges = [(low, high if high > low else low + 1) for low, high in (x_range, y_range)]
        y_ticks = y_ticks or _ticks(*self._ranges[1], height / text / 4)
        left = (0.62 * max(map(len, y_ticks.values())) + 0.6) * text
        self._spans = [(left, width - text), (height - 2.8 * text, 0.7 * text)]
        self._legend_y = 1.5 * text
        for y, name in y_ticks.items():
            self.line(self._ranges[0], [y, y], _GRID, 2)
            place = (left - 0.3 * text, self._at(0, y)[0, 1])
            raster.write(self.pixels, name, place, text, anchor=(1, 0.5))
        for x, name in _ticks(*self._ranges[0], width / text / 4, whole_x).items():
            place = (self._at(x, 0)[0, 0], height - 2.05 * text)
            raster.write(self.pixels, name, place, text)
        raster.write(self.pixels, x_label, ((left + width) / 2, height - 0.7 * text), text)

    def line(self, x: ArrayLike, y: ArrayLike, colour: Colour, width: int | None = None) -> None:
        """Join points. Those outside the axes are moved onto them."""
        path = np.rint(self._at(x, y) * 16).astype(np.int32)
        cv2.polylines(self.pixels, [path], False, colour, width or self._text // 6, cv2.LINE_AA, 4)

    def dots(self, x: ArrayLike, y: ArrayLike, colour: Colour, size: float = 0.4) -> None:
        """Mark points, with a radius of ``size`` letters."""
        for centre in np.rint(self._at(x, y)).astype(int).tolist():
            cv2.circle(self.pixels, centre, round(size * self._text), colour, -1, cv2.LINE_AA)

    def bar(self, left: float, right: float, y: float, colour: Colour) -> None:
        """A bar from the foot of the axes."""
        foot, head = np.rint(self._at([left, right], [-math.inf, y])).astype(int).tolist()
        cv2.rectangle(self.pixels, foot, head, colour, cv2.FILLED)
        cv2.rectangle(self.pixels, foot, head, GREY, 1)

    def cursor(self, x: float) -> None:
        """An upright line at the current position."""
        self.line([x, x], self._ranges[1], GREY, 2)

    def key(self, name: str, colour: Colour, *, foot: bool = False, length: int = 1) -> None:
        """Add a line, or with no ``length`` a dot, to the legend at the top or the ``foot``."""
        x, size = round(self._spans[0][0] + 0.4 * self._text), self._text
        y = round(self._spans[1][0] + 0.6 * size - self._legend_y if foot else self._legend_y)
        left, right = ((x + size // 2 + way * length * size // 2, y) for way in (-1, 1))
        width = size // 4 if length else size * 2 // 3
        cv2.line(self.pixels, left, right, colour, width, cv2.LINE_AA)
        raster.write(self.pixels, name, (x + 1.4 * size, y), size, anchor=(0, 0.5))
        self._legend_y += 1.25 * size

    def _at(self, x: ArrayLike, y: ArrayLike) -> np.ndarray:
        parts = zip((x, y), self._ranges, self._spans, strict=True)
        return np.column_stack(
            [np.interp(np.array(at, float), ends, span) for at, ends, span in parts]
        )


def energy_chart(energies: ArrayLike, at: int, shape: tuple[int, ...]) -> np.ndarray:
    """A small panel of the energy by round, with a dot at round ``at``."""
    values = np.asarray(energies, float)
    rounds, low = np.arange(len(values)), float(values.min())
    ends = (low, max(float(values.max()), low + 0.02 * abs(low)))  # a flat energy must look flat
    ticks = {end: _short(end) for end in ends}
    chart = Chart((0, rounds[-1]), ends, "round", shape=shape, text=40, y_ticks=ticks, whole_x=True)
    chart.line(rounds, values, BLUE)
    chart.dots(at, values[at], INK)
    return chart.pixels


class MotionHistogram(Chart):
    """The share of pixels at each speed, on a log scale, with the exact zeros as a black bar."""

    def __init__(self, motion: np.ndarray, limit: float, shape: tuple[int, ...]) -> None:
        ticks = {float(power): f"{100 * 10.0**power:g}%" for power in range(_RAREST, 1)}
        reach = 2 * limit
        label = "pixels per frame"
        super().__init__((-reach, reach), (_RAREST, 0), label, shape=shape, text=28, y_ticks=ticks)
        self.edges = np.linspace(-reach, reach, _BINS + 1)
        self.centres = (self.edges[1:] + self.edges[:-1]) / 2
        colours = motion_picture([self.centres] * 2, limit)[0].tolist()
        heights = _log_share(self.shares(motion))
        for left, right, height, colour in zip(
            self.edges, self.edges[1:], heights, colours, strict=False
        ):
            self.bar(left, right, height, colour)
        self.bar(-reach / 60, reach / 60, float(_log_share(np.mean(motion == 0))), INK)

    def shares(self, motion: np.ndarray) -> np.ndarray:
        """The share of all pixels that move at the speed of each bar."""
        counts, _ = np.histogram(motion[motion != 0], _BINS, (self.edges[0], self.edges[-1]))
        return counts / motion.size

    def compare(self, shares: np.ndarray, name: str) -> None:
        """Draw other shares of the same bars as a line."""
        self.line(self.centres, _log_share(shares), raster.GREEN)
        self.key(name, raster.GREEN)


def _log_share(share: ArrayLike) -> np.ndarray:
    return np.log10(np.maximum(share, 10.0**_RAREST))


def _short(number: float) -> str:
    power = min(int(math.log10(max(abs(number), 1))) // 3, 3)
    return f"{number / 1000**power:.3g}{' kMG'[power]}".strip().replace("-", "−")


def _ticks(low: float, high: float, most: float, whole: bool = False) -> dict[float, str]:
    rough = max((high - low) / most, whole)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = unit * next(factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    marks = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return {mark * step: f"{mark * step:g}".replace("-", "−") for mark in marks}
