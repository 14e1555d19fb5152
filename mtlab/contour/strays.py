"""Let go of look-alikes that touched the object and have moved on."""

from collections.abc import Callable

import numpy as np

from mtlab.contour.memory import Memory
from mtlab.contour.outline import clusters
from mtlab.contour.window import box_centre

GAP = 0.5  # of the object's side: a wider gap parts two things


class StrayFilter:
    """Keeps as many clusters as the given mask had, choosing by shape, likeness and course."""

    def __init__(self, memory: Memory) -> None:
        self._count = int(_clusters(memory.mask > 0, memory, GAP / 2).max())
        self._place, self._velocity = box_centre(memory.box), np.zeros(2)

    def apply(
        self, mask: np.ndarray, memory: Memory, gap: float, likeness: Callable[[np.ndarray], float]
    ) -> np.ndarray:
        """``mask`` without its strays, in the frame that ``memory`` has been carried into."""
        self._place = self._place + self._velocity * gap
        labels = _clusters(mask, memory, GAP)
        if labels.max() > self._count:
            candidates = [labels == label for label in range(1, labels.max() + 1)]
            scores = [likeness(each) ** 2 * self._fit(each, memory) for each in candidates]
            kept = np.isin(labels, 1 + np.argsort(scores, kind="stable")[-self._count :])
            if likeness(kept) > 0.7 * likeness(mask):  # otherwise the object itself has split
                mask = kept
        if mask.any():
            # While the mask is too large or small to be the object alone, hold the course.
            size = np.count_nonzero(mask) / (memory.area * memory.window.zoom.prod())
            heed = np.exp(-abs(np.log(size)) / 0.1)
            surprise = box_centre(memory.window.box_of(mask)) - self._place
            self._place = self._place + max(heed, 0.1) * surprise
            self._velocity = self._velocity + 0.3 * heed * (memory.velocity - self._velocity)
        return mask

    def _fit(self, mask: np.ndarray, memory: Memory) -> float:
        off_course = np.hypot(*(box_centre(memory.window.box_of(mask)) - self._place)) / memory.side
        return float(np.sum(memory.shape[mask] + 0.1) / (0.25 + off_course**2))


def _clusters(mask: np.ndarray, memory: Memory, gap: float) -> np.ndarray:
    return clusters(mask, gap * memory.side * memory.window.zoom[0])
