"""The default stages: a start by merging cells, and cuts on evidence from the whole clip."""

import numpy as np

from mtlab.texture import evidence
from mtlab.texture.evidence import ClassModel
from mtlab.texture.footage import Footage
from mtlab.texture.labels import without_gaps
from mtlab.texture.seams import along_boundaries, boundary_weights, purity
from mtlab.texture.stages import Terms
from mtlab.texture.start import cell_side, merged_start

_GAMMA = 1.0


class DefaultStages:
    """Each cut is anchored to the start, which has seen seams and gradual change that it cannot."""

    max_rounds = 3
    settled = 0.05  # after a smaller change, fitting again gains nothing
    ends_exactly = False

    def __init__(
        self,
        footage: Footage,
        n_classes: int | None,
        marks: np.ndarray,
        block_size: int | None,
        smoothness: float,
    ) -> None:
        side = block_size or cell_side(marks.shape, n_classes or 2)
        self.start = without_gaps(merged_start(footage, n_classes, marks, side).labels, marks)
        self._footage, self._band = footage, side
        self._pooling = np.full((1, len(footage.greys)), 1 / len(footage.greys))
        self._levels = evidence.change_levels(footage, self._pooling)
        seams = footage.mean_seams
        self._pure, self._weights = purity(seams), _GAMMA * smoothness * boundary_weights(seams)
        # A start that runs along seams is right, whatever the class models make of it.
        self._grip = float(np.interp(along_boundaries(seams, self.start), [0.5, 0.8], [1, 4]))

    def terms(self, labels: np.ndarray) -> Terms:
        footage, count = self._footage, int(labels.max()) + 1
        cores = evidence.core_weights(labels, count, self._pure, footage.trusted)
        models = [ClassModel.fit(footage, core[None], self._levels) for core in cores]
        found = evidence.class_evidence(footage, models, self._pooling, self._levels)[:, 0]
        found = evidence.scaled(found, evidence.separation(found, labels, footage.trusted))
        found *= self._pure * footage.trusted
        costs, free = evidence.anchored(found, self.start, self._band, self._grip)
        return Terms([model.field for model in models], found, costs, self._weights, free)

    def tidy(self, labels: np.ndarray) -> np.ndarray:
        return labels
