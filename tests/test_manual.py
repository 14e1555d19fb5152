"""The examples in the manual run, and its links and the public names are in order."""

import inspect
import re
from pathlib import Path

import pytest

import mtlab

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PYTHON_BLOCK = re.compile(r"^( *)```python\n(.*?)^\1```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```python" in text_of(p)], ids=lambda p: p.name
)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for _, block in PYTHON_BLOCK.findall(text_of(page)):
        exec(compile(inspect.cleandoc("\n" + block), page.name, "exec"), names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", text_of(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    listed = text_of(ROOT / "README.md") + text_of(ROOT / "docs/benchmarks.md")
    assert [page.name for page in PAGES[1:] if f"{page.name})" not in listed] == []


def test_public_functions_document_their_parameters():
    missing = []
    for name in mtlab.__all__:
        item = getattr(mtlab, name)
        members = [getattr(item, n) for n in item.__all__] if inspect.ismodule(item) else [item]
        for member in filter(lambda m: inspect.isfunction(m) or inspect.isclass(m), members):
            assert inspect.getdoc(member), member
            if inspect.isfunction(member):
                words = set(re.findall(r"\w+", inspect.getdoc(member)))
                undocumented = set(inspect.signature(member).parameters) - words
                missing += [f"{member.__name__}({parameter})" for parameter in undocumented]
    assert missing == []
