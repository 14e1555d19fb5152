"""Reads a clip once, front to back, into steadied frames on its working grid."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import reduce

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_mask, check_numbers, size_text
from mtlab.numerics.images import resize
from mtlab.texture.frames.bars import picture_area
from mtlab.texture.frames.poses import is_identity, rescaled, warped, without_perspective
from mtlab.texture.frames.resampler import Resampler
from mtlab.texture.frames.steadying import CameraMotion, steadied
from mtlab.texture.frames.stream import Frame, distinct_frames, grey_of, peek

_OPENING = 5  # frames that fix the grid and the usual gap
_REACH = 3  # how far a pixel's value spreads into the measurements around it
_JITTER = 0.1  # containers round timestamps, so gaps this close to the usual one are the usual one

Burst = tuple[Frame, ...]  # three consecutive frames, or two where the clip has no more


class FrameReader:
    """A clip being read. With ``crop``, only that part is kept, once the whole has been steadied.

    Attributes
    ----------
    frame, left_out : (H, W)
        The first frame in grey, and the user's mask.
    grid : Resampler
    trusted : (h, w) bool
        The pixels of the grid whose measurements no left-out pixel reaches.
    scale : float
        A power of two by which grey levels are divided, so that their powers fit float32.
    frame_gap : float
        The usual time between frames.
    """

    def __init__(
        self,
        frames: Iterable[ArrayLike],
        mask: ArrayLike | None = None,
        reduction: int | None = None,
        steady: bool = True,
        features: ArrayLike | None = None,
        crop: tuple[slice, slice] | None = None,
    ) -> None:
        stream = distinct_frames(frames)
        if crop is not None:
            whole = steadied(stream) if steady else stream
            stream, steady = (_cropped(frame, crop) for frame in whole), False
        first, stream = peek(stream, _OPENING)
        self.frame = first[0].grey
        self.left_out = np.zeros(self.frame.shape, bool)
        greys = [frame.grey for frame in first]
        if mask is not None:
            self.left_out = check_mask(mask, self.frame.shape) != 0
            greys = [np.where(self.left_out, np.nan, grey) for grey in greys]
        self.grid = Resampler.choose(self.frame.shape, picture_area(greys), reduction)
        self._hidden = self.grid.shrink(self.left_out) > 0
        if self._hidden.all():
            raise InputError("the mask leaves out the whole picture")
        reach = np.ones((2 * _REACH + 1,) * 2, np.uint8)
        clear = cv2.dilate(self._hidden.astype(np.uint8), reach) == 0
        self.trusted = clear if clear.any() else ~self._hidden
        shown = (~self.left_out).view(np.uint8)
        brightest = max(cv2.norm(frame.grey, cv2.NORM_INF, shown) for frame in first) or 1.0
        self.scale = 1.0 if 0.1 < brightest < 1e5 else float(2 ** np.round(np.log2(brightest)))
        self.frame_gap = float(np.median([frame.gap for frame in first[1:]] or [1.0]))
        self._features = None if features is None else _check_features(features, self.frame.shape)
        self._steady, self._stream = steady, map(self._reduced, stream)
        self._poses: list[np.ndarray] = []
        self._gains: list[float] = []

    def frames(self) -> Iterator[Frame]:
        """The frames that differ."""
        count, last, course = 0, np.eye(3), np.eye(3)
        for frame in steadied(self._stream, self.trusted) if self._steady else self._stream:
            # Step by step, since the first frame's plane ends at a quarter turn of the camera.
            if frame.pose is not last:
                step = without_perspective(frame.pose @ np.linalg.inv(last), self.grid.shape)
                last, course = frame.pose, step @ course
            self._poses += [course] * frame.shown
            self._gains += [frame.gain] * frame.shown
            count += frame.shown
            yield frame
        if self._features is not None and self._features.ndim == 4 and len(self._features) != count:
            raise InputError(f"the features have {len(self._features)} frames, the clip {count}")

    def reread(self, frame: Frame, pixels: np.ndarray, first: np.ndarray) -> Frame:
        """A frame that was read, with its picture made again. ``first`` is the clip's first."""
        return self._reduced(replace(frame, grey=grey_of(pixels, first)))

    def bursts(self, length: int = 3) -> Iterator[Burst]:
        """Every run of ``length`` frames. A shorter or wholly still clip is one burst of two."""
        latest: deque[Frame] = deque(maxlen=length)
        for frame in self.frames():
            latest.append(frame)
            if len(latest) == length:
                yield tuple(latest)
        if len(latest) == 1:
            yield latest[0], Frame(latest[0].grey, latest[0].colours, 0, self.frame_gap, shown=0)
        elif len(latest) < length:
            yield tuple(latest)

    def steps(self, frame: Frame) -> float:
        """How many usual gaps lie between ``frame`` and the one before it."""
        steps = frame.gap / self.frame_gap or 1.0
        return 1.0 if abs(steps - 1) < _JITTER else steps

    def unseen(self, view: np.ndarray, burst: Burst) -> np.ndarray | None:
        """The pixels of a ``view`` that a frame of the burst misses, or None if none has moved."""
        poses = [frame.pose @ np.linalg.inv(view) for frame in burst]
        if is_identity(poses):
            return None
        clear = self.trusted.astype(np.uint8)
        seen = reduce(np.minimum, (warped(clear, pose, cv2.INTER_NEAREST, 0) for pose in poses))
        return cv2.erode(seen, np.ones((5, 5), np.uint8)) == 0

    def colours(self, view: np.ndarray, frame: Frame) -> np.ndarray:
        """The frame's own channels on the grid, (h, w, C), from the pose ``view``."""
        return warped(self.grid.sample(frame.colours), frame.pose @ np.linalg.inv(view))

    def features(self, view: np.ndarray, frames: list[Frame]) -> np.ndarray | None:
        """The user's channels in these frames, as (B or 1, h, w, C), from the pose ``view``."""
        if (given := self._features) is None:
            return None
        if given.ndim == 3:
            return warped(self.grid.shrink(given), np.linalg.inv(view))[None]
        if frames[-1].index >= len(given):
            raise InputError(f"the features have {len(given)} frames, and the clip has more")
        poses = ((frame.index, frame.pose @ np.linalg.inv(view)) for frame in frames)
        return np.array([warped(self.grid.shrink(given[t]), pose) for t, pose in poses])

    def camera(self, frames: slice = slice(None)) -> CameraMotion:
        """The camera's motion in ``frames`` that have been read."""
        corner = self.grid.area[1].start, self.grid.area[0].start
        poses = rescaled(np.array(self._poses[frames]), self.grid.reduction, corner)
        return CameraMotion.from_poses(poses, np.array(self._gains[frames]), self.frame.shape)

    def _reduced(self, frame: Frame) -> Frame:
        whole = frame.grey if self.scale == 1 else frame.grey / np.float32(self.scale)
        frame.grey = self.grid.shrink(whole)
        if self._hidden.any():
            frame.grey = np.where(self._hidden, np.float32(0), frame.grey)
        elif self._steady and self.grid.reduction > 1:
            frame.fine = resize(self.grid.crop(whole), tuple(2 * n for n in self.grid.shape))
        return frame


def _cropped(frame: Frame, crop: tuple[slice, slice]) -> Frame:
    pose = rescaled(frame.pose, 1, (-crop[1].start, -crop[0].start))
    grey = frame.grey[crop].copy()
    return replace(frame, grey=grey, colours=grey[..., None], pose=pose)


def _check_features(features: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """The user's channels as (H, W, C) or (T, H, W, C)."""
    given = check_numbers(features, "the features")
    if given.ndim in (2, 3) and given.shape[:2] == shape:
        return np.atleast_3d(given)
    if given.ndim in (3, 4) and given.shape[1:3] == shape:
        return given.reshape(*given.shape[:3], -1)
    raise InputError(
        f"the features must be ([time,] rows, columns[, channels]) for frames of "
        f"{size_text(shape)}, not {given.shape}"
    )
