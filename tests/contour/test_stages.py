"""Each numerical stage against a closed form or an independent computation."""

import itertools

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from mtlab.contour.default.cut import EDGE_DISCOUNT, edge_costs
from mtlab.contour.default.ferns import Ferns, look_up
from mtlab.contour.default.flow import camera_flow, carried
from mtlab.contour.forces import LogDensities, data_cost, force
from mtlab.contour.paper import levelset
from mtlab.contour.paper.mixture import MIN_VARIANCE, OUTLIER_SHARE, GaussianMixture, log_densities
from mtlab.numerics.gridcut import STEPS
from mtlab.numerics.images import noise_level


def test_em_recovers_a_mixture_and_its_density():
    rng = np.random.default_rng(0)
    parts = [
        (0.3, multivariate_normal([0.2, 0.7], [[0.004, 0.002], [0.002, 0.003]])),
        (0.7, multivariate_normal([0.6, 0.3], [[0.006, -0.003], [-0.003, 0.008]])),
    ]
    samples = np.vstack([part.rvs(int(20_000 * share), rng) for share, part in parts])
    fitted = GaussianMixture.fit(samples, components=2)
    floor = MIN_VARIANCE * np.eye(2)
    for k, (share, part) in zip(np.argsort(fitted.weights), parts, strict=True):
        assert fitted.weights[k] == pytest.approx(share, abs=0.01)
        np.testing.assert_allclose(fitted.means[k], part.mean, atol=0.005)
        np.testing.assert_allclose(fitted.covariances[k] - floor, part.cov, atol=4e-4)
    density = sum(
        weight * multivariate_normal(mean, covariance).pdf(samples)
        for weight, mean, covariance in zip(
            fitted.weights, fitted.means, fitted.covariances, strict=True
        )
    )
    np.testing.assert_allclose(
        log_densities([fitted], samples)[0], np.log(density + OUTLIER_SHARE), atol=1e-3
    )


@pytest.mark.parametrize(
    ("terms", "ratio"),
    [("competition", 3 / 7), ("similarity", 2 / 3), ("dissimilarity", 2 / 7), ("combined", 4 / 21)],
)
def test_each_force_is_its_log_ratio_and_descends_its_cost(terms, ratio):
    densities = LogDensities(*np.log([2, 3, 7]))
    assert force(densities, terms) == pytest.approx(np.log(ratio))
    saving = data_cost(densities, False, terms) - data_cost(densities, True, terms)
    assert saving == pytest.approx(np.log(ratio))


def evolve(mask, pull, smoothness, rounds):
    phi = levelset.signed_distance(mask)
    for _ in range(rounds):
        band = np.flatnonzero(np.abs(phi) < levelset.BAND)
        levelset.descend(phi, band, pull.astype(np.float32).ravel()[band], smoothness)
        yield phi > 0


@pytest.mark.parametrize(("radius", "grows"), [(6, False), (18, True)])
def test_a_disc_grows_only_above_the_radius_at_which_force_balances_curvature(
    textured, radius, grows
):
    disc = textured.disc(80, 48, radius)
    *_, last = evolve(disc, np.full(disc.shape, 0.4), smoothness=4.0, rounds=12)
    assert last.sum() > 1.1 * disc.sum() if grows else last.sum() < 0.9 * disc.sum()


def test_the_energy_falls_while_the_densities_are_fixed(textured):
    truth, start = textured.disc(80, 48, 30), textured.disc(50, 48, 10)
    pull = np.where(truth, 2, -2) + textured.rng.normal(size=truth.shape)
    masks = list(evolve(start, pull, smoothness=1.0, rounds=25))
    energies = np.array([levelset.outline_length(m) - pull[m].sum() for m in masks])
    assert np.diff(energies).max() < 1e-3 * np.ptp(energies)
    assert np.count_nonzero(masks[-1] != truth) < 30


def test_the_outline_of_a_disc_is_two_pi_r_long(textured):
    assert levelset.outline_length(textured.disc(80, 48, 40)) == pytest.approx(80 * np.pi, rel=0.02)


def test_ferns_estimate_the_log_ratio_of_two_gaussians():
    rng = np.random.default_rng(0)
    shift = np.array([[0.1], [0], [0]])
    above, below, fresh = rng.normal(0, 0.1, (3, 3, 20_000)) + np.array([shift, -shift, 0 * shift])
    ferns = Ferns.between(above, below, np.ones(3), (32, 8), rng)
    table = ferns.fitted_ratio(ferns.cells(above), ferns.cells(below), 1e-5, 0.3, rng)
    estimate, truth = look_up(table, ferns.cells(fresh)), 20 * fresh[0]
    assert np.abs(estimate - truth).mean() < truth.std() / 5


def test_edge_costs_fall_with_the_contrast_along_each_step():
    picture = np.random.default_rng(0).random((4, 6, 2), np.float32)
    squares = np.zeros((4, 4, 6))
    for (k, (down, right)), y, x in itertools.product(enumerate(STEPS), range(4), range(6)):
        if y + down < 4 and 0 <= x + right < 6:
            squares[k, y, x] = np.sum((picture[y, x] - picture[y + down, x + right]) ** 2)
    lengths = np.sqrt([1, 1, 2, 2])[:, None, None]
    expected = 3 * (EDGE_DISCOUNT + np.exp(-squares / (2 * squares.mean()))) / lengths
    np.testing.assert_allclose(edge_costs(picture, 3), expected, rtol=1e-4)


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
