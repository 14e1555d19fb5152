"""Greedy merging of cells into classes, with no random start.

Two regions merge early if they are small, alike as wholes, alike just across their border, and
share a long border that is no seam. Likeness across the border lets a texture change gradually
without being split.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtlab.numerics.compiled import kernel
from mtlab.numerics.threads import in_threads

MAX_AUTO_CLASSES = 8
_DISTANT_BELOW = 24  # regions that do not touch may merge once no more than this many are left
_SHORT_BORDER = 15.0  # in pixels; a shorter border says little
_SMALL_INTERIOR = 40.0  # likewise for the borders inside a region
_CHANCE_SEAM = 0.2  # mean seam strength that borders reach inside a texture
_LENGTH, _SEAM, _CONTRAST = range(3)  # what is summed along the border of two regions


class Traits(NamedTuple):
    """What is known of a pair of regions, or a weight for each of those things."""

    size: float  # log of n1 n2 / (n1 + n2), as shares of the picture
    length: float  # log of their border's length, in sides of the picture
    unlike: float  # log squared distance between their mean features
    across: float  # the same between cells that face each other across the border
    within: float  # and between neighbouring cells inside either region
    seam: float  # mean seam strength along the border, above that of borders inside
    clear_seam: float  # the part of it that chance does not reach
    one_still: float  # the squared difference between their shares of still cells
    both_still: float  # and the product of those shares


COST = Traits(
    size=1.2,
    length=-0.7,
    unlike=1,
    across=0.7,
    within=0,
    seam=0.7,
    clear_seam=4.5,
    one_still=2,
    both_still=-1,
)
DISTINCTNESS = Traits(
    size=1,
    length=-0.4,
    unlike=0.25,
    across=1,
    within=-0.5,
    seam=0.75,
    clear_seam=0.7,
    one_still=0.5,
    both_still=-0.5,
)
# Factors on COST, one set for each run.
_VARIANTS: list[dict[str, float]] = [
    {},
    {"length": 1.3},
    {"across": 0.6},
    {"length": 0.7, "across": 1.5},
]
_DISTINCT = 0.1
_LARGE = -2.0  # beyond this size, two regions are no likelier to be different textures


@dataclass(frozen=True)
class Hierarchy:
    """The order in which N cells merge.

    Attributes
    ----------
    merges : (M, 2)
        The region that is kept and the one that joins it.
    traits : (M, 9)
        The `Traits` of those two.
    tags : (N,)
        Each cell's scribbled class, or -1.
    """

    merges: np.ndarray
    traits: np.ndarray
    tags: np.ndarray

    def distinctness(self, count: int) -> float:
        """How clearly the two most alike of ``count`` regions are different textures."""
        step = len(self.tags) - count
        if not 0 <= step < len(self.traits):
            return -np.inf
        traits = Traits(*self.traits[step])
        return float(np.dot(traits._replace(size=min(traits.size, _LARGE)), DISTINCTNESS))

    def classes(self, count: int) -> np.ndarray:
        """Each cell's class when ``count`` are left. Regions scribbled alike are one class."""
        region, tags = np.arange(len(self.tags)), self.tags.copy()
        spare = np.setdiff1d(np.arange(count), tags)
        untagged = np.count_nonzero(tags < 0)
        for kept, gone in self.merges.tolist():
            if untagged <= len(spare):
                break
            untagged -= min(tags[kept], tags[gone]) < 0
            tags[kept] = max(tags[kept], tags[gone])
            region[region == gone] = kept
        unnamed = np.unique(region[tags[region] < 0])
        tags[unnamed] = spare[: len(unnamed)]
        return tags[region].astype(np.int16)


def merge_cells(
    features: np.ndarray,
    stillness: np.ndarray,
    sizes: np.ndarray,
    borders: np.ndarray,
    tags: np.ndarray,
) -> list[Hierarchy]:
    """Merge N cells with (N, F) ``features`` and `cell_borders`; different ``tags`` stay apart.

    One early merge can lead a greedy run astray, so there are runs under several costs.
    """
    gram = features @ features.T
    distances = (np.diag(gram)[:, None] + np.diag(gram) - 2 * gram).clip(0)
    links = np.concatenate([borders, borders[:1] * np.log1p(distances)])
    usual = links.sum((1, 2)) / max(links[_LENGTH].sum(), 1)

    def run(changes: dict[str, float]) -> Hierarchy:
        weights = np.multiply(COST, [changes.get(trait, 1) for trait in COST._fields], dtype=float)
        merges, traits = np.zeros((len(sizes) - 1, 2), np.int64), np.zeros((len(sizes), len(COST)))
        regions = np.array([sizes, sizes * stillness], float)
        state = distances.copy(), regions, links.copy(), tags.astype(np.int64)
        done = _merge(*state, usual, weights, merges, traits)
        traits[:, :2] -= np.log(sizes.sum()) * np.array([1, 0.5])
        return Hierarchy(merges[:done], traits[:done], tags)

    return in_threads(run, _VARIANTS)


