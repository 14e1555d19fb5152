"""Running again what a run.json describes, and comparing the results."""

import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from mtlab.io.files import PathLike, local_path
from mtlab.numerics.checks import InputError, check_choice
from mtlab.runs.comparison import compare_figures, compare_labels
from mtlab.runs.record import (
    Record,
    locate_inputs,
    package_versions,
    read_record,
    record_path,
    runs_of,
)

if TYPE_CHECKING:
    from mtlab.runs.job import Job


@dataclass(frozen=True)
class Verdict:
    """Whether a result came out again, and how closely."""

    name: str
    matches: bool
    detail: str


def repeat_run(
    path: PathLike, output: PathLike | None = None, names: Sequence[str] = ()
) -> Generator[Verdict, None, None]:
    """Repeat a run, or its figures ``names``, into ``output`` or a temporary folder."""
    record, folder = read_record(path), record_path(path).parent
    command = check_choice(record["command"], ("segment", "track", "batch", "figures"), "command")
    with tempfile.TemporaryDirectory(prefix="mtlab-") as temporary:
        again = local_path(output or temporary)
        if again.resolve() == folder.resolve():
            raise InputError(f"{again} holds the results to compare with; choose another folder")
        if command == "figures":
            yield from _repeat_figures(record["figures"], names, folder, again)
        elif command == "batch":
            if not (finished := record["parameters"].get("folders")):
                raise InputError(f"no clip succeeded in {folder}, so there is nothing to repeat")
            for name in finished:
                check_choice(name, [entry.name for entry in folder.iterdir()], "clip's folder")
                yield replace(_repeat_job(folder / name, again / name), name=name)
        else:
            yield _repeat_job(path, again)


def check_figures(folder: Path, names: Sequence[str]) -> Generator[Verdict, None, None]:
    """Whether today's notebooks give the figures in ``folder``.

    Unlike `repeat_run`, it takes the notebooks' present defaults for what the user did not set.
    """
    record = read_record(folder)
    if record["command"] != "figures":
        raise InputError(f"{folder} does not hold the results of mtlab figures")
    for run in runs_of(record):
        chosen = run.get("chosen", [])
        run["parameters"] = {k: v for k, v in run["parameters"].items() if k in chosen}
    with tempfile.TemporaryDirectory(prefix="mtlab-") as again:
        yield from _repeat_figures(record["figures"], names, folder, Path(again))


def open_run(path: PathLike) -> tuple["Job", dict[str, Path]]:
    """The job of a ``segment`` or ``track`` run, and its inputs, which must be unchanged."""
    from mtlab.runs.segment import SegmentJob
    from mtlab.runs.track import TrackJob

    record = read_record(path)
    command = check_choice(record["command"], ("segment", "track"), f"kind of run in {path}")
    job = (SegmentJob if command == "segment" else TrackJob).from_parameters(record["parameters"])
    return job, locate_inputs(record, record_path(path).parent)


def _repeat_job(path: PathLike, again: Path) -> Verdict:
    record, folder = read_record(path), record_path(path).parent
    job, inputs = open_run(path)
    new, _ = job.run(inputs, again)
    same, detail = compare_labels(folder, record, again, new)
    if same:
        return Verdict(job.command, True, detail)
    if new.get("weights_sha256") != record.get("weights_sha256"):
        detail += "; the network's weights have changed"
    return Verdict(job.command, False, detail + _changed_packages(record))


def _repeat_figures(
    runs: Record, names: Sequence[str], folder: Path, again: Path
) -> Generator[Verdict, None, None]:
    from mtlab.runs.figures import FIGURES, make_figures, plan_figures

    plan: Record = {}
    for name in names or runs:
        run = runs[check_choice(name, runs, f"figure in {folder}")]
        parameters = dict(run["parameters"])
        for role, path in locate_inputs(run, folder).items():
            if local_path(parameters.get(role, path)).resolve() != path:
                parameters[role] = str(path)
        plan |= plan_figures([name], parameters)
    if not plan:
        raise InputError(f"{folder} holds no figures")
    with closing(make_figures({n: plan[n] for n in FIGURES if n in plan}, again)) as figures:
        for figure in figures:
            name = figure.name
            if figure.error:
                yield Verdict(name, False, f"it failed: {figure.error}")
                continue
            matches, detail = compare_figures(name, folder, again, runs[name]["result"])
            yield Verdict(
                name, matches, detail + ("" if matches else _changed_packages(runs[name]))
            )


def _changed_packages(run: Record) -> str:
    now = package_versions()
    changed = [f"{k} {v} is now {now[k]}" for k, v in run["packages"].items() if now.get(k, v) != v]
    return f" ({', '.join(changed)})" if changed else ""
