"""Descent on eq. 6 by a level set in a narrow band, with φ > 0 inside."""

import cv2
import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import distance_inside

BAND = 6.0  # pixels on each side of the contour; also the farthest that one descent moves it
TIME_STEP = 4.0  # Δt δ(0)
STEPS_A_DESCENT = 12
HOLE_SIDE = 5  # pixels


def signed_distance(mask: np.ndarray) -> np.ndarray:
    """Pixels to the outline of ``mask``, positive inside, up to the width of the band."""
    return np.clip(
        distance_inside(mask) - distance_inside(~mask) + (np.float32(0.5) - mask), -BAND, BAND
    )


def outline_length(mask: np.ndarray) -> float:
    """The last term of eq. 6, by Crofton's formula over rows and columns."""
    crossings = sum(np.count_nonzero(m[1:] != m[:-1]) for m in (mask, mask.T))
    return float(crossings * np.pi / 4)


def descend(
    phi: np.ndarray,
    band: np.ndarray,
    force: np.ndarray,
    smoothness: float,
    steps: int = STEPS_A_DESCENT,
) -> None:
    """Move φ by eq. 7 at the flat indices ``band``, and make it a distance again, in place."""
    rows, columns = np.divmod(band.astype(np.int32), np.int32(phi.shape[1]))
    # As on a chessboard, so that the contour moves as fast against the order of pixels as with it.
    order = np.argsort(((rows + columns) % 2).astype(np.uint8), kind="stable")
    _step(phi, rows[order], columns[order], force[order], np.float32(smoothness), steps)
    top, left = max(rows.min() - int(BAND), 0), max(columns.min() - int(BAND), 0)
    box = np.s_[top : rows.max() + int(BAND) + 1, left : columns.max() + int(BAND) + 1]
    _reinitialise(phi, top, left, signed_distance(phi[box] > 0))


def open_holes(phi: np.ndarray, force: np.ndarray, smoothness: float) -> None:
    """Take out each small square whose loss lowers eq. 6, given the (H, W) ``force`` inside.

    δ lets only the contour move, so it could never find background that it already encloses.
    """
    square = np.ones((HOLE_SIDE, HOLE_SIDE), np.uint8)
    gains = cv2.boxFilter(np.where(phi > 0, force, 0), -1, square.shape, normalize=False)
    holes = cv2.dilate((gains < -4 * HOLE_SIDE * smoothness).view(np.uint8), square).view(bool)
    if (holes := holes & (force < 0)).any():
        phi[:] = signed_distance((phi > 0) & ~holes)


@kernel
def _reinitialise(phi: np.ndarray, top: int, left: int, distance: np.ndarray) -> None:
    """Beside the contour φ is kept, since it holds the contour's position between pixels."""
    for y in range(len(distance)):
        line, fresh = phi[top + y, left:], distance[y]
        for x in range(len(fresh)):
            line[x] = min(max(line[x], -1), 1) if abs(fresh[x]) < 1 else fresh[x]


@kernel
def _step(
    phi: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    force: np.ndarray,
    smoothness: np.float32,
    steps: int,
) -> None:
    """∂φ/∂t = δ(φ) (force + μκ), with κ semi-implicit as in Chan and Vese (2001).

    δ is constant where |φ| < 1 and 0 beyond, so only φ cut off at ±1 matters. A δ with tails would
    let each pixel of the band follow its own noise.
    """
    height, width = phi.shape
    one, quarter, small = np.float32(1), np.float32(0.25), np.float32(0.01)
    inertia = np.float32(1 / TIME_STEP)
    flat, stencils = phi.ravel(), np.empty((len(rows), 5), np.uint32)
    for n in range(len(rows)):
        y, x, at = rows[n], columns[n], rows[n] * width + columns[n]
        stencils[n, 0] = at
        stencils[n, 1], stencils[n, 2] = at - width * (y > 0), at + width * (y < height - 1)
        stencils[n, 3], stencils[n, 4] = at - (x > 0), at + (x < width - 1)
    for _ in range(steps):
        for n in range(len(rows)):
            here = min(max(flat[stencils[n, 0]], -one), one)
            up = min(max(flat[stencils[n, 1]], -one), one)
            down = min(max(flat[stencils[n, 2]], -one), one)
            left = min(max(flat[stencils[n, 3]], -one), one)
            right = min(max(flat[stencils[n, 4]], -one), one)
            if abs(here + up + down + left + right) == 5:
                continue
            across = quarter * (right - left) * (right - left) + small
            along = quarter * (down - up) * (down - up) + small
            pull, total, on_contour = force[n], np.float32(0), False
            for other, sideways in ((up, across), (down, across), (left, along), (right, along)):
                weight = smoothness / np.sqrt((other - here) * (other - here) + sideways)
                pull += weight * other
                total += weight
                on_contour |= (other > 0) != (here > 0)
            moved = min(max((inertia * here + pull) / (inertia + total), -one), one)
            # The contour moves to a pixel; it does not appear there.
            if on_contour or (moved > 0) == (here > 0):
                flat[stencils[n, 0]] = moved
