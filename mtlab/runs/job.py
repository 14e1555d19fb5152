"""What the commands that work on one clip share: checked settings, and a recorded run."""

import dataclasses
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mtlab.io import count_frames, iter_frames, read_mask
from mtlab.io.files import PathLike, drafts_in, local_path
from mtlab.measure.table import Measurer
from mtlab.numerics.checks import InputError, check_choice, check_mask
from mtlab.numerics.clip import Frame
from mtlab.runs.inputs import FOLDER, PATTERN, Inputs, carry_over, write_inputs
from mtlab.runs.output import OutputFolder, file_hashes
from mtlab.runs.record import Record, describe_inputs, describe_run, new_record, plain

CORRECTION = "correction of frame "  # with a frame's number, the role of an input

Progress = Callable[[int, int], object]  # takes the frames done and their total


@dataclass(frozen=True)
class Outcome:
    """A hash of the labels that a job found, and a few words on them for the user."""

    result: str
    summary: str


@dataclass(frozen=True, kw_only=True)
class Job(ABC):
    """A command's parameters, as run.json holds them, and its work."""

    command: ClassVar[str]
    writes: ClassVar[str]  # a regular expression for the names of its files

    start: int = 0
    stop: int | None = None
    method: str = "default"
    smoothness: float = 1.0
    pixel_size: float | None = None
    unit: str | None = None
    frame_interval: float | None = None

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
        progress: Progress | None = None,
    ) -> tuple[Record, str]:
        """Work on ``inputs``, files or arrays by their role, and return the record and a summary.

        ``solved`` is the solver's result for these inputs, if the caller has it already.
        ``progress`` is called for each frame, in place of the progress bar.
        """
        if inputs.get("clip") is None:
            raise InputError("the run has no input called 'clip'")
        output = self.output(folder)
        stored = [output.path / name for name in output.replaceable() if name.startswith(FOLDER)]
        with drafts_in(output.path) as drafts:
            paths = carry_over(write_inputs(inputs, drafts / FOLDER), stored, drafts)
            output.replaceable(paths.values(), file_hashes(drafts))  # refuse before the work
            outcome = self.work(paths, drafts, solved, progress)
            described = describe_inputs(paths, output.path, drafts)
            run = describe_run(self.parameters(), described, outcome.result, file_hashes(drafts))
            record = new_record(self.command, run | {"summary": outcome.summary})
            output.publish(drafts, record)
        return record, outcome.summary

    @abstractmethod
    def work(
        self, inputs: dict[str, Path], drafts: Path, solved: Any, progress: Progress | None
    ) -> Outcome:
        """Write the results into the folder ``drafts``."""

    def output(self, folder: PathLike) -> OutputFolder:
        """The part of a folder that the job writes."""
        return OutputFolder(local_path(folder), self.command, self.writes, PATTERN)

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

    def frames(self, clip: Path, progress: Progress | None = None) -> Iterator[Frame]:
        """The job's part of the clip, as a stream that shows its progress."""
        frames = iter_frames(clip, self.start, self.stop, progress=progress is None)
        total = self.count(clip) if progress else 0
        for done, frame in enumerate(frames, 1):
            yield frame
            if progress:
                progress(done, total)

    def count(self, clip: Path) -> int:
        """The number of `frames`."""
        return count_frames(clip, self.start, self.stop)

    def first_and_all(self, clip: Path, progress: Progress | None) -> tuple[Frame, Iterator[Frame]]:
        """The first of `frames`, and a stream that still begins with it."""
        first = next(frames := self.frames(clip, progress))
        return first, chain([first], frames)

    def measurer(self) -> Measurer:
        """Measures in the job's units. Label 0 is a class for ``segment``."""
        return Measurer(self.pixel_size, self.frame_interval, self.unit, self.command == "segment")


def _path_word(path: PathLike) -> str:
    text = os.fspath(path)
    return f".{os.sep}{text}" if text.startswith("-") else text


def _option_words(name: str, value: Any) -> list[str]:
    option = {"boxes": "box", "clicks": "click"}.get(name, name.replace("_", "-"))
    if isinstance(value, bool):
        return [f"--{option}" if value else f"--no-{option}"]
    values = value if isinstance(value, list) else [value]
    groups = values if all(isinstance(each, list) for each in values) else [values]
    return [str(word) for group in groups for word in (f"--{option}", *group)]


def read_marks(inputs: Mapping[str, Path], shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """The inputs that are pictures of labels, which must have the size of the frames."""
    files = {role: file for role, file in inputs.items() if role not in ("clip", "library")}
    return {role: check_mask(read_mask(file), shape, str(file)) for role, file in files.items()}
