"""The default tracker: locate all objects jointly, outline each, and search for the lost."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from mtlab.contour.default.crowd import Crowd, Rivals
from mtlab.contour.default.locating import assign
from mtlab.contour.default.outlining import Outline, Outliner, View
from mtlab.contour.default.search import Search
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.default.window import box_centre
from mtlab.contour.following import Detection, Follower
from mtlab.numerics.threads import in_threads


@dataclass(frozen=True, kw_only=True)
class DefaultTracker(TrackerSettings):
    """``method="default"`` of `track_object`. `TrackerSettings` lists its settings."""

    def follow(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> Follower:
        """See `Tracker`."""
        return _DefaultFollower(Outliner(self, frame, mask, smoothness))


class _DefaultFollower(Follower):
    def __init__(self, outliner: Outliner) -> None:
        self._outliner, self._settings = outliner, outliner.settings
        self._last: View | None = outliner.first_view
        self._last_clear = outliner.first_view
        self._search: Search | None = None
        self._pending: Outline | None = None

    @classmethod
    def find_all(
        cls, followers: Sequence[Self], frame: np.ndarray, gap: float
    ) -> list[Detection | None]:
        """Choose the objects' places together, then outline each, knowing where the others are."""
        for each in followers:
            if each._settings.relight:
                each._outliner.exposure.adjust(frame)
        views = {each: each._last for each in followers if each._last}
        options = [each._outliner.candidates(view, frame, gap) for each, view in views.items()]
        shifts = dict(
            zip(views, assign([view.course for view in views.values()], options, gap), strict=True)
        )
        if len(followers) == 1:
            return [each._find(frame, gap, shifts.get(each), None) for each in followers]
        crowd = Crowd(
            frame.shape, {each: view.footprint(shifts[each]) for each, view in views.items()}
        )

        def find(each: Self) -> Detection | None:
            return each._find(frame, gap, shifts.get(each), crowd.rivals_of(each))

        # Small objects' time goes to Python, where threads would only wait for each other.
        if np.mean([each._last_clear.course.area for each in followers]) < 2000:
            return list(map(find, followers))
        return in_threads(find, followers)

    def find(self, frame: np.ndarray, gap: float) -> Detection | None:
        return self.find_all([self], frame, gap)[0]

    def accept(self, taken: np.ndarray | None) -> None:
        if self._pending is not None:
            self._last = self._outliner.settle(self._pending, taken)
            if self._last and self._pending.likeness >= self._settings.search_below:
                self._last_clear, self._search = self._last, None

    def _find(
        self, frame: np.ndarray, gap: float, shift: np.ndarray | None, rivals: Rivals | None
    ) -> Detection | None:
        outline = None
        if self._last is not None and shift is not None:
            outline = self._outliner.outline(self._last, frame, gap, shift, rivals)
        if outline is None or outline.likeness < self._settings.search_below:
            outline = self._recover(frame, gap, outline, rivals)
        self._last, self._pending = None, outline
        return outline.view.detection if outline else None

    def _recover(
        self, frame: np.ndarray, gap: float, weak: Outline | None, rivals: Rivals | None
    ) -> Outline | None:
        """Do better than a ``weak`` outline: bridge the gap from the last clear view, or search."""
        settings, outliner, clear = self._settings, self._outliner, self._last_clear
        search = self._search = self._search or outliner.search(clear)
        found = search.look(frame, gap, rivals)
        likeness = found.likeness / outliner.appearance.usual if found else 0.0
        if gap < search.elapsed <= settings.longest_bridge:
            shift = outliner.candidates(clear, frame, search.elapsed)[0, :2]
            bridged = outliner.outline(clear, frame, search.elapsed, shift, rivals)
            if (
                bridged
                and bridged.likeness > max(settings.found_above, 0.7 * likeness)
                and not search.is_twin(box_centre(bridged.view.course.box))
            ):
                return bridged
        if found and likeness > 2 * (weak.likeness if weak else 0):
            return outliner.adopt(found, clear, frame)
        return weak
