"""Each export is read back by its format's own reader."""

import json
from pathlib import Path

import numpy as np
import pytest
import roifile
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from PIL import Image
from roifile import ROI_TYPE, ImagejRoi

from mtlab import Clip, InputError, read_mask, read_video, write_mask, write_masks
from mtlab.io import iter_masks
from mtlab.numerics.clip import Calibration

LABELS = np.zeros((4, 20, 30), np.uint16)
LABELS[0, 2:6, 3:11] = LABELS[1, :, :2] = 1
LABELS[1, 8:18, 10:25], LABELS[1, 11:14, 13:16] = 300, 0  # a ring
LABELS[3, 0, 0] = LABELS[3, 15:, 25:] = 255  # in two parts; frame 2 is empty
OBJECTS = [(0, 1), (1, 1), (1, 300), (3, 255)]


def test_label_stack():
    write_masks("m.tif", iter(LABELS), pixel_size=0.25, frame_interval=90)
    with tifffile.TiffFile("m.tif") as tiff:
        assert_array_equal(tiff.asarray(), LABELS, strict=True)
        assert (tiff.series[0].kind, tiff.series[0].axes) == ("imagej", "TYX")
        assert (tiff.imagej_metadata["unit"], tiff.imagej_metadata["finterval"]) == ("um", 90)
        assert tiff.pages.first.resolution == (4, 4)


def test_a_label_stack_takes_the_scale_of_its_clip():
    clip = Clip(LABELS, [0, 0.5, 1, 1.5], Calibration(2, "Å", 0.5))
    write_masks("m.tiff", LABELS > 0, like=clip)
    stack = read_video("m.tiff")
    assert_array_equal(stack, LABELS > 0)
    assert (stack.calibration, stack.frame_interval) == (clip.calibration, 0.5)


def test_rois():
    write_masks("m.zip", LABELS, start=10)
    rois = roifile.roiread("m.zip")
    assert [roi.name for roi in rois] == [f"{11 + t:05}-{label:05}-object" for t, label in OBJECTS]
    assert [roi.position for roi in rois] == [11, 12, 12, 14]
    assert sorted(rois[0].coordinates().tolist()) == [[3, 2], [3, 6], [11, 2], [11, 6]]
    boxes = [[*ring.min(0), *ring.max(0)] for ring in rois[2].coordinates(multi=True)]
    assert sorted(boxes) == [[10, 8, 25, 18], [13, 11, 16, 14]]


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_coco():
    from pycocotools import mask as rle
    from pycocotools.coco import COCO

    write_masks("m.json", LABELS)
    coco = COCO("m.json")
    assert [image["frame_id"] for image in coco.imgs.values()] == [0, 1, 2, 3]
    for (t, label), found in zip(OBJECTS, coco.anns.values(), strict=True):
        assert (found["image_id"], found["track_id"]) == (t + 1, label)
        assert_array_equal(coco.annToMask(found), LABELS[t] == label)
        assert found["bbox"] == rle.toBbox(found["segmentation"]).tolist()
        assert found["area"] == rle.area(found["segmentation"])


def test_mot():
    import motmetrics

    write_masks("m.txt", LABELS)
    table = motmetrics.io.loadtxt("m.txt", fmt="mot15-2D")
    assert table.index.tolist() == [(t + 1, label) for t, label in OBJECTS]
    boxes = [[3, 2, 8, 4], [0, 0, 2, 20], [10, 8, 15, 10], [0, 0, 30, 20]]
    assert table[["X", "Y", "Width", "Height"]].to_numpy().tolist() == boxes


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@settings(max_examples=40, deadline=None, derandomize=True)
@given(arrays(np.uint8, (7, 9), elements=st.integers(0, 2), fill=st.nothing()).filter(np.any))
def test_any_shape_comes_back_exactly(tmp_path_factory, labels):
    from pycocotools.mask import decode

    folder = tmp_path_factory.mktemp("shapes")
    write_masks(folder / "m.zip", [labels])
    assert_array_equal(read_mask(folder / "m.zip", shape=labels.shape), labels)
    write_masks(folder / "m.json", [labels])
    for found in json.loads((folder / "m.json").read_text())["annotations"]:
        assert_array_equal(decode(found["segmentation"]), labels == found["track_id"])


