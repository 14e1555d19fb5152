"""Masks and truth as other programs number and save them."""

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

from mtlab import (
    InputError,
    read_mask,
    read_video,
    score,
    sweep,
    write_mask,
    write_masks,
    write_video,
)
from mtlab.io import iter_masks, read_objects
from mtlab.runs.track import TrackJob

MASKS = np.zeros((5, 48, 64), bool)
for place, mask in enumerate(MASKS):
    mask[14:34, 8 + 4 * place : 28 + 4 * place] = True


def save(folder, pictures):
    folder.mkdir()
    for number, picture in pictures.items():
        Image.fromarray(np.uint8(picture)).save(folder / f"{folder.name}_{number:04d}.png")
    return folder


@pytest.mark.parametrize("numbers", [range(1, 6), range(100, 150, 10)])
def test_masks_go_with_the_pictures_of_their_numbers(tmp_path, numbers):
    clip = save(tmp_path / "frame", dict(zip(numbers, 40 + 150 * MASKS, strict=True)))
    truth = save(tmp_path / "truth", {numbers[k]: 255 * MASKS[k] for k in (1, 3)})
    TrackJob(at=1).run({"clip": clip, "mask": truth}, tmp_path / "run", progress=False)
    assert_array_equal(read_mask(tmp_path / "run/masks", 1), MASKS[1])
    table = score(tmp_path / "run", truth)
    assert table["frame"].tolist() == [1, 3]
    assert table["iou"].min() > 0.9


@pytest.mark.parametrize("kept", [(0, 1, 3, 4), (2, 3, 4)])
def test_masks_of_pictures_that_were_taken_out_are_left_out(tmp_path, kept):
    clip = save(tmp_path / "frame", {k: 40 + 150 * MASKS[k] for k in kept})
    truth = save(tmp_path / "truth", dict(enumerate(255 * MASKS)))
    with pytest.warns(UserWarning, match="has no pictures of their numbers"):
        found = dict(iter_masks(truth, clip=clip))
    assert_array_equal([found[k] for k in range(len(found))], MASKS[list(kept)])


def test_truth_that_counts_from_one_is_refused_without_the_clip(tmp_path):
    truth = save(tmp_path / "truth", dict(enumerate(255 * MASKS, 1)))
    with pytest.raises(InputError, match="frames 1 to 5, and the result 0 to 4"):
        score(MASKS, truth)


@pytest.mark.parametrize("present", [(1, 0, 1, 0, 0), (0, 1, 1, 0, 1)])
def test_white_keeps_its_label_while_another_grey_comes_and_goes(tmp_path, present):
    stack = np.uint8(255 * MASKS)
    stack[np.flatnonzero(present), 40:46, 5:20] = 127
    tifffile.imwrite(tmp_path / "a.tif", stack)
    found = [labels for _, labels in iter_masks(tmp_path / "a.tif")]
    assert len(np.unique(np.array(found)[MASKS])) == 1


@pytest.mark.parametrize(("ground", "paint"), [(1, 2), (250, 10), (250, 0), (20, 200)])
def test_a_background_that_is_not_zero_is_no_object(tmp_path, ground, paint):
    Image.fromarray(np.uint8(np.where(MASKS[0], paint, ground))).save(tmp_path / "a.png")
    assert_array_equal(read_objects(tmp_path / "a.png") > 0, MASKS[0])


def test_a_lone_masks_frame_is_its_longest_number(tmp_path):
    write_mask(tmp_path / "mask_0003_v2.png", MASKS[3])
    assert score(MASKS, tmp_path)[["frame", "iou"]].to_numpy().tolist() == [[3, 1]]


def test_a_folder_of_label_stacks_is_not_cut_to_their_first_pages(tmp_path):
    for part in (0, 1):
        write_masks(tmp_path / f"part{part}.tif", MASKS)
    with pytest.raises(InputError, match="is a stack"):
        score(MASKS, tmp_path)


@pytest.mark.parametrize(("label", "objects"), [(-1, [1]), (255, [1, 255])])
def test_a_stack_tells_left_out_pixels_from_object_255(tmp_path, label, objects):
    labels = MASKS.astype(int)
    labels[:, :5] = label
    write_masks(tmp_path / "a.tif", labels)
    assert score(MASKS, tmp_path / "a.tif")["object"].unique().tolist() == objects


def test_lossy_webp_and_video_masks_have_one_object(tmp_path):
    masks = np.roll(MASKS, 1, axis=1)
    Image.fromarray(np.uint8(255 * masks[0])).save(tmp_path / "a.webp", quality=60)
    assert_array_equal(read_mask(tmp_path / "a.webp"), masks[0])
    write_video(tmp_path / "a.mp4", np.uint8(255 * masks), rate=5)
    assert_array_equal([labels for _, labels in iter_masks(tmp_path / "a.mp4")], masks)


def test_a_sweep_runs_again_when_a_folder_of_truth_changes(tmp_path):
    truth = save(tmp_path / "truth", {0: MASKS[0]})

    def kept():
        grid = {"truth": truth}
        return sweep(lambda truth: None, grid, folder=tmp_path / "sweep", workers=1).reused

    assert [kept(), kept()] == [0, 1]
    write_mask(truth / "truth_0000.png", MASKS[1], overwrite=True)
    assert kept() == 0


def test_a_folder_that_may_count_from_1_gives_no_mask_a_frame_late(tmp_path):
    truth = save(tmp_path / "truth", {2: 255 * MASKS[1], 3: 255 * MASKS[2]})
    write_video(tmp_path / "clip.mkv", np.uint8(40 + 150 * MASKS))
    inputs = {"clip": tmp_path / "clip.mkv", "mask": truth}
    with pytest.raises(InputError, match=r"truth_0003\.png may be of frame 3 or"):
        TrackJob(at=2).run(inputs, tmp_path / "run", progress=False)
    with pytest.raises(InputError, match="numbered_from"):
        next(iter_masks(truth))
    with pytest.raises(InputError, match="numbered_from"):
        score(truth, MASKS[1:3])
    assert score(truth, dict(enumerate(MASKS[1:3], 1)), numbered_from=1)["iou"].min() == 1
    assert score(truth, truth)["iou"].min() == 1
    write_masks(tmp_path / "own", MASKS[2:4], start=2)
    assert_array_equal(read_mask(tmp_path / "own", 2), MASKS[2])


def test_a_run_on_a_folder_with_skipped_numbers_invents_no_seconds(tmp_path):
    clip = save(tmp_path / "frame", {k: 40 + 150 * MASKS[k] for k in (0, 1, 3, 4)})
    for given in clip, read_video(clip):
        for interval, times in (None, [np.nan] * 4), (2, [0, 2, 6, 8]):
            job = TrackJob(frame_interval=interval)
            job.run({"clip": given, "mask": MASKS[0]}, tmp_path / "run", progress=False)
            for name in "track.csv", "measurements.csv":
                assert_array_equal(pd.read_csv(tmp_path / "run" / name)["time"], times)
    assert read_video(tmp_path / "run/overlay.mp4").frame_interval == pytest.approx(0.04)
