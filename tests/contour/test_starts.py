import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mtlab import InputError, iou, mask_from_box, mask_from_motion, mask_from_scribbles


@pytest.mark.parametrize("box", [(2, 22, 52, 52), (-10, 20.5, 66, 55), (0, 0, 160, 96)])
def test_a_box_gives_the_object_in_it(studio, box):
    truth = studio.disc(28, 48, 23)
    assert iou(mask_from_box(studio.paint(truth), box), truth) > 0.95


def test_a_loose_box_in_a_compressed_picture_takes_in_no_background(textured):
    truth = textured.disc(80, 48, 20)
    for _ in range(4):
        ground = cv2.GaussianBlur(textured.rng.normal(128, 70, truth.shape), (0, 0), 2)
        image = np.uint8(np.where(truth[..., None], [40, 60, 230], ground[..., None]))
        image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 60])[1], -1)
        assert iou(mask_from_box(image, (14, 19, 133, 59)), truth) > 0.8


def test_a_box_around_nothing_distinct_is_kept():
    assert mask_from_box(np.zeros((30, 40)), (5, 6, 10, 12)).sum() == 120
    assert mask_from_box(np.zeros((9, 2)), (0, 0, 2, 9)).all()


def test_scribbles_give_each_marked_object(studio):
    first, second, unmarked = (studio.disc(x, 48, 18) for x in (30, 80, 130))
    image = studio.paint(first | unmarked, wall=second)
    scribbles = np.zeros(studio.shape, np.uint8)
    scribbles[10, 10:150], scribbles[48, 20:40], scribbles[40:56, 80] = 1, 2, 3
    labels = mask_from_scribbles(image, scribbles)
    assert iou(labels == 1, first) > 0.95
    assert iou(labels == 2, second) > 0.95
    assert iou(mask_from_scribbles(image, scribbles == 3), second) > 0.95


def test_motion_gives_what_moves_and_not_what_arrives_later(studio):
    still, late = studio.disc(130, 20, 15), studio.disc(30, 20, 17)
    movers = [(studio.disc(20 + 6 * t, 70), studio.disc(140 - 6 * t, 45, 8)) for t in range(20)]
    frames = [studio.paint(*each, still, late & (t > 3)) for t, each in enumerate(movers)]
    labels = mask_from_motion(frames, n_objects=5)
    assert labels.max() == 2
    assert iou(labels == 1, movers[0][0]) > 0.85
    assert iou(labels == 2, movers[0][1]) > 0.75


def test_motion_needs_a_still_camera_and_something_that_moves(textured):
    with pytest.raises(InputError, match="camera is not still"):
        mask_from_motion([np.roll(textured.ground, 3 * t, axis=1) for t in range(9)])
    with pytest.raises(InputError, match="nothing moves"):
        mask_from_motion([textured.paint(textured.disc(50, 50)) for _ in range(9)])


@pytest.mark.parametrize(
    "box", [(1, 2, 3), (1, 2, 0, 4), (50, 2, 5, 5), (1, 2, np.nan, 4), (15, 8, 25, 18)]
)
def test_a_bad_box_is_named(box):
    with pytest.raises(InputError, match="the box"):
        mask_from_box(np.ones((20, 30)), box)


@given(st.data())
def test_any_small_input_gives_a_mask_that_obeys_it(data):
    shape = data.draw(st.tuples(st.integers(2, 20), st.integers(2, 20), st.integers(1, 5)))
    image = data.draw(arrays(np.uint8, shape))
    marks = data.draw(arrays(np.uint8, shape[:2], elements=st.integers(0, 3)))
    marks[0, :2] = 1, 2
    assert np.array_equal(mask_from_scribbles(image, marks)[marks > 0], marks[marks > 0] - 1)
    width, height = data.draw(st.tuples(st.integers(1, 25), st.integers(1, 25)))
    mask = mask_from_box(image, (0, 0, width, height))
    assert 0 < mask[:height, :width].sum() == mask.sum()


@pytest.mark.parametrize("speed", [0.7, 1.2, 2])
def test_a_slow_mover_leaves_no_trail(studio, speed):
    discs = [studio.disc(40 + speed * t, 48, 16) for t in range(40)]
    frames = [studio.paint((disc, round(speed * t))) for t, disc in enumerate(discs)]
    assert iou(mask_from_motion(frames), discs[0]) > 0.9
