"""An output folder, in which a run replaces its own earlier results and nothing else."""

import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mtlab.io.files import remove_abandoned_drafts, swap_files
from mtlab.numerics.checks import InputError
from mtlab.runs.record import NAME, Record, output_hash, read_record, runs_of


class OutputFolder:
    """The part of ``path`` that a command writes: the files whose names match ``pattern``.

    A file there is the command's own if run.json lists it and it is unchanged. Any other file in
    that part would be lost or mixed with the results, so the run is refused. ``optional`` matches
    the files that only some runs write; a user's file of such a name is in the way of those only.
    """

    def __init__(self, path: Path, command: str, pattern: str, optional: str = "") -> None:
        self.path, self._command = path, command
        self._pattern, self._optional = (re.compile(p, re.IGNORECASE) for p in (pattern, optional))

    def earlier_record(self) -> Record | None:
        """The record of the command's last run here."""
        if not os.path.lexists(self.path / NAME):
            return next(iter(self._interrupted_records()), None)
        try:
            record = read_record(self.path / NAME)
        except InputError as error:
            raise InputError(f"{error}; move it away or choose another folder") from error
        if record["command"] != self._command:
            kind = "many clips" if record["command"] == "batch" else f"mtlab {record['command']}"
            raise InputError(f"{self.path} holds the results of {kind}; choose another folder")
        return record

    def replaceable(self, inputs: Iterable[Path] = (), new: Iterable[str] = ()) -> list[str]:
        """The earlier files that a run would replace. Raises if it would harm any other.

        ``new`` names optional files that the run writes.
        """
        records = filter(None, [self.earlier_record(), *self._interrupted_records()])
        own = {file for each in records for run in runs_of(each) for file in run["files"].items()}
        listed = {name for name, _ in own}
        claimed = [name for name in sorted({*listed, *new}) if self._optional.fullmatch(name)]
        present = [name for name in self._names() if self._pattern.fullmatch(name)]
        present += [name for name in claimed if os.path.lexists(self.path / name)]
        needed = {path.resolve() for path in inputs}
        for name in present:
            file = self.path / name
            if name not in listed or file.is_symlink() or not file.is_file():
                cause = "was not written by an earlier run here"
            elif (name, output_hash(file)) not in own:
                cause = "has changed since mtlab wrote it"
            elif needed & {file.resolve(), file.resolve().parent}:
                cause = "is an input of this run"
            else:
                continue
            raise InputError(f"{file} {cause}; move it away or choose another folder")
        return present + [NAME] * os.path.lexists(self.path / NAME)

    def publish(self, drafts: Path, record: Record) -> None:
        """Replace the earlier results by the files in ``drafts`` and ``record``, all or none."""
        old = self.replaceable(new=(new := file_names(drafts)))
        (drafts / NAME).write_bytes(json.dumps(record, indent=2).encode() + b"\n")
        swap_files(self.path, drafts, old, [*new, NAME])
        remove_abandoned_drafts(self.path)

    def _interrupted_records(self) -> list[Record]:
        """Newest first, the records in the drafts of a run that was killed while it moved files."""
        found = []
        for pattern in (NAME, f"*/{NAME}"):
            for file in self.path.glob(f".mtlab-draft-*/{pattern}"):
                with suppress(InputError, OSError):
                    found.append((file.stat().st_mtime_ns, read_record(file)))
        found.sort(key=lambda each: -each[0])
        return [record for _, record in found if record["command"] == self._command]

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


def file_names(drafts: Path) -> list[str]:
    """The relative name of each file below a folder."""
    found = []
    for folder, _, names in os.walk(drafts):
        parents = Path(folder).relative_to(drafts).parts
        found += ["/".join([*parents, name]) for name in names]
    return sorted(found)


def file_hashes(drafts: Path) -> dict[str, str]:
    """The hash of each file below a folder, by its relative name."""
    return {name: output_hash(drafts / name) for name in file_names(drafts)}
