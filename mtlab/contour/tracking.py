"""Follow objects through a clip from their masks in its first frame."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from functools import cached_property
from operator import length_hint
from statistics import median
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.default.tracker import DefaultTracker
from mtlab.contour.following import Tracker
from mtlab.contour.group import Group, Row
from mtlab.contour.paper.tracker import PaperTracker
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_real,
    check_whole,
    checked_frames,
)
from mtlab.numerics.stack import Stack

if TYPE_CHECKING:
    import pandas as pd

TRACKERS: dict[str, Tracker] = {"default": DefaultTracker(), "paper": PaperTracker()}


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """What `iter_tracking` found in one frame.

    Attributes
    ----------
    index : int
    mask : ndarray, (H, W)
        Bool for one object; for several, the labels of the first mask.
    rows : list of dict
        One for each object, with the columns of `Track.table`.
    """

    index: int
    mask: np.ndarray = field(repr=False)
    rows: list[Row]


@dataclass(frozen=True, eq=False)
class Track:
    """What `track_object` found.

    Attributes
    ----------
    masks : ndarray, (T, H, W)
        Bool for one object; for several, the labels of the first mask.
    rows : list of dict
        The rows of `table`.
    """

    masks: np.ndarray
    rows: list[Row] = field(repr=False)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each frame and object.

        The columns are ``frame``, ``time`` (seconds), ``object``, ``status`` ("given", "tracked"
        or "lost"), ``confidence`` (0 to 1), ``area``, the centroid ``x`` and ``y``, and the box
        ``left``, ``top``, ``width`` and ``height``, all in pixels. What is unknown is NaN.
        """
        import pandas as pd

        return pd.DataFrame(self.rows)


def track_object(
    frames: Iterable[ArrayLike],
    mask: ArrayLike,
    *,
    method: str | Tracker = "default",
    smoothness: float = 1.0,
    corrections: Mapping[int, ArrayLike] | None = None,
) -> Track:
    """Follow the objects marked in the first frame through the rest.

    Parameters
    ----------
    frames : array_like, (T, H, W) or (T, H, W, C), or a stream of frames
        Grey, colour or any feature channels, in any units.
    mask : array_like, (H, W)
        0 is background, and each other value is one object. `mask_from_box`,
        `mask_from_scribbles` and `mask_from_motion` make one.
    method : {"default", "paper"} or Tracker
        "paper" runs the paper's level set on each frame, from the last outline and with the first
        frame's model. The default also uses motion, texture and shape, and adapts its model.
    smoothness : float
        The weight of the outline's length (μ). Raising it drops specks and thin parts.
    corrections : dict, optional
        True masks by frame number. Each object in one starts afresh from there; the others carry
        on. An empty mask says that nothing is in view in that frame.

    Returns
    -------
    Track

    Examples
    --------
    >>> frames = np.zeros((3, 40, 60))
    >>> for t in range(3):
    ...     frames[t, 10:30, 10 + 4 * t : 30 + 4 * t] = 1
    >>> track_object(frames, frames[0] > 0).table["x"].tolist()
    [19.5, 23.5, 27.5]
    """
    masks, rows = Stack(length_hint(frames)), []
    for step in iter_tracking(
        frames, mask, method=method, smoothness=smoothness, corrections=corrections
    ):
        masks.append(step.mask)
        rows += step.rows
    return Track(masks.finish(), rows)


def iter_tracking(
    frames: Iterable[ArrayLike],
    mask: ArrayLike,
    *,
    method: str | Tracker = "default",
    smoothness: float = 1.0,
    corrections: Mapping[int, ArrayLike] | None = None,
) -> Iterator[TrackedFrame]:
    """`track_object` one frame at a time, in memory that does not grow with the clip.

    Parameters
    ----------
    frames, mask, method, smoothness, corrections
        As for `track_object`.

    Yields
    ------
    TrackedFrame
        As soon as each frame has been read.
    """
    if not isinstance(method, Tracker):
        method = TRACKERS[check_choice(method, TRACKERS, "method")]
    smoothness = check_real(smoothness, "smoothness", 0, 1e6)
    if not isinstance(corrections, Mapping | None):
        raise InputError("corrections must be a dict of masks by frame number")
    given = {check_whole(k, "a corrected frame"): v for k, v in (corrections or {}).items()}
    stream = checked_frames(frames)
    frame = next(stream)
    if isinstance(frames, Sized):
        _check_reached(given, len(frames))
    group = Group(np.array(frame), given.get(0, mask), method, smoothness)
    labels = {k: group.read(v, f"the correction of frame {k}") for k, v in given.items()}
    yield _report(group, 0, frame.time)

    last_time, index = frame.time, 0
    intervals: deque[float] = deque(maxlen=9)
    for index, frame in enumerate(stream, 1):
        if index in labels or not group.has_seen(frame):
            gap = 1.0
            if frame.time is not None and last_time is not None:
                intervals.append(frame.time - last_time)
                gap = min(max(round(intervals[-1] / median(intervals), 1), 0.1), 10)
            group.advance(np.array(frame), gap, labels.get(index))
            last_time = frame.time
        else:
            group.given.clear()
        yield _report(group, index, frame.time)
    _check_reached(given, index + 1)


def _check_reached(corrected: Iterable[int], count: int) -> None:
    last = max(corrected, default=0)
    if last >= count:
        raise InputError(f"frame {last} has a correction, but the last frame is {count - 1}")


def _report(group: Group, index: int, time: float | None) -> TrackedFrame:
    when = {"frame": index, "time": np.nan if time is None else time}
    return TrackedFrame(index, group.mask(), [when | row for row in group.rows()])
