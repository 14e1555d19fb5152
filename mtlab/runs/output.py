"""An output folder, in which a run replaces its own earlier results and nothing else."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from mtlab.io.files import remove_abandoned_drafts, swap_files, write_json
from mtlab.numerics.checks import InputError
from mtlab.runs.record import NAME, Record, output_hash, read_record, runs_of


class OutputFolder:
    """The part of ``path`` that a command writes: the files whose names match ``pattern``.

    A file there is the command's own if run.json lists it and it is unchanged. Any other file in
    that part would be lost or mixed with the results, so the run is refused.
    """

    def __init__(self, path: Path, command: str, pattern: str) -> None:
        self.path, self._command, self._pattern = path, command, re.compile(pattern, re.IGNORECASE)

    def earlier_record(self) -> Record | None:
        """The record of the command's last run here."""
        if not os.path.lexists(self.path / NAME):
            return None
        try:
            record = read_record(self.path / NAME)
        except InputError as error:
            raise InputError(f"{error}; move it away or choose another folder") from error
        if record["command"] != self._command:
            raise InputError(
                f"{self.path} holds the results of mtlab {record['command']}; choose another folder"
            )
        return record

    def replaceable(self, inputs: Iterable[Path] = ()) -> list[str]:
        """The earlier files that a run would replace. Raises if it would harm any other."""
        record = self.earlier_record()
        own = {k: v for run in runs_of(record) for k, v in run["files"].items()} if record else {}
        needed = {path.resolve() for path in inputs}
        present = [name for name in self._names() if self._pattern.fullmatch(name)]
        for name in present:
            file = self.path / name
            if name not in own or file.is_symlink() or not file.is_file():
                cause = "was not written by an earlier run here"
            elif output_hash(file) != own[name]:
                cause = "has changed since mtlab wrote it"
            elif needed & {file.resolve(), file.resolve().parent}:
                cause = "is an input of this run"
            else:
                continue
            raise InputError(f"{file} {cause}; move it away or choose another folder")
        return present + ([NAME] if record else [])

    def publish(self, drafts: Path, record: Record) -> None:
        """Replace the earlier results by the files in ``drafts`` and ``record``, all or none."""
        new = list(file_hashes(drafts))
        write_json(drafts / NAME, record)
        swap_files(self.path, drafts, self.replaceable(), [*new, NAME])
        remove_abandoned_drafts(self.path)

    def _names(self) -> list[str]:
        """The folder's entries, and those of the subfolders that the pattern leads into."""
        names, subfolders = [], re.findall(r"(\w+)/", self._pattern.pattern)
        for entry in sorted(self.path.iterdir()) if self.path.is_dir() else []:
            if entry.name.lower() not in subfolders:
                names.append(entry.name)
            elif entry.is_dir():
                names += [f"{entry.name}/{inner.name}" for inner in sorted(entry.iterdir())]
            else:
                raise InputError(f"{entry} is not a folder; move it away or choose another folder")
        return names


def file_hashes(drafts: Path) -> dict[str, str]:
    """The hash of each file below a folder, by its relative name."""
    files = sorted(file for file in drafts.rglob("*") if file.is_file())
    return {file.relative_to(drafts).as_posix(): output_hash(file) for file in files}
