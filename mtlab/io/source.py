"""What every reader shares: the pictures that it gives, and the user's choice among them."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from numbers import Integral
from pathlib import Path
from typing import Protocol

import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import UNCALIBRATED, Calibration

MAX_CLIP_BYTES = 2**33  # of frames held at once; a stream has no limit
SMALL_FRAME = 2**17  # pixels; below this, a codec's threads cost more time than they save
_MOST_LISTED = 12

Pick = int | str | None


@dataclass(frozen=True)
class Picture:
    """Pixels as stored: values, or indices into an RGBA ``palette``."""

    pixels: np.ndarray
    palette: np.ndarray | None = None
    has_alpha: bool = False  # as the last channel of the values
    lossy: bool = False
    is_labels: bool = False  # mtlab wrote it, so its values need no interpreting
    time: float | None = None
    calibration: Calibration = UNCALIBRATED

    def split(self) -> tuple[np.ndarray, np.ndarray | None]:
        """The colours, and the alpha channel if there is one."""
        values = self.pixels if self.palette is None else self.palette[self.pixels]
        if self.palette is None and not self.has_alpha:
            return values, None
        return values[..., 0] if values.shape[2] == 2 else values[..., :-1], values[..., -1]

    def colours(self) -> np.ndarray:
        """The values without alpha; or the alpha, if it is all that shows a shape."""
        colours, alpha = self.split()
        if alpha is not None and is_blank(colours) and alpha.min() < _opaque(alpha.dtype):
            return alpha if colours.ndim == 2 else np.dstack([alpha] * 3)
        return colours * np.uint8(255) if colours.dtype == bool else colours


Pictures = Generator[Picture, None, None]


class Source(Protocol):
    """A stored clip. ``stop`` is None for the end."""

    def count(self, stop: int | None) -> int:
        """How many frames there are before ``stop``, found without decoding them."""

    def pictures(self, start: int, stop: int | None) -> Pictures:
        """The frames from ``start`` up to ``stop``."""


class Choice:
    """The channel, plane and series that the user asked for. A reader takes those that it has."""

    def __init__(self, channel: Pick = None, plane: Pick = None, series: Pick = None) -> None:
        given = {"channel": channel, "plane": plane, "series": series}
        self.left = {axis: value for axis, value in given.items() if value is not None}

    def take(self, axis: str, names: Sequence[str], path: Path) -> int | slice:
        """As `take_one`, but "all" gives all planes or series."""
        if axis == "channel":
            return self.take_one(axis, names, path)
        if self.left.get(axis) == "all" and "all" not in names:
            del self.left[axis]
            return slice(None)
        hint = ", or 'all' to play one after another" if len(names) > 1 else ""
        return self.take_one(axis, names, path, hint)

    def take_one(self, axis: str, names: Sequence[str], path: Path, hint: str = "") -> int:
        """The place of the chosen one among ``names``, which are empty where there is no name."""
        value = self.left.pop(axis, 0 if len(names) == 1 else None)
        if isinstance(value, str):
            folded = [name.casefold() for name in names]
            if value.isdecimal():
                value = int(value)
            elif value and folded.count(value.casefold()) == 1:
                return folded.index(value.casefold())
        if isinstance(value, Integral) and 0 <= int(value) < len(names):
            return int(value)
        listed = [f"{place} ({name})" if name else str(place) for place, name in enumerate(names)]
        if len(listed) > _MOST_LISTED:
            listed[_MOST_LISTED - 1 : -1] = ["…"]
        fault = f"more than one {axis}" if value is None else f"no {axis} {value!r}, only"
        raise InputError(
            f"{path} holds {fault}: {', '.join(listed)}; choose one with {axis}= (--{axis}){hint}"
        )


def is_blank(colours: np.ndarray) -> bool:
    """Whether a picture is of one colour, but for a codec's rounding."""
    slack = 0.01 * _opaque(colours.dtype) if colours.dtype == np.uint8 else 0
    parts = colours[::16, ::16], colours  # the first settles nearly every picture at once
    return all(np.all(part.max(axis=(0, 1)) <= part.min(axis=(0, 1)) + slack) for part in parts)


def is_opaque(channel: np.ndarray) -> bool:
    """Whether a channel is at its highest throughout, as the alpha of an opaque picture is."""
    return bool((channel == _opaque(channel.dtype)).all())


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """A view of the picture as it is meant to be seen, by its EXIF orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


def _opaque(dtype: np.dtype) -> float:
    return np.iinfo(dtype).max if dtype.kind in "iu" else 1
