import pickle

import numpy as np
import pytest

from mtlab import Clip, InputError
from mtlab.numerics.checks import check_choice, checked_frames
from mtlab.numerics.clip import Calibration


@pytest.mark.parametrize(
    ("frames", "cause"),
    [
        (np.zeros((1, 4, 6)), "only one frame"),
        (np.zeros((4, 6, 3)), "one colour frame"),
        (np.zeros((4, 6)), "time, rows, columns"),
        (np.full((2, 4, 6), np.nan), "NaN"),
        ([np.zeros((4, 6)), np.zeros((4, 5))], "frame 1 has shape"),
        (Clip(np.zeros((2, 4, 6)), [1, 1]), "not after"),
        (Clip(np.zeros((3, 4, 6)), [2, 1, 3]), "not before"),
        (np.broadcast_to(0.0, (2, 20_000, 20_000)), "above the limit"),
        ("clip.avi", "read_video"),
    ],
)
def test_bad_clips_are_refused_with_their_cause(frames, cause):
    with pytest.raises(InputError, match=cause):
        list(checked_frames(frames))


def test_a_near_choice_is_suggested():
    with pytest.raises(InputError, match="did you mean 'paper'"):
        check_choice("papr", ["default", "paper"], "method")


def test_times_follow_their_frames():
    clip = Clip(np.zeros((4, 5, 6, 3), np.uint8), [0, 1, 3, 7])
    kept = pickle.loads(pickle.dumps(clip[1:, :3][..., 0].astype(float).copy()))
    assert [frame.time for frame in checked_frames(kept)] == [1, 3, 7]
    assert type(clip[0]) is type(clip + 1) is np.ndarray
    assert isinstance(clip.max(), np.uint8)


@pytest.mark.parametrize("times", [[0, 1], [0, 1, 2, 3], 0.04, [[0, 1, 2]], [0, np.nan, 2]])
def test_a_clip_needs_one_time_for_each_frame(times):
    with pytest.raises(InputError, match="one finite time for each"):
        Clip(np.zeros((3, 4, 6)), times)


def test_a_reversed_clip_keeps_its_times():
    clip = Clip(np.zeros((3, 4, 6)), [0, 2, 4])[::-1]
    assert [frame.time for frame in checked_frames(clip)] == [4, 2, 0]
    assert clip.frame_interval == 2


def test_pixels_grow_with_the_step_of_a_slice():
    clip = Clip(np.zeros((3, 8, 12)), calibration=Calibration(0.5, "µm"))
    assert next(checked_frames(clip[1:, 2:].copy())).calibration[:3] == (0.5, "µm", 1)
    assert clip[:, ::2, ::-2].calibration[:3] == (1, "µm", 1)
    assert clip[..., ::4].calibration[:3] == (2, "µm", 4)
