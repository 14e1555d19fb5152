"""The work of ``mtlab track``."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

import mtlab
from mtlab.io import read_objects
from mtlab.io.files import progress_bar
from mtlab.measure.labels import step_labels
from mtlab.numerics.checks import InputError, check_choice, check_mask, check_whole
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
    """Track through the input "clip", from the input "mask" or "scribbles", or from parameters.

    An input such as "correction of frame 12" is the right mask for that frame. All frame numbers
    are the clip's own. ``absent`` lists pairs of a frame and an object.
    """

    command = "track"
    textures = False
    writes = r"overlay\.mp4|(track|measurements)\.csv|(area|paths)\.png|masks/\d+\.png"

    boxes: list[list[int]] | None = None
    clicks: list[list[int]] | None = None
    from_motion: int | None = None
    at: int | None = None
    absent: list[list[int]] | None = None
    find_new: bool = False
    guide: str | None = None
    weights: str | None = None

    def work(
        self, inputs: dict[str, Path], drafts: Path, solved: Any, progress: Progress
    ) -> Outcome:
        network, lost = self._network(), 0
        frames = self.frames(inputs["clip"], progress)
        first = next(frames)
        if solved is None:
            mask = self.first_mask(inputs, None if self._first_offset() else first)
            options = self.tracker_options(inputs, mask)
            options["guide"] = network if self.guide else None
            if options["at"] or options["corrections"] or self.guide:  # these look back
                solved = self._finished_session(inputs["clip"], mask, options, progress)

        def solve(stream: Iterator[Frame]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            nonlocal lost
            for step in mtlab.iter_tracking(stream, mask, **options) if solved is None else solved:
                rows = [row | {"frame": self.start + step.index} for row in step.rows]
                if first.calibration.time_unit == "frame":
                    interval = self.frame_interval or np.nan
                    rows = [row | {"time": row["time"] * interval} for row in rows]
                elif self.frame_interval:
                    rows = [row | {"time": row["frame"] * self.frame_interval} for row in rows]
                table.writerows([cell(row[name]) for name in COLUMNS] for row in rows)
                lost += any(row["status"] == "lost" for row in rows)
                yield step.mask, step_labels(step)

        with csv_writer(drafts / "track.csv") as table:
            table.writerow(COLUMNS)
            result, count = write_sequence(self, chain([first], frames), solve, drafts)
        losses = f", with an object lost in {lost}" if lost else ""
        weights = {"weights_sha256": network.weights_hash} if network else {}
        return Outcome(result, f"{count} frames tracked{losses}", weights)

    def first_mask(self, inputs: dict[str, Path], frame: Frame | None = None) -> np.ndarray:
        """The labels from which tracking starts, in the frame ``at``, which may be given."""
        clip, at = inputs["clip"], check_whole(self.start, "start") + self._first_offset()
        if frame is None:
            frame = next(self.read(clip, at, at + 1))
        if file := inputs.get("mask"):
            objects = read_objects(file, at, shape=frame.shape, clip=clip)
            mask = check_mask(objects, frame.shape, str(file))
            if not mask.any():
                raise InputError(f"{file} is an empty mask: it marks no object")
            return mask
        if file := inputs.get("scribbles"):
            strokes = read_marks({"clip": clip, "scribbles": file}, frame.shape, at)["scribbles"]
            return mtlab.mask_from_scribbles(frame, strokes)
        if self.from_motion is not None:
            return mtlab.mask_from_motion(self.read(clip, at, self.stop), self.from_motion)
        regions = [mtlab.mask_from_box(frame, box) for box in self.boxes or ()]
        regions += [
            mtlab.mask_from_click(frame, xy, guide=self._network()) for xy in self.clicks or ()
        ]
        if not regions:
            raise InputError("tracking needs a mask, scribbles, a box, a click or --from-motion")
        labels = np.zeros(frame.shape[:2], np.int32)
        for label, region in enumerate(regions, 1):
            labels[region] = label
        return labels

    def tracker_options(self, inputs: dict[str, Path], mask: np.ndarray) -> dict[str, Any]:
        """The tracker's arguments, with frames counted from ``start``."""
        roles = [role for role in inputs if role.startswith(CORRECTION)]
        stop = self.start + self.count(inputs["clip"]) if roles or self.absent else self.stop
        frames = {k: self._offset(k.removeprefix(CORRECTION), "a correction", stop) for k in roles}
        marks = read_marks(inputs, mask.shape, first=mask) if roles else {}
        corrections = {frame: marks[role] for role, frame in frames.items()}
        absent: dict[int, list[int]] = {}
        for frame, label in self.absent or ():
            if not (self.find_new or any(label in each for each in (mask, *corrections.values()))):
                raise InputError(f"--absent names object {label}, which no mask holds")
            absent.setdefault(self._offset(frame, "--absent", stop), []).append(label)
        options = {name: getattr(self, name) for name in ("method", "smoothness", "find_new")}
        return options | {"at": self._first_offset(), "corrections": corrections, "absent": absent}

    def _first_offset(self) -> int:
        return 0 if self.at is None else self._offset(self.at, "--at", self.stop)

    def _offset(self, frame: int | str, name: str, stop: int | None) -> int:
        """A frame's number in the clip, checked and counted from ``start``."""
        if not (str(frame).isdecimal() and self.start <= int(frame) < (stop or np.inf)):
            end = "on" if stop is None else f"to {stop - 1}"
            raise InputError(f"{name} needs a frame from {self.start} {end}, not {frame}")
        return int(frame) - self.start

    def _network(self) -> Any:
        """SAM 2, if the guide or a click needs it."""
        if not (self.guide or self.clicks):
            if self.weights:
                raise InputError("--weights goes with --guide or --click")
            return None
        check_choice(self.guide or "sam2", ["sam2"], "guide")
        return mtlab.contour.Sam2Guide(*[self.weights] if self.weights else [])

    def _finished_session(
        self, clip: Path, mask: np.ndarray, options: dict[str, Any], progress: Progress
    ) -> Iterable[Any]:
        session = mtlab.contour.TrackingSession(frames := _LazyClip(self, clip), mask, **options)
        done = set()
        with progress_bar(None, len(frames), "frame", "tracking") as bar:
            for step in session.steps():
                bar.update(progress is None and step.index not in done)
                done.add(step.index)
        return session


class _LazyClip:
    """A job's frames as a sequence whose slices are read from the file."""

    def __init__(self, job: Job, clip: Path) -> None:
        self._job, self._clip = job, clip
        self._count = sum(1 for _ in job.frames(clip, False))  # a packet is not always a frame

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, part: slice) -> Iterator[Frame]:
        first, last, _ = part.indices(self._count)
        return self._job.read(self._clip, self._job.start + first, self._job.start + last)
