"""Black bars around the picture."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

_DARK = 0.03  # of the picture's range, above the darkest pixel of the bar
_FROZEN, _LEAST_MOVING = 0.02, 0.01  # shares of that range, and of the pixels that change more
_NOISY = 0.1  # the largest share of a bar's outer half that may change


def picture_area(greys: Iterable[np.ndarray]) -> tuple[slice, slice]:
    """The rows and columns inside any bars: flat, unchanging and darker than what they frame.

    NaN marks pixels to ignore.
    """
    given = list(greys)
    first, *others = given[1:] if len(given) > 2 else given  # the first may be a black leader
    low, high = reduce(np.minimum, others, first), reduce(np.maximum, others, first)
    span = np.fmax.reduce(high, None) - np.fmin.reduce(low, None)
    # Where nothing moves, as on a title card, an unchanging strip is no sign of a bar.
    if others and np.mean(high - low > _FROZEN * span) < _LEAST_MOVING:
        return slice(0, len(first)), slice(0, first.shape[1])
    margin = _DARK * span
    rows = _inside_bars(high, low, margin)
    return rows, _inside_bars(high[rows].T, low[rows].T, margin)


def _inside_bars(high: np.ndarray, low: np.ndarray, margin: float) -> slice:
    first, last = (_bar(high[::way], low[::way], margin) for way in (1, -1))
    return slice(first, len(high) - last) if len(high) - first - last >= 8 else slice(0, len(high))


def _bar(high: np.ndarray, low: np.ndarray, margin: float) -> int:
    """How many of the first lines are a bar."""
    black = np.fmin.reduce(low[0]) + margin
    # A codec smears a little of the picture into the bar, so a few lit pixels do not end it.
    lit = (line for line, levels in enumerate(high) if np.mean(levels > black) > 0.05)
    bar = next(lit, len(high))
    # A bar ends in a straight edge; the dark around a flame does not.
    if not (0 < bar < len(high) - 2 and np.mean(low[bar + 2] > black) > 0.5):
        return 0
    # A night sky has noise or stars.
    outer = slice((bar + 1) // 2)
    noisy = np.mean(high[outer] > low[outer]) > _NOISY
    return 0 if noisy or np.any(high[outer] > black) else bar
