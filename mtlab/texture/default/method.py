"""The default method: a start by merging cells, and cuts on evidence from the whole clip."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtlab.texture.default import evidence
from mtlab.texture.default.evidence import ClassModel
from mtlab.texture.default.opening import best_opening
from mtlab.texture.default.seams import along_boundaries, boundary_weights, mean_seams, purity
from mtlab.texture.default.start import cell_side, merged_start
from mtlab.texture.default.stretch import Stretch
from mtlab.texture.field.data import MotionData
from mtlab.texture.method import Problem, Terms, TextureMethod


@dataclass(frozen=True)
class DefaultMethod(TextureMethod):
    """Each cut is anchored to the start, which has seen seams and gradual change that it cannot."""

    gamma: float = 1.0
    max_rounds: int = 3
    tolerance: float = 0.05

    def start(self, problem: Problem) -> np.ndarray:
        return merged_start(problem.data, problem.n_classes, problem.marks, _side(problem)).labels

    def terms(self, problem: Problem, labels: np.ndarray) -> Terms:
        data, count = problem.data, int(labels.max()) + 1
        start = labels if problem.start is None else problem.start
        pooling = np.full((1, len(data.greys)), 1 / len(data.greys))
        levels, seams = evidence.change_levels(data, pooling), mean_seams(data)
        pure, weights = purity(seams), self.gamma * problem.smoothness * boundary_weights(seams)
        # A start that runs along seams is right, whatever the class models make of it.
        grip = float(np.interp(along_boundaries(seams, start), [0.5, 0.8], [1, 4]))
        cores = evidence.core_weights(labels, count, pure, data.trusted)
        models = [ClassModel.fit(data, core[None], levels) for core in cores]
        found = evidence.class_evidence(data, models, pooling, levels)[:, 0]
        found = evidence.scaled(found, evidence.separation(found, labels, data.trusted))
        found *= pure * data.trusted
        costs, free = evidence.anchored(found, start, _side(problem), grip)
        return Terms(found, weights, costs, free, [model.field for model in models])

    def follow(
        self, problem: Problem, later: Iterator[MotionData]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        stretch = Stretch(problem.data, problem.smoothness)
        labels, at, _ = best_opening(stretch, problem.n_classes, problem.marks, _side(problem))
        near = {t: labels for t in range(len(problem.data.greys)) if abs(t - at) <= 1}
        models = stretch.fit(near, [])
        found = stretch.follow(models, labels, at)
        yield from ((each, stretch.confidence(t, each)) for t, each in enumerate(found))
        for data in later:
            models = stretch.fit(dict(enumerate(found)), models)
            last = data.carried(found[-1], stretch.data)
            stretch = Stretch(data, problem.smoothness)
            found = stretch.follow(models, last, 0)
            yield from ((each, stretch.confidence(t, each)) for t, each in enumerate(found) if t)


def _side(problem: Problem) -> int:
    return problem.block_size or cell_side(problem.marks.shape, problem.n_classes or 2)
