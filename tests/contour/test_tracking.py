import tracemalloc

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from mtlab import Clip, InputError, contour, iou, iter_tracking, scenes, track_object
from mtlab.contour.default import prediction


def film(studio, places, *others, walls=None, shape=None):
    """Frames and truth of an object at each x of ``places``; None leaves it out."""
    frames, truth = [], []
    for index, x in enumerate(places):
        wall = (walls or {}).get(index, np.zeros(studio.shape, bool))
        mask = np.zeros_like(wall) if x is None else (shape or studio.disc)(x, 48)
        frames.append(studio.paint(*others, (mask, x or 0), wall=wall))
        truth.append(mask & ~wall)
    return np.array(frames), np.array(truth)


def scores(track, truth):
    return np.array([iou(*pair) for pair in zip(track.masks, truth, strict=True)])


@pytest.mark.parametrize("step", [0, 3, 22])
def test_the_table_follows_the_object(studio, step):
    places = 20 + step * np.arange(6)
    frames, truth = film(studio, places)
    track = track_object(Clip(frames, np.arange(6) / 25), truth[0])
    assert scores(track, truth).min() > 0.93
    table = track.table
    assert table["status"].tolist() == ["given"] + ["tracked"] * 5
    np.testing.assert_allclose(table["time"], np.arange(6) / 25)
    np.testing.assert_allclose(table[["x", "y"]], [(x, 48) for x in places], atol=0.5)
    boxes = [(x - 13, 35, 27, 27) for x in places]
    np.testing.assert_allclose(table[["left", "top", "width", "height"]], boxes, atol=2)
    assert table["area"].tolist() == track.masks.sum(axis=(1, 2)).tolist()
    assert table["confidence"].between(0.6, 1).all()


def test_a_ring_and_a_spike_keep_their_shape(studio, method):
    def shape(x, y):
        mask = studio.disc(x, y, 22) & ~studio.disc(x, y, 12)
        mask[47:49, x + 20 : x + 60] = True
        return mask

    frames, truth = film(studio, range(30, 70, 4), shape=shape)
    track = track_object(frames, truth[0], method=method)
    assert scores(track, truth).min() > 0.93
    assert track.masks[-1, 47:49, 90:126].mean() > 0.9


@pytest.mark.parametrize("cover", ["nothing", "patch", "wall", "everything"])
def test_a_hidden_object_is_lost_and_found_again_beside_its_twin(studio, cover):
    places, hidden = list(range(20, 68, 4)), (4, 5, 6)
    wall = {"patch": studio.disc(40, 48, 20), "wall": studio.disc(40, 48, 60)}.get(cover)
    walls = dict.fromkeys(hidden, np.ones(studio.shape, bool) if wall is None else wall)
    if cover == "nothing":
        places[4:7], walls = [None] * 3, None
    frames, truth = film(studio, places, (studio.disc(135, 30), 115), walls=walls)
    track = track_object(frames, truth[0])
    assert np.flatnonzero(track.table["status"] == "lost").tolist() == list(hidden)
    assert scores(track, truth).min() > 0.9
    assert track.table.loc[5, ["x", "left"]].isna().all()


def test_clutter_that_covers_the_object_is_not_taken_for_it(textured):
    frames, truth = film(textured, range(40, 80, 4))
    clutter = cv2.resize(textured.rng.integers(0, 256, (12, 16, 3), np.uint8), (70, 60))
    frames[4:7, 18:78, 25:95], truth[4:7] = clutter, False
    assert scores(track_object(frames, truth[0]), truth).min() > 0.9


def test_a_twin_within_one_step_is_not_taken_for_a_hidden_object(studio):
    places = [40, 44, 48, 52, None, None, None, 68, 72]
    frames, truth = film(studio, places, (studio.disc(56, 82), 56))
    assert scores(track_object(frames, truth[0]), truth).min() > 0.9


def test_a_twin_that_crosses_is_let_go(studio):
    discs = [(studio.disc(x, 48), studio.disc(140 - x, 56)) for x in range(30, 114, 4)]
    frames = [studio.paint((b, -4 * t), (a, 4 * t)) for t, (a, b) in enumerate(discs)]
    assert iou(track_object(frames, discs[0][0]).masks[-1], discs[-1][0]) > 0.9


def test_a_full_first_mask_stays_full(textured):
    frames, truth = film(textured, [40, 44, 48])
    assert track_object(frames, np.ones_like(truth[0])).masks.mean() > 0.95


def test_an_object_passes_behind_a_pillar(studio):
    pillar = np.zeros(studio.shape, bool)
    pillar[:, 55:100] = True
    frames, truth = film(studio, range(20, 145, 6), walls=dict.fromkeys(range(21), pillar))
    track = track_object(frames, truth[0])
    assert not track.masks[~truth.any(axis=(1, 2))].any()
    assert track.masks[:, pillar].sum() < 0.02 * truth.sum()
    assert scores(track, truth)[truth.sum(axis=(1, 2)) > 300].min() > 0.85


