"""The papers' methods against the known truth of the rendered scenes."""

import numpy as np
import pytest

import mtlab
from mtlab import scenes


@pytest.mark.parametrize("name", ["ocean-steam", "fountain", "trees"])
def test_the_papers_segmentation_over_several_seeds(name):
    variants = [scenes.load(name, seed=seed, n_frames=5) for seed in range(4)]
    scores = [s.score(mtlab.segment_textures(s.frames, method="paper").labels) for s in variants]
    assert np.mean([score["iou"] for score in scores]) >= 0.85
