"""Clips and masks saved by NumPy. Pickled objects are never loaded."""

import zipfile
from pathlib import Path

import numpy as np

from mtlab.io.files import reading
from mtlab.io.source import MAX_CLIP_BYTES, Frames, Picture
from mtlab.numerics.checks import InputError, check_frame_size
from mtlab.numerics.clip import Frame

ARRAY_SUFFIXES = {".npy", ".npz"}


class ArrayFile:
    """A .npy file, or the array ``frames`` of a .npz file, as a clip."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._held = self._stack() if path.suffix.lower() == ".npz" else None

    def count(self, stop: int | None) -> int:
        return len(self._stack()[:stop] if self._held is None else self._held[:stop])

    def frames(self, start: int, stop: int | None) -> Frames:
        for index in range(start, self.count(stop)):
            # Mapped anew for each frame, as a map that stays open keeps all it has read in memory.
            pixels = (self._stack() if self._held is None else self._held)[index]
            yield Frame(Picture(pixels.astype(pixels.dtype.newbyteorder("="))).colours())

    def _stack(self) -> np.ndarray:
        stack = open_array(self.path, "frames")
        if stack.ndim == 2 or (stack.ndim == 3 and stack.shape[2] == 3):
            stack = stack[np.newaxis]
        if stack.ndim not in (3, 4):
            raise InputError(
                f"{self.path} must hold (time, rows, columns[, colour]), not shape {stack.shape}"
            )
        if stack.ndim == 4 and stack.shape[3] > 4 and stack.shape[1] <= 4:
            raise InputError(f"{self.path} has shape {stack.shape}; colour must be the last axis")
        check_frame_size(stack.shape[1], stack.shape[2], str(self.path))
        return stack


def open_array(path: Path, key: str) -> np.ndarray:
    """A .npy file mapped into memory, or a .npz file's array ``key`` or only array."""
    with reading(path, "a NumPy array (it may be cut short)"):
        if path.suffix.lower() == ".npy":
            array: np.ndarray = np.lib.format.open_memmap(path, mode="r")
        else:
            with zipfile.ZipFile(path) as archive:
                array = _member(archive, f"{key}.npy", path)
    if array.dtype.kind not in "buif":
        raise InputError(f"{path} must hold real numbers, not {array.dtype.name}")
    return np.asarray(array)


def _member(archive: zipfile.ZipFile, name: str, path: Path) -> np.ndarray:
    names = archive.namelist()
    if name not in names and len(names) != 1:
        raise InputError(f"{path} holds several arrays, and none is called {Path(name).stem!r}")
    member = archive.getinfo(name if name in names else names[0])
    if member.file_size > MAX_CLIP_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_CLIP_BYTES >> 30} GiB; save it as .npy")
    with archive.open(member) as file:
        return np.lib.format.read_array(file, allow_pickle=False)
