"""Folders of numbered pictures or stacks."""

from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import chain, repeat
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from mtlab.io.file_names import chosen_files
from mtlab.io.files import reading
from mtlab.io.pictures import PICTURE_SUFFIXES, is_colour, is_tiff, read_picture
from mtlab.io.source import Choice, Picture, Pictures
from mtlab.numerics.checks import InputError, size_text
from mtlab.numerics.threads import map_ahead

if TYPE_CHECKING:
    from mtlab.io.tiff import TiffStack


class PictureFiles:
    """Picture files and TIFF stacks, in the order given, as a clip."""

    def __init__(self, files: list[Path], choice: Choice) -> None:
        self.files, self._choice = files, deepcopy(choice)
        self._stacks: dict[Path, TiffStack] = {}
        self._stack(files[0], choice)  # takes from the choice what the files have inside

    def count(self, stop: int | None) -> int:
        return sum(len(pages) for _, pages in self._parts(0, stop))

    def pictures(self, start: int, stop: int | None) -> Pictures:
        parts, first = list(self._parts(start, stop)), None
        # Optimisers store the frames of a colour clip that happen to be grey as grey files.
        colour = any(not is_tiff(file) and is_colour(file) for file, _ in parts)
        opening = self._stack(self.files[0])
        interval = opening and opening.metadata.interval

        def read(part: tuple[Path, range]) -> Iterator[tuple[Path, Picture]]:
            file, pages = part
            stack = self._stack(file)
            pictures = stack.pictures(pages.start, pages.stop) if stack else [read_picture(file)]
            # One picture is decoded here, in a thread; a stack is too large to hold.
            return zip(repeat(file), list(pictures) if len(pages) == 1 else pictures)

        for index, (file, picture) in enumerate(chain.from_iterable(map_ahead(read, parts)), start):
            if colour and picture.pixels.shape[2:] < (3,) and picture.palette is None:
                picture = Picture(np.dstack([picture.colours()] * 3))
            kind = f"{size_text(picture.pixels.shape)} ({_depth(picture)})"
            first = first or kind
            if kind != first:
                raise InputError(f"{file} is {kind} but {parts[0][0].name} is {first}")
            yield replace(picture, time=index * interval if interval else None)

    def _parts(self, start: int, stop: int | None) -> Iterator[tuple[Path, range]]:
        """The files that hold frames from ``start`` up to ``stop``, each with those of its own."""
        before = 0
        for file in self.files:
            if stop is not None and before >= stop:
                return
            stack = self._stack(file)
            own = range(stack.count(None) if stack else 1)
            if pages := own[max(start - before, 0) : stop and stop - before]:
                yield file, pages
            before += len(own)

    def _stack(self, file: Path, choice: Choice | None = None) -> "TiffStack | None":
        if file not in self._stacks and is_tiff(file):
            from mtlab.io.tiff import TiffStack

            self._stacks[file] = TiffStack(file, choice or deepcopy(self._choice), in_folder=True)
        return self._stacks.get(file)


def picture_files(folder: Path) -> list[Path]:
    """The pictures in a folder, or else in its subfolder ``frames``, without hidden files."""
    with reading(folder, "a folder"):
        visible = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
        pictures = [f for f in visible if f.suffix.lower() in PICTURE_SUFFIXES and not f.is_dir()]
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
