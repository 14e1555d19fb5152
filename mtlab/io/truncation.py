"""Whether a video file is as long as it says.

FFmpeg ends a file that was cut short without an error, and frame counts in headers are often
wrong in whole files. The byte counts of a container's outer chunks tell the two apart.
"""

import os
import struct
from typing import BinaryIO

_MATROSKA = b"\x1a\x45\xdf\xa3"
_MP4_STARTS = (b"ftyp", b"moov", b"mdat", b"wide", b"free")


def is_cut_short(file: BinaryIO) -> bool:
    """Whether a file ends before its stated length, or inside a packet or picture."""
    size = file.seek(0, os.SEEK_END)
    head = _bytes_at(file, 0, 8)
    if head.startswith(b"RIFF"):
        return _riff_end(file, size) > size + 1  # the last chunk's padding byte may be missing
    if head[4:] in _MP4_STARTS:
        return _mp4_end(file, size) > size
    if head.startswith(_MATROSKA):
        return _matroska_end(file) > size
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


def _matroska_end(file: BinaryIO) -> int:
    end = 0
    for _element in ("header", "segment"):
        field = _bytes_at(file, end + 4, 8)
        width = min(9 - field[0].bit_length(), 8)
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(field[:width]) & unknown
        if length == unknown:  # a live recording
            return 0
        end += 4 + width + length
    return end
