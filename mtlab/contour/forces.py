"""The four forces of the paper's Fig. 3, and the data term that each descends."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import check_mask
from mtlab.numerics.images import resize

# A further force: from the image and the present mask, what each pixel gains by being inside.
# Its unit is that of the paper's forces, a log ratio. The matcher calls it once a round.
Force = Callable[[np.ndarray, np.ndarray], ArrayLike]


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


def extra_force(
    extra: Force | None, image: np.ndarray, mask: np.ndarray, shape: tuple[int, ...]
) -> np.ndarray:
    """A user's force on a grid of ``shape``; 0 if there is none."""
    if extra is None:
        return np.zeros(shape[:2], np.float32)
    return resize(check_mask(extra(image, mask), mask.shape, "the force").astype(np.float32), shape)


def _weighted(densities: LogDensities, weights: tuple[int, ...]) -> np.ndarray:
    model, foreground, background = weights
    return (
        model * densities.model
        + foreground * densities.foreground
        + background * densities.background
    )
