"""Whether a video file's bytes are as its container says: their length, elements and checksums."""

import os
import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

_MP4_STARTS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")
_MATROSKA, _SEGMENT, _CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
_MATROSKA_ELEMENTS = {  # all that may stand in a file, segment or cluster
    *(_MATROSKA, _SEGMENT, _CLUSTER, 0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1C53BB6B, 0x1941A469),
    *(0x1043A770, 0x1254C367, 0x5854, 0xEC, 0xBF, 0xE7, 0xA7, 0xAB, 0xA3, 0xA0, 0xAF),
}


class DamageError(Exception):
    """The stream's next frames are lost or garbled."""


def matroska_ends(file: BinaryIO) -> Iterator[int]:
    """The end of each element, once it is known to be valid and its cluster's checksum holds."""
    position, end = 0, file.seek(0, os.SEEK_END)
    while position < end:
        name, start, length = _matroska_element(file, position)
        if name not in _MATROSKA_ELEMENTS:
            raise DamageError
        if name == _SEGMENT and length:
            end = min(end, start + length)
        if name == _CLUSTER and 6 < length <= end - start:
            head = _bytes_at(file, start, 6)
            stated = int.from_bytes(head[2:], "little")
            if head.startswith(b"\xbf\x84") and zlib.crc32(file.read(length - 6)) != stated:
                raise DamageError
        position = start if name in (_SEGMENT, _CLUSTER) else start + length
        yield position


def _matroska_element(file: BinaryIO, position: int) -> tuple[int, int, int]:
    """An element's ID, and its content's start and length, which is 0 in a live recording."""
    head = _bytes_at(file, position, 18)
    id_width = 9 - head[0].bit_length()
    width = 9 - head[id_width].bit_length()
    unknown = 2 ** (7 * width) - 1
    length = int.from_bytes(head[id_width : id_width + width]) & unknown
    return int.from_bytes(head[:id_width]), position + id_width + width, length % unknown


def is_cut_short(file: BinaryIO) -> bool:
    """Whether a file ends before its stated length, or inside a packet or picture."""
    size = file.seek(0, os.SEEK_END)
    head = _bytes_at(file, 0, 8)
    if head.startswith(b"RIFF"):
        return _riff_end(file, size) > size + 1  # the last chunk's padding byte may be missing
    if head[4:] in _MP4_STARTS:
        return _mp4_end(file, size) > size
    if int.from_bytes(head[:4]) == _MATROSKA:
        _, start, length = _matroska_element(file, 0)
        _, start, length = _matroska_element(file, start + length)  # the segment
        return start + length > size
    if head.startswith(b"FLV"):  # each tag is followed by its length, of which 11 bytes are header
        length = int.from_bytes(_bytes_at(file, size - 4, 4))
        return int.from_bytes(_bytes_at(file, max(size - 3 - length, 0), 3)) != length - 11
    if head.startswith(b"\xff\xd8\xff"):  # JPEG pictures, one after another
        tail = _bytes_at(file, max(size - 2**22, 0), 2**22)
        return tail.rfind(b"\xff\xd8\xff") > tail.rfind(b"\xff\xd9")
    for packet, offset in (188, 0), (192, 4):  # MPEG transport streams, and AVCHD's kind
        if _bytes_at(file, offset, 5 * packet)[::packet] == b"G" * 5:
            return size % packet > 0
    return head.startswith(b"GIF8") and b"\x00;" not in _bytes_at(file, max(size - 16, 0), 16)


def _bytes_at(file: BinaryIO, position: int, count: int) -> bytes:
    file.seek(position)
    return file.read(count).ljust(count, b"\0")


def _riff_end(file: BinaryIO, size: int) -> int:
    end = 0
    while end < size:
        name, length = struct.unpack("<4sI", _bytes_at(file, end, 8))
        if name != b"RIFF" or length == 0xFFFFFFFF:  # written to a pipe, so of unknown length
            break
        end += 8 + length + length % 2
    return end


def _mp4_end(file: BinaryIO, size: int) -> int:
    end = 0
    while end < size:
        length, name, long_length = struct.unpack(">I4sQ", _bytes_at(file, end, 16))
        length = long_length if length == 1 else length
        is_trailer = end + length > size and name not in (b"mdat", b"moov", b"moof")
        if length < 8 or is_trailer:  # phones append data of their own
            break
        end += length
    return end
