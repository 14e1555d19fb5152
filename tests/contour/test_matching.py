import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mtlab
from mtlab import InputError, RegionModel, iou, match_region, scenes
from mtlab.contour import TERMS


def match(image, truth, start, **options):
    return match_region(image, RegionModel.fit(image, truth), start, **options)


@pytest.mark.parametrize("start", [(50, 48, 10), (80, 48, 44)], ids=["touching", "covering"])
def test_a_ring_keeps_its_hole(studio, method, start):
    ring = studio.disc(80, 48, 34) & ~studio.disc(80, 48, 20)
    found = match(studio.paint(ring), ring, studio.disc(*start), method=method)
    assert iou(found.mask, ring) > 0.95
    assert not found.mask[studio.disc(80, 48, 18)].any()
    assert found.stopped == "converged"


def test_a_thin_spike_is_followed_to_its_tip(studio, method):
    truth = studio.disc(40, 48, 22)
    truth[47:49, 40:130] = True
    found = match(studio.paint(truth), truth, studio.disc(16, 48, 8), method=method).mask
    assert found[47:49, 62:130].mean() > 0.9
    assert iou(found, truth) > 0.95


def test_a_spike_thinner_than_the_working_pixels_survives():
    rows, columns = np.indices((600, 800))
    truth = np.hypot(columns - 200, rows - 300) < 120
    truth[300:302, 200:600] = True
    image = np.random.default_rng(0).normal(80, 5, (600, 800, 3)) + truth[..., None] * [90, 0, -40]
    found = match(image, truth, np.hypot(columns - 70, rows - 300) < 30).mask
    assert found[300:302, 320:600].mean() > 0.9
    assert iou(found, truth) > 0.99


@pytest.mark.parametrize(("radius", "start_radius"), [(250, 60), (250, 1), (9, 4)])
def test_a_large_picture_is_outlined_to_the_pixel(method, radius, start_radius):
    rows, columns = np.indices((701, 1003))
    truth = np.hypot(columns - 500, rows - 350) < radius
    start = np.hypot(columns - 503 + radius, rows - 350) < start_radius
    noise = np.random.default_rng(0).normal(80, 5, (*truth.shape, 3))
    found = match(noise + truth[..., None] * [90, 0, -40], truth, start, method=method)
    assert np.count_nonzero(found.mask != truth) <= radius / 4
    assert np.array_equal(found.history[-1], found.mask)


def test_a_contour_splits_over_two_objects(studio, method):
    both = studio.disc(50, 48, 18) | studio.disc(110, 48, 18)
    found = match(studio.paint(both), both, studio.disc(80, 48, 20), method=method)
    assert iou(found.mask, both) > 0.95


@pytest.mark.parametrize("modelled", [0, 1], ids=["own model", "twin's model"])
def test_a_distant_twin_stays_out(studio, method, modelled):
    twins = studio.disc(40, 48, 20), studio.disc(110, 48, 20)
    image = studio.paint(twins[0], (twins[1], 70))
    found = match(image, twins[modelled], studio.disc(20, 40, 9), method=method)
    assert iou(found.mask, twins[0]) > 0.95


def test_a_detached_part_that_the_model_needs_is_found(textured):
    head, body = textured.disc(45, 48, 20), textured.disc(100, 48, 20)
    found = match(textured.paint(head, wall=body), head | body, textured.disc(22, 48, 9))
    assert iou(found.mask, head | body) > 0.95


def test_a_full_start_shrinks_to_the_object(studio, method):
    truth = studio.disc(80, 48, 25)
    found = match(studio.paint(truth), truth, np.ones_like(truth), method=method)
    assert iou(found.mask, truth) > 0.95


def test_a_start_off_the_object_vanishes(studio, method):
    truth = studio.disc(110, 48, 25)
    found = match(studio.paint(truth), truth, studio.disc(55, 48, 10), method=method)
    assert found.stopped == "vanished"
    assert not found.mask.any()


def test_the_rendered_object_is_found_from_a_touching_start(method):
    scene = scenes.load("object")
    image, truth = scene.frames[0], scene.truth[0]
    found = match(image, scenes.core(truth), scenes.touching_start(truth), method=method)
    assert iou(found.mask, truth) >= 0.95


