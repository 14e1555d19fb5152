"""What every kind of stored clip offers to the reader."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mtlab.numerics.clip import Frame

Frames = Generator[Frame, None, None]

MAX_CLIP_BYTES = 2**33  # of frames held at once; a stream has no limit


@dataclass(frozen=True)
class Picture:
    """Pixels as stored: values, with any alpha channel, or indices into an RGBA ``palette``."""

    pixels: np.ndarray
    palette: np.ndarray | None = None
    lossy: bool = False

    def with_alpha(self) -> np.ndarray:
        """The values, with the palette applied."""
        return self.pixels if self.palette is None else self.palette[self.pixels]

    def colours(self) -> np.ndarray:
        """(H, W) grey or (H, W, 3) RGB values."""
        pixels = without_alpha(self.with_alpha())
        return pixels * np.uint8(255) if pixels.dtype == bool else pixels


def without_alpha(pixels: np.ndarray) -> np.ndarray:
    """Grey from grey with alpha, and RGB from RGBA."""
    if pixels.ndim == 3 and pixels.shape[2] <= 4:
        return pixels[..., 0] if pixels.shape[2] <= 2 else pixels[..., :3]
    return pixels


def upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """A view of the picture as it is meant to be seen, by its EXIF orientation, 1 to 8."""
    if orientation in (5, 6, 7, 8):
        pixels = pixels.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        pixels = pixels[:, ::-1]
    return pixels[::-1] if orientation in (3, 4, 7, 8) else pixels


class Source(Protocol):
    """A stored clip. ``stop`` is None for the end."""

    def count(self, stop: int | None) -> int:
        """How many frames there are before ``stop``, found without decoding them."""

    def frames(self, start: int, stop: int | None) -> Frames:
        """The frames from ``start`` up to ``stop``."""
