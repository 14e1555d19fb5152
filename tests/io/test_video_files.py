import select
import socket
import struct
import threading
import tracemalloc
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from mtlab import InputError, iter_frames, read_video
from mtlab.io import clips, count_frames
from mtlab.io.skipping import Skipped, decoded_frames

B_FRAMES = {
    "b.mp4": ("libx264", {"x264-params": "bframes=3:b-adapt=0:keyint=5", "crf": "8"}),
    "b.mkv": ("libx264", {"x264-params": "bframes=3:b-adapt=0:open-gop=1:keyint=6", "crf": "8"}),
    "b.ts": ("mpeg2video", {"bf": "2", "qmax": "2"}),
    "b.mpg": ("mpeg1video", {"bf": "2", "qmax": "2"}),
    "b.m2v": ("mpeg2video", {"bf": "2", "qmax": "2"}),
    "mpeg4.avi": ("mpeg4", {"bf": "2", "qmax": "2"}),
    "h264.avi": ("libx264", {"x264-params": "bframes=3:b-adapt=0", "crf": "8"}),
    "b.h264": ("libx264", {"x264-params": "bframes=3:b-adapt=0", "crf": "8"}),
}


LONG_CLIPS = {
    "closed.mp4": ("libx264", "yuv420p", {"x264-params": "keyint=20:scenecut=0"}),
    "open.mkv": ("libx264", "yuv420p", {"x264-params": "keyint=18:open-gop=1:b-adapt=0"}),
    "hevc.mov": ("libx265", "yuv420p", {"x265-params": "keyint=12:log-level=none"}),
    "intra.mkv": ("ffv1", "bgr0", {}),
    "vp9.webm": ("libvpx-vp9", "yuv420p", {"g": "20", "cpu-used": "8"}),
    "jpeg.avi": ("mjpeg", "yuvj420p", {}),
    "raw.avi": ("rawvideo", "gray", {}),
    "plain.avi": ("libx264", "yuv420p", {"x264-params": "keyint=18:bframes=0"}),
    "striped.mkv": ("libx264", "yuv420p", {"x264-params": "keyint=20:intra-refresh=1"}),
    "open.avi": ("libx264", "yuv420p", {"x264-params": "keyint=18:open-gop=1"}),
}


def passed_over(path, start):
    with ExitStack() as opened:
        _, frames = decoded_frames(
            lambda: opened.enter_context(av.open(str(path))).streams.video[0], start
        )
        return sum(isinstance(frame, Skipped) for frame in frames)


def check_late_starts(path):
    whole = read_video(path)
    for start in [*range(60, len(whole), 13), len(whole) - 1]:
        part = read_video(path, start)
        assert_array_equal(part, whole[start:])
        assert_array_equal(part.times, whole.times[start:])


