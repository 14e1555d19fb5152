import hashlib
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mtlab
from mtlab import adjusted_rand_index, iou, read_mask, read_video, write_mask

pytestmark = pytest.mark.usefixtures("footage")


def masks_in(folder):
    return np.stack([read_mask(file) for file in sorted(Path(folder).iterdir())])


def test_help_imports_nothing_heavy():
    line = [sys.executable, "-X", "importtime", "-m", "mtlab", "--help"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert "segment" in done.stdout
    assert "numpy" not in done.stderr


def test_segment_writes_what_the_function_finds(command, textures):
    assert command("segment textures.npy -o out --start 1 --stop 11 --window 5")[0] == 0
    found = mtlab.segment_textures(textures[0][1:11], window=5)
    assert_array_equal(read_mask("out/labels.png"), found.labels)
    assert adjusted_rand_index(found.labels, textures[1]) > 0.7
    assert mtlab.read_image("out/overlay.png").shape == (64, 96, 3)
    assert mtlab.load_model("out/models/class-1.json").to_json() == found.models[1].to_json()
    record = json.loads(Path("out/run.json").read_text())
    assert (record["version"], record["seed"], record["parameters"]["stop"]) == (1, None, 11)
    digest = hashlib.sha256(Path("textures.npy").read_bytes()).hexdigest()
    assert record["inputs"]["clip"]["sha256"] == digest
    assert record["packages"]["numpy"] == np.__version__


def test_segment_takes_scribbles_and_a_mask(command, textures):
    left_out = np.zeros((64, 96), bool)
    left_out[:, 85:] = True
    write_mask("logo.png", left_out)
    for inner, outer in ((1, 2), (2, 1)):
        strokes = np.zeros((64, 96), int)
        strokes[28:32, 30:50], strokes[5:60, 74:78] = inner, outer
        write_mask("strokes.png", strokes, overwrite=True)
        assert (
            command("segment textures.npy -o out --scribbles strokes.png --mask logo.png")[0] == 0
        )
        labels = read_mask("out/labels.png")
        assert_array_equal(labels == 255, left_out)
        assert iou(labels == inner - 1, textures[1]) > 0.8


def test_segment_learns_textures_and_names_them_in_another_clip(command, textures):
    assert command("segment textures.npy --stop 7 -o first --learn drift boil")[0] == 0
    strokes = np.zeros((64, 96), int)
    strokes[28:32, 30:50], strokes[5:60, 74:78] = 1, 2
    write_mask("strokes.png", strokes)
    line = "segment textures.npy --start 7 --scribbles strokes.png --library first/library.json"
    assert command(f"{line} -o later")[0] == 0
    classes = json.loads(Path("later/classes.json").read_text())["classes"]
    assert [found["name"] for found in classes] == ["boil", "drift"]
    assert classes[0]["share"] == pytest.approx(textures[1].mean(), abs=0.05)


def test_segment_counts_classes_and_follows_boundaries(command, textures):
    assert "2 classes" in command("segment textures.npy -o out --classes auto")[1]
    assert command("segment textures.npy -o out --moving")[0] == 0
    assert sorted(file.name for file in Path("out").iterdir()) == [
        "area.png",
        "labels",
        "measurements.csv",
        "overlay.mp4",
        "paths.png",
        "run.json",
    ]
    assert_array_equal(masks_in("out/labels"), mtlab.track_textures(textures[0]).labels)
    assert len(read_video("out/overlay.mp4")) == 14


def test_track_writes_masks_a_table_and_a_video(command, objects):
    frames, labels = objects
    write_mask("both.png", labels[2])
    assert command("track objects.mkv --mask both.png --start 2 -o out")[0] == 0
    assert min(Path("out/masks").iterdir()).name == "00002.png"
    masks = masks_in("out/masks")
    assert_array_equal(masks, mtlab.track_object(frames[2:], labels[2]).masks)
    assert min(iou(masks == k, labels[2:] == k) for k in (1, 2)) > 0.9
    red = pd.read_csv("out/track.csv").query("object == 1")
    assert_allclose(red[["frame", "time"]], [(t, t / 10) for t in range(2, 8)])
    assert_allclose(red["x"], 20 + 4 * red["frame"], atol=1)
    video = read_video("out/overlay.mp4")
    assert video.shape == (6, 64, 96, 3)
    assert_allclose(video.times, np.arange(6) / 10)


@pytest.mark.parametrize(
    "start", ["--box 5 2 30 30 --box 62 33 26 26", "--scribbles strokes.png", "--from-motion 2"]
)
def test_track_starts_without_a_mask(command, objects, start):
    strokes = np.zeros((63, 95), int)
    strokes[30:33, 5:90], strokes[15:19, 14:26], strokes[44:48, 70:80] = 1, 2, 3
    write_mask("strokes.png", strokes)
    # A start from motion needs the objects clear of their first places in most frames.
    np.save("resting.npy", objects[0][np.minimum(range(16), 7)])
    assert command(f"track resting.npy -o out {start}")[0] == 0
    last = read_mask("out/masks/00007.png")
    assert min(iou(last == k, objects[1][7] == k) for k in (1, 2)) > 0.8
    assert command("repeat out")[0] == 0


def test_a_correction_counts_the_frames_of_the_clip(command, objects):
    labels = objects[1]
    write_mask("blue.png", labels[5] == 2)
    write_mask("first.png", labels[1] == 1)
    assert (
        command("track objects.mkv --mask first.png --start 1 --correct 5 blue.png -o out")[0] == 0
    )
    assert iou(read_mask("out/masks/00004.png"), labels[4] == 1) > 0.9
    assert_array_equal(read_mask("out/masks/00005.png"), labels[5] == 2)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("segment missing.mp4", "missing.mp4 does not exist"),
        ("segment red.png", "only one frame"),
        ("segment nan.npy", "NaN"),
        ("segment textures.npy --mask red.png", "red.png is 95 × 63 but the picture is 96 × 64"),
        ("segment textures.npy --classes 0", "classes"),
        ("segment textures.npy --classes two", "--classes"),
        ("segment textures.npy --smoothness nan", "smoothness"),
        ("segment textures.npy --start 14", "has 14 frames"),
        ("segment textures.npy --moving --method paper", "--moving"),
        ("segment textures.npy --learn one", "2 classes"),
        ("segment textures.npy --library red.png", "red.png cannot be read as JSON"),
        ("track objects.mkv", "--mask"),
        ("track objects.mkv --mask blank.png", "blank.png is an empty mask"),
        ("track objects.mkv --mask objects.mkv", "objects.mkv is not a picture"),
        ("track objects.mkv --mask red.png --correct 8 red.png", "from 1 to 7, not 8"),
        ("track objects.mkv --box 500 500 10 10", "box"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(command, snapshot, textures, line, cause):
    np.save("nan.npy", np.where(np.arange(14)[:, None, None] == 9, np.nan, textures[0]))
    write_mask("blank.png", np.zeros((63, 95), bool))
    before = snapshot()
    code, _, errors = command(f"{line} -o new/out")
    assert code == 2
    assert len(errors) == 1
    assert cause in errors[0]
    assert snapshot() == before


def test_a_file_name_cannot_break_the_line(command):
    assert command("segment -o out", "a\nb\x1b[2J.mp4")[2] == [
        r"mtlab: error: a\nb\x1b[2J.mp4 does not exist"
    ]


def test_the_first_compilation_says_why_it_waits(capsys):
    import numba

    from mtlab.cli.common import compile_notice

    double = numba.njit(lambda x: 2 * x)
    for expected in (1, 0):
        with compile_notice():
            double(1), double(1.0)
        assert capsys.readouterr().err.count("Compiling") == expected
