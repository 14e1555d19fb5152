"""Tracking on a whole clip: both ways from any frame, and again after each correction."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.following import Guide, Tracker
from mtlab.contour.group import Group, Options
from mtlab.contour.prompts import Prompt, Prompts
from mtlab.contour.regions import Regions, TrackedFrame, report
from mtlab.contour.splicing import Splice
from mtlab.numerics.checks import checked_frames
from mtlab.numerics.clip import Frame
from mtlab.numerics.errors import InputError

_CHUNK = 32  # frames read at a time when going back, since video decodes forwards only


def is_whole_clip(frames: object) -> bool:
    """Whether ``frames`` can be read again and in any order, unlike a stream."""
    can_slice = hasattr(frames, "__len__") and hasattr(frames, "__getitem__")
    return can_slice and not isinstance(frames, str | PathLike | Mapping | deque)


class TrackingSession:
    """`track_object` as work that can be paused, corrected and resumed.

    Masks are kept compressed. ``session[i]`` is the `TrackedFrame` of frame ``i`` so far, and
    iterating finishes the work and gives every frame in order.

    Parameters
    ----------
    frames : sequence of frames
        Only its length and slices are used, so it can read a file on demand.
    mask, method, smoothness, at, corrections, absent, find_new, guide
        As for `track_object`, whose result the session ends on.

    Examples
    --------
    >>> frames = np.zeros((3, 40, 60))
    >>> frames[:, 10:30, 10:30] = 1
    >>> session = TrackingSession(frames, frames[1] > 0, at=1)
    >>> [step.index for step in session.steps()]
    [1, 2, 0]
    """

    def __init__(
        self,
        frames: Any,
        mask: ArrayLike,
        *,
        method: str | Tracker = "default",
        smoothness: float = 1.0,
        at: int = 0,
        corrections: Mapping[int, ArrayLike] | None = None,
        absent: Mapping[int, Iterable[int]] | None = None,
        find_new: bool = False,
        guide: str | Guide | None = None,
    ) -> None:
        if not is_whole_clip(frames):
            raise InputError("a session needs a whole clip; for a stream, use iter_tracking")
        self._options = Options.checked(method, smoothness, find_new, guide)
        self._frames, self._mask, self._at = frames, np.array(mask), at
        self._shape = list(checked_frames(frames[:2]))[-1].shape
        self._prompts = self._checked(corrections, absent)
        self._sweeps = range(at, len(frames)), range(at, -1, -1)
        self._causal: dict[int, Regions] = {}  # as the sweep found them
        self._mended: dict[int, Regions] = {}
        self._times: dict[int, float | None] = {}
        self._anchors: set[int] = set()  # frames with a prompt or a look of the guide
        self._revised: list[int] = []
        self._work: Generator[int, None, None] | None = None
        self.done = False

    def correct(
        self,
        corrections: Mapping[int, ArrayLike] | None,
        absent: Mapping[int, Iterable[int]] | None = None,
    ) -> None:
        """Replace all the corrections. Only the frames that can change become due again."""
        old, self._prompts = self._prompts, self._checked(corrections, absent)
        changed = {k for k in old.keys() | self._prompts if old.get(k) != self._prompts.get(k)}
        for sweep in self._sweeps:
            steps = [sweep.index(index) for index in changed if index in sweep]
            if self._options.find_new and changed and sweep.step < 0:
                steps.append(1)  # its new objects are numbered after those of the other sweep
            if not steps:
                continue
            for index in sweep[min(steps) :]:
                self._causal.pop(index, None)
                self._mended.pop(index, None)
                self._anchors.discard(index)
            for index in self._lead_up(sweep, min(steps)):
                if self._mended.pop(index, None) is not None:
                    self._revised.append(index)
        if changed:
            self._work, self.done = None, False

    def steps(self) -> Iterator[TrackedFrame]:
        """Do the work that is due, a frame at a time. A later step replaces an earlier one."""
        while not self.done:
            if self._revised:
                index = self._revised.pop()
            else:
                # An error ends the generator, so the next call must make a new one.
                work, self._work = self._work or self._run(), None
                index = next(work, -1)
                self._work, self.done = work, index < 0
            if index in self:
                yield self[index]

    def __contains__(self, index: object) -> bool:
        return index in self._causal

    def __getitem__(self, index: int) -> TrackedFrame:
        if index not in self:
            raise IndexError(f"frame {index} has not been tracked")
        regions = self._mended.get(index, self._causal[index])
        dtype = self._prompts.mask_type(self._options.find_new)
        return report(index, self._times[index], regions, self._shape, dtype)

    def __iter__(self) -> Iterator[TrackedFrame]:
        deque(self.steps(), maxlen=0)
        return (self[index] for index in range(len(self._frames)))

    def _checked(self, corrections: Any, absent: Any) -> Prompts:
        prompts = Prompts(self._shape, self._mask, self._at, corrections, absent)
        prompts.check_length(len(self._frames))
        return prompts

    def _run(self) -> Generator[int, None, None]:
        for sweep in self._sweeps:
            due = next((step for step, index in enumerate(sweep) if index not in self), None)
            if due is None:
                continue
            start = next(step for step in range(due, -1, -1) if self._can_start(sweep, step))
            ahead = self._sweeps[0] if self._options.find_new and sweep.step < 0 else ()
            group = Group(
                self._options, max((k for i in ahead for k in self._causal[i]), default=0)
            )
            for step, (index, frame) in enumerate(self._read(sweep[start:]), start):
                prompt = self._prompts.get(index)
                regions = group.advance(frame, prompt, last=index == sweep[-1])
                if step >= due:
                    if group.restarted:
                        given = {label: regions[label] for label in sorted(group.restarted)}
                        yield from self._mend(frame, given, self._lead_up(sweep, step))
                    if group.restarted or prompt:
                        self._anchors.add(index)
                    self._causal[index], self._times[index] = regions, frame.time
                if step >= due or step > start:
                    yield index

    def _can_start(self, sweep: range, step: int) -> bool:
        """Whether the prompt at ``step`` leaves nothing of the earlier frames to remember."""
        if step == 0:
            return True
        prompt = self._prompts.get(sweep[step])
        if prompt is None or self._options.find_new:
            return False
        return self._causal[sweep[step - 1]].keys() <= prompt.regions.keys() | prompt.absent

    def _lead_up(self, sweep: range, step: int) -> range:
        """The frames before ``step``, nearest first, up to the last anchor."""
        back = sweep[:step][::-1]
        return back[: next((n for n, i in enumerate(back) if i in self._anchors), len(back))]

    def _mend(self, frame: Frame, given: Regions, span: range) -> Iterator[int]:
        """Track the objects ``given`` in ``frame`` back through ``span``, and join the tracks."""
        if not span:
            return
        group = Group(Options(self._options.method, self._options.smoothness))
        group.advance(frame, Prompt(given))
        splice = Splice([self._causal[index] for index in span], self._shape)
        for index, earlier in self._read(span):
            splice.add(group.advance(earlier))
            if splice.is_settled():
                break
            yield index
        mended = dict(zip(span, splice.result(), strict=False))
        self._mended |= mended
        self._revised += mended

    def _read(self, indices: range) -> Iterator[tuple[int, Frame]]:
        size = _CHUNK if indices.step < 0 else len(indices)
        for first in range(0, len(indices), size):
            chunk = indices[first : first + size]
            low = min(chunk[0], chunk[-1])
            frames: Iterable[Frame] = checked_frames(self._frames[low : low + len(chunk)], 1)
            if indices.step < 0:
                frames = list(frames)[::-1]
            for index, frame in zip(chunk, frames, strict=True):
                if frame.shape != self._shape:
                    raise InputError(
                        f"frame {index} has shape {frame.shape} but frame 0 has {self._shape}"
                    )
                yield index, frame
