from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mtlab
from mtlab import iou, read_mask
from mtlab.cli.common import clip_names


def test_a_bad_clip_fails_alone_and_a_second_call_resumes(command, textures):
    frames = textures[0]
    np.save("a.npy", frames)
    np.save("b.npy", np.stack([frames[:, ::-1]] * 3, axis=-1))
    Path("=bad.mp4").write_text("not a video")
    line = "segment a.npy =bad.mp4 b.npy -o out"
    code, out, errors = command(line)
    assert (code, len(errors)) == (1, 1)
    assert errors[0].startswith("=bad.mp4 failed: ")
    assert "2 of 3 clips done, 0 of them kept" in out
    assert pd.read_csv("out/table.csv")[["clip", "status"]].to_numpy().tolist() == [
        ["a.npy", "done"],
        ["'=bad.mp4", "failed"],
        ["b.npy", "done"],
    ]
    labels = mtlab.segment_textures(frames).labels
    assert np.array_equal(read_mask("out/a/labels.png"), labels)
    table = pd.read_csv("out/measurements.csv")
    assert table.query("clip == 'a.npy'")["area"].tolist() == np.bincount(labels.ravel()).tolist()
    assert table["mean_intensity_2"].notna().tolist() == [False, False, True, True]

    mtlab.write_video("=bad.mp4", frames, overwrite=True)
    Path("out/b/labels.png").unlink()
    assert "3 of 3 clips done, 1 of them kept" in command(f"{line} --workers 1")[1]
    code, out, _ = command("repeat out")
    assert (code, out.count("matches")) == (0, 3)
    assert "0 of them kept" in command("segment a.npy -o out --smoothness 2 --workers 1")[1]


def test_each_clip_has_its_own_mask_and_folder(command, objects):
    frames, labels = objects
    for clip in ("one/red.npy", "two/red.npy", "one/blue.npy"):
        Path(clip).parent.mkdir(exist_ok=True)
        np.save(clip, frames)
    mtlab.write_mask("red.png", labels[0] == 1)
    mtlab.write_mask("blue.png", labels[0] == 2)
    line = "track one/red.npy two/red.npy one/blue.npy --mask {name}.png -o out --workers 1"
    assert command(line)[0] == 0
    for folder, label in (("one-red-npy", 1), ("two-red-npy", 1), ("blue", 2)):
        assert iou(read_mask(f"out/{folder}/masks/00007.png"), labels[7] == label) > 0.9


def test_results_never_go_into_a_folder_of_frames(command, textures):
    mtlab.write_masks("clips/a", textures[0])
    assert "choose another folder" in command("segment clips/a -o clips --workers 1")[2][0]
    assert len(list(Path("clips/a").iterdir())) == 14


def test_clips_run_on_a_cluster(command, textures):
    distributed = pytest.importorskip("distributed")
    np.save("a.npy", textures[0])
    layout = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "processes": False}
    layout |= {"protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(**layout) as cluster:
        assert command(f"segment a.npy -o out --scheduler {cluster.scheduler_address}")[0] == 0
    assert np.array_equal(read_mask("out/a/labels.png"), mtlab.segment_textures(textures[0]).labels)


def test_patterns_work_where_the_shell_leaves_them(command, textures):
    for name in ("a.npy", "b.npy", "[ab].npy"):
        np.save(name, textures[0][:4])
    for kept in (0, 2):  # the notes of a clip outlast its run
        _, out, notes = command("segment ?.npy --stop 9 -o both")
        assert f"2 of 2 clips done, {kept} of them kept" in out
        assert ["has only 4 frames" in note for note in notes] == [True, True]
    assert command("segment [ab].npy -o one")[0] == 0
    assert Path("one/labels.png").exists()


def test_a_batch_without_results_does_not_count_as_repeated(command):
    assert command("segment a.npy b.npy -o out")[0] == 1
    code, _, errors = command("repeat out")
    assert code == 2
    assert "nothing to repeat" in errors[0]


@pytest.mark.parametrize(
    ("files", "clips"),
    [
        ("b.MOV a.mp4 notes.txt ._a.mp4", ["in/a.mp4", "in/b.MOV"]),
        ("a.mp4 a.png b.mp4 b-mask.tif", ["in/a.mp4", "in/b.mp4"]),
        ("1.png 2.png overlay.mp4 depth.npy", ["in"]),
        ("frame1.png frame2.png frame.npy", ["in"]),
        ("1.tif 2.tif", ["in"]),
        ("a.npy frames/1.png", ["in"]),
        ("notes.txt", ["in"]),
    ],
)
def test_a_folder_of_videos_stands_for_them_and_one_of_frames_for_itself(files, clips):
    Path("in/frames").mkdir(parents=True)
    for name in files.split():
        Path("in", name).touch()
    assert [Path(name).as_posix() for name in clip_names(["in"])] == clips


def test_videos_beside_pictures_are_never_passed_over_in_silence(command, textures):
    mtlab.write_masks("card", textures[0][:4])
    Path("card/DJI_0042.MP4").touch()
    code, _, (note,) = command("segment card -o one")
    assert (code, note) == (0, "mtlab: note: the pictures in card are the clip, not DJI_0042.MP4")
    Path("card/IMG_4021.MOV").touch()
    code, _, (error,) = command("segment card -o all")
    assert code == 2
    assert "both videos and pictures" in error
