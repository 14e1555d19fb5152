from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mtlab
from mtlab import iou, read_mask, write_mask

pytestmark = pytest.mark.usefixtures("footage")


def test_a_track_against_truth_for_two_frames(command, objects):
    labels = objects[1]
    write_mask("blue.png", 2 * (labels[1] == 2))
    command("track objects.mkv --mask blue.png --start 1 -o out")
    for frame in (3, 6):
        write_mask(f"truth/frame{frame}.png", labels[frame])
    for _ in range(2):
        code, out, _ = command("score out truth -o scores.csv")
    table = pd.read_csv("scores.csv")
    expected = [iou(read_mask(f"out/masks/0000{t}.png"), labels[t] == 2) for t in (3, 6)]
    assert table["iou"].tolist() == pytest.approx([0, expected[0], 0, expected[1]])
    assert (code, f"{np.mean(expected):.3f}" in out) == (0, True)


@pytest.mark.parametrize("name", ["truth.tif", "truth.zip"])
def test_truth_as_a_stack_or_rois(objects, name):
    if name.endswith("zip"):
        pytest.importorskip("roifile")
    mtlab.write_masks(name, objects[1][2:5], start=2)
    table = mtlab.score(objects[1], name)
    assert (table["frame"].unique().tolist(), table["iou"].min()) == ([2, 3, 4], 1)


def test_a_segmentation_against_partial_truth(command, textures):
    truth = 1 - textures[1].astype(int)
    truth[:, 60:] = -1
    write_mask("truth.png", truth)
    command("segment textures.npy -o out")
    code, out, _ = command("score out truth.png -o out")
    ari = mtlab.adjusted_rand_index(read_mask("out/labels.png")[:, :60], truth[:, :60])
    assert (code, f"ari {round(ari, 3)}" in out) == (0, True)
    assert pd.read_csv("out/scores.csv")["object"].tolist() == [0, 1]


def test_other_numbers_are_pointed_out_and_a_users_table_is_kept(command, objects):
    write_mask("a.png", objects[1][0])
    write_mask("b.png", (3 - objects[1][0]) % 3)
    assert "--match" in command("score a.png b.png")[1]
    assert "all: iou 1.0" in command("score a.png b.png --match")[1]
    Path("mine.csv").write_text("mine")
    assert command("score a.png b.png -o mine.csv")[0] == 2
    assert Path("mine.csv").read_text() == "mine"
