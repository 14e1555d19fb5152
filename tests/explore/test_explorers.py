import asyncio
import dataclasses
import shlex
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import mtlab
from mtlab import InputError, explore, scenes
from mtlab.explore.clips.frames import Frames
from mtlab.explore.drawing.strokes import Drawing, Stroke
from mtlab.explore.panels import raster
from tests.explore.clips import count_calls, two_textures

SMALL = {"max_side": 120, "n_frames": 4}
BALLOON = [(0.17, 0.3), (0.32, 0.2), (0.47, 0.3), (0.44, 0.55), (0.32, 0.76), (0.2, 0.55)]
TWIN = [(0.86, 0.12), (0.94, 0.12), (0.94, 0.24), (0.86, 0.24)]
H = ["h_horizontal", "h_vertical", "h_diagonal", "h_antidiagonal"]


def essence(result):
    for name in ("labels", "masks", "mask", "parameters"):
        if hasattr(result, name):
            return getattr(result, name)
    return list(result.values()) if isinstance(result, dict) else result


def assert_repeats(explorer, **names):
    exec(explorer.code, names)
    np.testing.assert_allclose(essence(names["result"]), essence(explorer.result), rtol=1e-12)
    assert explorer.footer.code == explorer.code


@pytest.mark.parametrize(
    ("name", "loading", "change"),
    [
        ("motion", SMALL, {"window": np.int64(5), "dead_zone": np.float32(0.3)}),
        ("field", SMALL, {"a": -1.234, "h_vertical": 0}),
        ("segmentation", SMALL | {"seed": 3}, {"n_classes": 3, "method": "paper"}),
        ("contour", {"max_side": 120}, {"terms": "competition"}),
        ("tracking", SMALL | {"seed": 2}, {"noise": 90}),
        ("partition", {}, {"coupling": 0.6}),
        ("graph_cut", {}, {"smoothness": 1.2}),
    ],
)
def test_a_setting_changes_result_and_picture_and_the_code_repeats_it(name, loading, change):
    explorer = getattr(explore, name)(**loading)
    result, picture = essence(explorer.result), explorer.picture()
    assert_repeats(explorer)
    explorer.set(**change)
    assert not np.array_equal(essence(explorer.result), result)
    assert explorer.picture().shape == picture.shape
    assert not np.array_equal(explorer.picture(), picture)
    assert_repeats(explorer)


@pytest.mark.parametrize("name", ["motion", "field", "segmentation", "contour", "tracking"])
@pytest.mark.parametrize("kind", ["16 bits", "floats", "list", "scene"])
def test_frames_in_memory(name, kind):
    scene = scenes.load("object", **SMALL)
    source = {
        "16 bits": np.asarray(scene.frames)[..., 0].astype(np.uint16) + 1000,
        "floats": mtlab.Clip(scene.frames / 255, [0, 1, 3, 4]),
        "list": list(np.asarray(scene.frames)),
        "scene": scene,
    }[kind]
    mask = {"mask": scene.mask} if name in ("contour", "tracking") else {}
    assert_repeats(getattr(explore, name)(source, **mask), source=source)


def test_a_file_name_stays_text_and_the_code_needs_nothing_else(tmp_path):
    path = tmp_path / "it's <b>é $(x) `y` #1.npy"
    np.save(path, scenes.load("object", **SMALL).frames)
    explorer = explore.contour(path, mask=[25, 25, 25, 25], max_side=80)
    explorer.pictures["contour"].stroke(BALLOON)
    script = explorer.code + "print(result.mask.sum())"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == str(explorer.result.mask.sum()), done.stderr
    assert str(path) in shlex.split(explore.segmentation(path).command)


def test_only_what_depends_on_a_control_is_computed_again(monkeypatch):
    explorer = explore.contour(max_side=120)
    matches = count_calls(monkeypatch, "objects.contour", "match_region")
    density = explorer.pictures["model"].pixels
    explorer.set(round=1, shape="box")
    assert not matches and explorer.pictures["model"].pixels is density
    explorer.set(smoothness=2)
    explorer.set(smoothness=1)
    assert len(matches) == 1

    explorer = explore.segmentation(**SMALL)
    cuts = count_calls(monkeypatch, "textures.segmentation", "segment_textures")
    pictures = set()
    for stage in ("start", "fit", "cut"):
        explorer.set(stage=stage)
        pictures.add(explorer.pictures["labels"].image)
    assert not cuts and len(pictures) == 3


