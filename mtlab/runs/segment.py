"""The work of ``mtlab segment``."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import mtlab
from mtlab.io import read_image, save_model
from mtlab.io.masks import save_labels
from mtlab.numerics.clip import Frame
from mtlab.plot import overlay
from mtlab.runs.job import Job, Outcome, read_marks
from mtlab.runs.record import pixel_hash
from mtlab.runs.sequence import write_sequence

_PASSED_ON = (
    "method",
    "smoothness",
    "block_size",
    "window",
    "noise_floor",
    "dead_zone",
    "reduction",
)


@dataclass(frozen=True, kw_only=True)
class SegmentJob(Job):
    """Segment the input "clip", with the optional inputs "scribbles" and "mask"."""

    command = "segment"
    writes = r"(labels|confidence|overlay)\.png|overlay\.mp4|labels/\d+\.png|models/class-\d+\.json"

    classes: int | str = 2
    moving: bool = False
    block_size: int | None = None
    window: int = 3
    noise_floor: float | None = None
    dead_zone: float | None = None
    reduction: int | None = None

    def work(self, inputs: dict[str, Path], drafts: Path) -> Outcome:
        first = read_image(inputs["clip"], self.start)
        marks = read_marks(inputs, first.shape)
        options: dict[str, Any] = {role: marks.get(role) for role in ("scribbles", "mask")}
        options |= {name: getattr(self, name) for name in _PASSED_ON} | {"n_classes": self.classes}
        frames = self.frames(inputs["clip"])
        if self.moving:
            return self._follow(frames, options, drafts)
        found = mtlab.segment_textures(frames, **options)
        save_labels(drafts / "labels.png", found.labels)
        _save_picture(drafts / "overlay.png", overlay(first, found.labels))
        _save_picture(drafts / "confidence.png", np.rint(found.confidence * 255).astype(np.uint8))
        for label, model in enumerate(found.models):
            save_model(drafts / "models" / f"class-{label}.json", model)
        shares = ", ".join(f"{np.mean(found.labels == k):.0%}" for k in range(found.n_classes))
        classes = "1 class" if found.n_classes == 1 else f"{found.n_classes} classes"
        return Outcome(pixel_hash([found.labels]), f"{classes}, covering {shares} of the picture")

    def _follow(self, frames: Iterator[Frame], options: dict[str, Any], drafts: Path) -> Outcome:
        def solve(stream: Iterator[Frame]) -> Iterator[np.ndarray]:
            return (step.labels for step in mtlab.iter_textures(stream, **options))

        result, count = write_sequence(frames, solve, drafts / "labels", self.start)
        return Outcome(result, f"{count} frames labelled")


def _save_picture(file: Path, pixels: np.ndarray) -> None:
    Image.fromarray(pixels).save(file, compress_level=1)