def test_an_object_that_leaves_is_lost_until_it_returns(studio):
    places = [*range(120, 190, 8), *[None] * 15, *range(176, 110, -8)]
    frames, truth = film(studio, places, (studio.disc(40, 48), -80))
    track = track_object(frames, truth[0])
    gone = ~truth.any(axis=(1, 2))
    assert (track.table["status"][gone] == "lost").all()
    assert scores(track, truth)[truth.sum(axis=(1, 2)) > 400].min() > 0.9


def test_the_model_follows_a_fading_light(textured):
    frames, truth = film(textured, range(20, 140, 4))
    dimmed = frames * np.linspace(1, 0.5, len(frames))[:, None, None, None]
    assert scores(track_object(dimmed, truth[0]), truth).min() > 0.9


def test_the_rendered_object_is_held_in_heavy_noise(method):
    scene = scenes.load("object")
    track = track_object(scenes.add_noise(scene.frames, 40), scene.truth[0], method=method)
    assert scores(track, scene.truth)[1:].mean() >= 0.9


def test_several_objects_keep_their_labels_as_they_pass(studio):
    discs = [(studio.disc(x, 36), studio.disc(160 - x, 58)) for x in range(30, 130, 5)]
    frames = [studio.paint((a, 5 * t), (b, -5 * t)) for t, (a, b) in enumerate(discs)]
    truth = np.array([np.where(b, 200, 7 * a) for a, b in discs], np.uint8)
    track = track_object(frames, truth[0])
    assert track.masks.dtype == np.uint8
    assert track.table["object"].tolist() == [7, 200] * 20
    for label in (7, 200):
        assert iou(track.masks[-1] == label, truth[-1] == label) > 0.9


def test_a_correction_is_obeyed_and_carried_on(textured, method):
    other = textured.disc(130, 30)
    frames, truth = film(textured, range(20, 44, 4), other)
    corrections = {2: np.zeros_like(other), 3: other * 255}
    track = track_object(frames, truth[0], method=method, corrections=corrections)
    assert track.table["status"].tolist()[1:5] == ["tracked", "lost", "given", "tracked"]
    assert np.array_equal(track.masks[3], other)
    assert iou(track.masks[5], other) > 0.9


def test_correcting_one_object_leaves_the_other_tracked(textured):
    other = textured.disc(130, 30)
    frames, truth = film(textured, range(20, 36, 4), other)
    track = track_object(frames, truth[0] + 2 * other, corrections={2: 2 * other})
    assert track.table["status"].tolist()[4:6] == ["tracked", "given"]
    assert iou(track.masks[3] == 1, truth[3]) > 0.9


def test_the_same_scene_gives_the_same_masks(textured, other_units):
    frames, truth = film(textured, range(20, 40, 4))
    frames //= 3
    expected = track_object(frames, truth[0])
    for name, convert in {"again": np.copy, "stream": iter, **other_units}.items():
        assert track_object(convert(frames), truth[0]).table.equals(expected.table), name
    assert np.array_equal(track_object(frames.repeat(2, 0), truth[0]).masks[1::2], expected.masks)
    grey, as_colour = (track_object(f, truth[0]) for f in (frames[..., 0], frames[..., [0, 0, 0]]))
    assert grey.table.equals(as_colour.table)


