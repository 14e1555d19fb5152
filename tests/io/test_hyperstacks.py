"""TIFF files and folders with channels, planes and series, and the scale that they state."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from mtlab import InputError, iter_frames, read_image, read_video, write_video
from mtlab.io import count_frames

DATA = np.random.default_rng(0).integers(0, 4096, (5, 3, 2, 16, 24), np.uint16)  # TZCYX
GREY = {"photometric": "minisblack"}


def save_all(names, pictures):
    Path("clip").mkdir(exist_ok=True)
    for name, pixels in zip(names, pictures, strict=True):
        Image.fromarray(pixels).save(Path("clip", name))


@pytest.mark.parametrize(
    ("axes", "options"),
    [
        ("TZCYX", {"imagej": True}),
        ("TZCYX", {"imagej": True, "truncate": True, "byteorder": ">"}),
        ("TZCYX", {"imagej": True, "compression": "zlib"}),
        ("CTZYX", {"ome": True}),
        ("ZCTYX", {}),
        ("TZYXC", {"planarconfig": "contig"}),
        ("TZCYX", {"planarconfig": "separate"}),
    ],
)
def test_a_channel_and_plane_of_a_hyperstack(axes, options):
    stored = DATA.transpose(["TZCYX".index(axis) for axis in axes])
    tifffile.imwrite("a.tif", stored, metadata={"axes": axes}, **GREY, **options)
    assert_array_equal(read_video("a.tif", channel=1, plane=2), DATA[:, 2, 1], strict=True)
    assert_array_equal(read_image("a.tif", 3, channel="0", plane="1"), DATA[3, 1, 0])
    both = read_video("a.tif", 1, 4, channel=[1, 0], plane=0)
    assert_array_equal(both, np.moveaxis(DATA[1:4, 0, ::-1], 1, -1))
    assert count_frames("a.tif", 1, channel=0, plane=0) == 4
    with pytest.raises(InputError, match="more than one plane: 0, 1, 2; choose one with plane="):
        read_video("a.tif", channel=0)
    with pytest.raises(InputError, match="no channel 2, only: 0, 1"):
        read_video("a.tif", channel=2, plane=0)


@pytest.mark.parametrize("options", [{}, {"imagej": True}, {"ome": True}])
def test_axes_of_length_one_are_no_choice(options):
    tifffile.imwrite("a.tif", DATA[:, :1, :1], metadata={"axes": "TZCYX"}, **GREY, **options)
    assert_array_equal(read_video("a.tif"), DATA[:, 0, 0])
    assert_array_equal(read_video("a.tif", channel=0, plane=0, series=0), DATA[:, 0, 0])
    for axis in ("channel", "plane", "series"):
        with pytest.raises(InputError, match=f"no {axis} 1"):
            read_video("a.tif", **{axis: 1})


def test_the_channels_of_one_picture_are_not_frames():
    tifffile.imwrite("a.tif", DATA[0, 0], imagej=True, metadata={"axes": "CYX"})
    with pytest.raises(InputError, match="more than one channel"):
        read_video("a.tif")
    assert_array_equal(read_image("a.tif", channel=1), DATA[0, 0, 1])


@pytest.mark.parametrize("ome", [True, False])
def test_positions_are_not_joined(ome):
    with tifffile.TiffWriter("a.tif", ome=ome) as tiff:
        for k, name in enumerate(["left", "right"]):
            facts = {"axes": "TYX", "Name" if ome else "name": name, "PhysicalSizeX": k + 1}
            tiff.write(DATA[:, 0, k], metadata=facts, **GREY)
    with pytest.raises(InputError, match=r"series: 0 \(left\), 1 \(right\)"):
        read_video("a.tif")
    clip = read_video("a.tif", series="right")
    assert_array_equal(clip, DATA[:, 0, 1])
    assert clip.calibration.pixel_size == (2 if ome else None)
    assert_array_equal(read_video("a.tif", series="all"), [*DATA[:, 0, 0], *DATA[:, 0, 1]])


@pytest.mark.parametrize("unit", ["um", "micron", "\\u00B5m"])
def test_imagej_scale(unit):
    facts = {"axes": "TYX", "unit": unit, "finterval": 1.5, "tunit": "min", "fps": 7}
    tifffile.imwrite("a.tif", DATA[:, 0, 0], imagej=True, resolution=(4, 2), metadata=facts)
    clip = read_video("a.tif", 2)
    assert clip.calibration[:3] == (0.25, "µm", 0.5)
    assert_allclose(clip.times, [180, 270, 360])
    assert next(iter_frames("a.tif")).calibration == clip.calibration


def test_print_resolution_and_playback_rate_are_no_scale():
    facts = {"axes": "TYX", "fps": 7}
    tifffile.imwrite("a.tif", DATA[:, 0, 0], imagej=True, resolution=(72, 72), metadata=facts)
    clip = read_video("a.tif")
    assert clip.calibration.pixel_size is clip.times is None


def test_ome_scale_names_and_times():
    facts = {"axes": "TCYX", "Channel": {"Name": ["DAPI", "GFP"]}}
    facts |= {"PhysicalSizeX": 650, "PhysicalSizeXUnit": "nm", "PhysicalSizeY": 0.65}
    facts |= {"TimeIncrement": 200, "TimeIncrementUnit": "ms"}
    tifffile.imwrite("a.ome.tif", DATA[:, 0], metadata=facts)
    with pytest.raises(InputError, match=r"channel: 0 \(DAPI\), 1 \(GFP\)"):
        read_video("a.ome.tif")
    clip = read_video("a.ome.tif", channel="gfp")
    assert_array_equal(clip, DATA[:, 0, 1])
    assert clip.calibration[:3] == (650, "nm", pytest.approx(1))
    assert clip.frame_interval == pytest.approx(0.2)
    facts["Plane"] = {"DeltaT": [0, 1, 2, 3, 4, 6, 7, 10, 11, 15]}
    tifffile.imwrite("a.ome.tif", DATA[:, 0], metadata=facts)
    assert_allclose(read_video("a.ome.tif", channel=1).times, [0, 2, 5, 9, 14])


@pytest.mark.parametrize("suffix", [".stk", ".LSM", ".ome.btf", ".tf8", ".dat", ""])
def test_tiff_under_another_suffix(suffix):
    tifffile.imwrite("a.tif", DATA[:, 0, 0], bigtiff="tf" in suffix, **GREY)
    assert_array_equal(read_video(Path("a.tif").rename(f"a{suffix}")), DATA[:, 0, 0])


@pytest.mark.parametrize("metadata", [None, {"axes": "SYX"}])
def test_planar_rgb_is_one_frame(metadata):
    planes = DATA[0, :, 0]
    tifffile.imwrite("a.tif", planes, photometric="rgb", planarconfig="separate", metadata=metadata)
    assert_array_equal(read_video("a.tif"), [np.moveaxis(planes, 0, -1)])


@pytest.mark.parametrize("compression", [None, "tiff_lzw", "jpeg"])
@pytest.mark.parametrize("mode", ["YCbCr", "LAB", "CMYK"])
def test_other_colour_spaces_become_rgb(mode, compression):
    frames = np.tile(np.uint8([(180, 70, 60), (70, 150, 90)])[:, None, None], (1, 16, 24, 1))
    first, second = (Image.fromarray(frame).convert(mode) for frame in frames)
    first.save("a.tif", save_all=True, append_images=[second], compression=compression)
    assert_allclose(read_video("a.tif").astype(int), frames, atol=8)


def test_a_colour_of_a_video(colour):
    write_video("a.mkv", colour)
    assert_array_equal(read_video("a.mkv", channel="green"), colour[..., 1])


@pytest.mark.parametrize("options", [{}, {"imagej": True, "metadata": {"axes": "TYX"}}])
def test_a_folder_of_stacks_gives_every_frame(options):
    frames = DATA.reshape(30, 16, 24)
    Path("clip").mkdir()
    for number, stack in enumerate(np.split(frames, [7, 8, 20])):
        tifffile.imwrite(f"clip/part{number + 8}.tif", stack, **GREY, **options)
    assert_array_equal(read_video("clip"), frames)
    assert_array_equal(read_video("clip", 5, 22), frames[5:22])
    assert count_frames("clip", 5) == 25


def test_a_folder_of_one_hyperstack_a_frame():
    Path("clip").mkdir()
    for t, volume in enumerate(DATA):
        facts = {"axes": "ZCYX", "unit": "um", "finterval": 3}
        tifffile.imwrite(f"clip/t{t}.tif", volume, imagej=True, resolution=(2, 2), metadata=facts)
    with pytest.raises(InputError, match="more than one plane"):
        read_video("clip", channel=1)
    clip = read_video("clip", channel=1, plane=2)
    assert_array_equal(clip, DATA[:, 2, 1])
    assert (clip.calibration.pixel_size, clip.frame_interval) == (0.5, 3)


@pytest.mark.parametrize(
    ("pattern", "axis", "name"),
    [
        ("img_t{t:03}_c{k}.tif", "channel", "c2"),
        ("C{k}-img{t}.png", "channel", "c2"),
        ("img_ch0{k}_{t}.ome.tif", "channel", "ch02"),
        ("t{t}z{k}.png", "plane", "z2"),
        ("cam{k}_{t:04}.png", "series", "cam2"),
        ("cam{k}_{t}.5.png", "series", "cam2"),
        ("0_{t}_{k}.png", "series", "#2"),
        ("cam{k}.{t:04}.png", "series", "cam2"),
        ("cam{k}_{t}_17000{t}{k}.png", "series", "cam2"),
        ("{k}_{t:04}.png", "series", "#2"),
        ("img{t:04}-{k}.png", "series", "#2"),
        ("2024-05-01_10-00-0{t}_{k}.png", "series", "#2"),
        ("{t}_{side}.png", "series", "right"),
    ],
)
def test_a_folder_of_two_series_needs_a_choice(pattern, axis, name):
    for k, side in (1, "left"), (2, "right"):
        save_all([pattern.format(t=t, k=k, side=side) for t in range(5)], DATA[:, 0, k - 1])
    with pytest.raises(InputError, match=rf"more than one {axis}: 0 .*, 1 \({name}\)"):
        read_video("clip")
    assert_array_equal(read_video("clip", **{axis: 0}), DATA[:, 0, 0])
    assert_array_equal(read_video("clip", **{axis: name}), DATA[:, 0, 1])


def test_a_folder_of_planes_and_channels():
    places = list(np.ndindex(DATA.shape[:3]))
    save_all([f"x_c{c}_z{z}_t{t}.png" for t, z, c in places], [DATA[p] for p in places])
    assert_array_equal(read_video("clip", channel=1, plane=2), DATA[:, 2, 1])


@pytest.mark.parametrize(
    "stems",
    [
        ["t0.0", "t0.25", "t0.5", "t0.75", "t1.0"],
        ["0", "0.5", "1", "1.25", "10"],
        ["0,05 s", "0,1 s", "0,15 s", "0,2 s", "1,1 s"],
        ["t0.0", "t0.5", "t1.0", "t1.5", "t2.0"],
        ["t-10", "t-2", "t0", "t1", "t2"],
        ["a.8", "a.9", "a.10", "a.11", "a.12"],
        ["v1.8", "v1.9", "v1.10", "v1.11", "v1.12"],
        ["f1_40ms", "f2_80ms", "f3_80ms", "f4_160ms", "f5_200ms"],
        [
            f"at {t}"
            for t in ("11.59.58 AM", "12.00.00 PM", "12.59.59 PM", "1.00.04 PM", "2.00.00 PM")
        ],
        [f"A1_1_0{k // 2}d{k % 2}2h00m" for k in range(5)],
        [f"A1_2024y05m0{1 + k // 2}d_10h{k % 2}0m" for k in range(5)],
        ["IMG_3", "IMG_7", "IMG_8_HDR", "IMG_12", "IMG_20"],
        ["z1", "z2", "z3", "z4", "z5"],
        [f"20240501_12000{k // 2}_{k % 2 * 5}00" for k in range(5)],
        [f"2024-05-0{1 + k // 2} {8 + k % 2}h00m00" for k in range(5)],
    ],
)
def test_names_with_times_come_in_order(stems):
    save_all([f"{stem}.png" for stem in stems], DATA[:, 0, 0])
    assert_array_equal(read_video("clip"), DATA[:, 0, 0])


def test_dates_of_unclear_order_are_refused():
    save_all(["31-05-2024.png", "01-06-2024.png"], DATA[0, 0])
    with pytest.raises(InputError, match="unclear order"):
        read_video("clip")


def test_a_hyperstack_that_is_cut_short_is_not_read_as_plain_pages():
    tifffile.imwrite("a.tif", DATA, imagej=True, truncate=True, metadata={"axes": "TZCYX"})
    Path("a.tif").write_bytes(Path("a.tif").read_bytes()[:9000])
    with pytest.raises(InputError, match="cut short"):
        read_video("a.tif", channel=0, plane=0)


def test_one_file_of_an_ome_set():
    def save(files):
        """Two channels of five frames, where ``files`` names the file of each channel."""
        places = "".join(
            f'<TiffData FirstC="{c}" FirstT="{t}"><UUID FileName="{file}">{file}</UUID></TiffData>'
            for c, file in enumerate(files)
            for t in range(5)
        )
        sizes = f'SizeX="24" SizeY="16" SizeZ="1" SizeT="5" SizeC="{len(files)}" PhysicalSizeX="3"'
        pixels = f'<Pixels DimensionOrder="XYTCZ" Type="uint16" {sizes}>{places}</Pixels>'
        text = f'<?xml version="1.0"?><OME UUID="a.tif"><Image>{pixels}</Image></OME>'
        own = np.tile(DATA[:, 0, 0], (files.count("a.tif"), 1, 1))
        tifffile.imwrite("a.tif", own, description=text, metadata=None, **GREY)

    save(["b.tif", "a.tif"])
    clip = read_video("a.tif")
    assert_array_equal(clip, DATA[:, 0, 0])
    assert clip.calibration.pixel_size == 3
    save(["b.tif", "a.tif", "a.tif"])
    with pytest.raises(InputError, match="several channels, planes or series of a set"):
        read_video("a.tif")


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize("metadata", [{}, {"axes": "TYXC"}])
@pytest.mark.parametrize("count", [2, 5])
def test_an_array_with_its_channels_last(count, metadata, compression):
    frames = np.random.default_rng(0).integers(0, 4000, (3, 20, 24, count), np.uint16)
    tifffile.imwrite("a.tif", frames, metadata=metadata, compression=compression)
    assert_array_equal(read_video("a.tif", 1, channel=1), frames[1:, ..., 1])
    with pytest.raises(InputError, match="more than one channel: 0, 1"):
        read_video("a.tif")


@pytest.mark.parametrize("metadata", [{}, {"axes": "TYXC"}])
def test_an_array_with_one_channel_last(metadata):
    frames = np.random.default_rng(0).integers(0, 4000, (6, 20, 24), np.uint16)
    tifffile.imwrite("a.tif", frames[..., None], metadata=metadata)
    assert_array_equal(read_video("a.tif"), frames)


def test_a_folder_of_arrays_with_their_channels_last(tmp_path):
    frames = np.random.default_rng(0).integers(0, 4000, (3, 20, 24, 2), np.uint16)
    for number, frame in enumerate(frames):
        tifffile.imwrite(tmp_path / f"{number}.tif", frame)
    assert_array_equal(read_video(tmp_path, channel=[0, 1]), frames)


def test_pages_that_are_no_pictures_are_refused():
    tifffile.imwrite("a.tif", np.zeros((20, 24, 6), np.uint8), metadata={"axes": "YXT"})
    with pytest.raises(InputError, match="axes YXT"):
        read_video("a.tif")


@pytest.mark.parametrize("planar", ["contig", "separate"])
def test_the_fourth_channel_of_an_array_is_alpha_only_if_opaque(planar):
    frames = np.random.default_rng(0).integers(0, 4000, (5, 20, 24, 4), np.uint16)
    stored = frames if planar == "contig" else np.moveaxis(frames, 3, 1)
    tifffile.imwrite("a.tif", stored, photometric="rgb", planarconfig=planar)
    assert_array_equal(read_video("a.tif"), frames)
    frames[..., 3] = 65535
    tifffile.imwrite("a.tif", stored, photometric="rgb", planarconfig=planar)
    assert_array_equal(read_video("a.tif"), frames[..., :3])


@pytest.mark.parametrize(
    "table",
    [{"photometric": "miniswhite"}, {"colormap": np.uint16([[0], [257], [0]] * np.arange(256))}],
)
def test_imagej_lookup_tables_leave_the_values_alone(table):
    frames = np.random.default_rng(0).integers(0, 256, (5, 20, 24), np.uint8)
    tifffile.imwrite("a.tif", frames, imagej=True, metadata={"axes": "TYX"}, **table)
    assert_array_equal(read_video("a.tif"), frames)


def test_a_cameras_counter_may_start_again(tmp_path):
    for value, number in enumerate([9998, 9999, 1, 2, 3]):
        Image.new("L", (4, 4), value).save(tmp_path / f"IMG_{number:04d}.png")
    assert read_video(tmp_path)[:, 0, 0].tolist() == [0, 1, 2, 3, 4]


def test_a_word_in_the_names_may_be_a_channel(tmp_path):
    for value, stem in enumerate(["1_DAPI", "2_DAPI", "1_GFP", "2_GFP"]):
        Image.new("L", (4, 4), value).save(tmp_path / f"{stem}.png")
    assert read_video(tmp_path, channel=["GFP", "DAPI"])[:, 0, 0].tolist() == [[2, 0], [3, 1]]


@pytest.mark.parametrize("options", [{"ome": True}, {"imagej": True}])
@pytest.mark.parametrize("shape", [(20, 24, 2), (20, 24, 5), (3, 20, 24, 2)])
def test_channels_last_under_ome_or_imagej_tags(shape, options):
    stored = np.random.default_rng(0).integers(0, 4000, shape, np.uint16)
    tifffile.imwrite("a.tif", stored, **options)
    assert_array_equal(read_video("a.tif", channel=1), stored[..., 1].reshape(-1, 20, 24))
    with pytest.raises(InputError, match="more than one channel: 0, 1"):
        read_video("a.tif")


@pytest.mark.parametrize(
    ("dtype", "options"),
    [("u2", {}), ("u1", {"ome": True}), ("u1", {"metadata": {"axes": "YXC"}})],
)
def test_one_picture_keeps_its_fourth_channel(dtype, options):
    stored = np.random.default_rng(0).integers(0, 250, (20, 24, 4), dtype)
    tifffile.imwrite("a.tif", stored, photometric="rgb", **options)
    assert_array_equal(read_image("a.tif"), stored)
