import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mtlab import InputError, MixedStateModel
from mtlab.texture import Marginal

# Computed independently of mtlab: by enumeration, and on 64 × 64 by sampling (±0.003).
REFERENCE = json.loads(Path(__file__).with_name("reference-values.json").read_text())
FIELD = np.array(REFERENCE["field"])


def reference_model(name):
    return MixedStateModel(*(REFERENCE["models"][name][key] for key in "abcdh"))


@pytest.fixture(params=REFERENCE["models"])
def case(request):
    return reference_model(request.param), REFERENCE["models"][request.param]


def test_energy_and_conditionals(case):
    model, known = case
    assert model.energy(FIELD) == pytest.approx(known["energy_of_field"])
    assert model.log_pseudo_likelihood(FIELD) == pytest.approx(
        known["log_pseudo_likelihood_of_field"]
    )
    at_site = {name: value[1, 1] for name, value in model.conditionals(FIELD)._asdict().items()}
    assert at_site == pytest.approx(known["conditional_at_row1_col1"])


def test_exact_partition_function_and_removal_identity(case):
    model, known = case
    assert model.log_partition((3, 4)) == pytest.approx(known["log_partition_3x4"])
    assert model.zero_probability((3, 4), (1, 1)) == pytest.approx(known["p_zero_3x4_at_row1_col1"])


def test_sampled_partition_function(case):
    model, known = case
    per_site = model.log_partition((64, 64)) / 64**2
    assert per_site == pytest.approx(known["log_partition_per_site_64x64"], abs=0.005)
    assert model.log_partition((3, 4), method="path") == pytest.approx(
        known["log_partition_3x4"], abs=0.03
    )


def test_share_of_zeros_in_samples(case):
    model, known = case
    share = np.mean(model.sample((8, 64, 64)) == 0)
    assert share == pytest.approx(known["share_of_zeros_64x64"], abs=0.03)


def test_printed_shortcut_holds_for_independent_sites_only():
    independent, strong = (
        reference_model(name).log_partition((64, 64), method="printed") / 64**2
        for name in ("independent", "strong")
    )
    assert independent == pytest.approx(0.742, abs=0.001)
    assert strong > 2 * REFERENCE["models"]["strong"]["log_partition_per_site_64x64"]


def test_partition_function_of_a_field_that_moves_everywhere_is_gaussian():
    # Still sites are also stable here, so a chain that starts still finds the wrong phase.
    model, rows, columns = MixedStateModel(-9.0, 1.0, 0.0, [4.0] * 4, [0.0] * 4), 100, 150
    pairs = rows * (columns - 1) + (rows - 1) * columns + 2 * (rows - 1) * (columns - 1)
    expected = rows * columns * (-9 + 0.5 * np.log(np.pi)) + 4 * pairs
    assert model.log_partition((rows, columns)) == pytest.approx(expected, rel=1e-3)


def test_fit_recovers_the_eleven_parameters(case):
    model, _ = case
    fitted = MixedStateModel.fit(model.sample((5, 256, 320), sweeps=100))
    np.testing.assert_allclose(
        fitted.parameters, model.parameters, atol=0.13
    )  # 3 s.e. of the rarest pair


def test_fit_recovers_the_temporal_terms():
    model = MixedStateModel(-1.8, 1.0, 0.1, [0.2] * 4, [0.1] * 4, temporal=(0.7, 0.5))
    fitted = MixedStateModel.fit(model.sample((12, 96, 128), sweeps=30), temporal=True)
    np.testing.assert_allclose(fitted.parameters, model.parameters, atol=0.06)


def test_fit_sees_only_its_region():
    x = reference_model("weak").sample((40, 60), sweeps=20)
    left = np.indices(x.shape)[1] < 30
    masked = MixedStateModel.fit(np.where(left, x, 50.0), left)
    np.testing.assert_allclose(masked.parameters, MixedStateModel.fit(x[:, :30]).parameters)


@given(
    arrays(float, st.tuples(st.integers(1, 9), st.integers(1, 9)), elements=st.integers(-3, 3)),
    st.sampled_from([1e-6, 1.0, 1e6]),
)
def test_any_region_gives_a_proper_field(x, unit):
    model = MixedStateModel.fit(x * unit)
    assert min(model.h) >= 0
    assert sum(model.h) < model.b
    assert np.isfinite(model.log_partition((2, 3)))


def test_marginal_divergence():
    known = REFERENCE["marginal_kl"]
    first, second = Marginal(**known["first"]), Marginal(**known["second"])
    assert first.kl(second) == pytest.approx(known["first_to_second"])
    assert first.divergence(second) == pytest.approx(known["symmetrised"])


def test_divergence_of_independent_fields_is_that_of_their_marginals():
    models = [
        MixedStateModel(a, b, c, [0] * 4, [0] * 4) for a, b, c in [(-0.5, 1, 0.3), (0.4, 3, -1)]
    ]
    sites = [model.conditionals(np.zeros((1, 1))) for model in models]
    first, second = (Marginal(site.p_zero, site.mean, np.sqrt(site.variance)) for site in sites)
    assert models[0].divergence(models[1]) == pytest.approx(
        first.divergence(second).item(), rel=0.02
    )


def test_improper_fields_and_empty_masks_are_refused():
    with pytest.raises(InputError, match="not a proper distribution"):
        MixedStateModel(0, 1, 0, [0] * 4, [0.25] * 4)
    with pytest.raises(InputError, match="mask is empty"):
        MixedStateModel.fit(FIELD, np.zeros(FIELD.shape))


def test_json_round_trip_and_newer_versions():
    model = reference_model("anisotropic")
    assert MixedStateModel.from_json(model.to_json()) == model
    with pytest.raises(InputError, match="version 99"):
        MixedStateModel.from_json(model.to_json().replace('"version": 1', '"version": 99'))
