import cv2
import numpy as np
import pytest
from scipy.ndimage import uniform_filter

from mtlab import Clip, motion_maps

ROWS, COLUMNS = np.indices((20, 30))


@pytest.mark.parametrize("gradient", [(0, 2), (3, 0), (-1, 2)])
def test_a_sliding_ramp_gives_its_speed_along_the_gradient(gradient):
    velocity = np.array([0.3, 0.8])
    frames = [
        gradient[0] * (ROWS - velocity[0] * t) + gradient[1] * (COLUMNS - velocity[1] * t)
        for t in range(3)
    ]
    expected = velocity @ gradient / np.hypot(*gradient)
    np.testing.assert_allclose(motion_maps(frames)[:, 2:-2, 2:-2], expected, rtol=1e-4)


def test_uneven_gaps_give_an_even_speed():
    times = np.array([0, 1, 2, 5, 6]) / 25
    frames = Clip([2.0 * (COLUMNS - 10 * time) for time in times], times)
    np.testing.assert_allclose(motion_maps(frames)[:, 10, 15], 0.4, rtol=1e-4)


@pytest.mark.parametrize(
    "convert", [lambda f: f / 255, lambda f: f.astype(np.uint16) * 257, lambda f: 1000 + f / 3]
)
def test_bit_depth_and_contrast_do_not_matter(compose, disc, convert):
    frames = compose(disc)
    assert np.isclose(motion_maps(convert(frames)), motion_maps(frames), atol=0.01).mean() > 0.999


def test_sensor_noise_is_mostly_stillness():
    rng = np.random.default_rng(0)
    picture = cv2.GaussianBlur(rng.normal(128, 200, (60, 80)), (0, 0), 2)
    assert np.mean(motion_maps(picture + rng.normal(0, 2, (5, 60, 80))) == 0) > 0.8


def test_a_still_or_flat_clip_is_all_zeros(compose, disc):
    assert not motion_maps(compose(disc)[[0, 0, 0]]).any()
    assert motion_maps(np.zeros((3, 5, 6))).shape == (2, 5, 6)


def test_repeated_frames_are_not_stillness(compose, disc):
    frames = compose(disc, 5)
    repeated = motion_maps(frames[[0, 1, 1, 2, 3, 3, 3, 4]])
    np.testing.assert_array_equal(repeated, motion_maps(frames)[[0, 1, 1, 2, 3, 3, 3]])


def test_a_repeat_that_a_codec_has_touched_is_still_a_repeat(compose, disc):
    frames = compose(disc, 6)[[0, 1, 2, 2, 3, 4, 5]].astype(float)
    frames[3] += np.random.default_rng(0).normal(0, 0.5, disc.shape)
    assert np.mean(motion_maps(frames)[2] == 0) < 0.6


@pytest.mark.parametrize(
    ("shape", "window"), [((2, 2), 3), ((5, 4), 21), ((31, 45), 1), ((31, 45), 7), ((500, 700), 5)]
)
def test_every_pixel_follows_the_two_equations(shape, window):
    before, after = frames = np.random.default_rng(0).random((2, *shape), np.float32).astype(float)
    gradient = np.array(np.gradient(np.pad((before + after) / 2, 1, "edge")))[:, 1:-1, 1:-1]
    power = np.square(gradient).sum(0)
    flow = [uniform_filter((before - after) * part, window, mode="mirror") for part in gradient]
    flow = flow / np.maximum(uniform_filter(power, window, mode="mirror"), 0.1**2)
    expected = (flow * gradient).sum(0) / np.sqrt(power)
    found = motion_maps(frames, window=window, noise_floor=0.1, dead_zone=0)[0]
    np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [0, 0, 1, 2, 2, 3, 3, 3], [0, 0, 0]])
def test_a_stream_that_reuses_one_buffer_gives_the_maps_of_the_array(compose, disc, order):
    frames = compose(disc, 5)[order].astype(np.float32)

    def stream():
        buffer = np.empty_like(frames[0])
        for frame in frames:
            buffer[:] = frame
            yield buffer

    np.testing.assert_array_equal(motion_maps(stream()), motion_maps(frames))
