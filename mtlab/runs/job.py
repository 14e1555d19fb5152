"""What the commands that work on one clip share: checked settings, and a recorded run."""

import dataclasses
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

import numpy as np

from mtlab.io import count_frames, iter_frames, read_mask, read_objects
from mtlab.io.exchange import label_writer
from mtlab.io.files import PathLike, drafts_in, local_path
from mtlab.measure.table import Measurer
from mtlab.numerics.checks import InputError, check_choice, check_mask
from mtlab.numerics.clip import UNCALIBRATED, Calibration, Frame
from mtlab.runs.inputs import FOLDER, PATTERN, Inputs, carry_over, write_inputs
from mtlab.runs.output import OutputFolder, file_hashes, file_names
from mtlab.runs.record import Record, describe_inputs, describe_run, new_record, plain

CORRECTION = "correction of frame "  # with a frame's number, the role of an input
EXPORTS = {"tif": "labels.tif", "rois": "rois.zip", "coco": "coco.json", "mot": "mot.txt"}

# Takes the frames done and their total. None shows a bar instead, and False shows nothing.
Progress = Callable[[int, int], object] | Literal[False] | None


@dataclass(frozen=True)
class Outcome:
    """A hash of a job's labels, a few words on them, and further entries for the record."""

    result: str
    summary: str
    extra: Record = dataclasses.field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    """A command's parameters, as run.json holds them, and its work."""

    command: ClassVar[str]
    writes: ClassVar[str]  # a regular expression for the names of its files
    textures: ClassVar[bool]  # whether labels are classes, 0 included, or else objects

    start: int = 0
    stop: int | None = None
    channel: int | str | list[int | str] | None = None
    plane: int | str | None = None
    series: int | str | None = None
    method: str = "default"
    smoothness: float = 1.0
    pixel_size: float | None = None
    unit: str | None = None
    frame_interval: float | None = None
    export: list[str] | None = None  # keys of `EXPORTS`

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        """The job with these parameters; an unknown one is refused."""
        for name in parameters:
            check_choice(name, [field.name for field in dataclasses.fields(cls)], "parameter")
        return cls(**parameters)

    def run(
        self,
        inputs: Inputs,
        folder: PathLike,
        *,
        solved: Any = None,
        progress: Progress = None,
        extra: Record | None = None,
    ) -> tuple[Record, str]:
        """Work on ``inputs``, files or arrays by their role, and return the record and a summary.

        ``solved`` is the solver's result for these inputs, if the caller has it already.
        ``extra`` is added to the record.
        """
        if inputs.get("clip") is None:
            raise InputError("the run has no input called 'clip'")
        size, unit = getattr(inputs["clip"], "calibration", UNCALIBRATED)[:2]
        if size and self.pixel_size is None:  # the stored array will not hold its scale
            job = dataclasses.replace(self, pixel_size=size, unit=unit)
            return job.run(inputs, folder, solved=solved, progress=progress, extra=extra)
        self.measurer()  # checks the units before the work
        optional = "|".join([PATTERN, *map(re.escape, EXPORTS.values())])
        output = OutputFolder(local_path(folder), self.command, self.writes, optional)
        stored = [output.path / name for name in output.replaceable() if name.startswith(FOLDER)]
        with drafts_in(output.path) as drafts:
            paths = carry_over(write_inputs(inputs, drafts / FOLDER), stored, drafts)
            output.replaceable(paths.values(), [*file_names(drafts), *self._export_names()])
            outcome = self.work(paths, drafts, solved, progress)
            described = describe_inputs(paths, output.path, drafts)
            run = describe_run(self.parameters(), described, outcome.result, file_hashes(drafts))
            record = new_record(
                self.command, run | {"summary": outcome.summary, **outcome.extra, **(extra or {})}
            )
            output.publish(drafts, record)
        return record, outcome.summary

    @abstractmethod
    def work(
        self, inputs: dict[str, Path], drafts: Path, solved: Any, progress: Progress
    ) -> Outcome:
        """Write the results into the folder ``drafts``."""

    def parameters(self) -> Record:
        """Every parameter, in the types of JSON."""
        return plain(dataclasses.asdict(self))

    def command_line(self, inputs: Mapping[str, PathLike], folder: PathLike) -> list[str]:
        """The words of the command that does this job. Default values are left out."""
        words = ["mtlab", self.command, _path_word(inputs["clip"])]
        for role, path in inputs.items():
            if role.startswith(CORRECTION):
                words += ["--correct", role.removeprefix(CORRECTION), _path_word(path)]
            elif role != "clip":
                words += [f"--{role}", _path_word(path)]
        defaults = type(self)().parameters()
        for name, value in self.parameters().items():
            if value != defaults[name]:
                words += _option_words(name, value)
        return [*words, "-o", _path_word(folder)]

    def frames(self, clip: Path, progress: Progress = None) -> Iterator[Frame]:
        """The job's part of the clip, as a stream that shows its progress."""
        frames = self.read(clip, self.start, self.stop, bar=progress is None)
        total = self.count(clip) if progress else 0
        for done, frame in enumerate(frames, 1):
            yield frame
            if progress:
                progress(done, total)

    def read(self, clip: Path, start: int, stop: int | None, bar: bool = False) -> Iterator[Frame]:
        """Any part of the clip, as a stream."""
        return iter_frames(clip, start, stop, progress=bar, **self._choice())

    def count(self, clip: Path) -> int:
        """The number of `frames`."""
        return count_frames(clip, self.start, self.stop, **self._choice())

    def measurer(self) -> Measurer:
        """Measures in the job's units."""
        return Measurer(self.pixel_size, self.frame_interval, self.unit, self.textures)

    @contextmanager
    def exporter(self, drafts: Path) -> Iterator[Callable[[int, np.ndarray, Frame], None]]:
        """A function that adds a frame's number, labels and picture to each export."""
        measurer = self.measurer()

        def add(number: int, labels: np.ndarray, frame: Frame) -> None:
            width, height, unit = measurer.scale(frame)
            if unit != "pixel":
                scale = Calibration(width, unit, width / height, frame.calibration.time_unit)
                frame = Frame(frame, frame.time, scale)
            for name, write in writers.items():
                # Only a stack can hold a class 0.
                shifted = self.textures and name != EXPORTS["tif"]
                write(number, labels + 1 if shifted else labels, frame)

        with ExitStack() as stack:
            writers = {}
            for name in self._export_names():
                writer = label_writer(drafts / name, frame_interval=self.frame_interval)
                writers[name] = stack.enter_context(writer)
            yield add

    def _export_names(self) -> list[str]:
        return sorted(
            {EXPORTS[check_choice(kind, EXPORTS, "export")] for kind in self.export or ()}
        )

    def _choice(self) -> dict[str, Any]:
        return {"channel": self.channel, "plane": self.plane, "series": self.series}


