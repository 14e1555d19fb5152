"""Which frame each mask of a folder belongs to. Programs number their files from 0 or from 1."""

import re
import warnings
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from mtlab.io.clips import count_frames
from mtlab.io.files import PathLike
from mtlab.io.folders import frame_files
from mtlab.io.masks import FRAME_KEY
from mtlab.numerics.checks import InputError, check_whole

_ASK = "give numbered_from= (--numbered-from) 0 or 1"


class Numbering(NamedTuple):
    """Mask files by their frames. Unless ``is_sure``, each may belong one frame earlier."""

    files: dict[int, Path]
    is_sure: bool = True

    def unclear(self, number: int, remedy: str = _ASK) -> InputError:
        """The error for a file whose frame is not sure."""
        return InputError(
            f"{self.files[number]} may be of frame {number} or, if its folder counts from 1, of "
            f"frame {number - 1}; {remedy}"
        )


def number_masks(folder: Path, clip: PathLike | None, numbered_from: int | None) -> Numbering:
    """The frames of a folder's masks: by the user's word, by the files, or by the clip."""
    files = frame_files(folder)
    if not (digits := _counter(files)):
        raise InputError(f"{folder} must hold one mask a frame, named by the frame's number")
    numbers = dict(sorted(zip(map(int, digits), files, strict=True)))
    lowest, highest = min(numbers), max(numbers)

    def counted_from(first: int) -> Numbering:
        return Numbering({number - first: file for number, file in numbers.items()})

    if numbered_from is not None:
        if lowest < check_whole(numbered_from, "numbered_from"):
            raise InputError(f"{folder} is not numbered from {numbered_from}: it has {lowest}")
        return counted_from(numbered_from)
    if _is_own(numbers[lowest], lowest):
        return counted_from(0)
    masks = dict(zip(digits, files, strict=True))
    if clip is not None and Path(clip).is_dir() and (paired := _like_pictures(masks, clip)):
        return Numbering(paired)
    if lowest == 0:
        return counted_from(0)
    with suppress(InputError):  # a clip that needs a choice tells nothing
        if clip is not None and count_frames(clip, stop=highest + 1) == highest:
            return counted_from(1)
    return Numbering(numbers, is_sure=False)


def _like_pictures(masks: dict[str, Path], clip: PathLike) -> dict[int, Path]:
    """Masks by the places of the clip's pictures with their digits; empty if they count frames.

    Pictures may have been taken out of the clip since the masks were made. Theirs are left out.
    """
    places = {digits: place for place, digits in enumerate(_counter(frame_files(Path(clip))))}
    paired = {places[digits]: file for digits, file in masks.items() if digits in places}
    if paired and (rest := [int(digits) for digits in masks if digits not in places]):
        low, high = min(map(int, places)), max(map(int, places))
        are_skipped = len(rest) <= len(paired) and all(low < number < high for number in rest)
        if not are_skipped and max(map(int, masks)) <= len(places):
            return {}
        note = f"left out {len(rest)} of the masks: {clip} has no pictures of their numbers"
        warnings.warn(note, stacklevel=1)
    return dict(sorted(paired.items()))


def _is_own(file: Path, number: int) -> bool:
    """Whether mtlab gave a mask its number. The masks of 0.2.0 tell only by their place."""
    if file.parent.name in ("masks", "labels") and (file.parents[1] / "run.json").exists():
        return True
    with suppress(OSError, Image.DecompressionBombError), Image.open(file, formats=["PNG"]) as png:
        return png.info.get(FRAME_KEY) == str(number)
    return False


def _counter(files: list[Path]) -> tuple[str, ...]:
    """The digits of the last number in the names that tells all files apart, if one does."""
    columns = zip(*(reversed(re.findall(r"\d+", file.stem)) for file in files), strict=False)
    counters = [each for each in columns if len(set(map(int, each))) == len(files)]
    if len(files) == 1:  # nothing varies, so take the longest: mask_0040_v2
        counters.sort(key=lambda each: -len(each[0]))
    return counters[0] if counters else ()
