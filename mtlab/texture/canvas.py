"""Between the frames' own pixels and the working grid: scribbles in, and labels out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_mask, check_real, check_whole
from mtlab.texture.field.data import MotionData
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.frames.resampler import Resampler
from mtlab.texture.method import Problem

MAX_CLASSES = 16
_MOST_BLOCKS = 5000


@dataclass(frozen=True)
class Canvas:
    """A picture's ``left_out`` pixels and scribbled ``marks``, −1 where there is none."""

    grid: Resampler
    left_out: np.ndarray
    marks: np.ndarray | None = None

    @classmethod
    def scribbled(cls, reader: FrameReader, scribbles: ArrayLike | None, count: int | None) -> Self:
        """Check the user's ``scribbles``, for ``count`` classes or any number."""
        if scribbles is None:
            return cls(reader.grid, reader.left_out)
        values = check_mask(scribbles, reader.left_out.shape, "the scribbles")
        highest = count or MAX_CLASSES
        if wrong := np.setdiff1d(values[values != 0], np.arange(highest + 1)).tolist():
            raise InputError(
                f"the scribbles hold {wrong[0]}: use 0 for unmarked and 1 to {highest} for classes"
            )
        marks = values.astype(np.int16) - 1
        marks[reader.left_out] = -1
        return cls(reader.grid, reader.left_out, marks)

    def problem(
        self, data: MotionData, count: int | None, block_size: int | None, smoothness: float
    ) -> Problem:
        """The user's request, on the grid."""
        if block_size is not None:
            smallest = int(np.sqrt(self.left_out.size / _MOST_BLOCKS)) + 1
            block_size = check_whole(block_size, "block_size", smallest)
            block_size = max(1, round(block_size / self.grid.reduction))
        smoothness = check_real(smoothness, "smoothness", 0, 1e6)
        return Problem(data, count, self._grid_marks(), block_size, smoothness)

    def labels(self, on_grid: np.ndarray) -> np.ndarray:
        """Labels at the frame's size, with the scribbles and the mask."""
        full = np.array(self.grid.enlarge_labels(on_grid))
        if self.marks is not None:
            np.copyto(full, self.marks, where=self.marks >= 0)
        full[self.left_out] = -1
        return full

    def confidence(self, on_grid: np.ndarray) -> np.ndarray:
        """Likewise for confidence, which is 1 under scribbles and 0 in bars and under the mask."""
        full = self.grid.enlarge(on_grid, extend=False).clip(0, 1)
        if self.marks is not None:
            full[self.marks >= 0] = 1
        full[self.left_out] = 0
        return full

    def _grid_marks(self) -> np.ndarray:
        on_grid = np.full(self.grid.shape, -1, np.int16)
        if self.marks is None:
            return on_grid
        cropped = self.grid.crop(self.marks)
        rows, columns = np.nonzero(cropped >= 0)
        step = self.grid.reduction
        np.maximum.at(on_grid, (rows // step, columns // step), cropped[rows, columns])
        if lost := np.setdiff1d(self.marks[self.marks >= 0], on_grid).tolist():
            raise InputError(
                f"the scribbles of class {lost[0] + 1} lie in a black bar or under others"
            )
        return on_grid


def check_n_classes(n_classes: int | str) -> int | None:
    """The number of classes, or None for "auto"."""
    if n_classes == "auto":
        return None
    return check_whole(n_classes, 'n_classes, unless "auto",', 1, MAX_CLASSES)
