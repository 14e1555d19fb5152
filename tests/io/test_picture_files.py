from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

from mtlab import InputError, iter_frames, measure, read_image, read_video


def folder_of(frames, names, folder="clip"):
    Path(folder).mkdir(exist_ok=True)
    for index, pixels in enumerate(frames):
        name = names.format(index + 1) if isinstance(names, str) else names[index]
        Image.fromarray(pixels).save(Path(folder, name))
    return Path(folder)


@pytest.mark.parametrize(
    "names",
    [
        "f{}.png",
        "Fontaine d'été ({}).PNG",
        "take2_{:04d}_left.BMP",
        "{}.TIF",
        "{}.pgm",
        [f"{'Aé'[k % 2]} {k}.{('png', 'TIFF', 'bmp')[k % 3]}" for k in range(12)],
        [f"{letter}.png" for letter in "aBcDefghijkl"],
        [f"2024-05-01 10.{k // 5}.{k % 5 * 12}.png" for k in range(12)],
    ],
)
def test_frames_come_in_number_order(grey, names):
    folder = folder_of(grey, names, "mes vidéos")
    assert_array_equal(read_video(folder), grey, strict=True)
    assert_array_equal(read_video(folder, 7, 10), grey[7:10])


def test_stray_and_hidden_files_are_passed_over(grey):
    folder = folder_of(grey, "f{}.png")
    for name in (".DS_Store", "._f1.png", "Thumbs.db", "notes.txt", "f3.png.bak"):
        (folder / name).write_bytes(b"junk")
    (folder / "f13.png").mkdir()
    assert_array_equal(read_video(folder), grey)
    folder_of(grey[:3, :8], ["mask.png", "f3 copy.png", "truth_00247.bmp"])
    with pytest.warns(UserWarning, match="left out .*f3 copy.png and 2 more"):
        assert_array_equal(read_video(folder), grey)


def test_ambiguous_folders_name_the_cause(grey):
    folder_of(grey, "in{}.png", "two")
    with pytest.raises(InputError, match=r"more than one series: 0 \(gt\), 1 \(in\)"):
        read_video(folder_of(grey, "gt{}.png", "two"))
    folder_of(grey, "f{}.png", "twice")
    with pytest.raises(InputError, match=r"f1\.jpg and f1\.png are the same frame"):
        read_video(folder_of(grey, "f{}.jpg", "twice"))
    with pytest.raises(InputError, match="none holds no pictures"):
        read_video(folder_of([], "", "none"))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: Image.new("L", (60, 48)).save(file), "is 60 × 48 .* but f1.png is 64 × 48"),
        (lambda file: Image.new("I;16", (64, 48)).save(file), "uint16"),
        (lambda file: file.write_bytes(file.read_bytes()[:500]), "truncated"),
        (lambda file: file.write_bytes(b""), "is empty"),
    ],
)
def test_a_bad_frame_is_named(grey, spoil, cause):
    spoil(folder_of(grey, "f{}.png") / "f7.png")
    with pytest.raises(InputError, match=f"f7.png .*{cause}"):
        read_video("clip")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(colour, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(colour[0]).save(f"p.{suffix}", exif=exif)
    with Image.open(f"p.{suffix}") as image:
        assert_array_equal(read_image(f"p.{suffix}"), ImageOps.exif_transpose(image))


def test_alpha_palettes_and_grey_frames_in_a_colour_clip(grey, colour):
    frames = [grey[0], np.dstack([colour[1], grey[1]]), np.dstack([grey[2], grey[3]]), colour[3]]
    folder = folder_of(frames, "{}.png")
    palette, indices = np.unique(colour[4].reshape(-1, 3), axis=0, return_inverse=True)
    indexed = Image.fromarray(np.uint8(indices).reshape(grey[4].shape))
    indexed.putpalette(palette.tobytes())
    indexed.save(folder / "5.png")
    expected = [np.dstack([grey[0]] * 3), colour[1], np.dstack([grey[2]] * 3), colour[3], colour[4]]
    assert_array_equal(read_video(folder), expected)


@pytest.mark.parametrize("suffix", ["png", "tif", "pnm"])
def test_sixteen_bit_pictures(grey, colour, suffix):
    for pixels in (grey[0], colour[0]):
        deep = 1000 + pixels.astype(np.uint16) * 99 // 255
        cv2.imwrite(f"d.{suffix}", deep[..., ::-1] if deep.ndim == 3 else deep)
        assert_array_equal(read_image(f"d.{suffix}"), deep, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"compression": "lzw"},
        {"imagej": True},
        {"imagej": True, "truncate": True},
        {"ome": True},
        {"byteorder": ">", "bigtiff": True},
    ],
)
def test_tiff_stacks(grey, options):
    deep = grey.astype(np.uint16) + 1000
    tifffile.imwrite("s.tif", deep, **options)
    assert_array_equal(read_video("s.tif"), deep, strict=True)
    assert_array_equal(read_video("s.tif", 7, 10), deep[7:10])
    data = Path("s.tif").read_bytes()
    Path("s.tif").write_bytes(data[: len(data) // 2])
    with pytest.raises(InputError, match=r"^s\.tif "):
        read_video("s.tif")


def test_tiff_layouts(grey, colour):
    for frame in colour:
        tifffile.imwrite("appended.tif", frame, append=True)
    tifffile.imwrite("appended.tif", colour[0, ::4, ::4], append=True, subfiletype=1)
    planes = {"photometric": "rgb", "planarconfig": "separate"}
    tifffile.imwrite("planes.tif", np.moveaxis(colour, 3, 1), **planes)
    tifffile.imwrite("three.tif", grey[:3], **planes)
    tifffile.imwrite("negative.tif", 255 - grey, photometric="miniswhite")
    tifffile.imwrite(
        "hyper.tif", grey.reshape(6, 2, 48, 64), imagej=True, metadata={"axes": "TCYX"}
    )
    assert_array_equal(read_video("appended.tif"), colour)
    assert_array_equal(read_video("planes.tif"), colour)
    assert_array_equal(read_video("three.tif"), grey[:3])
    assert_array_equal(read_video("negative.tif"), grey)
    with pytest.raises(InputError, match="more than one channel: 0, 1; choose"):
        read_video("hyper.tif")


@pytest.mark.parametrize("dtype", ["u1", "u2", ">u2", "i4", "f2", "f4", "f8"])
@pytest.mark.parametrize("order", "CF")
def test_arrays_keep_their_values(colour, dtype, order):
    np.save("a.npy", colour.astype(dtype, order))
    np.savez("a.npz", labels=colour[0], frames=colour.astype(dtype, order))
    for name in ("a.npy", "a.npz"):
        clip = read_video(name)
        assert clip.dtype == np.dtype(dtype).newbyteorder("=")
        assert_array_equal(clip, colour)
        assert_array_equal(list(iter_frames(name, 7, 10)), colour[7:10])


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros(5), "must hold"),
        (np.zeros((0, 8, 8)), "holds no frames"),
        (np.zeros((4, 3, 8, 8)), "channels must be the last axis"),
        (np.zeros((4, 8, 8), complex), "real numbers"),
        (np.array([{}]), "cannot be read"),
    ],
)
def test_unusable_arrays(array, cause):
    np.save("a.npy", array)
    with pytest.raises(InputError, match=f"^a.npy .*{cause}"):
        read_video("a.npy")


