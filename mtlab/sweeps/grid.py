"""Running a function or a notebook over a grid of parameters and many clips."""

import dataclasses
import itertools
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle
import numpy as np

from mtlab import scenes
from mtlab.io.files import PathLike, existing_path, local_path
from mtlab.io.folders import picture_files
from mtlab.numerics.checks import InputError, check_choice
from mtlab.runs.record import describe_inputs, input_hash, plain
from mtlab.sweeps.dispatch import Dispatcher
from mtlab.sweeps.fingerprint import fingerprint, package_fingerprint
from mtlab.sweeps.folder import SweepFolder
from mtlab.sweeps.targets import find_target
from mtlab.sweeps.worker import Report, Task

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

MAX_RUNS = 100_000
_OWN_COLUMNS = ("status", "error", "seconds", "run")


@dataclass(frozen=True, eq=False)
class Sweep:
    """What `sweep` found.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each run, in the order of the grid: ``clip``, the parameters, the scores,
        ``status`` ("done", "failed" or "timed out"), ``error``, ``seconds`` and the key ``run``.
    parameters, scores : tuple of str
        The columns that were set, and those of numbers that the runs gave.
    reused : int
        How many runs were kept from before.
    """

    table: "pd.DataFrame" = field(repr=False)
    parameters: tuple[str, ...]
    scores: tuple[str, ...]
    reused: int

    @property
    def failures(self) -> "pd.DataFrame":
        """The rows of the runs that failed or timed out."""
        return self.table[self.table["status"] != "done"]

    def plot(self, score: str | None = None, against: Sequence[str] = ()) -> "Figure":
        """Plot a score against one parameter, or against two as a map.

        Parameters
        ----------
        score : str, optional
            By default the first.
        against : sequence of str, optional
            By default the first two parameters that vary; ``clip`` and ``seed`` only if no other
            does. The score is averaged over the rest.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from mtlab.sweeps.plot import plot_scores

        if not self.scores:
            raise InputError("no run gave a number to plot; see the table's column 'error'")
        varied = [name for name in self.parameters if self.table[name].map(str).nunique() > 1]
        chosen = [name for name in varied if name not in ("clip", "seed")]
        given = [against] if isinstance(against, str) else against
        axes = [check_choice(name, self.parameters, "parameter") for name in given]
        axes = axes or (chosen or varied or list(self.parameters))[:2]
        if len(axes) > 2:
            raise InputError(f"a plot shows one or two parameters, not {len(axes)}")
        return plot_scores(
            self.table, axes, check_choice(score or self.scores[0], self.scores, "score")
        )

    def _repr_html_(self) -> str | None:
        return self.table._repr_html_()


def sweep(
    target: Callable[..., Any] | PathLike,
    grid: Mapping[str, Any] | None = None,
    clips: Iterable[PathLike] | None = None,
    *,
    folder: PathLike | None = None,
    workers: int | None = None,
    client: Any = None,
    timeout: float | None = None,
    score: str | None = None,
) -> Sweep:
    """Run a function or a notebook for each clip and each combination of parameters.

    Runs go side by side in other processes. One that fails, crashes or times out is recorded in
    the table, and the others finish.

    Parameters
    ----------
    target : callable, str or Path
        A function ``target(clip, **parameters)`` that returns a number, a dict of scores or the
        table of `score`; also as "file.py:name". Or a notebook, by its path or its figure's name,
        which gets the clip as ``source`` and writes its scores as JSON into ``output_dir``.
    grid : mapping of str to a list of values
        A single value is passed to every run.
    clips : iterable of str or Path, optional
        Files, or names of bundled scenes. Without them the function gets only the parameters.
    folder : str or Path, optional
        Keeps each run as it ends, and table.csv and plot.png. A later sweep there reuses each run
        that succeeded, unless its code, its parameters or a file that it read has changed.
    workers : int, optional
        How many local processes; by default one for each core.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address, to run on instead.
    timeout : float, optional
        The seconds after which a run is ended.
    score : str, optional
        The score that plot.png shows; by default the first.

    Returns
    -------
    Sweep
        With a pandas ``table``, its ``failures`` and ``plot()``.

    Examples
    --------
    >>> found = sweep(lambda x, y: x * y, {"x": [1, 2], "y": [10, 100]})
    >>> found.table["score"].tolist()
    [10, 100, 20, 200]
    """
    dispatcher = Dispatcher(workers, client, timeout)
    runnable, values = find_target(target), _checked_grid(grid or {}, clips)
    runnable.check([name for name in values if clips is None or name != "clip"], clips is not None)
    store = None if folder is None else SweepFolder(local_path(folder))
    rows = [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]
    files = _files_among(values)
    hashes = {text: input_hash(path) for text, path in files.items()}
    code = fingerprint([runnable.identity, package_fingerprint()])
    keys = [
        fingerprint([code, [(k, v, hashes.get(str(v))) for k, v in sorted(row.items())]])[:16]
        for row in rows
    ]
    settings = dict(zip(keys, rows, strict=True))
    reports = {key: kept for key in settings if store and (kept := store.finished(key))}
    reused = sum(key in reports for key in keys)

    def task(key: str) -> Task:
        parameters = dict(settings[key])
        clip = None if clips is None else parameters.pop("clip")
        clip = str(files[clip].absolute()) if clip in files else clip
        try:
            return Task(cloudpickle.dumps(runnable.bind(clip, parameters)), runnable.import_path)
        except Exception as error:
            raise InputError(f"the function cannot be sent to another process: {error}") from error

    def done(key: str, report: Report) -> None:
        if store:
            store.keep(key, _jsonable(settings[key]), report)
        reports[key] = dataclasses.replace(report, files={})

    dispatcher.run([key for key in settings if key not in reports], task, done)
    found = _tabulate(rows, keys, reports, reused)
    if store:
        name = getattr(target, "__name__", str(target))
        described = {"target": name, "grid": _jsonable(values), "timeout": timeout}
        inputs = describe_inputs(files, store.path)
        store.publish(found.table, found.plot(score) if found.scores else None, described, inputs)
    return found


def _checked_grid(grid: Mapping[str, Any], clips: Any) -> dict[str, list[Any]]:
    """The values of each column that the sweep sets, the clips first."""
    if not isinstance(grid, Mapping):
        raise InputError("the grid must be a dict of each parameter's values")
    for name in grid:
        if not isinstance(name, str) or name in (*_OWN_COLUMNS, *["clip"] * (clips is not None)):
            raise InputError(f"a parameter cannot be called {name!r}: the table needs that name")
    values = {name: _listed(given) for name, given in grid.items()}
    if clips is not None:
        values = {"clip": [_checked_clip(clip) for clip in _listed(clips)], **values}
    if not values:
        raise InputError("there is nothing to sweep over: give parameters or clips")
    if empty := [name for name, listed in values.items() if not listed]:
        raise InputError(f"there are no values for {empty[0]!r}")
    if math.prod(map(len, values.values())) > MAX_RUNS:
        raise InputError(f"the grid is above the limit of {MAX_RUNS:,} runs")
    return values


def _listed(given: Any) -> list[Any]:
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return [given]
    listed = itertools.islice(given, MAX_RUNS + 1)
    return [value.item() if isinstance(value, np.generic) else value for value in listed]


def _checked_clip(clip: PathLike) -> str:
    if not (isinstance(clip, str) and clip in scenes.NAMES):
        existing_path(clip)
    return os.fspath(clip)


def _files_among(values: Mapping[str, list[Any]]) -> dict[str, Path]:
    """The clips, and other values that name a file or pictures, whose content is part of a key."""
    files = {}
    for name, listed in values.items():
        for value in listed:
            if isinstance(value, str | os.PathLike) and value not in scenes.NAMES:
                with suppress(OSError, RuntimeError, InputError):  # text that cannot be a path
                    path = local_path(value)
                    is_clip = name in ("clip", "source")
                    if path.is_file() or (path.is_dir() and (is_clip or picture_files(path))):
                        files[str(value)] = path
    return files


def _jsonable(settings: Mapping[str, Any]) -> dict[str, Any]:
    return json.loads(json.dumps(plain(settings), default=repr, skipkeys=True))


def _tabulate(
    rows: list[dict[str, Any]], keys: list[str], reports: Mapping[str, Report], reused: int
) -> Sweep:
    import pandas as pd

    settings, ordered = pd.DataFrame(rows), [reports[key] for key in keys]
    scores = pd.DataFrame([report.scores for report in ordered], index=settings.index)
    taken = {*settings, *_OWN_COLUMNS}
    scores = scores.rename(columns=lambda name: f"result.{name}" if name in taken else name)
    ends = [(r.status, r.error, round(r.seconds, 3), k) for r, k in zip(ordered, keys, strict=True)]
    table = pd.concat([settings, scores, pd.DataFrame(ends, columns=_OWN_COLUMNS)], axis=1)
    return Sweep(table, tuple(settings), tuple(scores.select_dtypes(["number", "bool"])), reused)
