"""Steadying against cameras and lights whose motion is known."""

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtlab import TextureModel, motion_maps, scenes, segment_textures, track_textures
from mtlab import adjusted_rand_index as ari

SHAPE, MARGIN = (120, 160), 60
ROWS, COLUMNS = np.indices((SHAPE[0] + 2 * MARGIN, SHAPE[1] + 2 * MARGIN))
POND = np.hypot(ROWS - 125, COLUMNS - 150) < 32
VIEW = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]


def grain(rng, blur):
    field = cv2.GaussianBlur(rng.normal(size=POND.shape), (0, 0), blur)
    return field / field.std()


@pytest.fixture(scope="module")
def world():
    """Thirty pictures of a pond that ripples gently on rough ground, larger than the view."""
    rng = np.random.default_rng(0)
    ground, one, other = 120 + 30 * grain(rng, 1.5), grain(rng, 2), grain(rng, 2)
    ripples = [120 + 12 * (one * np.cos(t / 2) + other * np.sin(t / 2)) for t in range(30)]
    return np.float32([np.where(POND, water, ground) for water in ripples])


def filmed(world, path, roll=0.0, zoom=0.0):
    """The view of a camera at each (x, y) of ``path``, which rolls and zooms at an even rate."""
    centre, frames = (np.array(POND.shape[::-1]) - 1) / 2, []
    for t, (picture, place) in enumerate(zip(world, path, strict=False)):
        move = cv2.getRotationMatrix2D(centre + place, -roll * t, 1 + zoom * t)
        move[:, 2] -= place + MARGIN
        frames.append(cv2.warpAffine(picture, move, SHAPE[::-1], flags=cv2.INTER_CUBIC))
    return np.array(frames) + np.random.default_rng(1).normal(0, 1, (len(frames), *SHAPE))


def wander(seed, count=16, step=0.8):
    path = np.cumsum(np.random.default_rng(seed).normal(0, step, (count, 2)), 0)
    return path - path[0]


@settings(max_examples=6)
@given(st.integers(0, 999), st.floats(-0.15, 0.15), st.floats(-0.003, 0.003))
def test_shake_roll_and_zoom_are_recovered(world, seed, roll, zoom):
    path = wander(seed)
    result, times = segment_textures(filmed(world, path, roll, zoom)), np.arange(len(path))
    np.testing.assert_allclose(result.camera.path, path, atol=0.2)
    np.testing.assert_allclose(result.camera.roll, roll * times, atol=0.1)
    np.testing.assert_allclose(result.camera.zoom, 1 + zoom * times, atol=0.002)
    assert ari(result.labels, POND[VIEW]) > 0.8


def test_a_pan_labels_the_first_frame_and_a_track_labels_each(world):
    frames = filmed(world, np.outer(range(30), [1.0, 0]))
    assert ari(segment_textures(frames).labels, POND[VIEW]) > 0.8
    track = track_textures(frames)
    for t in (0, 14, 29):
        assert ari(track.labels[t], np.roll(POND, -t, 1)[VIEW]) > 0.8
    np.testing.assert_allclose(track.camera.path[:, 0], range(30), atol=0.2)


@pytest.mark.parametrize("kind", ["turning on a tripod", "driving past"])
def test_perspective_is_taken_out(world, kind):
    lens = np.array([[150, 0, 139.5], [0, 150, 119.5], [0, 0, 1]])
    frames = []
    for t, picture in enumerate(world):
        motion = cv2.Rodrigues(np.array([0, t / 150, 0]))[0]
        if kind == "driving past":  # the ground is a plane, nearer at the bottom
            motion = np.eye(3) + np.outer([t / 150, 0, 0], [0, 0.8, 1])
        pose = lens @ motion @ np.linalg.inv(lens)
        frames.append(cv2.warpPerspective(picture, pose, None, flags=cv2.INTER_CUBIC)[VIEW])
    result = segment_textures(frames)
    np.testing.assert_allclose(result.camera.path[:, 0], -np.arange(30), atol=0.5)
    assert ari(result.labels, POND[VIEW]) > 0.8
    assert np.abs(motion_maps(frames)[:, 8:25, 8:-8]).mean() < 0.03


def test_shake_is_found_with_little_ground_in_view(world):
    rng, path = np.random.default_rng(0), wander(4, 12)
    sea = np.float32([np.where(ROWS < 82, world[0], 120 + 12 * grain(rng, 2)) for _ in path])
    np.testing.assert_allclose(segment_textures(filmed(sea, path)).camera.path, path, atol=0.5)


def test_a_camera_that_starts_to_move_late_is_followed(world):
    path = np.concatenate([np.zeros((14, 2)), wander(3)])
    np.testing.assert_allclose(segment_textures(filmed(world, path)).camera.path, path, atol=0.2)


@pytest.mark.parametrize("gain", [1 + 0.04 * np.sin(2.0 * np.arange(16)), np.linspace(1, 0.6, 16)])
def test_flicker_and_exposure_are_recovered(world, gain):
    result = segment_textures(filmed(world, np.zeros((16, 2))) * gain[:, None, None])
    np.testing.assert_allclose(result.camera.gain, gain, atol=0.01)
    assert ari(result.labels, POND[VIEW]) > 0.8


def test_a_flash_leaves_no_lasting_gain(world):
    frames = filmed(world, np.zeros((16, 2)))
    frames[7] = 230
    assert segment_textures(frames).camera.gain[-1] == 1


def test_a_passing_shadow_is_not_a_texture(world):
    edge = COLUMNS[VIEW] - MARGIN - 20 - 3 * np.arange(16)[:, None, None]
    frames = filmed(world, np.zeros((16, 2))) * (1 - 0.4 / (1 + np.exp(edge / 7)))
    assert ari(segment_textures(frames).labels, POND[VIEW]) > 0.8


def test_maps_of_the_ground_are_still_only_when_steadied(world):
    frames, ground = filmed(world, wander(0, 12)), np.s_[:, 8:25, 8:-8]
    assert np.abs(motion_maps(frames)[ground]).mean() < 0.03
    assert np.abs(motion_maps(frames, steady=False)[ground]).mean() > 0.3


def test_a_texture_is_recognised_from_a_moving_camera(world):
    still, shaken = filmed(world, np.zeros((16, 2))), filmed(world, wander(2))
    water, ground = (TextureModel.fit(still, region[VIEW]) for region in (POND, ~POND))
    found = TextureModel.fit(shaken, POND[VIEW])
    assert found.divergence(water) < found.divergence(ground) / 5


@pytest.mark.parametrize("kind", ["tripod", "drifting texture", "large passer-by"])
def test_a_clip_that_needs_no_steadying_is_untouched(world, compose, kind):
    frames = filmed(world, np.zeros((12, 2)))
    if kind == "drifting texture":
        frames = compose(np.ones(SHAPE, int), 12)
    if kind == "large passer-by":
        for t, frame in enumerate(frames):
            frame[:, 2 * t : 2 * t + 70] = world[0, : SHAPE[0], :70]
    np.testing.assert_array_equal(motion_maps(frames), motion_maps(frames, steady=False))
    camera = segment_textures(frames).camera
    assert not camera.path.any()
    assert (camera.gain == 1).all()


@pytest.mark.parametrize("name", ["fountain", "ocean-steam", "trees"])
def test_the_rendered_scenes_have_a_still_camera(name):
    assert not segment_textures(scenes.load(name).frames).camera.path.any()
