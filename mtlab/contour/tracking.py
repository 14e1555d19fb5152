"""Follow objects through a clip from their masks in one frame."""

from collections.abc import Iterable, Iterator, Mapping, Sized
from dataclasses import dataclass, field
from functools import cached_property
from operator import length_hint
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.following import Guide, Tracker
from mtlab.contour.group import Group, Options
from mtlab.contour.prompts import Prompts
from mtlab.contour.regions import LOST, Row, TrackedFrame, report
from mtlab.contour.session import TrackingSession, is_whole_clip
from mtlab.numerics.checks import check_whole, checked_frames
from mtlab.numerics.clip import Frame
from mtlab.numerics.stack import Stack

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Track:
    """What `track_object` found.

    Attributes
    ----------
    masks : ndarray, (T, H, W)
        Bool for one object; for several, their labels.
    rows : list of dict
        The rows of `table`.
    """

    masks: np.ndarray
    rows: list[Row] = field(repr=False)

    @cached_property
    def table(self) -> "pd.DataFrame":
        """A row for each frame and object.

        The columns are ``frame``, ``time`` (seconds), ``object``, ``status`` ("given", "tracked"
        or "lost"), ``confidence`` (an estimate of the IoU), ``area``, the centroid ``x`` and ``y``,
        and the box ``left``, ``top``, ``width`` and ``height``, all in pixels.
        What is unknown is NaN.
        """
        import pandas as pd

        return pd.DataFrame(self.rows)


def track_object(
    frames: Iterable[ArrayLike],
    mask: ArrayLike,
    *,
    method: str | Tracker = "default",
    smoothness: float = 1.0,
    at: int = 0,
    corrections: Mapping[int, ArrayLike] | None = None,
    absent: Mapping[int, Iterable[int]] | None = None,
    find_new: bool = False,
    guide: str | Guide | None = None,
) -> Track:
    """Follow the objects marked in one frame through the rest.

    Parameters
    ----------
    frames : array_like, (T, H, W) or (T, H, W, C), or a stream of frames
        Grey, colour or any feature channels, in any units.
    mask : array_like, (H, W)
        0 is background, and each other value is one object. `mask_from_box`,
        `mask_from_scribbles`, `mask_from_click` and `mask_from_motion` make one.
    method : {"default", "paper"} or Tracker
        "paper" is our plain loop around the paper's level set, from the last outline. The default
        also uses motion, texture and shape. `PaperTracker` and `DefaultTracker` are the same two
        with settings.
    smoothness : float
        The weight of the outline's length (μ). Raising it drops specks and thin parts.
    at : int
        The frame that ``mask`` belongs to. Objects are tracked both ways from it.
    corrections : dict, optional
        True masks by frame number. Each object in one starts afresh from there, and a new label
        is a new object; the others carry on. An empty mask says that nothing is in view in that
        frame. Unless ``frames`` is a stream, a correction also mends the frames that lead to it.
    absent : dict, optional
        Labels by frame number: objects to look for no more, until a correction has them.
    find_new : bool
        Make new objects of look-alikes that are in view or come into it.
    guide : "sam2" or Guide, optional
        A slower and better tracker, which looks at a few frames. "sam2" needs the extra ``sam``.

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
    options: dict[str, Any] = {"method": method, "smoothness": smoothness, "at": at}
    options |= {"corrections": corrections, "absent": absent, "find_new": find_new, "guide": guide}
    if check_whole(at, "at") and not is_whole_clip(frames):
        frames = [Frame(np.array(frame), frame.time) for frame in checked_frames(frames)]
    steps: Iterable[TrackedFrame]
    if is_whole_clip(frames) and (at or corrections or guide):
        steps = TrackingSession(frames, mask, **options)
    else:
        steps = iter_tracking(frames, mask, **options)
    masks, rows = Stack(length_hint(frames)), []
    for step in steps:
        masks.append(step.mask)
        rows += step.rows
    return Track(masks.finish(), rows)


def iter_tracking(
    frames: Iterable[ArrayLike],
    mask: ArrayLike,
    *,
    method: str | Tracker = "default",
    smoothness: float = 1.0,
    at: int = 0,
    corrections: Mapping[int, ArrayLike] | None = None,
    absent: Mapping[int, Iterable[int]] | None = None,
    find_new: bool = False,
    guide: str | Guide | None = None,
) -> Iterator[TrackedFrame]:
    """`track_object` one frame at a time, in memory that does not grow with the clip.

    It never goes back: objects are lost before frame ``at``, and nothing mends earlier frames.

    Parameters
    ----------
    frames, mask, method, smoothness, at, corrections, absent, find_new, guide
        As for `track_object`.

    Yields
    ------
    TrackedFrame
        As soon as each frame has been read.
    """
    group = Group(Options.checked(method, smoothness, find_new, guide))
    stream, index = checked_frames(frames), 0
    for index, frame in enumerate(stream):
        if index == 0:
            prompts = Prompts(frame.shape, mask, at, corrections, absent)
            if isinstance(frames, Sized):
                prompts.check_length(len(frames))
        if index < at:
            regions = dict.fromkeys(prompts[at].regions, LOST)
        else:
            regions = group.advance(frame, prompts.get(index))
        yield report(index, frame.time, regions, frame.shape, prompts.mask_type(find_new))
    prompts.check_length(index + 1)
