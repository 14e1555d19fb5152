"""The tracking loop: one pass over frames, with a follower for each object."""

from collections import deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from statistics import median
from typing import Self

import numpy as np

from mtlab.contour.channels import plain_copy
from mtlab.contour.default.newcomers import Newcomers
from mtlab.contour.default.shots import CutDetector
from mtlab.contour.default.tracker import DefaultTracker
from mtlab.contour.following import Detection, Follower, Guide, Tracker
from mtlab.contour.paper.tracker import PaperTracker
from mtlab.contour.prompts import Prompt
from mtlab.contour.regions import LOST, Region, Regions, paint, share_out
from mtlab.contour.sam import Sam2Guide
from mtlab.numerics.checks import check_choice, check_real, check_whole
from mtlab.numerics.clip import Frame
from mtlab.numerics.errors import InputError

TRACKERS: dict[str, Tracker] = {"default": DefaultTracker(), "paper": PaperTracker()}
_LONGEST_GAP = 10  # usual intervals; motion predicts nothing beyond
RETIRE_AFTER = 25  # lost frames after which an object that `find_new` added is sought no more


@dataclass(frozen=True)
class Options:
    """The checked options of `track_object`."""

    method: Tracker
    smoothness: float
    find_new: bool = False
    guide: Guide | None = None

    @classmethod
    def checked(
        cls, method: str | Tracker, smoothness: float, find_new: bool, guide: str | Guide | None
    ) -> Self:
        """Turn names into objects, and refuse what is neither."""
        if guide is not None and method == "default":
            # Beside a guide's time, more detail costs little.
            method = DefaultTracker(pixels=40_000)
        if not isinstance(method, Tracker):
            method = TRACKERS[check_choice(method, TRACKERS, "method")]
        if not isinstance(guide, Guide | None):
            check_choice(guide, ["sam2"], "guide")
            guide = Sam2Guide()
        if guide is not None:
            check_whole(guide.every, "the guide's interval", 1)
        return cls(method, check_real(smoothness, "smoothness", 0, 1e6), bool(find_new), guide)


