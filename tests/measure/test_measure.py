import math
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose
from skimage.measure import regionprops

import mtlab
from mtlab import Clip, InputError, measure
from mtlab.numerics.clip import Calibration


def ellipse(x, y, a, b, degrees=0.0, shape=(200, 260), aspect=1.0):
    rows, columns = np.indices(shape)
    turned = (columns - x + 1j * (rows / aspect - y)) * np.exp(-1j * math.radians(degrees))
    return np.hypot(turned.real / a, turned.imag / b) <= 1


@pytest.mark.parametrize("aspect", [1.0, 1.5])
@pytest.mark.parametrize("degrees", [0, 30, -70])
def test_an_ellipse_has_its_closed_forms(degrees, aspect):
    a, b, size = 60, 35, 0.25
    region = ellipse(120.3, 80.6, a, b, degrees, (250, 260), aspect)
    row = measure(Clip([region], calibration=Calibration(size, "µm", aspect))).iloc[0]
    ramanujan = math.pi * (3 * (a + b) - math.sqrt((3 * a + b) * (a + 3 * b)))
    assert row["area"] == pytest.approx(math.pi * a * b * size**2, rel=0.003)
    assert row["perimeter"] == pytest.approx(ramanujan * size, rel=0.012 if aspect == 1 else 0.025)
    assert_allclose(row[["x", "y"]], [120.3 * size, 80.6 * size], atol=0.02)
    assert_allclose(row[["major_axis", "minor_axis"]], [2 * a * size, 2 * b * size], rtol=0.003)
    assert row["orientation"] == pytest.approx(degrees, abs=0.3)
    assert row["eccentricity"] == pytest.approx(math.sqrt(1 - (b / a) ** 2), abs=0.003)
    assert row["circularity"] == pytest.approx(4 * math.pi**2 * a * b / ramanujan**2, rel=0.05)


@given(
    arrays(
        np.int16,
        array_shapes(min_dims=2, max_dims=2, min_side=2, max_side=12),
        elements=st.integers(-1, 3),
    ),
    st.sampled_from(["u1", ">u2", "i8", "f4"]),
)
def test_any_labels_agree_with_regionprops(labels, kind):
    picture = np.random.default_rng(0).integers(0, 200, (*labels.shape, 5)).astype(kind)
    table = measure(labels[None], picture[None], 0.5, properties=["extent"])
    regions = regionprops(labels.clip(0), picture.astype(float), spacing=0.5)
    assert table["object"].tolist() == [region.label for region in regions]
    for row, region in zip(table.itertuples(), regions, strict=True):
        ours = [row.area, row.y, row.x, row.perimeter, row.major_axis, row.minor_axis, row.extent]
        theirs = [region.area, *region.centroid, region.perimeter_crofton]
        theirs += [region.axis_major_length, region.axis_minor_length, region.extent]
        assert_allclose(ours, theirs, atol=1e-5)
        means = [row.mean_intensity_0, row.mean_intensity_4, row.mean_intensity]
        assert_allclose(means, [*region.intensity_mean[::4], region.intensity_mean.mean()], 1e-5)


def test_speed_and_heading_allow_for_uneven_times_and_gaps():
    times = np.array([0, 1, 3, 4, 6]) / 10
    labels = np.array([7 * ellipse(50 - 30 * t, 30 + 40 * t, 9, 9, shape=(70, 90)) for t in times])
    labels[3] = 0
    frames = Clip(labels * 100, times, Calibration(2.0, "mm"))
    table = measure(labels, frames)
    assert table[["frame", "object"]].to_numpy().tolist() == [[0, 7], [1, 7], [2, 7], [4, 7]]
    assert_allclose(table["speed"], [np.nan, 100, 100, 100], rtol=0.01)
    assert_allclose(table["heading"][1:], math.degrees(math.atan2(4, -3)), atol=0.5)
    assert table.attrs == {"length_unit": "mm", "time_unit": "s"}
    assert_allclose(measure(labels, frames, 1, 0.5)["speed"], [np.nan, 10, 20, 15], rtol=0.01)
    assert measure(labels).attrs == {"length_unit": "pixel", "time_unit": "frame"}
    assert measure(labels[::-1], frames[::-1])["speed"][1] == pytest.approx(100, rel=0.01)


def test_texture_classes_include_label_0_and_one_map_serves_all_frames():
    scene = mtlab.scenes.load("fountain", n_frames=4, max_side=96)
    found = mtlab.segment_textures(scene.frames)
    table = measure(found, scene.frames)
    assert table["object"].tolist() == [0, 1] * 4
    assert table["mean_intensity"][6] == pytest.approx(scene.frames[3][found.labels == 0].mean())
    assert measure(found.labels)["object"].tolist() == [1]
    assert len(measure(found.labels, scene.frames[0], textures=True)) == 2


def test_every_form_of_labels_gives_the_same_table():
    truth = np.array([ellipse(20 + 3 * t, 20, 9, 9, shape=(40, 60)) for t in range(3)])
    frames = truth * 1.0
    track = mtlab.track_object(frames, 4 * truth[0])
    expected = measure(4 * track.masks, frames)
    steps = mtlab.iter_tracking(frames, 4 * truth[0])
    for form in (track, steps, (4.0 * track.masks).tolist(), dict(enumerate(4 * track.masks))):
        assert measure(form, iter(frames)).equals(expected)
    assert measure({2: truth[2]}, frames)["frame"].tolist() == [2]
    assert list(measure(np.zeros((2, 5, 6), int)))[:3] == ["frame", "time", "object"]


def test_a_stream_is_measured_and_scored_in_level_memory():
    region = ellipse(100, 100, 40, 30, shape=(400, 500))

    def stream():
        return (np.roll(region, t, axis=1) for t in range(100))

    mtlab.score(region, region), measure(region)  # imports are not counted
    tracemalloc.start()
    assert len(measure(stream(), stream())) == len(mtlab.score(stream(), stream())) == 100
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * region.nbytes


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"frames": np.zeros((2, 5, 6))}, "labels for frame 2"),
        ({"frames": np.zeros((4, 5, 6))}, "the frames go on"),
        ({"frames": np.zeros((3, 6, 5))}, "6 × 5 but the picture is 5 × 6"),
        ({"labels": np.full((3, 5, 6), 0.5)}, "fractions"),
        ({"labels": np.ones((3, 5, 6, 3))}, "rows, columns"),
        ({"labels": "masks.tif"}, "iter_masks"),
        ({"labels": []}, "no frames"),
        ({"pixel_size": -1}, "above 0"),
        ({"frame_interval": math.nan}, "finite"),
        ({"properties": ["roundness"]}, "roundness"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(InputError, match=cause):
        measure(**{"labels": np.ones((3, 5, 6), int)} | arguments)


@pytest.mark.parametrize(
    "first",
    ["mtlab.measure", "import mtlab.measure.table", "from mtlab import measure", "mtlab.score"],
)
def test_measure_is_a_function_and_a_package_in_any_order(first):
    code = f"""import mtlab
{first}
import cloudpickle, inspect, pickle, mtlab.measure.shape as shape
from mtlab import measure
assert len(measure([[0, 1]])) == len(mtlab.measure([[0, 1]])) == 1
assert mtlab.measure.shape is shape and pickle.loads(pickle.dumps(measure)) is measure
assert pickle.loads(cloudpickle.dumps(mtlab)) is mtlab
assert list(inspect.signature(measure).parameters)[0] == "labels"
"""
    subprocess.run([sys.executable, "-c", code], check=True)
