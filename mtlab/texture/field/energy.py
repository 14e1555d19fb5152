"""The mixed-state field as an exponential family: Q(x) = φ · T(x).

φ is a vector in the order of the indices below. The last two entries tie a site to its value in the
map before, and are 0 in the paper's model. Each pair of neighbours counts once, and sites outside
the lattice are 0.
"""

import numpy as np

from mtlab.numerics.gridcut import neighbour_views, neighbours

A, B, C = 0, 1, 2
D, H = slice(3, 7), slice(7, 11)
D_TIME, H_TIME = 11, 12
SIZE = 13

# The entries of φ that make θ1 and θ3, in the order of a site's surroundings.
MOBILITY = np.r_[A, D, D_TIME]
VALUE = np.r_[C, H, H_TIME]


def surroundings(x: np.ndarray, previous: np.ndarray | None = None) -> np.ndarray:
    """What multiplies φ in θ1 and in θ3 at each site of (..., H, W) maps, as (2, 6, ..., H, W)."""
    earlier = np.zeros_like(x) if previous is None else previous
    around = np.empty((2, 6, *x.shape), x.dtype)
    for row, now, then in zip(
        around, ((x != 0).astype(x.dtype), x), (earlier != 0, earlier), strict=True
    ):
        row[0], row[5] = 1, then
        for total, one, other in zip(
            row[1:5], neighbour_views(now), neighbour_views(now, -1), strict=True
        ):
            np.add(one, other, out=total)
    return around


def site_statistics(x: np.ndarray, around: np.ndarray) -> np.ndarray:
    """Each site's share of T, as (13, ...): its own terms and half of each of its pairs."""
    statistics = np.empty((SIZE, *x.shape), x.dtype)
    statistics[MOBILITY], statistics[VALUE] = around[0] * (x != 0), around[1] * x
    statistics[B] = -x * x
    statistics[D.start : H.stop] /= 2
    return statistics


def site_energies(phi: np.ndarray, x: np.ndarray, previous: np.ndarray | None = None) -> np.ndarray:
    """Each site's share of Q(x)."""
    return np.tensordot(phi, site_statistics(x, surroundings(x, previous)), 1)


def pair_energies(phi: np.ndarray, x: np.ndarray) -> np.ndarray:
    """V_ij between each site of an (H, W) map and its neighbour along each step, as (4, H, W)."""
    products = neighbours(x) * x
    return phi[D, None, None] * (products != 0) + phi[H, None, None] * products


def natural_parameters(phi: np.ndarray, around: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """θ1 and θ3 of eq. 19 at each site."""
    phi = phi.astype(around.dtype)
    return np.tensordot(phi[MOBILITY], around[0], 1), np.tensordot(phi[VALUE], around[1], 1)


def moving_log_odds(theta1: np.ndarray, b: float, theta3: np.ndarray) -> np.ndarray:
    """log P(x ≠ 0) / P(x = 0) given the neighbours (eq. 17)."""
    return theta1 + theta3 * theta3 / (4 * b) + 0.5 * np.log(np.pi / b)


def log_conditionals(phi: np.ndarray, x: np.ndarray, around: np.ndarray) -> np.ndarray:
    """log p(x_i | neighbours) at each site (eq. 15)."""
    theta1, theta3 = natural_parameters(phi, around)
    b = x.dtype.type(phi[B])
    odds = moving_log_odds(theta1, b, theta3)
    normaliser = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))
    return theta1 * (x != 0) + (theta3 - b * x) * x - normaliser
