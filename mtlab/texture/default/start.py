"""The default start: describe small cells, group them in several ways, and keep the best."""

from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from mtlab.texture.default.cells import Cells
from mtlab.texture.default.features import cell_graph
from mtlab.texture.default.partition import CellGraph
from mtlab.texture.default.seams import mean_seams, purity
from mtlab.texture.default.settings import Settings
from mtlab.texture.field.data import MotionData, once
from mtlab.texture.method import Problem

MAX_AUTO_CLASSES = 8
_SMALLEST_SIDE = 8
_MOST_STROKES = 16  # of one class; further ones share a group
_LEAST_INSIDE = 0.1  # of a class's cells
_STILL_GAP = 0.3  # two classes whose liveliness differs more are a still and a moving one
_SHORT_BORDER = 0.3  # in sides of the picture; a shorter one says little


class Start(NamedTuple):
    """The cells, and the ways in which they were grouped.

    Attributes
    ----------
    cells, graph, side
    groups : (N,)
        The best grouping. A class has several groups if it has several separate scribbles.
    rankings : (R, N)
        Each cell's class in each grouping, best first.
    gaps : (R,)
        How much more each costs than the best.
    distinctness : float
        The log odds that the two most alike classes are different textures.
    """

    cells: Cells
    graph: CellGraph
    side: int
    groups: np.ndarray
    rankings: np.ndarray
    gaps: np.ndarray
    distinctness: float

    @property
    def labels(self) -> np.ndarray:
        """The best grouping's (H, W) labels."""
        return self.rankings[0][self.cells.numbers]

    def evidence(self, labels: np.ndarray, settings: Settings) -> np.ndarray:
        """The (K, H, W) log-likelihoods of the cells' features under the classes of ``labels``."""
        count, classes, graph = int(labels.max()) + 1, self.cells.majority(labels), self.graph
        parts = self.groups if self.groups.max() > self.rankings[0].max() else 0
        names, groups = np.unique(parts * count + classes, return_inverse=True)
        means = graph.class_means(groups)[1]
        within = _covariance(graph, graph.features - means[groups])
        apart = graph.features - means[:, None]
        costs = ((apart @ np.linalg.inv(within + _ridge(within, settings))) * apart).sum(2)
        best = np.array(
            [costs[names % count == k].min(0, initial=costs.max()) for k in range(count)]
        )
        best = (best.mean(0) - best).astype(np.float32)
        return np.array(
            [cv2.GaussianBlur(e[self.cells.numbers], (0, 0), self.side / 2) for e in best]
        )

    def agreement(self, labels: np.ndarray, settings: Settings) -> float:
        """The odds of ``labels`` against their likeliest rival, as a share from 0 to 1."""
        own, sizes, doubt = self.cells.majority(labels), self.graph.sizes, 0.0
        for rival, gap in zip(self.rankings, self.gaps, strict=True):
            overlap = np.zeros((rival.max() + 1, own.max() + 1))
            np.add.at(overlap, (rival, own), sizes)
            union = overlap.sum(0) + overlap.sum(1, keepdims=True) - overlap
            # A rival is a grouping in which some class has no counterpart.
            match = (overlap / union.clip(1e-9)).max(0)[overlap.any(0)].min()
            unlike = np.interp(match, [0.5, 0.8], [1, 0])
            doubt = max(doubt, unlike / (1 + np.exp(min(gap / (settings.doubt or 1e-9), 50))))
        if not own.any() or self.graph.tags.max() > 0:
            return 1 - doubt
        # Classes that are hardly distinct could as well be drawn elsewhere. Moving things usually
        # stand far further from still ground than from each other.
        lively = np.bincount(own, sizes * self.graph.lively) / np.bincount(own, sizes).clip(1e-9)
        doubtful = (1.5, 4.5) if np.ptp(lively) > _STILL_GAP and own.max() == 1 else (-5, 1)
        return float((1 - doubt) * np.interp(self.distinctness, doubtful, [0.5, 1]))


def best_start(problem: Problem, settings: Settings) -> Start:
    """Group the cells into the classes asked for, or as many as show, true to the scribbles."""
    pixels, marks = problem.marks.size, problem.marks.tobytes()
    side = max(_SMALLEST_SIDE, int(np.sqrt(pixels / settings.cells)))
    # A tiny picture still needs several cells for each class.
    side = max(1, min(side, int(np.sqrt(pixels / (8 * (problem.n_classes or 2))))))
    return _best_start(problem.data, problem.n_classes, marks, problem.block_size or side, settings)


@once
def _best_start(
    data: MotionData, n_classes: int | None, marks: bytes, side: int, settings: Settings
) -> Start:
    cells, graph, scribbled = _described(data, marks, side, settings)

    def grouped(count: int) -> Start:
        names = np.array([*scribbled, *np.setdiff1d(np.arange(count), scribbled)], np.int16)
        found = np.array(graph.partitions(min(len(names), len(graph.sizes))))
        costs = np.array([_cost(graph, groups, settings) for groups in found])
        found = found[np.argsort(costs, kind="stable")]
        odds = pair_traits(graph, names[found[0]]) @ settings.distinctness
        gaps, weakest = np.sort(costs) - costs.min(), min(odds, default=-np.inf)
        return Start(cells, graph, side, found[0], names[found], gaps, float(weakest))

    least = max(scribbled, default=0) + 1
    if not (data.changes[..., data.trusted].any() or (data.features is not None and graph.varies)):
        return grouped(least)
    best = grouped(max(n_classes or 1, least))
    for count in range(least + 1, MAX_AUTO_CLASSES + 1) if n_classes is None else ():
        if count > best.rankings.max() + 4:  # three failures in a row
            break
        if (more := grouped(count)).distinctness > 0 and (count < 3 or not _has_rim(more)):
            best = more
    return best