def natural_count(hierarchies: list[Hierarchy]) -> int:
    """The most regions that any of the ``hierarchies`` shows to be all distinct."""
    counts = range(2, MAX_AUTO_CLASSES + 1)
    return max((k for k in counts for h in hierarchies if h.distinctness(k) > _DISTINCT), default=1)


@kernel
def _merge(
    distances: np.ndarray,
    regions: np.ndarray,
    links: np.ndarray,
    tags: np.ndarray,
    usual: np.ndarray,
    weights: np.ndarray,
    merges: np.ndarray,
    traits: np.ndarray,
) -> int:
    """Fill in ``merges`` and ``traits``. ``regions`` holds each one's size and still area."""
    sizes = regions[0]
    count = len(sizes)
    costs = np.full((count, count), np.inf)
    partner = np.zeros(count, np.int64)  # the cheapest for each region
    kept = gone = 0
    for step in range(count - 1):
        distant = count - step <= _DISTANT_BELOW
        everyone = step == 0 or count - step == _DISTANT_BELOW
        for i in range(0 if everyone else kept, count if everyone else kept + 1):
            for j in range(count):
                if i != j and sizes[i] * sizes[j] > 0 and (distant or links[_LENGTH, i, j] > 0):
                    _measure(distances, regions, links, usual, i, j, traits[step])
                    cost = np.inf if 0 <= tags[i] != tags[j] >= 0 else 0.0
                    for trait in range(len(weights)):
                        cost += weights[trait] * traits[step, trait]
                    costs[i, j] = costs[j, i] = cost
        for i in range(count):
            stale = everyone or i == kept or partner[i] == kept or partner[i] == gone
            for j in range(0 if stale else kept, count if stale else kept + 1):
                if costs[i, j] < costs[i, partner[i]]:
                    partner[i] = j
        for i in range(count):
            if costs[i, partner[i]] < costs[kept, partner[kept]]:
                kept = i
        gone = partner[kept]
        if costs[kept, gone] == np.inf:
            return step
        merges[step, 0], merges[step, 1] = kept, gone
        _measure(distances, regions, links, usual, kept, gone, traits[step])
        _join(distances, regions, links, kept, gone)
        tags[kept] = max(tags[kept], tags[gone])
        for j in range(count):
            costs[gone, j] = costs[j, gone] = np.inf
    return count - 1


@kernel
def _measure(
    distances: np.ndarray,
    regions: np.ndarray,
    links: np.ndarray,
    usual: np.ndarray,
    i: int,
    j: int,
    traits: np.ndarray,
) -> None:
    """Write the `Traits` of regions ``i`` and ``j``, with size and length in pixels."""
    sizes, still = regions[0], regions[1]
    inner_seam = inner_contrast = 0.0
    for k in (i, j):
        interior = 2 * (links[_LENGTH, k, k] + _SMALL_INTERIOR)
        inner_seam += (links[_SEAM, k, k] + _SMALL_INTERIOR * usual[_SEAM]) / interior
        inner_contrast += (links[_CONTRAST, k, k] + _SMALL_INTERIOR * usual[_CONTRAST]) / interior
    size, length = sizes[i] * sizes[j] / (sizes[i] + sizes[j]), links[_LENGTH, i, j]
    traits[0] = np.log(size)
    traits[1] = np.log(length + np.sqrt(size) / 8)  # as if distant regions touched a little
    traits[2] = np.log1p(distances[i, j])
    traits[3] = (links[_CONTRAST, i, j] + _SHORT_BORDER * traits[2]) / (length + _SHORT_BORDER)
    traits[4] = inner_contrast
    traits[5] = (links[_SEAM, i, j] - length * inner_seam) / (length + _SHORT_BORDER)
    traits[6] = max(traits[5] - _CHANCE_SEAM, 0.0)
    traits[7] = (still[i] / sizes[i] - still[j] / sizes[j]) ** 2
    traits[8] = still[i] / sizes[i] * still[j] / sizes[j]


@kernel
def _join(
    distances: np.ndarray, regions: np.ndarray, links: np.ndarray, kept: int, gone: int
) -> None:
    """Make ``kept`` the union of both regions, with their mean as its features."""
    sizes = regions[0]
    share, between = sizes[kept] / (sizes[kept] + sizes[gone]), distances[kept, gone]
    for j in range(len(sizes)):
        mean = share * distances[kept, j] + (1 - share) * distances[gone, j]
        distances[kept, j] = distances[j, kept] = max(mean - share * (1 - share) * between, 0.0)
    for sums in links:
        inner = sums[kept, kept] + sums[gone, gone] + sums[kept, gone]
        for j in range(len(sizes)):
            sums[kept, j] = sums[j, kept] = sums[kept, j] + sums[gone, j]
        sums[kept, kept] = inner
    for amounts in regions:
        amounts[kept] += amounts[gone]
        amounts[gone] = 0