@pytest.mark.parametrize("name", LONG_CLIPS)
def test_a_late_start_gives_the_frames_and_times_of_a_whole_read(encode, colour, name):
    codec, layout, options = LONG_CLIPS[name]
    frames = [np.roll(colour[0], t, 1) for t in range(150)]
    uneven = None if name.endswith("avi") else [40 * t + 17 * (t // 9) for t in range(150)]
    path = encode(name, frames, codec, layout, options=options, milliseconds=uneven)
    check_late_starts(path)
    assert (passed_over(path, 140) > 90) == (name not in ("striped.mkv", "open.avi"))


def test_a_late_start_follows_settings_that_changed_at_a_join(encode, colour):
    frames = [np.roll(colour[0], t, 1) for t in range(80)]
    settings = "bframes=0:keyint=10:cabac=0", "bframes=0:keyint=10:cabac=1:ref=4"
    with av.open("joined.mp4", "w") as joined:
        for part, params in enumerate(settings):
            encode("part.mp4", frames, "libx264", "yuv420p", options={"x264-params": params})
            with av.open("part.mp4") as source:
                given = source.streams.video[0]
                stream = joined.streams[0] if part else joined.add_stream_from_template(given)
                for index, packet in enumerate(p for p in source.demux() if p.size):
                    header = b"" if index else parameter_sets(given.codec_context.extradata)
                    copy = av.Packet(header + bytes(packet))
                    copy.stream, copy.time_base = stream, Fraction(1, 25)
                    copy.pts = copy.dts = 80 * part + index
                    copy.is_keyframe = packet.is_keyframe
                    joined.mux(copy)
    check_late_starts("joined.mp4")
    assert passed_over("joined.mp4", 150) > 120


def parameter_sets(extradata):
    """The one sequence and one picture parameter set of an MP4 header, as part of a packet."""
    end = 8 + int.from_bytes(extradata[6:8])
    picture = extradata[end + 3 :][: int.from_bytes(extradata[end + 1 : end + 3])]
    return b"".join(len(unit).to_bytes(4) + unit for unit in (extradata[8:end], picture))


def test_lossless_video_comes_back_exactly(encode, grey, colour):
    assert_array_equal(read_video(encode("g.mkv", grey)), grey, strict=True)
    assert_array_equal(read_video(encode("c.mkv", colour, layout="bgr0")), colour, strict=True)


@pytest.mark.parametrize("layout", ["yuv420p", "yuv422p", "yuv444p"])
@pytest.mark.parametrize("width", [50, 52, 54, 56, 63, 64])
def test_colours_are_right_up_to_the_last_column(encode, layout, width):
    frames = np.full((2, 48, width, 3), (200, 90, 30), np.uint8)
    assert_allclose(read_video(encode("v.mkv", frames, layout=layout)), frames, atol=3)


@pytest.mark.parametrize("name", ["v.mkv", "v.mp4"])
def test_variable_frame_rate_keeps_times_and_invents_no_frames(encode, grey, name):
    milliseconds = [0, 40, 80, 200, 240, 257, 400, 440, 1000, 1040, 1080, 1120]
    clip = read_video(encode(name, grey, "libx264", "yuv420p", milliseconds=milliseconds))
    assert len(clip) == 12
    assert_allclose(clip.times * 1000, milliseconds, atol=0.1)
    assert [frame.time for frame in iter_frames(name, 2, 5)] == list(clip.times[2:5])


def test_a_bare_stream_has_times_only_if_it_states_its_rate(encode, colour):
    assert read_video(encode("a.mjpeg", colour, "mjpeg", "yuvj420p", rate=10)).times is None
    clip = read_video(encode("a.h264", colour, "libx264", "yuv420p", rate=10))
    assert clip.frame_interval == pytest.approx(0.1)


def test_rounded_timestamps_are_not_uneven_gaps(encode, grey):
    assert_allclose(np.diff(read_video(encode("30.mkv", grey, rate=30)).times), 1 / 30, rtol=1e-9)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_flag(encode, colour, degrees, mirrored):
    def flag(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)

    expected = np.rot90(colour, degrees // 90, axes=(1, 2))
    clip = read_video(encode("r.mov", colour, "png", "rgb24", prepare=flag))
    assert_array_equal(clip, expected[:, :, ::-1] if mirrored else expected)


def test_sixteen_bits_with_a_narrow_range(encode, grey, colour):
    for frames, layout in ((grey, "gray16le"), (colour, "gbrp16le")):
        deep = 1000 + frames.astype(np.uint16) * 99 // 255
        assert_array_equal(read_video(encode("d.mkv", deep, layout=layout)), deep, strict=True)


@pytest.mark.parametrize(
    ("layout", "neutral", "low", "high"),
    [
        ("mono10", None, 0, 1023),
        ("mono12", None, 1000, 1099),
        ("444p10", 512, 400, 499),
        ("444p10", 512, 1000, 1023),
        ("444p12", 2048, 1000, 1099),
        ("444p16", 32768, 1000, 1099),
    ],
)
def test_every_level_of_deep_video_stays_apart(write_y4m, layout, neutral, low, high):
    luma = np.resize(np.arange(low, high + 1, dtype=np.uint16), (2, 32, 48))
    clip = read_video(write_y4m(Path("deep.y4m"), luma, layout=layout, neutral=neutral))
    levels = np.asarray(clip).reshape(luma.size, -1)[: high - low + 1, 0]
    assert clip.dtype == np.uint16
    assert (np.diff(levels.astype(int)) > 0).all()


def test_ten_bit_colour_has_the_levels_of_eight_bit_colour(encode, colour):
    clip = read_video(encode("ten.mkv", colour, layout="yuv444p10le"))
    assert np.abs(clip / 257 - colour).max() < 2


@pytest.mark.parametrize("name", B_FRAMES)
def test_b_frames_come_in_order_and_slice_exactly(encode, grey, name):
    codec, options = B_FRAMES[name]
    clip = read_video(encode(name, grey, codec, "yuv420p", options=options))
    assert np.abs(clip[..., 1].astype(int) - grey).mean(axis=(1, 2)).max() < 3
    assert_allclose(clip.times, np.arange(12) / 25)
    part = read_video(name, 7, 10)
    assert_array_equal(part, clip[7:10])
    assert_array_equal(part.times, clip.times[7:10])


@pytest.mark.parametrize("scan", ["t", "b"])
def test_interlaced_frames_show_the_moment_of_their_first_field(write_y4m, grey, scan):
    moments = np.concatenate([grey, grey[::-1]])[::2]
    woven, later = moments[::2].copy(), slice(scan == "t", None, 2)
    woven[:, later] = moments[1::2, later]
    clip = read_video(write_y4m(Path("i.y4m"), woven, scan))

    def error(frames):
        return np.abs(frames.astype(int) - moments[::2]).mean()

    assert error(clip) < 0.15 * error(woven)
    assert_allclose(clip.times, np.arange(6) / 25)
    assert_array_equal(read_video("i.y4m", 2, 4), clip[2:4])
    assert_array_equal(read_video(write_y4m(Path("p.y4m"), woven)), woven)


def test_interlaced_h264(encode, grey):
    woven = grey[:8:2].copy()
    woven[:, 1::2] = grey[4::2, 1::2]
    options = {"flags": "+ildct+ilme", "crf": "6"}
    clip = read_video(encode("i.mp4", woven, "libx264", "yuv420p", options=options))
    combing = [np.abs(np.diff(f.astype(int), axis=1)).mean() for f in (clip[..., 1], grey)]
    assert len(clip) == 4
    assert combing[0] < 1.3 * combing[1]


@pytest.mark.parametrize("claimed", [0, 3, 500, 2**31 - 1])
def test_wrong_frame_count_in_the_header(encode, grey, claimed):
    data = bytearray(Path(encode("n.avi", grey)).read_bytes())
    struct.pack_into("<I", data, data.index(b"avih") + 24, claimed)
    struct.pack_into("<I", data, data.index(b"strh") + 40, claimed)
    Path("n.avi").write_bytes(data)
    assert_array_equal(read_video("n.avi"), grey)
    assert count_frames("n.avi") == 12


@pytest.mark.parametrize("name", ["a.gif", "a.png"])
def test_animation_keeps_frames_and_delays(grey, name):
    first, *rest = map(Image.fromarray, grey[:4])
    first.save(name, save_all=True, append_images=rest, duration=[40, 120, 40, 40])
    clip = read_video(name)
    assert_array_equal(np.asarray(clip).reshape(4, 48, 64, -1)[..., 0], grey[:4])
    assert_allclose(clip.times, [0, 0.04, 0.16, 0.2])


@pytest.mark.parametrize("kept", [0.02, 0.3, 0.6, 0.9])
@pytest.mark.parametrize(
    ("name", "codec", "layout", "muxer_options"),
    [
        ("t.mp4", "libx264", "yuv420p", None),
        ("t.mov", "libx264", "yuv420p", {"movflags": "faststart"}),
        ("t.mkv", "ffv1", "gray", None),
        ("t.webm", "libvpx-vp9", "yuv420p", None),
        ("t.avi", "mjpeg", "yuvj420p", None),
        ("t.gif", "gif", "gray", None),
    ],
)
def test_truncated_file_is_named(encode, grey, name, codec, layout, muxer_options, kept):
    data = Path(encode(name, grey, codec, layout, muxer_options=muxer_options)).read_bytes()
    assert len(read_video(name)) == 12
    Path(name).write_bytes(data[: int(kept * len(data))])
    with pytest.raises(InputError, match=rf"^{name} .*(cut short|truncated|damaged)"):
        read_video(name)


def test_the_whole_part_of_a_truncated_file_can_be_read(encode, grey):
    data = Path(encode("t.mkv", grey)).read_bytes()
    Path("t.mkv").write_bytes(data[: len(data) * 2 // 3])
    with pytest.raises(InputError, match=r"cut short at frame (\d); stop=\1 ") as error:
        read_video("t.mkv", stop=12)
    whole = int(str(error.value).partition("stop=")[2][0])
    assert_array_equal(read_video("t.mkv", stop=whole), grey[:whole])


@pytest.mark.parametrize("codec", ["mpeg2video", "libx264"])
def test_broadcast_streams_that_are_joined_or_begin_midway(encode, grey, codec):
    options = {"g": "4", "bf": "0", "sc_threshold": "0" if codec == "libx264" else "1000000000"}
    data = Path(encode("a.ts", grey, codec, "yuv420p", options=options)).read_bytes()
    whole = read_video("a.ts")
    Path("joined.ts").write_bytes(data + data)
    assert_allclose(read_video("joined.ts").times, np.arange(24) / 25)
    Path("late.ts").write_bytes(data[188 * 5 :])
    assert_array_equal(read_video("late.ts"), whole[4:])


def test_data_after_the_end_is_no_truncation(encode, grey):
    with Path(encode("phone.mp4", grey, "libx264", "yuv420p")).open("ab") as file:
        file.write(b"Image_UTC_Data1700000000SEFT")
    assert len(read_video("phone.mp4")) == 12


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.mp4", b"", "is empty"),
        ("page.mp4", b"<html>Not found</html>", "is not a video"),
        ("notes.txt", b"a line of notes\n" * 500, "is text"),
        ("page.png", b"<html>Not found</html>", "is not a picture"),
        ("page.tif", b"<html>Not found</html>", "cannot be read as a TIFF"),
        ("page.npy", b"<html>Not found</html>", "cannot be read as a NumPy"),
        ("page.npz", b"<html>Not found</html>", "cannot be read as a NumPy"),
    ],
)
def test_other_files_get_one_line(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=rf"^{name} {cause}[^\n]*$"):
        read_video(name)


def test_sound_is_not_video():
    with av.open("tone.wav", "w") as container:
        stream = container.add_stream("pcm_s16le", 8000, layout="mono")
        frame = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        frame.sample_rate = 8000
        container.mux(stream.encode(frame))
    with pytest.raises(InputError, match=r"tone\.wav holds no video"):
        read_video("tone.wav")


def test_nothing_opens_the_network_or_another_file(encode, grey):
    encode("other.ts", grey, "mpeg2video", "yuv420p")
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        files = {
            "remote.m3u8": playlist.format(address),
            "remote.mp4": playlist.format(address),
            "local.m3u8": playlist.format("other.ts"),
            "remote.ffconcat": f"ffconcat version 1.0\nfile {address}\n",
            "local.avi": "ffconcat version 1.0\nfile other.ts\n",
        }
        for name, text in files.items():
            Path(name).write_text(text)
        for path in (*files, address, "concat:other.ts"):
            with pytest.raises(InputError):
                read_video(path)
        assert not select.select([server], [], [], 0)[0]


def test_a_name_is_only_a_name(encode, grey):
    for name in ("été 100%d.mkv", "pipe:0.mkv", "-i.mkv"):
        Path(encode("plain.mkv", grey)).rename(name)
        assert_array_equal(read_video(name), grey)


@pytest.mark.filterwarnings("ignore:Image size")
def test_huge_frames_are_refused_before_allocating(encode, grey):
    data = bytearray(Path(encode("h.avi", grey, "rawvideo")).read_bytes())
    struct.pack_into("<ii", data, data.index(b"strf") + 12, 12000, 9000)
    Path("h.avi").write_bytes(data)
    Path("h.y4m").write_bytes(b"YUV4MPEG2 W12000 H9000 F25:1 Cmono\nFRAME\n")
    Path("h.pgm").write_bytes(b"P5 9000 8000 255 ")
    Path("hh.pgm").write_bytes(b"P5 12000 9000 255 ")
    Path("hhh.pgm").write_bytes(b"P5 90000 80000 255 ")
    np.lib.format.open_memmap("h.npy", "w+", np.uint8, (2, 9000, 8000))
    tracemalloc.start()
    for name in ("h.avi", "h.y4m", "h.pgm", "hh.pgm", "hhh.pgm", "h.npy"):
        with pytest.raises(InputError, match=f"{name} is .*above the limit of 67,108,864"):
            read_video(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6


def test_a_clip_too_long_for_memory_still_streams(encode, grey, monkeypatch):
    monkeypatch.setattr(clips, "MAX_CLIP_BYTES", grey[:11].nbytes)
    with pytest.raises(InputError, match="iter_frames"):
        read_video(encode("long.mkv", grey))
    assert len(read_video("long.mkv", 1)) == 11
    assert len(list(iter_frames("long.mkv"))) == 12


@pytest.mark.filterwarnings("error")
def test_frame_ranges(encode, grey):
    assert len(read_video(encode("g.mkv", grey), stop=12)) == 12
    with pytest.warns(UserWarning, match="has only 12 frames, but stop is 13"):
        assert_array_equal(read_video("g.mkv", 10, 13), grey[10:])
    with pytest.warns(UserWarning, match="has only 12 frames, but stop is 99"):
        assert len(list(iter_frames("g.mkv", stop=99))) == 12
    with pytest.raises(InputError, match="has 12 frames, so none from frame 12"):
        read_video("g.mkv", 12)
    for start, stop in ((-1, None), (3, 3), (1.5, None), (0, "4")):
        with pytest.raises(InputError, match="must be a whole number"):
            read_video("g.mkv", start, stop)


def test_changing_a_streamed_frame_does_not_change_later_ones(encode, grey):
    encode("g.mkv", grey, "libx265", "gray", options={"x265-params": "lossless=1:log-level=none"})
    for frame, expected in zip(iter_frames("g.mkv"), grey, strict=True):
        assert_array_equal(frame, expected)
        frame[:] = 0


def test_an_abandoned_stream_leaves_no_thread(encode, grey):
    before = set(threading.enumerate())
    next(iter_frames(encode("g.mkv", grey)))
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("pyramid", ["none", "normal"])
@pytest.mark.parametrize("name", ["b.avi", "b.mp4"])
def test_long_runs_of_b_frames_keep_even_gaps(encode, colour, name, pyramid):
    frames = [np.roll(colour[0], t, 1) for t in range(60)]
    options = {"x264-params": f"bframes=16:b-adapt=0:scenecut=0:b-pyramid={pyramid}"}
    clip = read_video(encode(name, frames, "libx264", "yuv420p", options=options))
    assert_allclose(clip.times, np.arange(60) / 25)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("colormatrix=YCgCo", "YCgCo"),
        ("colormatrix=bt2020c", "constant luminance"),
        ("colormatrix=ICtCp", "ICtCp"),
        ("colormatrix=chroma-derived-nc", "chromaticity"),
        ("colormatrix=fcc:transfer=log100:colorprim=film", None),
        ("colormatrix=bt2020nc:transfer=smpte2084:colorprim=bt2020", None),
    ],
)
def test_rare_colour_tags_are_read_or_named(encode, setting, cause):
    frames = np.full((3, 32, 48, 3), 120, np.uint8)
    encode("c.mp4", frames, "libx264", "yuv420p", options={"x264-params": setting})
    if cause:
        with pytest.raises(InputError, match=f"colour matrix .*{cause}"):
            read_video("c.mp4")
    else:
        assert_allclose(read_video("c.mp4").astype(int), frames, atol=4)


@pytest.mark.parametrize("paint", [0, 255])
@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.webm", "libvpx-vp9", "yuva420p"),
        ("a.webm", "libvpx", "yuva420p"),
        ("a.mov", "prores_ks", "yuva444p10le"),
        ("a.mov", "qtrle", "argb"),
        ("a.mkv", "ffv1", "ya8"),
    ],
)
def test_a_shape_on_transparency_shows(encode, name, codec, layout, paint):
    frames = np.full((3, 32, 48, 4), paint, np.uint8)
    frames[..., 3], frames[1:, 8:24, 16:32, 3] = 0, 255
    options = {"auto-alt-ref": "0"} if codec == "libvpx" else None
    clip = read_video(encode(name, frames, codec, layout, given="rgba", options=options))
    shown = clip.reshape(3, 32, 48, -1)[..., 0] > np.iinfo(clip.dtype).max / 2
    assert_array_equal(shown, frames[..., 3] > 0)


