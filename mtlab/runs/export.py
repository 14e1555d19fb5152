"""The work of ``mtlab export``: the notebooks, run and written as static HTML."""

import json
import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

import nbformat

from mtlab.io.files import drafts_in
from mtlab.numerics.checks import check_choice
from mtlab.numerics.threads import thread_count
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
    runner, documents = NotebookRunner(), {}
    with (
        tempfile.TemporaryDirectory(prefix="mtlab-") as scratch,
        ThreadPoolExecutor(thread_count()) as pool,
    ):
        try:
            runs = {
                name: pool.submit(_run, runner, path, Path(scratch, name))
                for name, path in notebooks.items()
            }
            for name, future in runs.items():
                while not future.done():
                    wait([future], 0.2)  # on Windows, Ctrl-C cannot end a wait without a limit
                try:
                    documents[name] = future.result()
                except NotebookError as error:
                    report(name, str(error))
                else:
                    report(name, "")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()
    return documents


def _run(runner: NotebookRunner, notebook: Path, folder: Path) -> Any:
    """Run a notebook to its end in a new folder, which takes whatever it saves."""
    document = nbformat.read(notebook, as_version=4)
    tags = [cell.metadata.pop("tags", []) for cell in document.cells]  # a run stops at "explorer"
    folder.mkdir()
    copy = folder / notebook.name
    nbformat.write(document, copy)
    runner.run(copy, {}, copy, cwd=folder)
    text = copy.read_text(encoding="utf-8")
    # This machine's folders mean nothing to a reader, and may hold the user's name.
    for place in (folder.resolve(), folder, bundled_folder("data").parent):
        text = text.replace(json.dumps(f"{place}{os.sep}", ensure_ascii=False)[1:-1], "")
    document = nbformat.reads(text, as_version=4)
    for cell, own in zip(document.cells, tags, strict=True):
        cell.metadata.tags = own
    return document
