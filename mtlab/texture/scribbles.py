"""Scribbles: pixels whose class the user has fixed."""

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_mask, check_whole
from mtlab.texture.frames.reader import FrameReader

MAX_CLASSES = 16


def check_n_classes(n_classes: int | str) -> int | None:
    """The number of classes, or None for "auto"."""
    return (
        None
        if n_classes == "auto"
        else check_whole(n_classes, 'n_classes, unless "auto",', 1, MAX_CLASSES)
    )


def read_marks(
    scribbles: ArrayLike | None, reader: FrameReader, n_classes: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's fixed label or -1, at the frame's size and on the working grid."""
    on_grid = np.full(reader.grid.shape, -1, np.int16)
    if scribbles is None:
        return np.full(reader.left_out.shape, -1, np.int16), on_grid
    values = check_mask(scribbles, reader.left_out.shape, "the scribbles")
    highest = n_classes or MAX_CLASSES
    if wrong := np.setdiff1d(values, np.arange(highest + 1)).tolist():
        raise InputError(
            f"the scribbles hold {wrong[0]}: use 0 for unmarked and 1 to {highest} for classes"
        )
    marks = np.where(reader.left_out, -1, values.astype(np.int16) - 1).astype(np.int16)
    for label in np.unique(marks[marks >= 0]):
        on_grid[reader.grid.shrink(marks == label) > 0] = label
    if lost := np.setdiff1d(marks[marks >= 0], on_grid).tolist():
        raise InputError(f"the scribbles of class {lost[0] + 1} lie in a black bar or under others")
    return marks, on_grid
