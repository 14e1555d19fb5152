"""The work of ``mtlab track``."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import mtlab
from mtlab.io import iter_frames
from mtlab.measure.labels import step_labels
from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import Frame
from mtlab.runs.job import CORRECTION, Job, Outcome, Progress, read_marks
from mtlab.runs.sequence import write_sequence
from mtlab.runs.tables import cell, csv_writer

COLUMNS = (
    *("frame", "time", "object", "status", "confidence", "area", "x", "y"),
    *("left", "top", "width", "height"),
)


@dataclass(frozen=True, kw_only=True)
class TrackJob(Job):
    """Track through the input "clip", from the input "mask" or "scribbles", boxes or motion.

    An input such as "correction of frame 12" is the right mask for that frame of the clip.
    """

    command = "track"
    writes = r"overlay\.mp4|(track|measurements)\.csv|(area|paths)\.png|masks/\d+\.png"

    boxes: list[list[int]] | None = None
    from_motion: int | None = None

    def work(
        self, inputs: dict[str, Path], drafts: Path, solved: Any, progress: Progress | None
    ) -> Outcome:
        first, frames = self.first_and_all(inputs["clip"], progress)
        marks, lost = read_marks(inputs, first.shape), 0
        options: dict[str, Any] = {"method": self.method, "smoothness": self.smoothness}
        options["corrections"] = self._corrections(inputs["clip"], marks)

        def solve(stream: Iterator[Frame]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            nonlocal lost
            steps = solved
            if steps is None:
                steps = mtlab.iter_tracking(
                    stream, self._first_mask(inputs, first, marks), **options
                )
            for step in steps:
                rows = [row | {"frame": self.start + step.index} for row in step.rows]
                table.writerows([cell(row[name]) for name in COLUMNS] for row in rows)
                lost += any(row["status"] == "lost" for row in rows)
                yield step.mask, step_labels(step)

        with csv_writer(drafts / "track.csv") as table:
            table.writerow(COLUMNS)
            result, count = write_sequence(self, frames, solve, drafts)
        losses = f", with an object lost in {lost}" if lost else ""
        return Outcome(result, f"{count} frames tracked{losses}")

    def first_mask(self, inputs: dict[str, Path]) -> np.ndarray:
        """The labels from which tracking starts."""
        first = next(self.frames(inputs["clip"]))
        return self._first_mask(inputs, first, read_marks(inputs, first.shape))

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
        last = self.start + self.count(clip) - 1 if given else 0
        for frame in given:
            if not (frame.isdecimal() and self.start < int(frame) <= last):
                raise InputError(
                    f"a correction needs a frame from {self.start + 1} to {last}, not {frame}"
                )
        return {int(frame) - self.start: mask for frame, mask in given.items()}
