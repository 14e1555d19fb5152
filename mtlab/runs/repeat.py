"""Running again what a run.json describes, and comparing the results."""

import json
import math
import tempfile
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.io import read_image
from mtlab.io.files import PathLike, local_path, read_json
from mtlab.io.pictures import read_picture
from mtlab.numerics.checks import InputError, check_choice, size_text
from mtlab.runs.record import (
    Record,
    locate_inputs,
    package_versions,
    pixel_hash,
    read_record,
    record_path,
)

# Another processor rounds differently, which moves a few pixels of an outline or a last digit.
LEVEL_TOLERANCE = 16  # of 255: a pixel that changes by more counts as different
SHARE_TOLERANCE = 0.002  # of a figure's pixels
SCORE_TOLERANCE = 0.01  # absolute, or relative for scores above 1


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
    command = check_choice(record["command"], ("segment", "track", "figures"), "command")
    with tempfile.TemporaryDirectory(prefix="mtlab-") as temporary:
        again = local_path(output or temporary)
        if again.resolve() == folder.resolve():
            raise InputError(f"{again} holds the results to compare with; choose another folder")
        if command == "figures":
            yield from _repeat_figures(record["figures"], names, folder, again)
        else:
            yield _repeat_job(record, folder, again)


def check_figures(folder: Path, names: Sequence[str]) -> Generator[Verdict, None, None]:
    """Make the figures in ``folder`` again, and compare them with those that it holds."""
    if read_record(folder)["command"] != "figures":
        raise InputError(f"{folder} does not hold the results of mtlab figures")
    yield from repeat_run(folder, names=names)


def _repeat_job(record: Record, folder: Path, again: Path) -> Verdict:
    from mtlab.runs.segment import SegmentJob
    from mtlab.runs.track import TrackJob

    kind = SegmentJob if record["command"] == "segment" else TrackJob
    job = kind.from_parameters(record["parameters"])
    new, _ = job.run(locate_inputs(record, folder), again)
    if new["result"] == record["result"]:
        return Verdict(job.command, True, "every label is the same")
    maps = [name for name in new["files"] if name.startswith(("labels", "masks/"))]
    detail = "the labels are not the same"
    if all((folder / name).exists() for name in maps):
        pairs = ((read_picture(folder / n).pixels, read_picture(again / n).pixels) for n in maps)
        if share := np.mean([np.mean(a != b) if a.shape == b.shape else 1 for a, b in pairs]):
            detail = f"{100 * share:.3g}% of the pixels have another label"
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


def compare_figures(name: str, folder: Path, again: Path, recorded: str) -> tuple[bool, str]:
    """Whether a figure and its scores are, within the tolerances, those in ``folder``."""
    new = read_image(again / f"{name}.png")
    if not (folder / f"{name}.png").exists():
        same = pixel_hash([new]) == recorded
        return same, f"{name}.png is missing; the pixels have {'its' if same else 'another'} hash"
    old = read_image(folder / f"{name}.png")
    if old.shape != new.shape:
        return False, f"it is {size_text(new.shape)}, and was {size_text(old.shape)}"
    change = np.atleast_3d(np.abs(new.astype(np.int16) - old)).max(axis=2)
    share = np.mean(change > LEVEL_TOLERANCE)
    detail = f"{100 * share:.3g}% of the pixels differ" if change.any() else "the same pixels"
    if share <= SHARE_TOLERANCE and change.mean() > 1:  # a change that is faint but everywhere
        return False, f"the pixels differ by {change.mean():.1f} levels on average"
    scores = [read_json(file) for p in (folder, again) if (file := p / f"{name}.json").exists()]
    if len(scores) == 2 and (moved := _moved_score(scores[0], scores[1])):
        return False, f"{detail}, and {moved}"
    return bool(share <= SHARE_TOLERANCE), detail


def _moved_score(old: Any, new: Any, place: str = "") -> str:
    """Words on the first score that is not within the tolerance, or nothing."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        moved = (_moved_score(old.get(k), new.get(k), f"{place} {k}") for k in old | new)
        return next(filter(None, moved), "")
    before, now = json.dumps(old), json.dumps(new)
    numbers = isinstance(old, int | float) and isinstance(new, int | float)
    near = numbers and math.isclose(old, new, rel_tol=SCORE_TOLERANCE, abs_tol=SCORE_TOLERANCE)
    return "" if near or before == now else f"the score{place} is {now}, and was {before}"


def _changed_packages(run: Record) -> str:
    now = package_versions()
    changed = [f"{k} {v} is now {now[k]}" for k, v in run["packages"].items() if now.get(k, v) != v]
    return f" ({', '.join(changed)})" if changed else ""
