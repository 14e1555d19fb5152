"""The work of ``mtlab export``: the notebooks, run and written as static HTML."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import nbformat

from mtlab.io.files import drafts_in
from mtlab.numerics.checks import check_choice
from mtlab.numerics.threads import as_finished
from mtlab.runs.lab import START, bundled_notebooks
from mtlab.runs.notebook import NotebookError, NotebookRunner
from mtlab.runs.output import OutputFolder, file_hashes
from mtlab.runs.pages.site import FONT_FILES, write_site
from mtlab.runs.record import describe_run, new_record
from mtlab.scenes import bundled_folder

Report = Callable[[str, str], object]


def export_notebooks(names: Sequence[str], folder: Path, report: Report) -> list[str]:
    """Write a page for each named notebook, or for all, and give the names of those that failed.

    ``report`` is called with each name and its error, or "". If any fails, nothing is written.
    """
    known = reading_order()
    wanted = {check_choice(name.removesuffix(".ipynb"), known, "notebook") for name in names}
    chosen = {name: path for name, path in known.items() if name in wanted or not wanted}
    files = [*(f"{name}.html" for name in [*known, "index"]), *FONT_FILES]
    output = OutputFolder(folder.absolute(), "export", "|".join(map(re.escape, files)))
    output.replaceable()
    with drafts_in(output.path) as drafts:
        documents = run_notebooks(chosen, report)
        if len(documents) == len(chosen):
            write_site(documents, Path(START).stem, drafts)
            run = describe_run({"names": list(chosen)}, {}, "", file_hashes(drafts))
            output.publish(drafts, new_record("export", run))
    return [name for name in chosen if name not in documents]


def reading_order() -> dict[str, Path]:
    """The bundled notebooks by name: the start page, then the others as it lists them."""
    notebooks = bundled_notebooks()
    listed = re.findall(r"\]\(([\w-]+\.ipynb)", notebooks[START].read_text(encoding="utf-8"))
    return {Path(n).stem: notebooks[n] for n in [START, *listed, *notebooks] if n in notebooks}


def run_notebooks(notebooks: Mapping[str, Path], report: Report) -> dict[str, Any]:
    """Run notebooks side by side, explorers included, and give those that did not fail."""
    runner = NotebookRunner()
    documents: dict[str, Any] = {}

    def run(name: str) -> tuple[str, str]:
        try:
            documents[name] = _run(runner, notebooks[name], Path(scratch, name))
        except NotebookError as error:
            return name, str(error)
        return name, ""

    with (
        tempfile.TemporaryDirectory(prefix="mtlab-") as scratch,
        closing(as_finished(run, notebooks, runner.stop)) as finished,
    ):
        for name, error in finished:
            report(name, error)
    return {name: documents[name] for name in notebooks if name in documents}


def _run(runner: NotebookRunner, notebook: Path, folder: Path) -> Any:
    """Run a notebook to its end in a new folder, which takes whatever it saves."""
    folder.mkdir()
    runner.run(notebook, {}, executed := folder / notebook.name, cwd=folder, explorers=True)
    text = executed.read_text(encoding="utf-8")
    # This machine's folders mean nothing to a reader, and may hold the user's name.
    for place in (folder.resolve(), folder, bundled_folder("data").parent):
        text = text.replace(json.dumps(f"{place}{os.sep}", ensure_ascii=False)[1:-1], "")
    return nbformat.reads(text, as_version=4)
