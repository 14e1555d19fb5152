"""The scalar normal flow of eq. 1-2, in one pass over a pair of pictures."""

from functools import lru_cache

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.threads import in_bands

_FLOW_X, _FLOW_Y, _POWER, _GX, _GY = range(5)  # a row's terms; the first three are summed over W


def normal_flow(
    before: np.ndarray,
    after: np.ndarray,
    window: int,
    floor: float,
    steps: float = 1.0,
    dead_zone: float = 0.0,
) -> np.ndarray:
    """The speed along the gradient between two grey pictures that lie ``steps`` frames apart.

    W is mirrored at the picture's edge, and speeds within the ``dead_zone`` are exactly 0.
    """
    pair = [np.require(grey, np.float32, ["C", "W", "E"]) for grey in (before, after)]
    flow, width = np.empty(before.shape, np.float32), before.shape[1]
    rows, columns = (_mirrored(side, window // 2) for side in before.shape)
    limits = np.array([floor**2, 1 / steps, dead_zone], np.float32)

    def measure(band: slice) -> None:
        terms = np.empty((window, 5, width), np.float32)
        lines = np.empty((4, len(columns)), np.float32)
        _fill_band(pair[0], pair[1], rows[band.start :], columns, limits, terms, lines, flow[band])

    in_bands(measure, before.shape)
    return flow


@lru_cache(32)
def _mirrored(length: int, rim: int) -> np.ndarray:
    return np.pad(np.arange(length), rim, "reflect")


@kernel
def _fill_band(
    before: np.ndarray,
    after: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    limits: np.ndarray,
    terms: np.ndarray,
    lines: np.ndarray,
    flow: np.ndarray,
) -> None:
    """``terms`` is a ring that holds the rows of W, so that all work stays in the cache."""
    window, width = len(terms), flow.shape[1]
    least, rate, dead_zone, zero = limits[0], limits[1], limits[2], np.float32(0)
    # Eq. 2 needs a direction. A gradient of rounding errors has none.
    faint = np.float32(1e-6) * least
    for n in range(len(flow) + window - 1):
        _fill_terms(before, after, rows[n], terms[n % window])
        if n < window - 1:
            continue
        for term in range(3):
            _window_mean(terms, term, columns, lines[3], lines[term])
        own, speeds = terms[(n - window // 2) % window], flow[n - window + 1]
        for x in range(width):
            scale = max(lines[_POWER, x], least) * np.sqrt(own[_POWER, x])
            along = lines[_FLOW_X, x] * own[_GX, x] + lines[_FLOW_Y, x] * own[_GY, x]
            speed = along / scale * rate
            moves = (own[_POWER, x] > faint) & (scale > zero) & (abs(speed) > dead_zone)
            speeds[x] = speed if moves else zero


@kernel
def _fill_terms(before: np.ndarray, after: np.ndarray, y: int, terms: np.ndarray) -> None:
    """The central differences of the mean picture in row ``y``, and their products."""
    height, width = before.shape
    up, down, quarter = max(y - 1, 0), min(y + 1, height - 1), np.float32(0.25)
    gx, gy, total = terms[_GX], terms[_GY], terms[_POWER]
    for x in range(width):
        total[x] = before[y, x] + after[y, x]
        gy[x] = quarter * ((before[down, x] - before[up, x]) + (after[down, x] - after[up, x]))
    for x in range(width - 2):
        gx[x + 1] = quarter * (total[x + 2] - total[x])
    gx[0], gx[-1] = quarter * (total[1] - total[0]), quarter * (total[-1] - total[-2])
    for term, gradient in ((terms[_FLOW_X], gx), (terms[_FLOW_Y], gy)):
        for x in range(width):
            term[x] = (before[y, x] - after[y, x]) * gradient[x]
    for x in range(width):
        total[x] = gx[x] * gx[x] + gy[x] * gy[x]


@kernel
def _window_mean(
    terms: np.ndarray, term: int, columns: np.ndarray, padded: np.ndarray, mean: np.ndarray
) -> None:
    window, _, width = terms.shape
    sums, share = padded[window // 2 :], np.float32(1 / window**2)
    for x in range(width):
        sums[x] = mean[x] = 0
    for row in range(window):
        for x in range(width):
            sums[x] += terms[row, term, x]
    for x in range(window // 2):
        padded[x], padded[-1 - x] = sums[columns[x]], sums[columns[-1 - x]]
    for shift in range(window):
        shifted = padded[shift:]
        for x in range(width):
            mean[x] += share * shifted[x]
