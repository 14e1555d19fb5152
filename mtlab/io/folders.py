"""Folders of numbered pictures or stacks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mtlab.io.file_names import chosen_files, numbers_in
from mtlab.io.files import reading
from mtlab.io.pictures import PICTURE_SUFFIXES, is_colour, is_tiff, read_picture
from mtlab.io.source import Choice, Picture, Pictures
from mtlab.io.spacing import uneven_times
from mtlab.numerics.checks import InputError, size_text
from mtlab.numerics.threads import map_ahead

if TYPE_CHECKING:
    from mtlab.io.tiff import TiffStack


class PictureFiles:
    """Picture files and TIFF stacks, in the order given, as a clip."""

    def __init__(self, files: list[Path], choice: Choice) -> None:
        self.files, self._inside = files, dict(choice.left)  # what is left to choose in each file
        self._counts: dict[int, int] = {}
        self._interval = _stack(files[0], choice).metadata.interval if is_tiff(files[0]) else None

    def count(self, stop: int | None) -> int:
        return sum(len(pages) for _, pages in self._parts(0, stop))

    def pictures(self, start: int, stop: int | None) -> Pictures:
        parts, first, times = list(self._parts(start, stop)), None, self._uneven_times()
        # Optimisers store the frames of a colour clip that happen to be grey as grey files.
        colour = len(self.files) > 1 and any(
            not is_tiff(file) and is_colour(file) for file, _ in parts
        )

        def read(part: tuple[Path, range]) -> Iterator[tuple[Path, Picture]]:
            file, pages = part
            if not is_tiff(file):
                return iter([(file, read_picture(file))])
            stack = _stack(file, Choice(**self._inside), preload=True)
            return zip(repeat(file), stack.pictures(pages.start, pages.stop))

        for index, (file, picture) in enumerate(chain.from_iterable(map_ahead(read, parts)), start):
            if colour and picture.pixels.shape[2:] < (3,) and picture.palette is None:
                picture = Picture(np.dstack([picture.colours()] * 3))
            kind = f"{size_text(picture.pixels.shape)} ({_depth(picture)})"
            first = first or kind
            if kind != first:
                raise InputError(f"{file} is {kind} but {parts[0][0].name} is {first}")
            time, calibration = times[index] if times else None, picture.calibration
            if self._interval:
                time = (time or index) * self._interval
            elif times:
                calibration = calibration._replace(time_unit="frame")
            yield replace(picture, time=time, calibration=calibration)

    def _uneven_times(self) -> list[float] | None:
        """In frames, where numbers are skipped. The names of stacks may count parts or frames."""
        times = uneven_times(numbers_in(self.files))
        return times if times and self.count(None) == len(times) else None

    def _parts(self, start: int, stop: int | None) -> Iterator[tuple[Path, range]]:
        """The files that hold frames from ``start`` up to ``stop``, each with those of its own."""
        before = 0
        for file in self.files:
            if stop is not None and before >= stop:
                return
            own = range(self._count_in(file))
            if pages := own[max(start - before, 0) : stop and stop - before]:
                yield file, pages
            before += len(own)

    def _count_in(self, file: Path) -> int:
        if not is_tiff(file):
            return 1
        # Opening thousands of files is slow, and those of the same length hold as many frames.
        with reading(file, "a TIFF file"):
            length = file.stat().st_size
        if length not in self._counts:
            self._counts[length] = _stack(file, Choice(**self._inside)).count(None)
        return self._counts[length]


def _stack(file: Path, choice: Choice, preload: bool = False) -> "TiffStack":
    from mtlab.io.tiff import TiffStack

    return TiffStack(file, choice, in_folder=True, preload=preload)


def picture_files(folder: Path) -> list[Path]:
    """The pictures in a folder, or else in its subfolder ``frames``, without hidden files."""
    with reading(folder, "a folder"):
        visible = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
        pictures = [f for f in visible if f.suffix.lower() in PICTURE_SUFFIXES and not f.is_dir()]
    stems = {file.stem for file in pictures}
    for file in visible:
        if file.suffix.lower() in (".heic", ".heif") and file.stem not in stems:
            raise InputError(f"{file} is a HEIF picture; save the folder's as JPEG or PNG")
    if not pictures and (folder / "frames").is_dir():
        return picture_files(folder / "frames")
    if not pictures:
        raise InputError(f"{folder} holds no pictures (PNG, JPEG, TIFF, BMP and the like)")
    return sorted(pictures)


def frame_files(folder: Path) -> list[Path]:
    """The files on which a folder's clip depends: its frames, or all if there is a choice."""
    pictures = picture_files(folder)
    try:
        return chosen_files(pictures, Choice())
    except InputError:
        return pictures


def _depth(picture: Picture) -> str:
    return "uint8" if picture.pixels.dtype == bool else picture.pixels.dtype.name
