"""The pseudo-likelihood fit of section 4.1, held to fields that are proper distributions."""

import itertools

import numpy as np

from mtlab.numerics.threads import serial_blas
from mtlab.texture.field import energy
from mtlab.texture.field.energy import MOBILITY, SIZE, VALUE, B, H

MAX_COUPLING = 0.995  # Σh / b. At 1 the Gaussian part has no normaliser.
_ROUGH_ABOVE = 20_000  # with more sites, a fit to some of them saves most of the steps
_BLOCK = 8192  # sites that fit the processor's cache
_RIDGE = 0.1  # the precision of a prior around 0, on values scaled to unit size
_PRIOR_VALUES = np.array([0.0, 1.0, -1.0])  # lone sites that keep a one-sided region's fit finite

# With the slack MAX_COUPLING·b − Σh in b's place, a proper field is five coordinates at 0 or above.
_BOUNDED = np.r_[B, H]
_FROM_SLACK = np.eye(SIZE)
_FROM_SLACK[B, _BOUNDED] = 1 / MAX_COUPLING
_FACES = np.ones((2 ** len(_BOUNDED), SIZE), bool)
_FACES[:, _BOUNDED] = list(itertools.product([False, True], repeat=len(_BOUNDED)))


@serial_blas()
def fit_sites(x: np.ndarray, around: np.ndarray, tolerance: float = 1e-8) -> np.ndarray:
    """The φ of highest pseudo-likelihood for N values and their (2, 6, N) `energy.surroundings`.

    The objective is concave, so Newton's method finds its one maximum. It stops when a step gains
    less than ``tolerance`` a site.
    """
    rough = fit_sites(x[::11], around[..., ::11], 1e-4) if len(x) > _ROUGH_ABOVE else None
    x, around = x.astype(float), around.astype(float)
    unit = np.sqrt(np.mean(x[x != 0] ** 2)) if x.any() else 1.0
    x = np.concatenate([x / unit, _PRIOR_VALUES])
    around = np.pad(around, ((0, 0), (0, 0), (0, len(_PRIOR_VALUES))))
    around[:, 0] = 1
    around[1, 1:] /= unit
    ridge = _RIDGE * (np.arange(SIZE) != B)

    blocks = [slice(first, first + _BLOCK) for first in range(0, len(x), _BLOCK)]

    def objective(phi: np.ndarray) -> float:
        logs = (energy.log_conditionals(phi, x[block], around[..., block]) for block in blocks)
        return sum(map(np.sum, logs)) - ridge @ phi**2 / 2

    phi = np.eye(SIZE)[B] / 2
    if rough is not None:
        phi = max(phi, _rescale(rough, 1 / unit), key=objective)
    reached = objective(phi)
    for _ in range(100):
        parts = [_derivatives(phi, x[block], around[..., block]) for block in blocks]
        slope, curvature = (np.sum(terms, 0) for terms in zip(*parts, strict=True))
        step = _bounded_step(phi, slope - ridge * phi, curvature + np.diag(ridge))
        before = reached
        for _ in range(30):
            if (phi + step)[B] > 0 and (trial := objective(phi + step)) >= before:
                phi, reached = phi + step, trial
                break
            step /= 2
        if reached - before < tolerance * len(x):
            break
    phi[H] = np.maximum(phi[H], 0)  # rounding only
    return _rescale(phi, unit)


def _rescale(phi: np.ndarray, unit: float) -> np.ndarray:
    """The same field for values that are ``unit`` times as large."""
    phi[energy.A] -= np.log(unit)
    phi[energy.C] /= unit
    phi[np.r_[B, H, energy.H_TIME]] /= unit**2
    return phi


def _derivatives(
    phi: np.ndarray, x: np.ndarray, around: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The gradient and minus the Hessian, from each site's moments of (w, −x², x)."""
    theta1, theta3 = energy.natural_parameters(phi, around)
    moving = 0.5 + 0.5 * np.tanh(0.5 * energy.moving_log_odds(theta1, phi[B], theta3))
    variance = 0.5 / phi[B]
    mean = theta3 * variance
    # How the statistics of a site depend on whether it moves, and on its value if it does.
    by_state, by_value = np.zeros((2, SIZE, len(x)))
    by_state[MOBILITY], by_state[B], by_state[VALUE] = (
        around[0],
        -(mean**2) - variance,
        around[1] * mean,
    )
    by_value[B], by_value[VALUE] = -2 * mean, around[1]
    slope = -by_state @ moving
    slope[MOBILITY] += around[0] @ (x != 0)
    slope[VALUE] += around[1] @ x
    slope[B] -= x @ x
    by_state *= np.sqrt(moving * (1 - moving))
    by_value *= np.sqrt(moving * variance)
    curvature = by_state @ by_state.T + by_value @ by_value.T
    curvature[B, B] += 2 * variance**2 * moving.sum()
    return slope, curvature


def _bounded_step(phi: np.ndarray, slope: np.ndarray, curvature: np.ndarray) -> np.ndarray:
    """The Newton step that stays proper: solve on each face of the bounds, and keep the best."""
    here = np.linalg.solve(_FROM_SLACK, phi)
    matrix = _FROM_SLACK.T @ curvature @ _FROM_SLACK + 1e-9 * np.eye(SIZE)
    target = _FROM_SLACK.T @ slope + matrix @ here
    on_face = np.where(_FACES[:, :, None] & _FACES[:, None, :], matrix, np.eye(SIZE))
    points = np.linalg.solve(on_face, (target * _FACES)[..., None])[..., 0]
    gains = np.where((points[:, _BOUNDED] >= 0).all(1), points @ target, -np.inf)
    return _FROM_SLACK @ points[gains.argmax()] - phi
