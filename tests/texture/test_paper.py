"""The paper's start and cut, against enumeration and fields of known parameters."""

import itertools

import numpy as np
import pytest

from mtlab import MixedStateModel, scenes, segment_textures
from mtlab import adjusted_rand_index as ari
from mtlab.numerics.gridcut import expansion_cut
from mtlab.texture import PaperMethod
from mtlab.texture.field import energy
from mtlab.texture.paper.blocks import Blocks
from mtlab.texture.paper.method import relative_log_partitions

LEFT = np.indices((96, 144))[1] < 56


def test_the_cut_of_eq_36_maximises_eq_35():
    models = [
        MixedStateModel(-1.5, 1, 0.1, [0.2, 0.4, 0, 0.1], [0.3, 0.1, 0, 0.2]),
        MixedStateModel(-0.6, 0.7, -0.3, [0, 0.1, 0.3, 0], [0, 0.2, 0.1, 0]),
    ]
    x = np.array([[0, 0.5, -0.3, -1.1], [1, 0.8, 0, -1.5], [0.4, 0.9, 0, -0.7]])
    log_z, gamma = np.array([0.3, 0.85]), 0.12

    def eq_35(labels):
        unlike = [labels[:, 1:] != labels[:, :-1], labels[1:] != labels[:-1]]
        unlike += [labels[1:, 1:] != labels[:-1, :-1], labels[1:, :-1] != labels[:-1, 1:]]
        own = sum(model.energy(x * (labels == k)) for k, model in enumerate(models))
        return own - log_z[labels].sum() - gamma * sum(pairs.sum() for pairs in unlike)

    best = max(
        (np.reshape(bits, (3, 4)) for bits in itertools.product([0, 1], repeat=12)), key=eq_35
    )
    costs = log_z[:, None, None] - [energy.site_energies(m.parameters, x) for m in models]
    weights = np.array([gamma + energy.pair_energies(m.parameters, x) for m in models])
    assert 0 < best.sum() < 12
    np.testing.assert_array_equal(expansion_cut(costs, weights, np.zeros((3, 4), int)), best)


def test_the_ratio_of_normalisers_from_pixels_is_the_true_one():
    models = [MixedStateModel(-1.5, b, 0.1, [0.2] * 4, [0.1] * 4) for b in (1.0, 1.4)]
    x = np.hstack([model.sample((150, 150), sweeps=30) for model in models])
    energies = np.array([energy.site_energies(model.parameters, x) for model in models])
    left = np.indices(x.shape)[1] < 150
    found = np.diff(relative_log_partitions(energies, [left, ~left]))
    true = np.diff([model.log_partition((150, 150)) / 150**2 for model in models])
    assert found == pytest.approx(true, abs=0.01)


def blocks_of(left, right, used=None, marks=None):
    x = np.where(LEFT, *(model.sample(LEFT.shape, sweeps=30) for model in (left, right)))
    statistics = energy.site_statistics(x, energy.surroundings(x))[:11]
    used = np.ones(x.shape, bool) if used is None else used
    return Blocks(statistics, used, np.full(x.shape, -1) if marks is None else marks, 8)


ALONG_ROWS, ALONG_COLUMNS = (
    MixedStateModel(0, 1, 0, [0] * 4, h) for h in ([0.6, 0, 0, 0], [0, 0.6, 0, 0])
)


def test_marginals_part_fields_of_different_speeds():
    slow, fast = (MixedStateModel(0, b, 0, [0] * 4, [0] * 4) for b in (4, 0.5))
    assert ari(blocks_of(slow, fast).by_marginals(2), LEFT) > 0.95


def test_only_spatial_terms_part_a_texture_from_its_transpose():
    blocks = blocks_of(ALONG_ROWS, ALONG_COLUMNS)
    assert ari(blocks.by_spatial_terms(2), LEFT) > 0.8
    assert ari(blocks.by_marginals(2), LEFT) < 0.1


@pytest.mark.parametrize("left_class", [0, 1])
def test_scribbles_name_the_classes_and_left_out_pixels_form_none(left_class):
    used, marks = np.indices(LEFT.shape)[0] < 64, np.full(LEFT.shape, -1)
    marks[20, 10:40] = left_class
    labels = blocks_of(ALONG_ROWS, ALONG_COLUMNS, used, marks).by_spatial_terms(2)
    assert np.mean(((labels == left_class) == LEFT)[used]) > 0.93


def test_the_trees_need_the_spatial_terms():
    scene = scenes.load("trees", n_frames=5)
    single = segment_textures(scene.frames, method=PaperMethod(spatial=False))
    assert scene.score(single.labels)["ari"] < 0.3
    zeros = np.mean(single.fitted_maps[-1] == 0)
    for model in single.models:
        assert np.mean(model.sample((100, 100)) == 0) == pytest.approx(zeros, abs=0.1)


@pytest.mark.parametrize("count", [3, 4, 6])
def test_the_cut_moves_the_blocks_and_keeps_every_class(count):
    frames = scenes.load("fountain", n_frames=2, max_side=160).frames
    result = segment_textures(frames, count, method="paper")
    assert len(np.unique(result.labels)) == count
    assert np.mean(result.labels != result.start) > 0.01
