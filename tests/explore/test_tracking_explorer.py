"""Several objects, corrections that resume, the confidence strip, and frames on demand."""

import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import mtlab
from mtlab import explore
from mtlab.explore.clips.frames import Frames
from mtlab.explore.clips.opening import open_source
from mtlab.explore.clips.source import Source
from mtlab.explore.objects.strip import Strip
from mtlab.explore.panels import raster
from mtlab.numerics.images import resize
from tests.explore.clips import count_calls, disc_labels, disc_outline, two_discs

SHAPE = (72, 128)


def test_a_mask_with_two_objects_keeps_their_numbers():
    mask = np.array([0, 3, 300])[disc_labels(0, SHAPE)]
    explorer = explore.tracking(np.array(list(two_discs(4, SHAPE))), mask=mask)
    assert explorer.controls["object"].options == (3, 300, "new")
    assert np.unique(explorer.result.masks[-1]).tolist() == [0, 3, 300]


@pytest.mark.parametrize("max_side", [None, 64])
def test_a_folder_of_masks_goes_with_the_pictures_of_the_same_numbers(max_side):
    for folder in ("frames", "masks"):
        Path(folder).mkdir()
    for number, frame in enumerate(two_discs(3, SHAPE), 1):
        Image.fromarray(frame).save(f"frames/{number}.png")
        mtlab.write_mask(f"masks/{number}.png", disc_labels(0, SHAPE) == number)
    explorer = explore.tracking("frames", mask="masks", at=1, max_side=max_side)
    rows, _ = np.nonzero(mask := explorer.result.masks[1])
    assert rows.min() > len(mask) / 2  # the second disc


def test_a_correction_tracks_on_from_its_frame(monkeypatch):
    frames, read, stream = np.array(list(two_discs(60, SHAPE))), [], Source.read

    def watched(source, start, stop):
        for index, frame in enumerate(stream(source, start, stop), start):
            read.append(index)
            yield frame

    monkeypatch.setattr(Source, "read", watched)
    explorer = explore.tracking(frames, mask=disc_labels(0, SHAPE))
    explorer.set(frame=55)
    read.clear()
    explorer.pictures["frame"].stroke(disc_outline(1, 55, SHAPE, 0.9))
    assert explorer.result.table.query("frame == 55")["status"].tolist() == ["given", "given"]
    assert max(read) == 59 and min(read) > 20  # the tracker mends up to 32 frames in one read


def test_a_vanished_object_is_doubtful_until_it_is_said_to_be_gone():
    frames = np.array(list(two_discs(12, SHAPE)))
    frames[7:, :36] = frames[0, :36, ::-1].mean(-1, keepdims=True).clip(110, 140)
    explorer = explore.tracking(frames, mask=disc_labels(0, SHAPE))
    explorer.buttons["Next doubtful frame"].click()
    assert explorer.settings["frame"] == 7
    explorer.buttons["It is gone"].click()
    assert explorer.buttons["Next doubtful frame"].disabled


def test_one_doubtful_frame_in_thousands_shows_and_can_be_clicked():
    strip = Strip(5000)
    for index in range(5000):
        strip.add(index, [{"object": 1, "confidence": float(index != 3001)}], set())
    red, green, _ = strip.picture([], 0)[0].T.astype(int)
    assert np.flatnonzero(red > green + 50).tolist() == [660]
    assert (strip.frame_at(0.603), strip.frame_at(0.5)) == (3001, 2500)
    assert strip.next_doubt(4000) == 3001


def test_a_click_draws_what_the_network_outlines(monkeypatch):
    def outline(frame, point, guide):
        return (frame == frame[point[1], point[0]]).all(-1)

    explorer = explore.tracking(np.array(list(two_discs(3, SHAPE))))
    module = sys.modules["mtlab.explore.objects.tracking"]
    monkeypatch.setattr(module, "mask_from_click", outline)
    monkeypatch.setattr(module, "Sam2Guide", object)
    explorer.set(shape="click")
    explorer.pictures["frame"].stroke([(0.8, 0.73)])
    assert np.array_equal(explorer.result.masks[0], disc_labels(0, SHAPE) == 2)