def test_a_stream_is_tracked_in_bounded_memory(textured):
    frames, truth = film(textured, [40, 44, 48, 44])
    buffer = frames[0].copy()

    def stream():
        for index in range(60):
            buffer[:] = frames[index % 4]
            yield buffer

    tracemalloc.start()
    used = [
        (tracemalloc.get_traced_memory()[0], iou(step.mask, truth[step.index % 4]))
        for step in iter_tracking(stream(), truth[0])
    ]
    tracemalloc.stop()
    assert used[-1][0] - used[19][0] < 10 * frames[0].nbytes
    assert used[-1][1] > 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mask": np.zeros((8, 10))}, "the mask is empty"),
        ({"mask": np.ones((8, 9))}, "the mask is 9 × 8"),
        ({"mask": np.arange(80).reshape(8, 10) % 17}, "soft edges"),
        ({"mask": np.eye(8, 10) + 0.5}, "fractions"),
        ({"frames": np.ones((1, 8, 10))}, "only one frame"),
        ({"corrections": {3: np.eye(8, 10)}}, "the last frame is 2"),
        ({"corrections": {1: np.eye(8)}}, "the correction of frame 1 is 8 × 8"),
        ({"at": 3}, "the last frame is 2"),
        ({"at": -1}, "at must be"),
        ({"absent": {0: [1]}}, "both marked and absent"),
        ({"guide": "sam"}, "did you mean 'sam2'"),
        ({"mask": np.pad(np.zeros((2, 2)), [(3, 3), (4, 4)], constant_values=1)}, "background"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        track_object(**{"frames": np.ones((3, 8, 10)), "mask": np.eye(8, 10)} | change)


@given(st.data(), st.sampled_from(["default", "paper"]))
def test_any_small_input_gives_a_valid_result(data, method):
    shape = data.draw(st.tuples(st.just(4), *[st.integers(2, 30)] * 2, st.integers(1, 6)))
    frames = data.draw(arrays(np.uint8, shape))
    mask = data.draw(arrays(np.uint8, shape[1:3], elements=st.integers(0, 2)).filter(np.any))
    mask[0], mask[:, -1], mask[-1, 0] = 0, 0, 1  # a mask that covers the border is refused
    track = track_object(frames, mask, method=method)
    assert track.masks.shape == shape[:3]
    assert np.array_equal(track.masks[0] > 0, mask > 0)
    assert track.table["area"].sum() == np.count_nonzero(track.masks)
    assert track.table["confidence"].between(0, 1).all()


@pytest.mark.parametrize("dtype", [np.float16, bool, ">u2", np.int64])
def test_unusual_pixel_types_are_tracked(textured, dtype):
    truth = np.array([textured.disc(x, 48) for x in (40, 45, 50)])
    assert scores(track_object(truth.astype(dtype), truth[0]), truth).min() > 0.95


def test_nothing_is_tracked_after_a_cut_until_the_scene_returns(textured, method):
    frames, truth = film(textured, range(30, 74, 4))
    elsewhere = cv2.resize(textured.rng.integers(0, 256, (6, 10, 3), np.uint8), (160, 96))
    frames[4:7] = np.where(truth[4:7, ..., None], frames[4:7], elsewhere)
    track = track_object(frames, truth[0], method=method)
    assert np.flatnonzero(track.table["status"] == "lost").tolist() == [4, 5, 6]
    assert scores(track, truth)[7:].min() > 0.9


@pytest.mark.parametrize(("gain", "offset"), [(1, 40), (0.55, 0), ([1, 0.9, 0.6], 0)])
def test_a_sudden_change_of_light_is_no_cut_and_does_no_harm(textured, gain, offset):
    def shape(x, y):  # too changeable for a template
        return textured.disc(x, y) | textured.disc(x + 12 * np.sin(x / 6), y + 12 * np.cos(x / 6))

    frames, truth = film(textured, range(30, 62, 4), shape=shape)
    frames = frames.astype(float)
    frames[4:] = frames[4:] * gain + offset
    assert scores(track_object(frames, truth[0]), truth).min() > 0.95


def test_optical_flow_runs_only_while_colour_leaves_doubt(textured, monkeypatch):
    flows, real = [], prediction.backward_flow
    monkeypatch.setattr(prediction, "backward_flow", lambda *a: flows.append(1) or real(*a))
    frames, truth = film(textured, range(30, 62, 4), shape=lambda x, y: textured.disc(x, y, 24))
    method = contour.DefaultTracker(template=0)
    assert scores(track_object(frames, truth[0], method=method), truth).min() > 0.97
    assert not flows
    frames[4:, 15:22, 20:40] = textured.coat[15:22, 20:40].clip(0, 255)
    assert scores(track_object(frames, truth[0], method=method), truth)[-3:].min() > 0.97
    assert flows


def test_a_twin_that_enters_elsewhere_does_not_inherit_the_number(studio):
    discs = [(studio.disc(130 + 6 * t, 70), studio.disc(-60 + 5 * t, 20)) for t in range(26)]
    track = track_object([studio.paint(a, b) for a, b in discs], discs[0][0])
    assert not track.masks[9:].any()


def test_a_small_fast_dot_is_followed(textured):
    frames, truth = film(textured, range(10, 150, 11), shape=lambda x, y: textured.disc(x, y, 2.3))
    np.testing.assert_allclose(
        track_object(frames, truth[0]).table["x"], range(10, 150, 11), atol=1
    )


def test_seventy_look_alikes_keep_their_numbers_as_they_cross(textured):
    starts = np.mgrid[12:130:13, 10:90:12].reshape(2, -1).T
    velocities = np.column_stack([np.resize([2, 1.3, 0.2], 70), np.zeros(70)])
    discs = [[textured.disc(*xy, 3.5) for xy in starts + t * velocities] for t in range(12)]
    frames = [np.where(np.any(each, 0)[..., None], 230, textured.paint()) for each in discs]
    table = track_object(frames, np.tensordot(range(1, 71), discs[0], 1)).table
    np.testing.assert_allclose(table[["x", "y"]][-70:], starts + 11 * velocities, atol=3)


def test_a_compressed_disc_does_not_swell(textured):
    truth = [textured.disc(80 + 40 * np.sin(t / 9), 48, 16) for t in range(50)]
    frames = [np.where(m[..., None], np.uint8([40, 60, 230]), textured.paint()) for m in truth]
    frames = [cv2.imdecode(cv2.imencode(".jpg", f, [1, 12])[1], -1) for f in frames]
    for method in ("default", contour.DefaultTracker(shortcut=False)):
        areas = track_object(frames, truth[0], method=method).table["area"]
        assert areas[-20:].mean() == pytest.approx(truth[0].sum(), rel=0.04)
