"""When each frame of a video is shown."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av
from av.video.frame import PictureType

_LONGEST_B_RUN = 17  # x264 and FFmpeg allow 16, and a pyramid of them adds one
_MILLISECOND = Fraction(1, 1000)


def timed(frames: Iterable[Any], stream: Any) -> Iterator[tuple[Any, float | None]]:
    """Each decoded frame with its seconds since the first, which always increase, or None."""
    container = stream.container.format
    is_matroska = "matroska" in container.name
    rate = stream.guessed_rate or stream.average_rate or 25
    if is_matroska and rate == 1000:  # FFmpeg guesses no more than one frame a tick
        rate = max(rate, stream.average_rate or 0)
    period = 1 / Fraction(rate)
    tick = Fraction(stream.time_base or period)
    rounding = max(tick, _MILLISECOND)  # Matroska counts milliseconds, and GIF hundredths
    has_stamps = not container.flags & av.format.Flags.no_timestamps.value
    has_times = has_stamps or stream.codec_context.framerate  # else FFmpeg has made the rate up
    is_fast = is_matroska and period <= 2 * _MILLISECOND  # frames may then share a stamp
    # AVI files, and what was copied out of them, stamp B-frames in the order of decoding.
    reach = _LONGEST_B_RUN if stream.codec_context.has_b_frames else 0
    origin, last = None, -period
    for frame, stamp in _sorted_stamps(frames, reach):
        time = due = last + period
        if has_stamps and stamp is not None:
            too_early = min(last, due - rounding) if is_fast else last
            if origin is None or stamp * tick - origin <= too_early:  # the start, or a splice
                origin = stamp * tick - due
            time = stamp * tick - origin
            even = round(time / period) * period
            if is_fast and abs(time - due) < rounding:
                time = due
            elif abs(time - even) < rounding < period / 2 and even > last:
                time = even
        yield frame, float(time) if has_times else None
        last = time


def _sorted_stamps(frames: Iterable[Any], reach: int) -> Iterator[tuple[Any, int | None]]:
    """Frames in their order, with stamps that are up to ``reach`` places astray put in theirs."""
    waiting: deque[Any] = deque()
    stamps: list[int] = []

    def oldest() -> tuple[Any, int | None]:
        frame = waiting.popleft()
        return frame, None if frame.pts is None else heapq.heappop(stamps)

    for frame in frames:
        if waiting and _is_stamped_as_shown(waiting[-1], frame):
            reach = 0
        waiting.append(frame)
        if frame.pts is not None:
            heapq.heappush(stamps, frame.pts)
        while len(waiting) > reach:
            yield oldest()
    while waiting:
        yield oldest()


def _is_stamped_as_shown(frame: Any, following: Any) -> bool:
    """Whether a B-frame's stamp precedes that of the P-frame that was decoded before it."""
    kinds = [getattr(each, "pict_type", None) for each in (frame, following)]
    stamped = None not in (frame.pts, following.pts)
    return kinds == [PictureType.B, PictureType.P] and stamped and frame.pts < following.pts
