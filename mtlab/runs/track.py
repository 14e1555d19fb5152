"""The work of ``mtlab track``."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import mtlab
from mtlab.io import read_image, read_mask
from mtlab.numerics.checks import InputError, check_mask
from mtlab.numerics.clip import Frame
from mtlab.plot import overlay
from mtlab.runs.job import Job, Outcome
from mtlab.runs.sequence import write_sequence


@dataclass(frozen=True, kw_only=True)
class TrackJob(Job):
    """Track through the input "clip" from "mask", with inputs such as "correction 12"."""

    command = "track"
    writes = r"overlay\.mp4|track\.csv|masks/\d+\.png"

    def work(self, inputs: dict[str, Path], drafts: Path) -> Outcome:
        shape = read_image(inputs["clip"], self.start).shape
        marks = {
            role: check_mask(read_mask(path), shape, str(path))
            for role, path in inputs.items()
            if role != "clip"
        }
        if not marks["mask"].any():
            raise InputError(f"{inputs['mask']} is an empty mask: it marks no object")
        options: dict[str, Any] = {"method": self.method, "smoothness": self.smoothness}
        lost = 0

        def solve(stream: Iterator[Frame]) -> Iterator[np.ndarray]:
            nonlocal lost
            for step in mtlab.iter_tracking(stream, marks["mask"], **options):
                rows = [row | {"frame": self.start + step.index} for row in step.rows]
                table.writerows([rows[0]] if step.index == 0 else [])
                table.writerows(map(_cell, row.values()) for row in rows)
                lost += any(row["status"] == "lost" for row in rows)
                yield step.mask

        with (drafts / "track.csv").open("w", newline="", encoding="utf-8") as file:
            table = csv.writer(file)
            frames = self.frames(inputs["clip"])
            result, count = write_sequence(frames, solve, overlay, drafts / "masks", self.start)
        losses = f", with an object lost in {lost}" if lost else ""
        return Outcome(result, f"{count} frames tracked{losses}")


def _cell(value: Any) -> Any:
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else round(float(value), 6)
    return value
