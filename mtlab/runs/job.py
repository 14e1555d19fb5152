"""What the commands that work on one clip share: checked settings, and a recorded run."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from mtlab.io import iter_frames, read_mask
from mtlab.io.files import PathLike, drafts_in, existing_path, local_path
from mtlab.numerics.checks import InputError, check_choice, check_mask
from mtlab.numerics.clip import Frame
from mtlab.runs.output import OutputFolder, file_hashes
from mtlab.runs.record import Record, describe_inputs, describe_run, new_record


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

    @classmethod
    def from_parameters(cls, parameters: Mapping[str, Any]) -> Self:
        """The job with these parameters; an unknown one is refused."""
        for name in parameters:
            check_choice(name, [field.name for field in dataclasses.fields(cls)], "parameter")
        return cls(**parameters)

    def run(self, inputs: Mapping[str, PathLike], folder: PathLike) -> tuple[Record, str]:
        """Work on ``inputs``, files by their role, and return the record and a summary."""
        if "clip" not in inputs:
            raise InputError("the run has no input called 'clip'")
        paths = {role: existing_path(path) for role, path in inputs.items()}
        output = OutputFolder(local_path(folder), self.command, self.writes)
        output.replaceable(paths.values())  # refuse now, not after the work
        with drafts_in(output.path) as drafts:
            outcome = self.work(paths, drafts)
            parameters, described = dataclasses.asdict(self), describe_inputs(paths, output.path)
            run = describe_run(parameters, described, outcome.result, file_hashes(drafts))
            record = new_record(self.command, run)
            output.publish(drafts, record)
        return record, outcome.summary

    def frames(self, clip: Path) -> Iterator[Frame]:
        """The job's part of the clip, as a stream with a progress bar."""
        return iter_frames(clip, self.start, self.stop, progress=True)

    def first_and_all(self, clip: Path) -> tuple[Frame, Iterator[Frame]]:
        """The first of `frames`, and a stream that still begins with it."""
        first = next(frames := self.frames(clip))
        return first, chain([first], frames)

    @abstractmethod
    def work(self, inputs: dict[str, Path], drafts: Path) -> Outcome:
        """Write the results into the empty folder ``drafts``."""


def read_marks(inputs: Mapping[str, Path], shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """The inputs that are pictures of labels, which must have the size of the frames."""
    files = {role: file for role, file in inputs.items() if role not in ("clip", "library")}
    return {role: check_mask(read_mask(file), shape, str(file)) for role, file in files.items()}
