"""Arrays of frames that remember when each frame was taken, and how large its pixels are."""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.errors import InputError


class Calibration(NamedTuple):
    """A pixel's width in ``unit``, or None where that is unknown, and its width over its height.

    ``time_unit`` is "frame" where times only count frames, as in a folder that skips numbers.
    """

    pixel_size: float | None = None
    unit: str = "pixel"
    aspect: float = 1.0
    time_unit: str = "s"

    def scaled(self, rows: float, columns: float) -> "Calibration":
        """The calibration of pixels that each span so many of these."""
        size = self.pixel_size and self.pixel_size * columns
        return self._replace(pixel_size=size, aspect=self.aspect * columns / rows)


UNCALIBRATED = Calibration()


class _Calibrated(np.ndarray):
    calibration = UNCALIBRATED

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


class Frame(_Calibrated):
    """One picture, (H, W[, C]), with its ``calibration`` and its ``time`` in seconds, or None."""

    time: float | None = None

    def __new__(
        cls, pixels: ArrayLike, time: float | None = None, calibration: Calibration = UNCALIBRATED
    ) -> Self:
        frame = np.asarray(pixels).view(cls)
        frame.time, frame.calibration = time, calibration
        return frame


def seconds(frame: Any, number: int, interval: float | None = None) -> float | None:
    """The time of frame ``number``: by ``interval`` if given, else its own if in seconds."""
    time = getattr(frame, "time", None)
    counts_frames = time is not None and frame.calibration.time_unit == "frame"
    if interval is None:
        return None if counts_frames else time
    return (frame.time if counts_frames else number) * float(interval)


class Clip(_Calibrated):
    """A (T, H, W[, C]) array with the time of each frame and the size of its pixels.

    The solvers read ``times``, so uneven gaps between frames are allowed for without further
    arguments. Slices, ``copy``, ``astype`` and pickling keep the times and the calibration;
    arithmetic gives a plain array.

    Parameters
    ----------
    frames : array_like, (T, H, W) or (T, H, W, C)
    times : array_like, (T,), optional
        Seconds. Without them, frames count as evenly spaced.
    calibration : Calibration, optional
        ``pixel_size``, ``unit`` and ``aspect``, as `read_video` finds them in a file.

    Examples
    --------
    >>> Clip(np.zeros((3, 4, 6)), [0.0, 0.04, 0.12])[1:, :2].times
    array([0.04, 0.12])
    """

    times: np.ndarray | None = None

    def __new__(
        cls,
        frames: ArrayLike,
        times: ArrayLike | None = None,
        calibration: Calibration = UNCALIBRATED,
    ) -> Self:
        clip = np.asarray(frames).view(cls)
        clip.calibration = calibration
        if times is not None:
            clip.times = np.asarray(times, float)
            if clip.times.shape != clip.shape[:1] or not np.isfinite(clip.times).all():
                raise InputError(
                    f"a clip of {len(clip)} frames needs one finite time for each, "
                    f"not times of shape {clip.times.shape}"
                )
        return clip

    @property
    def frame_interval(self) -> float | None:
        """The median gap between frames in seconds, or None without such times."""
        if self.times is None or len(self.times) < 2 or self.calibration.time_unit != "s":
            return None
        return float(np.median(np.abs(np.diff(self.times))))

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        axes = list(index) if isinstance(index, tuple) else [index]
        for place, axis in enumerate(axes):
            if axis is Ellipsis:
                axes[place : place + 1] = [slice(None)] * (self.ndim - len(axes) + 1)
                break
        frames, rows, columns = (axes + [slice(None)] * 3)[:3]
        picks_frames = isinstance(frames, slice) or np.ndim(frames) == 1
        times = self.times[frames] if picks_frames and self.times is not None else None
        if not picks_frames or part.ndim < 3 or (times is not None and len(times) != len(part)):
            return part
        steps = (abs(getattr(axis, "step", None) or 1) for axis in (rows, columns))
        return Clip(part, times, self.calibration.scaled(*steps))

    def __iter__(self) -> Iterator[Any]:
        for index, pixels in enumerate(np.asarray(self)):
            time = None if self.times is None else float(self.times[index])
            is_plain = time is None and self.calibration == UNCALIBRATED
            yield pixels if is_plain else Frame(pixels, time, self.calibration)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Clip, (np.asarray(self), self.times, self.calibration)

    def copy(self, *args: Any, **kwargs: Any) -> Any:
        return Clip(np.asarray(self).copy(*args, **kwargs), self.times, self.calibration)

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        return Clip(np.asarray(self).astype(*args, **kwargs), self.times, self.calibration)
