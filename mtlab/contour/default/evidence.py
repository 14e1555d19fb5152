"""What each pixel of a new frame gains by being the tracked object: a sum of log ratios."""

import numpy as np

from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.default.prediction import Prediction
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.features import colour_planes
from mtlab.numerics.images import distance_inside


def model_gain(weights: TrackerSettings, dissimilarity: np.ndarray, vote: np.ndarray) -> np.ndarray:
    """The cues that need no optical flow: the paper's ln(p_m / p_b), and the templates' vote."""
    gain = weights.dissimilarity * dissimilarity.clip(-7, 7)
    return gain + weights.template * vote


def core_gain(weights: TrackerSettings, inside: np.ndarray, side: float) -> np.ndarray:
    """For the pixels deep ``inside`` the expected outline. ``side`` is in working pixels."""
    return weights.core * np.minimum(distance_inside(inside) / (0.1 * side), 1)


def motion_gain(
    weights: TrackerSettings, prediction: Prediction, side: float, rng: np.random.Generator
) -> np.ndarray:
    """The cues that need no model of the object: motion, shape and local colour."""
    memory = prediction.memory
    carried = (weights.carried_in + weights.carried_out) * memory.mask - weights.carried_out
    gain = prediction.trust * carried
    gain += -weights.prior if prediction.inside.all() else weights.prior
    gain += weights.local * _local_ratio(prediction, rng)
    gain += weights.motion * memory.motion
    gain += weights.change * prediction.change
    far = distance_inside(~prediction.inside & (memory.shape <= 0.3))
    return gain - weights.distance * np.minimum(far / side, 1)


def _local_ratio(prediction: Prediction, rng: np.random.Generator) -> np.ndarray:
    """ln(p_f / p_b) of place, motion and colour together, which snaps the guess to the frame."""
    (height, width), colours = prediction.inside.shape, colour_planes(prediction.memory.picture)
    planes = np.empty((4 + len(colours), height, width), np.float32)
    planes[0], planes[1] = np.arange(height)[:, None] / height, np.arange(width) / width
    np.multiply(prediction.own_flow.transpose(2, 0, 1), 0.1, planes[2:4])
    np.stack(colours, out=planes[4:])
    features = planes.reshape(len(planes), -1)
    shares = np.array([2, 2, 1, 1] + [3 / len(colours)] * len(colours))
    inside, outside = (features.take(side, axis=1) for side in prediction.sides)
    ferns = Ferns.between(inside, outside, shares, (8, 9), rng)
    cells = ferns.cells(features)
    front, back = (ferns.histogram(cells.take(side, axis=1)) for side in prediction.sides)
    return look_up(log_ratio(front, back, 1e-3), cells).reshape(height, width)
