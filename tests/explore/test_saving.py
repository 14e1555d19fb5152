"""Saved labels, the command's, the code's and the resumed explorer's are the same."""

import json
import os
import re
import shlex
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pytest

import mtlab
from mtlab import InputError, explore
from mtlab.cli import main
from tests.explore.clips import disc_labels, disc_outline, labels_in, two_discs, two_textures

SHAPE, COUNT = (72, 128), 14
NOTEBOOK = "your-own-footage.ipynb"


@pytest.fixture
def discs():
    mtlab.write_video(path := Path("it's a <clip>.mkv"), two_discs(COUNT, SHAPE), rate=10)
    return path


@pytest.fixture
def textures():
    np.save(path := Path("textures.npy"), list(two_textures(8, SHAPE)))
    return path


def labels_of(result):
    return np.asarray(result.labels if hasattr(result, "labels") else result.masks, int)


def assert_all_agree(explorer, **names):
    expected, folder = labels_of(explorer.result), explorer.save()
    assert np.array_equal(labels_in(folder), expected)
    words = shlex.split(explorer.command)
    assert main(words[1:]) == 0
    assert words[-1] != str(folder.absolute())
    assert np.array_equal(labels_in(words[-1]), expected)
    exec(explorer.code, names)
    assert np.array_equal(labels_of(names["result"]), expected)
    assert main(["repeat", str(folder)]) == 0
    resumed = explore.resume(folder)
    assert np.array_equal(labels_of(resumed.result), expected)
    assert resumed.footer.warning == ""
    exec(resumed.code, names := {})
    assert np.array_equal(labels_of(names["result"]), expected)


def draw_disc(explorer, label, t, start=0, scale=1.0):
    explorer.set(frame=t, object=label if label in explorer.controls["object"].options else "new")
    explorer.pictures["frame"].stroke(disc_outline(label, start + t, SHAPE, scale))


def test_a_track_drawn_in_the_middle_of_a_part_of_a_clip(discs):
    explorer = explore.tracking(discs, first_frame=2, n_frames=11, smoothness=1.5)
    draw_disc(explorer, 1, 4, start=2)
    draw_disc(explorer, 2, 6, start=2)
    draw_disc(explorer, 1, 1, start=2, scale=0.8)
    explorer.set(frame=9, object=2)
    explorer.buttons["It is gone"].click()
    masks = explorer.result.masks
    assert masks.shape == (11, *SHAPE)
    assert mtlab.iou(masks[10] == 1, disc_labels(12, SHAPE) == 1) > 0.8
    assert mtlab.iou(masks[8] == 2, disc_labels(10, SHAPE) == 2) > 0.8
    assert not (masks[9:] == 2).any()
    assert_all_agree(explorer)


@pytest.mark.parametrize("options", [{"noise": 30}, {"max_side": 64}, {"find_new": True}])
def test_a_track_of_frames_that_are_in_no_file_or_with_new_objects(discs, options):
    mtlab.write_mask("first.png", disc_labels(3, SHAPE))
    explorer = explore.tracking(discs, mask="first.png", first_frame=3, n_frames=5, **options)
    assert {1, 2} <= set(np.unique(explorer.result.masks[-1]))
    assert_all_agree(explorer)


def test_an_array_with_uneven_times():
    source = mtlab.Clip(list(two_discs(5, SHAPE)), [0, 1, 2, 5, 6])
    corrections = {3: disc_labels(3, SHAPE) == 2}
    explorer = explore.tracking(source, mask=disc_labels(0, SHAPE) == 2, corrections=corrections)
    assert_all_agree(explorer, source=source)


def test_scribbles_given_and_drawn(textures):
    given = np.zeros(SHAPE, np.uint8)
    given[30:40, 10:14] = 2
    mtlab.write_mask("given.png", given)
    explorer = explore.segmentation(textures, scribbles="given.png", dead_zone=0.05)
    explorer.pictures["labels"].stroke([(0.8, 0.2), (0.8, 0.7)])
    explorer.set(smoothness=1.7)
    assert explorer.result.labels[35, [12, 30, 102, 115]].tolist() == [1, 1, 0, 0]
    assert_all_agree(explorer)


def test_moving_textures(textures):
    explorer = explore.moving_textures(textures, first_frame=1)
    explorer.pictures["labels"].stroke([(0.8, 0.4), (0.8, 0.6)])
    labels = explorer.result.labels
    assert labels.shape == (7, *SHAPE) and labels[0, 36, [20, 102, 120]].tolist() == [0, 0, 1]
    assert_all_agree(explorer)


@pytest.mark.parametrize("in_file", [False, True])
def test_features_and_an_unsteadied_part_of_a_clip(textures, in_file):
    depth = np.stack([np.indices(SHAPE)[0] > 20 + t for t in range(8)]).astype(np.float32)
    np.save("depth.npy", depth)
    features = "depth.npy" if in_file else depth[2:6]
    part = {"first_frame": 2, "n_frames": 4}
    explorer = explore.segmentation(textures, features=features, steady=False, n_classes=4, **part)
    explorer.set(stage="features")
    assert_all_agree(explorer, **({} if in_file else {"features": features}))


