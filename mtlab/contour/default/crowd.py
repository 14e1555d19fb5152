"""Where the other objects are expected in a frame."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mtlab.contour.default.window import Window
from mtlab.numerics.images import resize

Footprint = tuple[int, int, np.ndarray]  # left, top, and a mask that may reach past the frame


class Crowd:
    """The number of objects that are expected on each pixel."""

    def __init__(self, shape: tuple[int, ...], footprints: dict[Any, Footprint]) -> None:
        self._counts, self._footprints = np.zeros(shape[:2], np.int16), footprints
        for footprint in footprints.values():
            _add(self._counts, *footprint)

    def rivals_of(self, key: object) -> "Rivals":
        """The objects other than the one with this key."""

        def cover(window: Window) -> np.ndarray:
            counts = -self._counts[window.slices]
            if key in self._footprints:
                left, top, mask = self._footprints[key]
                _add(counts, left - window.corner[0], top - window.corner[1], mask)
            return resize(counts, window.shape, nearest=True) < 0

        return cover


Rivals = Callable[[Window], np.ndarray]  # the pixels of a window where another object is expected


def _add(counts: np.ndarray, left: int, top: int, mask: np.ndarray) -> None:
    mask = mask[max(-top, 0) :, max(-left, 0) :]
    part = counts[max(top, 0) :, max(left, 0) :][: len(mask), : mask.shape[1]]
    part += mask[: len(part), : part.shape[1]]
