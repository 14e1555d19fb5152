"""The Gibbs sampler of the mixed-state field."""

from collections.abc import Iterable, Iterator

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.gridcut import STEPS
from mtlab.texture import field

_moving_log_odds = kernel(field.moving_log_odds)


def chain(
    schedule: Iterable[np.ndarray],
    start: np.ndarray,
    rng: np.random.Generator,
    previous: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """Sweep (N, H, W) lattices once under each φ of ``schedule``, and yield them after each sweep.

    The yielded array is overwritten by the next sweep.
    """
    padded = np.pad(np.asarray(start, float), ((0, 0), (1, 1), (1, 1)))
    earlier = np.zeros(start.shape) + (0 if previous is None else previous)
    for phi in schedule:
        odds, noise = rng.logistic(size=start.shape), rng.standard_normal(start.shape)
        _sweep(padded, earlier, phi[field.MOBILITY], phi[field.B], phi[field.VALUE], odds, noise)
        yield padded[:, 1:-1, 1:-1]


def independent_start(
    phi: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """Lattices in which half of the sites move, which favours neither stillness nor motion."""
    values = rng.normal(phi[field.C] / (2 * phi[field.B]), np.sqrt(0.5 / phi[field.B]), shape)
    return values * (rng.random(shape) < 0.5)


@kernel
def _sweep(
    padded: np.ndarray,
    earlier: np.ndarray,
    mobility: np.ndarray,
    b: float,
    value: np.ndarray,
    odds: np.ndarray,
    noise: np.ndarray,
) -> None:
    count, height, width = earlier.shape
    spread = np.sqrt(0.5 / b)
    for n in range(count):
        for y in range(height):
            for x in range(width):
                theta1 = mobility[0] + mobility[5] * (earlier[n, y, x] != 0)
                theta3 = value[0] + value[5] * earlier[n, y, x]
                for k in range(4):
                    down, right = STEPS[k]
                    one = padded[n, y + 1 + down, x + 1 + right]
                    other = padded[n, y + 1 - down, x + 1 - right]
                    theta1 += mobility[k + 1] * (int(one != 0) + int(other != 0))
                    theta3 += value[k + 1] * (one + other)
                moves = _moving_log_odds(theta1, b, theta3) > odds[n, y, x]
                drawn = theta3 / (2 * b) + spread * noise[n, y, x]
                padded[n, y + 1, x + 1] = drawn if moves else 0.0
