"""No other library has the mixed-state field. These do its jobs with plain NumPy and SciPy."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
from scipy.optimize import minimize

from mtlab import MixedStateModel
from mtlab.numerics.gridcut import STEPS


def generic_fit(x: np.ndarray) -> object:
    """Ten steps of SciPy's L-BFGS-B on the same objective, which is far from converged."""

    def loss(p: np.ndarray) -> float:
        model = MixedStateModel(p[0], p[1] + p[7:].sum(), p[2], p[3:7], p[7:])
        return -model.log_pseudo_likelihood(x)

    bounds = [(None, None), (0.01, None), *[(None, None)] * 5, *[(0, None)] * 4]
    return minimize(loss, np.eye(11)[1], method="L-BFGS-B", bounds=bounds, options={"maxiter": 10})


def numpy_sample(model: MixedStateModel, shape: tuple[int, int], sweeps: int) -> np.ndarray:
    return deque(_chain(model, shape, [1.0] * sweeps), 1)[0]


def numpy_log_partition(model: MixedStateModel, shape: tuple[int, int]) -> float:
    """Thermodynamic integration over the couplings on 64 × 64 sites, in mtlab's 1200 sweeps."""
    links = MixedStateModel(0, model.b, 0, model.d, model.h)
    couplings = (np.arange(1200) + 0.5) / 1200
    states = _chain(model, (64, 64), couplings)
    gained = np.mean([links.energy(x) / x.size + model.b * np.mean(x * x) for x in states])
    return np.prod(shape) * (np.logaddexp(0, _log_odds(model, model.a, model.c)) + gained)


def _chain(
    model: MixedStateModel, shape: tuple[int, int], couplings: Iterable[float]
) -> Iterator[np.ndarray]:
    """A Gibbs sampler that draws each of four interleaved quarters of the lattice at once."""
    rng, padded = np.random.default_rng(0), np.zeros(np.add(shape, 2))

    def quarter(row: int, column: int, down: int = 0, right: int = 0) -> np.ndarray:
        return padded[1 + down :, 1 + right :][row : shape[0] : 2, column : shape[1] : 2]

    for coupling in couplings:
        for corner in product((0, 1), repeat=2):
            theta1, theta3 = model.a, model.c
            for (down, right), d, h in zip(STEPS, model.d, model.h, strict=True):
                one, other = quarter(*corner, down, right), quarter(*corner, -down, -right)
                theta1 = theta1 + coupling * d * np.add(one != 0, other != 0, dtype=np.uint8)
                theta3 = theta3 + coupling * h * (one + other)
            moves = rng.random(one.shape) * (1 + np.exp(-_log_odds(model, theta1, theta3))) < 1
            values = theta3 / (2 * model.b) + rng.standard_normal(one.shape) / np.sqrt(2 * model.b)
            quarter(*corner)[:] = moves * values
        yield padded[1:-1, 1:-1]


def _log_odds(model: MixedStateModel, theta1: np.ndarray, theta3: np.ndarray) -> np.ndarray:
    return theta1 + theta3**2 / (4 * model.b) + np.log(np.pi / model.b) / 2
