import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mtlab import InputError, plot
from mtlab.plot.pictures import STILL_COLOUR


def test_overlay_outlines_each_label_in_its_colour_and_leaves_the_rest():
    image = np.full((40, 70, 3), 120, np.uint8)
    labels = np.zeros((40, 70), np.int16)
    labels[5:25, 5:25], labels[5:25, 25:45], labels[30:, 60:] = 1, 2, -1
    picture = plot.overlay(image, labels, fill=0)
    assert tuple(picture[15, 24]) == plot.LABEL_COLOURS[0]
    assert tuple(picture[15, 25]) == plot.LABEL_COLOURS[1]
    assert picture[15, 15].tolist() == picture[35, 10].tolist() == [120] * 3
    assert picture[35, 65].tolist() == [40] * 3
    assert (image == 120).all()


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32, float, bool])
@pytest.mark.parametrize("channels", [(), (1,), (2,), (3,), (5,)])
def test_any_picture_can_be_overlaid(dtype, channels):
    image = np.random.default_rng(0).integers(2, size=(12, 9, *channels)).astype(dtype)
    picture = plot.overlay(image.swapaxes(0, 1), 300 * np.tri(12, 9, dtype=int).T)
    assert (picture.shape, picture.dtype) == ((9, 12, 3), np.uint8)


def test_signed_pictures_do_not_wrap_round():
    image = np.array([[-30000, 0], [30000, 30000]], np.int16)
    assert plot.as_rgb(image)[..., 0].tolist() == [[0, 128], [255, 255]]


def test_labels_of_another_size_are_refused():
    with pytest.raises(InputError, match="5 × 4 but the picture is 6 × 4"):
        plot.overlay(np.zeros((4, 6)), np.zeros((4, 5)))


@given(arrays(float, (4, 6), elements=st.just(0.0) | st.floats(-1e6, 1e6, width=32)))
def test_only_exact_zeros_get_the_still_colour(motion):
    assert ((plot.motion_picture(motion) == STILL_COLOUR).all(-1) == (motion == 0)).all()


def test_the_sign_of_motion_is_blue_against_orange():
    (negative, positive), _ = plot.motion_picture([[-1, 1], [0, 0]]).astype(int)
    assert negative[2] - negative[0] > 100 < positive[0] - positive[2]


def test_pictures_do_not_import_matplotlib():
    code = "import sys, mtlab.plot as p; p.overlay; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_numbers_are_written_beside_their_regions_and_inside_the_picture():
    labels = np.zeros((60, 90), int)
    labels[40:50, 10:20], labels[:6, 84:] = 1, 27
    plain, numbered = (plot.overlay(np.zeros((60, 90)), labels, numbers=n) for n in (False, True))
    changed = (plain != numbered).any(axis=2)
    assert changed[22:40, 2:22].any()
    assert changed[:18, 65:].any()
    assert not changed[:, 25:60].any()


def test_two_channels_are_magenta_and_green_each_on_its_own_scale():
    image = np.full((2, 2, 2), 100, np.uint16)
    image[0, 0, 0], image[0, 1, 1], image[1, 1] = 40_000, 300, (40_000, 300)
    magenta, green, black, white = [255, 0, 255], [0, 255, 0], [0, 0, 0], [255, 255, 255]
    assert plot.as_rgb(image).tolist() == [[magenta, green], [black, white]]
