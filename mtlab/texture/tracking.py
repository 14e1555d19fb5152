"""Boundaries that move: labels for every frame of a clip."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from operator import length_hint
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import check_real
from mtlab.numerics.stack import Stack
from mtlab.texture.field.data import MotionData
from mtlab.texture.field.motion import MotionSettings, reader_settings
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.method import Problem, TextureMethod
from mtlab.texture.scribbles import check_n_classes, read_marks
from mtlab.texture.segment import method_named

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
    method: str | TextureMethod = "default",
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
    method : "default", "paper" or TextureMethod
    scribbles : array_like, (H, W), optional
        As for `segment_textures`, drawn on the first frame.

    Yields
    ------
    TextureFrame
    """
    count = check_n_classes(n_classes)
    smoothness = check_real(smoothness, "smoothness", 0, 1e6)
    reader = FrameReader(frames, mask, reduction)
    marks, grid_marks = read_marks(scribbles, reader, count)
    settings = reader_settings(reader, window, noise_floor, dead_zone)
    shown: deque[int] = deque()
    chunks = _chunks(reader, settings, shown)
    problem = Problem(next(chunks), count, grid_marks, reader.block_side(block_size), smoothness)
    unmarked, index = np.full_like(marks, -1), 0
    for labels, certainty in method_named(method).follow(problem, chunks):
        for _ in range(shown.popleft()):
            fixed = unmarked if index else marks
            yield TextureFrame(
                index, reader.full_labels(labels, fixed), reader.full_confidence(certainty, fixed)
            )
            index += 1


def _chunks(
    reader: FrameReader, settings: MotionSettings, shown: deque[int]
) -> Iterator[MotionData]:
    """Overlapping chunks of bursts. ``shown`` gets how many frames each burst stands for."""
    bursts, units = reader.bursts(), None
    held = list(islice(bursts, _STRETCH))
    shown.append(held[0][0].shown + held[0][1].shown)
    while True:
        ahead = list(islice(bursts, 1))
        shown.extend(burst[1].shown for burst in held[1:])
        if not ahead:
            shown[-1] += sum(frame.shown for frame in held[-1][2:])
        data = MotionData.measure(held, settings, reader.trusted, units)
        yield data
        if not ahead:
            return
        held, units = [held[-1], *ahead, *islice(bursts, _STRETCH - 2)], data.units
