import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_array_equal
from PIL import Image

from mtlab import InputError, iou, read_mask, write_mask
from mtlab.io import read_objects

ROWS, COLUMNS = np.mgrid[:90, :120]
DISC = np.hypot(ROWS - 40, COLUMNS - 35) < 21
THREE = (DISC + 2 * ((abs(ROWS - 50) < 25) & (abs(COLUMNS - 70) < 13))).astype(np.uint8)
THREE[5:20, 83:115] = 3
PAINTS = np.array([(0, 0, 0), (230, 20, 20), (20, 200, 40), (30, 60, 240)], np.uint8)
ON_WHITE = np.vstack([(255, 255, 255), PAINTS[1:]]).astype(np.uint8)


def saved(pixels, name="m.png", **options):
    image = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    image.save(name, **options)
    return name


def with_palette(indices, colours):
    image = Image.fromarray(indices.astype(np.uint8))
    image.putpalette(np.array(colours, np.uint8).tobytes())
    return image


def on_transparent(colours, inside):
    return np.dstack([colours, inside * np.uint8(255)])


WHITE = DISC * np.uint8(255)
BINARY = {
    "one bit": DISC,
    "0 and 1": DISC.astype(np.uint8),
    "0 and 255": WHITE,
    "0 and 65535": DISC * np.uint16(65535),
    "RGB": np.dstack([WHITE] * 3),
    "RGB of 0 and 1": np.dstack([DISC.astype(np.uint8)] * 3),
    "opaque RGBA": Image.fromarray(WHITE).convert("RGBA"),
    "dark red": (DISC[..., None] * [128, 0, 0]).astype(np.uint8),
    "palette": with_palette(DISC, [(0, 0, 0), (128, 0, 0)]),
    "palette with white first": with_palette(~DISC, [(255, 255, 255), (0, 0, 0)]),
    "grey palette": Image.fromarray(WHITE).convert("P"),
    "web palette": Image.fromarray(np.dstack([WHITE] * 3)).convert("P"),
    "black on transparent": on_transparent(np.zeros((90, 120, 3), np.uint8), DISC),
    "grey with alpha": on_transparent(np.full((90, 120), 255, np.uint8), DISC),
    "cut-out": on_transparent(np.random.default_rng(0).integers(0, 256, (90, 120, 3), "u1"), DISC),
}


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("kind", BINARY)
def test_one_object_gives_zeros_and_ones(kind, suffix):
    mask = read_mask(saved(BINARY[kind], f"m.{suffix}"))
    assert_array_equal(mask, DISC.astype(np.uint8), strict=True)


@pytest.mark.parametrize("array", [DISC, DISC * 1.0, DISC * 255.0, DISC.astype(int)[..., None]])
def test_arrays(array):
    np.save("m.npy", array)
    assert_array_equal(read_mask("m.npy"), DISC)


@pytest.mark.parametrize("suffix", ["png", "gif", "bmp", "tif"])
@pytest.mark.parametrize(
    "pixels",
    [
        THREE,
        with_palette(THREE, [(0, 0, 0), (0, 0, 9), (128, 0, 0), (0, 128, 0)]),
        PAINTS[THREE],
        ON_WHITE[THREE],
        with_palette(3 - THREE, PAINTS[::-1]),
    ],
    ids=["grey", "palette", "colours", "colours on white", "an editor's palette"],
)
def test_several_objects(pixels, suffix):
    mask = read_mask(saved(pixels, f"m.{suffix}"))
    if suffix == "gif":  # the encoder numbers the colours
        mask = np.argsort([mask[label == THREE][0] for label in range(4)])[mask]
    assert_array_equal(mask, THREE)


