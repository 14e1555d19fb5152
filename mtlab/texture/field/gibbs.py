"""The Gibbs sampler of the mixed-state field."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.gridcut import STEPS
from mtlab.numerics.threads import in_threads
from mtlab.texture.field import energy

_STRIP_SITES = 2**15  # a strip and its random numbers fit the processor's cache
_moving_log_odds = kernel(energy.moving_log_odds)


def chain(
    schedule: Iterable[np.ndarray],
    start: np.ndarray,
    rng: np.random.Generator,
    previous: np.ndarray | None = None,
) -> Iterator[np.ndarray]:
    """Sweep (N, H, W) lattices once under each φ of ``schedule``, and yield them after each sweep.

    The yielded array is overwritten by the next sweep. Strips of rows that do not touch are swept
    at once, each with a generator of its own, so the result does not depend on the cores.
    """
    padded = np.pad(np.asarray(start, float), ((0, 0), (1, 1), (1, 1)))
    earlier = np.zeros(start.shape) + (0 if previous is None else previous)
    rows = max(_STRIP_SITES // start[:, 0].size, 1)
    tops = range(0, start.shape[1], rows)
    own = generators(rng, len(tops))

    def sweep(phi: np.ndarray, strip: int) -> None:
        shape = earlier[:, tops[strip] :][:, :rows].shape
        chance = own[strip].random(shape, np.float32) + np.float32(2**-26)
        noise = own[strip].standard_normal(shape, np.float32)
        terms = phi[energy.MOBILITY], phi[energy.B], phi[energy.VALUE]
        _sweep(padded, earlier, tops[strip], *terms, np.log(chance / (1 - chance)), noise)

    for phi in schedule:
        for parity in (0, 1):
            in_threads(partial(sweep, phi), range(parity, len(tops), 2))
        yield padded[:, 1:-1, 1:-1]


def generators(rng: np.random.Generator, count: int) -> list[np.random.Generator]:
    """Independent generators that, unlike those of ``spawn``, follow from the state of ``rng``."""
    return [np.random.default_rng(seed) for seed in rng.integers(2**63, size=count)]


def independent_start(
    phi: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """Lattices in which half of the sites move, which favours neither stillness nor motion."""
    values = rng.normal(phi[energy.C] / (2 * phi[energy.B]), np.sqrt(0.5 / phi[energy.B]), shape)
    return values * (rng.random(shape) < 0.5)


@kernel
def _sweep(
    padded: np.ndarray,
    earlier: np.ndarray,
    top: int,
    mobility: np.ndarray,
    b: float,
    value: np.ndarray,
    odds: np.ndarray,
    noise: np.ndarray,
) -> None:
    count, height, width = odds.shape
    spread = np.sqrt(0.5 / b)
    for n in range(count):
        for row in range(height):
            y = top + row
            # Alternate sites do not wait for one another's results.
            for parity in range(2):
                for half in range((width + 1 - parity) // 2):
                    x = 2 * half + parity
                    theta1 = mobility[0] + mobility[5] * (earlier[n, y, x] != 0)
                    theta3 = value[0] + value[5] * earlier[n, y, x]
                    for k in range(4):
                        down, right = STEPS[k]
                        one = padded[n, y + 1 + down, x + 1 + right]
                        other = padded[n, y + 1 - down, x + 1 - right]
                        theta1 += mobility[k + 1] * (int(one != 0) + int(other != 0))
                        theta3 += value[k + 1] * (one + other)
                    moves = _moving_log_odds(theta1, b, theta3) > odds[n, row, x]
                    drawn = theta3 / (2 * b) + spread * noise[n, row, x]
                    padded[n, y + 1, x + 1] = drawn if moves else 0.0
