"""Over-segmentation into small cells that do not cross seams."""

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import resize
from mtlab.texture.labels import squares

_SEAM_LENGTH = 50.0  # how many pixels long a seam of strength 1 makes the step across it


class Cells:
    """About (H / side) × (W / side) cells that do not cross seams, and the borders between them.

    Attributes
    ----------
    numbers : (H, W)
        Each pixel's cell.
    weights : (H, W)
        How much each pixel counts in its cell's description.
    sizes : (N,)
        In pixels.
    ends : (2, E)
        The cells on either side of each border.
    lengths, seams : (E,)
        Its length in pixels, and its mean seam strength.
    """

    def __init__(
        self, seams: np.ndarray, pure: np.ndarray, side: int, trusted: np.ndarray, marks: np.ndarray
    ) -> None:
        self.numbers = cells = _grown(seams, side, trusted, marks)
        self.weights = (pure + np.float32(1e-3)) * (trusted + np.float32(1e-6))
        self.sizes = np.bincount(cells.ravel(), trusted.ravel()) + 0.01
        one = np.concatenate([cells[:, :-1].ravel(), cells[:-1].ravel()])
        other = np.concatenate([cells[:, 1:].ravel(), cells[1:].ravel()])
        strength = np.concatenate([seams[0, :, :-1].ravel(), seams[1, :-1].ravel()])
        apart = np.flatnonzero(one != other)
        low, high = np.sort([one[apart], other[apart]], 0).astype(np.int64)
        pairs, border = np.unique(low * len(self.sizes) + high, return_inverse=True)
        self.ends, self.lengths = (
            np.array(np.divmod(pairs, len(self.sizes))),
            np.bincount(border) * 1.0,
        )
        self.seams = np.bincount(border, strength[apart].clip(-1, 1.5)) / self.lengths

    def means(self, picture: np.ndarray) -> np.ndarray:
        """The (N, C) weighted means of a picture, (h, w[, C]), on this grid or a coarser one."""
        values = np.atleast_3d(
            resize(np.ascontiguousarray(picture, np.float32), self.numbers.shape)
        )
        sums = np.zeros((len(self.sizes), values.shape[2] + 1))
        _add_up(self.numbers, self.weights, np.ascontiguousarray(values), sums)
        return sums[:, :-1] / sums[:, -1:]

    def majority(self, labels: np.ndarray) -> np.ndarray:
        """Each cell's most common label."""
        count = int(labels.max()) + 1
        votes = np.bincount((self.numbers * count + labels).ravel(), None, len(self.sizes) * count)
        return votes.reshape(-1, count).argmax(1)

    def sample(self, count: int) -> np.ndarray:
        """(N, ``count``) flat indices of pixels, spread evenly over each cell."""
        order = np.argsort(
            self.numbers.ravel().astype(np.min_scalar_type(len(self.sizes))), kind="stable"
        )
        sizes = np.bincount(self.numbers.ravel())[:, None]
        picks = np.cumsum(sizes, 0) - sizes + (np.arange(count) + 0.5) / count * sizes
        return order[picks.astype(int)]


def _grown(seams: np.ndarray, side: int, trusted: np.ndarray, marks: np.ndarray) -> np.ndarray:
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


@kernel
def _add_up(cells: np.ndarray, weights: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    height, width, depth = values.shape
    for y in range(height):
        for x in range(width):
            for channel in range(depth):
                sums[cells[y, x], channel] += weights[y, x] * values[y, x, channel]
            sums[cells[y, x], depth] += weights[y, x]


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
