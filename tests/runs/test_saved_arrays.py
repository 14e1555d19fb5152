"""Runs whose inputs are arrays, as the explorers save them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import mtlab
from mtlab import InputError, read_mask
from mtlab.numerics.clip import Calibration
from mtlab.runs.job import CORRECTION
from mtlab.runs.repeat import open_run
from mtlab.runs.segment import SegmentJob
from mtlab.runs.track import TrackJob


def contents(folder):
    files = (
        f for f in Path(folder).rglob("*.*") if f.name != "run.json" and "inputs" not in f.parts
    )
    return {file.relative_to(folder): file.read_bytes() for file in files}


def test_arrays_are_kept_with_the_run_and_its_command_gives_the_same_files(command, objects):
    frames, labels = objects
    job = TrackJob(start=1, smoothness=2.0)
    job.run({"clip": frames, "mask": labels[1], f"{CORRECTION}5": labels[5]}, "first")
    Path("first").rename("-moved")
    assert command("repeat ./-moved")[0] == 0
    again, paths = open_run("-moved")
    assert again == job
    assert_array_equal(read_mask(paths[f"{CORRECTION}5"]), labels[5])
    assert command("", *job.command_line(paths, "-other")[1:])[0] == 0
    assert contents("-other") == contents("-moved")


def test_a_clip_in_memory_keeps_its_times_and_scale(objects):
    clip = mtlab.Clip(objects[0], np.arange(8) / 4, Calibration(0.5, "µm"))
    TrackJob().run({"clip": clip, "mask": objects[1][0] == 1}, "out")
    last = pd.read_csv("out/measurements.csv").iloc[-1]
    assert (last["time"], last["length_unit"]) == (1.75, "µm")
    assert last["speed"] == pytest.approx(4 * 0.5 * 4, rel=0.05)


def test_saving_again_keeps_the_inputs_that_are_still_used(command, objects):
    frames, labels = objects
    TrackJob().run({"clip": frames, "mask": labels[0], f"{CORRECTION}5": labels[5]}, "out")
    TrackJob().run({"clip": "out/inputs/clip.npz", "mask": labels[0] == 2}, "out")
    assert sorted(file.name for file in Path("out/inputs").iterdir()) == ["clip.npz", "mask.png"]
    assert command("repeat out")[0] == 0


def test_a_users_own_inputs_folder_is_left_alone(command, objects):
    frames, labels = objects
    mtlab.write_mask("inputs/mask.png", labels[0])
    np.save("inputs/clip.npy", frames)
    assert command("track inputs/clip.npy --mask inputs/mask.png -o .")[0] == 0
    with pytest.raises(InputError, match="not written by an earlier run"):
        TrackJob().run({"clip": frames, "mask": labels[0] == 1}, ".")
    assert_array_equal(read_mask("inputs/mask.png"), labels[0])


def test_a_result_at_hand_gives_the_files_of_a_full_run(objects, textures):
    frames, labels = objects
    calls = []
    for job, inputs, solved in (
        (SegmentJob(), {"clip": textures[0]}, mtlab.segment_textures(textures[0])),
        (TrackJob(), {"clip": frames, "mask": labels[0]}, mtlab.iter_tracking(frames, labels[0])),
    ):
        job.run(inputs, f"{job.command}-full")
        job.run(inputs, job.command, solved=solved, progress=lambda *at: calls.append(at))
        assert contents(job.command) == contents(f"{job.command}-full")
    assert calls[-1] == (8, 8)
