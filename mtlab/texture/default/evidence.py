"""The default model of a class, and each pixel's evidence for it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np

from mtlab.numerics.images import distance_inside
from mtlab.numerics.sampling import spread_sample
from mtlab.numerics.threads import in_threads
from mtlab.texture.default.patches import Patches, single_patches
from mtlab.texture.default.settings import Settings
from mtlab.texture.field.data import MotionData, once

_MOST_SURPRISE = 3.0  # one log-likelihood ratio counts up to this, as tails are heavy
_COLOUR_LEVELS = 8


class Cues(NamedTuple):
    """What is measured at each pixel of P pictures: the whole clip, or each of its bursts.

    Attributes
    ----------
    patches : Patches
    levels : (L, P, H, W)
        Numbers that are even within a class: the log power of change, and the user's channels.
    least : (L,)
        The least variance of each.
    weights : (L,)
        How much each counts.
    colours : (P, H, W)
        Each pixel's bin in a colour histogram.
    """

    patches: Patches
    levels: np.ndarray
    least: np.ndarray
    weights: np.ndarray
    colours: np.ndarray


@once
def cues_of(data: MotionData, by_burst: bool, settings: Settings) -> Cues:
    """The cues of each burst, or of all bursts as one picture."""
    power = data.power if by_burst else data.mean_power[None]
    level = np.log1p(power * np.float32(2 / data.units.power))
    cues = [(level, 0.05, settings.activity_weight * settings.power_scale)]
    if data.features is not None:
        own = np.moveaxis(data.features if by_burst else data.features.mean(0)[None], -1, 0)
        for channel in own:
            weight = settings.feature_weight / np.sqrt(len(own))
            cues.append((np.broadcast_to(channel, power.shape), 0.01 * channel.var() or 1, weight))
    levels, least, weights = (np.array(part, np.float32) for part in zip(*cues, strict=True))
    colours = data.colours if by_burst else data.mean_colours[None]
    # With few frames to go on, the shape across time is worth its cost.
    few = by_burst or len(data.greys) < 4
    patches = Patches(data.changes, data.trusted) if few else single_patches(data)
    return Cues(patches, levels, least, weights, _colour_bins(colours, data))


def _colour_bins(colours: np.ndarray, data: MotionData) -> np.ndarray:
    """Number (..., C) colours by their cell in a grid over at most three channels."""
    if colours.shape[-1] > 3:
        colours = np.stack([part.mean(-1) for part in np.array_split(colours, 3, -1)], -1)
    levels = _COLOUR_LEVELS if colours.shape[-1] > 1 else 2 * _COLOUR_LEVELS
    low, high = data.units.darkest, data.units.brightest
    steps = ((colours - low) * np.float32(levels / (high - low or 1))).clip(0, levels - 1)
    return (
        np.floor(steps) @ np.float32(levels) ** np.arange(colours.shape[-1], dtype=np.float32)
    ).astype(np.intp)


class ClassModel(NamedTuple):
    """A class's patch shape, its levels' means and spreads, and the log shares of its colours."""

    shape: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    colours: np.ndarray

    @classmethod
    def fit(cls, cues: Cues, weights: np.ndarray) -> Self:
        """Fit to the pixels with (P, H, W) ``weights`` above 0."""
        sites = spread_sample(weights.max(0) > 0, 8000 // cues.patches.bursts)
        shape = cues.patches.shape(sites, weights.reshape(len(weights), -1)[:, sites])
        shares = (weights / weights.sum()).ravel()
        levels = cues.levels.reshape(len(cues.levels), -1)
        means = levels @ shares
        spreads = np.sqrt(np.square(levels - means[:, None]) @ shares + cues.least).astype(
            np.float32
        )
        colours = np.log(np.bincount(cues.colours.ravel(), shares, _COLOUR_LEVELS**3) + 2e-3)
        return cls(shape, means, spreads, colours.astype(np.float32))


def class_evidence(
    models: Sequence[ClassModel],
    cues: Cues,
    settings: Settings,
    soft: float = 1.0,
) -> np.ndarray:
    """The (K, P, H, W) log-likelihoods of K classes.

    Colour spreads beyond a moving boundary, so it counts by how ``soft`` the boundary is.
    """

    def log_likelihoods(model: ClassModel) -> tuple[np.ndarray, ...]:
        means, spreads = (values[:, None, None, None] for values in (model.means, model.spreads))
        student = np.log1p(np.square((cues.levels - means) / spreads) / 4)
        shape = cues.patches.log_likelihood(model.shape)
        return (
            shape if len(shape) == len(cues.colours) else shape.mean(0, keepdims=True),
            -2.5 * student - np.log(spreads),  # four degrees of freedom
            model.colours[cues.colours],
        )

    shape, levels, colours = map(np.array, zip(*in_threads(log_likelihoods, models), strict=True))
    levels, colours = (np.maximum(e - e.max(0), -_MOST_SURPRISE) for e in (levels, colours))
    colour = soft * settings.colour_weight * settings.colour_scale
    return (
        settings.shape_weight * shape
        + np.tensordot(cues.weights, levels, (0, 1))
        + colour * colours
    )


def scaled(evidence: np.ndarray, unit: float, most: float) -> np.ndarray:
    """Evidence against the best class in units of `separation`, so that one γ suits any clip."""
    return np.maximum((evidence - evidence.max(0)) / np.float32(unit), -most)


def anchored(
    evidence: np.ndarray, labels: np.ndarray, band: float, anchor: float
) -> tuple[np.ndarray, np.ndarray]:
    """The costs and free pixels of a cut on `scaled` evidence that is drawn towards ``labels``.

    One model cannot follow an uneven texture, so an unanchored cut drifts towards splitting it.
    Pixels are free within ``band`` of a boundary, and wherever the evidence outweighs the anchor.
    """
    inside = np.minimum(_depths(labels, len(evidence)) / band, 1)
    costs = -evidence - np.float32(anchor) * inside
    favoured = np.argmin([cv2.blur(cost, (7, 7)) for cost in costs], 0)
    doubted = cv2.dilate((favoured != labels).view(np.uint8), np.ones((7, 7), np.uint8))
    return costs, (inside.max(0) < 1) | (doubted > 0)


def core_weights(
    labels: np.ndarray, count: int, pure: np.ndarray, trusted: np.ndarray
) -> np.ndarray:
    """(K, H, W) weights for fitting each class, low where a pixel may belong to its neighbour."""
    return np.minimum(_depths(labels, count) / 3, 1) * (pure * trusted + np.float32(1e-4))


def _depths(labels: np.ndarray, count: int) -> np.ndarray:
    """(K, H, W): how far each pixel lies inside each class, in pixels; 0 outside it."""
    return np.array([distance_inside(labels == k) for k in range(count)])
