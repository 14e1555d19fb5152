"""The default model of a class, and each pixel's evidence for it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from mtlab.numerics.sampling import spread_sample
from mtlab.numerics.threads import in_threads
from mtlab.texture.default.patches import patches_of
from mtlab.texture.field import energy
from mtlab.texture.field.data import MotionData
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.labels import separation as separation

_MOST_SURPRISE = 3.0  # one frame's log-likelihood ratio counts up to this, as tails are heavy
_MOST_EVIDENCE = 1.5  # and a pixel's up to this many times the classes' mean separation
_ANCHOR = 0.5  # the cost of changing a label far from any boundary, in the same unit


class Weights(NamedTuple):
    """How much each log-likelihood counts in a pixel's evidence."""

    field: float = 0.5
    shape: float = 1.0
    level: float = 0.18


WEIGHTS = Weights()


class ClassModel(NamedTuple):
    """A class's field, the shape of its patches, and the mean and spread of its level of change."""

    field: MixedStateModel
    shape: np.ndarray
    level: float
    spread: float

    @classmethod
    def fit(cls, data: MotionData, weights: np.ndarray, levels: np.ndarray) -> Self:
        """Fit to the pixels with (B or 1, H, W) ``weights`` above 0, which have `change_levels`."""
        sites = spread_sample(weights.max(0) > 0, 8000 // len(data.greys))
        shape = patches_of(data).shape(sites, weights.reshape(len(weights), -1)[:, sites])
        level = float(np.average(levels, weights=weights))
        spread = float(np.sqrt(np.average((levels - level) ** 2, weights=weights) + 0.05))
        return cls(data.fit_field(weights > 0, 1500, 5e-3), shape, level, spread)


def pooled(values: np.ndarray, pooling: np.ndarray) -> np.ndarray:
    """The weighted means of (B, ...) ``values`` that the rows of ``pooling`` ask for."""
    return np.tensordot(pooling.astype(np.float32), values, 1)


def change_levels(data: MotionData, pooling: np.ndarray) -> np.ndarray:
    """The log of the pooled power of change, which is near 0 wherever the picture is still."""
    return np.log1p(pooled(data.power, pooling) * np.float32(2 / data.units.power))


def class_evidence(
    data: MotionData, models: Sequence[ClassModel], pooling: np.ndarray, levels: np.ndarray
) -> np.ndarray:
    """The (K, P, H, W) log-likelihoods of K classes, pooled by the P rows of ``pooling``."""

    def log_likelihoods(model: ClassModel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        student = np.log1p(np.square((levels - model.level) / model.spread) / 4)
        return (
            energy.log_conditionals(model.field.parameters, data.x, data.around),
            pooled(patches_of(data).log_likelihood(model.shape), pooling),
            -2.5 * student - np.float32(np.log(model.spread)),  # four degrees of freedom
        )

    of_field, of_shape, of_level = map(
        np.array, zip(*in_threads(log_likelihoods, models), strict=True)
    )
    of_field, of_level = (np.maximum(e - e.max(0), -_MOST_SURPRISE) for e in (of_field, of_level))
    of_field = np.array([pooled(frames, pooling) for frames in of_field])
    return WEIGHTS.field * of_field + WEIGHTS.shape * of_shape + WEIGHTS.level * of_level


def scaled(evidence: np.ndarray, unit: float) -> np.ndarray:
    """Evidence against the best class in units of `separation`, so that one γ suits any clip."""
    return np.maximum((evidence - evidence.max(0)) / np.float32(unit), -_MOST_EVIDENCE)


def depths(labels: np.ndarray, count: int) -> np.ndarray:
    """(K, H, W): how far each pixel lies inside each class, in pixels; 0 outside it."""
    regions = [(labels == k).view(np.uint8) for k in range(count)]
    return np.array([cv2.distanceTransform(region, cv2.DIST_L2, 3) for region in regions]).clip(
        0, 1e4
    )


def anchored(
    evidence: np.ndarray, labels: np.ndarray, band: float, grip: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """The costs and free pixels of a cut on `scaled` evidence that is drawn towards ``labels``.

    One model cannot follow an uneven texture, so an unanchored cut drifts towards splitting it.
    Pixels are free within ``band`` of a boundary, and wherever the evidence outweighs the anchor,
    which ``grip`` strengthens.
    """
    inside = np.minimum(depths(labels, len(evidence)) / band, 1)
    costs = -evidence - grip * _ANCHOR * inside
    favoured = np.argmin([cv2.blur(cost, (7, 7)) for cost in costs], 0)
    doubted = cv2.dilate((favoured != labels).view(np.uint8), np.ones((7, 7), np.uint8))
    return costs, (inside.max(0) < 1) | (doubted > 0)


def core_weights(
    labels: np.ndarray, count: int, pure: np.ndarray, trusted: np.ndarray
) -> np.ndarray:
    """(K, H, W) weights for fitting each class, low where a pixel may belong to its neighbour."""
    return np.minimum(depths(labels, count) / 3, 1) * (pure * trusted + np.float32(1e-4))
