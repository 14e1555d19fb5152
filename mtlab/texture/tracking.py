"""Boundaries that move: labels for every frame of a clip."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import check_real
from mtlab.numerics.stack import Stack
from mtlab.texture.camera import Burst, Camera
from mtlab.texture.opening import best_opening
from mtlab.texture.scribbles import check_n_classes, read_marks
from mtlab.texture.start import cell_side
from mtlab.texture.stretch import Stretch

_STRETCH = 12  # bursts that are held, and share their class models, at a time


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
    labels, confidence = Stack(length_hint(frames)), Stack(length_hint(frames))
    for step in iter_textures(frames, n_classes, **options):
        labels.append(step.labels)
        confidence.append(step.confidence)
    return TextureTrack(labels.finish(), confidence.finish())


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
    labels, at, _ = best_opening(stretch, n_classes, marks, side)
    models = stretch.fit({t: labels for t in range(len(held)) if abs(t - at) <= 1}, [])
    found = stretch.follow(models, labels, at)
    yield held[0][0].shown + held[0][1].shown, found[0], stretch.confidence(0, found[0])
    while True:
        for t in range(1, len(held)):
            yield held[t][1].shown, found[t], stretch.confidence(t, found[t])
        # Each stretch begins with the last burst of the one before.
        last, *ahead = held = [held[-1], *islice(bursts, _STRETCH - 1)]
        if not ahead:
            break
        models = stretch.fit(dict(enumerate(found)), models)
        stretch = Stretch(camera.footage(held, stretch.footage.units), smoothness)
        found = stretch.follow(models, found[-1], 0)
    yield sum(shot.shown for shot in last[2:]), found[-1], stretch.confidence(-1, found[-1])
