"""Clips that are ordinary to their owners, and easy to misread."""

import tracemalloc

import numpy as np
import pytest

from mtlab import Clip, iou, motion_maps, segment_textures
from mtlab import adjusted_rand_index as ari


@pytest.mark.parametrize(("count", "moving"), [(2, 1), (2, 0), (4, 3), (5, 2)])
def test_motion_counts_in_any_channel(compose, disc, count, moving):
    frames = np.zeros((10, *disc.shape, count), np.uint8)
    frames[..., moving] = compose(2 * disc)
    assert ari(segment_textures(frames).labels, disc) > 0.95


def test_a_dim_channel_is_not_drowned_by_a_bright_one(compose, disc):
    still = 200.0 * compose(0 * disc, 1, seed=3)[[0] * 10]
    assert ari(segment_textures(np.stack([still, compose(2 * disc)], -1)).labels, disc) > 0.9


def test_opaque_alpha_changes_no_motion(compose, disc):
    colour = np.stack([compose(2 * disc, 4, seed) for seed in range(3)], -1)
    opaque = np.pad(colour, ((0, 0), (0, 0), (0, 0), (0, 1)), constant_values=255)
    assert np.isclose(motion_maps(opaque), motion_maps(colour), atol=0.01).mean() > 0.999


@pytest.mark.parametrize(("frames_hit", "value"), [(1, 65535), (np.s_[:], 65535), (np.s_[::3], 0)])
def test_hot_and_dead_pixels_change_little(compose, disc, frames_hit, value):
    frames = compose(2 * disc).astype(np.uint16) // 3 + (30000 if value == 0 else 100)
    frames[frames_hit, 20, 20] = value
    assert ari(segment_textures(frames).labels, disc) > 0.95


@pytest.mark.parametrize(("noise", "stars"), [(3, 12), (1, 0), (0, 12)])
def test_a_night_sky_is_a_region_and_no_bar(compose, noise, stars):
    rng, sky = np.random.default_rng(0), np.indices((64, 96))[0] < 24
    frames = compose(1 * ~sky)
    frames[:, :24] = 20 + rng.integers(0, noise + 1, (10, 24, 96))
    frames[:, rng.integers(0, 22, stars), rng.integers(0, 96, stars)] = 200
    assert ari(segment_textures(frames).labels, sky) > 0.85


@pytest.mark.parametrize("order", [[0, 1, 2, 3] + [4] * 16, [0, 1, 2, 3] + [4] * 16 + [5, 6]])
def test_a_frozen_picture_has_no_motion(compose, disc, order):
    maps = motion_maps(compose(2 * disc)[order])
    assert len(maps) == len(order) - 1
    assert maps[:4].any((1, 2)).all()
    assert not maps[4:19].any()


def test_a_stalled_stream_is_judged_by_the_frames_that_move(compose, disc):
    frames = compose(2 * disc).astype(float)
    stall = frames[0] + np.random.default_rng(0).normal(0, 0.2, (60, *disc.shape))
    assert ari(segment_textures(np.concatenate([stall, frames])).labels, disc) > 0.95


def test_a_clip_in_reverse_has_the_same_regions(compose, disc):
    clip = Clip(compose(2 * disc), np.arange(10) / 25)
    assert ari(segment_textures(clip[::-1]).labels, disc) > 0.95


def test_memory_grows_with_the_cells_and_not_their_square(compose):
    truth = (np.indices((160, 200))[1] > 90).astype(int)
    frames = compose(2 * truth, 4)
    segment_textures(frames)
    tracemalloc.start()
    labels = segment_textures(frames, block_size=3).labels
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert ari(labels, truth) > 0.95
    assert peak < 60e6


@pytest.fixture(scope="module")
def pond(compose, disc):
    """Thirty frames of a faint texture in still, patchy ground."""
    rows, columns = np.indices(disc.shape)
    ground = 0.3 * compose(0 * disc, 1, seed=3)[0] + 40 * np.sin(columns / 9) * np.cos(rows / 11)
    return 60 + ground + np.where(disc, 0.3 * (compose(2 * disc, 30) - 128.0), 0)


def walked_over(frames):
    frames = frames.copy()
    for t, frame in enumerate(frames):
        frame[40:, 3 * t : 3 * t + 8] = 250
    return frames


def test_a_passer_by_is_no_texture(pond, disc):
    assert iou(segment_textures(walked_over(pond)).labels == 1, disc > 0) > 0.8


def test_a_passer_by_counts_where_nothing_else_moves(pond):
    labels = segment_textures(walked_over(pond[[0] * 30])).labels
    assert labels[45:, 10:80].mean() > 0.95
    assert not labels[:30].any()


def test_labels_are_those_of_the_first_shot(pond, disc):
    with pytest.warns(UserWarning, match="30 frames, from frame 15, show another shot"):
        result = segment_textures(np.concatenate([pond[:15], pond[:, :, ::-1]]))
    assert iou(result.labels == 1, disc > 0) > 0.8


@pytest.mark.parametrize("dark_rows", [0, 30])
def test_a_title_card_is_no_shot_and_has_no_bars(pond, disc, dark_rows):
    card = pond[0, ::-1, ::-1] + np.random.default_rng(0).normal(0, 0.02, (12, *disc.shape))
    card[:, :dark_rows] = 0
    assert iou(segment_textures(np.concatenate([card, pond])).labels == 1, disc > 0) > 0.8


@pytest.mark.parametrize("order", [1, -1])
def test_a_fade_is_no_motion(pond, disc, order):
    faded = pond * np.minimum(np.arange(30) / 9, 1)[::order, None, None]
    assert iou(segment_textures(faded).labels == 1, disc > 0) > 0.8


def test_motion_that_fades_out_gradually_has_no_sure_boundary(compose, pond, disc):
    ripples = compose(0 * disc + 2, 30) - 128.0
    gradual = pond[0] + ripples * np.geomspace(0.001, 0.05, disc.shape[1])
    assert segment_textures(gradual).confidence.mean() < 0.7
    assert segment_textures(pond).confidence.mean() > 0.85