def _path_word(path: PathLike) -> str:
    text = os.fspath(path)
    return f".{os.sep}{text}" if text.startswith("-") else text


def _option_words(name: str, value: Any) -> list[str]:
    option = {"boxes": "box", "clicks": "click"}.get(name, name.replace("_", "-"))
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    if name == "channel" and isinstance(value, list):
        value = ",".join(map(str, value))
    values = value if isinstance(value, list) else [value]
    groups = values if all(isinstance(each, list) for each in values) else [values]
    return [str(word) for group in groups for word in (f"--{option}", *group)]


def read_marks(
    inputs: Mapping[str, Path], shape: tuple[int, ...], at: int | None = None, first: Any = None
) -> dict[str, np.ndarray]:
    """The inputs that hold labels, which must have the size of the frames.

    A stack gives its frame ``at``, or the corrected one. The colours of a correction get the
    numbers of the input "mask", or else of the labels ``first``.
    """
    marks, clip = {}, inputs.get("clip")
    for role, file in inputs.items():
        if role.startswith(CORRECTION):
            frame = int(role.removeprefix(CORRECTION))
            like = inputs.get("mask", first)
            marks[role] = read_objects(file, frame, shape=shape, clip=clip, like=like)
        elif role in ("mask", "scribbles"):
            marks[role] = read_mask(file, at, shape=shape, clip=clip)
    return {role: check_mask(labels, shape, str(inputs[role])) for role, labels in marks.items()}
