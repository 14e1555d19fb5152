"""What every kind of stored clip offers to the reader."""

from collections.abc import Generator
from typing import Protocol

from mtlab.numerics.clip import Frame

Frames = Generator[Frame, None, None]

MAX_CLIP_BYTES = 2**33  # of frames held at once; a stream has no limit


class Source(Protocol):
    """A stored clip. ``stop`` is None for the end."""

    def count(self, stop: int | None) -> int:
        """How many frames there are before ``stop``, found without decoding them."""

    def frames(self, start: int, stop: int | None) -> Frames:
        """The frames from ``start`` up to ``stop``."""
