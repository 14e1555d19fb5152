"""One job on many clips: a run folder for each, and one table for all."""

import csv
import functools
import os
import pickle
import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from mtlab.io.files import drafts_in, local_path
from mtlab.numerics.checks import InputError
from mtlab.numerics.threads import set_threads, thread_count
from mtlab.runs.job import Job
from mtlab.runs.output import OutputFolder, file_hashes
from mtlab.runs.process import start_numba
from mtlab.runs.record import (
    NAME,
    Record,
    describe_run,
    input_hash,
    new_record,
    output_hash,
    read_record,
)
from mtlab.runs.tables import MEASUREMENTS, as_text, cell, csv_writer
from mtlab.sweeps.dispatch import Dispatcher
from mtlab.sweeps.fingerprint import package_fingerprint
from mtlab.sweeps.worker import Report, Task

PLACEHOLDER = "{name}"  # in the path of an input, stands for each clip's name

Row = dict[str, Any]


def run_batch(
    job: Job, clips: Sequence[str], inputs: Mapping[str, str], folder: Path, dispatcher: Dispatcher
) -> list[Row]:
    """Run ``job`` on each clip that ``folder`` lacks results for. Returns the rows of table.csv."""
    output = OutputFolder(folder, "batch", r"(table|measurements)\.csv")
    output.replaceable()
    named, code = _folder_names(clips), package_fingerprint()
    # With fewer clips than cores, each clip gets several.
    threads = 1 if dispatcher.client or dispatcher.workers else max(thread_count() // len(named), 1)
    reports: dict[str, Report] = {}

    def task(name: str) -> Task:
        given = _inputs_for(named[name], inputs)
        paths = {role: local_path(path).absolute() for role, path in given.items()}
        call = functools.partial(_run_clip, job, paths, (folder / name).absolute(), code, threads)
        return Task(pickle.dumps(call))

    def done(name: str, report: Report) -> None:
        if report.status == "done" and not (folder / name / NAME).exists():
            report = Report("failed", report.seconds, error=f"the workers do not share {folder}")
        reports[name] = report

    with drafts_in(folder) as drafts:
        dispatcher.run(named, task, done)
        rows = [_row(clip, name, reports[name]) for name, clip in named.items()]
        with csv_writer(drafts / "table.csv") as table:
            table.writerows([rows[0].keys(), *(map(cell, row.values()) for row in rows)])
        finished = {name: clip for name, clip in named.items() if reports[name].status == "done"}
        _join_measurements(folder, finished, drafts / MEASUREMENTS)
        parameters = {"command": job.command, **job.parameters(), "folders": list(finished)}
        files = file_hashes(drafts)
        run = describe_run(parameters, {}, files[MEASUREMENTS], files)
        output.publish(drafts, new_record("batch", run))
    return rows


def _inputs_for(clip: str, inputs: Mapping[str, str]) -> dict[str, str]:
    """One clip's inputs, with its name in place of the placeholder."""
    name = _name(Path(os.path.abspath(clip)))  # noqa: PTH100 (a link keeps its own name)
    return {"clip": clip} | {role: path.replace(PLACEHOLDER, name) for role, path in inputs.items()}


def _name(clip: Path) -> str:
    return clip.name if clip.is_dir() else clip.stem


def _folder_names(clips: Sequence[str]) -> dict[str, str]:
    """Each clip by the name of its folder. Clips of one name add their suffix and parents to it."""
    paths = {Path(os.path.abspath(local_path(clip))): clip for clip in clips}  # noqa: PTH100
    names = {path: _name(path) for path in paths}
    for depth in range(1, max(len(path.parts) for path in paths) + 1):
        counts = Counter(
            name.casefold() for name in [*names.values(), "table.csv", MEASUREMENTS, NAME]
        )
        clashing = [path for path, name in names.items() if counts[name.casefold()] > 1]
        if not clashing:
            return {name: paths[path] for path, name in names.items()}
        names |= {path: "-".join(path.parts[1:][-depth:]).replace(".", "-") for path in clashing}
    raise InputError(f"{paths[clashing[0]]} needs a name that differs from the other clips'")


def _run_clip(
    job: Job, inputs: dict[str, Path], folder: Path, code: str, threads: int
) -> dict[str, Row]:
    if folder.resolve() == inputs["clip"].resolve():
        raise InputError(f"its results would go into {folder} itself; choose another folder")
    record = _kept_record(job, inputs, folder, code)
    reused = record is not None
    if record is None:
        set_threads(threads)
        start_numba()
        notes: list[str] = []  # in the record, so that a resumed table still has them
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: notes.append(str(message))
            record, _ = job.run(
                inputs, folder, progress=False, extra={"code": code, "notes": notes}
            )
    row = {"summary": record["summary"], "notes": "; ".join(record["notes"]), "reused": reused}
    return {"scores": row}


def _kept_record(job: Job, inputs: dict[str, Path], folder: Path, code: str) -> Record | None:
    """The record in ``folder``, if it is of this very run and its files are unchanged."""
    with suppress(InputError, OSError):
        record = read_record(folder)
        if (
            (record.get("code"), record["command"]) == (code, job.command)
            and record["parameters"] == job.parameters()
            and {role: entry["sha256"] for role, entry in record["inputs"].items()}
            == {role: input_hash(path) for role, path in inputs.items()}
            and all(output_hash(folder / name) == kept for name, kept in record["files"].items())
        ):
            return record
    return None


def _row(clip: str, name: str, report: Report) -> Row:
    error, seconds = report.error.removeprefix("InputError: "), round(report.seconds, 3)
    row = {"clip": clip, "folder": name, "status": report.status, "error": error}
    return row | {"summary": "", "notes": "", "reused": False, "seconds": seconds} | report.scores


def _join_measurements(folder: Path, clips: Mapping[str, str], target: Path) -> None:
    """Stack the clips' tables, whose channels may differ, under a column ``clip``."""
    columns = {"clip": None}
    for name in clips:
        with (folder / name / MEASUREMENTS).open(newline="", encoding="utf-8") as file:
            columns |= dict.fromkeys(next(csv.reader(file)))
    with csv_writer(target) as table:
        table.writerow(columns)
        for name, clip in clips.items():
            with (folder / name / MEASUREMENTS).open(newline="", encoding="utf-8") as file:
                rows = (row | {"clip": as_text(clip)} for row in csv.DictReader(file))
                table.writerows(map(row.get, columns) for row in rows)
