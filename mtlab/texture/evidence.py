"""The default model of a class, and each pixel's evidence for it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from mtlab.texture import field
from mtlab.texture.footage import Footage
from mtlab.texture.model import MixedStateModel
from mtlab.texture.patches import thinned

_MOST_SURPRISE = 3.0  # one frame's log-likelihood ratio counts up to this, as tails are heavy
_MOST_EVIDENCE = 1.5  # and a pixel's up to this many times the classes' mean separation


class Weights(NamedTuple):
    """How much each log-likelihood counts in a pixel's evidence."""

    field: float = 0.2
    shape: float = 1.0
    level: float = 0.07


WEIGHTS = Weights()


class ClassModel(NamedTuple):
    """A class's field, the shape of its patches, and the mean and spread of its level of change."""

    field: MixedStateModel
    shape: np.ndarray
    level: float
    spread: float

    @classmethod
    def fit(cls, footage: Footage, weights: np.ndarray, levels: np.ndarray) -> Self:
        """Fit to the pixels with (B or 1, H, W) ``weights`` above 0, which have `change_levels`."""
        sites = thinned(np.flatnonzero(weights.any(0)), 1500)
        shape = footage.patches.shape(sites, weights.reshape(len(weights), -1)[:, sites].T)
        level = float(np.average(levels, weights=weights))
        spread = float(np.sqrt(np.average((levels - level) ** 2, weights=weights) + 0.05))
        return cls(footage.fit_field(weights > 0, 2000, 1e-3), shape, level, spread)


def pooled(values: np.ndarray, pooling: np.ndarray) -> np.ndarray:
    """The weighted means of (B, ...) ``values`` that the rows of ``pooling`` ask for."""
    return np.tensordot(pooling.astype(np.float32), values, 1)


def change_levels(footage: Footage, pooling: np.ndarray) -> np.ndarray:
    """The log of the pooled power of change, which is near 0 wherever the picture is still."""
    return np.log1p(pooled(footage.power, pooling) * np.float32(2 / footage.units.power))


def class_evidence(
    footage: Footage, models: Sequence[ClassModel], pooling: np.ndarray
) -> np.ndarray:
    """The (K, P, H, W) log-likelihoods of K classes, pooled by the P rows of ``pooling``."""
    levels = change_levels(footage, pooling)
    of_field = np.array(
        [field.log_conditionals(m.field.parameters, footage.x, footage.around) for m in models]
    )
    # Student's t with four degrees of freedom.
    of_level = np.array(
        [
            -2.5 * np.log1p(((levels - m.level) / m.spread) ** 2 / 4) - np.float32(np.log(m.spread))
            for m in models
        ]
    )
    of_field, of_level = (np.maximum(e - e.max(0), -_MOST_SURPRISE) for e in (of_field, of_level))
    return np.array(
        [
            WEIGHTS.field * pooled(of_field[k], pooling)
            + WEIGHTS.shape
            * pooled(footage.patches.log_likelihood(model.shape), pooling).reshape(levels.shape)
            + WEIGHTS.level * of_level[k]
            for k, model in enumerate(models)
        ]
    )


def separation(evidence: np.ndarray, labels: np.ndarray, used: np.ndarray) -> float:
    """By how much the ``used`` pixels prefer their own class to another, on average."""
    margins = np.take_along_axis(evidence, labels[None], 0) - evidence
    others = max(len(evidence) - 1, 1)
    return max(float(margins.sum(0)[..., used].mean()) / others, 1e-3)


def scaled(evidence: np.ndarray, unit: float) -> np.ndarray:
    """Evidence against the best class, in units of `separation`, so one smoothness suits any clip."""
    return np.maximum((evidence - evidence.max(0)) / np.float32(unit), -_MOST_EVIDENCE)


def depths(labels: np.ndarray, count: int) -> np.ndarray:
    """(K, H, W): how far each pixel lies inside each class, in pixels; 0 outside it."""
    regions = [(labels == k).view(np.uint8) for k in range(count)]
    return np.array([cv2.distanceTransform(region, cv2.DIST_L2, 3) for region in regions]).clip(
        0, 1e4
    )


def core_weights(
    labels: np.ndarray, count: int, pure: np.ndarray, trusted: np.ndarray
) -> np.ndarray:
    """(K, H, W) weights for fitting each class, low where a pixel may belong to its neighbour."""
    return np.minimum(depths(labels, count) / 3, 1) * (pure * trusted + np.float32(1e-4))
