import itertools
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mtlab import iter_textures, track_textures

ROWS, COLUMNS = np.indices((64, 112))


def discs(centres):
    return np.array([np.hypot(ROWS - 32, COLUMNS - centre) < 20 for centre in centres]).astype(int)


@pytest.mark.parametrize("centres", [30 + 1.5 * np.arange(30), 56 + 14 * np.sin(np.arange(40) / 6)])
def test_labels_follow_a_moving_region(compose, centres):
    truth = discs(centres)
    labels = track_textures(compose(2 * truth)).labels
    assert np.mean(labels == truth, (1, 2)).min() > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_labels_follow_a_region_that_grows_fast(compose, seed):
    rows, columns = np.indices((96, 112))
    truth = np.hypot(rows - 48, columns - 56) < 14 + 2.5 * np.arange(14)[:, None, None]
    labels = track_textures(compose(1 + truth, seed=seed)).labels
    assert np.mean(labels[1:-1] == truth[1:-1]) > 0.95


def test_one_texture_is_one_class_throughout(compose):
    assert track_textures(compose(np.ones((14, 64, 112), int)), "auto").n_classes == 1


def test_a_texture_that_leaves_comes_back_with_its_label(compose):
    truth = discs([35] * 16 + [-100] * 26 + [80] * 10)
    labels = track_textures(compose(2 * truth)).labels
    assert not labels[30].any()
    assert np.mean(labels[-3] == truth[-3]) > 0.97


def test_scribbles_name_the_classes_throughout(compose):
    truth = discs(40 + np.arange(16))
    scribbles = np.zeros(ROWS.shape, int)
    scribbles[32, 35:45], scribbles[5:60, 100] = 1, 2
    assert (
        np.mean(track_textures(compose(2 * truth), scribbles=scribbles).labels == 1 - truth) > 0.95
    )


def test_an_endless_stream_is_labelled_as_it_comes(compose):
    frames = itertools.cycle(compose(2 * discs([50] * 10)))
    assert [step.index for step in itertools.islice(iter_textures(frames), 25)] == list(range(25))


@given(
    arrays(np.uint8, st.tuples(st.integers(2, 16), st.integers(2, 16), st.integers(4, 16))),
    st.sampled_from([1, 2, 3, "auto"]),
)
def test_every_frame_of_any_small_clip_gets_labels(frames, n_classes):
    result = track_textures(frames, n_classes)
    assert result.labels.shape == result.confidence.shape == frames.shape
    assert result.labels.min() >= 0
    assert np.isfinite(result.confidence).all()


def test_a_stream_is_read_in_the_callers_thread(compose, disc):
    readers = set()

    def stream():
        for frame in compose(2 * disc, 60):
            readers.add(threading.current_thread())
            yield frame

    track_textures(stream())
    assert readers == {threading.current_thread()}
