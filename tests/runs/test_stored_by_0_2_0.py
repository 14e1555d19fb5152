"""What release 0.2.0 stored still opens, resumes and repeats.

That release wrote every file in written-by-0.2.0. Only the folder in each input's "path" was
changed afterwards, so the inputs are found by their relative paths.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mtlab
from mtlab import read_mask

DISC = np.hypot(*(np.mgrid[:48, :64] - np.reshape([23, 28], (2, 1, 1)))) < 17
LINES = {
    "segment": "segment textures.mkv --learn drift boil",
    "moving": "segment textures.mkv --moving",
    "track": "track objects.mkv --mask first.png --correct 3 correction.png",
}


@pytest.fixture(autouse=True)
def stored(in_empty_folder):
    shutil.copytree(Path(__file__).with_name("written-by-0.2.0"), ".", dirs_exist_ok=True)


def labels_in(folder):
    files = [*Path(folder).glob("labels.png"), *sorted(Path(folder).glob("*/0*.png"))]
    return np.stack([read_mask(file) for file in files])


def test_label_files():
    assert read_mask("left-out.png").tolist() == [[0, 1, 2], [2, 255, 0]]
    assert read_mask("binary.png").tolist() == [[0, 0, 1], [1, 0, 0]]
    assert read_mask("many.png").tolist() == [[300, 600, 900], [900, 0, 300]]
    areas = [np.sum(mask == k) for mask in labels_in("track") for k in (1, 2)]
    assert_array_equal(areas, pd.read_csv("track/track.csv")["area"])


@pytest.mark.parametrize(
    "name", ["field.json", "texture.json", "segment/models/class-1.json", "segment/library.json"]
)
def test_models_open_whole(name):
    def assert_kept(old, new):
        if isinstance(old, dict):
            for key in old.keys() - {"version"}:
                assert_kept(old[key], new[key])
        else:
            assert old == new

    assert_kept(json.loads(Path(name).read_text()), json.loads(mtlab.load_model(name).to_json()))


def test_a_library_still_names_its_textures():
    library, frames = mtlab.load_model("segment/library.json"), mtlab.read_video("textures.mkv")
    assert [next(iter(library.divergences(frames, r))) for r in (DISC, ~DISC)] == ["boil", "drift"]


@pytest.mark.parametrize("folder", LINES)
def test_runs_repeat_and_can_be_replaced(command, folder):
    code, out, _ = command(f"repeat {folder} -o again")
    assert ("matches", "% of the pixels have another label")[code] in out
    assert np.mean(labels_in("again") == labels_in(folder)) > 0.85  # the default methods move on
    assert command(f"{LINES[folder]} -o {folder}")[0] == 0
    assert_array_equal(labels_in(folder), labels_in("again"))


def test_track_csv_keeps_its_columns(command):
    command(f"{LINES['track']} -o again")
    new, old = pd.read_csv("again/track.csv"), pd.read_csv("track/track.csv")
    pd.testing.assert_frame_equal(*(t.drop(columns="confidence") for t in (new, old)), rtol=0.15)
    assert list(new) == list(old)


def test_a_sweep_resumes_and_keeps_the_earlier_runs(command):
    earlier = {file: file.read_bytes() for file in Path("sweep/runs").iterdir()}
    assert command("sweep scores.py:scaled --clips objects.mkv -p factor 1 2 3 -o sweep")[0] == 0
    assert pd.read_csv("sweep/table.csv")["size"].tolist() == [10, 20, 30]
    assert all(file.read_bytes() == content for file, content in earlier.items())