def test_tags_that_are_not_utf8(encode, grey):
    def tag(stream):
        stream.container.metadata["title"] = stream.metadata["title"] = "cafX"

    data = Path(encode("t.avi", grey, prepare=tag)).read_bytes()
    assert b"cafX" in data
    Path("t.avi").write_bytes(data.replace(b"cafX", b"caf\xe9"))
    assert_array_equal(read_video("t.avi"), grey)


@pytest.mark.parametrize(
    ("name", "codec", "layout"),
    [
        ("a.ts", "libx264", "yuv420p"),
        ("a.m2ts", "libx264", "yuv420p"),
        ("a.mjpeg", "mjpeg", "yuvj420p"),
        ("a.flv", "libx264", "yuv420p"),
    ],
)
def test_a_stream_that_is_cut_in_mid_frame_is_refused(encode, colour, name, codec, layout):
    data = Path(encode(name, colour, codec, layout, options={"crf": "5"})).read_bytes()
    whole = read_video(name)
    with av.open(name) as container:
        packet = [p for p in container.demux() if p.size][-2]
        end = packet.pos + packet.size // 2 | 1
    Path(name).write_bytes(data[:end])
    with pytest.raises(InputError, match="cut short"):
        read_video(name)
    assert_array_equal(read_video(name, stop=5), whole[:5])


