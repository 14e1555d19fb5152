import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mtlab import InputError, segment_textures
from mtlab import adjusted_rand_index as ari

ROWS, COLUMNS = np.indices((72, 96))
QUARTERS = 2 * (ROWS + 0.2 * COLUMNS > 45) + (COLUMNS - 0.3 * ROWS > 36)


@pytest.mark.parametrize(("method", "least"), [("default", 0.97), ("paper", 0.75)])
def test_two_textures_with_the_calmer_first(compose, disc, method, least):
    result = segment_textures(compose(2 * disc), method=method)
    assert ari(result.labels, disc) > least
    assert (result.labels[34, 56], result.labels[5, 5]) == (1, 0)
    assert result.energies[1] < result.energies[0]
    assert result.zero_shares[0] > result.zero_shares[1]


def test_two_frames_are_enough(compose, disc):
    assert ari(segment_textures(compose(2 * disc, 2)).labels, disc) > 0.9


@pytest.mark.parametrize(
    "truth", [0 * QUARTERS + 1, QUARTERS // 2, np.minimum(QUARTERS, 2), QUARTERS]
)
def test_auto_counts_the_textures(compose, truth):
    result = segment_textures(compose(truth), "auto")
    assert result.n_classes == len(np.unique(truth)) == len(result.models)
    assert ari(result.labels, truth) > 0.95


def test_separate_parts_of_a_texture_are_one_class(compose):
    truth = ((COLUMNS > 30) & (COLUMNS < 62)).astype(int)
    assert ari(segment_textures(compose(truth)).labels, truth) > 0.95


def test_a_large_picture_is_labelled_at_its_own_size(compose, disc):
    frames = np.array([cv2.resize(frame, (483, 361)) for frame in compose(2 * disc)])
    truth = cv2.resize(disc.astype(float), (483, 361)) > 0.5
    assert ari(segment_textures(frames).labels, truth) > 0.9


def test_evidence_comes_from_the_whole_stream(compose, disc):
    # The disc's texture appears only after 60 frames.
    labels = np.array([disc * 2 * (t >= 60) for t in range(150)])
    assert ari(segment_textures(iter(compose(labels))).labels, disc) > 0.9


@pytest.mark.parametrize("method", ["default", "paper"])
def test_scribbles_name_the_classes(compose, disc, method):
    scribbles = np.zeros(disc.shape, int)
    scribbles[34, 48:64], scribbles[8:60, 10] = 1, 2
    result = segment_textures(compose(2 * disc), scribbles=scribbles, method=method)
    assert np.mean(result.labels == 1 - disc) > 0.9
    assert np.array_equal(result.labels[scribbles > 0], scribbles[scribbles > 0] - 1)


def test_scribbles_decide_which_textures_belong_together(compose):
    scribbles = np.zeros(QUARTERS.shape, int)
    scribbles[10, 10:20], scribbles[60, 75:85], scribbles[10, 70:80], scribbles[60, 10:20] = (
        1,
        1,
        2,
        2,
    )
    labels = segment_textures(compose(QUARTERS), scribbles=scribbles).labels
    assert np.mean(labels == np.isin(QUARTERS, [1, 2])) > 0.95


def test_a_lone_scribble_keeps_its_label(compose, disc):
    scribbles = np.zeros(disc.shape, int)
    scribbles[8:60, 10] = 2
    assert (
        np.mean(segment_textures(compose(2 * disc), scribbles=scribbles).labels == 1 - disc) > 0.97
    )


@pytest.mark.parametrize("method", ["default", "paper"])
def test_left_out_pixels_have_no_say(compose, disc, method):
    frames, mask = compose(2 * disc), COLUMNS < 18
    other = np.where(mask, np.random.default_rng(0).integers(0, 256, frames.shape), frames)
    one, two = (segment_textures(clip, mask=mask, method=method) for clip in (frames, other))
    np.testing.assert_array_equal(one.labels, two.labels)
    np.testing.assert_array_equal(one.labels == -1, mask)
    assert ari(one.labels[~mask], disc[~mask]) > 0.7


def test_bars_and_repeats_change_nothing(compose, disc):
    frames = compose(2 * disc)
    result = segment_textures(np.pad(frames, ((0, 0), (14, 10), (0, 20))).repeat(2, 0))
    np.testing.assert_array_equal(result.labels[14:-10, :-20], segment_textures(frames).labels)
    assert not result.confidence[:14].any()


def test_confidence_is_lowest_at_the_boundary(compose, disc):
    confidence = segment_textures(compose(2 * disc)).confidence
    rim = cv2.morphologyEx(disc.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3))) > 0
    assert confidence[rim].mean() < 0.8 < 0.9 < confidence[~rim].mean()


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_still_clip_is_one_class(compose, disc, method):
    result = segment_textures(compose(disc)[[0, 0, 0]], method=method)
    assert (result.n_classes, result.stopped) == (1, "one class")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n_classes": 0}, "n_classes"),
        ({"n_classes": "auto", "method": "paper"}, "cannot count"),
        ({"mask": np.ones((72, 96))}, "whole picture"),
        ({"mask": np.zeros((96, 72))}, "72 × 96 but the picture is 96 × 72"),
        ({"scribbles": np.full((72, 96), 3)}, "scribbles hold 3"),
        ({"scribbles": (COLUMNS == 9) * 3, "n_classes": 3, "reduction": 99}, "reduction"),
        ({"smoothness": np.nan}, "smoothness"),
        ({"window": 4}, "odd"),
    ],
)
def test_bad_options_name_their_cause(compose, disc, options, cause):
    with pytest.raises(InputError, match=cause):
        segment_textures(compose(disc, 3), **options)


@given(
    arrays(np.uint8, st.tuples(st.integers(2, 6), st.integers(2, 24), st.integers(4, 24))),
    st.integers(1, 5),
    st.sampled_from(["default", "paper"]),
    st.sampled_from([1e-12, 1.0, 1e15]),
)
def test_any_small_clip_gets_valid_labels(frames, n_classes, method, scale):
    result = segment_textures(frames * scale, n_classes, method=method)
    assert result.n_classes <= n_classes
    assert np.unique(result.labels).tolist() == list(range(result.n_classes))
    assert np.all((result.confidence >= 0) & (result.confidence <= 1))


def test_a_black_leader_and_a_flash_change_little(compose, disc):
    frames = compose(2 * disc, 16)
    frames[:3], frames[9] = 0, 255
    assert (
        ari(segment_textures(np.pad(frames, ((0, 0), (12, 12), (0, 0)))).labels[12:-12], disc)
        > 0.97
    )


def test_scribbles_that_cannot_keep_their_class_are_refused(compose, disc):
    frames, scribbles = np.pad(compose(disc, 3), ((0, 0), (12, 0), (0, 0))), np.zeros((84, 96), int)
    scribbles[3, 10:20] = 2
    with pytest.raises(InputError, match="class 2 lie in a black bar"):
        segment_textures(frames, scribbles=scribbles)
    with pytest.raises(InputError, match="no region is left for class 1"):
        segment_textures(frames, scribbles=np.full((84, 96), 2))
