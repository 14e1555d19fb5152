"""Arrays of frames that remember when each frame was shown."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike


class _Timed(np.ndarray):
    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else np.asarray(array)


class Frame(_Timed):
    """One picture, (H, W[, C]), with its ``time`` in seconds, or None where that is unknown."""

    time: float | None = None

    def __new__(cls, pixels: ArrayLike, time: float | None = None) -> Self:
        frame = np.asarray(pixels).view(cls)
        frame.time = time
        return frame


class Clip(_Timed):
    """A (T, H, W[, C]) array with the time of each frame.

    The solvers read ``times``, so uneven gaps between frames are allowed for without further
    arguments. Slices, ``copy``, ``astype`` and pickling keep the times; arithmetic gives a plain
    array.

    Parameters
    ----------
    frames : array_like, (T, H, W) or (T, H, W, C)
    times : array_like, (T,), optional
        Seconds. Without them, frames count as evenly spaced.

    Examples
    --------
    >>> Clip(np.zeros((3, 4, 6)), [0.0, 0.04, 0.12])[1:, :2].times
    array([0.04, 0.12])
    """

    times: np.ndarray | None = None

    def __new__(cls, frames: ArrayLike, times: ArrayLike | None = None) -> Self:
        clip = np.asarray(frames).view(cls)
        clip.times = None if times is None else np.asarray(times, float)
        return clip

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        first = index[0] if isinstance(index, tuple) and index else index
        if first is Ellipsis:
            first = slice(None)
        picks_frames = isinstance(first, slice) or np.ndim(first) == 1
        if not picks_frames or part.ndim < 3:
            return part
        return Clip(part, None if self.times is None else self.times[first])

    def __iter__(self) -> Iterator[Any]:
        for index, pixels in enumerate(np.asarray(self)):
            if self.times is None:
                yield pixels
            else:
                yield Frame(pixels, float(self.times[index]))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return Clip, (np.asarray(self), self.times)

    def copy(self, *args: Any, **kwargs: Any) -> Any:
        return Clip(np.asarray(self).copy(*args, **kwargs), self.times)

    def astype(self, *args: Any, **kwargs: Any) -> Any:
        return Clip(np.asarray(self).astype(*args, **kwargs), self.times)
