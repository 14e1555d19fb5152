"""`mtlab export`, and its pages as Chromium draws them."""

import re
import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from mtlab.cli import main
from mtlab.runs.export import reading_order, run_notebooks
from mtlab.runs.pages.site import write_site

NAMES = ["start", "lesson-3-partition-function", "lesson-4-graph-cuts"]
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


def page_of(folder, name):
    return BeautifulSoup((folder / f"{name}.html").read_text(encoding="utf-8"), "html.parser")


def notebook_of(*cells):
    return new_notebook(cells=[new_markdown_cell(c) if isinstance(c, str) else c for c in cells])


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["export", *reversed(NAMES), "-o", str(folder)]) == 0
    return folder


@pytest.mark.parametrize("name", NAMES)
def test_each_notebook_becomes_a_page_whose_links_and_pictures_work(site, name):
    page = page_of(site, name)
    for link in page.select("a[href]:not([href^='#'])"):
        assert (site / link["href"]).is_file(), link
    assert not page.script and "jupyter.widget" not in str(page.body)
    assert page.img and all(len(picture["alt"].split()) > 10 for picture in page("img"))
    if name != "start":
        assert "explorer:" in page("img")[-1]["alt"]
        assert page.math and "$" not in page.body.text


def test_pages_lead_back_and_on_in_the_start_pages_order(site):
    def links(name):
        return {link["rel"][0]: link["href"] for link in page_of(site, name).nav("a")}

    start, first, last = (f"{name}.html" for name in NAMES)
    assert links("index") == {"next": first}
    assert links(NAMES[1]) == {"prev": start, "index": "index.html", "next": last}
    assert links(NAMES[2]) == {"prev": first, "index": "index.html"}
    assert [link["href"] for link in page_of(site, "index").table("a")] == [first, last]


def test_without_the_start_page_the_index_lists_the_pages(tmp_path):
    write_site({"b": notebook_of("# 2. Second"), "a": notebook_of("No title")}, "start", tmp_path)
    links = [(link.text, link["href"]) for link in page_of(tmp_path, "index").ul("a")]
    assert links == [("2. Second", "b.html"), ("a", "a.html")]


def test_progress_is_left_out_and_text_stays_text(tmp_path):
    words = 'a "quoted" <b>word</b> & more'
    outputs = [
        new_output("stream", name="stderr", text="\r 50%|#####"),
        new_output("stream", name="stdout", text="24 runs"),
        new_output("display_data", {"image/png": ""}, metadata={"image/png": {"alt": words}}),
        new_output("display_data", {"image/png": ""}),
    ]
    cells = "# Title\n## The map\n`$HOME/$USER [a](a.ipynb)` $a<b$", new_code_cell(outputs=outputs)
    write_site({"a": notebook_of(*cells)}, "start", tmp_path)
    page = page_of(tmp_path, "a")
    assert "24 runs" in page.body.text and "50%" not in page.body.text
    assert [picture["alt"] for picture in page("img")] == [words, "The figure of “The map”"]
    assert (page.code.text, page.math.text) == ("$HOME/$USER [a](a.ipynb)", "a<b")


def test_a_page_of_the_users_own_is_not_replaced(tmp_path, capsys):
    (tmp_path / "index.html").write_text("mine")
    assert main(["export", "start", "-o", str(tmp_path)]) == 2
    assert "index.html" in capsys.readouterr().err
    assert (tmp_path / "index.html").read_text() == "mine"


def test_notebooks_run_in_folders_of_their_own_and_a_widgets_error_fails_one(tmp_path, monkeypatch):
    bad = "import mtlab\nmtlab.explore.motion(n_frames=2).controls['window'].value = 4"
    cells = {
        "bad": new_code_cell(bad, metadata={"tags": ["explorer"]}),
        "good": new_code_cell("import os\nprint(open(os.path.abspath('saved.txt'), 'x').name)"),
    }
    for name, cell in cells.items():
        nbformat.write(notebook_of(cell), tmp_path / f"{name}.ipynb")
    monkeypatch.chdir(tmp_path)
    reports = []
    done = run_notebooks(
        {name: tmp_path / f"{name}.ipynb" for name in cells},
        lambda *report: reports.append((*report, tmp_path.samefile("."))),
    )
    assert sorted(reports) == [("bad", "window must be odd, not 4", True), ("good", "", True)]
    assert list(done) == ["good"] and not (tmp_path / "saved.txt").exists()
    assert done["good"].cells[0].outputs[0].text == "saved.txt\n"


@pytest.fixture(scope="module")
def browse(tmp_path_factory):
    """Gives a function that makes a page of Markdown cells, and opens it without a network."""
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    from playwright.sync_api import sync_playwright

    def visit(*cells):
        folder = tmp_path_factory.mktemp("page")
        write_site({"start": notebook_of(*cells)}, "start", folder)
        page.goto((folder / "index.html").as_uri())
        assert (
            page.evaluate("document.fonts.ready.then((fonts) => [...fonts][0].status)") == "loaded"
        )
        return page

    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=flags)
        page = browser.new_page(offline=True)
        yield visit
        browser.close()


@pytest.mark.parametrize(
    ("styled", "plain"),
    [
        (r"\mathbf x", "x"),
        (r"\mathcal N", "N"),
        (r"\mathcal L", "L"),
        (r"\boldsymbol\phi", r"\phi"),
    ],
)
def test_chromium_draws_bold_and_script_letters_unlike_plain_ones(browse, styled, plain):
    first, second = browse(f"${styled}$", f"${plain}$").locator("math").all()
    assert first.screenshot() != second.screenshot()
    assert ord(first.text_content()) > 0x2100


def test_chromium_spaces_functions_and_signs_and_stretches_brackets(browse):
    page = browse(r"$12 \log p$", r"$\log(p)$", r"$$\left[ \frac{a}{b} \right]$$", "$a - b = -c$")

    def boxes(formula):
        return [
            part.bounding_box() for part in page.locator(f"math >> nth={formula} >> mrow > *").all()
        ]

    def gap(left, right):
        return right["x"] - left["x"] - left["width"]

    number, _, log, _, p = boxes(0)
    assert gap(number, log) > 2 and gap(log, p) > 2
    assert gap(*boxes(1)[:2]) < 1
    bracket, fraction = boxes(2)[1:3]
    assert bracket["height"] > 0.85 * fraction["height"]
    _, minus, b, _, sign, c = boxes(3)
    assert c["x"] - sign["x"] < b["x"] - minus["x"] - 2


def test_chromium_draws_every_formula_of_the_bundled_notebooks(browse):
    notebooks = [nbformat.read(path, as_version=4) for path in reading_order().values()]
    texts = [c.source for each in notebooks for c in each.cells if c.cell_type == "markdown"]
    page = browse(*(text.replace("<details>", "<details open>") for text in texts))
    assert "$" not in re.sub(r"\$\w+", "", page.inner_text("main")) and page.locator("math").count()
    faulty = page.evaluate(
        """() => [...document.querySelectorAll("math")].filter((formula) =>
            formula.textContent.includes("\\\\")
            || formula.querySelector("merror, [mathvariant]:not([mathvariant=normal])")
            || formula.getBoundingClientRect().height < 5
            || formula.scrollWidth > formula.parentElement.clientWidth
        ).map((formula) => formula.getAttribute("alttext"))"""
    )
    assert not faulty
