"""The default method: a start by grouping cells, and cuts on evidence from the whole clip."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mtlab.texture.default import evidence, following
from mtlab.texture.default.evidence import ClassModel
from mtlab.texture.default.passers import without_passers
from mtlab.texture.default.seams import boundary_weights, mean_seams, purity, sharpness
from mtlab.texture.default.settings import Settings
from mtlab.texture.default.start import best_start
from mtlab.texture.field.data import MotionData
from mtlab.texture.labels import separation
from mtlab.texture.method import Problem, Terms, TextureMethod


@dataclass(frozen=True)
class DefaultMethod(Settings, TextureMethod):
    """mtlab's own method. ``DefaultMethod(colour_weight=0)`` is a variant; see its `Settings`."""

    max_rounds: int = 3
    tolerance: float = 0.05  # after a smaller change, fitting again gains nothing

    def cleaned(self, data: MotionData) -> MotionData:
        """Without passers-by."""
        return without_passers(data, self)

    def start(self, problem: Problem) -> np.ndarray:
        """The best of several groupings of small cells."""
        return best_start(problem, self).labels

    def terms(self, problem: Problem, labels: np.ndarray) -> Terms:
        """Each class's capped log-likelihood, anchored to the start, which has seen more."""
        data, count = problem.data, int(labels.max()) + 1
        start = labels if problem.start is None else problem.start
        grouped = best_start(problem, self)
        seams = mean_seams(data) * np.float32(self.seam_weight)
        # A start that runs along seams is right. Otherwise seams are lines within a texture.
        sharp = sharpness(seams, start)
        seams *= np.float32(sharp)
        cues, pure = evidence.cues_of(data, False, self), purity(seams)
        cores = evidence.core_weights(labels, count, pure, data.trusted)
        models = [ClassModel.fit(cues, core[None]) for core in cores]
        by_pixel = evidence.class_evidence(models, cues, self)[:, 0]
        fine, coarse = (
            evidence.scaled(each, separation(each, labels, data.trusted), self.most_evidence)
            for each in (by_pixel, grouped.evidence(labels, self))
        )
        found = (fine + self.cell_share * (1 - sharp) * (coarse - fine)) * (pure * data.trusted)
        costs, free = evidence.anchored(found, start, grouped.side, self.anchor * (1 + 3 * sharp))
        return Terms(found, self.gamma * problem.smoothness * boundary_weights(seams), costs, free)

    def agreement(self, problem: Problem, labels: np.ndarray) -> float:
        """Low if another grouping of the cells costs nearly as little, or the classes are alike."""
        return best_start(problem, self).agreement(labels, self)

    def follow(
        self, problem: Problem, later: Iterator[MotionData]
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The same evidence burst by burst, with each cut drawn towards the last."""
        return following.follow(problem, later, self)
