"""The default start: describe small cells, and merge them into classes."""

import operator
from collections.abc import Iterable
from functools import reduce
from typing import NamedTuple

import numpy as np

from mtlab.numerics.threads import together
from mtlab.texture.default.cells import cell_borders, grow_cells
from mtlab.texture.default.merging import merge_cells, natural_count
from mtlab.texture.default.patches import PATCH_PIXELS, patches_of
from mtlab.texture.default.seams import mean_seams, purity
from mtlab.texture.field import energy
from mtlab.texture.field.data import MotionData

_CELLS = 300
_DEAD_STILL = 0.3  # in the data's unit of power
_SMALLEST_SIDE = 8
_SITES_A_CELL = 72


class Weights(NamedTuple):
    """How much each kind of feature counts in the distance between two cells."""

    field: float = 1.0
    shape: float = 1.0
    level: float = 0.9
    lively: float = 2.5


WEIGHTS = Weights()


class Start(NamedTuple):
    """First labels, and how distinct the two most alike classes are."""

    labels: np.ndarray
    distinctness: float


def cell_side(shape: tuple[int, ...], n_classes: int = 2) -> int:
    """A side that gives a few hundred cells, and several for each class on a tiny picture."""
    pixels = shape[0] * shape[1]
    side = max(_SMALLEST_SIDE, int(np.sqrt(pixels / _CELLS)))
    return max(1, min(side, int(np.sqrt(pixels / (8 * n_classes)))))


def merged_start(data: MotionData, n_classes: int | None, marks: np.ndarray, side: int) -> Start:
    """Label ``data`` with ``n_classes``, or as many as it shows, agreeing with ``marks`` ≥ 0."""
    seams = mean_seams(data)
    cells = grow_cells(seams, side, data.trusted, marks)
    tags = np.full(cells.max() + 1, -1)
    tags[cells[marks >= 0]] = marks[marks >= 0]
    sizes = np.bincount(cells.ravel(), data.trusted.ravel()) + 0.01
    weights = (purity(seams) + 1e-3) * (data.trusted + np.float32(1e-6))
    features, stillness = _describe(data, cells, weights)
    hierarchies = merge_cells(features, stillness, sizes, cell_borders(cells, seams), tags)
    moves = data.power[:, data.trusted].any()
    count = max((n_classes or natural_count(hierarchies)) if moves else 1, int(tags.max()) + 1)
    best = max(hierarchies, key=lambda hierarchy: hierarchy.distinctness(count))
    return Start(best.classes(count)[cells], best.distinctness(max(count, 2)))


def _describe(
    data: MotionData, cells: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cells' (N, F) features and (N,) stillness, from their pixels under (H, W) ``weights``."""
    shapes, of_field = together(
        lambda: _log_shapes(data, cells, weights),
        lambda: _field_features(data, cells, weights),
    )
    power = _cell_means([data.mean_power], cells, weights) / data.units.power
    lively = power**2 / (1 + power**2)
    # What little changes in a still cell is the codec's doing, so its shape counts less.
    features = (of_field, shapes * (0.7 + 0.3 * lively), np.log1p(power), lively)
    weighted = np.vstack([w * feature for w, feature in zip(WEIGHTS, features, strict=True)])
    return weighted.T, 1 / (1 + (power[0] / _DEAD_STILL) ** 2)


def _cell_means(
    pictures: Iterable[np.ndarray], cells: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    sums = [np.bincount(cells.ravel(), (picture * weights).ravel()) for picture in pictures]
    return sums / np.bincount(cells.ravel(), weights.ravel())


def _field_features(data: MotionData, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """From the field's own statistics: the share that moves, the variance and five correlations."""
    by_burst = map(energy.site_statistics, data.x, np.moveaxis(data.around, 2, 0))
    totals: np.ndarray = reduce(operator.add, by_burst)
    moments = _cell_means(totals, cells, weights) / len(data.x)
    variance = 0.02 - moments[energy.B]
    correlations = moments[np.r_[energy.H, energy.H_TIME]] / variance
    return np.vstack([2.6 * moments[energy.A], 0.5 * np.log(variance), 1.2 * correlations])


def _log_shapes(data: MotionData, cells: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Matrix logarithms of the cells' patch shapes, between which distances are Euclidean."""
    order = np.argsort(cells.ravel(), kind="stable")
    sizes = np.bincount(cells.ravel())[:, None]
    picks = np.cumsum(sizes, 0) - sizes + (np.arange(_SITES_A_CELL) + 0.5) / _SITES_A_CELL * sizes
    sites = order[picks.astype(int)]
    shapes = patches_of(data).whitened_shapes(sites, weights.ravel()[sites])
    powers, axes = np.linalg.eigh(shapes)
    logs = np.log(powers) - np.log(powers).mean(1, keepdims=True)
    matrices = axes * logs[:, None] @ axes.swapaxes(1, 2)
    rows, columns = np.triu_indices(patches_of(data).size)
    # Two frames have one spatial block in place of two. The block across time tells speeds apart.
    across_time = rows // PATCH_PIXELS != columns // PATCH_PIXELS
    counts = np.where(rows == columns, 1, 2) * np.where(across_time, 1.5, 2 / data.changes.shape[1])
    return (matrices[:, rows, columns] * np.sqrt(counts)).T
