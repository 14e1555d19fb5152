"""What each pixel of a new frame gains by being the tracked object: a sum of log ratios."""

import numpy as np

from mtlab.contour.ferns import Ferns, log_ratio, look_up
from mtlab.contour.outline import depth
from mtlab.contour.prediction import Prediction

# The cues overlap, so each counts for less than its log ratio.
# A pair is the weight of evidence for the object, then of evidence against it.
PRIOR = -1.1  # reversed for an object that fills the picture, with nothing to compete against
DISSIMILARITY = 0.4
UNTRUSTED_BOOST = 1.5  # more on dissimilarity when the flow explains none of the object
SIMILARITY = (1.4, 1.2)
TRUSTED_RELIEF = 0.6  # less against a pixel that the flow carried from inside the object
CARRIED_MASK = (0.6, 1.4)
LOCAL = 0.3
MOTION = 0.5
CHANGE = (0.25, 0.6)
CORE = 0.7  # deep inside the expected outline
DISTANCE = 2.4  # for a whole side's length away from the remembered shape, or more


def total_gain(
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
    looks = (1 + UNTRUSTED_BOOST * doubt * (1 - carried_out)) * dissimilarity.clip(-7, 7)
    gain = DISSIMILARITY * looks + (-PRIOR if prediction.inside.all() else PRIOR)
    gain += SIMILARITY[0] * np.maximum(similarity, 0)
    gain += SIMILARITY[1] * np.minimum(similarity, 0) * (1 - TRUSTED_RELIEF * carried_in)
    gain += CARRIED_MASK[0] * carried_in - CARRIED_MASK[1] * carried_out
    gain += LOCAL * _local_ratio(prediction, colours, rng)
    gain += MOTION * memory.motion
    gain += np.minimum(CHANGE[0] * prediction.change, CHANGE[1] * prediction.change)
    gain += CORE * np.minimum(depth(prediction.inside) / (0.1 * side), 1)
    gain -= DISTANCE * np.minimum(depth(~prediction.inside & (memory.shape <= 0.3)) / side, 1)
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
