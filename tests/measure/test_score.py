import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.distance import cdist

import mtlab
from mtlab import InputError, score


def boxes(*lefts, shape=(60, 80)):
    """Squares of 10 × 10, labelled from 1. The boundary's tolerance at this size is one pixel."""
    labels = np.zeros(shape, int)
    for label, left in enumerate(lefts, 1):
        if left is not None:
            labels[20:30, left : left + 10] = label
    return labels


def test_a_shifted_square_by_hand():
    table = score([boxes(10), boxes(11), boxes(15), boxes(40), boxes(None)], [boxes(10)] * 5)
    assert table["iou"].tolist() == pytest.approx([1, 90 / 110, 50 / 150, 0, 0])
    # An outline has 40 pixels. After a shift of 5, 7 of its top and 7 of its bottom lie within a
    # pixel of the other outline, and so do the two ends of one side.
    assert table["boundary_f"].tolist() == pytest.approx([1, 1, 16 / 40, 0, 0])


@given(arrays(bool, (2, 5, 7)), st.sampled_from([1, 3, 40]))
def test_boundary_f_equals_a_search_of_all_pairs(cells, zoom):
    found, truth = cells.repeat(zoom, 1).repeat(zoom, 2)
    found = np.roll(found, (zoom // 13, zoom // 20), (0, 1))

    def outline(mask):
        padded = np.pad(mask, [(0, 1), (0, 1)], "edge")
        others = np.array([padded[1:, :-1], padded[:-1, 1:], padded[1:, 1:]])
        return np.argwhere((others != mask).any(axis=0))

    one, other = outline(found), outline(truth)
    expected = float(len(one) == len(other) == 0)
    if len(one) and len(other):
        near = cdist(one, other) <= math.ceil(0.008 * math.hypot(*truth.shape))
        precision, recall = near.any(axis=1).mean(), near.any(axis=0).mean()
        expected = 2 * precision * recall / (precision + recall or 1)
    (row,) = score(found, truth).itertuples()
    assert (row.boundary_f, row.iou) == pytest.approx((expected, mtlab.iou(found, truth)))


def test_a_swap_is_two_switches_and_a_loss_is_none():
    truth = [boxes(10, 50)] * 4
    found = [boxes(10, 50), boxes(None, 50), boxes(50, 10), boxes(50, 10)]
    table = score(found, truth)
    assert table["iou"].tolist() == [1, 1, 0, 1, 0, 0, 0, 0]
    assert table.query("switch")[["frame", "object", "match"]].to_numpy().tolist() == [
        [2, 1, 2],
        [2, 2, 1],
    ]
    matched = score(found, truth, match=True)
    assert (matched["iou"].tolist(), matched["switch"].sum()) == ([1, 1, 0, 1, 1, 1, 1, 1], 2)


def test_objects_that_are_hidden_invented_or_numbered_otherwise():
    hidden = score([boxes(10), boxes(None), boxes(10)], [boxes(10), boxes(None), boxes(None)])
    assert hidden["iou"].tolist() == hidden["boundary_f"].tolist() == [1, 1, 0]
    assert score(boxes(10, 50), boxes(10))["iou"].tolist() == [1, 0]
    assert score(boxes(10) > 0, 255 * boxes(10))[["object", "iou"]].to_numpy().tolist() == [
        [255, 1]
    ]


def test_truth_for_some_frames_and_pixels():
    found, truth = [boxes(10), boxes(15), boxes(15)], boxes(10)
    for sparse in ({1: truth}, [None, truth, None]):
        (row,) = score(iter(found), sparse).itertuples()
        assert (row.frame, row.iou) == (1, pytest.approx(1 / 3))
    right = np.indices(truth.shape)[1] >= 20
    for options in (
        {"truth": np.where(right, -1, truth)},
        {"truth": np.where(right, 9, truth).astype(np.uint8), "ignore": 9},
        {"truth": truth, "ignore": right},
        {"truth": np.ma.array(truth, mask=right)},
    ):
        assert score(found[1], **options)["iou"].tolist() == [0.5]
    with pytest.warns(UserWarning, match="only 1 of the truth's 2 frames"):
        score(found, {2: truth, 3: truth})


def test_textures_by_hand():
    truth, found = np.array([[0, 0, 0, 1, 1, 1]] * 2), np.array([[1, 1, 0, 0, 0, 0]] * 2)
    table = score(found, truth, textures=True)
    assert table[["object", "match", "iou"]].to_numpy() == pytest.approx(
        np.array([[0, 1, 2 / 3], [1, 0, 3 / 4]])
    )
    # Of 66 pairs of pixels, 30 share a true class, 34 a found one, and 22 both.
    assert table["ari"][0] == pytest.approx((22 - 30 * 34 / 66) / (32 - 30 * 34 / 66))
    assert score([found, 1 - found], truth, textures=True)["switch"].tolist() == [0, 0, 1, 1]


@given(
    arrays(np.int8, (4, 6), elements=st.integers(0, 3)),
    arrays(np.int8, (4, 6), elements=st.integers(-1, 2)),
)
def test_textures_get_the_best_of_all_matchings(found, truth):
    table, known = score(found, truth, textures=True), truth >= 0
    classes = np.unique(truth[known])
    best = max(
        sum(
            mtlab.iou(found[known] == k, truth[known] == c)
            for k, c in zip(order, classes, strict=True)
        )
        for order in itertools.permutations(range(4), len(classes))
    )
    assert table["iou"].sum() == pytest.approx(best)
    if known.any():
        assert table["ari"][0] == pytest.approx(
            mtlab.adjusted_rand_index(found[known], truth[known])
        )


@pytest.mark.parametrize(
    ("truth", "cause"),
    [
        ([boxes(10)] * 2, "number of frames"),
        ([boxes(10)] * 4, "number of frames"),
        (boxes(10), "frame number"),
        ({7: boxes(10)}, "no frame in common"),
        ({0: boxes(10).T}, "60 × 80 but the result is 80 × 60"),
        ({"first": boxes(10)}, "frame number"),
    ],
)
def test_truth_that_does_not_fit_is_refused(truth, cause):
    with pytest.raises(InputError, match=cause):
        score([boxes(10)] * 3, truth)


def test_a_sweep_takes_the_table_as_its_scores():
    truth = np.array([boxes(10, 50)] * 2)
    found = mtlab.sweep(lambda by: score(np.roll(truth, by, 2), truth), {"by": [0, 5]}, workers=1)
    assert found.scores == ("iou", "boundary_f", "switches")
    assert found.table["iou"].tolist() == pytest.approx([1, 1 / 3])
