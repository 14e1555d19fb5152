"""Agreement between a result and the truth."""

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError


def same_shape(first: ArrayLike, second: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Both as arrays, which must not merely broadcast against each other."""
    one, other = np.asarray(first), np.asarray(second)
    if one.shape != other.shape:
        raise InputError(f"cannot compare shapes {one.shape} and {other.shape}")
    return one, other


def iou(mask: ArrayLike, truth: ArrayLike) -> float:
    """Intersection over union of two masks, which DAVIS calls J.

    Parameters
    ----------
    mask, truth : array_like, of one shape
        Anything but 0 is inside. Two empty masks score 1.

    Examples
    --------
    >>> iou([1, 1, 0], [0, 1, 0])
    0.5
    """
    found, true = same_shape(mask, truth)
    union = np.count_nonzero(np.logical_or(found, true))
    return float(np.count_nonzero(np.logical_and(found, true)) / union) if union else 1.0


def adjusted_rand_index(
    labels: ArrayLike, truth: ArrayLike, *, weights: ArrayLike | None = None
) -> float:
    """Agreement of two partitions, whatever their labels are called: 1 if equal, 0 by chance.

    Parameters
    ----------
    labels, truth : array_like, of one shape
    weights : array_like, optional
        How many pixels each entry stands for.

    Examples
    --------
    >>> adjusted_rand_index([0, 0, 1, 1], [5, 5, 2, 2])
    1.0
    """
    rows, columns = (
        np.unique(a.ravel(), return_inverse=True)[1] for a in same_shape(labels, truth)
    )
    cells = np.unique(rows * (columns.max() + 1) + columns, return_inverse=True)[1]
    sizes = None if weights is None else np.ravel(weights)
    both, first, second, total = (
        float(np.sum(counts * (counts - 1.0) / 2))
        for counts in (np.bincount(group, sizes) for group in (cells, rows, columns, 0 * rows))
    )
    chance = first * second / max(total, 1.0)
    best = (first + second) / 2
    return 1.0 if np.isclose(best, chance, rtol=1e-12) else (both - chance) / (best - chance)