@pytest.mark.parametrize("channels", [(), (3,)])
@pytest.mark.parametrize(("suffix", "bits"), [("jp2", 16), ("jp2", 12), ("avif", 10), ("avif", 12)])
def test_deep_pictures_come_as_stored(suffix, bits, channels):
    picture = np.random.default_rng(0).integers(0, 2**bits, (16, 24, *channels), np.uint16)
    encode = imagecodecs.avif_encode if suffix == "avif" else imagecodecs.jpeg2k_encode
    level = 100 if suffix == "avif" else 0
    Path(f"p.{suffix}").write_bytes(encode(picture, level=level, bitspersample=bits))
    assert_array_equal(read_image(f"p.{suffix}"), picture, strict=True)


@pytest.mark.parametrize("top", [15, 255, 1023, 4095, 65535])
@pytest.mark.parametrize(("kind", "channels"), [("P5", ()), ("P6", (3,)), ("P2", ())])
def test_netpbm_values_are_not_stretched(kind, channels, top):
    picture = np.random.default_rng(0).integers(0, top, (4, 6, *channels), np.min_scalar_type(top))
    data = picture.astype(picture.dtype.newbyteorder(">")).tobytes()
    if kind == "P2":
        data = " ".join(map(str, picture.ravel())).encode() + b"\n"
    Path("p.pnm").write_bytes(f"{kind} 6 4 {top}\n".encode() + data)
    assert_array_equal(read_image("p.pnm"), picture, strict=True)


@pytest.mark.parametrize("channels", [2, 4, 6])
def test_an_array_keeps_its_channels_and_times(channels):
    frames = np.random.default_rng(0).integers(0, 256, (5, 8, 12, channels), np.uint8)
    np.savez("a.npz", frames, times=[0, 1, 2, 4, 8])
    clip = read_video("a.npz", 2)
    assert_array_equal(clip, frames[2:])
    assert_array_equal(clip.times, [2, 4, 8])
    assert_array_equal(read_video("a.npz", channel=1), frames[..., 1])


def test_an_opaque_fourth_channel_is_alpha(colour):
    np.save("a.npy", np.pad(colour, [(0, 0)] * 3 + [(0, 1)], constant_values=255))
    assert_array_equal(read_video("a.npy"), colour)


