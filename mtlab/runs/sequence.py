"""Results by frame: a PNG file of labels for each, and a video of their outlines."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from mtlab.io.encode import VideoWriter
from mtlab.io.masks import save_frame
from mtlab.numerics.clip import Frame
from mtlab.numerics.threads import in_background
from mtlab.plot import as_rgb, overlay
from mtlab.runs.record import pixel_hash

Solver = Callable[[Iterator[Frame]], Iterable[np.ndarray]]


def write_sequence(
    frames: Iterable[Frame], solve: Solver, folder: Path, start: int
) -> tuple[str, int]:
    """Stream frames through ``solve`` into ``folder``, and into overlay.mp4 beside it.

    Returns the hash of the labels and the number of frames.
    """
    folder.mkdir()
    waiting: deque[Frame] = deque()  # the solver may read ahead of its answers
    count, levels = 0, None

    def remembered() -> Iterator[Frame]:
        for frame in frames:
            waiting.append(frame)
            yield frame

    def write(index: int, frame: Frame, labels: np.ndarray) -> None:
        nonlocal levels
        if frame.dtype != np.uint8:  # one stretch for the whole clip, lest the video flicker
            low, high = levels or (np.inf, -np.inf)
            levels = min(low, float(frame.min())), max(high, float(frame.max()))
        save_frame(folder, index, labels)
        video.add(overlay(as_rgb(frame, levels), labels), frame.time)

    def written(write_later: Callable[..., None]) -> Iterator[np.ndarray]:
        nonlocal count
        for count, labels in enumerate(solve(remembered()), 1):
            write_later(start + count - 1, waiting.popleft(), labels)
            yield labels

    with VideoWriter(folder.parent / "overlay.mp4") as video, in_background(write) as write_later:
        return pixel_hash(written(write_later)), count