@pytest.mark.parametrize("quality", [50, 75, 95])
@pytest.mark.parametrize(
    ("pixels", "labels"),
    [
        (WHITE, DISC),
        (np.dstack([WHITE] * 3), DISC),
        (BINARY["dark red"], DISC),
        (PAINTS[THREE], THREE),
        (ON_WHITE[THREE], THREE),
        (THREE * np.uint8(85), THREE),
    ],
)
def test_jpeg(pixels, labels, quality):
    mask = read_mask(saved(pixels, "m.jpg", quality=quality))
    assert_array_equal(np.unique(mask), np.unique(labels))
    assert min(iou(mask == label, labels == label) for label in np.unique(labels)) > 0.96
    with Image.open("m.jpg") as image:
        assert_array_equal(read_mask(saved(image, "once a JPEG.png")), mask)


@pytest.mark.parametrize("blur", [0.7, 3])
def test_soft_edges(blur):
    for pixels in (WHITE, BINARY["dark red"], BINARY["black on transparent"]):
        mask = read_mask(saved(cv2.GaussianBlur(pixels, (0, 0), blur)))
        assert mask.max() == 1
        assert iou(mask, DISC) > 0.97


@pytest.mark.parametrize("width", [1, 2, 5])
@pytest.mark.parametrize("smooth", [cv2.LINE_8, cv2.LINE_AA])
def test_strokes(width, smooth):
    canvas = np.zeros((90, 120, 3), np.uint8)
    cv2.line(canvas, (10, 10), (100, 30), (255, 0, 0), width, smooth)
    cv2.line(canvas, (10, 80), (100, 60), (0, 0, 255), width, smooth)
    mask = read_mask(saved(canvas))
    assert np.unique(mask[:45]).tolist() == [0, 1]
    assert np.unique(mask[45:]).tolist() == [0, 2]


def test_grey_values_and_many_small_labels_are_kept():
    trimap = np.array([0, 128, 255, 128], np.uint8)[THREE]
    cells = np.kron(np.arange(1200, dtype=np.uint16).reshape(30, 40), np.ones((3, 3), np.uint16))
    assert_array_equal(read_mask(saved(trimap)), trimap)
    assert_array_equal(read_mask(saved(cells)), cells)
    specks = cells * (ROWS % 3 == 0) * (COLUMNS % 9 == 0)
    assert_array_equal(read_mask(saved(specks)), specks)


def test_blank_and_full_masks():
    for name in ("m.png", "m.jpg"):
        assert not read_mask(saved(np.zeros((9, 12), np.uint8), name)).any()
        assert (read_mask(saved(np.full((9, 12), 255, np.uint8), name)) == 1).all()


def test_what_is_no_mask_is_refused(colour):
    for photograph in (colour[0], colour[0, ..., 0]):
        with pytest.raises(InputError, match=r"m\.png has no areas of one colour"):
            read_mask(saved(photograph))
    with pytest.raises(InputError, match=r"m\.jpg is too faint"):
        read_mask(saved(DISC.astype(np.uint8), "m.jpg", quality=95))
    np.save("m.npy", np.where(DISC, np.nan, 0))
    with pytest.raises(InputError, match="NaN"):
        read_mask("m.npy")


@given(
    st.sampled_from([1, 5, 254, 3000]).flatmap(
        lambda top: arrays(
            np.int32,
            array_shapes(min_dims=2, max_dims=2, max_side=12),
            elements=st.integers(0, top),
        )
    )
)
def test_written_labels_come_back(tmp_path_factory, labels):
    file = tmp_path_factory.mktemp("mask") / "m.png"
    write_mask(file, labels)
    assert_array_equal(read_mask(file), labels)


SOFTENED = {
    "twice the size": lambda p: cv2.resize(
        np.roll(p.repeat(2, 0).repeat(2, 1), (1, 1), (0, 1)), (120, 90), None, 0, 0, cv2.INTER_AREA
    ),
    "feathered": lambda p: cv2.blur(p, (3, 3)),
    "feathered sideways": lambda p: cv2.blur(p, (3, 1)),
    "widely feathered": lambda p: cv2.blur(p, (7, 7)),
}


