"""Results by frame: a PNG file of labels for each, a video of their outlines, and measurements."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from mtlab.io.masks import save_frame
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import Frame, seconds
from mtlab.numerics.threads import in_background, thread_count
from mtlab.plot import as_rgb, overlay
from mtlab.runs.job import Job
from mtlab.runs.record import pixel_hash
from mtlab.runs.tables import MEASUREMENTS, MeasurementTable, csv_writer

Item = TypeVar("Item")
# For each frame: the labels to save, and the same as integers. A lone object's mask is boolean.
Solver = Callable[[Iterator[Frame]], Iterable[tuple[np.ndarray, np.ndarray]]]

_BURST_BYTES = 2**23


def write_sequence(
    job: Job, frames: Iterator[Frame], solve: Solver, drafts: Path
) -> tuple[str, int]:
    """Stream frames through ``solve`` into ``drafts``. Returns the labels' hash and count."""
    from mtlab.io.encode import VideoWriter

    name, noun = ("labels", "class") if job.textures else ("masks", "object")
    (drafts / name).mkdir()
    first = next(frames)
    # On one core, reading, solving and writing would empty each other's caches at every frame.
    burst = 1 + _BURST_BYTES // first.nbytes if thread_count() == 1 else 1
    frames = _in_bursts(chain([first], frames), burst)
    waiting: deque[Frame] = deque()  # the solver may read ahead of its answers
    count, levels = 0, None

    def remembered() -> Iterator[Frame]:
        for frame in frames:
            waiting.append(frame)
            yield frame

    def write(number: int, frame: Frame, mask: np.ndarray, labels: np.ndarray) -> None:
        nonlocal levels
        if frame.dtype != np.uint8:  # a contrast stretch for each frame would flicker
            low, high = levels or (np.inf, -np.inf)
            levels = min(low, float(frame.min())), max(high, float(frame.max()))
        save_frame(drafts / name, number, mask)
        shown = as_rgb(frame, levels) if levels else frame
        picture = overlay(shown, labels, numbers=not job.textures)
        video.add(picture, seconds(frame, number), aspect=frame.calibration.aspect)
        export(number, labels, frame)
        table.add(number, labels, frame)

    def written(write_later: Callable[..., None]) -> Iterator[np.ndarray]:
        nonlocal count
        for count, (mask, labels) in enumerate(_in_bursts(solve(remembered()), burst), 1):
            frame = waiting.popleft() if waiting else next(frames)  # solved before this pass
            write_later(job.start + count - 1, frame, mask, labels)
            yield mask

    with csv_writer(drafts / MEASUREMENTS) as writer, VideoWriter(drafts / "overlay.mp4") as video:
        table = MeasurementTable(writer, job.measurer())
        with job.exporter(drafts) as export, in_background(write) as write_later:
            result = pixel_hash(written(write_later))
    if next(frames, None) is not None:
        raise InputError(f"the labels end after {count} frames, but the clip goes on")
    table.save_charts(drafts, noun)
    return result, count


def _in_bursts(items: Iterable[Item], count: int) -> Iterator[Item]:
    """The same items, made ``count`` at a time."""
    stream = iter(items)
    while burst := list(islice(stream, count)):
        yield from burst