class Group:
    """The objects of one pass. Call `advance` on each frame, in either order of time."""

    def __init__(self, options: Options, last_label: int = 0) -> None:
        self._options, self.last_label = options, last_label
        self.restarted: set[int] = set()  # the objects that a prompt or the guide has just given
        self._followers: dict[int, Follower] = {}
        self._regions: Regions = {}
        self._frame = Frame(np.zeros((0, 0)))
        self._intervals: deque[float] = deque(maxlen=9)
        self._look: Callable[[np.ndarray], Mapping[int, Detection]] | None = None
        self._cuts: CutDetector | None = None
        self._skipped = 0.0  # intervals in which the followers saw no frame
        self._watched: set[int] = set()
        self._unguided = 0  # frames since the guide's last look
        self._newcomers: Newcomers | None = None
        self._missing: dict[int, int] = {}  # frames lost in a row, for objects that were found

    def advance(self, frame: Frame, prompt: Prompt | None = None, last: bool = False) -> Regions:
        """The objects in the next frame. The guide also looks at the ``last`` one."""
        self.restarted = set()
        if prompt is None and self._is_repeat(frame):
            return {k: replace(each, status="tracked") for k, each in self._regions.items()}
        gap = self._gap(frame)
        self._frame = Frame(plain_copy(frame), frame.time)
        if self._cuts is None or (prompt and prompt.regions):
            self._cuts = CutDetector(np.asarray(self._frame))
            is_elsewhere = False
        else:
            is_elsewhere = self._cuts.is_elsewhere(np.asarray(self._frame), gap)
        if prompt is not None:
            self._intervals.clear()  # so that a pass that starts here gives the same result
            for label in prompt.absent:
                self._forget(label)
        given = prompt.regions if prompt else self._ask_guide(last)
        self.restarted = {label for label, region in given.items() if region}
        self._regions = dict.fromkeys(self._followers, LOST) | given
        if is_elsewhere or (prompt and prompt.empty):
            self._skipped += gap
        else:
            self._regions |= self._follow(min(gap + self._skipped, _LONGEST_GAP), given)
            self._skipped = 0.0
        if is_elsewhere and self.restarted:  # the guide knows its objects in any scene
            self._cuts = CutDetector(np.asarray(self._frame))
        self._start({label: given[label] for label in self.restarted})
        if self._options.find_new and not is_elsewhere:
            self._add_newcomers()
        if prompt and (prompt.regions or prompt.absent):
            self._brief_guide()
        return self._regions

    def _is_repeat(self, frame: np.ndarray) -> bool:
        """Whether ``frame`` repeats the last one, and no search for a lost object goes on."""
        # A few rows tell most frames apart.
        same = np.array_equal(frame[::32], self._frame[::32]) and np.array_equal(frame, self._frame)
        return same and all(self._regions.values())

    def _gap(self, frame: Frame) -> float:
        """The time since the last frame, in usual intervals."""
        if frame.time is None or self._frame.time is None:
            return 1.0
        self._intervals.append(abs(frame.time - self._frame.time))
        return min(max(round(self._intervals[-1] / median(self._intervals), 1), 0.1), _LONGEST_GAP)

    def _follow(self, gap: float, given: Regions) -> Regions:
        frame = np.asarray(self._frame)
        active = {label: each for label, each in self._followers.items() if label not in given}
        if not active:
            return {}
        followers = list(active.values())
        found = followers[0].find_all(followers, frame, gap)
        claims = {k: _checked(each, frame) for k, each in zip(active, found, strict=True) if each}
        certain = np.full((2, 2), 1e30, np.float32)
        fixed = {
            k: Detection(each.mask, 1, each.slices, certain) for k, each in given.items() if each
        }
        kept = share_out(fixed | claims, frame.shape)
        regions = {label: Region.of(kept[label]) for label in claims}
        others = paint(given | regions, frame.shape) if len(kept) > 1 else None
        for label, claim in claims.items():
            owners = None if others is None else others[claim.slices]
            active[label].accept(None if owners is None else (owners != 0) & (owners != label))
        return regions

    def _start(self, regions: Regions) -> None:
        frame, method = np.asarray(self._frame), self._options.method
        for label, region in regions.items():
            mask = region.full_mask(frame.shape)
            self._followers[label] = method.follow(frame, mask, self._options.smoothness)
            self.last_label = max(self.last_label, label)

    def _forget(self, label: int) -> None:
        self._followers.pop(label, None)
        self._missing.pop(label, None)

    def _brief_guide(self) -> None:
        self._watched = {label for label, region in self._regions.items() if region}
        self._look, self._unguided = None, 0
        if self._options.guide is not None and self._watched:
            labels = paint(self._regions, self._frame.shape)
            self._look = self._options.guide.watch(np.asarray(self._frame), labels)

    def _ask_guide(self, last: bool) -> Regions:
        """The guide's regions, if a look is due. An object that it does not see is lost."""
        guide, frame = self._options.guide, np.asarray(self._frame)
        self._unguided += 1
        if guide is None or self._look is None or (self._unguided < guide.every and not last):
            return {}
        self._unguided = 0
        seen = {k: _checked(each, frame) for k, each in self._look(frame).items()}
        seen = share_out(seen, frame.shape)
        watched = sorted(self._watched & self._followers.keys())
        return {label: Region.of(seen[label]) if label in seen else LOST for label in watched}

    def _add_newcomers(self) -> None:
        for label in list(self._missing):
            self._missing[label] = 0 if self._regions[label] else self._missing[label] + 1
            if self._missing[label] > RETIRE_AFTER:
                self._forget(label)
                del self._regions[label]
        frame, occupied = np.asarray(self._frame), paint(self._regions, self._frame.shape)
        if self._newcomers is None:
            self._newcomers = Newcomers(frame, occupied)
            return
        found = self._newcomers.find(frame, occupied != 0)
        new = {label: Region.of(each) for label, each in enumerate(found, self.last_label + 1)}
        self._start(new)
        self._regions |= new
        self._missing |= dict.fromkeys(new, 0)


def _checked(detection: Detection, frame: np.ndarray) -> Detection:
    """A user's method may give any kind of array."""
    mask = np.ascontiguousarray(detection.mask, bool)
    if mask.shape != frame[detection.slices].shape[:2]:
        raise InputError(f"a detection's mask has shape {mask.shape}, which its slices do not")
    return detection._replace(mask=mask, score=np.asarray(detection.score, np.float32))