@pytest.mark.parametrize("soften", SOFTENED)
@pytest.mark.parametrize("labels", [DISC, THREE == 2, THREE], ids=["disc", "box", "three"])
def test_a_soft_edge_makes_no_objects(labels, soften):
    labels = labels.astype(np.uint8)
    opaque = on_transparent(PAINTS[labels], labels > 0)
    greys = [] if labels.max() > 1 else [labels * np.uint8(255), labels * np.uint16(65535)]
    for pixels in (PAINTS[labels], ON_WHITE[labels], opaque, *greys):
        mask = read_mask(saved(SOFTENED[soften](pixels)))
        assert_array_equal(np.unique(mask), np.unique(labels))
        assert min(iou(mask == label, labels == label) for label in np.unique(labels)) > 0.85


def test_a_thin_soft_stroke_beside_an_area():
    canvas = PAINTS[DISC * 1]
    cv2.line(canvas, (70, 10), (110, 70), (0, 0, 255), 1, cv2.LINE_AA)
    mask = read_mask(saved(canvas))
    assert_array_equal(mask == 1, DISC)
    assert np.unique(mask[:, 65:]).tolist() == [0, 2]


def test_a_thin_undecided_band_is_kept():
    trimap = np.maximum(WHITE, cv2.dilate(WHITE, None) // 255 * 128)
    assert_array_equal(read_mask(saved(trimap)), trimap)


@pytest.mark.parametrize("blur", [1, 3])
@pytest.mark.parametrize("opacities", [(255, 90, 255), (25, 255, 128), (60, 60, 60)])
def test_thin_paint_counts(opacities, blur):
    alpha = cv2.blur(np.uint8([0, *opacities])[THREE], (blur, blur))
    spread = np.where(THREE, THREE, cv2.dilate(THREE, None))
    mask = read_mask(saved(np.dstack([PAINTS[spread], alpha])))
    assert min(iou(mask == label, label == THREE) for label in range(4)) > 0.85


@pytest.mark.parametrize("name", ["m.png", "m.jpg", "m.gif", "m.tif"])
@pytest.mark.parametrize("mode", ["1", "L", "RGB", "P"])
def test_a_white_page_is_no_object(mode, name):
    for shape in (DISC, np.roll(DISC, -20, 1) & (COLUMNS < 60)):
        for pixels in (shape, ~shape):
            image = Image.fromarray(pixels).convert("L" if name == "m.jpg" else mode)
            assert iou(read_objects(saved(image, name)) == 1, shape) > 0.97


def test_a_white_surround_can_still_be_left_out():
    write_mask("m.png", ~DISC)
    assert_array_equal(read_mask("m.png"), ~DISC)


@pytest.mark.parametrize("first", [PAINTS[THREE], with_palette(THREE, PAINTS)])
def test_a_correction_keeps_the_numbers_of_the_first_mask(first):
    def correction(*paints):
        pixels = np.uint8([(0, 0, 0), *paints])[THREE]
        return read_objects(saved(pixels, "c.png"), like=saved(first))

    black, red, green, _ = PAINTS
    yellow, cyan, magenta = (255, 255, 0), (0, 255, 255), (255, 0, 255)
    assert_array_equal(correction(black, green, black), THREE * (THREE == 2))
    assert_array_equal(correction(red, green, yellow), THREE)
    assert_array_equal(correction(yellow, cyan, magenta), THREE)
    for paints in (magenta, cyan, yellow), (black, yellow, black):
        with pytest.raises(InputError, match="unclear which object"):
            correction(*paints)


def test_a_new_colour_beside_the_old_is_a_new_object():
    saved(PAINTS[3 * DISC])
    assert_array_equal(read_objects(saved(PAINTS[1 * DISC], "c.png"), like="m.png"), DISC)
    both = saved(PAINTS[3 * DISC + (THREE == 3)], "c.png")
    assert_array_equal(read_objects(both, like="m.png"), DISC + 2 * (THREE == 3))
    assert_array_equal(read_objects(saved(WHITE), like=5 * DISC), 5 * DISC)