@pytest.mark.parametrize("name", ["m.tif", "m.zip", "masks", "masks_0.5"])
def test_labels_are_read_by_their_frame(name):
    write_masks(name, LABELS, start=10)
    found = dict(iter_masks(name, shape=(20, 30)))
    assert list(found) == ([10, 11, 13] if name == "m.zip" else [10, 11, 12, 13])
    for frame, labels in found.items():
        assert_array_equal(labels, LABELS[frame - 10])
    assert_array_equal(read_mask(name, shape=(20, 30)), LABELS[0])
    assert_array_equal(read_mask(name, 11, shape=(20, 30)), LABELS[1])
    for frame in (9, 14):
        with pytest.raises(InputError, match=f"no mask for frame {frame}"):
            read_mask(name, frame, shape=(20, 30))


def test_stacks_of_other_programs():
    tifffile.imwrite("m.tif", LABELS.astype(np.int32), photometric="minisblack")
    np.save("m.npy", LABELS)
    write_mask("m.png", LABELS[1])
    for name in ("m.tif", "m.npy", "m.png"):
        assert_array_equal(read_mask(name, 1), LABELS[1])


def test_a_colour_keeps_its_label_through_a_folder_of_some_frames():
    paints = np.uint8([(0, 0, 0), (255, 0, 0), (0, 255, 0), (0, 0, 255)])
    frames = {5: [0, 1, 2], 40: [0, 0, 2], 100: [0, 3, 1]}
    Path("truth").mkdir()
    for frame, row in frames.items():
        Image.fromarray(paints[[row] * 4]).save(f"truth/take2_{frame}_v1.png")
    found = iter_masks("truth", numbered_from=0)
    assert {frame: labels[0].tolist() for frame, labels in found} == frames


def test_rois_as_people_draw_them():
    box = ImagejRoi(roitype=ROI_TYPE.RECT, left=-2, top=1, right=6, bottom=4, name="a", position=3)
    oval = ImagejRoi(roitype=ROI_TYPE.OVAL, left=10, top=5, right=27, bottom=16, name="b")
    oval.t_position, oval.c_position, oval.z_position = 3, 2, 1
    triangle = ImagejRoi.frompoints([(0.0, 0.0), (20.2, 0.0), (0.0, 20.2)], name="c", position=7)
    roifile.roiwrite("RoiSet.zip", [box, oval, triangle])
    y, x = np.indices((20, 30)) + 0.5
    expected = 2 * (np.hypot((x - 18.5) / 8.5, (y - 10.5) / 5.5) < 1)
    expected[1:4, :6] = 1
    found = dict(iter_masks("RoiSet.zip", shape=(20, 30)))
    assert list(found) == [2, 7]
    assert_array_equal(found[2], expected)
    assert_array_equal(found[7], x + y < 20.2)
    ImagejRoi(roitype=ROI_TYPE.LINE, x1=2, y1=3, x2=9, y2=3).tofile("line.roi")
    assert read_mask("line.roi", 55, shape=(20, 30))[3].sum() == 8
    with pytest.raises(InputError, match="give shape="):
        read_mask("line.roi")
    with pytest.raises(InputError, match="outside the picture of 4 × 4"):
        read_mask("RoiSet.zip", shape=(4, 4))


@pytest.mark.parametrize("name", ["m.tif", "m.zip", "m.json", "m.txt"])
def test_a_failed_export_leaves_the_old_file(name):
    write_masks(name, LABELS)
    before = Path(name).read_bytes()
    for masks, cause in ([], "no masks"), ([LABELS[0], LABELS[0].T], "frame 1 is 20 × 30"):
        with pytest.raises(InputError, match=cause):
            write_masks(name, masks, overwrite=True)
    with pytest.raises(InputError, match="exists"):
        write_masks(name, LABELS)
    assert [file.read_bytes() for file in Path().iterdir()] == [before]
    write_masks(name, LABELS, overwrite=True)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", ["m.png", "m.npy", "m.mp4", "m.csv"])
def test_the_name_of_a_file_never_becomes_a_folder(name):
    with pytest.raises(InputError, match="folder"):
        write_masks(name, LABELS)
    assert not Path(name).exists()
