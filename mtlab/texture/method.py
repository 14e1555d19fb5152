"""What a method of texture segmentation is, and the one loop that fits and cuts in turn."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.numerics.coarsecut import coarse_to_fine_cut
from mtlab.numerics.gridcut import expansion_cut, labelling_cost
from mtlab.texture.field.calibration import Measurement
from mtlab.texture.field.data import MotionData
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.labels import calm_first, confidence, without_gaps

_RETRIES = (1, 1 / 2, 1 / 4, 1 / 16)  # factors on the weights, tried until no class is swallowed


@dataclass(frozen=True)
class Problem:
    """What a method is asked to label. H × W is the size of the working grid.

    Attributes
    ----------
    data : MotionData
    n_classes : int or None
        None asks the method to count them.
    marks : (H, W) int16
        Each scribbled pixel's label, and −1 elsewhere.
    block_size : int or None
        The user's, in pixels of the grid.
    smoothness : float
        The user's factor on the price of a boundary.
    start : (H, W) int16 or None
        The method's own start, once it has been made.
    """

    data: MotionData
    n_classes: int | None
    marks: np.ndarray
    block_size: int | None = None
    smoothness: float = 1.0
    start: np.ndarray | None = None


class Terms(NamedTuple):
    """The terms of one cut. Only the first two are needed.

    Attributes
    ----------
    evidence : (K, H, W)
        Each pixel's log-likelihood under each class.
    weights : float, (4, H, W) or (K, 4, H, W)
        The price of a boundary between a pixel and its neighbour to the right, below, below right
        and below left. With a set for each class, a boundary costs the mean of both sides'.
    costs : (K, H, W), optional
        What the cut minimises, if that is not minus the evidence.
    free : (H, W) bool, optional
        The pixels that may change.
    models : K of MixedStateModel, optional
        The classes' fields, if the method has fitted them.
    """

    evidence: np.ndarray
    weights: np.ndarray | float
    costs: np.ndarray | None = None
    free: np.ndarray | None = None
    models: Sequence[MixedStateModel] | None = None


class TextureMethod(ABC):
    """A way to segment textures: define `start` and `terms` in a subclass, and pass ``method=``.

    Attributes
    ----------
    max_rounds : int
        The most cuts.
    tolerance : float
        The loop stops when a cut changes a smaller share of the pixels.
    exact : bool
        Whether the last cut is made without a coarse grid.
    first_pair_only : bool
        Whether to measure only the first two frames, and not bursts from the whole clip.
    measurement : Measurement
        How η and the dead zone follow from the clip.
    """

    max_rounds: int = 5
    tolerance: float = 0.01
    exact: bool = False
    first_pair_only: bool = False
    measurement: Measurement = Measurement()

    @abstractmethod
    def start(self, problem: Problem) -> np.ndarray:
        """The first (H, W) labels, from 0."""

    @abstractmethod
    def terms(self, problem: Problem, labels: np.ndarray) -> Terms:
        """Fit a model to each class of ``labels``, none of which is empty, and price the cut."""

    def cleaned(self, data: MotionData) -> MotionData:
        """What the method is to see of a clip whose regions stand still."""
        return data

    def tidy(self, labels: np.ndarray) -> np.ndarray:
        """A last step after each cut."""
        return labels

    def agreement(self, problem: Problem, labels: np.ndarray) -> float:
        """A factor on all confidence: low if another segmentation is nearly as good."""
        return 1.0

    def follow(
        self, problem: Problem, later: Iterator[MotionData]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The labels and confidence of each burst of a clip whose regions move.

        ``problem`` holds the first bursts. Each of the ``later`` chunks begins with the last burst
        of the one before. Here each burst is fitted and cut from the labels of the one before.
        """
        problem, labels = replace(problem, data=(whole := problem.data).part(0, 1)), None
        for data in _single_bursts(whole, later):
            start = None if labels is None else data.carried(labels, problem.data)
            problem = replace(problem, data=data, start=start)
            solution = fit_and_cut(self, problem)
            found = solution.rounds[-1]
            certainty = confidence(solution.terms.evidence, found, data.trusted)
            if labels is None:
                found = np.argsort(calm_first(found, data, problem.marks)).astype(np.int16)[found]
            labels, problem = found, replace(problem, marks=np.full_like(problem.marks, -1))
            yield labels, certainty


