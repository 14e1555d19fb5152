import pytest

from mtlab import InputError, adjusted_rand_index, iou


def test_rand_index_of_a_case_counted_by_hand():
    # Of 15 pairs, 6 and 3 are together in each partition and 2 in both.
    expected = (2 - 6 * 3 / 15) / (4.5 - 6 * 3 / 15)
    assert adjusted_rand_index([0, 0, 0, 1, 1, 1], [0, 0, 1, 1, 2, 2]) == pytest.approx(expected)


def test_one_class_scores_zero_against_two_and_one_against_itself():
    assert adjusted_rand_index([0, 0, 0, 0], [0, 0, 1, 1]) == 0
    assert adjusted_rand_index([0, 0, 0, 0], [1, 1, 1, 1]) == 1


def test_iou_does_not_broadcast():
    assert iou([0, 0], [0, 0]) == 1
    with pytest.raises(InputError, match="shapes"):
        iou([[1, 0], [1, 0]], [1, 0])
