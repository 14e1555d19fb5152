"""Fitting and cutting frame by frame, over a few consecutive bursts."""

import numpy as np

from mtlab.numerics.coarsecut import coarse_to_fine_cut
from mtlab.numerics.threads import serial_blas
from mtlab.texture.default import evidence
from mtlab.texture.default.drift import drift_offsets, shifted
from mtlab.texture.default.evidence import ClassModel
from mtlab.texture.default.seams import boundary_weights, mean_seams, purity, seams_of
from mtlab.texture.field.data import MotionData
from mtlab.texture.labels import confidence

_POOLING = 0.4  # the weight of the bursts before and after, beside a frame's own
_GAMMA = 1.6
_BAND = 12.0  # grid pixels that a boundary may move in a frame without clear evidence
_STEADY = 0.5  # the weight of the whole stretch's seams, beside a frame's own


class Stretch:
    """A few consecutive bursts, each labelled by a cut that starts from its neighbour's labels."""

    def __init__(self, data: MotionData, smoothness: float) -> None:
        self.data, self._gamma = data, _GAMMA * smoothness
        count = len(data.greys)
        near = np.eye(count) + _POOLING * (np.eye(count, k=1) + np.eye(count, k=-1))
        self._pooling = near / near.sum(1, keepdims=True)
        self._levels = evidence.change_levels(data, self._pooling)
        # A frame's own seams are noisy; those of the whole stretch show a boundary that stands
        # or drifts.
        self.offsets = drift_offsets(seams_of(data))
        drifting = shifted(seams_of(data), -self.offsets).mean(0)
        drifting = shifted(np.broadcast_to(drifting, seams_of(data).shape), self.offsets)
        steady = np.maximum(mean_seams(data), drifting)
        self._seams = (1 - _STEADY) * seams_of(data) + _STEADY * steady
        self._pure = np.array([purity(seams) for seams in self._seams])
        self._evidence = np.zeros(0)

    @serial_blas()
    def fit(self, labels: dict[int, np.ndarray], before: list[ClassModel]) -> list[ClassModel]:
        """Fit each class to the bursts with ``labels``. One that has left keeps its model."""
        count = len(before) or int(max(map(np.max, labels.values()))) + 1
        cores = np.zeros((count, *self._pure.shape), np.float32)
        for t, regions in labels.items():
            cores[:, t] = evidence.core_weights(regions, count, self._pure[t], self.data.trusted)
        return [
            before[k]
            if before and core.mean() < 0.002
            else ClassModel.fit(self.data, core, self._levels)
            for k, core in enumerate(cores)
        ]

    @serial_blas()
    def follow(self, models: list[ClassModel], labels: np.ndarray, at: int) -> list[np.ndarray]:
        """Label every burst, outwards from burst ``at``, whose labels are about ``labels``."""
        found = evidence.class_evidence(self.data, models, self._pooling, self._levels)
        trusted = self.data.trusted
        found = evidence.scaled(found, 2 * evidence.separation(found[:, at], labels, trusted))
        found *= self._pure * trusted
        # Noisy evidence loses to the cap. Half of that is made up, so it still counts for less.
        kept = evidence.separation(found[:, at], labels, trusted)
        self._evidence = found / np.float32(np.sqrt(kept))
        result = {at: self._cut(at, labels)}
        for t in [*range(at + 1, len(self._pure)), *range(at - 1, -1, -1)]:
            result[t] = self._cut(t, result[t - 1 if t > at else t + 1])
        return [result[t] for t in sorted(result)]

    def confidence(self, t: int, labels: np.ndarray) -> np.ndarray:
        """The confidence in burst ``t``'s labels, by the evidence of the last `follow`."""
        return confidence(self._evidence[:, t], labels, self.data.trusted)

    def _cut(self, t: int, last: np.ndarray) -> np.ndarray:
        costs, free = evidence.anchored(self._evidence[:, t], last, _BAND)
        return coarse_to_fine_cut(
            costs, self._gamma * boundary_weights(self._seams[t]), last, free, sweeps=1
        )
