"""Partitions of a graph of cells into classes: one energy, and several starts.

The energy is the log of the features' variance within the classes, plus the price of the borders
between them. It is Mumford and Shah's, with the variance unknown.
"""

from functools import cached_property

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.texture.default.settings import Settings

_FEW = 16  # regions that do not touch may merge once no more than this many are left
_SEEDS = np.random.default_rng(0).random((64, 64))  # fixed, so that nothing is random
_SWEEPS = 12
_LENGTH_POWER = 0.7  # how much a long border hastens a merge
_TOUCH = 0.005  # in sides of the picture
_SHORT = 0.12  # in sides of the picture; the seam along a shorter border counts less


class CellGraph:
    """N cells and the E borders between them.

    Parameters
    ----------
    features : (N, F)
    sizes, lively : (N,)
        Each cell's size, and from 0 to 1 whether it moves.
    ends : (2, E)
    lengths, prices : (E,)
        Each border's length, and what it costs if it parts two classes.
    seams : (E,)
        Its length times its seam strength.
    tags : (N,)
        The class that each cell must have, or −1.
    """

    def __init__(
        self,
        features: np.ndarray,
        sizes: np.ndarray,
        lively: np.ndarray,
        ends: np.ndarray,
        lengths: np.ndarray,
        prices: np.ndarray,
        seams: np.ndarray,
        tags: np.ndarray,
        settings: Settings,
    ) -> None:
        self._settings, self.lively = settings, lively
        self.sizes, self.ends, self.tags = sizes / sizes.sum(), ends, tags.astype(np.int64)
        self.features = np.ascontiguousarray(features - self.sizes @ features, float)
        self.lengths, self.prices, self.seams = lengths, prices, seams
        self.variance = float(self.sizes @ np.square(self.features).sum(1))
        self.varies = self.variance > 1e-6
        order = np.argsort(ends.ravel(), kind="stable")
        self._first = np.searchsorted(ends.ravel()[order], np.arange(len(sizes) + 1))
        self._others, self._prices = ends[::-1].ravel()[order], np.tile(prices, 2)[order]

    def partitions(self, count: int) -> list[np.ndarray]:
        """Different local minima with ``count`` classes, from merging and from seeded k-means."""
        settings = self._settings
        merged = np.where(self.tags < 0, self._merged(count), self.tags)
        starts = [merged.copy()] + [self._seeded(count, run) for run in range(settings.restarts)]
        graph = self._first, self._others, self._prices
        variance = self.variance + settings.least_variance + 1e-9
        for classes in starts:
            _polish(self.features, self.sizes, *graph, self.tags, variance, count, classes)
        # The polish weighs a seam pixel by pixel, and may leave one that is clear only as a whole.
        found = {classes.tobytes(): classes for classes in [*starts, merged]}.values()
        most = max(len(np.unique(classes)) for classes in found)
        return [classes for classes in found if len(np.unique(classes)) == most]

    def class_means(self, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each class's share of the picture, and its (K, F) mean features."""
        areas = np.zeros(classes.max() + 1)
        means = np.zeros((len(areas), self.features.shape[1]))
        _fill_means(self.features, self.sizes, classes.astype(np.int64), means, areas)
        return areas, means

    @cached_property
    def _points(self) -> np.ndarray:
        """The features, smoothed across dear borders."""
        ties = self.prices * len(self.prices) / (self.prices.sum() or 1)
        return diffused(self.features, self.ends, 0.4 * ties, 2)

    def _seeded(self, count: int, run: int) -> np.ndarray:
        classes = np.zeros(len(self.sizes), np.int64)
        _k_means(self._points, self.sizes, self.tags, np.resize(_SEEDS[run], count), classes)
        return classes

    @cached_property
    def _regions(self) -> np.ndarray:
        """Each cell's region once few are left."""
        regions, few = np.arange(len(self.sizes)), max(_FEW, int(self.tags.max()) + 1)
        means, sizes, ends = self.features.copy(), self.sizes.copy(), self.ends.copy()
        lengths, seams = self.lengths.copy(), self._settings.seam_respect * self.seams
        _merge_neighbours(means, sizes, ends, lengths, seams, self.tags.copy(), few, regions)
        return np.unique(regions, return_inverse=True)[1]

    def _merged(self, count: int) -> np.ndarray:
        """Merge the few regions further. Those that do not touch count as touching a little."""
        regions, respect = self._regions, self._settings.seam_respect
        sizes, means = self.class_means(regions)
        tags, joined = np.full(len(sizes), -1), np.arange(len(sizes))
        np.maximum.at(tags, regions, self.tags)
        ends = np.array(np.triu_indices(len(sizes), 1))
        links = np.zeros((len(sizes), len(sizes), 2))
        np.add.at(links, tuple(np.sort(regions[self.ends], 0)), np.c_[self.lengths, self.seams])
        lengths, seams = links[ends[0], ends[1]].T
        _merge_neighbours(
            means, sizes, ends, lengths + _TOUCH, respect * seams, tags, count, joined
        )
        left = np.unique(joined)
        free = left[tags[left] < 0]
        tags[free] = np.resize([*np.setdiff1d(np.arange(count), tags[left]), 0], len(free))
        return tags[joined][regions]


@kernel
def _distance(one: np.ndarray, other: np.ndarray) -> float:
    total = 0.0
    for f in range(len(one)):
        total += (one[f] - other[f]) ** 2
    return total


@kernel
def _fill_means(
    features: np.ndarray,
    sizes: np.ndarray,
    classes: np.ndarray,
    means: np.ndarray,
    areas: np.ndarray,
) -> None:
    for k in range(len(means)):
        areas[k] = 0
    for cell in range(len(sizes)):
        k = classes[cell]
        if k >= 0:
            areas[k] += sizes[cell]
            share = sizes[cell] / areas[k]
            for f in range(means.shape[1]):
                means[k, f] += share * (features[cell, f] - means[k, f])


@kernel
def diffused(values: np.ndarray, ends: np.ndarray, ties: np.ndarray, times: int) -> np.ndarray:
    """(N, F) ``values``, each averaged so many ``times`` with its neighbours' by their ``ties``."""
    for _ in range(times):
        sums, weights = values.copy(), np.ones(len(values))
        for edge in range(len(ties)):
            for side in range(2):
                cell, other = ends[side, edge], ends[1 - side, edge]
                weights[cell] += ties[edge]
                for f in range(values.shape[1]):
                    sums[cell, f] += ties[edge] * values[other, f]
        for cell in range(len(values)):
            for f in range(values.shape[1]):
                sums[cell, f] /= weights[cell]
        values = sums
    return values


@kernel
def _k_means(
    points: np.ndarray, sizes: np.ndarray, tags: np.ndarray, draws: np.ndarray, classes: np.ndarray
) -> None:
    """Lloyd's algorithm. A class starts at its tagged cells, or as in k-means++ by its draw."""
    count = len(draws)
    means, areas = np.zeros((count, points.shape[1])), np.zeros(count)
    _fill_means(points, sizes, tags, means, areas)
    for k in range(count):
        if areas[k] > 0:
            continue
        reach, total = np.zeros(len(sizes)), 0.0
        for cell in range(len(sizes)):
            nearest = np.inf
            for j in range(count):
                if areas[j] > 0:
                    nearest = min(nearest, _distance(points[cell], means[j]))
            total += sizes[cell] * (1.0 if nearest == np.inf else nearest)
            reach[cell] = total
        seed = 0
        while reach[seed] < draws[k] * total:
            seed += 1
        areas[k] = 1
        for f in range(points.shape[1]):
            means[k, f] = points[seed, f]
    for _ in range(5):
        for cell in range(len(sizes)):
            nearest = np.inf
            for k in range(count):
                distance = _distance(points[cell], means[k])
                if distance < nearest and (tags[cell] < 0 or tags[cell] == k):
                    nearest, classes[cell] = distance, k
        _fill_means(points, sizes, classes, means, areas)


@kernel
def _polish(
    features: np.ndarray,
    sizes: np.ndarray,
    first: np.ndarray,
    others: np.ndarray,
    prices: np.ndarray,
    tags: np.ndarray,
    variance: float,
    count: int,
    classes: np.ndarray,
) -> None:
    """Move cells while that lowers the energy (iterated conditional modes). No class empties."""
    means, areas = np.zeros((count, features.shape[1])), np.zeros(count)
    origin, ties = np.zeros(features.shape[1]), np.zeros(count)
    for _ in range(_SWEEPS):
        _fill_means(features, sizes, classes, means, areas)
        within = variance
        for k in range(count):
            within -= areas[k] * _distance(means[k], origin)
        moved = False
        for cell in range(len(sizes)):
            own = best = classes[cell]
            if tags[cell] >= 0 or areas[own] < 1.001 * sizes[cell]:
                continue
            for k in range(count):
                ties[k] = 0
            for edge in range(first[cell], first[cell + 1]):
                ties[classes[others[edge]]] += prices[edge]
            least = np.inf
            for k in range(count):
                cost = sizes[cell] * _distance(features[cell], means[k]) / within - ties[k]
                if cost < least and areas[k] > 0:
                    least, best = cost, k
            if best != own:
                classes[cell], moved = best, True
                areas[own] -= sizes[cell]
                areas[best] += sizes[cell]
        if not moved:
            return


@kernel
def _merge_neighbours(
    means: np.ndarray,
    sizes: np.ndarray,
    ends: np.ndarray,
    lengths: np.ndarray,
    seams: np.ndarray,
    tags: np.ndarray,
    few: int,
    regions: np.ndarray,
) -> None:
    """Merge the neighbours that add least variance for the border that they save, seams last."""
    costs, edge_to = np.zeros(len(seams)), np.full(len(sizes), -1)
    kept = -1
    for _ in range(len(sizes) - few):
        best = 0
        for edge in range(len(costs)):
            i, j = ends[0, edge], ends[1, edge]
            if costs[edge] < np.inf and (kept < 0 or i == kept or j == kept):
                loss = _distance(means[i], means[j]) / (1 / sizes[i] + 1 / sizes[j])
                costs[edge] = (
                    loss
                    / lengths[edge] ** _LENGTH_POWER
                    * np.exp(seams[edge] / (lengths[edge] + _SHORT))
                )
                if 0 <= tags[i] != tags[j] >= 0:
                    costs[edge] = np.inf
                elif 0 <= tags[i] == tags[j]:
                    costs[edge] = -1.0
            if costs[edge] < costs[best]:
                best = edge
        if not len(costs) or costs[best] == np.inf:
            return
        kept, gone = ends[0, best], ends[1, best]
        sizes[kept] += sizes[gone]
        for f in range(means.shape[1]):
            means[kept, f] += (means[gone, f] - means[kept, f]) * sizes[gone] / sizes[kept]
        tags[kept], costs[best] = max(tags[kept], tags[gone]), np.inf
        for cell in range(len(sizes)):
            edge_to[cell] = -1
            if regions[cell] == gone:
                regions[cell] = kept
        for edge in range(len(costs)):
            for side in range(2):
                if costs[edge] < np.inf and (ends[side, edge] == gone or ends[side, edge] == kept):
                    ends[side, edge], other = kept, ends[1 - side, edge]
                    if edge_to[other] < 0:
                        edge_to[other] = edge
                    else:
                        seams[edge_to[other]] += seams[edge]
                        lengths[edge_to[other]] += lengths[edge]
                        costs[edge] = np.inf
