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
    for separator in ",;":
        pd.read_csv("out/track.csv").to_csv("out/track.csv", sep=separator, index=False)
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


@pytest.mark.parametrize(
    ("pattern", "numbers", "cause"),
    [
        ("frame_{:04}.png", (1, 4, 7), "if its folder counts from 1"),
        ("frame_{:04}.png", (3, 6), "better one frame earlier"),
        ("{:05}.png", (1, 5), "better one frame earlier"),
        ("frame_{:04}.png", (4, 8), None),
        ("{:05}.png", range(1, 9), None),
    ],
)
def test_truth_numbered_from_1_is_never_scored_late(command, objects, pattern, numbers, cause):
    write_mask("first.png", objects[1][0])
    command("track objects.mkv --mask first.png -o out")
    for number in numbers:
        write_mask(f"truth/{pattern.format(number)}", objects[1][number - 1])
    line = "score out truth -o scores.csv"
    if cause:
        code, _, (error,) = command(line)
        assert (code, cause in error, "--numbered-from" in error) == (2, True, True)
        line += " --numbered-from 1"
    assert command(line)[0] == 0
    table = pd.read_csv("scores.csv")
    assert table["frame"].unique().tolist() == [number - 1 for number in numbers]
    assert table["iou"].min() > 0.9


def test_frames_that_nobody_labelled_are_not_scored(objects):
    truth = objects[1].copy()
    truth[[0, 2, 3, 5, 6, 7]] = 0
    mtlab.write_masks("some.tif", truth)
    with pytest.warns(UserWarning, match="marks 2 of its 8 frames"):
        table = mtlab.score(objects[1], "some.tif")
    assert (table["frame"].unique().tolist(), table["iou"].min()) == ([1, 4], 1)
    truth[:5] = objects[1][:5]  # now the objects leave
    mtlab.write_masks("gone.tif", truth)
    assert mtlab.score(objects[1], "gone.tif")["iou"].tolist() == [1] * 10 + [0] * 6
