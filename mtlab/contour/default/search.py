"""Look for an object that is lost, without mistaking a twin for it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mtlab.contour.default.appearance import Appearance
from mtlab.contour.default.crowd import Rivals
from mtlab.contour.default.cut import best_region, edge_costs
from mtlab.contour.default.locating import Course
from mtlab.contour.default.prediction import Memory
from mtlab.contour.default.window import Resampler, Window, box_centre
from mtlab.contour.features import local_mean
from mtlab.contour.masks import clusters, parts

_PIXELS = 100_000
_SPREAD = 0.25  # of the object's side a frame: how fast the searched area widens
_NEARBY = 6  # sides; a small object is sought no farther in most frames, to save time
_GAP = 0.5  # of the object's side: a wider gap separates two things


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
    An object that went out of the picture is sought only near where it left.
    """

    def __init__(
        self,
        frame: np.ndarray,
        course: Course,
        zoom: float,
        resampler: Resampler,
        appearance: Appearance,
        needed: float,
    ) -> None:
        self._course, self._zoom, self._needed = course, zoom, needed
        self._resampler, self._appearance = resampler, appearance
        self.elapsed, self._looks = 0.0, 0
        ahead = box_centre(course.box) + 3 * course.velocity
        to_edge = min(*ahead, *(frame.shape[1::-1] - ahead))
        self._has_left = to_edge < 0.6 * course.side
        self._near = (2 if self._has_left else _NEARBY) * course.side + 10
        self._twins = [
            other.centre
            for other in self._candidates(frame, self._near, 0.75 * needed)
            if np.any(np.abs(other.centre - box_centre(course.box)) > course.box[2:] / 2)
        ]

    def look(self, frame: np.ndarray, gap: float, rivals: Rivals | None) -> Candidate | None:
        """The best likeness that the object can have reached by ``frame``, if there is one."""
        course = self._course
        self.elapsed, self._looks = self.elapsed + gap, self._looks + 1
        speed = _SPREAD * course.side + 1.5 * np.hypot(*course.velocity)
        reach = course.side + speed * self.elapsed
        if self._has_left or self._looks % 8:
            reach = min(reach, self._near)
        found = self._candidates(
            frame, max(reach, self._near * bool(self._twins)), self._needed / 2
        )
        origin = box_centre(course.box)
        expected = origin + course.velocity * min(self.elapsed, 10)
        for index, twin in enumerate(self._twins):
            distances = [np.hypot(*(each.centre - twin)) for each in found]
            if found and min(distances) < 1.5 * course.side:
                nearest = found[int(np.argmin(distances))]
                if min(distances) < np.hypot(*(nearest.centre - expected)) + 0.5 * course.side:
                    self._twins[index] = nearest.centre
                    found.remove(nearest)
        reachable = [
            each
            for each in found
            if each.likeness > self._needed
            and np.all(np.abs(each.centre - origin) < reach + course.box[2:] / 2)
            and (rivals is None or rivals(each.window)[each.mask].mean() < 0.3)
        ]
        return max(reachable, key=lambda each: each.likeness, default=None)

    def is_twin(self, centre: np.ndarray) -> bool:
        """Whether a twin was last seen at ``centre``."""
        return any(np.hypot(*(centre - twin)) < self._course.side / 2 for twin in self._twins)

    def _candidates(self, frame: np.ndarray, reach: float, needed: float) -> list[Candidate]:
        course, appearance = self._course, self._appearance
        window = Window.around(course.box, reach, frame.shape, _PIXELS, self._zoom)
        picture = self._resampler.picture(frame, window)
        cells = appearance.cells(picture)
        # The object is at first part of its own background, which understates it.
        rough = local_mean(appearance.afresh(cells, np.ones(window.shape, bool)), 5)
        gain = appearance.afresh(cells, rough < 0.5) - 2
        cut = best_region(gain, edge_costs(picture, 2.0), decisive=5)
        labels = clusters(cut, 0.1 * course.side * window.zoom[0])
        sizes = np.bincount(labels.ravel())[1:] / (course.area * window.zoom.prod())
        found = []
        for index in np.argsort(-sizes, kind="stable")[:32]:
            if sizes[index] > needed:  # the likeness cannot exceed the size
                mask = labels == index + 1
                likeness = appearance.likeness(appearance.histogram(cells, mask), sizes[index])
                found.append(Candidate(window, picture, mask, gain, likeness))
        return [each for each in found if each.likeness > needed]


def without_distractors(
    mask: np.ndarray,
    most: int,
    memory: Memory,
    expected: np.ndarray,
    side: float,
    likeness: Callable[[np.ndarray], float],
) -> np.ndarray:
    """``mask`` without pieces that stand still while it moves, and in at most ``most`` clusters."""
    labels, areas = parts(mask)
    if len(areas) <= 2:
        return mask
    moving = np.bincount(labels[mask], memory.motion[mask]) / np.maximum(areas, 1)
    mask, window = mask & (moving > min(0, moving[areas.argmax()] - 0.7))[labels], memory.window
    labels = clusters(mask, _GAP * side * window.zoom[0])
    if labels.max() <= most:
        return mask

    def score(cluster: np.ndarray) -> float:
        off_course = np.hypot(*(box_centre(window.box_of(cluster)) - expected)) / side
        return likeness(cluster) ** 2 * np.sum(memory.shape[cluster] + 0.1) / (0.25 + off_course**2)

    scores = [score(labels == label) for label in range(1, labels.max() + 1)]
    kept = np.isin(labels, 1 + np.argsort(scores, kind="stable")[-most:])
    return kept if likeness(kept) > 0.7 * likeness(mask) else mask  # else the object has split