def test_a_long_file_is_not_held_in_memory(monkeypatch):
    np.save("long.npy", list(two_discs(60, SHAPE)))
    frames = []

    def watched(*args, **options):
        for frame in mtlab.iter_frames(*args, **options):
            frames.append(weakref.ref(frame))
            yield frame

    monkeypatch.setattr("mtlab.explore.clips.opening.iter_frames", watched)
    explorer = explore.tracking("long.npy", mask=disc_labels(0, SHAPE) == 1)
    for index in range(0, 60, 7):
        explorer.set(frame=index)
    assert len(frames) >= 60 and sum(frame() is not None for frame in frames) < 10


def test_previews_stop_at_the_limit_of_their_file_and_all_frames_still_show(monkeypatch):
    monkeypatch.setattr("mtlab.explore.clips.frames._STORE_BYTES", 1000)
    frames = np.random.default_rng(0).integers(0, 255, (50, 8, 9, 3), np.uint8)
    np.save("clip.npy", frames)
    source = open_source("clip.npy", {}, 2)
    assert 0 < len(list(iter(source.prefetch, False))) < 10
    assert np.array_equal([source.preview(index) for index in range(50)], frames)


def test_the_noisy_frame_on_show_is_the_one_that_is_tracked():
    explorer = explore.tracking(frames := np.array(list(two_discs(3, SHAPE))), seed=4)
    for index, sigma in [(2, 10), (2, 40), (1, 40)]:
        explorer.set(frame=index, noise=sigma)
        noisy = mtlab.scenes.add_noise(frames[index], sigma, seed=4 + index)
        assert np.array_equal(explorer.pictures["frame"].pixels, raster.resized(noisy))


def test_a_dim_16_bit_file_with_a_hot_pixel_and_a_black_leader_can_be_seen():
    frames = np.array(list(two_discs(5, SHAPE)))[..., 0].astype(np.uint16) + 300
    frames[0], frames[:, 3, 4] = 300, 65535
    np.save("dim.npy", frames)
    explorer = explore.tracking("dim.npy")
    explorer.set(frame=4)
    dark, middle, bright = np.quantile(explorer.pictures["frame"].pixels, [0.01, 0.5, 0.99])
    assert dark + 50 < middle < bright - 50


def test_both_channels_show_however_dim_one_is():
    discs = disc_labels(0, SHAPE)
    frames = np.array([np.dstack([40_000 * (discs == 1), 200 * (discs == 2)])] * 2, np.uint16)
    picture = resize(explore.tracking(frames).pictures["frame"].pixels, SHAPE)
    colours = [np.median(picture[discs == label], axis=0).tolist() for label in (1, 2)]
    assert colours == [[255, 0, 255], [0, 255, 0]]


def test_a_new_explorer_tracks_once_with_its_own_settings(monkeypatch):
    sessions = count_calls(monkeypatch, "objects.tracking", "TrackingSession")
    explore.tracking(np.array(list(two_discs(3, SHAPE))), mask=disc_labels(0, SHAPE), smoothness=2)
    assert [options["smoothness"] for options in sessions] == [2]


def test_a_file_with_fewer_frames_than_packets(monkeypatch):
    np.save("short.npy", list(two_discs(5, SHAPE)))
    monkeypatch.setattr("mtlab.explore.clips.opening.count_frames", lambda *_: 10)
    assert len(explore.tracking("short.npy", mask=disc_labels(0, SHAPE)).result.masks) == 5


@given(st.lists(st.integers(-99, 99), max_size=40))
def test_frames_come_in_any_order(indices):
    def read(start, stop):
        return (np.broadcast_to(k, (1024, 1024)) for k in range(start, stop))

    frames = Frames(read, 100)
    assert [frames[index][0, 0] for index in indices] == [index % 100 for index in indices]
    with pytest.raises(IndexError):
        frames[100]