class Solution(NamedTuple):
    """The course of `fit_and_cut`, on the working grid."""

    start: np.ndarray
    rounds: list[np.ndarray]
    energies: list[float]
    terms: Terms
    stopped: str


def fit_and_cut(method: TextureMethod, problem: Problem) -> Solution:
    """Start, unless the problem has a start, then fit and cut until the labels settle."""
    labels = start = _checked_start(method, problem) if problem.start is None else problem.start
    problem = replace(problem, start=start)
    rounds: list[np.ndarray] = []
    energies: list[float] = []
    for remaining in reversed(range(max(method.max_rounds, 1))):
        terms = method.terms(problem, labels)
        costs, weights, free = _cut_terms(terms, labels, problem.marks)
        cut = _cut(coarse_to_fine_cut, method, costs, weights, free, labels, problem.marks)
        stuck, settled = cut is labels, np.mean(cut != labels) < method.tolerance
        if method.exact and (settled or not remaining):
            cut = _cut(expansion_cut, method, costs, weights, free, labels, problem.marks)
            stuck = cut is labels
        scored = [cut] if rounds else [labels, cut]
        energies += [labelling_cost(costs, weights, each) for each in scored]
        rounds.append(cut)
        if settled:
            stopped = "stuck" if stuck else "settled" if cut.any() else "one class"
            return Solution(start, rounds, energies, terms, stopped)
        labels = cut
    return Solution(start, rounds, energies, terms, "round limit")


def _single_bursts(first: MotionData, later: Iterator[MotionData]) -> Iterator[MotionData]:
    yield from (first.part(t, t + 1) for t in range(len(first.greys)))
    for chunk in later:
        yield from (chunk.part(t, t + 1) for t in range(1, len(chunk.greys)))


def _checked_start(method: TextureMethod, problem: Problem) -> np.ndarray:
    labels, marks = np.asarray(method.start(problem)), problem.marks
    if labels.shape != marks.shape or labels.dtype.kind not in "biu" or labels.min() < 0:
        raise InputError(f"the method's start must be whole numbers from 0, of shape {marks.shape}")
    return without_gaps(np.where(marks < 0, labels.astype(np.int16), marks), marks)


def _cut_terms(
    terms: Terms, labels: np.ndarray, marks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The costs, weights and free pixels, with what the method left out filled in."""
    if np.shape(terms.evidence) != (shape := (int(labels.max()) + 1, *labels.shape)):
        raise InputError(f"the method's evidence has shape {np.shape(terms.evidence)}, not {shape}")
    weights = np.asarray(terms.weights)
    return (
        -terms.evidence if terms.costs is None else terms.costs,
        weights if weights.ndim else np.full((4, *labels.shape), weights, np.float32),
        marks < 0 if terms.free is None else terms.free & (marks < 0),
    )


def _cut(
    solve: Callable[..., np.ndarray],
    method: TextureMethod,
    costs: np.ndarray,
    weights: np.ndarray,
    free: np.ndarray,
    labels: np.ndarray,
    marks: np.ndarray,
) -> np.ndarray:
    """Cut, and smooth less if that all but removes a class that was asked for.

    If nothing helps, the result is ``labels`` itself.
    """
    sizes = np.bincount(labels.ravel())
    for factor in _RETRIES:
        cut = solve(costs, weights * factor, labels, free=free, sweeps=2)
        cut = np.where(marks < 0, method.tidy(cut), labels)
        if (np.bincount(cut.ravel(), minlength=len(sizes)) > sizes / 4).all():
            return cut
    return labels
