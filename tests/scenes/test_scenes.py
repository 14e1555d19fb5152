import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mtlab import InputError, scenes

TEXTURES = ["ocean-steam", "fountain", "trees"]


@pytest.mark.parametrize("name", [*TEXTURES, "object"])
def test_rendered_scenes_follow_their_seed_and_say_that_they_are_rendered(name):
    first, again, other = (scenes.load(name, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.frames, again.frames)
    assert not np.array_equal(first.truth, other.truth)
    assert "rendered stand-in" in first.title


@pytest.mark.parametrize("name", TEXTURES)
def test_the_truth_parts_regions_that_change_at_different_rates(name):
    scene = scenes.load(name)
    change = np.abs(np.diff(scene.frames.mean(-1), axis=0)).mean(0)
    slow, fast = sorted([change[scene.truth].mean(), change[~scene.truth].mean()])
    assert fast > 2 * slow
    assert 0.2 < scene.truth.mean() < 0.5


def test_the_two_trees_look_alike():
    scene = scenes.load("trees")
    far, near = scene.frames[0, 50:140, 30:120], scene.frames[0, 65:155, 170:260]
    assert np.allclose(far.mean((0, 1)), near.mean((0, 1)), rtol=0.15)
    assert np.allclose(far.std((0, 1)), near.std((0, 1)), rtol=0.15)


def test_a_part_of_a_scene_keeps_its_truth_in_step():
    whole, part = scenes.load("object"), scenes.load("object", first_frame=5, n_frames=3)
    assert np.array_equal(part.frames, whole.frames[5:8])
    assert np.array_equal(part.truth, whole.truth[5:8])
    assert np.array_equal(part.mask, whole.truth[5])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"source": "fountian"}, "did you mean 'fountain'"),
        ({"source": 3}, "source must be a path"),
        ({"source": "trees", "first_frame": 12}, "only 12 frames"),
        ({"source": "object", "mask": [400, 0, 9, 9]}, "holds no pixel"),
        ({"source": "object", "mask": [1, 2, 3]}, "four numbers"),
    ],
)
def test_bad_requests_name_their_cause(options, message):
    with pytest.raises(InputError, match=message):
        scenes.load(**options)


@pytest.mark.parametrize(("dtype", "top"), [(np.uint8, 255), (np.uint16, 4095), (float, 1.0)])
def test_noise_is_the_same_share_of_the_range_at_any_depth(dtype, top):
    clean = np.full((100, 150), top / 2).astype(dtype)
    clean[0, :2] = 0, top
    noisy = scenes.add_noise(clean, 20)
    assert noisy.dtype == dtype
    assert noisy[1:].std() == pytest.approx(20 * top / 255, rel=0.03)


@given(st.floats(0, 360), st.integers(12, 40), st.integers(12, 40))
def test_a_touching_start_lies_mostly_outside(angle, width, height):
    region = scenes.box_mask((100, 120), (40, 30, width, height))
    assert 0 < region[scenes.touching_start(region, angle)].mean() < 0.5
