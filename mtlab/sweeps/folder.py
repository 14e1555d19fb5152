"""A sweep's folder: each run as it ends, and at last the table and its plot."""

import functools
import shutil
from pathlib import Path
from typing import TYPE_CHECKING

from mtlab.io.files import drafts_in, read_json, write_json
from mtlab.numerics.checks import InputError
from mtlab.runs.output import OutputFolder, file_hashes
from mtlab.runs.record import Record, describe_run, new_record
from mtlab.runs.tables import as_text
from mtlab.sweeps.reads import state
from mtlab.sweeps.worker import Report

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

_FORMAT = {"format": "mtlab.sweep-run", "version": 1}


class SweepFolder:
    """Holds runs/KEY.json, a notebook's files in runs/KEY/, table.csv, plot.png and run.json."""

    def __init__(self, path: Path) -> None:
        self.path, self._runs = path, path / "runs"
        self._output = OutputFolder(path, "sweep", r"table\.csv|plot\.png")
        self._output.replaceable()
        self._state = functools.cache(state)  # many runs read the same files
        with drafts_in(self._runs):  # a folder that cannot be written fails before the work
            pass

    def finished(self, key: str) -> Report | None:
        """The report of an earlier run that succeeded, if what it read is unchanged."""
        try:
            kept = read_json(self._runs / f"{key}.json")
            report = Report(kept["status"], float(kept["seconds"]), dict(kept["scores"]))
            if any(self._state(name) != then for name, then in dict(kept["read"]).items()):
                return None
        except (InputError, KeyError, TypeError, ValueError):  # not there, or damaged: run again
            return None
        return report if report.status == "done" and _FORMAT.items() <= kept.items() else None

    def keep(self, key: str, settings: Record, report: Report) -> None:
        """Store a run. Its JSON file comes last, so it exists only for a complete run."""
        self._runs.mkdir(parents=True, exist_ok=True)
        if report.files:
            with drafts_in(self._runs) as drafts:
                for name, content in report.files.items():
                    (drafts / key / name).parent.mkdir(parents=True, exist_ok=True)
                    (drafts / key / name).write_bytes(content)
                shutil.rmtree(self._runs / key, ignore_errors=True)
                (drafts / key).rename(self._runs / key)
        outcome = {name: getattr(report, name) for name in ("status", "error", "seconds", "scores")}
        outcome["read"] = {name: now for name in report.read if (now := self._state(name))}
        write_json(self._runs / f"{key}.json", _FORMAT | {"settings": settings} | outcome)

    def publish(
        self, table: "pd.DataFrame", plot: "Figure | None", parameters: Record, inputs: Record
    ) -> None:
        """Replace the table, the plot and the record."""
        with drafts_in(self.path) as drafts:
            cells = table.map(as_text).rename(columns=as_text)
            cells.to_csv(drafts / "table.csv", index=False, errors="backslashreplace")
            if plot:
                plot.savefig(drafts / "plot.png", dpi=200)
            files = file_hashes(drafts)
            run = describe_run(parameters, inputs, files["table.csv"], files)
            self._output.publish(drafts, new_record("sweep", run))
