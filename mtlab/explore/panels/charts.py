"""Small charts that are drawn in the time between two positions of a slider."""

import math
from collections.abc import Iterable
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.explore.panels import raster
from mtlab.explore.panels.raster import BLUE
from mtlab.plot import motion_picture
from mtlab.plot.chart import GREY, INK, Colour
from mtlab.plot.chart import Chart as PlainChart
from mtlab.texture import CameraMotion

_BINS = 40
_RAREST = -4  # the foot of the motion histogram, as a power of ten


class Chart(PlainChart):
    """A chart for a panel, about as high for its width as pictures of ``shape``."""

    def __init__(self, *axes: Any, shape: tuple[int, ...] = (3, 4), **options: Any) -> None:
        height = round(raster.SIDE * min(max(shape[0] / shape[1], 0.55), 1))
        super().__init__(*axes, size=(raster.SIDE, height), **options)

    def bars(self, lefts: Any, rights: Any, heights: Any, colours: Iterable[Colour]) -> None:
        """Bars from the foot of the axes."""
        feet = np.rint(self._at(lefts, np.full(len(lefts), -math.inf))).astype(int).tolist()
        heads = np.rint(self._at(rights, heights)).astype(int).tolist()
        for foot, head, colour in zip(feet, heads, colours, strict=True):
            cv2.rectangle(self.pixels, foot, head, colour, cv2.FILLED)
            cv2.rectangle(self.pixels, foot, head, GREY, 1)

    def cursor(self, x: float) -> None:
        """An upright line at the current position."""
        self.line([x, x], self._ranges[1], GREY, 2)


def energy_chart(energies: ArrayLike, at: int, shape: tuple[int, ...]) -> np.ndarray:
    """A small panel of the energy by round, with a dot at round ``at``."""
    values = np.asarray(energies, float)
    rounds, low = np.arange(len(values)), float(values.min())
    ends = (low, max(float(values.max()), low + 0.02 * abs(low)))  # a flat energy must look flat
    ticks = {end: _short(end) for end in ends}
    axes = Chart((0, rounds[-1]), ends, "round", shape=shape, text=40, y_ticks=ticks, whole_x=True)
    axes.line(rounds, values, BLUE)
    axes.dots(at, values[at], INK)
    return axes.pixels


def camera_chart(camera: CameraMotion, shape: tuple[int, ...]) -> np.ndarray:
    """A small panel of the camera's path in pixels, and of the change of light in per cent."""
    curves = {"x": camera.path[:, 0], "y": camera.path[:, 1], "gain %": 100 * (camera.gain - 1)}
    reach = math.ceil(max(1, *(np.abs(values).max() for values in curves.values())))
    frames, ticks = np.arange(len(camera.gain)), {y: _short(y) for y in (-reach, 0, reach)}
    axes = Chart(
        (0, frames[-1]),
        (-reach, reach),
        "frame",
        shape=shape,
        text=40,
        y_ticks=ticks,
        whole_x=True,
        legend=5,
    )
    colours = (BLUE, raster.RED, raster.GREEN)
    for (name, values), colour in zip(curves.items(), colours, strict=True):
        axes.line(frames, values, colour)
        axes.key(name, colour)
    return axes.pixels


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
        self.bars(self.edges[:-1], self.edges[1:], _log_share(self.shares(motion)), colours)
        self.bars([-reach / 60], [reach / 60], [_log_share(np.mean(motion == 0))], [INK])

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
