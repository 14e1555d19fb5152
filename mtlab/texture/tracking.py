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
from mtlab.texture.camera import Burst, Camera
from mtlab.texture.drift import shifted
from mtlab.texture.footage import Footage
from mtlab.texture.labels import calm_first, without_gaps
from mtlab.texture.scribbles import check_n_classes, read_marks
from mtlab.texture.start import cell_side, merged_start
from mtlab.texture.stretch import Stretch

_STRETCH = 12  # bursts that are held, and share their class models, at a time
_GLIMPSE = 3  # bursts over which a boundary is taken to stand still
_DOUBT = 1.0  # how much more distinct a glimpse's classes look, merely for being noisier
_CLEAR = 1.2  # a start this distinct is not bettered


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
    stretch = Stretch(camera.footage(held), smoothness)
    labels, at = _first_labels(stretch.footage, stretch.offsets, n_classes, marks, side)
    models = stretch.fit({t: labels for t in range(len(held)) if abs(t - at) <= 1}, [])
    for _ in range(2):
        found = stretch.follow(models, labels, at)
        models, labels = stretch.fit(dict(enumerate(found)), models), found[at]
    yield held[0][0].shown + held[0][1].shown, found[0], stretch.confidence(0, found[0])
    while True:
        for t in range(1, len(held)):
            yield held[t][1].shown, found[t], stretch.confidence(t, found[t])
        # Each stretch begins with the last burst of the one before.
        last, *ahead = held = [held[-1], *islice(bursts, _STRETCH - 1)]
        if not ahead:
            break
        stretch = Stretch(camera.footage(held, stretch.footage.units), smoothness)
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
    labels = without_gaps(start.labels, marks)
    return np.argsort(calm_first(labels, footage, marks)).astype(np.int16)[labels], at
