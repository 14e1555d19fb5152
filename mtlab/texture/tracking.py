"""Boundaries that move: labels for every frame of a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import check_real
from mtlab.numerics.compiled import serial_blas
from mtlab.numerics.gridcut import expansion_cut
from mtlab.texture import evidence
from mtlab.texture.camera import Burst, Camera
from mtlab.texture.drift import drift_offsets, shifted
from mtlab.texture.evidence import ClassModel
from mtlab.texture.footage import Footage
from mtlab.texture.labels import calm_first, confidence, without_gaps
from mtlab.texture.scribbles import check_n_classes, read_marks
from mtlab.texture.seams import boundary_weights, purity
from mtlab.texture.start import cell_side, merged_start

_STRETCH = 12  # bursts that are held, and share their class models, at a time
_GLIMPSE = 3  # bursts over which a boundary is taken to stand still
_DOUBT = 1.0  # how much more distinct a glimpse's classes look, merely for being noisier
_CLEAR = 1.2  # a start this distinct is not bettered
_POOLING = 0.4  # the weight of the bursts before and after, beside a frame's own
_GAMMA = 1.6
_BAND = 8.0  # how far a boundary may move in a frame without clear evidence, in pixels of the grid
_STEADY = 0.75  # the weight of the whole stretch's seams, beside a frame's own


@dataclass(frozen=True)
class TextureFrame:
    """One frame's ``labels`` and ``confidence``, (H, W) each, as in `Segmentation`."""

    index: int
    labels: np.ndarray
    confidence: np.ndarray


@dataclass(frozen=True)
class TextureTrack:
    """The motion textures in every frame.

    Attributes
    ----------
    labels : (T, H, W) int16
        Ordered as in `Segmentation`, by the first frames. Each keeps its meaning throughout.
    confidence : (T, H, W) float32
    """

    labels: np.ndarray
    confidence: np.ndarray

    @property
    def n_classes(self) -> int:
        """The number of labels."""
        return int(self.labels.max()) + 1


def track_textures(
    frames: Iterable[ArrayLike], n_classes: int | str = 2, **options: Any
) -> TextureTrack:
    """Segment a clip whose regions move.

    Parameters
    ----------
    frames, n_classes, **options
        As for `iter_textures`.

    Returns
    -------
    TextureTrack

    Examples
    --------
    >>> from mtlab import scenes
    >>> track_textures(scenes.load("ocean-steam").frames).labels.shape
    (12, 240, 320)
    """
    steps = list(iter_textures(frames, n_classes, **options))
    return TextureTrack(
        np.array([s.labels for s in steps]), np.array([s.confidence for s in steps])
    )


def iter_textures(
    frames: Iterable[ArrayLike],
    n_classes: int | str = 2,
    *,
    smoothness: float = 1.0,
    block_size: int | None = None,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    reduction: int | None = None,
) -> Iterator[TextureFrame]:
    """Segment a stream frame by frame, in bounded memory, about 20 frames behind the input.

    Parameters
    ----------
    frames, n_classes, smoothness, block_size, mask, window, noise_floor, dead_zone, reduction
        As for `segment_textures`. The classes are those of the first 14 frames.
    scribbles : array_like, (H, W), optional
        As for `segment_textures`, drawn on the first frame.

    Yields
    ------
    TextureFrame
    """
    count = check_n_classes(n_classes)
    smoothness = check_real(smoothness, "smoothness", 0, 1e6)
    camera = Camera(frames, mask, window, noise_floor, dead_zone, reduction)
    marks, grid_marks = read_marks(scribbles, camera, count)
    side = camera.block_side(block_size) or cell_side(camera.grid.shape, count or 2)
    unmarked, index = np.full_like(marks, -1), 0
    for shown, labels, certainty in _follow_clip(camera, count, grid_marks, side, smoothness):
        for _ in range(shown):
            fixed = unmarked if index else marks
            yield TextureFrame(
                index, camera.full_labels(labels, fixed), camera.full_confidence(certainty, fixed)
            )
            index += 1


