"""The work of ``mtlab track``."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import mtlab
from mtlab.io import count_frames, iter_frames
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import Frame
from mtlab.runs.job import Job, Outcome, read_marks
from mtlab.runs.sequence import write_sequence

CORRECTION = "correction of frame "


@dataclass(frozen=True, kw_only=True)
class TrackJob(Job):
    """Track through the input "clip", from the input "mask" or "scribbles", boxes or motion.

    An input such as "correction of frame 12" is the right mask for that frame of the clip.
    """

    command = "track"
    writes = r"overlay\.mp4|track\.csv|masks/\d+\.png"

    boxes: list[list[int]] | None = None
    from_motion: int | None = None

    def work(self, inputs: dict[str, Path], drafts: Path) -> Outcome:
        first, frames = self.first_and_all(inputs["clip"])
        marks = read_marks(inputs, first.shape)
        options: dict[str, Any] = {"method": self.method, "smoothness": self.smoothness}
        options["corrections"] = self._corrections(inputs["clip"], marks)
        mask, lost = self._first_mask(inputs, first, marks), 0

        def solve(stream: Iterator[Frame]) -> Iterator[np.ndarray]:
            nonlocal lost
            for step in mtlab.iter_tracking(stream, mask, **options):
                rows = [row | {"frame": self.start + step.index} for row in step.rows]
                if step.index == 0:
                    table.writerow(rows[0].keys())
                table.writerows(map(_cell, row.values()) for row in rows)
                lost += any(row["status"] == "lost" for row in rows)
                yield step.mask

        with (drafts / "track.csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            result, count = write_sequence(frames, solve, drafts / "masks", self.start)
        losses = f", with an object lost in {lost}" if lost else ""
        return Outcome(result, f"{count} frames tracked{losses}")

    def _first_mask(
        self, inputs: dict[str, Path], first: np.ndarray, marks: dict[str, np.ndarray]
    ) -> np.ndarray:
        if "mask" in marks:
            if not marks["mask"].any():
                raise InputError(f"{inputs['mask']} is an empty mask: it marks no object")
            return marks["mask"]
        if "scribbles" in marks:
            return mtlab.mask_from_scribbles(first, marks["scribbles"])
        if self.from_motion is not None:
            frames = iter_frames(inputs["clip"], self.start, self.stop)
            return mtlab.mask_from_motion(frames, n_objects=self.from_motion)
        if not (self.boxes and isinstance(self.boxes, list)):
            raise InputError("tracking needs a mask, scribbles, a box or a start from motion")
        labels = np.zeros(first.shape[:2], np.int32)
        for label, box in enumerate(self.boxes, 1):
            labels[mtlab.mask_from_box(first, box)] = label
        return labels

    def _corrections(self, clip: Path, marks: dict[str, np.ndarray]) -> dict[int, np.ndarray]:
        """The corrections by their distance from the start, as the tracker counts frames."""
        given = {
            k.removeprefix(CORRECTION): v for k, v in marks.items() if k.startswith(CORRECTION)
        }
        last = self.start + count_frames(clip, self.start, self.stop) - 1 if given else 0
        for frame in given:
            if not (frame.isdecimal() and self.start < int(frame) <= last):
                raise InputError(
                    f"a correction needs a frame from {self.start + 1} to {last}, not {frame}"
                )
        return {int(frame) - self.start: mask for frame, mask in given.items()}


def _cell(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else round(float(value), 6)
    return value