def test_texture_tells_apart_regions_of_the_same_colours(textured):
    rows, columns = np.indices(textured.shape)
    truth = textured.disc(80, 48, 36)
    image = np.where(truth, rows // 2 % 2, columns // 2 % 2)
    assert iou(match(image, truth, textured.disc(45, 48, 12)).mask, truth) > 0.85


def test_motion_maps_as_a_channel_find_a_motion_texture(textured):
    truth = textured.disc(80, 48, 36)
    frames = textured.rng.normal(128, 30, (3, *truth.shape))
    frames[:, ~truth] = frames[0, ~truth]
    channels = np.dstack([frames[0], mtlab.motion_maps(frames)[0]])
    assert iou(match(channels, truth, textured.disc(45, 48, 12)).mask, truth) > 0.9


def test_units_do_not_change_the_result(textured, method, other_units):
    truth, start = textured.disc(80, 48, 25), textured.disc(55, 48, 9)
    image = textured.paint(truth) // 3
    expected = match(image, truth, start, method=method)
    for name, convert in {"again": np.copy, **other_units}.items():
        found = match(convert(image), truth, start, method=method)
        assert np.array_equal(found.mask, expected.mask), name
        assert np.array_equal(found.energies, expected.energies), name


def test_a_picture_in_other_units_than_the_model_is_refused(textured):
    truth = textured.disc(80, 48, 25)
    image = textured.paint(truth)
    for fitted, matched in ((image, image / 255), (image / 255, image)):
        with pytest.raises(InputError, match="same units"):
            match_region(matched, RegionModel.fit(fitted, truth), truth)


def test_the_result_tells_how_it_came_about(textured, method):
    truth, start, seen = textured.disc(80, 48, 25), textured.disc(55, 48, 9), []
    found = match(textured.paint(truth), truth, start, method=method, callback=seen.append)
    found = pickle.loads(pickle.dumps(found))
    assert np.array_equal(list(found.history), [start, *seen])
    assert np.array_equal(found.history[-1], found.mask)
    assert len(found.energies) == len(found.history)
    assert found.energies[-1] < found.energies[0]
    model, _, background = found.log_densities
    assert iou(model > background, truth) > 0.9


def test_competition_ignores_the_model(textured, method):
    truth, start = textured.disc(80, 48, 25), textured.disc(76, 48, 20)
    found = match(textured.paint(truth), ~truth, start, terms="competition", method=method)
    assert iou(found.mask, truth) > 0.9


def test_similarity_drops_a_colour_that_the_background_lacks(textured):
    stain = textured.disc(80, 48, 14)
    truth = textured.disc(80, 48, 30) & ~stain
    image, start = textured.paint(truth, wall=stain), textured.disc(80, 48, 36)
    scores = {
        t: iou(match(image, truth, start, terms=t, method="paper").mask, truth) for t in TERMS
    }
    assert scores["combined"] > 0.97 > 0.9 > max(scores["dissimilarity"], scores["competition"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"start": np.zeros((8, 10))}, "the start is empty"),
        ({"start": np.ones((10, 8))}, "the start is 8 × 10 but the picture is 10 × 8"),
        ({"image": np.full((8, 10), np.nan)}, "NaN"),
        ({"image": np.ones((8, 10, 2))}, "2 channels"),
        ({"model": "red"}, "RegionModel.fit"),
        ({"terms": "combine"}, "did you mean 'combined'"),
        ({"smoothness": -1}, "smoothness"),
    ],
)
def test_bad_input_is_named(change, message):
    image = np.arange(80.0).reshape(8, 10)
    good = {"image": image, "model": RegionModel.fit(image, image > 40), "start": image > 60}
    with pytest.raises(InputError, match=message):
        match_region(**good | change)


def test_an_empty_model_region_is_refused():
    with pytest.raises(InputError, match="mask is empty"):
        RegionModel.fit(np.ones((4, 5)), np.zeros((4, 5)))


@given(st.data(), st.sampled_from(TERMS), st.sampled_from(["default", "paper"]))
def test_any_small_input_gives_a_valid_result(data, terms, method):
    shape = data.draw(st.tuples(st.integers(2, 20), st.integers(2, 20), st.integers(1, 6)))
    image = data.draw(arrays(data.draw(st.sampled_from([np.uint8, np.int32, bool])), shape))
    region, start = (data.draw(arrays(bool, shape[:2]).filter(np.any)) for _ in range(2))
    found = match(image, region, start, terms=terms, method=method)
    assert (found.mask.shape, found.mask.dtype) == (shape[:2], bool)
    assert np.isfinite(found.energies).all()
    assert np.isfinite(found.log_densities).all()