def _follow_clip(
    camera: Camera, n_classes: int | None, marks: np.ndarray, side: int, smoothness: float
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """For each burst: how many frames it stands for, its labels, and the confidence in them."""
    bursts = camera.bursts()
    held: list[Burst] = list(islice(bursts, _STRETCH))
    footage = camera.footage(held)
    stretch = _Stretch(footage, smoothness)
    labels, at = _first_labels(footage, stretch.offsets, n_classes, marks, side)
    models = stretch.fit({t: labels for t in range(len(held)) if abs(t - at) <= 1}, [])
    for _ in range(2):
        found = stretch.follow(models, labels, at)
        models, labels = stretch.fit(dict(enumerate(found)), models), found[at]
    first, extra = 0, held[0][0].shown
    while True:
        for t in range(first, len(held)):
            yield extra + held[t][1].shown, found[t], stretch.confidence(t, found[t])
            extra = 0
        last = held[-1]
        held = [last, *islice(bursts, _STRETCH - 1)]
        if len(held) == 1:
            break
        stretch, first = (
            _Stretch(camera.footage(held, footage.units), smoothness),
            1,
        )
        footage = stretch.footage
        found = stretch.follow(models, found[-1], 0)
        models = stretch.fit(dict(enumerate(found)), models)
    yield sum(shot.shown for shot in last[2:]), found[-1], stretch.confidence(-1, found[-1])


@serial_blas()
def _first_labels(
    footage: Footage, offsets: np.ndarray, n_classes: int | None, marks: np.ndarray, side: int
) -> tuple[np.ndarray, int]:
    """The most distinct of several starts, and the burst that it fits.

    The starts suppose that boundaries stand still, that they drift, or that a glimpse is too short
    for them to move.
    """
    count = len(footage.greys)
    views = [(footage, count // 2, 0.0)]
    if count > _GLIMPSE:
        drifting = footage.view(lambda bursts: shifted(bursts, -offsets)), count // 2, _DOUBT / 4
        glimpses = [
            (footage.view(itemgetter(slice(first, first + _GLIMPSE))), first + 1, _DOUBT)
            for first in range(0, count - _GLIMPSE + 1, _GLIMPSE)
        ]
        views = glimpses[:1] if marks.max() >= 0 else [*views, drifting, *glimpses]
    best = -np.inf
    for view, middle, doubt in views:
        found = merged_start(view, n_classes, marks, side)
        if found.distinctness - doubt >= best:
            start, at, best = found, middle, found.distinctness - doubt
        if best > _CLEAR:
            break
    labels = without_gaps(start.labels)
    return np.argsort(calm_first(labels, footage, marks)).astype(np.int16)[labels], at


class _Stretch:
    """A few consecutive bursts, each labelled by a cut that starts from its neighbour's labels."""

    def __init__(self, footage: Footage, smoothness: float) -> None:
        self.footage, self._gamma = footage, _GAMMA * smoothness
        count = len(footage.greys)
        near = np.eye(count) + _POOLING * (np.eye(count, k=1) + np.eye(count, k=-1))
        self._pooling = near / near.sum(1, keepdims=True)
        # A frame's own seams are noisy; those of the whole stretch show a boundary that stands
        # or drifts.
        self.offsets = drift_offsets(footage.seams)
        drifting = shifted(footage.seams, -self.offsets).mean(0)
        drifting = shifted(np.broadcast_to(drifting, footage.seams.shape), self.offsets)
        steady = np.maximum(footage.seams.mean(0), drifting)
        self._seams = (1 - _STEADY) * footage.seams + _STEADY * steady
        self._pure = np.array([purity(seams) for seams in self._seams])
        self._evidence = np.zeros(0)

    @serial_blas()
    def fit(self, labels: dict[int, np.ndarray], before: list[ClassModel]) -> list[ClassModel]:
        """Fit each class to the bursts with ``labels``. One that has left keeps its model."""
        count = len(before) or int(max(map(np.max, labels.values()))) + 1
        cores = np.zeros((count, *self._pure.shape), np.float32)
        for t, regions in labels.items():
            cores[:, t] = evidence.core_weights(regions, count, self._pure[t], self.footage.trusted)
        levels = evidence.change_levels(self.footage, self._pooling)
        return [
            before[k]
            if before and core.mean() < 0.002
            else ClassModel.fit(self.footage, core, levels)
            for k, core in enumerate(cores)
        ]

    @serial_blas()
    def follow(self, models: list[ClassModel], labels: np.ndarray, at: int) -> list[np.ndarray]:
        """Label every burst, outwards from burst ``at``, whose labels are about ``labels``."""
        found = evidence.class_evidence(self.footage, models, self._pooling)
        trusted = self.footage.trusted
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
        return confidence(self._evidence[:, t], labels, self.footage.trusted)

    def _cut(self, t: int, last: np.ndarray) -> np.ndarray:
        costs, free = evidence.anchored(self._evidence[:, t], last, _BAND)
        return expansion_cut(
            costs, self._gamma * boundary_weights(self._seams[t]), last, free=free, sweeps=1
        )
