"""Collecting a stream of pictures into one array, without holding them twice."""

import numpy as np


class Stack:
    """Pictures of one shape and type. Room for the ``expected`` number is made at the first."""

    def __init__(self, expected: int) -> None:
        self._expected, self._count = max(expected, 1), 0
        self._pictures = np.empty(0)

    def append(self, picture: np.ndarray) -> None:
        """Copy ``picture`` to the end."""
        if not self._count:
            self._pictures = np.empty((self._expected, *picture.shape), picture.dtype)
        elif self._count == len(self._pictures):
            self._resize(self._count + self._count // 8 + 1)
        self._pictures[self._count] = picture
        self._count += 1

    def finish(self) -> np.ndarray:
        """All the pictures, along a new first axis. Nothing may be appended after this."""
        self._resize(self._count)
        return self._pictures

    def _resize(self, count: int) -> None:
        self._pictures.resize((count, *self._pictures.shape[1:]), refcheck=False)
