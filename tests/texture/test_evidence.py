"""What the default method counts as evidence, and what it does not."""

import itertools

import cv2
import numpy as np
import pytest

from mtlab import InputError, segment_textures, track_textures
from mtlab import adjusted_rand_index as ari
from mtlab.texture import DefaultMethod, Problem, prepare_clip
from mtlab.texture.default.partition import CellGraph
from mtlab.texture.default.start import best_start

ROWS, COLUMNS = np.indices((72, 96))


def test_textures_that_fade_into_each_other_are_found_and_counted(compose, disc):
    share = cv2.GaussianBlur(disc.astype(float), (0, 0), 3)
    frames = share * compose(0 * disc + 2) + (1 - share) * compose(0 * disc + 1)
    result = segment_textures(frames, "auto")
    assert result.n_classes == 2
    assert ari(result.labels, disc) > 0.8


def test_the_field_alone_tells_textures_apart(compose, disc):
    disc = np.kron(disc, np.ones((2, 2), int))
    share = cv2.GaussianBlur(disc.astype(float), (0, 0), 2)
    frames = share * compose(0 * disc + 2) + (1 - share) * compose(0 * disc + 1)
    off = {f"{cue}_weight": 0 for cue in ("shape", "activity", "colour", "seam")}
    assert ari(segment_textures(frames, method=DefaultMethod(**off)).labels, disc) > 0.7


def test_a_still_wall_of_two_colours_and_a_flat_sky_are_one_class(compose, disc):
    rng = np.random.default_rng(0)
    wall = np.where(COLUMNS[..., None] < 40, (200, 60, 40), (60, 90, 200)) + rng.normal(
        0, 20, (72, 96, 1)
    )
    wall[:14] = 150, 200, 250
    frames = np.where(disc[..., None], compose(2 * disc)[..., None], wall)
    result = segment_textures(frames + rng.normal(0, 1.5, frames.shape), "auto")
    assert result.n_classes == 2
    assert ari(result.labels, disc) > 0.85


def test_calm_water_goes_with_water_by_its_colour(compose):
    rows = np.indices((144, 192))[0]
    rng, water = np.random.default_rng(0), rows > 60
    ripples = (compose(1 + 0 * rows) - 128.0) * np.interp(rows, [72, 104], [0.02, 0.5])
    bank = cv2.GaussianBlur(rng.normal(0, 60, rows.shape), (0, 0), 1)
    colours = np.where(water[..., None], (60, 110, 190), (90, 130, 40))
    frames = (
        colours + np.where(water, ripples, bank)[..., None] + rng.normal(0, 1, (10, 144, 192, 3))
    )
    with_colour, without = (
        ari(segment_textures(frames, method=DefaultMethod(colour_weight=w)).labels, water)
        for w in (1, 0)
    )
    assert with_colour > 0.9 > without


@pytest.mark.parametrize("shape", [(72, 96), (72, 96, 1), (10, 72, 96, 1), (72, 96, 7)])
@pytest.mark.parametrize("unit", [1, 1e-4])
def test_a_noisy_channel_of_ones_own_marks_a_region(compose, disc, shape, unit):
    channels = np.random.default_rng(0).normal(0, 0.5, shape)
    (channels if len(shape) == 2 else channels[..., 0])[...] += disc
    result = segment_textures(compose(1 + 0 * disc), features=channels * unit)
    assert ari(result.labels, disc) > 0.9


@pytest.mark.parametrize("channel", [np.ones((72, 96)), np.random.default_rng(0).random((72, 96))])
def test_a_channel_that_says_nothing_does_no_harm(compose, disc, channel):
    assert ari(segment_textures(compose(2 * disc), features=channel).labels, disc) > 0.95


def test_features_are_followed_frame_by_frame(compose):
    truth = np.array([np.hypot(ROWS - 36, COLUMNS - 30 - t) < 20 for t in range(30)])
    noisy = truth + np.random.default_rng(0).normal(0, 0.5, truth.shape)
    assert ari(track_textures(compose(1 + 0 * truth), features=noisy).labels, truth) > 0.85


def test_features_keep_their_meaning_while_a_region_grows(compose):
    truth = np.linspace(12, 88, 50)[:, None, None] > COLUMNS
    noisy = 20 + truth + np.random.default_rng(0).normal(0, 0.3, truth.shape)
    labels = track_textures(compose(1 + 0 * truth), features=noisy).labels
    assert min(ari(labels[t], truth[t]) for t in (5, 25, 45)) > 0.8


@pytest.mark.parametrize(
    ("shape", "cause"),
    [((96, 72, 1), "96 × 72"), ((4, 72, 96, 1), "4 frames"), ((12, 72, 96, 1), "12 frames")],
)
def test_features_must_fit_the_clip(compose, disc, shape, cause):
    with pytest.raises(InputError, match=cause):
        segment_textures(compose(disc), features=np.zeros(shape))


def test_a_dead_zone_makes_slow_motion_count_as_still(compose):
    bands = np.digitize(np.indices((96, 144))[1], [48, 96])
    slow, fast = compose(0 * bands), compose(0 * bands + 2)
    frames = np.choose(bands, [slow[[0] * 10], slow, fast])
    assert ari(segment_textures(frames, dead_zone=0.6).labels, bands == 2) > 0.9


def test_confidence_is_low_where_the_split_is_arbitrary(compose, disc):
    clear, forced = (segment_textures(compose(truth)) for truth in (2 * disc, 1 + 0 * disc))
    assert forced.confidence.mean() < 0.55 < 0.85 < clear.confidence.mean()


def test_confidence_halves_when_another_split_costs_the_same(compose, disc):
    method, unmarked = DefaultMethod(), np.full(disc.shape, -1, np.int16)
    start = best_start(Problem(prepare_clip(compose(2 * disc)).data(method), 2, unmarked), method)
    rankings = np.array([start.rankings[0], start.cells.majority(1 * (ROWS > 36))])
    tied, beaten = (
        start._replace(rankings=rankings, gaps=np.array([0, gap])).agreement(start.labels, method)
        for gap in (0, 3)
    )
    assert (tied, beaten) == pytest.approx((0.5, 1), abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_the_best_grouping_of_a_small_graph_is_among_those_found(seed):
    rng, places = np.random.default_rng(seed), np.arange(12).reshape(3, 4)
    ends = np.hstack(
        [[places[:, :-1].flat, places[:, 1:].flat], [places[:-1].flat, places[1:].flat]]
    )
    features = rng.normal(0, 0.2, (12, 2)) + (places.reshape(-1, 1) % 4 > 1)
    ones, method = np.ones(ends.shape[1]), DefaultMethod()
    graph = CellGraph(
        features, *np.ones((2, 12)), ends, ones, 0.03 * ones, 0 * ones, np.full(12, -1), method
    )

    def energy(classes):
        spread = sum(features[classes == k].var(0).sum() * np.mean(classes == k) for k in (0, 1))
        return np.log(spread + method.least_variance) + 0.03 * np.sum(np.not_equal(*classes[ends]))

    every = (np.array([0, *bits]) for bits in itertools.product([0, 1], repeat=11) if any(bits))
    assert min(map(energy, graph.partitions(2))) == pytest.approx(min(map(energy, every)))
