"""Methods as objects, and clips that are prepared once."""

import pickle

import cv2
import numpy as np
import pytest

from mtlab import InputError, segment_textures, track_textures
from mtlab import adjusted_rand_index as ari
from mtlab.texture import DefaultMethod, PaperMethod, Terms, TextureMethod, prepare_clip


class BySpeed(TextureMethod):
    def speed(self, problem):
        return cv2.blur(np.abs(problem.data.x).mean(0), (7, 7))

    def start(self, problem):
        return self.speed(problem) > self.speed(problem).mean()

    def terms(self, problem, labels):
        speed = self.speed(problem)
        means = [speed[labels == k].mean() for k in range(labels.max() + 1)]
        return Terms(np.array([-np.abs(speed - mean) for mean in means]), 0.2)


def test_a_method_of_ones_own_segments_and_tracks(compose, disc):
    frames = compose(2 * disc, 16)
    result = segment_textures(frames, method=BySpeed())
    assert ari(result.labels, disc) > 0.8
    assert len(result.models) == 2
    assert np.mean(track_textures(frames, method=BySpeed()).labels == disc) > 0.93


@pytest.mark.parametrize(
    ("name", "method"), [("default", DefaultMethod()), ("paper", PaperMethod())]
)
def test_names_objects_and_prepared_clips_agree(compose, disc, name, method):
    frames, prepared = compose(2 * disc), prepare_clip(compose(2 * disc))
    segment_textures(prepared, 3, smoothness=4, scribbles=np.eye(72, 96))  # leaves no trace
    one, other = segment_textures(frames, method=name), segment_textures(prepared, method=method)
    np.testing.assert_array_equal(one.labels, other.labels)
    np.testing.assert_array_equal(one.confidence, other.confidence)


def test_the_papers_method_follows_frame_by_frame(compose, disc):
    assert np.mean(track_textures(compose(2 * disc, 5), method="paper").labels == disc) > 0.9


def test_a_replaced_start_is_refined_by_the_defaults_cuts(compose, disc):
    class FromBox(DefaultMethod):
        def start(self, problem):
            return np.pad(np.ones((40, 40), int), ((14, 18), (36, 20)))

    result = segment_textures(compose(2 * disc), method=FromBox())
    assert ari(result.start, disc) < 0.8 < 0.9 < ari(result.labels, disc)


def test_cuts_that_only_remove_a_class_are_reported_as_stuck(compose, disc):
    class Greedy(BySpeed):
        def terms(self, problem, labels):
            return Terms(np.array([1 + 0.0 * labels, 0.0 * labels]), 1.0)

    assert segment_textures(compose(2 * disc), method=Greedy()).stopped == "stuck"


def test_mistakes_at_the_door_are_named(compose, disc):
    class Small(BySpeed):
        def start(self, problem):
            return np.zeros((2, 2), int)

    frames = compose(disc, 3)
    with pytest.raises(InputError, match="start must be"):
        segment_textures(frames, method=Small())
    with pytest.raises(InputError, match="subclass of TextureMethod"):
        segment_textures(frames, method=object())
    with pytest.raises(InputError, match="gamma"):
        DefaultMethod(gamma=-1)
    with pytest.raises(InputError, match="give steady to prepare_clip"):
        segment_textures(prepare_clip(frames), steady=False)


def test_a_result_survives_pickling_with_its_lazy_parts(compose, disc):
    result = segment_textures(compose(2 * disc))
    copy = pickle.loads(pickle.dumps(result))
    assert copy.models == result.models
    np.testing.assert_array_equal(copy.evidence, result.evidence)
