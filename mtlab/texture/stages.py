"""What a method gives the segmentation loop: a start, and the terms of each cut."""

from typing import NamedTuple, Protocol

import numpy as np

from mtlab.texture.model import MixedStateModel


class Terms(NamedTuple):
    """One round's fitted classes, and the cut that follows from them.

    Attributes
    ----------
    models : K fields
    evidence : (K, H, W)
        Each class's log-likelihood, in any unit.
    costs, weights, free
        As `expansion_cut` takes them.
    """

    models: list[MixedStateModel]
    evidence: np.ndarray
    costs: np.ndarray
    weights: np.ndarray
    free: np.ndarray


class Stages(Protocol):
    """A method of segmentation, set up for some footage."""

    max_rounds: int
    settled: float  # the share of pixels that may still change in the last round
    ends_exactly: bool  # whether the last cut is made without a coarse grid
    start: np.ndarray

    def terms(self, labels: np.ndarray) -> Terms:
        """Fit a model to each class of the (H, W) ``labels``, none of which is empty."""

    def tidy(self, labels: np.ndarray) -> np.ndarray:
        """The labels of a cut, without what the method is known to get wrong."""
