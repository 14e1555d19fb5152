"""The six figures' notebooks run, and what their pages say holds."""

import json
import subprocess
import sys

import nbformat
import numpy as np
import pytest
from PIL import Image

from mtlab import scenes
from mtlab.runs.figures import FIGURES, figure_notebook

AGREES = "claims and all(holds for _, holds in claims.values())"
SEGMENTS = [AGREES, "scores['default']['iou'] >= 0.85"]
CLAIMS = {
    "ocean-steam": SEGMENTS,
    "fountain": SEGMENTS,
    "trees": SEGMENTS,
    "noisy-tracking": [AGREES, "mean_ious[70]['paper'] >= 0.9"],
    "poor-initialisation": [
        AGREES,
        "all(found['iou'] >= 0.93 for row in scores.values() for found in row.values())",
    ],
    "term-comparison": [
        "[c for c, (_, holds) in claims.items() if not holds] == ['object: Neither works alone']"
    ],
}


@pytest.mark.parametrize("name", FIGURES)
def test_the_notebook_runs_and_its_page_holds(name, run_notebook):
    run_notebook(name, [*CLAIMS[name], "explorer.result is not None"])


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_has_one_parameters_cell_and_ends_with_its_explorer(name):
    cells = nbformat.read(figure_notebook(name), as_version=4).cells
    tags = [cell.metadata.get("tags", []) for cell in cells]
    assert (tags.count(["parameters"]), tags[-1]) == (1, ["explorer"])
    assert not any(cell.get("outputs") for cell in cells)


def test_every_figure_takes_an_awkward_clip(tmp_path):
    upright = scenes.load("object", n_frames=2).frames[:, 20:201, 50:147]
    np.save(tmp_path / "my $clip$.npy", (upright.mean(-1) * 16).astype(np.uint16))
    given = ["-p", "source", "my $clip$.npy", "-p", "mask", "[2, 25, 92, 135]", "-p", "dpi", "50"]
    subprocess.run([sys.executable, "-m", "mtlab", "figures", *given], cwd=tmp_path, check=True)
    for name in FIGURES:
        assert Image.open(tmp_path / f"figures/{name}.png").width == 360
        parameters = json.loads((tmp_path / f"figures/{name}.json").read_text())["parameters"]
        assert (parameters["source"], parameters.get("n_frames", 2)) == ("my $clip$.npy", 2)
