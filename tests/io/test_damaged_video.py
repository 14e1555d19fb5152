"""Damage inside a video is refused at a frame up to which the clip is still exact."""

import re
from pathlib import Path

import av
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mtlab import InputError, read_video
from mtlab.io import decode

X264 = ("libx264", "yuv420p", {"crf": "4", "g": "6"})
X265 = ("libx265", "yuv420p", {"x265-params": "crf=4:keyint=6:log-level=none"})
JPEG = ("mjpeg", "yuvj420p", {"qmax": "2"})


@pytest.fixture
def saved(encode, colour):
    """Writes a noisy clip, and gives its bytes, frames and packets' places."""

    def save(name, codec, layout, options, **more):
        noise = np.random.default_rng(0).integers(0, 40, colour.shape, np.uint8)
        encode(name, colour // 2 + noise, codec, layout, options=options, **more)
        with av.open(name) as container:
            places = [(packet.pos, packet.size) for packet in container.demux() if packet.size]
        return bytearray(Path(name).read_bytes()), read_video(name), places

    return save


def check_refused(name, data, whole, at_least=1):
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match="damaged") as error:
        read_video(name)
    count = int(re.search(r"at frame (\d+)", str(error.value))[1])
    assert at_least <= count < len(whole)
    assert_array_equal(read_video(name, stop=count), whole[:count])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("a.mp4", X264), ("a.h264", X264), ("a.mov", X265), ("a.hevc", X265), ("a.avi", JPEG)],
)
def test_a_blank_sector_in_a_frame(saved, name, kind):
    data, whole, places = saved(name, *kind)
    start = places[8][0] + places[8][1] // 2 - 256
    data[start : start + 512] = bytes(512)
    check_refused(name, data, whole, 5)


@pytest.mark.parametrize("frame", [8, 11])
@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.avi", ("rawvideo", "gray", {})),
        ("a.webm", ("libvpx-vp9", "yuv420p", {"cpu-used": "8", "lossless": "1"})),
    ],
)
def test_a_frame_that_the_container_has_lost(saved, name, kind, frame):
    data, whole, places = saved(name, *kind)
    data[places[frame][0] - 8 : places[frame][0] + 8] = bytes(16)
    check_refused(name, data, whole, frame - 1)


def test_one_wrong_byte_under_matroskas_checksum(saved):
    options = {"muxer_options": {"cluster_size_limit": "1"}}
    data, whole, places = saved("a.mkv", "ffv1", "gray", {}, **options)
    data[places[8][0] + 500] ^= 1
    check_refused("a.mkv", data, whole, 7)


@pytest.mark.parametrize("lost", [(7, 8), (4, 6), (5, 6)])
def test_frames_that_a_transport_stream_has_lost(saved, lost):
    data, whole, places = saved("a.ts", "libx264", "yuv420p", {"qp": "4", "g": "6", "bf": "0"})
    del data[places[lost[0]][0] : places[lost[1]][0]]
    check_refused("a.ts", data, whole)


@pytest.mark.parametrize("kept", [0.01, 0.5, 0.95])
@pytest.mark.parametrize(("name", "kind"), [("a.h264", X264), ("a.hevc", X265)])
def test_a_bare_stream_that_is_cut_inside_a_frame(saved, name, kind, kept):
    data, whole, places = saved(name, *kind)
    check_refused(name, data[: places[9][0] + int(kept * places[9][1])], whole, 5)


@pytest.mark.parametrize(
    ("name", "kind"), [("a.avi", ("rawvideo", "gray", {})), ("a.avi", X264), ("a.hevc", X265)]
)
def test_a_copy_that_ends_in_zeros(saved, name, kind):
    data, whole, places = saved(name, *kind)
    end = places[9][0] + places[9][1] // 2
    check_refused(name, data[:end].ljust(len(data), b"\0"), whole, 5)


@pytest.mark.parametrize("frame", [10, 11])
def test_damage_in_the_last_frames_of_a_threaded_decoder(saved, monkeypatch, frame):
    monkeypatch.setattr(decode, "SMALL_FRAME", 0)
    monkeypatch.setattr(decode, "thread_count", lambda: 4)
    data, whole, places = saved("a.mp4", *X264)
    data[places[frame][0] : places[frame][0] + 4] = b"\x7f" * 4
    check_refused("a.mp4", data, whole, 5)


def test_a_live_recording_is_no_damage(saved):
    assert len(saved("a.mkv", *X264, muxer_options={"live": "1"})[1]) == 12
