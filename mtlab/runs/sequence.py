"""Results by frame: a PNG file of labels for each, a video of their outlines, and measurements."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from mtlab.io.masks import save_frame
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import Frame, seconds
from mtlab.numerics.threads import in_background, thread_count
from mtlab.plot.pictures import as_rgb, levels_of, overlay
from mtlab.runs.job import Job
from mtlab.runs.record import pixel_hash
from mtlab.runs.tables import MEASUREMENTS, MeasurementTable, csv_writer

Item = TypeVar("Item")
# For each frame: the labels to save, and the same as integers. A lone object's mask is boolean.
Solver = Callable[[Iterator[Frame]], Iterable[tuple[np.ndarray, np.ndarray]]]

_BATCH_BYTES = 2**23


class _Step(NamedTuple):
    number: int
    frame: Frame
    mask: np.ndarray
    labels: np.ndarray


def write_sequence(
    job: Job, frames: Iterator[Frame], solve: Solver, drafts: Path
) -> tuple[str, int]:
    """Stream frames through ``solve`` into ``drafts``. Returns the labels' hash and count."""
    from mtlab.io.encode import VideoWriter

    name, noun = ("labels", "class") if job.textures else ("masks", "object")
    (drafts / name).mkdir()
    first = next(frames)
    # On one core, the stages would empty each other's caches at every frame.
    size = 1 + _BATCH_BYTES // first.nbytes if thread_count() == 1 else 1
    frames = chain.from_iterable(_batched(chain([first], frames), size))
    waiting: deque[Frame] = deque()  # the solver may read ahead of its answers
    contrast, count = _SteadyContrast(), 0

    def remembered() -> Iterator[Frame]:
        for frame in frames:
            waiting.append(frame)
            yield frame

    def steps() -> Iterator[_Step]:
        nonlocal count
        for count, (mask, labels) in enumerate(solve(remembered()), 1):
            frame = waiting.popleft() if waiting else next(frames)  # solved before this pass
            yield _Step(job.start + count - 1, frame, mask, labels)

    def write(batch: list[_Step]) -> None:
        for step in batch:
            save_frame(drafts / name, step.number, step.mask)
        for step in batch:
            export(step.number, step.labels, step.frame)
            table.add(step.number, step.labels, step.frame)
        pictures = [overlay(contrast(s.frame), s.labels, numbers=not job.textures) for s in batch]
        for picture, (number, frame, _, _) in zip(pictures, batch, strict=True):
            video.add(picture, seconds(frame, number), aspect=frame.calibration.aspect)

    def written(write_later: Callable[..., None]) -> Iterator[np.ndarray]:
        for batch in _batched(steps(), size):
            write_later(batch)
            yield from (step.mask for step in batch)

    with csv_writer(drafts / MEASUREMENTS) as writer, VideoWriter(drafts / "overlay.mp4") as video:
        table = MeasurementTable(writer, job.measurer())
        with job.exporter(drafts) as export, in_background(write) as write_later:
            result = pixel_hash(written(write_later))
    if next(frames, None) is not None:
        raise InputError(f"the labels end after {count} frames, but the clip goes on")
    table.save_charts(drafts, noun)
    return result, count


class _SteadyContrast:
    """Stretches deep frames over all the values so far. A stretch for each frame would flicker."""

    def __init__(self) -> None:
        self._levels: Any = (np.inf, -np.inf)

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        if frame.dtype == np.uint8:
            return frame
        low, high = levels_of(np.atleast_3d(frame))
        self._levels = np.minimum(low, self._levels[0]), np.maximum(high, self._levels[1])
        return as_rgb(frame, self._levels)


def _batched(items: Iterator[Item], size: int) -> Iterator[list[Item]]:
    while batch := list(islice(items, size)):
        yield batch
