"""Over-segmentation into small cells that do not cross seams."""

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.texture.labels import squares

_SEAM_LENGTH = 50.0  # how many pixels long a seam of strength 1 makes the step across it


def grow_cells(seams: np.ndarray, side: int, trusted: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Number (H, W) pixels by their nearest seed, where crossing a seam is a long way.

    Each square's most central trusted pixel is a seed. So are scribbled pixels (``marks`` ≥ 0), so
    that no cell holds two classes' scribbles.
    """
    square = squares(trusted.shape, side)
    sizes = np.bincount(square.ravel())
    off_centre = sum(
        np.abs(place - (np.bincount(square.ravel(), place.ravel()) / sizes)[square] - 0.1)
        for place in np.indices(square.shape)
    )
    sites = np.flatnonzero(trusted)
    sites = sites[np.argsort(np.ravel(off_centre)[sites], kind="stable")]
    seeds = marks >= 0
    seeds.ravel()[sites[np.unique(square.ravel()[sites], return_index=True)[1]]] = True
    cells = np.zeros(trusted.shape, np.int32)
    names = square[seeds] * (marks.max() + 2) + marks[seeds]
    cells[seeds] = np.unique(names, return_inverse=True)[1]
    lengths = 1 + np.float32(_SEAM_LENGTH) * np.square(seams.clip(0))
    _spread(cells, np.where(seeds, np.float32(0), np.float32(np.inf)), lengths)
    return cells


def cell_borders(cells: np.ndarray, seams: np.ndarray) -> np.ndarray:
    """(2, N, N): the length of each pair of cells' border, and its summed seam strength."""
    count = int(cells.max()) + 1
    one = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
    other = np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])
    strength = np.concatenate([seams[0, :, :-1].ravel(), seams[1, :-1].ravel()]).clip(-1, 1.5)
    apart = one != other
    pairs = one[apart] * count + other[apart]
    sums = np.array(
        [np.bincount(pairs, terms, count**2) for terms in (None, strength[apart])], float
    )
    sums = sums.reshape(2, count, count)
    return sums + sums.swapaxes(1, 2)


@kernel
def _spread(cells: np.ndarray, distances: np.ndarray, lengths: np.ndarray) -> None:
    height, width = cells.shape
    for sweep in range(6):
        back = sweep % 2
        step = 1 - 2 * back
        for row in range(height):
            y = height - 1 - row if back else row
            for column in range(width):
                x = width - 1 - column if back else column
                if column:
                    distance = distances[y, x - step] + lengths[0, y, x - 1 + back]
                    if distance < distances[y, x]:
                        distances[y, x], cells[y, x] = distance, cells[y, x - step]
                if row:
                    distance = distances[y - step, x] + lengths[1, y - 1 + back, x]
                    if distance < distances[y, x]:
                        distances[y, x], cells[y, x] = distance, cells[y - step, x]
