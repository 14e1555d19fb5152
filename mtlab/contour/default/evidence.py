"""What each pixel of a new frame gains by being the tracked object: a sum of log ratios."""

from typing import NamedTuple

import numpy as np

from mtlab.contour.default.ferns import Ferns, log_ratio, look_up
from mtlab.contour.default.prediction import Prediction
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.default.template import Fit
from mtlab.contour.default.window import Window
from mtlab.contour.features import colour_planes
from mtlab.numerics.images import distance_inside

_SHARPNESS = 0.05  # of the object's side: how near its outline a template is unsure


class Looks(NamedTuple):
    """The cues that need no optical flow, as maps of the window."""

    cells: np.ndarray  # (ferns, H × W)
    dissimilarity: np.ndarray
    template: np.ndarray  # from -1 outside a template that fits perfectly, to 1 inside


def template_vote(
    settings: TrackerSettings,
    fits: list[Fit],
    window: Window,
    side: float,
    frame_shape: tuple[int, ...],
) -> np.ndarray:
    """`Looks.template`. The largest part's fit, which is the first, speaks for the background."""
    inside, outside = np.zeros(window.shape, np.float32), np.zeros(window.shape, np.float32)
    for fit in fits:
        trust = max((fit.correlation - settings.least_fit) / (1 - settings.least_fit), 0) ** 2
        trust *= (1 - fit.hidden) ** 2
        if not trust and not outside.any():
            continue
        vote = (fit.depth(window) / (_SHARPNESS * side)).clip(-1, 1)
        inside = np.maximum(inside, trust * vote)
        if fit is fits[0]:
            outside += trust
            if fit.template.is_cropped:
                outside *= fit.template.was_in_view(fit.pose, window, frame_shape)
        outside *= np.maximum(-vote, 0)
    return inside - outside


def motion_gain(
    weights: TrackerSettings,
    prediction: Prediction,
    side: float,
    swelling: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The cues that need no model of the object: motion, shape and local colour.

    ``side`` is the object's, in working pixels. ``swelling`` counts against all but its core.
    """
    memory, carried_in = prediction.memory, prediction.trust * prediction.memory.mask
    gain = (weights.carried_in + weights.carried_out) * carried_in
    gain -= weights.carried_out * prediction.trust
    gain += -weights.prior if prediction.inside.all() else weights.prior
    gain += weights.local * _local_ratio(prediction, rng)
    gain += weights.motion * memory.motion
    gain += _signed(prediction.change, weights.changed, weights.unchanged)
    core = np.minimum(distance_inside(prediction.inside) / (0.1 * side), 1)
    gain += (weights.core + swelling) * core - swelling
    far = distance_inside(~prediction.inside & (memory.shape <= 0.3))
    return gain - weights.distance * np.minimum(far / side, 1)


def model_gain(weights: TrackerSettings, prediction: Prediction, looks: Looks) -> np.ndarray:
    """The paper's ln(p_m / p_b), which counts for more where the flow fails, and the template."""
    trust, carried_in = prediction.trust, prediction.trust * prediction.memory.mask
    doubt = 1 - float(trust.take(prediction.sides[0]).mean())
    gain = looks.dissimilarity.clip(-7, 7)
    gain *= weights.dissimilarity + weights.untrusted * doubt * (1 - trust + carried_in)
    return gain + _signed(looks.template, weights.template_in, weights.template_out)


def _signed(values: np.ndarray, positive: float, negative: float) -> np.ndarray:
    return negative * values + (positive - negative) * np.maximum(values, 0)


def _local_ratio(prediction: Prediction, rng: np.random.Generator) -> np.ndarray:
    """ln(p_f / p_b) of colour, place and motion together, which snaps the guess to the frame."""
    shape, colours = prediction.inside.shape, colour_planes(prediction.memory.picture)
    features = np.empty((4 + len(colours), *shape), np.float32)
    features[0], features[1] = np.arange(shape[0])[:, None], np.arange(shape[1])
    features[2:4] = prediction.own_flow.transpose(2, 0, 1)
    features[4:] = colours
    features = features.reshape(len(features), -1)
    shares = np.array([2, 2, 1, 1] + [3 / len(colours)] * len(colours))
    inside, outside = (features.take(side, axis=1) for side in prediction.sides)
    ferns = Ferns.between(inside, outside, shares, (8, 9), rng)
    cells = ferns.cells(features)
    front, back = (ferns.histogram(cells.take(side, axis=1)) for side in prediction.sides)
    return look_up(log_ratio(front, back, 1e-3), cells).reshape(shape)
