"""The paper's mixtures and level set, and our plain tracker around them."""

import cv2
import numpy as np
import pytest
from scipy.stats import multivariate_normal

from mtlab import iou, scenes, track_object
from mtlab.contour.paper import levelset
from mtlab.contour.paper.mixture import MIN_VARIANCE, OUTLIER_SHARE, GaussianMixture


def outlines(mask):
    return len(cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])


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
        fitted.log_density(samples), np.log(density + OUTLIER_SHARE), atol=1e-3
    )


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


def test_the_contour_does_not_jump_a_gap_of_one_pixel():
    pull = np.full((30, 50), 8.0)
    pull[:, 25] = -8
    *_, last = evolve(scenes.box_mask(pull.shape, [5, 10, 6, 6]), pull, smoothness=1.0, rounds=10)
    assert last[:, :25].all()
    assert not last[:, 25:].any()


def test_a_noisy_force_leaves_no_specks(textured):
    truth = textured.disc(80, 48, 30)
    pull = np.where(truth, 1, -1) + textured.rng.normal(0, 1.2, truth.shape)
    *_, last = evolve(textured.disc(72, 48, 30), pull, smoothness=1.0, rounds=12)
    assert iou(last, truth) > 0.95
    assert outlines(last) <= 3


@pytest.mark.parametrize(("push", "opens"), [(-0.7, False), (-0.9, True)])
def test_a_hole_opens_only_if_its_area_pays_for_its_outline(push, opens):
    phi, pull = levelset.signed_distance(np.ones((20, 30), bool)), np.ones((20, 30), np.float32)
    pull[5:10, 5:10] = push  # 25 pixels, inside an outline of 20
    levelset.open_holes(phi, pull, smoothness=1.0)
    assert np.count_nonzero(phi < 0) == 25 * opens


@pytest.mark.parametrize("sigma", [70, 90])
def test_the_outline_stays_clean_in_heavy_noise(sigma):
    scene = scenes.load("object", seed=sigma, n_frames=8)
    masks = track_object(scenes.add_noise(scene.frames, sigma), scene.mask, method="paper").masks
    assert scene.score(masks)["iou"] > 0.95
    assert outlines(masks[-1]) <= 3


def test_the_tracker_stays_on_the_cup_and_off_the_arm():
    cup = scenes.load("cup", n_frames=13)
    last = track_object(scenes.add_noise(cup.frames, 10), cup.mask, method="paper").masks[-1]
    assert last.sum() == pytest.approx(cup.mask.sum(), rel=0.2)
    assert not last[:, 190:].any()


def test_the_tracker_keeps_a_small_part_that_was_given(studio):
    mask = studio.disc(50, 48, 30) | studio.disc(120, 48, 7)
    last = track_object([studio.paint(mask) for _ in range(3)], mask, method="paper").masks[-1]
    assert last[48, 120]
