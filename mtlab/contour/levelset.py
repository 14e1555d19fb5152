"""Descent on eq. 6 by a level set in a narrow band, with φ > 0 inside."""

import cv2
import numpy as np

from mtlab.contour.outline import depth
from mtlab.numerics.compiled import kernel

BAND = 6.0  # pixels on each side of the contour; also the farthest that it moves in a round
TIME_STEP = 20.0
STEPS_A_ROUND = 8


def signed_distance(mask: np.ndarray) -> np.ndarray:
    """Pixels to the outline of ``mask``, positive inside. The picture's edge is no outline."""
    return depth(mask) - depth(~mask) + (np.float32(0.5) - mask)


def reinitialise(phi: np.ndarray) -> None:
    """Make φ a distance again, in place, keeping the contour's position between pixels."""
    x, y, width, height = cv2.boundingRect((phi > -BAND).view(np.uint8))
    reach = int(BAND) + 1
    part = phi[max(y - reach, 0) : y + height + reach, max(x - reach, 0) : x + width + reach]
    distance = np.clip(signed_distance(part > 0), -BAND, BAND)
    part[:] = np.where(np.abs(distance) < 0.6, np.clip(part, -1, 1), distance)


def outline_length(mask: np.ndarray) -> float:
    """The last term of eq. 6, by Crofton's formula over rows and columns."""
    crossings = np.count_nonzero(mask[1:] != mask[:-1]) + np.count_nonzero(
        mask[:, 1:] != mask[:, :-1]
    )
    return float(crossings * np.pi / 4)


@kernel
def descend(phi: np.ndarray, band: np.ndarray, force: np.ndarray, smoothness: float) -> None:
    """Steps of eq. 7, ∂φ/∂t = δ(φ) (force + μκ), on the pixels with flat indices ``band``.

    The curvature is semi-implicit, as in Chan and Vese (2001), so long steps are stable.
    """
    height, width = phi.shape
    rows, columns = band // width, band % width
    for step in range(STEPS_A_ROUND):
        for turn in range(len(band)):
            n = turn if step % 2 else len(band) - 1 - turn
            y, x = rows[n], columns[n]
            up, down = max(y - 1, 0), min(y + 1, height - 1)
            left, right = max(x - 1, 0), min(x + 1, width - 1)
            here = phi[y, x]
            across = 0.25 * (phi[y, right] - phi[y, left]) ** 2 + 0.01
            along = 0.25 * (phi[down, x] - phi[up, x]) ** 2 + 0.01
            pull, total = 0.0, 0.0
            for other, sideways in (
                (phi[up, x], across),
                (phi[down, x], across),
                (phi[y, left], along),
                (phi[y, right], along),
            ):
                weight = smoothness / np.sqrt(np.float32((other - here) ** 2 + sideways))
                pull += weight * other
                total += weight
            rate = TIME_STEP / (np.pi * (1 + here * here))  # the step times δ, with ε = 1
            moved = (here + rate * (pull + force[n])) / (1 + rate * total)
            phi[y, x] = min(max(moved, -BAND), BAND)
