"""The masks that a contour passed through, stored as the pixels that changed."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np


class History(Sequence[np.ndarray]):
    """A sequence of (H, W) masks that takes little more memory than one."""

    def __init__(self, start: np.ndarray) -> None:
        self._last = np.zeros(start.shape, bool)
        self._flips: list[np.ndarray] = []
        self.append(start)

    def append(self, mask: np.ndarray) -> None:
        """Add the next mask."""
        self._flips.append(np.flatnonzero(mask != self._last).astype(np.int32))
        self._last = mask.copy()

    def __len__(self) -> int:
        return len(self._flips)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        mask = np.zeros(self._last.shape, bool)
        for flips in self._flips[: chosen + 1]:
            mask.ravel()[flips] ^= True
        return mask

    def __iter__(self) -> Iterator[np.ndarray]:
        mask = np.zeros(self._last.shape, bool)
        for flips in self._flips:
            mask.ravel()[flips] ^= True
            yield mask.copy()
