"""Look for an object that is lost, without mistaking a twin for it."""

from dataclasses import dataclass

import numpy as np

from mtlab.contour.appearance import Appearance
from mtlab.contour.features import describe, local_mean
from mtlab.contour.memory import Memory
from mtlab.contour.outline import best_region, clusters, edge_costs
from mtlab.contour.window import Lens, Window, box_centre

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
        self, frame: np.ndarray, memory: Memory, lens: Lens, looks: Appearance, needed: float
    ) -> None:
        self._memory, self._lens, self._looks, self._needed = memory, lens, looks, needed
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
        picture = self._lens.picture(frame, window)
        cells = self._looks.ferns.cells(describe(picture))
        # The object is at first part of its own background, which understates it.
        rough = local_mean(self._looks.afresh(cells, np.ones(window.shape, bool)), 5)
        gain = self._looks.afresh(cells, rough < 0.5) - 2
        cut = best_region(gain, edge_costs(picture, 2.0), decisive=5)
        labels = clusters(cut, 0.1 * memory.side * window.zoom[0])
        sizes = np.bincount(labels.ravel())[1:] / (memory.area * window.zoom.prod())
        found = []
        for index in np.argsort(-sizes, kind="stable")[:32]:
            if sizes[index] > needed:  # the likeness cannot exceed the size
                mask = labels == index + 1
                likeness = self._looks.likeness(cells, mask, sizes[index])
                found.append(Candidate(window, picture, mask, gain, likeness))
        return [each for each in found if each.likeness > needed]
