import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import mtlab
from mtlab import adjusted_rand_index, iou, read_mask, read_video, write_mask
from mtlab.contour import Detection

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
        "camera.csv",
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
    assert iou(read_mask("out/masks/00002.png"), labels[2] == 1) > 0.9
    assert_array_equal(read_mask("out/masks/00005.png"), labels[5] == 2)


def test_track_goes_both_ways_and_drops_an_absent_object(command, objects):
    frames, labels = objects
    write_mask("middle.png", labels[4])
    assert (
        command("track objects.mkv --mask middle.png --start 1 --at 4 --absent 6 2 -o out")[0] == 0
    )
    masks = masks_in("out/masks")
    assert_array_equal(
        masks, mtlab.track_object(frames[1:], labels[4], at=3, absent={5: [2]}).masks
    )
    assert iou(masks[0] == 2, labels[1] == 2) > 0.9
    assert not (masks[5:] == 2).any()
    assert command("repeat out")[0] == 0


def test_a_new_label_in_a_correction_is_a_new_object(command, objects):
    labels = objects[1]
    write_mask("new.png", 2 * (labels[4] == 2))
    assert command("track objects.mkv --mask red.png --correct 4 new.png -o out")[0] == 0
    assert min(iou(read_mask("out/masks/00007.png") == k, labels[7] == k) for k in (1, 2)) > 0.9


def test_a_click_and_a_guide_record_the_weights(command, objects, monkeypatch):
    class Network:
        every = 3

        def __init__(self, weights):
            self.weights_hash = f"hash of {weights}"

        def outline(self, image, point):
            return objects[1][0] == objects[1][0][int(point[1]), int(point[0])]

        def watch(self, frame, labels):
            return lambda frame: looks.append(frame) or {1: Detection(frame[..., 2] > 150, 0.9)}

    looks = []
    monkeypatch.setattr(mtlab.contour, "Sam2Guide", Network)
    assert command("track objects.mkv --click 75 46 --guide sam2 --weights w -o out")[0] == 0
    assert iou(read_mask("out/masks/00007.png"), objects[1][7] == 2) > 0.9
    assert json.loads(Path("out/run.json").read_text())["weights_sha256"] == "hash of w"
    assert looks


def test_measurements_are_those_of_the_function_in_the_units_given(command, objects):
    frames, labels = objects
    write_mask("five.png", 5 * (labels[0] == 1))
    assert command("track objects.mkv --mask five.png --pixel-size 0.5 --unit mm -o out")[0] == 0
    table = pd.read_csv("out/measurements.csv")
    assert table[["object", "length_unit", "time_unit"]].drop_duplicates().to_numpy().tolist() == [
        [5, "mm", "s"]
    ]
    assert_allclose(table["speed"][1:], 4 * 0.5 * 10, rtol=0.05)
    track = mtlab.track_object(frames, 5 * (labels[0] == 1))
    expected = mtlab.measure(track, read_video("objects.mkv"), 0.5)
    assert_allclose(table[list(expected)], expected, atol=1e-6)
    for name in ("area", "paths"):  # both show a line in the colour of object 5
        pixels = mtlab.read_image(f"out/{name}.png")
        assert (pixels == mtlab.plot.LABEL_COLOURS[4]).all(axis=2).sum() > 200


@pytest.mark.parametrize("option", ["", "--moving"])
def test_segment_writes_the_cameras_path_unless_told_not_to_steady(command, option):
    picture = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(90, 150)), 2)
    np.save("pan.npy", np.stack([picture[:, 2 * t : 2 * t + 120] for t in range(9)]))
    for flag, step in (("", 2), ("--no-steady", 0)):
        assert command(f"segment pan.npy -o out --start 1 {option} {flag}")[0] == 0
        camera = pd.read_csv("out/camera.csv")
        assert camera["frame"].tolist() == list(range(1, 9))
        assert_allclose(camera["x"].abs(), step * np.arange(8), atol=0.3)


def test_segment_passes_on_the_features_of_its_frames(command, textures):
    frames = textures[0]
    features = np.random.default_rng(0).normal(np.arange(96) > 60, 0.3, frames.shape)
    np.save("depth.npy", features)
    assert command("segment textures.npy --features depth.npy --start 2 -o out")[0] == 0
    found = mtlab.segment_textures(frames[2:], features=features[2:])
    assert_array_equal(read_mask("out/labels.png"), found.labels)
    assert command("repeat out")[0] == 0


def test_a_hyperstack_is_tracked_in_its_own_units_and_exported(command, objects):
    roifile = pytest.importorskip("roifile")
    frames, labels = objects
    stack = np.moveaxis(frames[..., ::2], 3, 1) * np.uint16(200)
    scale = {"axes": "TCYX", "unit": "um", "finterval": 2.0}
    tifffile.imwrite("cells.tif", stack, imagej=True, resolution=(4, 4), metadata=scale)
    mtlab.write_masks("truth.tif", labels)
    line = "track cells.tif --mask truth.tif --start 2 -o out --export tif rois mot"
    assert "--channel" in command(line)[2][0]
    assert command(f"{line} --channel 0,1")[0] == 0
    table = pd.read_csv("out/measurements.csv").query("object == 2")
    assert_allclose(table["speed"][1:], 4 * 0.25 / 2, rtol=0.05)
    assert_allclose(table["mean_intensity_1"], 220 * 200, rtol=0.05)
    with tifffile.TiffFile("out/labels.tif") as tiff:
        assert_array_equal(tiff.asarray(), masks_in("out/masks"))
        assert (tiff.imagej_metadata["finterval"], tiff.pages[0].resolution) == (2, (4, 4))
    assert (
        len(roifile.roiread("out/rois.zip")) == len(np.loadtxt("out/mot.txt", delimiter=",")) == 12
    )
    assert command("track cells.tif --channel 0,1 --mask red.png -o out")[0] == 0
    assert not Path("out/labels.tif").exists()


