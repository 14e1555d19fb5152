"""Clips and masks saved by NumPy. Pickled objects are never loaded."""

from pathlib import Path
from typing import Any

import numpy as np

from mtlab.io.files import reading
from mtlab.io.source import MAX_CLIP_BYTES, Picture, Pictures, is_opaque
from mtlab.numerics.checks import InputError, check_frame_size
from mtlab.numerics.clip import Calibration

ARRAY_SUFFIXES = {".npy", ".npz"}


class ArrayFile:
    """A .npy file, or the array ``key`` of a .npz file with its ``times``, as a clip."""

    def __init__(self, path: Path, key: str = "frames") -> None:
        self.path, self._key = path, key
        self._held, self._times, self._calibration = None, None, Calibration()
        if path.suffix.lower() == ".npz":
            with reading(path, "a NumPy archive"), np.load(path) as archive:
                self._held = archive[_main_array(archive, key, path)]
                self._times = archive["times"].astype(float) if "times" in archive else None
                self._calibration = Calibration(time_unit=str(archive.get("time_unit", "s")))
        stack = self._stack()
        if self._times is not None and self._times.shape != stack.shape[:1]:
            raise InputError(f"{path} holds {len(stack)} frames but {self._times.size} times")
        # An array does not say what a fourth channel is. Only one that is all opaque is alpha.
        self._has_alpha = stack.shape[3:] == (4,) and all(
            is_opaque(self._stack()[index, ..., 3]) for index in range(len(stack))
        )

    def count(self, stop: int | None) -> int:
        return len(self._stack()[:stop])

    def pictures(self, start: int, stop: int | None) -> Pictures:
        for index in range(start, self.count(stop)):
            pixels = self._stack()[index]
            yield Picture(
                pixels.astype(pixels.dtype.newbyteorder("=")),
                has_alpha=self._has_alpha,
                time=None if self._times is None else float(self._times[index]),
                calibration=self._calibration,
            )

    def _stack(self) -> np.ndarray:
        """(T, H, W[, C]). It is mapped anew each time, as an open map keeps all it has read."""
        path, stack = self.path, self._held
        if stack is None:
            with reading(path, "a NumPy array of numbers (it may be cut short)"):
                stack = np.asarray(np.lib.format.open_memmap(path, mode="r"))
        if stack.dtype.kind not in "buif":
            raise InputError(f"{path} must hold real numbers, not {stack.dtype.name}")
        channels = (3,) if self._key == "frames" else (1, 2, 3, 4)
        if stack.ndim == 2 or (stack.ndim == 3 and stack.shape[2] in channels):
            stack = stack[np.newaxis]
        if stack.ndim not in (3, 4) or not all(stack.shape[1:]):
            raise InputError(
                f"{path} must hold (time, rows, columns[, channels]), not shape {stack.shape}"
            )
        if stack.ndim == 4 and stack.shape[3] > 4 and stack.shape[1] <= 4:
            raise InputError(f"{path} has shape {stack.shape}; channels must be the last axis")
        check_frame_size(stack.shape[1], stack.shape[2], str(path))
        return stack[..., 0] if stack.shape[3:] == (1,) else stack


def _main_array(archive: Any, key: str, path: Path) -> str:
    """``key``, or the name of the only array beside the times."""
    names = [name for name in archive if name not in ("times", "time_unit")]
    if key not in names and len(names) != 1:
        raise InputError(f"{path} holds several arrays, and none is called {key!r}")
    name = key if key in names else names[0]
    used = (info for info in archive.zip.infolist() if Path(info.filename).stem in (name, "times"))
    if sum(info.file_size for info in used) > MAX_CLIP_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_CLIP_BYTES >> 30} GiB; save it as .npy")
    return name
