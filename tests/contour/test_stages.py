"""Each numerical stage against a closed form or an independent computation."""

import itertools

import numpy as np
import pytest

from mtlab.contour.default.cut import EDGE_DISCOUNT, band_cut, best_region, edge_costs
from mtlab.contour.default.ferns import Ferns, look_up
from mtlab.contour.default.flow import camera_flow, carried
from mtlab.contour.forces import LogDensities, data_cost, force
from mtlab.contour.masks import scattered_sample
from mtlab.numerics.gridcut import STEPS
from mtlab.numerics.images import noise_level


@pytest.mark.parametrize(
    ("terms", "ratio"),
    [("competition", 3 / 7), ("similarity", 2 / 3), ("dissimilarity", 2 / 7), ("combined", 4 / 21)],
)
def test_each_force_is_its_log_ratio_and_descends_its_cost(terms, ratio):
    densities = LogDensities(*np.log([2, 3, 7]))
    assert force(densities, terms) == pytest.approx(np.log(ratio))
    saving = data_cost(densities, False, terms) - data_cost(densities, True, terms)
    assert saving == pytest.approx(np.log(ratio))


def test_ferns_estimate_the_log_ratio_of_two_gaussians():
    rng = np.random.default_rng(0)
    shift = np.array([[0.1], [0], [0]])
    above, below, fresh = rng.normal(0, 0.1, (3, 3, 20_000)) + np.array([shift, -shift, 0 * shift])
    ferns = Ferns.between(above, below, np.ones(3), (32, 8), rng)
    table = ferns.fitted_ratio(ferns.cells(above), ferns.cells(below), 1e-5, 0.3)
    estimate, truth = look_up(table, ferns.cells(fresh)), 20 * fresh[0]
    assert np.abs(estimate - truth).mean() < truth.std() / 5


def test_edge_costs_fall_with_the_contrast_along_each_step():
    picture = np.random.default_rng(0).random((4, 6, 2), np.float32)
    squares, is_pair = np.zeros((2, 4, 4, 6))
    for (k, (down, right)), y, x in itertools.product(enumerate(STEPS), range(4), range(6)):
        if y + down < 4 and 0 <= x + right < 6:
            squares[k, y, x] = np.sum((picture[y, x] - picture[y + down, x + right]) ** 2)
            is_pair[k, y, x] = 1
    lengths = np.sqrt([1, 1, 2, 2])[:, None, None]
    falling = np.maximum(1 - squares / (12 * squares.mean()), 0) ** 8
    expected = 3 * is_pair * (EDGE_DISCOUNT + falling) / lengths
    np.testing.assert_allclose(edge_costs(picture, 3), expected, rtol=1e-4)


def test_a_cut_in_a_band_agrees_with_the_whole_cut(textured):
    disc = textured.disc(80, 48, 25)
    gain = np.float32(np.where(disc, 2, -2) + textured.rng.normal(0, 1.5, disc.shape))
    costs = edge_costs(np.float32(textured.paint(disc)), 1.5)
    whole = best_region(gain, costs, np.inf)
    assert np.count_nonzero(band_cut(gain, costs, np.roll(disc, 5), np.inf) != whole) <= 3
    assert np.count_nonzero((gain > 0) != whole) > 500


@pytest.mark.parametrize("start", [0, 0.3, 0.999])
def test_any_run_of_a_scattered_sample_covers_the_mask_evenly(textured, start):
    disc = textured.disc(80, 48, 30)
    picks = scattered_sample(disc, 400, start)
    assert disc.take(picks).all()
    for run in (picks, picks[150:250]):
        assert np.mean(run // 160) == pytest.approx(48, abs=0.7)


def test_the_noise_level_ignores_edges(textured):
    picture = textured.disc(80, 48, 30) + textured.rng.normal(0, 0.05, textured.shape)
    assert noise_level(picture.astype(np.float32)) == pytest.approx(0.05, rel=0.1)


def test_the_camera_is_recovered_beside_a_moving_object(textured):
    rows, columns = np.indices(textured.shape)
    camera = np.dstack([3 + 0.02 * columns, -1 + 1e-4 * rows * columns]).astype(np.float32)
    flow = camera + np.float32(9) * textured.disc(60, 48, 30)[..., None]
    np.testing.assert_allclose(camera_flow(flow, np.arange(0, rows.size, 7)), camera, atol=0.02)


@pytest.mark.parametrize("channels", [1, 3, 7])
def test_a_map_is_carried_against_the_backward_flow(channels):
    values = np.random.default_rng(0).random((9, 12, channels), np.float32)
    moved = np.atleast_3d(carried(values, np.tile(np.float32([2, -1]), (9, 12, 1))))
    np.testing.assert_allclose(moved[1:, :-2], values[:-1, 2:], atol=1e-6)
