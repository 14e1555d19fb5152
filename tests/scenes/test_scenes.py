import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mtlab
from mtlab import InputError, scenes

TEXTURES = ["ocean-steam", "fountain", "trees"]


@pytest.mark.parametrize("name", [*TEXTURES, "object"])
def test_rendered_scenes_follow_their_seed_and_say_that_they_are_rendered(name):
    first, again, other = (scenes.load(name, seed=seed, n_frames=2) for seed in (1, 1, 2))
    assert np.array_equal(first.frames, again.frames)
    assert not np.array_equal(first.truth, other.truth)
    assert "rendered stand-in" in first.title


@pytest.mark.parametrize("name", ["ocean-steam", "fountain"])
def test_the_truth_parts_regions_that_change_at_different_rates(name):
    scene = scenes.load(name, n_frames=6)
    change = np.abs(np.diff(scene.frames.mean(-1), axis=0)).mean(0)
    slow, fast = sorted([change[scene.truth].mean(), change[~scene.truth].mean()])
    assert fast > 2 * slow
    assert 0.2 < scene.truth.mean() < 0.5


@pytest.mark.parametrize("seed", range(3))
def test_the_two_trees_look_alike_and_move_alike_at_single_pixels(seed):
    scene = scenes.load("trees", seed=seed, n_frames=5)
    grey, motion = scene.frames[0].mean(-1), mtlab.motion_maps(scene.frames)
    near, far = scene.truth, ~scene.truth
    assert grey[near].mean() == pytest.approx(grey[far].mean(), rel=0.2)
    assert grey[near].std() == pytest.approx(grey[far].std(), rel=0.2)
    assert np.abs(motion[:, near]).mean() == pytest.approx(np.abs(motion[:, far]).mean(), rel=0.2)
    assert np.mean(motion[:, near] == 0) == pytest.approx(np.mean(motion[:, far] == 0), abs=0.1)


@pytest.mark.parametrize("name", [*TEXTURES, "object"])
def test_a_rendered_scene_has_as_many_frames_as_are_asked_for(name):
    long = scenes.load(name, n_frames=14, max_side=64).frames
    assert len({frame.tobytes() for frame in long}) == 14
    assert np.array_equal(
        scenes.load(name, first_frame=12, n_frames=2, max_side=64).frames, long[12:]
    )


def test_the_balloon_stays_whole_and_in_view():
    for first_frame in range(0, 140, 20):
        (mask,) = scenes.load("object", first_frame=first_frame, n_frames=1).truth
        assert mask[1:-1, 1:-1].sum() == mask.sum() > 7000


def test_the_truth_is_of_the_object_that_the_mask_marks():
    teal = scenes.load("object", n_frames=2, mask=[178, 101, 54, 70])
    assert teal.score(teal.mask)["iou"] > 0.85
    assert teal.truth[:, 128, 205].all()
    assert teal.with_mask(scenes.box_mask((240, 320), [0, 200, 50, 30])).truth is None


def test_positives_are_shares_of_the_objects_area():
    scene = scenes.load("occluded", n_frames=1)
    true, false = scene.positives([scene.mask, ~scene.mask])
    assert true.tolist() == [1, 0]
    assert false == pytest.approx([0, 1 / scene.mask.mean() - 1])


def test_shake_moves_a_point_by_the_steps_that_are_asked_for():
    rows, columns = np.mgrid[-30:30, -40:40]
    spot = np.exp(-(rows**2 + columns**2) / 20)
    shaken = scenes.add_shake([spot] * 300, 1.5)
    path = [(shaken * axis).sum((1, 2)) / spot.sum() for axis in (rows, columns)]
    assert np.diff(path).std() == pytest.approx(1.5, rel=0.1)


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
        ({"source": "trees", "n_frames": 10**6}, "n_frames of a rendered scene"),
        ({"source": "tree", "first_frame": 20, "n_frames": 5}, "only 4 from frame 20 on"),
        ({"source": "trees", "channel": 0}, "no channel to choose"),
        ({"source": "tree", "chanel": 0}, "did you mean 'channel'"),
        ({"source": "tree", "mask": "auto"}, "which object in tree"),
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
