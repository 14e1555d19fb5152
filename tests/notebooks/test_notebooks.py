"""Every notebook runs without an error, inside its widgets too, and the start page leads to it."""

import re

import nbformat
import pytest
from nbclient.exceptions import CellExecutionError

from mtlab import scenes
from mtlab.runs.figures import FIGURES

FOLDER = scenes.bundled_folder("notebooks")
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb"))
TESTED_APART = ("lesson-", "from-clip-to-numbers", *FIGURES)
OTHERS = [name for name in NAMES if not name.startswith(TESTED_APART)]

CLAIMS = {
    "start": ["fountain.score(labels)['iou'] > 0.8", "0.7 < masks[-1].sum() / masks[0].sum() < 2"],
    "your-own-footage": [
        "np.array_equal(mtlab.read_video(folder / 'masks') > 0, explorer.result.masks > 0)",
        "any(texture_folder.iterdir())",
    ],
    "your-own-method": [
        "scores.loc['ours', 'trees'] < 0.2 and scores.loc['ours', 'fountain'] > 0.6",
        "scores.loc['default'].min() > 0.8",
        "overlaps['paper with our force'] > 0.95 > overlaps['paper']",
    ],
    "sweep": [
        "len(found.failures) == 0",
        "by_noise = found.table.groupby('noise').ari.mean()\nby_noise[24] < by_noise[0] - 0.05",
        "by_frames = found.table.groupby('frames').ari.mean()\nby_frames[12] > by_frames[2] + 0.05",
    ],
}


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def links(name):
    return {
        link for cell in read(name).cells for link in re.findall(r"\]\((.+?)\.ipynb", cell.source)
    }


@pytest.mark.parametrize("name", OTHERS)
def test_the_notebook_runs_and_its_prose_holds(name, run_notebook):
    run_notebook(name, CLAIMS.get(name, []))


@pytest.mark.parametrize("name", NAMES)
def test_the_notebook_is_stored_without_outputs_and_its_links_lead_somewhere(name):
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in read(name).cells)
    assert links(name) <= set(NAMES)


def test_the_start_page_leads_to_every_notebook():
    assert links("start") == set(NAMES) - {"start"}


@pytest.mark.parametrize(
    "cell",
    [
        # Not an Output widget: nbclient answers those, and then sometimes misses the cell's reply.
        nbformat.v4.new_code_cell(
            "import ipywidgets\nb = ipywidgets.Button()\nb.on_click(lambda _: 1 / 0)\nb.click()"
        ),
        nbformat.v4.new_markdown_cell("<details>\n\n```python\n1 / 0\n```\n\n</details>"),
    ],
    ids=["widget", "answer"],
)
def test_an_error_out_of_sight_fails_the_run(cell, run_notebook):
    with pytest.raises((AssertionError, CellExecutionError), match="ZeroDivisionError"):
        run_notebook(nbformat.v4.new_notebook(cells=[cell]))


def test_a_false_claim_fails_the_run(run_notebook):
    with pytest.raises(AssertionError, match=r"do not hold:\s+1 > 2\n"):
        run_notebook(nbformat.v4.new_notebook(), ["x = 2\nx > 1", "1 > 2"])


def test_a_notebook_sees_no_names_of_the_one_before(run_notebook):
    run_notebook(nbformat.v4.new_notebook(), ["left_over = 1\nleft_over"])
    run_notebook(nbformat.v4.new_notebook(), ["'left_over' not in globals()"])
