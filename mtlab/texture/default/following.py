"""Boundaries that move: a start that allows for it, and a cut for each burst."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from mtlab.numerics.coarsecut import coarse_to_fine_cut
from mtlab.numerics.threads import in_threads, serial_blas, together
from mtlab.texture.default import evidence
from mtlab.texture.default.drift import drift_offsets, shifted
from mtlab.texture.default.evidence import ClassModel
from mtlab.texture.default.seams import (
    boundary_weights,
    mean_seams,
    purity,
    seams_of,
    sharpness,
)
from mtlab.texture.default.settings import Settings
from mtlab.texture.default.start import best_start
from mtlab.texture.field.data import MotionData
from mtlab.texture.labels import calm_first, confidence, separation, without_gaps
from mtlab.texture.method import Problem

_SCRIBBLED = 3  # bursts that scribbles on the first frame are taken to fit
_GONE = 0.002  # a class with a smaller share of a chunk keeps its last model


def follow(
    problem: Problem, later: Iterator[MotionData], settings: Settings
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """`TextureMethod.follow`. Each chunk is labelled by models fitted to the chunk before."""
    chunks = (Chunk(data, problem.smoothness, settings) for data in chain([problem.data], later))
    chunk = next(chunks)

    def solve_first() -> tuple[_Initial, list[ClassModel], list[np.ndarray]]:
        first = _initial_labels(problem, chunk, settings)
        near = range(max(first.at - 1, 0), min(first.at + 2, len(chunk.data.greys)))
        models = chunk.fit(dict.fromkeys(near, first.labels), [])
        return first, models, chunk.follow(models, first.labels, first.at, first.standing)

    # The next chunk is read and measured while this one is cut.
    upcoming, (first, models, found) = together(partial(next, chunks, None), solve_first)
    yield from chunk.results(found, first.agreement)
    while upcoming:
        models = chunk.fit(dict(enumerate(found)), models)
        last, chunk = upcoming.data.carried(found[-1], chunk.data), upcoming
        solve = partial(chunk.follow, models, last, 0, first.standing)
        upcoming, found = together(partial(next, chunks, None), solve)
        yield from chunk.results(found, first.agreement)[1:]


class Chunk:
    """A few consecutive bursts, each labelled by a cut that starts from its neighbour's labels."""

    def __init__(self, data: MotionData, smoothness: float, settings: Settings) -> None:
        self.data, self._settings = data, settings
        self._gamma = settings.moving_gamma * smoothness
        self._cues, seams = together(
            partial(evidence.cues_of, data, True, settings), partial(seams_of, data)
        )
        # A frame's own seams are noisy. Those of all show a boundary that stands or drifts.
        self.offsets = drift_offsets(seams)
        drifting = shifted(seams, -self.offsets).mean(0)
        drifting = shifted(np.broadcast_to(drifting, seams.shape), self.offsets)
        self._seams = (seams + np.maximum(mean_seams(data), drifting)) * np.float32(
            settings.seam_weight / 2
        )
        self._pure = np.array([purity(each) for each in self._seams])
        self._evidence = np.zeros(0)

    @serial_blas()
    def fit(self, labels: dict[int, np.ndarray], before: list[ClassModel]) -> list[ClassModel]:
        """Fit each class to the bursts with ``labels``. One that has left keeps its model."""
        count = len(before) or int(max(map(np.max, labels.values()))) + 1
        cores = np.zeros((count, *self._pure.shape), np.float32)
        for t, regions in labels.items():
            cores[:, t] = evidence.core_weights(regions, count, self._pure[t], self.data.trusted)
        return [
            before[k] if before and core.mean() < _GONE else ClassModel.fit(self._cues, core)
            for k, core in enumerate(cores)
        ]

    @serial_blas()
    def follow(
        self, models: list[ClassModel], labels: np.ndarray, at: int, standing: bool = False
    ) -> list[np.ndarray]:
        """Label every burst, outwards from burst ``at``, whose labels are about ``labels``.

        Boundaries that are ``standing``, as far as is known, can be placed by slower cues too.
        """
        soft = 1 - sharpness(mean_seams(self.data), labels) if standing else 0.0
        found = evidence.class_evidence(models, self._cues, self._settings, soft)
        trusted = self.data.trusted
        found = evidence.scaled(
            found, 2 * separation(found[:, at], labels, trusted), self._settings.most_evidence
        )
        found *= self._pure * trusted
        # Clipping shrinks the log-likelihood ratios of noisy frames. Rescale by the square root,
        # which restores part of it.
        self._evidence = found / np.float32(np.sqrt(separation(found[:, at], labels, trusted)))
        centre = self._cut(labels, at)
        ways = range(at - 1, -1, -1), range(at + 1, len(self._pure))
        earlier, later = in_threads(lambda way: [*accumulate(way, self._cut, initial=centre)], ways)
        return earlier[:0:-1] + later

    def results(
        self, found: list[np.ndarray], agreement: float
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each burst's labels, with their confidence by the evidence of the last `follow`."""

        def result(t: int) -> tuple[np.ndarray, np.ndarray]:
            sure = confidence(self._evidence[:, t], found[t], self.data.trusted)
            return found[t], agreement * sure

        return in_threads(result, range(len(found)))

    def _cut(self, last: np.ndarray, t: int) -> np.ndarray:
        settings = self._settings
        costs, free = evidence.anchored(
            self._evidence[:, t], last, settings.drift, settings.moving_anchor
        )
        weights = self._gamma * boundary_weights(self._seams[t])
        return coarse_to_fine_cut(costs, weights, last, free, sweeps=1)


class _Initial(NamedTuple):
    """Labels that fit burst ``at``."""

    labels: np.ndarray
    at: int
    distinctness: float
    agreement: float
    standing: bool


@serial_blas()
def _initial_labels(problem: Problem, chunk: Chunk, settings: Settings) -> _Initial:
    """The more distinct of the starts that suppose that boundaries stand, or drift."""
    data, count = problem.data, len(problem.data.greys)

    def tried(view: MotionData, at: int, doubt: float) -> _Initial:
        start = best_start(replace(problem, data=view), settings)
        labels = without_gaps(start.labels, problem.marks)
        return _Initial(
            labels, at, start.distinctness - doubt, start.agreement(labels, settings), view is data
        )

    scribbled = problem.marks.max() >= 0
    opening = data.part(0, _SCRIBBLED) if scribbled else data
    views = [(opening, len(opening.greys) // 2, 0.0)]
    if not scribbled and chunk.offsets.any():
        drifting = data.rearranged(lambda bursts: shifted(bursts, -chunk.offsets))
        views.append((drifting, count // 2, settings.drift_doubt))
    best = max(in_threads(lambda view: tried(*view), views), key=lambda each: each.distinctness)
    rename = np.argsort(calm_first(best.labels, data, problem.marks)).astype(np.int16)
    return best._replace(labels=rename[best.labels])