def test_in_a_kernel_a_drag_tracks_only_its_last_value(monkeypatch):
    explorer = explore.tracking(**SMALL)
    tracks = count_calls(monkeypatch, "objects.tracking", "TrackingSession")

    async def drag():
        for smoothness in (2, 3, 4):
            explorer.controls["smoothness"].value = smoothness
        while explorer.footer.status.startswith("Tracking:"):
            await asyncio.sleep(0.01)

    asyncio.run(asyncio.wait_for(drag(), 120))
    assert [options["smoothness"] for options in tracks] == [4]
    assert_repeats(explorer)


def test_an_error_is_shown_and_raised_and_the_picture_stays():
    explorer = explore.motion(**SMALL)
    picture = explorer.picture()
    with pytest.raises(InputError, match="odd"):
        explorer.controls["window"].value = 4
    assert "odd" in explorer.footer.error
    assert np.array_equal(explorer.picture(), picture)
    with pytest.raises(InputError, match="odd"):
        _ = explorer.result
    explorer.set(window=5)
    assert explorer.footer.error == ""


def test_a_buttons_error_reaches_the_caller():
    explorer = explore.field(**SMALL)
    explorer.pictures["clip"].stroke([(-1, -1), (2, -1), (2, 2), (-1, 2)], "remove")
    with pytest.raises(InputError, match="empty"):
        explorer.buttons["Fit to region"].click()
    assert "empty" in explorer.footer.error


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: explore.motion("fountian"), "did you mean 'fountain'"),
        (lambda: explore.motion(n_frame=3), "did you mean 'n_frames'"),
        (lambda: explore.motion("butterfly"), "one frame"),
        (lambda: explore.tracking("butterfly"), "one frame"),
        (lambda: explore.motion(np.full((3, 8, 9), np.nan)), "NaN"),
        (lambda: explore.motion(np.zeros((3, 8, 9)), first_frame=5), "first_frame"),
        (lambda: explore.motion(iter(np.zeros((3, 8, 9)))), "stream"),
        (lambda: explore.motion(**SMALL).set(frame=3), "from 0 to 2"),
        (lambda: explore.motion(**SMALL).set(windw=3), "did you mean 'window'"),
        (lambda: explore.contour(terms="combine"), "did you mean 'combined'"),
        (lambda: explore.contour(mask=np.ones((5, 6))), "6 × 5"),
        (lambda: explore.tracking(smoothness=-1, **SMALL), "smoothness"),
        (lambda: explore.field(**SMALL).set(b=1, h_vertical=2), "proper"),
        (lambda: explore.tracking(mask=np.zeros((90, 120)), **SMALL), "empty"),
        (lambda: explore.tracking(corrections={9: np.ones((90, 120))}, **SMALL), "frame 9"),
        (lambda: explore.tracking(np.zeros((3, 8, 9)), n_frames=4), "only 3"),
        (lambda: explore.segmentation(scribbles=np.ones((5, 6)), **SMALL), "6 × 5"),
        (lambda: explore.moving_textures(n_classes=99, **SMALL), "n_classes"),
        (lambda: setattr(explore.graph_cut().controls["smoothness"], "value", -1), "smoothness"),
        (lambda: explore.partition(coupling=1e9), "coupling"),
        (lambda: explore.resume("nowhere"), "does not exist"),
        (lambda: explore.graph_cut(np.ones((5, 5))), "16 cells"),
        (lambda: explore.decode_mask((2, 3), "eNpjYGRk"), "damaged"),
    ],
)
def test_bad_input_gets_one_line(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


@pytest.mark.parametrize("name", ["motion", "field", "segmentation"])
def test_a_clip_in_which_nothing_moves(name):
    source = np.zeros((3, 30, 41), np.uint8)
    assert_repeats(getattr(explore, name)(source), source=source)


@pytest.fixture(scope="module")
def field():
    return explore.field(**SMALL)


@settings(max_examples=15)
@given(st.sampled_from(["b", *H]), st.floats(0, 1))
def test_no_drag_makes_the_field_improper(field, name, share):
    slider = field.controls[name]
    slider.value = slider.low + share * (slider.high - slider.low)
    assert sum(abs(field.settings[each]) for each in H) < field.settings["b"]
    assert field.footer.error == ""


def test_the_field_is_fitted_to_the_drawn_region():
    explorer = explore.field(**SMALL)
    explorer.pictures["clip"].tool = "box"
    explorer.pictures["clip"].stroke([(0, 0), (0.251, 1)])
    explorer.fit()
    motion = mtlab.motion_maps(scenes.load("ocean-steam", **SMALL).frames)[0]
    region = scenes.box_mask(motion.shape, (0, 0, 31, 90))
    assert explorer.result == mtlab.MixedStateModel.fit(motion, region)


def test_scribbles_fix_classes_and_can_be_undone():
    explorer = explore.segmentation(**SMALL)
    before = explorer.result
    for brush, x in (("orange", 0.1), ("sky", 0.5)):
        explorer.set(brush=brush)
        explorer.pictures["labels"].stroke([(x, 0.2), (x, 0.6)])
    assert explorer.result.labels[36, [12, 60]].tolist() == [0, 1]
    assert_repeats(explorer)
    undo = explorer.buttons["Undo"]
    undo.click()
    undo.click()
    assert explorer.result is before


@pytest.mark.parametrize("method", ["default", "paper"])
def test_one_scribble_mends_its_place_and_two_can_name_the_classes(method):
    explorer = explore.segmentation(np.array(list(two_textures(6, (72, 128)))), method=method)
    before, draw = explorer.result.labels, explorer.pictures["labels"].stroke
    assert before[36, [32, 96]].tolist() == [0, 1]
    draw([(0.75, 0.45), (0.75, 0.55)])
    assert explorer.result.labels[36, 96] == 0
    assert np.mean(explorer.result.labels == before) > 0.8
    explorer.set(brush="sky")
    draw([(0.25, 0.45), (0.25, 0.55)])
    assert np.mean(explorer.result.labels == 1 - before) > 0.8


def test_the_field_keeps_temporal_terms_and_gets_h_back():
    model = mtlab.MixedStateModel(-1, 2, 0, [0.1] * 4, [0.8, 0.6, 0, 0], temporal=(0.5, 0.25))
    explorer = explore.field(model=model, **SMALL)
    assert explorer.result == model
    explorer.controls["b"].value = 0.5
    assert sum(explorer.result.h) < 0.5
    explorer.controls["b"].value = 2
    assert explorer.result == model
    assert_repeats(explorer)
    explorer.fit()
    assert any(explorer.result.temporal) and explorer.result.temporal != model.temporal


def test_the_round_slider_has_no_rounds_without_a_start():
    explorer = explore.contour(max_side=120)
    rounds = explorer.controls["round"].high
    explorer.pictures["contour"].stroke([(-1, -1), (2, -1), (2, 2), (-1, 2)], "remove")
    assert explorer.controls["round"].high == explorer.settings["round"] == 0
    explorer.undo()
    assert explorer.controls["round"].high == explorer.settings["round"] == rounds > 0


def shaky_clip():
    """A hand-held clip between black bars, with uneven gaps, a repeat and a frozen stretch."""
    ground = next(two_textures(1, (120, 160)))
    frames = np.stack([ground] * 24)
    frames[:, 30:80, 40:100] = list(two_textures(24, (50, 60)))
    frames = np.pad(scenes.add_shake(frames, 1.5), [(0, 0), (12, 12), (0, 0)])
    order = [*range(8), 7, *range(8, 16), *[15] * 8, *range(16, 24)]
    return mtlab.Clip(frames[order], np.cumsum([1 + (t % 7 == 6) for t in range(len(order))]))


@pytest.mark.parametrize("options", [{}, {"window": 7, "noise_floor": 2}, {"steady": False}])
def test_each_motion_map_on_show_is_that_of_the_result(options):
    explorer = explore.motion(shaky_clip())
    for index in (30, 3, 20, 7, 31, 13):
        explorer.set(frame=index, **options)
        expected = raster.motion_map(explorer.result[index], explorer._limit)
        assert np.array_equal(explorer.pictures["map"].pixels, expected)
        zeros = np.mean(explorer.result[index] == 0)
        assert explorer.footer.status.startswith(f"{zeros:.0%} of the pixels")


def test_once_the_motion_explorer_has_rested_a_jump_reads_no_frame(monkeypatch):
    np.save("clip.npy", list(two_textures(30, (48, 64))))
    explorer = explore.motion("clip.npy", dead_zone=0.1)
    while explorer._prefetch():
        pass
    expected = raster.motion_map(explorer.result[21], explorer._limit)
    monkeypatch.delattr(Frames, "__getitem__")
    explorer.set(frame=21)
    assert np.array_equal(explorer.pictures["map"].pixels, expected)


def test_a_picture_without_a_mask_asks_for_the_model_and_then_the_start():
    scene = scenes.load("object", n_frames=1)
    explorer = explore.contour(scene.frames[0])
    for wanted in ("model", "start"):
        assert explorer.footer.status.startswith(f"Draw the {wanted}")
        with pytest.raises(InputError, match=wanted):
            _ = explorer.result
        explorer.pictures["contour"].stroke([(0.2, 0.35), (0.44, 0.35), (0.32, 0.7)])
    assert mtlab.iou(explorer.result.mask, scene.mask) > 0.7
    assert_repeats(explorer, source=scene.frames[0])


def test_a_correction_holds_on_its_frame_and_the_track_goes_on_from_it():
    scene = dataclasses.replace(scenes.load("object", n_frames=4, max_side=200), mask=None)
    explorer = explore.tracking(scene)
    assert explorer.footer.status.startswith("Draw the object")
    explorer.pictures["frame"].stroke(BALLOON)
    before = explorer.result.masks
    explorer.set(frame=2)
    explorer.pictures["frame"].stroke(TWIN, "add")
    twin, after = Stroke("outline", np.array(TWIN), "").mask((150, 200)), explorer.result.masks
    assert np.array_equal(after[0], before[0])
    assert np.array_equal(after[2], before[2] | twin)
    assert after[3][twin].any() and not before[3][twin].any()
    assert_repeats(explorer, source=scene)


def test_a_box_given_or_drawn_stands_for_the_object_in_it():
    truth = scenes.load("object", n_frames=1).mask
    explorer = explore.tracking(mask=[44, 42, 112, 148], n_frames=2)
    assert mtlab.iou(explorer.result.masks[0], truth) > 0.85
    assert_repeats(explorer)
    explorer.set(shape="box")
    explorer.pictures["frame"].stroke([(0.12, 0.16), (0.5, 0.8)])
    assert "decode_mask" in explorer.code
    assert mtlab.iou(explorer.result.masks[0], truth) > 0.65  # the box itself scores 0.43


def test_the_shortcut_is_exact_for_independent_sites_only():
    explorer = explore.partition(a=-1, coupling=0)
    independent = np.log1p(np.exp(-1) * np.sqrt(np.pi))
    assert explorer.result == pytest.approx({"true": independent, "printed": independent})
    explorer.set(coupling=0.5)
    assert explorer.result["printed"] > 1.3 * explorer.result["true"]


def test_a_click_turns_a_cell_round_and_leaves_the_callers_array_alone():
    gain = np.array([[1.0, -1, -1], [1, 1, -1]])
    explorer = explore.graph_cut(gain)
    explorer.pictures["grid"].stroke([(0.9, 0.2)])
    assert explorer.result.tolist() == [[True, False, True], [True, True, False]]
    assert gain[0, 2] == -1


@given(arrays(np.uint8, st.tuples(st.integers(1, 9), st.integers(1, 9))))
def test_a_mask_comes_back_from_its_text(mask):
    assert np.array_equal(eval(Drawing.of(mask).code), mask)


def test_a_stray_click_keeps_the_region():
    region = np.eye(20, 30, dtype=bool)
    click = Stroke("outline", np.array([[0.5, 0.1]]), "plain")
    assert np.array_equal(click.applied_to(region), region)
