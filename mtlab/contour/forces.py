"""The four forces of the paper's Fig. 3, and the data term that each descends."""

from typing import NamedTuple

import numpy as np


class LogDensities(NamedTuple):
    """ln p of the same pixels under the model, the foreground and the background."""

    model: np.ndarray
    foreground: np.ndarray
    background: np.ndarray


# Each term is (what a pixel earns inside, what it earns outside), as multiples of ln p_m, p_f, p_b.
_REWARDS = {
    "competition": ((0, 1, 0), (0, 0, 1)),
    "similarity": ((1, -1, 0), (0, 0, 0)),
    "dissimilarity": ((0, 0, 0), (-1, 0, 1)),
    "combined": ((1, -1, 0), (-1, 0, 1)),
}
TERMS = tuple(_REWARDS)


def force(densities: LogDensities, terms: str) -> np.ndarray:
    """What each pixel gains by being inside: the bracket of eq. 7 without the curvature."""
    inside, outside = _REWARDS[terms]
    return _weighted(densities, np.subtract(inside, outside).tolist())


def data_cost(densities: LogDensities, inside: bool, terms: str) -> np.ndarray:
    """Each pixel's share of the first two terms of eq. 6."""
    return -_weighted(densities, _REWARDS[terms][0 if inside else 1])


def _weighted(densities: LogDensities, weights: tuple[int, ...]) -> np.ndarray:
    model, foreground, background = weights
    return (
        model * densities.model
        + foreground * densities.foreground
        + background * densities.background
    )