def test_every_texture_class_is_exported(command):
    pytest.importorskip("pycocotools")
    command("segment textures.npy -o out --export coco tif --pixel-size 2 --unit mm")
    labels = read_mask("out/labels.png")
    annotations = json.loads(Path("out/coco.json").read_text())["annotations"]
    assert [each["area"] for each in annotations] == np.bincount(labels.ravel()).tolist()
    assert_array_equal(tifffile.imread("out/labels.tif"), labels)
    assert read_video("out/labels.tif").calibration[:2] == (2, "mm")


def test_painted_masks_mean_the_objects_and_keep_their_numbers(command, objects):
    labels = objects[1]

    def paint(name, frame, *colours):
        Image.fromarray(np.uint8([(255, 255, 255), *colours])[labels[frame]]).save(name)

    paint("black.png", 0, (0, 0, 0), (255, 255, 255))
    assert command("track objects.mkv --mask black.png -o out")[0] == 0
    assert iou(read_mask("out/masks/00007.png"), labels[7] == 1) > 0.9
    paint("first.png", 0, (220, 40, 40), (30, 200, 60))
    paint("green.png", 4, (255, 255, 255), (30, 200, 60))
    paint("others.png", 4, (40, 60, 230), (240, 220, 30))
    assert command("track objects.mkv --mask first.png --correct 4 green.png -o out")[0] == 0
    assert min(iou(read_mask("out/masks/00007.png") == k, labels[7] == k) for k in (1, 2)) > 0.9
    assert (
        "colour"
        in command("track objects.mkv --mask first.png --correct 4 others.png -o out")[2][0]
    )


def test_segment_measures_each_class(command):
    command("segment textures.npy -o out")
    areas = np.bincount(read_mask("out/labels.png").ravel())
    assert pd.read_csv("out/measurements.csv")["area"].tolist() == areas.tolist()


def test_the_commands_import_no_library_for_tables_or_plots():
    line = "-X importtime -m mtlab track objects.mkv --mask red.png -o out"
    done = subprocess.run(
        [sys.executable, *line.split()], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"pandas", "matplotlib", "skimage", "pebble"}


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
        ("track textures.npy --mask textures.npy", "textures.npy has no areas of one colour"),
        ("track objects.mkv --mask red.png --correct 8 red.png", "from 0 to 7, not 8"),
        ("track objects.mkv --mask red.png --at 8", "has 8 frames"),
        ("track objects.mkv --mask red.png --at 1 --start 2", "--at needs a frame from 2 on"),
        ("track objects.mkv --mask red.png --weights w", "--guide"),
        ("track objects.mkv --box 50 30 71 51", "box"),
        ("track objects.mkv --mask red.png --pixel-size 0", "above 0"),
        ("segment textures.npy --unit mm", "pixel size"),
        ("segment textures.npy --threads 0", "threads"),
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


def test_track_applies_the_interval_and_scores_its_rois(command, footage):
    line = "track objects.mkv --mask red.png --start 1 --frame-interval 3 --export rois -o out"
    assert command(line)[0] == 0
    for name in ("track", "measurements"):
        assert_allclose(pd.read_csv(f"out/{name}.csv")["time"], 3 * np.arange(1, 8))
    assert "all: iou 1.0," in command("score out/rois.zip out")[1]


def test_an_unknown_object_cannot_be_absent(command, footage):
    code, _, errors = command("track objects.mkv --mask red.png --absent 3 2 -o out")
    assert code == 2
    assert "object 2, which no mask holds" in errors[0]


@pytest.mark.parametrize("line", ["segment textures.npy", "track objects.mkv --mask red.png"])
def test_a_clip_that_ends_before_stop_gets_a_note(command, line):
    assert command(f"{line} --start 2 --stop 8 -o out")[2] == []
    code, _, (note,) = command(f"{line} --start 2 --stop 15 -o out")
    assert code == 0
    assert note.startswith("mtlab: note:") and "has only" in note


def test_a_log_that_lacks_a_letter_does_not_end_the_command():
    line = [sys.executable, "-m", "mtlab", "segment", "--help"]
    assert rb"\xb5m" in subprocess.check_output(
        line, env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )


@pytest.mark.parametrize("line", ["segment textures.npy --moving", "track deep.npy --mask red.png"])
def test_one_thread_writes_the_same_results_in_batches(command, objects, monkeypatch, line):
    np.save("deep.npy", objects[0][..., :2] * np.uint16(200))
    monkeypatch.setattr("mtlab.runs.sequence._BATCH_BYTES", 50_000)  # several, and a short last one
    runs = []
    for threads in (1, 2):
        assert command(f"{line} --threads {threads} -o out")[0] == 0
        runs.append((json.loads(Path("out/run.json").read_text()), read_video("out/overlay.mp4")))
        del runs[-1][0]["files"]["overlay.mp4"]  # the encoder's choices follow its threads
    (one, video), (two, other_video) = runs
    assert one == two
    assert np.abs(video.astype(int) - other_video).mean() < 3
