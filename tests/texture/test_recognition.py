import json

import numpy as np
import pytest

from mtlab import InputError, MixedStateModel, TextureLibrary, TextureModel
from mtlab.texture.default.patches import Patches, shape_divergence

NAMES = ["simmer", "ripple", "fall"]


@pytest.fixture(scope="module")
def library(compose):
    return TextureLibrary.fit({name: compose(np.full((48, 64), k)) for k, name in enumerate(NAMES)})


@pytest.mark.parametrize("count", [2, 8])
def test_new_clips_are_named_whatever_their_contrast(library, compose, count):
    clips = [compose(np.full((56, 60), k), count, seed=1) / 400 for k in range(3)]
    assert [library.name(clip) for clip in clips] == NAMES


def test_regions_are_named(library, compose, disc):
    frames = compose(1 + disc, seed=2)
    assert (library.name(frames, disc), library.name(frames, 1 - disc)) == ("fall", "ripple")


def test_divergence_is_symmetric_and_zero_for_itself(library):
    one, other = library.models["fall"], library.models["ripple"]
    assert one.divergence(other) == pytest.approx(other.divergence(one))
    assert one.divergence(one) == pytest.approx(0, abs=1e-9)


def test_shape_divergence_of_two_gaussians():
    # Both directions' KL is ½ (2 + ½ − 2), over two coordinates.
    assert shape_divergence(np.diag([2, 0.5]), np.eye(2)) == pytest.approx(0.125)


def test_patch_likelihood_is_the_angular_gaussian():
    rng = np.random.default_rng(0)
    changes = rng.normal(size=(3, 2, 9, 11)).astype(np.float32)
    patches = Patches(changes, np.ones((9, 11), bool))
    root = np.eye(18) + 0.1 * rng.normal(size=(18, 18))
    shape, patch = root @ root.T, changes[1, :, 3:6, 5:8].ravel()
    spread = np.log(patch @ np.linalg.solve(shape, patch) / (patch @ patch))
    expected = -0.5 * (spread + np.linalg.slogdet(shape)[1] / 18)
    found = patches.log_likelihood(shape) - patches.log_likelihood(np.eye(18))
    assert found[1, 4, 6] == pytest.approx(expected, abs=0.01)


def test_a_library_survives_json(library):
    assert TextureLibrary.from_json(library.to_json()) == library
    with pytest.raises(InputError, match="does not hold a MixedStateModel"):
        MixedStateModel.from_json(library.to_json())


def test_damaged_json_names_what_is_missing(library):
    stored = json.loads(library.models["fall"].to_json())
    del stored["field"]["b"]
    with pytest.raises(InputError, match="'b'"):
        TextureModel.from_json(json.dumps(stored))
