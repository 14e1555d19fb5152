"""Video files, through FFmpeg: each stored frame once, upright, at its full bit depth.

On 13 natural clips that we interlaced, segmenting the deinterlaced frames agreed with the
original's labels at an adjusted Rand index of 0.82 to 0.99; taking the frames one field later gives
0.70 to 1. Tracking four DAVIS clips lost 0.02 to 0.08 of IoU.
"""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from mtlab.io.containers import DamageError, is_cut_short
from mtlab.io.files import reading
from mtlab.io.skipping import decoded_frames
from mtlab.io.source import SMALL_FRAME, Choice, Picture, Pictures, is_blank, upright
from mtlab.io.timing import timed
from mtlab.numerics.checks import MAX_FRAME_PIXELS, InputError, check_frame_size
from mtlab.numerics.clip import Calibration
from mtlab.numerics.threads import read_ahead, thread_count

_TEXT_CODECS = {"ansi", "bintext", "xbin", "idf"}  # FFmpeg would film a text file
# Decoders pad their pictures, so this limit lies above the exact one that is checked here.
_DECODER_LIMIT = {"max_pixels": str(MAX_FRAME_PIXELS * 9 // 8)}
# PyAV 18 raises on tags that are not UTF-8 unless told otherwise. PyAV 19 has no such argument.
_LENIENT: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
# By their numbers in ITU-T H.273.
_RARE_MATRICES = {
    8: "YCgCo",
    10: "BT.2020 constant luminance",
    11: "SMPTE 2085",
    **dict.fromkeys((12, 13), "derived from chromaticity"),
    14: "ICtCp",
    15: "IPT-C2",
    **dict.fromkeys((16, 17), "YCgCo-R"),
}

Timed = Iterator[tuple[Any, float | None]]


class VideoFile:
    """A video file as a clip."""

    def __init__(self, path: Path, choice: Choice) -> None:
        self.path, self._series = path, choice.left.pop("series", None)
        with reading(path, "a video"), path.open("rb") as file:
            self._cut_short = is_cut_short(file)

    def count(self, stop: int | None) -> int:
        with self._open(stop) as stream:
            packets = stream.container.demux(stream)
            return sum(1 for _ in islice((p for p in packets if p.size and not p.is_discard), stop))

    def pictures(self, start: int, stop: int | None) -> Pictures:
        return read_ahead(self._pictures(start, stop))

    def _pictures(self, start: int, stop: int | None) -> Pictures:
        count, is_damaged = 0, False

        def until_damage(frames: Iterator[Any]) -> Iterator[Any]:
            """Ends quietly, so that the later stages still give the frames that they hold."""
            nonlocal is_damaged
            try:
                yield from frames
            except DamageError:
                is_damaged = True

        with ExitStack() as opened:
            stream, decoded = decoded_frames(lambda: opened.enter_context(self._open(stop)), start)
            frames = _deinterlaced(timed(until_damage(decoded), stream))
            for count, (frame, time) in enumerate(islice(frames, stop), 1):
                if count == 1:
                    to_picture = _converter(frame, stream, self.path)
                if count > start:
                    yield to_picture(frame, time)
        if count != stop and (is_damaged or self._cut_short):
            remedy = f"; stop={count} (--stop {count}) reads up to there" if count > start else ""
            raise InputError(f"{self.path} is damaged or cut short at frame {count}{remedy}")

    @contextmanager
    def _open(self, stop: int | None) -> Iterator[Any]:
        if self._cut_short and stop is None:
            raise InputError(
                f"{self.path} is cut short (truncated); "
                "stop= (--stop) may read the part that is there"
            )
        with reading(self.path, "a video"), self.path.open("rb") as file:
            try:
                # FFmpeg gets an open file and no protocol, so it can open nothing else.
                container = av.open(
                    file,
                    "r",
                    options=_DECODER_LIMIT,
                    container_options={"protocol_whitelist": "none"},
                    **_LENIENT,
                )
            except av.FFmpegError as error:
                cause = "is cut short" if self._cut_short else "is not a video, or is damaged"
                raise InputError(f"{self.path} {cause}: {error.strerror}") from error
            with container:
                stream = self._chosen_stream(container)
                decoder = stream.codec_context
                if decoder.name in _TEXT_CODECS:
                    raise InputError(f"{self.path} is text, not a video")
                if not decoder.width and not self._cut_short:  # the decoder would not say
                    limit = f"the limit of {MAX_FRAME_PIXELS:,} pixels a frame"
                    raise InputError(f"{self.path} is damaged, or above {limit}")
                check_frame_size(decoder.height, decoder.width, str(self.path))
                _set_up(decoder, is_bare=container.format.name == "h264")
                yield stream

    def _chosen_stream(self, container: Any) -> Any:
        """The main video. Others of its size are further cameras, and smaller ones previews."""
        best = container.streams.best("video")
        if best is None or best.codec_context is None:
            raise InputError(f"{self.path} holds no video that FFmpeg can decode")
        cover = av.stream.Disposition.attached_pic
        videos = [
            s for s in container.streams.video if s.codec_context and cover not in s.disposition
        ]
        sizes = [(s.codec_context.width, s.codec_context.height) for s in (best, *videos)]
        if self._series in (None, "all") and sizes[1:].count(sizes[0]) < 2:
            return best
        if container.metadata.get("major_brand") in ("heic", "heix", "mif1"):
            raise InputError(f"{self.path} is a HEIF picture in tiles; save it as JPEG or PNG")
        names = [stream.metadata.get("title", "") for stream in videos]
        return videos[Choice(series=self._series).take_one("series", names, self.path)]


def _set_up(decoder: Any, is_bare: bool) -> None:
    """Choose a decoder's limits and threads. In bare H.264, threads would overlook a cut."""
    decoder.options = dict(_DECODER_LIMIT)
    if decoder.name == "mjpeg":  # it flags no frame as corrupt
        decoder.options["err_detect"] = "explode"
    decoder.thread_type = "AUTO"
    is_serial = thread_count() == 1 or is_bare or decoder.height * decoder.width < SMALL_FRAME
    # As FFmpeg would choose: one more than the cores keeps them all busy.
    decoder.thread_count = 1 if is_serial else min(thread_count() + 1, 16)


def _converter(first: Any, stream: Any, path: Path) -> Callable[..., Picture]:
    """The function that turns frames like ``first`` into upright grey, RGB or RGBA pictures."""
    layout = first.format
    if first.colorspace in _RARE_MATRICES and layout.name.startswith("yuv"):
        raise InputError(
            f"{path} has the colour matrix {_RARE_MATRICES[first.colorspace]}, which FFmpeg cannot "
            "convert; export it with BT.709 or as RGB"
        )
    has_alpha = layout.has_palette or any(part.is_alpha for part in layout.components)
    bits = max(component.bits for component in layout.components)
    grey = sum(not part.is_alpha for part in layout.components) == 1 and not layout.has_palette
    target = (("rgb24", "rgb48le"), ("gray", "gray16le"))[grey][bits > 8]
    # FFmpeg makes planes of 4:4:4 twice as fast. From 4:2:0 it leaves their last columns unset.
    if layout.name in ("yuv444p", "yuvj444p"):
        target = "gbrp"
    colour_range = "JPEG" if grey or _is_outside_video_range(first, bits) else None
    reformatter, orientation = VideoReformatter(), _orientation(first)
    aspect, codec = float(stream.sample_aspect_ratio or 1), stream.codec_context.codec
    calibration = Calibration(aspect=1 / aspect if orientation > 4 else aspect)
    # H.264 and HEVC can be lossless, but labels would not be kept as YUV.
    lossy = codec.lossy and not (codec.lossless and "yuv" not in layout.name)

    def to_picture(frame: Any, time: float | None) -> Picture:
        check_frame_size(frame.height, frame.width, str(path))
        pixels = convert(frame, target)
        if with_alpha := has_alpha and is_blank(pixels):  # the shape may be in the alpha alone
            rgba = convert(frame, "rgba64le" if bits > 8 else "rgba")
            pixels = rgba[..., ::3] if grey else rgba
        return Picture(pixels, None, with_alpha, lossy, time=time, calibration=calibration)

    def convert(frame: Any, target: str) -> np.ndarray:
        converted = reformatter.reformat(
            frame, format=target, src_color_range=colour_range, dst_color_range="JPEG", threads=1
        )
        if target == "gbrp":
            green, blue, red = map(_plane_view, converted.planes)
            return np.ascontiguousarray(upright(cv2.merge([red, green, blue]), orientation))
        pixels = upright(converted.to_ndarray(), orientation)
        # A frame that needed no conversion is still the decoder's reference for later frames.
        return pixels.copy() if converted is frame else np.ascontiguousarray(pixels)

    return to_picture


def _plane_view(plane: Any, dtype: str = "u1") -> np.ndarray:
    return np.frombuffer(plane, dtype).reshape(plane.height, -1)[:, : plane.width]


def _is_outside_video_range(frame: Any, bits: int) -> bool:
    """Whether a deep frame holds sensor counts, which broadcast levels would clip to a blank."""
    if bits <= 8 or not frame.format.name.startswith("yuv"):
        return False
    luma = _plane_view(frame.planes[0], ">u2" if frame.format.is_big_endian else "<u2")
    level = np.median(luma) / 2 ** (bits - 8)
    return not 15 <= level <= 236


def _orientation(frame: Any) -> int:
    """The EXIF orientation that does what the frame's display matrix does, mirroring included."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()
    if abs(b) > abs(a):
        return ((5, 6), (8, 7))[b < 0][c < 0]
    return ((1, 2), (4, 3))[d < 0][a < 0]


def _deinterlaced(frames: Timed) -> Timed:
    """Frames as at the moment of their first field. Progressive ones pass unchanged."""
    graph, times = None, deque[float | None]()

    def ready(graph: Any) -> Timed:
        with suppress(av.BlockingIOError, av.EOFError):
            while True:
                yield graph.pull(), times.popleft()

    for frame, time in frames:
        if graph is None and not frame.interlaced_frame:
            yield frame, time
            continue
        graph = graph or _deinterlacer(frame)
        times.append(time)
        graph.push(frame)
        yield from ready(graph)
    if graph is not None:
        graph.push(None)
        yield from ready(graph)


def _deinterlacer(frame: Any) -> Any:
    graph = av.filter.Graph()
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base=str(frame.time_base or "1/25"),
        colorspace=str(int(frame.colorspace)),
        range=str(int(frame.color_range)),
    )
    bwdif = graph.add("bwdif", mode="send_frame", deint="interlaced")
    graph.link_nodes(source, bwdif, graph.add("buffersink")).configure()
    return graph
