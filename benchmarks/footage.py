"""One size of the benchmark's clip, in memory and as files."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import cv2
import numpy as np

import mtlab


@dataclass(frozen=True)
class Footage:
    """Frames, an object's region in the first, and a folder that holds both as files."""

    frames: np.ndarray
    region: np.ndarray
    folder: Path

    @classmethod
    def make(cls, source: np.ndarray, size: tuple[int, int], folder: Path) -> Self:
        """The object is an ellipse over the middle half of the picture."""
        frames = np.array([cv2.resize(f, size, interpolation=cv2.INTER_AREA) for f in source])
        columns, rows = (np.linspace(-1, 1, side) for side in size)
        footage = cls(frames, np.hypot(rows[:, None], columns) < 0.5, folder)
        mtlab.write_video(footage.video, frames)
        mtlab.write_mask(footage.mask, footage.region)
        footage.pictures.mkdir()
        for index, frame in enumerate(frames):
            cv2.imwrite(footage.pictures / f"{index:03d}.jpg", frame)
        return footage

    @property
    def video(self) -> Path:
        return self.folder / "clip.mp4"

    @property
    def mask(self) -> Path:
        return self.folder / "mask.png"

    @property
    def pictures(self) -> Path:
        return self.folder / "frames"
