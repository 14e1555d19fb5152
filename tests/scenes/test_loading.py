import numpy as np
import pytest
from PIL import Image

import mtlab
from mtlab import InputError, scenes


@pytest.mark.parametrize(
    ("name", "shape"),
    [("cup", (40, 240, 320)), ("box", (40, 240, 320)), ("butterfly", (1, 356, 493))],
)
def test_real_objects_come_with_a_first_mask_and_no_truth(name, shape):
    scene = scenes.load(name)
    assert (scene.frames.shape[:3], scene.mask.shape) == (shape, shape[1:])
    assert "real" in scene.title
    assert scene.score(scene.mask) == {}


def test_the_real_tree_keeps_its_uneven_times():
    assert scenes.load("tree", n_frames=3).frames.times == pytest.approx([0, 0.73, 1.13], abs=0.01)


def test_the_bundled_data_stay_small():
    assert sum(file.stat().st_size for file in scenes.bundled_folder("data").iterdir()) < 3e6


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int32, np.float64])
def test_a_users_clip_and_mask_shrink_together(dtype, tmp_path):
    clip = np.zeros((5, 61, 203), dtype)
    clip[:, 20:50, 100:160] = 200
    np.save(tmp_path / "clip.npy", clip)
    mtlab.write_mask(tmp_path / "mask.png", clip[0] > 0)
    for mask in (tmp_path / "mask.png", [94, 16, 72, 38]):
        scene = scenes.load(tmp_path / "clip.npy", max_frames=99, max_side=100, mask=mask)
        assert scene.frames.shape == (5, 30, 100)
        assert mtlab.iou(scene.mask, scene.frames[0] > 100) > 0.9
    assert (scene.title, scene.truth) == ("clip.npy", None)


def test_a_mask_of_another_size_is_refused(tmp_path):
    mtlab.write_mask(tmp_path / "mask.png", np.ones((120, 160), bool))
    with pytest.raises(InputError, match="160 × 120 but the picture is 320 × 240"):
        scenes.load("object", max_side=160, mask=tmp_path / "mask.png")


def test_a_bundled_name_wins_over_a_folder_unless_written_as_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mtlab.write_masks("trees", np.ones((2, 4, 6), bool))
    assert scenes.load("trees").rendered
    assert scenes.load("./trees").frames.shape == (2, 4, 6)


def test_scores_do_not_depend_on_what_the_classes_are_called():
    scene = scenes.load("trees", max_side=40)
    assert scene.score(scene.truth) == scene.score(~scene.truth) == {"iou": 1, "ari": 1}
    assert scene.score(0 * scene.truth) == pytest.approx({"iou": scene.truth.mean(), "ari": 0})


@pytest.mark.parametrize("name", ["page.png", "rois.zip", "voc.png"])
def test_an_objects_mask_is_read_as_the_track_command_reads_it(tmp_path, name):
    mask = scenes.box_mask((240, 320), (40, 30, 100, 60))
    Image.fromarray(~mask).save(tmp_path / "page.png")
    mtlab.write_masks(tmp_path / "rois.zip", [mask])
    rim = scenes.box_mask((240, 320), (36, 26, 108, 68))
    voc = Image.fromarray(np.where(mask, 1, 255 * rim).astype(np.uint8))
    voc.putpalette([0, 0, 0, 128, 0, 0, *[0, 128, 0] * 253, 224, 224, 192])
    voc.save(tmp_path / "voc.png")
    assert np.array_equal(scenes.load("cup", n_frames=1, mask=tmp_path / name).mask, mask)
