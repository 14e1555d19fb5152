"""The boundary F-measure of the DAVIS benchmark (Perazzi et al., 2016)."""

import math

import numpy as np

from mtlab.measure.labels import Box

TOLERANCE = 0.008  # of the picture's diagonal


def boundary_pixels(labels: np.ndarray, label: int | None, box: Box | None) -> np.ndarray:
    """The (2, N) rows and columns at which a region differs from a pixel right of or below it."""
    if box is None:
        return np.empty((2, 0), int)
    top, left = (max(side.start - 1, 0) for side in box)
    region = labels[top : box[0].stop + 1, left : box[1].stop + 1] == label
    edge = np.zeros_like(region)
    edge[:, :-1] |= region[:, :-1] != region[:, 1:]
    edge[:-1] |= region[:-1] != region[1:]
    edge[:-1, :-1] |= region[:-1, :-1] != region[1:, 1:]
    return np.add(np.divmod(np.flatnonzero(edge), edge.shape[1]), [[top], [left]])


def boundary_f(found: np.ndarray, true: np.ndarray, shape: tuple[int, ...]) -> float:
    """The harmonic mean of the shares of each boundary that lie near the other."""
    if not (found.size and true.size):
        return float(found.size == true.size)
    radius = math.ceil(TOLERANCE * math.hypot(*shape))
    pitch = shape[1] + radius  # so that a search to the side never reaches the next row
    one, other = (rows * pitch + columns for rows, columns in (found, true))
    precision, recall = (_share_near(a, b, radius, pitch) for a, b in ((one, other), (other, one)))
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _share_near(points: np.ndarray, targets: np.ndarray, radius: int, pitch: int) -> float:
    """The share of points with a target within the radius. Both are sorted flat indices."""
    unmatched, targets = points, np.append(targets, np.iinfo(targets.dtype).max)
    for down in sorted(range(-radius, radius + 1), key=abs):
        reach, centres = math.isqrt(radius**2 - down**2), unmatched + down * pitch
        unmatched = unmatched[targets[np.searchsorted(targets, centres - reach)] > centres + reach]
        if not len(unmatched):
            break
    return 1 - len(unmatched) / len(points)
