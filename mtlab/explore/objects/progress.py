"""A track that is computed frame by frame, and follows changes of the prompts and settings."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

import numpy as np

from mtlab.contour import TrackedFrame, TrackingSession
from mtlab.explore.objects.prompts import Prompts
from mtlab.explore.objects.saved_track import SavedTrack
from mtlab.explore.objects.strip import Strip
from mtlab.numerics.checks import InputError
from mtlab.numerics.metrics import iou
from mtlab.scenes import Scene

_MOST_DESCRIBED = 3  # objects in the line of status


class TrackProgress:
    """The frames that are tracked so far, with their `Strip`.

    A saved track stands in for the session for as long as its prompts and settings hold.
    """

    def __init__(
        self, count: int, begin: Callable[[Prompts], TrackingSession], scene: Scene
    ) -> None:
        self.strip = Strip(count)
        self._count, self._begin, self._scene = count, begin, scene
        self._prompts = Prompts()
        self._settings: tuple[Any, ...] = ()
        self._session: TrackingSession | None = None
        self._earlier: TrackingSession | None = None  # shown in grey until it is replaced
        self._saved: Any = None
        self._saved_for: tuple[Prompts, Hashable] | None = None
        self._truth: np.ndarray | None = None
        self._versions = np.zeros(count, int)

    def update(self, prompts: Prompts, settings: tuple[Any, ...]) -> None:
        """Forget the frames that new prompts or settings change; `advance` tracks them again."""
        if (prompts, settings) == (self._prompts, self._settings):
            return
        was_saved, same_start = self._is_saved, prompts.first == self._prompts.first
        self._truth = self._truth_of(prompts)
        if self._truth is None:
            self.strip.ious[:] = np.nan
        if not same_start or settings != self._settings:
            self._earlier = (self._session or self._earlier) if prompts.drawings else None
            self._session = None
        self._prompts, self._settings = prompts, settings
        if self._session is not None:
            try:
                self._session.correct(**prompts.later_arguments())
            except InputError:  # a new session raises this again, where the user sees it
                self._earlier, self._session = self._session, None
        if was_saved or self._is_saved or self._session is None:
            self._fill_strip()
        else:
            self.strip.keep(np.array([index in self._session for index in range(self._count)]))
        self._versions += 1

    def show_saved(self, track: SavedTrack) -> None:
        """Take a saved track as the result of the present prompts and settings."""
        self._saved, self._saved_for = track, (self._prompts, self._settings)
        self._fill_strip()
        self._versions += 1

    def forget_outdated_saved(self) -> None:
        """Drop a saved track that is not the present one, whose files may have been replaced."""
        if not self._is_saved:
            self._saved = self._saved_for = None

    def advance(self) -> bool:
        """Do one frame's work. False if none was due."""
        if self._is_saved or (step := self._next_step()) is None:
            return False
        self._take(step)
        return True

    def warm_up(self) -> bool:
        """Track one frame while a saved track is shown, so a correction need not start over."""
        return self._is_saved and self._next_step() is not None

    def get(self, index: int) -> TrackedFrame | None:
        """A frame's result, unless it is still due."""
        track = self._track
        return track[index] if track is not None and index in track else None

    def stale(self, index: int) -> TrackedFrame | None:
        """For a frame that is still due, its result before the last change."""
        earlier = self._earlier or self._saved
        is_due = self._prompts.drawings and not self.strip.done[index]
        return earlier[index] if is_due and earlier is not None and index in earlier else None

    def version_of(self, index: int) -> int:
        """A number that rises whenever a frame's result may have changed."""
        return int(self._versions[index])

    def __iter__(self) -> Iterator[TrackedFrame]:
        return (self._track[index] for index in range(self._count))

    def describe(self, index: int) -> str:
        """A line of status: the progress, or else a frame's objects and the doubtful frames."""
        if not (self._is_saved or (self._session is not None and self._session.done)):
            return f"Tracking: {self.strip.done.sum():,} of {self._count:,} frames"
        rows = self._track[index].rows
        parts = [f"{row['status']}, {row['area']:,} pixels" for row in rows]
        if len(rows) > _MOST_DESCRIBED or not rows:
            parts = [f"{sum(row['area'] > 0 for row in rows)} objects in view"]
        elif len(rows) > 1:
            parts = [f"{row['object']} is {part}" for row, part in zip(rows, parts, strict=True)]
        words = [f"Frame {index}: " + "; ".join(parts)]
        if doubts := self.strip.doubtful().sum():
            words.append(f"{doubts:,} doubtful frame{'s' * int(doubts > 1)}")
        if np.isfinite(self.strip.ious).all() and not self._is_saved:
            words.append(f"mean IoU with the truth {self.strip.ious[1:].mean():.2f}")
        return " · ".join(words)

    @property
    def _is_saved(self) -> bool:
        return self._saved_for == (self._prompts, self._settings)

    @property
    def _track(self) -> Any:
        return self._saved if self._is_saved else self._session

    def _next_step(self) -> TrackedFrame | None:
        if self._session is None and self._prompts.drawings:
            self._session = self._begin(self._prompts)
        return None if self._session is None else next(self._session.steps(), None)

    def _take(self, step: TrackedFrame) -> None:
        self.strip.add(step.index, step.rows, self._prompts.absent_in(step.index))
        if self._truth is not None:
            self.strip.ious[step.index] = iou(step.mask, self._truth[step.index])
        self._versions[step.index] += 1

    def _fill_strip(self) -> None:
        self.strip.keep(np.zeros(self._count, bool))
        for index in range(self._count):
            if self._is_saved:
                self.strip.add(index, self._saved.rows[index], self._prompts.absent_in(index))
            elif (step := self.get(index)) is not None:
                self._take(step)

    def _truth_of(self, prompts: Prompts) -> np.ndarray | None:
        if not self._scene.follows_object or prompts.at or len(prompts.objects) != 1:
            return None
        if self._scene.objects is None:
            return self._scene.truth
        return self._scene.with_mask(prompts.drawings[0].labels).truth