@once
def _described(
    data: MotionData, marks: bytes, side: int, settings: Settings
) -> tuple[Cells, CellGraph, list[int]]:
    """The cells, their graph, and the class of each stroke that tags some of them."""
    strokes, classes = _strokes(np.frombuffer(marks, np.int16).reshape(data.trusted.shape))
    seams = mean_seams(data) * np.float32(settings.seam_weight)
    cells = Cells(seams, purity(seams), side, data.trusted, strokes)
    tags = np.full(len(cells.sizes), -1)
    tags[cells.numbers[strokes >= 0]] = strokes[strokes >= 0]
    return cells, cell_graph(data, cells, tags, settings), classes


def _strokes(marks: np.ndarray) -> tuple[np.ndarray, list[int]]:
    """Number the separate strokes of the scribbles, since one class may hold several textures."""
    strokes = np.full(marks.shape, -1)
    classes: list[int] = []
    for label in np.unique(marks[marks >= 0]):
        thick = cv2.dilate((marks == label).view(np.uint8), np.ones((5, 5), np.uint8))
        count, parts = cv2.connectedComponents(thick)
        np.copyto(strokes, len(classes) + (parts - 1) % _MOST_STROKES, where=marks == label)
        classes += [int(label)] * min(count - 1, _MOST_STROKES)
    return strokes, classes


def _has_rim(start: Start) -> bool:
    """Whether a class is only the thin, mixed zone between others, with no inside of its own."""
    classes, ends = start.rankings[0], start.graph.ends
    inside = np.ones(len(classes), bool)
    inside[ends[:, classes[ends[0]] != classes[ends[1]]]] = False
    return bool((np.bincount(classes, inside) < _LEAST_INSIDE * np.bincount(classes)).any())


def _covariance(graph: CellGraph, residuals: np.ndarray) -> np.ndarray:
    return (residuals.T * graph.sizes) @ residuals


def _ridge(within: np.ndarray, settings: Settings) -> np.ndarray:
    spread = settings.shrinkage * (np.trace(within) + settings.least_variance)
    return (spread + 1e-9) * np.eye(len(within))


def _cost(graph: CellGraph, classes: np.ndarray, settings: Settings) -> float:
    """A finer judge than the graph's energy: Wilks' lambda, the borders, and any long seam.

    Wilks' lambda sees how far the classes stand apart along the axes that part them. The variance
    alone would rather cut a large, uneven texture in two.
    """
    within = _covariance(graph, graph.features - graph.class_means(classes)[1][classes])
    both = np.array([within, _covariance(graph, graph.features)]) + _ridge(within, settings)
    wilks = np.subtract(*np.linalg.slogdet(both)[1])
    one, other = np.sort(classes[graph.ends], 0)
    cut = one != other
    pairs = (one * (classes.max() + 1) + other)[cut]
    lengths, seams = (np.bincount(pairs, each[cut]) for each in (graph.lengths, graph.seams))
    clear = (seams - settings.clear_seam * (lengths + _SHORT_BORDER)).clip(0).sum()
    return float(1.5 * wilks + 1.2 * graph.prices @ cut - settings.seam_reward * clear)


def pair_traits(graph: CellGraph, classes: np.ndarray) -> np.ndarray:
    """What tells two textures from two halves of one, for each pair of classes, as (P, 7).

    Along the axis between their means, in logs: the squared distance, the variance, and then the
    pair's size, its border's seam strength, the squared step between neighbours across the border
    and within the classes, and 1.
    """
    areas, means = graph.class_means(classes)
    sides, traits = classes[graph.ends], []
    for one, other in combinations(np.flatnonzero(areas), 2):
        distance = np.square(means[one] - means[other]).sum() + 1e-9
        axis = (means[one] - means[other]) / np.sqrt(distance)
        along, own = graph.features @ axis, (classes == one) | (classes == other)
        variance = np.average((along - (means @ axis)[classes]) ** 2, weights=graph.sizes * own)
        steps = np.square(np.subtract(*along[graph.ends]))
        across = graph.lengths * (own[graph.ends].all(0) & (sides[0] != sides[1]))
        inside = graph.lengths * own[graph.ends].all(0) - across
        traits += [
            np.log(distance),
            np.log(variance + 0.003),
            -np.log(1 / areas[one] + 1 / areas[other]),
            graph.seams @ (across > 0) / (across.sum() + _SHORT_BORDER),
            np.log((across @ steps + 0.05 * distance) / (across.sum() + 0.1)),
            np.log(inside @ steps / (inside.sum() + 1e-9) + 0.003),
            1,
        ]
    return np.reshape(traits, (-1, 7))
