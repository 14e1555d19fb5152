"""Look for an object that is lost, without mistaking a twin for it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mtlab.contour.default.appearance import Appearance
from mtlab.contour.default.cut import best_region, edge_costs
from mtlab.contour.default.prediction import Memory
from mtlab.contour.default.window import Resampler, Window, box_centre
from mtlab.contour.features import describe, local_mean
from mtlab.contour.masks import clusters

GAP = 0.5  # of the object's side: a wider gap separates two things
SEARCH_PIXELS = 100_000
SPREAD = 0.25  # of the object's side a frame: how fast the searched area widens


@dataclass(frozen=True, eq=False)
class Candidate:
    """A region of a working-size ``picture`` that resembles the object."""

    window: Window
    picture: np.ndarray
    mask: np.ndarray
    gain: np.ndarray
    likeness: float

    @property
    def centre(self) -> np.ndarray:
        """The middle of its box, as x and y in the frame."""
        return box_centre(self.window.box_of(self.mask))


class Search:
    """One search, from the last frame in which the object was clearly seen until it is found.

    Whatever else resembled the object in that frame is a twin, and is followed and passed over.
    """

    def __init__(
        self,
        frame: np.ndarray,
        memory: Memory,
        resampler: Resampler,
        looks: Appearance,
        needed: float,
    ) -> None:
        self._memory, self._resampler, self._appearance, self._needed = (
            memory,
            resampler,
            looks,
            needed,
        )
        self.elapsed = 0.0
        self._twins = [
            other.centre
            for other in self._candidates(frame, max(frame.shape), 0.75 * needed)
            if np.any(np.abs(other.centre - box_centre(memory.box)) > memory.box[2:] / 2)
        ]

    def look(self, frame: np.ndarray, gap: float) -> Candidate | None:
        """The best likeness that the object can have reached by ``frame``, if there is one."""
        memory = self._memory
        self.elapsed += gap
        speed = SPREAD * memory.side + 1.5 * np.hypot(*memory.velocity)
        reach = memory.side + speed * self.elapsed
        found = self._candidates(
            frame, max(frame.shape) if self._twins else reach, self._needed / 2
        )
        origin = box_centre(memory.box)
        expected = origin + memory.velocity * min(self.elapsed, 10)
        for index, twin in enumerate(self._twins):
            distances = [np.hypot(*(each.centre - twin)) for each in found]
            if found and min(distances) < 1.5 * memory.side:
                nearest = found[int(np.argmin(distances))]
                if min(distances) < np.hypot(*(nearest.centre - expected)) + 0.5 * memory.side:
                    self._twins[index] = nearest.centre
                    found.remove(nearest)
        reachable = [
            each
            for each in found
            if each.likeness > self._needed
            and np.all(np.abs(each.centre - origin) < reach + memory.box[2:] / 2)
        ]
        return max(reachable, key=lambda each: each.likeness, default=None)

    def is_twin(self, centre: np.ndarray) -> bool:
        """Whether a twin was last seen at ``centre``."""
        return any(np.hypot(*(centre - twin)) < self._memory.side / 2 for twin in self._twins)

    def _candidates(self, frame: np.ndarray, reach: float, needed: float) -> list[Candidate]:
        memory = self._memory
        window = Window.around(memory.box, reach, frame.shape, SEARCH_PIXELS, memory.window.zoom[0])
        picture = self._resampler.picture(frame, window)
        cells = self._appearance.ferns.cells(describe(picture))
        # The object is at first part of its own background, which understates it.
        rough = local_mean(self._appearance.afresh(cells, np.ones(window.shape, bool)), 5)
        gain = self._appearance.afresh(cells, rough < 0.5) - 2
        cut = best_region(gain, edge_costs(picture, 2.0), decisive=5)
        labels = clusters(cut, 0.1 * memory.side * window.zoom[0])
        sizes = np.bincount(labels.ravel())[1:] / (memory.area * window.zoom.prod())
        found = []
        for index in np.argsort(-sizes, kind="stable")[:32]:
            if sizes[index] > needed:  # the likeness cannot exceed the size
                mask = labels == index + 1
                likeness = self._appearance.likeness(cells, mask, sizes[index])
                found.append(Candidate(window, picture, mask, gain, likeness))
        return [each for each in found if each.likeness > needed]


class DistractorFilter:
    """Keeps as many clusters as the given mask had, choosing by shape, likeness and course."""

    def __init__(self, memory: Memory) -> None:
        self._count = int(_clusters(memory.mask > 0, memory, GAP / 2).max())
        self._place, self._velocity = box_centre(memory.box), np.zeros(2)

    def apply(
        self, mask: np.ndarray, memory: Memory, gap: float, likeness: Callable[[np.ndarray], float]
    ) -> np.ndarray:
        """``mask`` without its distractors, in the frame that ``memory`` has been carried into."""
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
