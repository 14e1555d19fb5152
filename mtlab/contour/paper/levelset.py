"""Descent on eq. 6 by a level set in a narrow band, with φ > 0 inside."""

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import distance_inside

BAND = 6.0  # pixels on each side of the contour; also the farthest that one descent moves it
TIME_STEP = 26.0
STEPS_A_DESCENT = 6


def signed_distance(mask: np.ndarray) -> np.ndarray:
    """Pixels to the outline of ``mask``, positive inside, up to the width of the band."""
    return np.clip(
        distance_inside(mask) - distance_inside(~mask) + (np.float32(0.5) - mask), -BAND, BAND
    )


def outline_length(mask: np.ndarray) -> float:
    """The last term of eq. 6, by Crofton's formula over rows and columns."""
    crossings = sum(np.count_nonzero(m[1:] != m[:-1]) for m in (mask, mask.T))
    return float(crossings * np.pi / 4)


def descend(phi: np.ndarray, band: np.ndarray, force: np.ndarray, smoothness: float) -> None:
    """Move φ by eq. 7 at the flat indices ``band``, and make it a distance again, in place."""
    rows, columns = np.divmod(band.astype(np.int32), np.int32(phi.shape[1]))
    _step(phi, rows, columns, force, np.float32(smoothness))
    top, left = max(rows.min() - int(BAND), 0), max(columns.min() - int(BAND), 0)
    box = np.s_[top : rows.max() + int(BAND) + 1, left : columns.max() + int(BAND) + 1]
    _reinitialise(phi, top, left, signed_distance(phi[box] > 0))


@kernel
def _reinitialise(phi: np.ndarray, top: int, left: int, distance: np.ndarray) -> None:
    """Beside the contour φ is kept, since it holds the contour's position between pixels."""
    for y in range(len(distance)):
        line, fresh = phi[top + y, left:], distance[y]
        for x in range(len(fresh)):
            line[x] = min(max(line[x], -1), 1) if abs(fresh[x]) < 0.6 else fresh[x]


@kernel
def _step(
    phi: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    force: np.ndarray,
    smoothness: np.float32,
) -> None:
    """∂φ/∂t = δ(φ) (force + μκ), with κ semi-implicit as in Chan and Vese (2001)."""
    height, width = phi.shape
    one, quarter, small = np.float32(1), np.float32(0.25), np.float32(0.01)
    for turn in range(2 * STEPS_A_DESCENT):
        # Alternate pixels do not wait for one another's results.
        for n in range(turn % 2, len(rows), 2):
            y, x = rows[n], columns[n]
            here = phi[y, x]
            up, down = phi[max(y - 1, 0), x], phi[min(y + 1, height - 1), x]
            left, right = phi[y, max(x - 1, 0)], phi[y, min(x + 1, width - 1)]
            across = quarter * (right - left) * (right - left) + small
            along = quarter * (down - up) * (down - up) + small
            pull, total = force[n], np.float32(0)
            for other, sideways in ((up, across), (down, across), (left, along), (right, along)):
                weight = smoothness / np.sqrt((other - here) * (other - here) + sideways)
                pull += weight * other
                total += weight
            inertia = np.float32(np.pi / TIME_STEP) * (one + here * here)  # 1 / (Δt δ), with ε = 1
            moved = (inertia * here + pull) / (inertia + total)
            phi[y, x] = min(max(moved, np.float32(-BAND)), np.float32(BAND))