def test_a_rendered_scene():
    assert_all_agree(explore.segmentation("fountain", max_side=120, n_frames=4, method="paper"))


def test_a_commands_track_is_shown_as_saved_and_can_be_corrected(discs):
    assert main(["track", str(discs), "--box", "12", "7", "26", "26", "-o", "run"]) == 0
    # As if another version had found something else.
    mtlab.write_mask("run/masks/00005.png", np.eye(*SHAPE, dtype=bool), overwrite=True)
    explorer = explore.resume("run")
    assert np.array_equal(explorer.result.masks, labels_in("run"))
    draw_disc(explorer, 2, 7)
    assert set(np.unique(explorer.result.masks[-1])) == {0, 1, 2}
    explorer.undo()
    assert np.array_equal(explorer.result.masks, labels_in("run"))
    explorer.redo()
    explorer.saver.value = "corrected"
    assert_all_agree(explorer)


def test_a_commands_segmentation_keeps_its_options(textures):
    mtlab.write_mask("out.png", np.indices(SHAPE)[0] < 9)
    options = ["--mask", "out.png", "--start", "1", "--window", "5", "--learn", "slow", "fast"]
    assert main(["segment", str(textures), *options, "-o", "run"]) == 0
    before = json.loads(Path("run/run.json").read_text())
    explorer = explore.resume("run")
    assert explorer.footer.warning == ""
    assert explorer.save() == Path("run")
    after = json.loads(Path("run/run.json").read_text())
    assert (after["parameters"], after["result"]) == (before["parameters"], before["result"])
    mtlab.write_mask("run/labels.png", np.zeros(SHAPE, int), overwrite=True)
    assert "otherwise than the saved run" in explore.resume("run").footer.warning


@pytest.mark.parametrize("name", ["segment", "moving", "track"])
def test_a_folder_from_release_0_2_0_opens_and_can_be_saved_again(name):
    shutil.copytree(Path(__file__).parents[1] / "runs/written-by-0.2.0", "old")
    explorer = explore.resume(f"old/{name}")
    labels, saved = labels_of(explorer.result), labels_in(f"old/{name}")
    assert np.array_equal(labels, saved) or (name != "track" and explorer.footer.warning)
    assert np.array_equal(labels_in(explorer.save("new")), labels)


def test_a_saved_folder_can_move_and_needs_no_autosaved_file(textures):
    explorer = explore.segmentation(np.load(textures))
    explorer.pictures["labels"].stroke([(0.1, 0.2), (0.1, 0.7)])
    explorer.save("run").rename("moved")
    shutil.rmtree("mtlab-drawings")
    resumed = explore.resume("moved")
    assert np.array_equal(resumed.result.labels, explorer.result.labels)
    resumed.save()
    assert main(["repeat", "moved"]) == 0


def test_a_resumed_explorer_offers_only_what_was_drawn_after_the_save(discs):
    explorer = explore.tracking(discs, n_frames=3)
    draw_disc(explorer, 1, 0)
    folder = explorer.save()
    assert not explore.resume(folder).offer.options
    draw_disc(explorer, 2, 0)
    os.utime(folder / "run.json", (0, 0))  # some file systems count whole seconds
    assert explore.resume(folder).offer.options


def test_saving_never_replaces_another_explorers_drawings_unasked(textures):
    first, second = (explore.segmentation(textures) for _ in range(2))
    first.pictures["labels"].stroke([(0.1, 0.2), (0.1, 0.7)])
    folder = first.save()
    kept = (folder / "inputs/scribbles.png").read_bytes()
    with pytest.raises(InputError, match="holds other drawings"):
        second.save(folder)
    assert second.save() != folder
    assert (folder / "inputs/scribbles.png").read_bytes() == kept
    first.pictures["labels"].stroke([(0.2, 0.2), (0.2, 0.7)])
    assert first.save() == folder
    second.save(folder, overwrite=True)
    assert not (folder / "inputs/scribbles.png").exists()


def test_there_is_nothing_to_save_before_the_object_is_drawn(discs):
    with pytest.raises(InputError, match="Draw the object"):
        explore.tracking(discs).save("run")
    assert not Path("run").exists()


def test_the_footage_notebook_saves_what_was_drawn_and_a_second_run_destroys_nothing(discs):
    notebook = nbformat.read(mtlab.scenes.bundled_folder("notebooks") / NOTEBOOK, 4)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]

    def run_all(label):
        names = {}
        for cell in cells:
            exec(re.sub('path = "(box|tree)"', f"path = {str(discs)!r}", cell), names)
            if cell.endswith("\nexplorer"):
                draw_disc(names["explorer"], label, 0)
        return labels_in(names["folder"])

    assert mtlab.iou(run_all(1)[-1], disc_labels(COUNT - 1, SHAPE) == 1) > 0.8
    before = {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}
    assert mtlab.iou(run_all(2)[-1], disc_labels(COUNT - 1, SHAPE) == 2) > 0.8
    assert all(file.read_bytes() == content for file, content in before.items())
