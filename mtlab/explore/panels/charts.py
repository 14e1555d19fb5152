"""Small charts that are drawn in the time between two positions of a slider."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.explore.panels import raster
from mtlab.explore.panels.raster import BLUE
from mtlab.plot import motion_picture
from mtlab.plot.chart import GREY, INK, Chart, Colour
from mtlab.texture import CameraMotion

_BINS = 40
_RAREST = -4  # the bottom of the motion histogram, as a power of ten


def energy_chart(energies: ArrayLike, at: int, shape: tuple[int, ...]) -> np.ndarray:
    """A small panel of the energy by round, with a dot at round ``at``."""
    values = np.asarray(energies, float)
    rounds, low = np.arange(len(values)), float(values.min())
    ends = (low, max(float(values.max()), low + 0.02 * abs(low)))  # a flat energy must look flat
    axes = _small_chart("round", len(rounds), ends, shape)
    axes.line(rounds, values, BLUE)
    axes.dots(at, values[at], INK)
    return axes.pixels


def camera_chart(camera: CameraMotion, shape: tuple[int, ...]) -> np.ndarray:
    """A small panel of the camera's path in pixels, and of the change of light in per cent."""
    curves = {"x": camera.path[:, 0], "y": camera.path[:, 1], "gain %": 100 * (camera.gain - 1)}
    reach = math.ceil(max(1, *(np.abs(values).max() for values in curves.values())))
    frames = np.arange(len(camera.gain))
    axes = _small_chart("frame", len(frames), (-reach, 0, reach), shape, legend=5)
    colours = (BLUE, raster.RED, raster.GREEN)
    for (name, values), colour in zip(curves.items(), colours, strict=True):
        axes.line(frames, values, colour)
        axes.key(name, colour)
    return axes.pixels


class MotionHistogram(Chart):
    """The share of pixels at each speed, on a log scale, with the exact zeros as a black bar."""

    def __init__(self, motion: np.ndarray, limit: float, shape: tuple[int, ...]) -> None:
        ticks = {float(power): f"{100 * 10.0**power:g}%" for power in range(_RAREST, 1)}
        reach, label, size = 2 * limit, "pixels per frame", _size_like(shape)
        super().__init__((-reach, reach), (_RAREST, 0), label, size=size, text=28, y_ticks=ticks)
        self.edges = np.linspace(-reach, reach, _BINS + 1)
        self.centres = (self.edges[1:] + self.edges[:-1]) / 2
        colours = motion_picture([self.centres] * 2, limit)[0].tolist()
        self._bars(self.edges[:-1], self.edges[1:], _log_share(self.shares(motion)), colours)
        self._bars([-reach / 60], [reach / 60], [_log_share(np.mean(motion == 0))], [INK])

    def shares(self, motion: np.ndarray) -> np.ndarray:
        """The share of all pixels that move at the speed of each bar."""
        counts, _ = np.histogram(motion[motion != 0], _BINS, (self.edges[0], self.edges[-1]))
        return counts / motion.size

    def compare(self, shares: np.ndarray, name: str) -> None:
        """Draw other shares of the same bars as a line."""
        self.line(self.centres, _log_share(shares), raster.GREEN)
        self.key(name, raster.GREEN)

    def _bars(self, lefts: Any, rights: Any, heights: Any, colours: Iterable[Colour]) -> None:
        feet = np.rint(self._at(lefts, np.full(len(lefts), _RAREST))).astype(int).tolist()
        heads = np.rint(self._at(rights, heights)).astype(int).tolist()
        for foot, head, colour in zip(feet, heads, colours, strict=True):
            cv2.rectangle(self.pixels, foot, head, colour, cv2.FILLED)
            cv2.rectangle(self.pixels, foot, head, GREY, 1)


def _small_chart(
    unit: str, count: int, ticks: Sequence[float], shape: tuple[int, ...], legend: int = 0
) -> Chart:
    """Axes over ``count`` rounds or frames, lettered for a quarter-size panel."""
    axes = (0, count - 1), (ticks[0], ticks[-1]), unit
    names = {tick: _abbreviated(tick) for tick in ticks}
    return Chart(*axes, size=_size_like(shape), text=40, y_ticks=names, whole_x=True, legend=legend)


def _size_like(shape: tuple[int, ...]) -> tuple[int, int]:
    """A chart's width and height, in about the proportions of the pictures beside it."""
    return raster.SIDE, round(raster.SIDE * min(max(shape[0] / shape[1], 0.55), 1))


def _log_share(share: ArrayLike) -> np.ndarray:
    return np.log10(np.maximum(share, 10.0**_RAREST))


def _abbreviated(number: float) -> str:
    power = min(int(math.log10(max(abs(number), 1))) // 3, 3)
    return f"{number / 1000**power:.3g}{' kMG'[power]}".strip().replace("-", "−")
