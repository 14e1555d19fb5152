"""What each pixel of a new frame gains by being the tracked object: a sum of log ratios."""

from dataclasses import dataclass

import numpy as np

from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.default.prediction import Prediction
from mtlab.numerics.images import distance_inside


@dataclass(frozen=True, kw_only=True)
class TrackerSettings:
    """The cues overlap, so each counts for less than its log ratio. A pair is (for, against)."""

    prior: float = -1.1  # reversed for an object that fills the picture
    dissimilarity: float = 0.4
    untrusted_boost: float = 1.5  # more on dissimilarity when the flow explains none of the object
    similarity: tuple[float, float] = (1.4, 1.2)
    trusted_relief: float = 0.6  # less against a pixel that the flow carried from inside the object
    carried_mask: tuple[float, float] = (0.6, 1.4)
    local: float = 0.3
    motion: float = 0.5
    change: tuple[float, float] = (0.25, 0.6)
    core: float = 0.7  # deep inside the expected outline
    distance: float = 2.4  # for a whole side's length away from the remembered shape, or more


def total_gain(
    weights: TrackerSettings,
    prediction: Prediction,
    dissimilarity: np.ndarray,
    similarity: np.ndarray,
    colours: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Add motion, shape and local colour to the paper's two ratios."""
    memory, trust = prediction.memory, prediction.trust
    side = np.float32(memory.side * memory.window.zoom[0])
    doubt = 1 - float(trust.take(prediction.sides[0]).mean())
    carried_in, carried_out = trust * memory.mask, trust * (1 - memory.mask)
    looks = (1 + weights.untrusted_boost * doubt * (1 - carried_out)) * dissimilarity.clip(-7, 7)
    gain = weights.dissimilarity * looks + (
        -weights.prior if prediction.inside.all() else weights.prior
    )
    gain += weights.similarity[0] * np.maximum(similarity, 0)
    gain += (
        weights.similarity[1]
        * np.minimum(similarity, 0)
        * (1 - weights.trusted_relief * carried_in)
    )
    gain += weights.carried_mask[0] * carried_in - weights.carried_mask[1] * carried_out
    gain += weights.local * _local_ratio(prediction, colours, rng)
    gain += weights.motion * memory.motion
    gain += np.minimum(weights.change[0] * prediction.change, weights.change[1] * prediction.change)
    gain += weights.core * np.minimum(distance_inside(prediction.inside) / (0.1 * side), 1)
    gain -= weights.distance * np.minimum(
        distance_inside(~prediction.inside & (memory.shape <= 0.3)) / side, 1
    )
    return gain


def _local_ratio(
    prediction: Prediction, colours: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """ln(p_f / p_b) of colour, place and motion together, which snaps the guess to the frame."""
    shape = prediction.inside.shape
    features = np.empty((4 + len(colours), *shape), np.float32)
    features[0], features[1] = np.arange(shape[0])[:, None], np.arange(shape[1])
    features[2:4] = np.moveaxis(prediction.own_flow, 2, 0)
    features[4:] = colours.reshape(-1, *shape)
    features = features.reshape(len(features), -1)
    shares = np.array([2, 2, 1, 1] + [3 / len(colours)] * len(colours))
    inside, outside = (features.take(side, axis=1) for side in prediction.sides)
    ferns = Ferns.between(inside, outside, shares, (8, 9), rng)
    front, back = (ferns.histogram(ferns.cells(side)) for side in (inside, outside))
    return look_up(log_ratio(front, back, 1e-3), ferns.cells(features)).reshape(shape)
