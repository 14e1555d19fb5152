import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from mtlab.cli.common import parse_value
from mtlab.runs import figures
from mtlab.runs.comparison import compare_figures
from mtlab.runs.record import pixel_hash

PARAMETERS = ('source = "trees"\nseed = 0\nlevels = (1, 2)\noutput_dir = "x"', "parameters")
DRAW = """
import json, os, sys
from PIL import Image
Image.new("L", (8, 8), seed + int(os.environ.get("DRIFT", 0))).save(f"{output_dir}/NAME.png")
with open(f"{output_dir}/NAME.json", "w") as file:
    json.dump({"source": source, "levels": levels, "python": sys.executable}, file)
"""


@pytest.fixture
def small_notebooks(monkeypatch, write_notebook):
    """Quick stand-ins, of which "trees" fails."""
    Path("notebooks").mkdir()
    for name in figures.FIGURES:
        work = "1 / 0" if name == "trees" else DRAW.replace("NAME", name)
        write_notebook(f"notebooks/{name}.ipynb", PARAMETERS, work, ("1 / 0", "explorer"), "1 / 0")
    monkeypatch.setattr(figures.scenes, "bundled_folder", lambda name: Path(name).resolve())


@pytest.mark.usefixtures("small_notebooks")
def test_figures_run_repeat_and_survive_a_failure(command, snapshot, monkeypatch):
    kernel = Path("jupyter/kernels/python3")
    kernel.mkdir(parents=True)
    (kernel / "kernel.json").write_text('{"argv": ["false"], "display_name": "", "language": ""}')
    monkeypatch.setenv("JUPYTER_PATH", str(Path("jupyter").resolve()))
    source = Path("""it's "é" {x} \\n.mp4""")
    source.write_text("footage")

    code, _, errors = command("figures trees fountain -p levels (3,4.5) -p source", source)
    assert code == 1
    assert "trees failed: cell 3 raised ZeroDivisionError" in errors[0]
    scores = json.loads(Path("figures/fountain.json").read_text())
    assert (scores["source"], scores["levels"]) == (source.name, [3, 4.5])

    assert command("figures ocean-steam --notebooks")[0] == 0
    assert len(list(Path("figures").iterdir())) == 6
    before = snapshot()
    code, out, _ = command("figures --check")
    assert (code, out.count("matches: the same pixels")) == (0, 2)
    monkeypatch.setenv("DRIFT", "40")
    assert command("figures fountain --check")[:2] == (
        1,
        "fountain differs: 100.00% of the pixels differ\n",
    )
    assert snapshot() == before

    monkeypatch.delenv("DRIFT")
    notebook = Path("notebooks/fountain.ipynb")
    notebook.write_text(notebook.read_text().replace("seed = 0", "seed = 90"))
    assert command("figures fountain --check")[0] == 1
    assert command("repeat figures")[0] == 0


@pytest.mark.usefixtures("small_notebooks")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("figures -p sorce x", "did you mean 'source'?"),
        ("figures fountian", "did you mean 'fountain'?"),
        ("figures -p output_dir x", "-o"),
        ("figures -o mine", "fountain.png was not written by an earlier run"),
        ("figures -o mine --check", "run.json does not exist"),
    ],
)
def test_figures_refuses_before_it_runs(command, snapshot, line, cause):
    Path("mine").mkdir()
    Path("mine/fountain.png").write_text("mine")
    before = snapshot()
    code, _, errors = command(line)
    assert (code, len(errors)) == (2, 1)
    assert cause in errors[0]
    assert snapshot() == before


@pytest.mark.parametrize(
    ("rows", "shift", "iou", "matches"),
    [
        (0, 0, 0.9, True),
        (1, 100, 0.905, True),  # a thousandth of the pixels
        (6, 100, 0.9, False),
        (1000, 1, 0.9, True),
        (1000, 5, 0.9, False),
        (0, 0, 0.86, False),
        (0, 0, None, False),
    ],
)
def test_the_check_allows_rounding_and_no_more(rows, shift, iou, matches):
    old = np.full((1000, 20, 3), 100, np.uint8)
    new = old.copy()
    new[:rows, :, 1] += shift
    for folder, pixels, score in ((Path("old"), old, 0.9), (Path("new"), new, iou)):
        folder.mkdir()
        Image.fromarray(pixels).save(folder / "f.png")
        (folder / "f.json").write_text(
            json.dumps({"paper": {"iou": [1, score], "rounds": ord(folder.name[0])}})
        )
    assert compare_figures("f", Path("old"), Path("new"), pixel_hash([old]))[0] == matches
    assert not compare_figures("f", Path("old"), Path("new"), "the hash before an edit")[0]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("3", 3),
        ("-0.5", -0.5),
        ("[0, 20]", [0, 20]),
        ("None", None),
        ("true", True),
        ("'7'", "7"),
        ("my clip.mp4", "my clip.mp4"),
        ("__import__('os').getcwd()", "__import__('os').getcwd()"),
        ("2024", "2024"),
    ],
)
def test_values_on_the_command_line(text, value):
    Path("2024").mkdir()
    assert parse_value(text, "fountain") == value
