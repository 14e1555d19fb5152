"""One scene gives one result, however it was saved; and any small clip gives a sound one."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from PIL import Image

import mtlab
from mtlab import Clip, InputError, adjusted_rand_index, iou, read_mask, read_video, write_video
from mtlab.runs.segment import SegmentJob
from mtlab.runs.track import TrackJob


def as_array(frames):
    np.save("clip.npy", frames)
    return "clip.npy"


def as_video(frames, name="clip.mkv", rate=30):
    write_video(name, frames, rate=rate)
    return name


def as_stack(frames):
    tifffile.imwrite("clip.tif", frames, compression="lzw")
    return "clip.tif"


def as_turned_pictures(frames):
    exif = Image.Exif()
    exif[0x0112] = 6
    Path("clip").mkdir()
    for number, frame in enumerate(frames, 1):
        Image.fromarray(np.rot90(frame)).convert("RGBA").save(f"clip/é {number}.PNG", exif=exif)
    return "clip"


def with_bars(frames):
    return np.pad(frames, [(0, 0), (12, 12), (0, 0), (0, 0)][: frames.ndim])


LOSSLESS = {
    "video at 30 a second": as_video,
    "video at 7 a second": lambda frames: as_video(frames, rate=7),
    "16-bit video": lambda frames: as_video(frames * np.uint16(257)),
    "16 bits from 1000": lambda frames: as_stack(frames + np.uint16(1000)),
    "turned RGBA pictures": as_turned_pictures,
    "floats to 1": lambda frames: as_array(frames / 255),
    "floats to 255": lambda frames: as_array(np.asfortranarray(frames, np.float32)),
}
LOSSY = {
    "H.264": lambda frames: as_video(frames, "clip.mp4"),
    "1000 to 1099": lambda frames: as_video(1000 + frames.astype(np.uint16) * 99 // 255),
}


def segmented(path):
    SegmentJob().run({"clip": path}, "out")
    return read_mask("out/labels.png")


def tracked(path, mask):
    mtlab.write_mask("mask.png", mask, overwrite=True)
    TrackJob().run({"clip": path, "mask": "mask.png"}, "out")
    return np.asarray(read_video("out/masks")) > 0


@pytest.mark.parametrize("way", LOSSLESS | LOSSY)
def test_segment(textures, way):
    labels = segmented((LOSSLESS | LOSSY)[way](textures[0]))
    agreement = adjusted_rand_index(labels, mtlab.segment_textures(textures[0]).labels)
    assert agreement > (0.99 if way in LOSSLESS else 0.9)


@pytest.mark.parametrize("way", LOSSLESS | LOSSY)
def test_track(objects, way):
    frames, mask = objects[0][:, :62, :94], objects[1][0, :62, :94] == 1
    masks = tracked((LOSSLESS | LOSSY)[way](frames), mask)
    assert iou(masks, mtlab.track_object(frames, mask).masks) > (0.99 if way in LOSSLESS else 0.85)


@pytest.mark.parametrize("repeats", [2, 5, [1, 1, 1, 2] * 3 + [1, 3]])
def test_repeated_frames_are_not_stillness(textures, repeats):
    labels = segmented(as_video(np.repeat(textures[0], repeats, axis=0)))
    assert_array_equal(labels, mtlab.segment_textures(textures[0]).labels)


def test_black_bars_are_not_a_texture(textures):
    labels = segmented(as_video(with_bars(textures[0])))
    assert_array_equal(labels[12:-12], mtlab.segment_textures(textures[0]).labels)


def test_repeats_and_bars_leave_a_track_as_it_is(objects):
    frames, red = objects[0], objects[1] == 1
    masks = tracked(as_video(with_bars(np.repeat(frames, 2, axis=0))), with_bars(red)[0])
    assert iou(masks[::2], with_bars(mtlab.track_object(frames, red[0]).masks)) > 0.95


def test_uneven_gaps_in_a_file_are_allowed_for():
    times = np.array([0, 1, 2, 4, 5, 8, 9])
    waves = np.sin((np.arange(64) - 0.2 * times[:, None, None]) / 4) * np.ones((1, 16, 1))
    clip = read_video(as_video(Clip((30000 + 20000 * waves).astype(np.uint16), times / 25)))
    speeds = np.median(np.abs(mtlab.motion_maps(clip)), axis=(1, 2))
    np.testing.assert_allclose(speeds, 0.2, rtol=0.1)


def test_read_only_and_scattered_arrays_are_taken_and_left_unchanged(textures, objects):
    def scattered(array):
        view = np.repeat(array, 2, axis=1)[:, ::2]
        view.flags.writeable = False
        return view

    frames, mask = objects[0], objects[1][0]
    found = mtlab.segment_textures(scattered(textures[0].astype(np.float32)))
    assert_array_equal(found.labels, mtlab.segment_textures(textures[0]).labels)
    followed = mtlab.track_object(scattered(frames), scattered(mask))
    assert_array_equal(followed.masks, mtlab.track_object(frames, mask).masks)


@st.composite
def small_clips(draw):
    """Noise, blanks and mixtures of them, of any type and range."""
    shape = (draw(st.integers(2, 5)), draw(st.integers(2, 40)), draw(st.integers(2, 40)))
    shape += draw(st.sampled_from([(), (3,)]))
    noise = np.random.default_rng(draw(st.integers(0, 9))).integers(0, 256, shape)
    plain = draw(arrays(np.uint8, shape))
    pixels = np.where(draw(arrays(bool, shape)), noise, plain)
    kind, scale = draw(st.sampled_from([("u1", 1), ("u2", 257), ("f4", 1e-9), ("f8", -1e9)]))
    return (pixels * scale).astype(kind)


@given(small_clips(), st.sampled_from([1, 2, 3, "auto"]), st.sampled_from(["default", "paper"]))
def test_any_small_clip_is_segmented_or_refused(frames, n_classes, method):
    with suppress(InputError):
        found = mtlab.segment_textures(frames, n_classes, method=method)
        assert found.labels.shape == frames.shape[1:3]
        assert 0 <= found.labels.min() <= found.labels.max() < found.n_classes
        assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
        assert np.isfinite(found.energies).all()


@given(small_clips())
def test_any_small_clip_gets_labels_for_each_frame_or_is_refused(frames):
    with suppress(InputError):
        found = mtlab.track_textures(frames)
        assert found.labels.shape == frames.shape[:3]
        assert set(np.unique(found.labels)) <= {0, 1}
        assert np.isfinite(found.confidence).all()


@given(small_clips(), st.data(), st.sampled_from(["default", "paper"]))
def test_any_small_clip_is_tracked_or_refused(frames, data, method):
    mask = data.draw(arrays(np.uint8, frames.shape[1:3], elements=st.integers(0, 2)))
    with suppress(InputError):
        found = mtlab.track_object(frames, mask, method=method)
        assert found.masks.shape == frames.shape[:3]
        assert_array_equal(found.masks[0] > 0, mask > 0)
        assert found.table["confidence"].between(0, 1).all()


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "v.tif", "v.npy", "v.gif", "v.png"])
def test_a_damaged_file_is_read_or_refused_in_one_line(objects, name):
    frames, rng = objects[0][:4, :24, :32], np.random.default_rng(0)
    if name in ("v.gif", "v.png"):
        first, *rest = map(Image.fromarray, frames)
        first.save(name, save_all=True, append_images=rest)
    else:
        saving = {"v.tif": tifffile.imwrite, "v.npy": np.save}.get(name, write_video)
        saving(name, frames)
    whole, refused = np.fromfile(name, np.uint8), 0
    for _ in range(40):
        damaged = whole.copy()
        damaged[rng.integers(0, rng.choice([200, len(whole)]), 5)] = rng.integers(0, 256, 5)
        damaged.tofile(name)
        try:
            assert read_video(name).ndim in (3, 4)
        except InputError as error:
            assert str(error).startswith(name)
            assert "\n" not in str(error)
            refused += 1
    assert refused
