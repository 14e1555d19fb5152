"""What the start knows of each cell, and of each border between two."""

import numpy as np

from mtlab.numerics.gridcut import neighbour_views
from mtlab.numerics.threads import together
from mtlab.texture.default.activity import clip_activity, noise_share
from mtlab.texture.default.cells import Cells
from mtlab.texture.default.partition import CellGraph, diffused
from mtlab.texture.default.patches import PATCH_PIXELS, Patches, single_patches
from mtlab.texture.default.settings import Settings
from mtlab.texture.field.data import MotionData

_SITES_A_CELL = 72
_NOISY = (0.15, 0.4)  # shares of noise at which coarse shapes begin to count, and count in full
_DIMENSIONS = 16  # principal components that are kept
_DIFFUSIONS = 60  # enough to cross a third of the picture
_STEEPNESS = 2.8  # of the step from still to lively


def cell_graph(data: MotionData, cells: Cells, tags: np.ndarray, settings: Settings) -> CellGraph:
    """The cells' features, and the prices of their borders."""
    shapes, (field, activity, colours) = together(
        lambda: settings.shape_weight * _shapes(data, cells),
        lambda: (
            settings.field_weight * _field_features(data, cells, settings),
            cells.means(clip_activity(data, settings)),
            cells.means(data.mean_colours),
        ),
    )
    one, other = cells.ends
    steps = np.square(colours[one] - colours[other]).sum(1)
    steps *= settings.colour_weight / (steps.sum() / max(len(steps), 1) or 1)
    ratio = np.expm1(activity[:, 0])
    own, lively = _liveliness(ratio, steps, cells, settings)
    # What little changes in a still cell is the codec's doing, so all still cells look alike.
    trust = settings.still_detail + (1 - settings.still_detail) * own
    texture = np.hstack([shapes, field])
    texture = (texture - np.average(texture, 0, trust**2)) * trust[:, None]
    features = np.hstack(
        [texture, settings.activity_weight * settings.lively_scale * lively[:, None]]
    )
    if data.features is not None:
        extra = _own_features(cells.means(data.features.mean(0)), cells, features.var(0).sum())
        features = np.hstack([features, settings.feature_weight * extra])
    seams = cells.seams - (np.median(cells.seams) if len(one) else 0)
    seams *= np.minimum(lively[one], lively[other]) ** 0.25  # a still edge is no seam
    lengths = cells.lengths / np.sqrt(cells.sizes.sum())
    prices = lengths * (1 + settings.colour_discount * np.expm1(-steps / 2)) * np.exp(-seams)
    return CellGraph(
        _principal(features, cells.sizes, _DIMENSIONS),
        cells.sizes,
        lively,
        cells.ends,
        lengths,
        settings.border_price * prices,
        lengths * seams,
        tags,
        settings,
    )


def _liveliness(
    ratio: np.ndarray, colour_steps: np.ndarray, cells: Cells, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """How lively each cell is, from 0 to 1, alone and with its colour."""
    half = settings.still_level + settings.still_share * np.quantile(ratio, 0.97) + 1e-9
    own = 1 - 1 / (1 + (ratio / half) ** _STEEPNESS)
    # Calm water is water: a cell is lively if most of the stretch of its colour is.
    alike = np.exp(-colour_steps / (settings.colour_reach or 1e-9))
    ties = 2 * len(own) * alike * cells.lengths / cells.lengths.sum()
    around = diffused(own[:, None], cells.ends, ties, _DIFFUSIONS)[:, 0]
    spread = np.interp(around, settings.spreading, [0, min(settings.colour_weight, 1)])
    return own, np.maximum(own, spread)


def _principal(features: np.ndarray, sizes: np.ndarray, most: int) -> np.ndarray:
    """The ``most`` principal components of (N, F) features."""
    centred = features - np.average(features, 0, sizes)
    return centred @ np.linalg.eigh((centred.T * sizes) @ centred)[1][:, -most:]


def _own_features(values: np.ndarray, cells: Cells, variance: float) -> np.ndarray:
    """The user's channels, each by how clearly it forms regions.

    Together they have up to a few times the ``variance`` of the motion's features.
    """
    standard = (values - np.average(values, 0, cells.sizes)) / (values.std(0) + 1e-30)
    if not len(cells.lengths):
        return standard
    # The median step between neighbours is that of noise or a gradient, and not of a boundary.
    # For white noise it is 0.91 of the variance.
    rough = np.median(np.square(standard[cells.ends[0]] - standard[cells.ends[1]]), 0) / 0.91
    clear = (1 - rough).clip(0) ** 2 * (np.ptp(values, axis=0) > 1e-5 * np.abs(values).max(0))
    return standard * clear * np.sqrt(3 * (variance + 0.5) / max(np.square(clear).sum(), 1))


def _field_features(data: MotionData, cells: Cells, settings: Settings) -> np.ndarray:
    """From the field's sufficient statistics at two coarser scales: log variance and correlations.

    The finer scale adds the correlations with the neighbours two pixels away.
    """
    features = []
    for scale, reaches in ((data.coarse, (1, 2)), (data.coarse.coarse, (1,))):
        x, before = scale.x, scale.compressed[:, 0] * (scale.motion.shape[1] > 1)
        partners = [x, before, *(view for reach in reaches for view in neighbour_views(x, reach))]
        sums = np.dstack([np.einsum("bij,bij->ij", x, each) for each in partners])
        moments = cells.means(sums) / len(x)
        power = moments[:, :1] + 0.02
        features += [
            settings.variance_scale * np.log(power),
            settings.correlation_scale * moments[:, 1:] / power,
        ]
    return np.hstack(features)


def _shapes(data: MotionData, cells: Cells) -> np.ndarray:
    """The cells' patch shapes. Where noise drowns the fine grain, those of the coarse grid too."""
    sites = cells.sample(_SITES_A_CELL)
    weights = cells.weights.ravel()[sites]
    shapes = [_log_shapes(single_patches(data), sites, weights)]
    if drowned := np.interp(noise_share(data), _NOISY, [0, 1.5]):
        rows, columns = np.divmod(sites, cells.numbers.shape[1])
        sites = rows // 2 * data.coarse.trusted.shape[1] + columns // 2
        shapes.append(drowned * _log_shapes(single_patches(data.coarse), sites, weights))
    return np.hstack(shapes)


def _log_shapes(patches: Patches, sites: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Matrix logarithms of patch shapes, between which distances are Euclidean."""
    powers, axes = np.linalg.eigh(patches.whitened_shapes(sites, weights))
    logs = np.log(powers) - np.log(powers).mean(1, keepdims=True)
    matrices = axes * logs[:, None] @ axes.swapaxes(1, 2)
    rows, columns = np.triu_indices(PATCH_PIXELS)
    return matrices[:, rows, columns] * np.sqrt(np.where(rows == columns, 1, 2))
