"""Damage that FFmpeg passes over: it ends a cut file, and skips broken parts, without an error.

Frame counts in headers are often wrong in whole files, and gaps in time may be a variable rate.
So the evidence is the container's own: its byte counts, index, counters and checksums.
"""

import math
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import av

from mtlab.io.containers import DamageError, matroska_ends

Packets = Iterator[Any]

ONE_FRAME_A_PACKET = {"h264", "hevc", "vp9", "av1", "prores", "dnxhd", "ffv1", "mjpeg", "rawvideo"}
_END_MARKS = 12  # bytes; some encoders close a stream with a packet that holds no picture
# H.264 and HEVC escape their zeros, so only padding before a start code has so many.
_BLANK_SECTOR = re.compile(rb"[^\0]\0{512,}+[^\x01]")


def intact_packets(stream: Any) -> Packets:
    """A stream's packets. Raises `DamageError` before one that is broken or follows lost ones."""
    container, codec = stream.container, stream.codec_context.name
    check = {
        "avi": _as_indexed,
        "matroska,webm": _well_formed,
        "mpegts": _continuous,
        "hevc": _ending_whole,
    }.get(container.format.name)
    packets = (packet for packet in container.demux(stream) if packet.size)
    # Damage to a packet's header often began in the packet before, so the check runs one ahead.
    checked = pairwise(chain(check(packets, stream) if check else packets, [None]))
    for count, (packet, _) in enumerate(checked):
        assert packet is not None
        if container.format.name in ("h264", "hevc"):  # a bare stream has no stamps of its own
            packet.pts = count
        data = bytes(packet) if codec in ("h264", "hevc") else b""
        if bytes(512) in data and _BLANK_SECTOR.search(data):
            raise DamageError
        yield packet


def decoded(decoder: Any, packets: Packets) -> Iterator[Any]:
    """The frames of ``packets``. Raises `DamageError` in place of a lost or garbled one."""
    try:
        for frame in _drained(decoder, packets):
            if frame.is_corrupt:  # the decoder has filled its gaps from other frames
                raise DamageError
            yield frame
    except (av.InvalidDataError, av.error.PermissionError) as error:  # the second is FFmpeg's -1
        raise DamageError from error


def _drained(decoder: Any, packets: Packets) -> Iterator[Any]:
    """All frames, and at the end or at damage those that the decoder still holds."""
    latest, last, is_whole = [], None, False
    with suppress(DamageError):
        for last in packets:
            yield from (latest := decoder.decode(last))
        is_whole = True
    held = decoder.decode(None)
    # PyAV hides an error among the held frames, and drops the rest of them.
    if not is_whole or (last and not _came_out(last, latest + held, decoder)):
        yield from held[: max(len(held) - decoder.reorder_depth, 0)]  # others may follow a gap
        raise DamageError
    yield from held


def _came_out(packet: Any, frames: list[Any], decoder: Any) -> bool:
    """False if a packet should have given one of ``frames``, and did not."""
    is_picture = packet.size > _END_MARKS and not packet.is_discard
    if not is_picture or decoder.codec.canonical_name not in ONE_FRAME_A_PACKET:
        return True
    return any(frame.pts == packet.pts or frame.interlaced_frame for frame in frames)


def _as_indexed(packets: Packets, stream: Any) -> Packets:
    """AVI has no timestamps, so only its index shows that frames were skipped."""
    index, position, count = stream.index_entries, 0, 0
    for packet in packets:
        following = index.search_timestamp(packet.dts + 1, backward=False, any_frame=True)
        if following >= 0 and packet.pos > index[following].pos and index[following].size:
            raise DamageError
        position, count = packet.pos, packet.dts + 1
        yield packet
    if len(index) and index[-1].size and index[-1].pos > position:
        raise DamageError
    if count < stream.frames:  # a copy that broke off may end in zeros, in place of the index too
        with Path(stream.container.name).open("rb") as file:
            file.seek(-512, os.SEEK_END)
            if not any(file.read()):
                raise DamageError


def _continuous(packets: Packets, _stream: Any) -> Packets:
    """MPEG-TS counts its packets. The count may break only where two recordings were joined."""
    for packet in packets:
        # FFmpeg's parser lags, so the flag comes two frames before the break.
        ahead = list(islice(packets, 2)) if packet.is_corrupt else []
        if packet.is_corrupt and not _is_join([packet, *ahead]):
            raise DamageError
        yield from (packet, *ahead)


def _is_join(packets: list[Any]) -> bool:
    """Whether the last of three packets is a key frame that comes no later than it is due."""
    stamps = [packet.dts for packet in packets if packet.dts is not None]
    if len(stamps) < 3 or not packets[2].is_keyframe:
        return False
    return bool(stamps[2] - stamps[1] < 1.5 * (stamps[1] - stamps[0]))


def _ending_whole(packets: Packets, stream: Any) -> Packets:
    """HEVC's decoder reads past a cut. A whole picture does not depend on what follows it."""
    group: list[Any] = []  # since the last key frame
    for packet in packets:
        if packet.is_keyframe:
            group.clear()
        group.append(packet)
        yield packet

    def checksums(filler: bytes) -> list[int]:
        decoder: Any = av.CodecContext.create("hevc", "r")
        decoder.extradata, decoder.thread_count = stream.codec_context.extradata, 1
        padded = [*group[:-1], av.Packet(bytes(group[-1]) + 64 * filler), None]
        return [zlib.crc32(frame.planes[0]) for each in padded for frame in decoder.decode(each)]

    ends_blank = group and bytes(group[-1]).endswith(bytes(512))
    if ends_blank or (group and checksums(b"\x55") != checksums(b"\xaa")):
        raise DamageError


def _well_formed(packets: Packets, stream: Any) -> Packets:
    """Matroska's elements are checked as far as the packets have come."""
    with Path(stream.container.name).open("rb") as file:
        ends, checked = matroska_ends(file), 0.0
        for packet in packets:
            while checked <= (packet.pos or 0):
                checked = next(ends, math.inf)
            yield packet
        max(ends, default=0)
