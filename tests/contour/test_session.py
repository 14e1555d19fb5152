"""Tracking both ways, corrections, new objects and guides."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mtlab import Clip, InputError, contour, iou, iter_tracking, track_object
from mtlab.contour import Detection, Sam2Guide, TrackingSession


@pytest.fixture
def pair(textured):
    """Frames and labels of two objects on their own rows."""
    discs = [(textured.disc(20 + 5 * t, 25), textured.disc(140 - 5 * t, 70)) for t in range(14)]
    frames = [textured.paint((a, 5 * t), wall=b) for t, (a, b) in enumerate(discs)]
    return np.array(frames), np.array([a + 2 * b for a, b in discs])


def worst(found, truth):
    return min(iou(*each) for each in zip(found, truth, strict=True))


class Still(contour.Follower):
    """A cheap tracker with a memory: it creeps right, faster the longer it has run."""

    def __init__(self, mask=None):
        self.mask, self.age = mask, 0

    def follow(self, frame, mask, smoothness):
        return Still(mask)

    def find(self, frame, gap):
        self.age += 1
        return Detection(np.roll(self.mask, self.age**2 // 8, axis=1), 0.9)


@pytest.mark.parametrize("given_as", [np.asarray, list, iter])
def test_objects_are_tracked_both_ways(pair, given_as):
    frames, truth = pair
    track = track_object(given_as(frames), truth[9], at=9)
    assert worst(track.masks == 1, truth == 1) > 0.9
    assert worst(track.masks == 2, truth == 2) > 0.9
    assert track.table.query("status == 'given'")["frame"].tolist() == [9, 9]


def test_a_stream_is_lost_before_its_mask(pair):
    frames, truth = pair
    statuses = [step.rows[0]["status"] for step in iter_tracking(frames[:4], truth[2], at=2)]
    assert statuses == ["lost", "lost", "given", "tracked"]


def test_times_stay_true_on_the_way_back(pair):
    frames, truth = pair
    times = np.cumsum(np.resize([0.04, 0.05], len(frames)))
    table = track_object(Clip(frames, times), truth[-1] == 1, at=13).table
    np.testing.assert_allclose(table["time"], times)


def test_a_correction_mends_a_whole_clip_but_not_a_stream(pair):
    frames, truth = pair[0], pair[1] == 1
    half = truth[0] & (np.indices(truth[0].shape)[0] < 20)
    whole, stream = (
        track_object(each, half, corrections={12: truth[12]}).masks
        for each in (frames, iter(frames))
    )
    assert np.array_equal(stream[:12], track_object(frames[:12], half).masks)
    assert np.array_equal(whole[0], half)
    assert worst(whole[8:], truth[8:]) > 0.9


def test_a_new_label_is_a_new_object_and_an_absent_one_ends(pair):
    frames, truth = pair
    second = {4: 2 * (truth[4] == 2)}
    track = track_object(frames, truth[0] == 1, corrections=second, absent={10: [1]})
    assert worst(track.masks[1:] == 2, truth[1:] == 2) > 0.9
    assert worst(track.masks[:10] == 1, truth[:10] == 1) > 0.9
    assert not (track.masks[10:] == 1).any()


def test_look_alikes_that_come_into_view_become_objects(studio):
    discs = [(studio.disc(30 + 4 * t, 25), studio.disc(190 - 6 * t, 70)) for t in range(16)]
    other = studio.disc(40, 70)
    frames = [studio.paint((a, 4 * t), (b, -6 * t), wall=other) for t, (a, b) in enumerate(discs)]
    track = track_object(frames, discs[0][0], find_new=True)
    assert track.table["object"].max() == 2
    assert worst(track.masks[9:] == 2, [b for _, b in discs[9:]]) > 0.85


def test_a_guide_sees_few_frames_and_the_tracker_fills_in(pair):
    frames, truth = pair
    seen = []

    class ByColour:
        every = 5

        def watch(self, frame, labels):
            return self.look

        def look(self, frame):
            seen.append(next(t for t, each in enumerate(frames) if np.array_equal(each, frame)))
            return {1: Detection(frame[..., 0] > 150, 0.8)}

    first = truth[0] == 1
    track = track_object(frames, first, method=Still(), guide=ByColour())
    assert seen == [5, 10, 13]
    assert worst(track.masks[seen], truth[seen] == 1) > 0.95
    assert np.array_equal(track.masks[[4, 6]], track.masks[[5, 5]])
    assert track.table["status"].tolist() == ["given"] + ["tracked"] * 13


@settings(max_examples=40)
@given(st.data())
def test_a_session_ends_on_the_result_of_a_fresh_run(data):
    frames = np.random.default_rng(0).random((40, 8, 30))
    stripes = np.indices((8, 30))[1] // 3

    def mask(labels):
        return np.roll(stripes * np.isin(stripes, list(labels)), data.draw(st.integers(0, 9)), 1)

    index, at = st.integers(0, 39), data.draw(st.integers(0, 39))
    first, corrections = mask({1, 2}), {}
    session = TrackingSession(frames, first, method=Still(), at=at)
    shown = {}
    for _ in range(4):
        for _, step in zip(range(data.draw(st.integers(0, 90))), session.steps(), strict=False):
            shown[step.index] = step.mask
        frame = data.draw(index.filter(lambda t: t != at))
        if corrections and data.draw(st.booleans()):
            corrections.popitem()
        else:
            corrections[frame] = mask(data.draw(st.sets(st.integers(1, 3))))
        session.correct(corrections)
    shown |= {step.index: step.mask for step in session.steps()}
    fresh = track_object(frames, first, method=Still(), at=at, corrections=corrections)
    assert np.array_equal([shown[t] for t in range(40)], fresh.masks)
    assert [row["area"] for step in session for row in step.rows] == fresh.table["area"].tolist()


def test_a_full_correction_repeats_no_frame_before_the_last_given_one():
    frames, mask = np.random.default_rng(0).random((60, 8, 30)), np.eye(8, 30)
    session = TrackingSession(frames, mask, method=Still(), corrections={30: mask})
    list(session)
    session.correct({30: mask, 50: mask})
    assert min(step.index for step in session.steps()) > 30


@pytest.mark.skipif(Sam2Guide.installed(), reason="the extra is installed")
def test_without_the_extra_the_message_says_what_to_install(pair):
    with pytest.raises(InputError, match=r"pip install .*sam"):
        track_object(pair[0], pair[1][0], guide="sam2")
    with pytest.raises(InputError, match=r"pip install .*sam"):
        contour.mask_from_click(pair[0][0], (20, 25))


@pytest.mark.skipif(not Sam2Guide.installed(), reason="needs the extra `sam`")
def test_sam_outlines_a_click_and_guides_a_track(pair, tmp_path):
    frames, truth = pair
    assert iou(contour.mask_from_click(frames[0], (20, 25)), truth[0] == 1) > 0.9
    track = track_object(frames[:8], truth[0], method=Still(), guide="sam2")
    assert min(iou(track.masks[7] == k, truth[7] == k) for k in (1, 2)) > 0.9
    assert len(Sam2Guide().weights_hash) == 64
    with pytest.raises(InputError, match=r"lack config\.json"):
        track_object(frames, truth[0], guide=Sam2Guide(weights=tmp_path))
