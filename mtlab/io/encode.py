"""Writing video."""

from collections.abc import Iterable
from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any, Self

import av
import cv2
import numpy as np
from av.video.reformatter import VideoReformatter
from numpy.typing import ArrayLike

from mtlab.io.files import PathLike, local_path, whole_file
from mtlab.numerics.checks import InputError, check_choice, check_real, checked_frames
from mtlab.numerics.threads import thread_count

_TICK = Fraction(1, 90_000)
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
    check_real(rate, "rate", 0.001, 1000)
    check_choice(local_path(path).suffix.lower(), (".mp4", ".mkv"), "video format")
    with whole_file(path, overwrite) as draft, VideoWriter(draft, rate) as video:
        for frame in checked_frames(frames, at_least=1):
            video.add(frame, frame.time)


class VideoWriter(ExitStack):
    """Encodes frames one by one, inside a ``with`` block."""

    def __init__(self, path: Path, rate: float = 25.0) -> None:
        super().__init__()
        self._path, self._rate = path, Fraction(rate).limit_denominator(1001)
        self._lossless = path.suffix.lower() == ".mkv"
        self._reformatter = VideoReformatter()
        self._stream: Any = None
        self._count, self._origin, self._stamp = 0, 0.0, -1

    def __enter__(self) -> Self:
        self._container = self.enter_context(av.open(f"file:{self._path}", "w"))
        self.push(self._flush)
        return self

    def add(self, pixels: np.ndarray, time: float | None = None) -> None:
        """Append a frame that is shown at ``time`` seconds."""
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
        time = float(self._count / self._rate) if time is None else time
        if self._stream is None:
            self._stream, self._origin = self._new_stream(pixels.shape, layouts[1]), time
        if self._lossless:
            frame = av.VideoFrame.from_numpy_buffer(np.ascontiguousarray(pixels), layouts[0])
            frame = self._reformatter.reformat(frame, format=layouts[1], threads=1)
        else:
            frame = av.VideoFrame.from_numpy_buffer(_as_yuv420(pixels), "yuv420p")
        self._stamp = max(round((time - self._origin) / _TICK), self._stamp + 1)
        frame.pts, frame.time_base = self._stamp, _TICK
        self._container.mux(self._stream.encode(frame))
        self._count += 1

    def _new_stream(self, shape: tuple[int, ...], lossless_layout: str) -> Any:
        stream: Any = self._container.add_stream(
            "ffv1" if self._lossless else "libx264", self._rate
        )
        stream.height, stream.width = shape[:2]
        stream.time_base = stream.codec_context.time_base = _TICK
        stream.pix_fmt = lossless_layout if self._lossless else "yuv420p"
        if not self._lossless:
            # Each thread holds frames, so more than two would cost memory on a large machine.
            stream.thread_type = "FRAME"
            stream.options = {
                "preset": "ultrafast",
                "crf": "21",
                "threads": str(min(thread_count(), 2)),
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
    means = cv2.resize(colour, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    _, *full_range = cv2.split(cv2.cvtColor(means, cv2.COLOR_RGB2YCrCb))
    blue, red = planes[len(colour) :].reshape(2, *means.shape[:2])
    for plane, values in zip((red, blue), full_range, strict=True):
        cv2.convertScaleAbs(values, plane, _CHROMA_RANGE, 128 * (1 - _CHROMA_RANGE))
    return planes