def test_two_cameras_in_one_file_need_a_choice(grey):
    def save(name, second, **options):
        with av.open(name, "w", container_options=options) as container:
            streams = [container.add_stream("png", 25, pix_fmt="gray") for _ in range(2)]
            for stream, frames in zip(streams, (grey, second), strict=True):
                stream.codec_context.height, stream.codec_context.width = frames.shape[1:]
            for stream, frames in zip(streams, (grey, second), strict=True):
                for frame in frames:
                    container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
                container.mux(stream.encode(None))
        return name

    with pytest.raises(InputError, match="more than one series: 0, 1"):
        read_video(save("two.mov", 255 - grey))
    assert_array_equal(read_video("two.mov", series=1), 255 - grey)
    assert_array_equal(read_video(save("preview.mov", grey[:, :24, :32].copy())), grey)
    with pytest.raises(InputError, match="HEIF picture in tiles"):
        read_video(save("tiles.mp4", grey, brand="heic"))


def test_no_thumbnail_stands_for_a_microscopes_file_or_a_folder_of_photos(grey):
    Image.fromarray(grey[0]).save("IMG_1.jpg")
    Path("cells.nd2").write_bytes(bytes(5000) + Path("IMG_1.jpg").read_bytes() * 3)
    with pytest.raises(InputError, match="save it as TIFF"):
        read_video("cells.nd2")
    Path("IMG_1.HEIC").touch()
    assert len(read_video(".")) == 1
    Path("IMG_2.HEIC").touch()
    with pytest.raises(InputError, match=r"IMG_2\.HEIC is a HEIF picture"):
        read_video(".")
