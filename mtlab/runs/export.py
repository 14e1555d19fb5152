"""The work of ``mtlab export``: the notebooks, run and written as static HTML."""

import html
import posixpath
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from typing import Any

import cv2

from mtlab.io.files import drafts_in
from mtlab.numerics.checks import check_choice
from mtlab.runs.lab import START, bundled_notebooks
from mtlab.runs.notebook import NotebookError, NotebookRunner
from mtlab.runs.output import OutputFolder, file_hashes
from mtlab.runs.record import describe_run, new_record

_WIDGET = "application/vnd.jupyter.widget-view+json"
# A Markdown link to a local notebook: its text, its path without the suffix, and its anchor.
_LINK = re.compile(r"\[([^\]]*)\]\(([^():\s]+)\.ipynb(#[^()\s]*)?\)")
_FORMULA = re.compile(r"(\$\$?)([^$<>]+)\1")
_DISPLAY = {"$": "inline", "$$": "block"}
# A class may have no network, so formulas become MathML and the pages fetch no script.
_TEMPLATE = """{% extends "index.html.j2" %}
{% block html_head_js %}{% endblock %}
{% block html_head_js_mathjax %}{% endblock %}
{% block html_head_js_mermaidjs %}{% endblock %}
{% block extra_css %}<style>
main { max-width: 64em; margin: auto; } math { font-size: 115%; } details { margin-bottom: 1em; }
</style>{% endblock %}
{% block markdowncell %}{% filter mathml %}{{ super() }}{% endfilter %}{% endblock %}
"""


def export_notebooks(
    names: Sequence[str], folder: Path, report: Callable[[str, str], object]
) -> list[str]:
    """Write a page for each named notebook, or for all, and give the names of those that failed.

    ``report`` is called with each name and its error, or "". If any fails, nothing is written.
    """
    known = {name.removesuffix(".ipynb"): path for name, path in bundled_notebooks().items()}
    chosen = {name: known[check_choice(name, known, "notebook")] for name in names or known}
    pattern = "|".join(f"{re.escape(name)}\\.html" for name in [*known, "index"])
    output = OutputFolder(folder.absolute(), "export", pattern)
    output.replaceable()
    with drafts_in(output.path) as drafts:
        failed = write_pages(chosen, drafts, report)
        if not failed:
            run = describe_run({"names": list(chosen)}, {}, "", file_hashes(drafts))
            output.publish(drafts, new_record("export", run))
    return failed


def write_pages(
    notebooks: Mapping[str, Path], folder: Path, report: Callable[[str, str], object]
) -> list[str]:
    """Run notebooks side by side, explorers included, and write each as ``folder``/NAME.html."""
    import nbformat

    runner, failed = NotebookRunner(), []

    def run(name: str, scratch: Path) -> Any:
        document = nbformat.read(notebooks[name], as_version=4)
        for cell in document.cells:  # the runner would stop at this tag
            cell.metadata.tags = [tag for tag in cell.metadata.get("tags", ()) if tag != "explorer"]
        copy = scratch / name.replace("/", "-")
        nbformat.write(document, copy)
        runner.run(copy, {}, copy)
        return nbformat.read(copy, as_version=4)

    # Kernels start in the working folder, and what the notebooks save there is not wanted.
    with (
        tempfile.TemporaryDirectory(prefix="mtlab-") as scratch,
        tempfile.TemporaryDirectory(prefix="mtlab-") as workplace,
        chdir(workplace),
        ThreadPoolExecutor(cv2.getNumberOfCPUs()) as pool,
    ):
        try:
            runs = {name: pool.submit(run, name, Path(scratch)) for name in notebooks}
            for name, future in runs.items():
                try:
                    page = _page(future.result(), name, notebooks)
                except NotebookError as error:
                    failed.append(name)
                    report(name, str(error))
                    continue
                for copy in (name, "index") if f"{name}.ipynb" == START else (name,):
                    (folder / copy).parent.mkdir(parents=True, exist_ok=True)
                    (folder / f"{copy}.html").write_text(page, encoding="utf-8")
                report(name, "")
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            runner.stop()
    return failed


def _page(document: Any, name: str, exported: Mapping[str, Path]) -> str:
    from nbconvert import HTMLExporter

    def relink(link: re.Match[str]) -> str:
        text, target, anchor = link.groups("")
        is_page = posixpath.normpath(posixpath.join(posixpath.dirname(name), target)) in exported
        return f"[{text}]({target}.html{anchor})" if is_page else text

    # A widget needs a kernel; the static picture that follows each one stays.
    document.metadata.pop("widgets", None)
    for cell in document.cells:
        if cell.cell_type == "markdown":
            cell.source = _LINK.sub(relink, cell.source)
        elif cell.cell_type == "code":
            cell.metadata.setdefault("alt", "What the code above draws")
            cell.outputs = [out for out in cell.outputs if _WIDGET not in out.get("data", ())]
    title = re.match(r"# (.+)", document.cells[0].source)
    resources = {"metadata": {"name": title[1] if title else name}}
    exporter = HTMLExporter(
        raw_template=_TEMPLATE,
        filters={"mathml": _with_mathml},
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )
    return exporter.from_notebook_node(document, resources)[0]


def _with_mathml(text: str) -> str:
    from latex2mathml.converter import convert

    def typeset(formula: re.Match[str]) -> str:
        return convert(html.unescape(formula[2]), display=_DISPLAY[formula[1]])

    return _FORMULA.sub(typeset, text)