@pytest.mark.parametrize("paint", [(0,), (255, 255, 255)])
def test_a_shape_in_the_alpha_channel_alone_shows(grey, paint):
    folder = folder_of([np.dstack([np.full((48, 64, len(paint)), paint, "u1"), grey[0]])], "{}.png")
    assert_array_equal(np.atleast_3d(read_image(folder))[..., 0], grey[0])


def test_an_animation_in_a_folder_is_not_cut_to_one_frame(grey):
    first, *rest = map(Image.fromarray, grey[:3])
    first.save(folder_of(grey, "{}.png") / "5.png", save_all=True, append_images=rest)
    with pytest.raises(InputError, match=r"5\.png holds several frames"):
        read_video("clip")


@pytest.mark.parametrize(
    ("stems", "times"),
    [
        ("f1 f2 f4 f5 f9", [0, 1, 3, 4, 8]),
        ("f0 f5 f10 f20 f25", [0, 1, 2, 4, 5]),
        ("t0.5 t1 t1.5 t2.5 t3", [0, 1, 2, 4, 5]),
        ("f7_280ms f8_320ms f10_400ms f11_440ms f12_480ms", [0, 1, 3, 4, 5]),
        ("095958 095959 100000 100002 100003", [0, 1, 2, 4, 5]),
        ("2024-02-27 2024-02-28 2024-02-29 2024-03-02 2024-03-03", [0, 1, 2, 4, 5]),
        ("A1_00d16h00m A1_00d20h00m A1_01d00h00m A1_01d08h00m A1_01d12h00m", [0, 1, 2, 4, 5]),
        (" ".join(f"2024y05m0{day}d_10h00m" for day in (1, 2, 3, 5, 6)), [0, 1, 2, 4, 5]),
        ("f0 f5 f10 f15 f20", None),
        ("2024050112005950 2024050112010000 2024050112010050 2024050112010100", None),
        ("0ms 33ms 67ms 100ms 133ms", None),
        ("a_0958 a_0959 a_1000 a_1001 a_1002", None),
        ("20240130 20240131 20240201 20240202 20240203", None),
        ("20241231_235958 20241231_235959 20250101_000000 20250101_000001", None),
        ("IMG_9998 IMG_9999 IMG_0001 IMG_0002 IMG_0003", None),
    ],
)
def test_skipped_numbers_are_gaps_in_time(grey, stems, times):
    names = [f"{stem}.png" for stem in stems.split()]
    clip = read_video(folder_of(grey[: len(names)], names))
    assert_array_equal(clip, grey[: len(names)])
    assert_array_equal(clip.times, times)
    assert_array_equal(read_video("clip", 3).times, times and times[3:])
    assert clip.frame_interval is None


def test_speeds_allow_for_skipped_numbers():
    numbers = [1, 2, 3, 6, 7]
    masks = np.array([np.roll(np.eye(24, 64, dtype=bool), 2 * k, 1) for k in numbers])
    clip = read_video(folder_of(masks, [f"f{k}.png" for k in numbers]))
    table = measure(masks, clip)
    assert (table["speed"][1:].tolist(), table.attrs["time_unit"]) == ([2] * 4, "frame")
    assert measure(masks, clip, frame_interval=0.5)["time"].tolist() == [0, 0.5, 1, 2.5, 3]
    for k, frame in zip(numbers, np.asarray(clip), strict=True):
        tifffile.imwrite(f"t{k}.tif", frame, imagej=True, metadata={"finterval": 10})
    assert read_video(".").times.tolist() == [0, 10, 20, 50, 60]


@pytest.mark.parametrize("second", [1, 2])
@pytest.mark.parametrize(
    "pattern", ["img ({})", "img({})", "img_{}", "img {}", "img{}", "take3-{}"]
)
def test_a_first_frame_without_a_number(grey, pattern, second):
    stems = [pattern.format("").rstrip("()_ -"), *map(pattern.format, range(second, second + 11))]
    clip = read_video(folder_of(grey, [f"{stem}.png" for stem in stems]))
    assert_array_equal(clip, grey)
    assert clip.times is None


def test_a_picture_that_may_be_the_first_frame_is_refused(grey):
    with pytest.raises(InputError, match=r"img\.png may be the first frame"):
        read_video(folder_of(grey[:3], ["img.png", "img_001.png", "img_002.png"]))


def test_imagej_stores_signed_and_calibrated_values_as_unsigned(grey):
    signed, line = grey.astype(np.int16) - 100, {"axes": "TYX", "cf": 0, "c0": -32768.0, "c1": 1.0}
    tifffile.imwrite("a.tif", np.uint16(signed.astype(int) + 32768), imagej=True, metadata=line)
    assert_array_equal(read_video("a.tif"), signed, strict=True)
    tifffile.imwrite("a.tif", grey, imagej=True, metadata=line | {"c0": 3, "c1": 0.5})
    assert_array_equal(read_video("a.tif"), 3 + grey / 2)
