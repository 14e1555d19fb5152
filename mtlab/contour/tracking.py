"""Follow objects through a clip from their masks in its first frame."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.rematching import RematchingFollower
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_mask,
    check_real,
    check_whole,
    checked_frames,
)

if TYPE_CHECKING:
    import pandas as pd

FOLLOWERS = {"default": RematchingFollower, "paper": RematchingFollower}
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """One frame's ``index``, its ``mask`` and its ``rows`` of `Track.table`."""

    index: int
    mask: np.ndarray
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


def track_object(frames: Iterable[ArrayLike], mask: ArrayLike, **options: Any) -> Track:
    """Follow the objects of ``mask`` through ``frames``; `iter_tracking` lists the options."""
    steps = list(iter_tracking(frames, mask, **options))
    return Track(np.stack([step.mask for step in steps]), [r for s in steps for r in s.rows])


def iter_tracking(
    frames: Iterable[ArrayLike],
    mask: ArrayLike,
    *,
    method: str = "default",
    smoothness: float = 1.0,
    corrections: Mapping[int, ArrayLike] | None = None,
) -> Iterator[TrackedFrame]:
    """Follow objects through a stream of frames, in bounded memory."""
    follow = FOLLOWERS[check_choice(method, FOLLOWERS, "method")]
    smoothness = check_real(smoothness, "smoothness", 0, 1e6)
    given = {check_whole(k, "a corrected frame"): v for k, v in (corrections or {}).items()}
    for index, frame in enumerate(checked_frames(frames)):
        if index == 0:
            labels = check_mask(mask, frame.shape).astype(np.int32)
            names = [int(name) for name in np.unique(labels) if name]
            if not names:
                raise InputError("the mask is empty: mark the object in the first frame")
            followers = {name: follow(frame, labels == name, smoothness) for name in names}
        elif index in given:
            labels = check_mask(given[index], frame.shape).astype(np.int32)
            if len(names) == 1:
                labels = (labels != 0) * names[0]
            for name, follower in followers.items():
                follower.correct(frame, labels == name)
        else:
            labels, best = np.zeros_like(labels), np.full(labels.shape, 0.5, np.float32)
            for name, follower in followers.items():
                belief = follower.find(frame, 1.0)
                labels[belief > best] = name
                best = np.maximum(best, belief)
            for name, follower in followers.items():
                follower.accept(labels == name)
        rows = []
        for name in names:
            region = labels == name
            known = index == 0 or index in given
            sure = 1.0 if known else float(2 * best[region].mean() - 1) if region.any() else 0.0
            rows.append(_row(index, frame.time, name, region, known, sure))
        yield TrackedFrame(index, labels != 0 if len(names) == 1 else labels, rows)


def _row(
    index: int, time: float | None, name: int, region: np.ndarray, given: bool, confidence: float
) -> Row:
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    moments = cv2.moments(region[top : top + height, left : left + width].view(np.uint8))
    area = int(moments["m00"])
    place = dict.fromkeys(("x", "y", "left", "top", "width", "height"), np.nan)
    if area:
        x, y = left + moments["m10"] / area, top + moments["m01"] / area
        place = dict(zip(place, (x, y, left, top, width, height), strict=True))
    return {
        "frame": index,
        "time": np.nan if time is None else time,
        "object": name,
        "status": "lost" if not area else "given" if given else "tracked",
        "confidence": confidence,
        "area": area,
        **place,
    }
