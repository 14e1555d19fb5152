import os
from pathlib import Path

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mtlab
from mtlab import Clip, InputError, read_mask, read_video, write_masks, write_video
from mtlab.io.encode import VideoWriter
from mtlab.io.files import drafts_in, remove_abandoned_drafts
from mtlab.numerics.clip import Calibration


def everything():
    return {str(path): path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_lossless_video_round_trip(grey, colour):
    for frames in (grey, colour, grey + np.uint16(1000), colour[:, :47, :63] * np.uint16(257)):
        write_video("v.mkv", frames, overwrite=True)
        assert_array_equal(read_video("v.mkv"), frames, strict=True)


@pytest.mark.parametrize("column", [20, 21])
def test_an_mp4_keeps_colours_and_thin_coloured_lines(column):
    corners = np.indices((2, 2, 2)).reshape(3, 8).T * 255
    frames = np.tile(np.uint8(corners.repeat(16, 0)[:, None]), (2, 1, 64, 1))
    frames[:, :16, column] = 255, 0, 0
    write_video("v.mp4", frames)
    clip = read_video("v.mp4").astype(int)
    assert np.abs(clip[0, 8::16, 48] - corners).max() <= 4
    red, green, _ = clip[0, 8, column]
    assert red - green > 80


def test_odd_sizes_are_padded_not_stretched():
    frames = np.full((3, 33, 47, 3), 200, np.uint8)
    frames[:, 30:, :] = frames[:, :, 44:] = 90
    write_video("odd.mp4", frames)
    clip = read_video("odd.mp4")
    assert clip.shape == (3, 34, 48, 3)
    assert np.abs(clip[:, :33, :47].astype(int) - frames).max() < 25
    assert clip[:, 33].mean() < 10


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "a: 100%d é.MP4"])
def test_times_and_colours_are_kept(name):
    times = np.array([0, 0.04, 0.2, 0.25, 1.0])
    write_video(name, Clip(np.full((5, 16, 24, 3), (200, 30, 90), np.uint8), 7 + times))
    clip = read_video(name)
    assert_allclose(clip.times, times, atol=1e-3)
    assert_allclose(clip[2, 8, 8], (200, 30, 90), atol=4)


def test_masks_replace_only_masks_and_only_when_told(grey):
    write_masks("masks", grey > 128)
    Path("masks/notes.txt").write_text("mine")
    with pytest.raises(InputError, match="overwrite=True"):
        write_masks("masks", grey[:2] > 100)
    write_masks("masks", grey[:2] > 100, overwrite=True)
    assert sorted(f.name for f in Path("masks").iterdir()) == [
        "00000.png",
        "00001.png",
        "notes.txt",
    ]
    assert_array_equal(read_mask("masks/00001.png"), grey[1] > 100)


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
@pytest.mark.parametrize(("write", "name"), [(write_masks, "masks"), (write_video, "v.mp4")])
def test_an_interrupted_write_changes_nothing(grey, write, name, error):
    def failing():
        yield from grey[5:8]
        raise error

    write(name, grey[:2])
    before = everything()
    for target in (name, f"new/deep/{name}"):
        with pytest.raises(error):
            write(target, failing(), overwrite=True)
    assert everything() == before


@pytest.mark.parametrize("failing_move", range(5))
def test_an_interrupted_swap_is_undone(grey, monkeypatch, failing_move):
    write_masks("masks", grey[:3])
    before, rename, moves = everything(), os.rename, iter(range(99))

    def interrupted(source, target):
        rename(source, target)
        if next(moves) == failing_move:
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write_masks("masks", grey[5:7], overwrite=True)
    assert everything() == before


def test_drafts_of_a_live_run_are_left_alone():
    with drafts_in(Path("out")) as drafts:
        (drafts / "00000.png").touch()
        remove_abandoned_drafts(Path("out"))
        assert (drafts / "00000.png").exists()


def test_video_that_would_lose_something_is_refused(grey):
    Path("mine.mp4").write_text("mine")
    for name, frames, cause in (
        ("mine.mp4", grey, "exists"),
        ("v.mp4", grey * np.uint16(257), "would lose bits"),
        ("v.mkv", grey / 255, "uint8 or uint16"),
        ("v.avi", grey, "unknown video format"),
    ):
        with pytest.raises(InputError, match=cause):
            write_video(name, frames)
    assert everything() == {"mine.mp4": b"mine"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_model_files_as_windows_editors_save_them(encoding):
    model = mtlab.MixedStateModel(-1 / 3, 2, 0.1, [0.1, 0.2, 0.3, 0.4], [0.2, 0.1, 0, 0.3])
    mtlab.save_model("m.json", model)
    Path("m.json").write_text(Path("m.json").read_text(), encoding, newline="\r\n")
    assert mtlab.load_model("m.json").to_json() == model.to_json()


@pytest.mark.parametrize(
    "text", ["{", "[]", "{}", '{"format": "mtlab.MixedStateModel", "version": 99}']
)
def test_a_bad_model_file_is_named(text):
    Path("m.json").write_text(text)
    with pytest.raises(InputError, match=r"^m\.json"):
        mtlab.load_model("m.json")


@pytest.mark.parametrize("name", ["v.mkv", "v.mp4"])
@pytest.mark.parametrize("rate", [1 / 600, 30000 / 1001, 240, 480, 700, 960, 1000, 5000])
def test_any_even_rate_comes_back(grey, rate, name):
    write_video(name, iter(Clip(np.tile(grey, (4, 1, 1)), np.arange(48) / rate)))
    assert_allclose(np.diff(read_video(name).times), 1 / rate, rtol=0.01)


@pytest.mark.parametrize("name", ["v.mkv", "v.mp4"])
def test_a_reversed_clip_of_wide_pixels(grey, name):
    write_video(name, Clip(grey[:3], [0, 0.04, 0.2], Calibration(aspect=4 / 3))[::-1])
    clip = read_video(name)
    assert_allclose(clip.times, [0, 0.16, 0.2], atol=1e-3)
    if name == "v.mp4":
        with av.open(name) as container:
            assert float(container.streams.video[0].sample_aspect_ratio) == pytest.approx(4 / 3)
        assert clip.calibration.aspect == pytest.approx(4 / 3)


@pytest.mark.parametrize(("gap", "shown"), [(600, 0.04), (0.1, 0.1)])
def test_an_overlay_of_a_time_lapse_is_watchable(grey, gap, shown):
    with VideoWriter(Path("v.mp4")) as video:
        for index, frame in enumerate(grey):
            video.add(frame, index * gap)
    assert read_video("v.mp4").frame_interval == pytest.approx(shown)


def test_big_endian_frames_and_labels(grey):
    deep = grey.astype(">u2") * np.array(200, ">u2")
    write_video("v.mkv", deep.astype(">u2"))
    assert_array_equal(read_video("v.mkv"), deep)
    write_masks("m.tif", deep.astype(">u2"))
    assert_array_equal(read_video("m.tif"), deep)


def test_results_have_the_rights_of_any_new_file():
    with drafts_in(Path("out")) as drafts:
        assert drafts.stat().st_mode == Path("out").stat().st_mode


def test_a_clip_is_found_where_the_lab_was_started(grey, monkeypatch):
    write_video("start/v.mkv", grey)
    monkeypatch.setenv("MTLAB_FOLDER", str(Path("start").absolute()))
    assert_array_equal(read_video("v.mkv"), grey)
