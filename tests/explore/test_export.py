import re

import nbformat
import pytest

from mtlab.cli import main
from mtlab.runs.export import write_pages

NAMES = ["start", "lesson-4-graph-cuts", "fountain"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["export", *NAMES, "-o", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_each_notebook_becomes_a_page_whose_links_and_pictures_work(site, name):
    page = (site / name).with_suffix(".html").read_text(encoding="utf-8")
    body = page.partition("<body")[2]
    for target in re.findall(r'(?:href|src)="(?!https?:|data:|#)([^"#]*)', body):
        assert (site / target).is_file(), target
    assert "<script" not in page
    assert "jupyter.widget" not in body
    assert "application/vnd.jupyter.stderr" not in body
    if name != "start":
        assert "data:image/png" in body.rpartition(">explore<")[2]
        assert "<math" in body and "$" not in body


def test_the_index_links_to_the_pages_that_were_written(site):
    index = (site / "index.html").read_text(encoding="utf-8")
    assert re.findall(r'href="([\w-]+)\.html"', index) == NAMES[1:]


def test_a_page_of_the_users_own_is_not_replaced(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["export", "start", "-o", str(tmp_path)]) == 2
    assert "index.html" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"


def test_an_error_inside_a_widget_fails_a_headless_run(tmp_path):
    cell = nbformat.v4.new_code_cell(
        "import mtlab\nmtlab.explore.motion(n_frames=2).controls['window'].value = 4",
        metadata={"tags": ["explorer"]},
    )
    nbformat.write(nbformat.v4.new_notebook(cells=[cell]), tmp_path / "bad.ipynb")
    errors = {}
    assert write_pages({"bad": tmp_path / "bad.ipynb"}, tmp_path, errors.__setitem__) == ["bad"]
    assert errors == {"bad": "window must be odd, not 4"}
    assert not (tmp_path / "bad.html").exists()
