"""A folder of linked pages, made from notebooks that have run."""

import html
import re
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbconvert import HTMLExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from mtlab.runs.pages.mathml import mathml

FONT_FILES = ("stix-two-math.woff2", "stix-two-math-license.txt")

_HERE = Path(__file__).parent
_WIDGET = "application/vnd.jupyter.widget-view+json"
_NOTEBOOK_LINK = re.compile(r"([\w-]+)\.ipynb(#.*)?")
_HEADING = re.compile(r"^#+ (.+)", re.MULTILINE)


def write_site(documents: Mapping[str, Any], start: str, folder: Path) -> None:
    """Write NAME.html for each notebook, with links in the given order, and index.html.

    The index is the notebook named ``start`` or, without it, a list of the pages.
    """
    titles = {name: _title(document, name) for name, document in documents.items()}
    exporter = HTMLExporter(
        raw_template=(_HERE / "page.html.j2").read_text(encoding="utf-8"),
        filters={
            "markdown2html": MarkdownWithMath(renderer=_Renderer(documents)).render,
            "with_alt": _with_alt,
        },
        exclude_input_prompt=True,
        exclude_output_prompt=True,
    )

    def write(name: str, document: Any, links: Mapping[str, tuple[str, str]]) -> None:
        title = _title(document, name)
        resources = {"metadata": {"name": title}, "links": links, "font": FONT_FILES[0]}
        page = exporter.from_notebook_node(_static(document, title), resources)[0]
        (folder / f"{name}.html").write_text(page, encoding="utf-8")

    for name, document in documents.items():
        write(name, document, _links(name, start, titles))
    if start in documents:
        shutil.copyfile(folder / f"{start}.html", folder / "index.html")
    else:
        entries = "".join(f"\n- [{title}]({name}.ipynb)" for name, title in titles.items())
        contents = nbformat.v4.new_markdown_cell(f"# mtlab\n{entries}")
        write("index", nbformat.v4.new_notebook(cells=[contents]), {})
    for name in FONT_FILES:
        shutil.copyfile(_HERE / name, folder / name)


class _Renderer(IPythonRenderer):
    """Typesets formulas, and leads a link to a notebook to its page, if it has one."""

    def __init__(self, pages: Collection[str]) -> None:
        super().__init__(escape=False)
        self._pages = pages

    def inline_math(self, body: str) -> str:
        return mathml(body)

    def block_math(self, body: str) -> str:
        return mathml(body, "block")

    def link(self, text: str, url: str, title: str | None = None) -> str:
        if notebook := _NOTEBOOK_LINK.fullmatch(url):
            name, anchor = notebook.groups("")
            if name not in self._pages:
                return text
            url = f"{name}.html{anchor}"
        return super().link(text, url, title)


def _title(document: Any, name: str) -> str:
    first = document.cells[0]
    heading = first.cell_type == "markdown" and _HEADING.match(first.source)
    return heading[1] if heading else name


def _links(name: str, start: str, titles: Mapping[str, str]) -> dict[str, tuple[str, str]]:
    """The address and text of a page's links, by their relation to it."""
    order, links = list(titles), {}
    place = order.index(name)
    if place:
        links["prev"] = f"{order[place - 1]}.html", f"← {titles[order[place - 1]]}"
    if name != start:
        links["index"] = "index.html", "Contents"
    if place + 1 < len(order):
        links["next"] = f"{order[place + 1]}.html", f"{titles[order[place + 1]]} →"
    return links


def _static(document: Any, title: str) -> Any:
    """The notebook without what needs a kernel, and with a description of each picture."""
    document.metadata.pop("widgets", None)
    document.cells = [c for c in document.cells if "navigation" not in c.metadata.get("tags", ())]
    section = title
    for cell in document.cells:
        if cell.cell_type == "markdown":
            section = [section, *_HEADING.findall(cell.source)][-1]
        elif cell.cell_type == "code":
            # A picture follows each widget and stands in for it. Progress bars go to stderr.
            cell.outputs = [
                output
                for output in cell.outputs
                if _WIDGET not in output.get("data", ()) and output.get("name") != "stderr"
            ]
            for output in cell.outputs:
                if "data" in output:
                    output.metadata["alt"] = _description(cell, output, section)
    return document


def _description(cell: Any, output: Any, section: str) -> str:
    """The author's words, or those that came with the picture, or at least its place."""
    own = [output.metadata.get(kind, {}).get("alt") for kind in output.data]
    kind = "explorer" if "explorer" in cell.metadata.get("tags", ()) else "figure"
    return next(filter(None, [cell.metadata.get("alt"), *own]), f"The {kind} of “{section}”")


def _with_alt(picture: str, description: str) -> str:
    return picture.replace("<img ", f'<img alt="{html.escape(description)}" ', 1)
