"""Results by frame: a PNG file of labels for each, a video of their outlines, and measurements."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from mtlab.io.encode import VideoWriter
from mtlab.io.masks import save_frame
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import Frame
from mtlab.numerics.threads import in_background
from mtlab.plot import as_rgb, overlay
from mtlab.runs.job import Job
from mtlab.runs.record import pixel_hash
from mtlab.runs.tables import MEASUREMENTS, MeasurementTable, csv_writer

# For each frame: the labels to save, and the same as integers. A lone object's mask is boolean.
Solver = Callable[[Iterator[Frame]], Iterable[tuple[np.ndarray, np.ndarray]]]


def write_sequence(
    job: Job, frames: Iterable[Frame], solve: Solver, drafts: Path
) -> tuple[str, int]:
    """Stream frames through ``solve`` into ``drafts``. Returns the labels' hash and count."""
    name, noun = ("masks", "object") if job.command == "track" else ("labels", "class")
    (drafts / name).mkdir()
    waiting: deque[Frame] = deque()  # the solver may read ahead of its answers
    count, levels, frames = 0, None, iter(frames)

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
        picture = overlay(as_rgb(frame, levels), labels, numbers=noun == "object")
        video.add(picture, frame.time, aspect=frame.calibration.aspect)
        export(number, labels, frame)
        table.add(number, labels, frame)

    def written(write_later: Callable[..., None]) -> Iterator[np.ndarray]:
        nonlocal count
        for count, (mask, labels) in enumerate(solve(remembered()), 1):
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
