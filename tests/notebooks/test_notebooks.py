"""Every notebook runs without an error, inside its widgets too, and what its prose says holds."""

import subprocess
import sys

import nbclient
import nbformat
import numpy as np
import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import CellExecutionError
from PIL import Image

from mtlab import scenes
from mtlab.runs.figures import FIGURES

FOLDER = scenes.bundled_folder("notebooks")
NAMES = sorted(path.stem for path in FOLDER.glob("*.ipynb") if path.stem != "sweep")

SEGMENTS = ["scores['paper']['iou'] >= 0.85", "scores['default']['iou'] >= 0.85"]
# Each is evaluated after the notebook's last cell.
CLAIMS = {
    "start": ["fountain.score(labels)['iou'] > 0.8", "0.7 < masks[-1].sum() / masks[0].sum() < 2"],
    "your-own-footage": ["np.array_equal(mtlab.read_video('results/masks') > 0, track.masks)"],
    "ocean-steam": SEGMENTS,
    "fountain": SEGMENTS,
    "trees": SEGMENTS,
    "noisy-tracking": ["min(scores['mean_iou'][40].values()) >= 0.9"],
    "poor-initialisation": [
        "all(found['iou'] >= 0.95 for row in scores.values() for found in row.values())",
        "not any(found.mask[:80, 260:].any() for row in results[scene] for found in row.values())",
    ],
    "term-comparison": [
        "all(row['competition']['iou'] < 0.5 for row in scores.values())",
        "all(row['similarity']['iou'] < row['combined']['iou'] for row in scores.values())",
        "all(abs(r['dissimilarity']['iou'] - r['combined']['iou']) < 0.1 for r in scores.values())",
    ],
    "lesson-1-normal-flow": [
        "np.mean(raw[~scene.truth] == 0) < 0.01 and np.mean(motion[~scene.truth] == 0) > 0.8",
        "abs(mtlab.motion_maps([disc(0), disc(2)]).max() - 2) < 0.3",
        "mtlab.motion_maps([disc(0), disc(20)]).max() > 100",
    ],
    "lesson-2-the-field": [
        "np.allclose(fitted.parameters, known.parameters, atol=0.05)",
        "np.argmax(sea.h) == 0 and sum(sea.h) > 0.9 * sea.b",
        "np.mean(sea.sample(waves.shape) == 0) > 2 * np.mean(waves == 0)",
        "abs(np.mean(alone.sample((200, 300)) == 0) - 0.51) < 0.01",
    ],
    "lesson-3-partition-function": [
        "loose.energy(x) > sticky.energy(x) and log_p['sticky'] > log_p['loose']",
        "(sticky.energy(x) - sticky.log_partition(shape, method='printed')) / x.size"
        " < log_p['loose']",
        "np.all(np.diff(np.subtract(per_pixel['printed'], per_pixel['exact'])) > 0)",
    ],
    "lesson-4-graph-cuts": [
        "cut(gain, 1)[1].tolist() == [True, True, False, False]",
        "cut(gain, 0.33)[1, 3] and not cut(gain, 0.34)[1, 3]",
        "mtlab.iou(cut(evidence, 2), scene.truth) > 0.85 and not cut(evidence, 40).any()",
    ],
    "lesson-5-level-sets": [
        "mtlab.iou(found.mask, scene.mask) > 0.9",
        "masks['similarity'].sum() < 0.85 * masks['dissimilarity'].sum()",
        "missed.stopped == 'vanished' and ratio[42, 288] > 0 and not found.mask[42, 288]",
        "mtlab.match_region(image, model, scenes.box_mask(image.shape, [110, 40, 180, 30]),"
        " method='paper').mask[[96, 55, 45], [96, 210, 288]].tolist() == [True, False, True]",
    ],
    "lesson-6-tracking": [
        "ious['paper'][1] > 0.9 and ious['paper'][-1] < 0.8",
        "ious['default'][-1] > ious['paper'][-1] + 0.1",
    ],
}


class ThisInterpreter(AsyncKernelManager):
    kernel_spec = KernelSpec(
        argv=[sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    )


def read(name):
    return nbformat.read(FOLDER / f"{name}.ipynb", as_version=4)


def run(notebook, folder):
    nbclient.execute(notebook, cwd=folder, kernel_manager_class=ThisInterpreter, timeout=900)
    widgets = notebook.metadata.get("widgets", {}).values()
    states = [model["state"] for group in widgets for model in group["state"].values()]
    shown = [out for holder in [*notebook.cells, *states] for out in holder.get("outputs", [])]
    # ipywidgets shows an error in a handler, and lets the cell succeed.
    assert not [
        out for out in shown if out["output_type"] == "error" or out.get("name") == "stderr"
    ]
    assert not [state["error"] for state in states if state.get("error")]


@pytest.mark.parametrize("name", NAMES)
def test_the_notebook_runs_and_its_prose_holds(name, tmp_path):
    notebook = read(name)
    checks = ["import numpy as np", *(f"assert {claim}" for claim in CLAIMS[name])]
    if name != "start":
        checks.append("explorer.result")
    notebook.cells += [nbformat.v4.new_code_cell(check) for check in checks]
    run(notebook, tmp_path)


@pytest.mark.parametrize(
    "code",
    [
        "import ipywidgets\nwith ipywidgets.Output():\n    1 / 0",
        "import ipywidgets\nb = ipywidgets.Button()\nb.on_click(lambda _: 1 / 0)\nb.click()",
    ],
)
def test_an_error_inside_a_widget_fails_the_run(code, tmp_path):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(code)])
    with pytest.raises((AssertionError, CellExecutionError), match="ZeroDivisionError"):
        run(notebook, tmp_path)


@pytest.mark.parametrize("name", NAMES)
def test_the_notebook_is_stored_without_outputs(name):
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in read(name).cells)


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_has_one_parameters_cell_and_ends_with_its_explorer(name):
    tags = [cell.metadata.get("tags", []) for cell in read(name).cells]
    assert (tags.count(["parameters"]), tags[-1]) == (1, ["explorer"])


def test_every_figure_takes_an_awkward_clip_and_gives_the_same_pixels_twice(tmp_path):
    upright = scenes.load("object", n_frames=2).frames[:, 20:201, 50:147]
    np.save(tmp_path / "my $clip$.npy", (upright.mean(-1) * 16).astype(np.uint16))
    for folder in ("first", "second"):
        command = ["figures", "-o", folder, "-p", "source", "my $clip$.npy"]
        subprocess.run([sys.executable, "-m", "mtlab", *command], cwd=tmp_path, check=True)
    for name in FIGURES:
        first, second = (Image.open(tmp_path / run / f"{name}.png") for run in ("first", "second"))
        assert np.array_equal(first, second)
        assert "my $clip$.npy" in (tmp_path / "first" / f"{name}.json").read_text()
