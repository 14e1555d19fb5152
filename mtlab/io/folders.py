"""Folders of numbered pictures."""

import re
import unicodedata
import warnings
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from mtlab.io.files import reading
from mtlab.io.pictures import PICTURE_SUFFIXES, is_colour, read_picture
from mtlab.io.source import Frames
from mtlab.numerics.checks import InputError, size_text
from mtlab.numerics.clip import Frame
from mtlab.numerics.threads import map_ahead

_NUMBER = re.compile(r"(\d+)")


class PictureFiles:
    """Picture files, in the order given, as a clip."""

    def __init__(self, files: list[Path]) -> None:
        self.files = files

    def count(self, stop: int | None) -> int:
        return len(self.files[:stop])

    def frames(self, start: int, stop: int | None) -> Frames:
        files, first = self.files[start:stop], None
        # Optimisers store the frames of a colour clip that happen to be grey as grey files.
        colour = any(map(is_colour, files))

        def read(file: Path) -> tuple[Path, np.ndarray]:
            pixels = read_picture(file).colours()
            return file, np.dstack([pixels] * 3) if colour and pixels.ndim == 2 else pixels

        for file, pixels in map_ahead(read, files):
            kind = f"{size_text(pixels.shape)} ({pixels.dtype.name})"
            first = first or kind
            if kind != first:
                raise InputError(f"{file} is {kind} but {files[0].name} is {first}")
            yield Frame(pixels)


def frame_files(folder: Path) -> list[Path]:
    """A folder's frames in number order, without hidden files and strays."""
    with reading(folder, "a folder"):
        visible = [entry for entry in folder.iterdir() if not entry.name.startswith(".")]
        pictures = [f for f in visible if f.suffix.lower() in PICTURE_SUFFIXES and not f.is_dir()]
    if not pictures and (folder / "frames").is_dir():
        return frame_files(folder / "frames")
    if not pictures:
        raise InputError(f"{folder} holds no pictures (PNG, JPEG, TIFF, BMP and the like)")
    pictures.sort(key=lambda file: (_words_and_numbers(file), file.name))
    frames = _main_series(pictures)
    for one, other in pairwise(frames):
        if _words_and_numbers(one) == _words_and_numbers(other):
            raise InputError(f"{one} and {other.name} are the same frame number; keep one of them")
    if strays := sorted(set(pictures) - set(frames)):
        more = f" and {len(strays) - 1} more" if len(strays) > 1 else ""
        warnings.warn(f"left out {strays[0]}{more}: not named like {frames[0].name}", stacklevel=1)
    return frames


def _words_and_numbers(file: Path) -> list[str | int]:
    """The name split into text, at even places, and numbers, at odd places."""
    parts = _NUMBER.split(unicodedata.normalize("NFC", file.stem).casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)]


def _main_series(pictures: list[Path]) -> list[Path]:
    """The pictures that make the clip: a mask or a thumbnail may lie beside the frames."""
    series = defaultdict(list)
    numbers = {}
    for file in pictures:
        parts = _words_and_numbers(file)
        series[tuple(parts[::2])].append(file)
        if len(parts) > 1:
            numbers[file] = int(parts[1])
    main, *others = sorted(series.values(), key=len, reverse=True)
    if not others:
        return main
    counted = sorted(numbers, key=numbers.__getitem__)
    if len(counted) > 1 and all(numbers[b] == numbers[a] + 1 for a, b in pairwise(counted)):
        return counted  # one count runs through names that differ otherwise
    if len(main) == 1:
        return pictures
    if 2 * len(others[0]) > len(main):
        raise InputError(
            f"{main[0].parent} holds more than one series of pictures, such as {main[0].name} "
            f"and {others[0][0].name}; give each a folder of its own"
        )
    return main
