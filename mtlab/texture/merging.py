"""Greedy merging of cells into classes, with no random start.

Two regions merge early if they are small, alike as wholes, alike just across their border, and
share a long border that is no seam. Likeness across the border lets a texture change gradually
without being split.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mtlab.numerics.compiled import kernel

MAX_AUTO_CLASSES = 8
_DISTANT_BELOW = 24  # regions that do not touch may merge once no more than this many are left
_SHORT_BORDER = 15.0  # in pixels; a shorter border says little
_SMALL_INTERIOR = 40.0  # likewise for the borders inside a region
_CHANCE_SEAM = 0.2  # mean seam strength that borders reach inside a texture
_DISTINCT = 0.0
LENGTH, SEAM, CONTRAST = range(3)  # what is summed along the border of two regions


class Weights(NamedTuple):
    """How much each logarithmic term adds to the cost of a merge, beside the wholes' distance."""

    size: float = 1.2
    across: float = 0.7
    seam: float = 1.5
    clear_seam: float = 3.0
    length: float = 0.7


WEIGHTS = Weights()


@dataclass(frozen=True)
class Hierarchy:
    """The order in which N cells merge.

    Attributes
    ----------
    merges : (M, 2)
        The region that is kept and the one that joins it.
    distinctness : (M,)
        Each merge's cost against the picture's size and the regions' own unevenness.
    tags : (N,)
        Each cell's scribbled class, or -1.
    """

    merges: np.ndarray
    distinctness: np.ndarray
    tags: np.ndarray

    def natural_count(self) -> int:
        """How many regions stand before the first merge of two that are distinct."""
        counts = len(self.tags) - np.flatnonzero(self.distinctness > _DISTINCT)
        return int(max([1, self.tags.max() + 1, *counts[counts <= MAX_AUTO_CLASSES]]))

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
    features: np.ndarray, sizes: np.ndarray, borders: np.ndarray, tags: np.ndarray
) -> Hierarchy:
    """Merge N cells with (N, F) ``features`` and `cell_borders`; different ``tags`` stay apart."""
    gram = features @ features.T
    distances = (np.diag(gram)[:, None] + np.diag(gram) - 2 * gram).clip(0)
    links = np.concatenate([borders, borders[:1] * np.log1p(distances)])
    usual = links.sum((1, 2)) / max(links[LENGTH].sum(), 1)
    merges, costs = np.zeros((len(sizes) - 1, 2), np.int64), np.zeros(len(sizes) - 1)
    state = distances, sizes.astype(float), links, tags.astype(np.int64)
    done = _merge(*state, usual, np.array(WEIGHTS), merges, costs)
    scale = (WEIGHTS.size - WEIGHTS.length / 2) * np.log(sizes.sum())
    return Hierarchy(merges[:done], costs[:done] - scale, tags)


@kernel
def _inside(links: np.ndarray, usual: np.ndarray, part: int, i: int, j: int) -> float:
    """The mean of a border sum between the cells inside regions ``i`` and ``j``."""
    prior = _SMALL_INTERIOR * usual[part]
    one = (links[part, i, i] + prior) / (links[LENGTH, i, i] + _SMALL_INTERIOR)
    other = (links[part, j, j] + prior) / (links[LENGTH, j, j] + _SMALL_INTERIOR)
    return (one + other) / 2


@kernel
def _merge(
    distances: np.ndarray,
    sizes: np.ndarray,
    links: np.ndarray,
    tags: np.ndarray,
    usual: np.ndarray,
    weights: np.ndarray,
    merges: np.ndarray,
    costs: np.ndarray,
) -> int:
    count = len(sizes)
    table = np.empty((count, count))
    cheapest = np.zeros(count, np.int64)  # each region's best partner
    table[:] = np.inf
    kept = gone = 0
    for step in range(count - 1):
        distant = count - step <= _DISTANT_BELOW
        everyone = step == 0 or count - step == _DISTANT_BELOW
        for i in range(0 if everyone else kept, count if everyone else kept + 1):
            for j in range(count):
                length = links[LENGTH, i, j]
                if i == j or sizes[i] * sizes[j] == 0 or not (length > 0 or distant):
                    continue
                size = sizes[i] * sizes[j] / (sizes[i] + sizes[j])
                unlike = np.log1p(distances[i, j])
                across = (links[CONTRAST, i, j] + _SHORT_BORDER * unlike) / (length + _SHORT_BORDER)
                # Cells follow chance seams too, so a border is judged against those inside.
                seam = links[SEAM, i, j] - length * _inside(links, usual, SEAM, i, j)
                seam /= length + _SHORT_BORDER
                cost = (
                    unlike
                    + weights[0] * np.log(size)
                    + weights[1] * across
                    + weights[2] * seam
                    + weights[3] * max(seam - _CHANCE_SEAM, 0.0)
                    - weights[4] * np.log(length + 0.12 * np.sqrt(size))
                )
                rivals = min(tags[i], tags[j]) >= 0 and tags[i] != tags[j]
                table[i, j] = table[j, i] = np.inf if rivals else cost
        for i in range(count):
            stale = everyone or i == kept or cheapest[i] == kept or cheapest[i] == gone
            for j in range(0 if stale else kept, count if stale else kept + 1):
                if table[i, j] < table[i, cheapest[i]]:
                    cheapest[i] = j
        for i in range(count):
            if table[i, cheapest[i]] < table[kept, cheapest[kept]]:
                kept = i
        gone = cheapest[kept]
        if table[kept, gone] == np.inf:
            return step
        merges[step, 0], merges[step, 1] = kept, gone
        costs[step] = table[kept, gone] - _inside(links, usual, CONTRAST, kept, gone)
        _join(distances, sizes, links, kept, gone)
        tags[kept] = max(tags[kept], tags[gone])
        table[gone, :] = table[:, gone] = np.inf
    return count - 1


@kernel
def _join(
    distances: np.ndarray, sizes: np.ndarray, links: np.ndarray, kept: int, gone: int
) -> None:
    """Make ``kept`` the union of both regions, with their mean as its features."""
    share, between = sizes[kept] / (sizes[kept] + sizes[gone]), distances[kept, gone]
    for j in range(len(sizes)):
        mean = share * distances[kept, j] + (1 - share) * distances[gone, j]
        distances[kept, j] = distances[j, kept] = max(mean - share * (1 - share) * between, 0.0)
    for part in range(3):
        inner = links[part, kept, kept] + links[part, gone, gone] + links[part, kept, gone]
        for j in range(len(sizes)):
            links[part, kept, j] = links[part, j, kept] = (
                links[part, kept, j] + links[part, gone, j]
            )
        links[part, kept, kept] = inner
    sizes[kept] += sizes[gone]
    sizes[gone] = 0
