"""Boundaries that move: labels for every frame of a clip."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from operator import length_hint
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.stack import Stack
from mtlab.texture.canvas import Canvas, check_n_classes
from mtlab.texture.field.calibration import MotionSettings, calibrate
from mtlab.texture.field.data import MotionData
from mtlab.texture.frames.poses import warped
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.frames.steadying import CameraMotion, Pair
from mtlab.texture.frames.stream import Frame
from mtlab.texture.method import TextureMethod
from mtlab.texture.segment import method_named

_CHUNK = 12  # bursts that are held, and share their class models, at a time


@dataclass(frozen=True)
class TextureFrame:
    """One frame's ``labels`` and ``confidence``, (H, W) each, as in `Segmentation`.

    They are in the frame's own pixels. ``camera`` holds this frame's row of the `CameraMotion`.
    """

    index: int
    labels: np.ndarray
    confidence: np.ndarray
    camera: CameraMotion


@dataclass(frozen=True)
class TextureTrack:
    """The motion textures in every frame.

    Attributes
    ----------
    labels : (T, H, W) int16
        Ordered as in `Segmentation`, by the first frames. Each keeps its meaning throughout.
    confidence : (T, H, W) float32
    camera : CameraMotion
    """

    labels: np.ndarray
    confidence: np.ndarray
    camera: CameraMotion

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
    rows = []
    for step in iter_textures(frames, n_classes, **options):
        rows.append(vars(step.camera).values())
        labels.append(step.labels)
        confidence.append(step.confidence)
    camera = CameraMotion(*map(np.concatenate, zip(*rows, strict=True)))
    return TextureTrack(labels.finish(), confidence.finish(), camera)


def iter_textures(
    frames: Iterable[ArrayLike],
    n_classes: int | str = 2,
    *,
    method: str | TextureMethod = "default",
    smoothness: float = 1.0,
    block_size: int | None = None,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    features: ArrayLike | None = None,
    steady: bool = True,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    reduction: int | None = None,
) -> Iterator[TextureFrame]:
    """Segment a stream frame by frame, in bounded memory, about 40 frames behind the input.

    Parameters
    ----------
    frames, n_classes, method, smoothness, block_size, mask, features, steady, window
    noise_floor, dead_zone, reduction
        As for `segment_textures`. The classes are those of the first 14 frames.
    scribbles : array_like, (H, W), optional
        As for `segment_textures`, drawn on the first frame.

    Yields
    ------
    TextureFrame
    """
    count, solver = check_n_classes(n_classes), method_named(method)
    reader = FrameReader(frames, mask, reduction, steady, features)
    canvas = Canvas.scribbled(reader, scribbles, count)
    settings = partial(
        calibrate,
        reader,
        window=window,
        noise_floor=noise_floor,
        dead_zone=dead_zone,
        measurement=solver.measurement,
    )
    waiting: deque[tuple[np.ndarray, list[Frame]]] = deque()
    chunks = _chunks(reader, settings, waiting)
    problem = canvas.problem(first := next(chunks), count, block_size, smoothness)
    if scribbles is not None:
        problem = replace(
            problem, marks=warped(problem.marks, np.linalg.inv(first.view), cv2.INTER_NEAREST)
        )
    for labels, certainty in solver.follow(problem, chunks):
        view, shown = waiting.popleft()
        for frame in shown:
            back = view @ np.linalg.inv(frame.pose)
            own = warped(labels, back, cv2.INTER_NEAREST), warped(certainty, back)
            for index in range(frame.index, frame.index + frame.shown):
                camera = reader.camera(slice(index, index + 1))
                yield TextureFrame(index, canvas.labels(own[0]), canvas.confidence(own[1]), camera)
                canvas = replace(canvas, marks=None)


def _chunks(
    reader: FrameReader,
    settings: Callable[[Sequence[Pair]], MotionSettings],
    waiting: deque[tuple[np.ndarray, list[Frame]]],
) -> Iterator[MotionData]:
    """Overlapping chunks of bursts. ``waiting`` gets each burst's view and the frames it labels."""
    bursts = reader.bursts()
    held = list(islice(bursts, _CHUNK))
    data = MotionData.measure(reader, held, settings, middle=True)
    used, units = data.settings, data.units
    waiting.append((data.view, list(held[0][:2])))
    while True:
        ahead = list(islice(bursts, 1))
        waiting.extend((data.view, [burst[1]]) for burst in held[1:])
        if not ahead:
            waiting[-1][1].extend(held[-1][2:])
        yield data
        if not ahead:
            return
        held = [held[-1], *ahead, *islice(bursts, _CHUNK - 2)]
        data = MotionData.measure(reader, held, lambda _: used, middle=True, units=units)
