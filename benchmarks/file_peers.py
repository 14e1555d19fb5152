"""Reading and writing as OpenCV's users do."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np


def stream_video(path: Path) -> Iterator[np.ndarray]:
    capture = cv2.VideoCapture(str(path))
    while (read := capture.read())[0]:
        yield cv2.cvtColor(read[1], cv2.COLOR_BGR2RGB)


def read_video(path: Path) -> np.ndarray:
    return np.stack(list(stream_video(path)))


def read_pictures(folder: Path) -> np.ndarray:
    return np.stack([cv2.imread(file, cv2.IMREAD_COLOR_RGB) for file in sorted(folder.iterdir())])


def write_video(path: Path, frames: np.ndarray) -> None:
    """OpenCV's wheels have no H.264 encoder, so this is MPEG-4 part 2."""
    size = frames.shape[2], frames.shape[1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, size)
    for frame in frames:
        writer.write(cv2.cvtColor(frame, cv2.COLOR_RGB2BGR))
    writer.release()


def write_masks(folder: Path, masks: Iterable[np.ndarray]) -> None:
    folder.mkdir(exist_ok=True)
    for index, mask in enumerate(masks):
        cv2.imwrite(folder / f"{index:05d}.png", mask.astype(np.uint8) * 255)
