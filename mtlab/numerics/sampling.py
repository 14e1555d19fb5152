"""Picking a few of many pixels without chance."""

import numpy as np

_GOLDEN = (5**0.5 - 1) / 2


def spread_picks(total: int, most: int) -> np.ndarray:
    """At most ``most`` indices in order, spread evenly below ``total``."""
    if total <= most:
        return np.arange(total)
    # Golden-ratio offsets keep a regular stride from locking on to stripes or columns.
    steps = np.arange(most)
    return ((steps + steps * _GOLDEN % 1) * (total / most)).astype(np.intp)


def spread_sample(mask: np.ndarray, most: int) -> np.ndarray:
    """Flat indices of at most ``most`` pixels, spread evenly over ``mask``."""
    pixels = np.flatnonzero(mask)
    return pixels[spread_picks(len(pixels), most)]


def median(values: np.ndarray, axis: int = -1) -> np.ndarray:
    """The middle value, or the upper of two. On small arrays NumPy's own is much slower."""
    return np.sort(values, axis).take(values.shape[axis] // 2, axis)
