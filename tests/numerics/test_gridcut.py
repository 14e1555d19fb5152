import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from mtlab.numerics.coarsecut import coarse_to_fine_cut
from mtlab.numerics.gridcut import STEPS, binary_cut, expansion_cut, labelling_cost

seeds = st.integers(0, 10_000)


def costs_by_hand(costs, weights, labellings):
    weights = np.broadcast_to(weights, (len(costs), *weights.shape[-3:]))
    height, width = costs.shape[1:]
    total = np.zeros(len(labellings))
    for y, x in np.ndindex(height, width):
        own = labellings[:, y, x]
        total += costs[own, y, x]
        for k, (down, right) in enumerate(STEPS):
            if y + down < height and 0 <= x + right < width:
                other = labellings[:, y + down, x + right]
                total += (own != other) * (weights[own, k, y, x] + weights[other, k, y, x]) / 2
    return total


MASKS = np.array(list(itertools.product([0, 1], repeat=12))).reshape(-1, 3, 4)


@given(seeds)
def test_binary_cut_is_the_best_mask_that_keeps_the_fixed_pixels(seed):
    rng = np.random.default_rng(seed)
    gain, weights = rng.normal(size=(3, 4)), 0.5 * rng.random((4, 3, 4))
    free, fixed = rng.random((3, 4)) < 0.8, rng.random((3, 4)) < 0.5
    allowed = MASKS[((fixed == MASKS) | free).all((1, 2))]
    best = allowed[costs_by_hand(np.stack([gain, 0 * gain]), weights, allowed).argmin()]
    assert np.array_equal(binary_cut(gain, weights, free=free, fixed=fixed), best)


@given(seeds)
def test_no_expansion_improves_on_the_result(seed):
    rng = np.random.default_rng(seed)
    costs, weights = rng.normal(size=(3, 3, 4)), 0.6 * rng.random((3, 4, 3, 4))
    labels = expansion_cut(costs, weights, rng.integers(0, 3, (3, 4)), sweeps=20)
    reached = labelling_cost(costs, weights, labels)
    assert reached == pytest.approx(costs_by_hand(costs, weights, labels[None])[0])
    for label in range(3):
        assert costs_by_hand(costs, weights, np.where(MASKS, label, labels)).min() > reached - 1e-5


@pytest.mark.parametrize("bad", [-0.1, np.nan, np.inf])
def test_bad_weights_never_reach_the_solver(bad):
    weights = np.ones((4, 3, 4))
    weights[1, 1, 2] = bad
    with pytest.raises(ValueError, match="finite and not negative"):
        binary_cut(np.zeros((3, 4)), weights)


def noisy_problem(seed, classes, shape=(121, 163)):
    rng = np.random.default_rng(seed)
    truth = np.argmax([gaussian_filter(rng.normal(size=shape), 12) for _ in range(classes)], 0)
    costs = rng.normal(size=(classes, *shape)) - (truth == np.arange(classes)[:, None, None])
    return costs, rng.uniform(0.5, 1.5, (4, *shape)), rng.integers(classes, size=shape)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("classes", [2, 4])
def test_a_coarse_to_fine_cut_is_nearly_the_exact_one(seed, classes):
    costs, weights, start = noisy_problem(seed, classes)
    exact = expansion_cut(costs, weights, start)
    near = coarse_to_fine_cut(costs, weights, start, np.ones(start.shape, bool))
    assert np.mean(near != exact) < 0.02
    excess = labelling_cost(costs, weights, near) - labelling_cost(costs, weights, exact)
    assert excess < 0.002 * start.size


def test_a_coarse_to_fine_cut_keeps_fixed_pixels():
    costs, weights, start = noisy_problem(0, 3)
    free = np.random.default_rng(1).random(start.shape) < 0.9
    assert np.array_equal(coarse_to_fine_cut(costs, weights, start, free)[~free], start[~free])


def test_without_weights_a_coarse_to_fine_cut_gives_each_pixel_its_best_class():
    costs, weights, start = noisy_problem(0, 3)
    labels = coarse_to_fine_cut(costs, 0 * weights, start, np.ones(start.shape, bool))
    assert np.array_equal(labels, costs.argmin(0))


def test_a_coarse_to_fine_cut_keeps_a_line_that_no_block_sees():
    gain = np.full((120, 160), -1.0)
    gain[61] = 2.0
    costs, weights = np.stack([gain, 0 * gain]), np.full((4, 120, 160), 0.3)
    labels = coarse_to_fine_cut(costs, weights, np.zeros(gain.shape, int), gain < 9)
    assert np.array_equal(labels == 1, gain > 0)
