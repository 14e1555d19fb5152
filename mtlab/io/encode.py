"""Writing video."""

from collections.abc import Iterable
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike

from mtlab.io.files import PathLike, local_path, whole_file
from mtlab.io.source import SMALL_FRAME
from mtlab.numerics.checks import InputError, check_choice, check_real, checked_frames
from mtlab.numerics.clip import Frame, seconds
from mtlab.numerics.images import resize
from mtlab.numerics.threads import thread_count

_TICK = Fraction(1, 90_000)
_WATCHABLE = 1 / 250, 1.01  # seconds between frames
_CHROMA_RANGE = 224 / 255
# By (is colour, type): how FFmpeg calls the array's layout, and FFV1's layout that holds it.
_LAYOUTS = {
    (False, "uint8"): ("gray", "gray"),
    (False, "uint16"): ("gray16le", "gray16le"),
    (True, "uint8"): ("rgb24", "bgr0"),
    (True, "uint16"): ("rgb48le", "gbrp16le"),
}


def write_video(
    path: PathLike, frames: Iterable[ArrayLike], *, rate: float = 25.0, overwrite: bool = False
) -> None:
    """Write frames as a video, which appears whole or not at all.

    Parameters
    ----------
    path : str or Path
        ``.mp4`` gives H.264 of 8-bit frames, for viewing: an odd width or height is padded by a
        black line at the right or bottom. ``.mkv`` gives lossless FFV1 of 8 or 16 bits.
    frames : array or iterable of arrays, each (H, W) or (H, W, 3)
        The times of a `Clip`, or of frames from `iter_frames`, are kept.
    rate : float
        Frames a second, for frames without times.
    overwrite : bool
        Replace the file if it exists.
    """
    check_real(rate, "rate", 0.001, 30_000)
    check_choice(local_path(path).suffix.lower(), (".mp4", ".mkv"), "video format")
    stream = checked_frames(frames, at_least=1)
    # Matroska rounds times to milliseconds, and a reader needs the true rate to undo that.
    head = [Frame(np.array(each), each.time, each.calibration) for each in islice(stream, 4)]
    times: list[Any] = [seconds(frame, 0) for frame in head]
    if len(times) > 1 and None not in times:
        rate = 1 / float(np.median(np.abs(np.diff(times))))
    with whole_file(path, overwrite) as draft, VideoWriter(draft, rate, real_time=True) as video:
        for frame in chain(head, stream):
            video.add(frame, seconds(frame, 0), frame.calibration.aspect)


class VideoWriter(ExitStack):
    """Encodes frames one by one, inside a ``with`` block.

    Unless ``real_time``, a time-lapse or high-speed clip plays at ``rate``, to be watchable.
    """

    def __init__(self, path: Path, rate: float = 25.0, *, real_time: bool = False) -> None:
        super().__init__()
        self._path, self._rate = path, Fraction(max(rate, 0.001)).limit_denominator(1001)
        self._real_time, self._keeps_times = real_time, True
        self._lossless = path.suffix.lower() == ".mkv"
        self._reformatter = VideoReformatter()
        self._stream: Any = None
        self._count, self._origin, self._stamp = 0, 0.0, -1

    def __enter__(self) -> Self:
        self._container = self.enter_context(av.open(f"file:{self._path}", "w"))
        self.push(self._flush)
        return self

    def add(self, pixels: np.ndarray, time: float | None = None, aspect: float = 1.0) -> None:
        """Append a frame at ``time`` seconds, whose pixels are ``aspect`` times as wide as high."""
        layouts = _LAYOUTS.get((pixels.ndim == 3, pixels.dtype.name))
        if not layouts or pixels.shape[2:] not in ((), (3,)):
            raise InputError(
                f"frames must be grey or RGB, uint8 or uint16, not {pixels.dtype} {pixels.shape}"
            )
        if not self._lossless and pixels.dtype != np.uint8:
            raise InputError(
                f"{self._path.name} would lose bits of uint16 frames; write a .mkv file"
            )
        if not self._lossless and (pixels.shape[0] % 2 or pixels.shape[1] % 2):
            padding = [(0, pixels.shape[0] % 2), (0, pixels.shape[1] % 2), (0, 0)]
            pixels = np.pad(pixels, padding[: pixels.ndim])
        if self._stream is None:
            self._stream = self._new_stream(pixels.shape, layouts[1], aspect)
        if self._lossless:
            frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), layouts[0])
            frame = self._reformatter.reformat(frame, format=layouts[1], threads=1)
        else:
            frame = av.VideoFrame.from_numpy_buffer(_as_yuv420(pixels), "yuv420p")
        self._stamp = max(round(self._elapsed(time) / _TICK), self._stamp + 1)
        frame.pts, frame.time_base = self._stamp, _TICK
        self._container.mux(self._stream.encode(frame))
        self._count += 1

    def _elapsed(self, time: float | None) -> float:
        """Seconds into the video, for the next frame. Times fall in a reversed clip."""
        if time is not None and self._count == 0:
            self._origin = time
        if time is not None and self._count == 1 and not self._real_time:
            self._keeps_times = _WATCHABLE[0] <= abs(time - self._origin) <= _WATCHABLE[1]
        if time is None or not self._keeps_times:
            return float(self._count / self._rate)
        return abs(time - self._origin)

    def _new_stream(self, shape: tuple[int, ...], lossless_layout: str, aspect: float) -> Any:
        stream: Any = self._container.add_stream(
            "ffv1" if self._lossless else "libx264", self._rate
        )
        encoder = stream.codec_context
        encoder.height, encoder.width = shape[:2]
        stream.time_base = encoder.time_base = _TICK
        if aspect != 1:
            encoder.sample_aspect_ratio = Fraction(aspect).limit_denominator(1000)
        encoder.pix_fmt = lossless_layout if self._lossless else "yuv420p"
        if not self._lossless:
            # Each thread holds frames, so more than two would cost memory on a large machine.
            encoder.thread_type = "FRAME"
            encoder.options = {
                "preset": "ultrafast",
                "qp": "22",  # a constant rate factor would study each frame first
                "threads": str(1 if shape[0] * shape[1] < SMALL_FRAME else min(thread_count(), 2)),
                "colorspace": "smpte170m",
            }
        return stream

    def _flush(self, error_type: object, *_: object) -> None:
        if error_type is None and self._stream is not None:
            self._container.mux(self._stream.encode(None))


def _as_yuv420(pixels: np.ndarray) -> np.ndarray:
    """BT.601 planes at broadcast levels, several times faster than FFmpeg makes them."""
    colour = pixels if pixels.ndim == 3 else cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    planes = cv2.cvtColor(colour, cv2.COLOR_RGB2YUV_I420)
    # OpenCV takes each block's chroma from one corner, which would drop a thin coloured line.
    means = resize(colour, (colour.shape[0] // 2, colour.shape[1] // 2))
    _, *full_range = cv2.split(cv2.cvtColor(means, cv2.COLOR_RGB2YCrCb))
    blue, red = planes[len(colour) :].reshape(2, *means.shape[:2])
    for plane, values in zip((red, blue), full_range, strict=True):
        cv2.convertScaleAbs(values, plane, _CHROMA_RANGE, 128 * (1 - _CHROMA_RANGE))
    return planes
