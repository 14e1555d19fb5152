"""Skipping the start of a video without decoding it, where that changes no frame or time.

FFmpeg's seek cannot do this exactly. It goes to a time, and only the packets tell a frame's time
when the rate varies. It also jumps over the codec settings that joined clips carry in mid-stream,
and then decodes wrong pictures. So the packets are read, which costs little beside decoding.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple

import av
from av.video.frame import PictureType

from mtlab.io.containers import DamageError
from mtlab.io.damage import ONE_FRAME_A_PACKET, decoded, intact_packets

_CONTAINERS = {"mp4", "matroska", "avi"}
_SETTINGS_IN_STREAM = {"h264", "hevc"}  # the decoder must see these codecs' skipped packets
_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own drop the alpha channel
_REORDERING = 32  # packets after a frame's own among which an earlier frame may still come
_SHORTEST_SKIP = 64  # frames; a threaded decoder has taken in fewer before its first comes out


class Skipped(NamedTuple):
    """Stands for a frame that was not decoded."""

    pts: int
    interlaced_frame: bool = False


def decoded_frames(open_stream: Callable[[], Any], start: int) -> tuple[Any, Iterator[Any]]:
    """A stream and all its frames, with `Skipped` for many of those before ``start``."""
    stream = open_stream()
    tags = {key.lower(): value for key, value in stream.metadata.items()}
    if tags.get("alpha_mode") == "1" and stream.codec_context.name in _ALPHA_DECODERS:
        decoder: Any = av.CodecContext.create(_ALPHA_DECODERS[stream.codec_context.name], "r")
        decoder.options = stream.codec_context.options
        decoder.thread_count = stream.codec_context.thread_count
        return stream, decoded(decoder, intact_packets(stream))
    if start > _SHORTEST_SKIP:
        is_key = _key_frames(stream, start)
        # Plain decoding will name the damaged frame.
        with suppress(DamageError, av.InvalidDataError, StopIteration):
            if is_key and (frames := _from_key_frame(stream := open_stream(), is_key, start)):
                return stream, frames
        stream = open_stream()
    return stream, decoded(stream.codec_context, intact_packets(stream))


def _key_frames(stream: Any, start: int) -> dict[int, bool]:
    """Which frames, by their stamps, are key frames. Empty if the packets do not tell."""
    decoder, containers = stream.codec_context, stream.container.format.name.split(",")
    if decoder.codec.canonical_name not in ONE_FRAME_A_PACKET or _CONTAINERS.isdisjoint(containers):
        return {}
    packets = (p for p in stream.container.demux(stream) if p.size and not p.is_discard)
    listed = [(packet.pts, packet.is_keyframe) for packet in islice(packets, start + _REORDERING)]
    is_key = dict(listed)
    if None in is_key or len(is_key) < len(listed):
        return {}
    # What was copied out of an AVI file is stamped in the order of decoding.
    return {} if decoder.has_b_frames and listed == sorted(listed) else is_key


def _from_key_frame(stream: Any, is_key: dict[int, bool], start: int) -> Iterator[Any] | None:
    """The frames, decoded from a key frame before ``start``. None if there is no safe one."""
    decoder, packets = stream.codec_context, intact_packets(stream)
    # The first frame fixes the colours, and tells the decoder which encoder's quirks to follow.
    first = next(decoded(decoder, packets))
    if first.interlaced_frame or first.pts not in is_key:
        return None
    shown = sorted(stamp for stamp in is_key if stamp >= first.pts)[: start + 1]
    # Frames next to a key frame may still refer to earlier ones, so begin one key frame earlier.
    keys = [place for place, stamp in enumerate(shown) if is_key[stamp]][:-1]
    if not keys or keys[-1] < _SHORTEST_SKIP:
        return None
    skipped, landing = shown[1 : keys[-1]], shown[keys[-1]]
    decoder.skip_frame = "ALL"
    while (packet := next(packets)).pts != landing:
        if decoder.name in _SETTINGS_IN_STREAM:
            packet.decode()
    decoder.decode(None)  # waits for the decoder's threads
    decoder.flush_buffers()
    decoder.skip_frame = "DEFAULT"
    rest = (frame for frame in decoded(decoder, chain([packet], packets)) if frame.pts >= landing)
    # Some encoders refresh the picture in stripes, and their key frames are no whole pictures.
    if (landed := next(rest)).pts != landing or landed.pict_type != PictureType.I:
        return None
    return chain([first], map(Skipped, skipped), [landed], rest)
