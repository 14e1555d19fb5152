"""When each frame of a video is shown."""

import heapq
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any

import av

_LONGEST_B_RUN = 8
_MILLISECOND = Fraction(1, 1000)


def timed(frames: Iterable[Any], stream: Any) -> Iterator[tuple[Any, float]]:
    """Each decoded frame with its time in seconds since the first. Times always increase."""
    container = stream.container.format
    period = 1 / Fraction(stream.guessed_rate or stream.average_rate or 25)
    tick = Fraction(stream.time_base or period)
    has_stamps = not container.flags & av.format.Flags.no_timestamps.value
    # AVI files, and what was copied out of them, stamp B-frames in the order of decoding.
    shuffled = stream.codec_context.has_b_frames
    origin, last = None, -period
    for frame, stamp in _sorted_stamps(frames, _LONGEST_B_RUN if shuffled else 0):
        time = last + period
        if has_stamps and stamp is not None:
            if origin is None or stamp * tick - origin <= last:  # the start, or a splice
                origin = stamp * tick - time
            time = stamp * tick - origin
            # Matroska counts milliseconds and GIF hundredths: rounding is not an uneven gap.
            even = round(time / period) * period
            if abs(time - even) < max(tick, _MILLISECOND) < period / 2 and even > last:
                time = even
        yield frame, float(time)
        last = time


def _sorted_stamps(frames: Iterable[Any], reach: int) -> Iterator[tuple[Any, int | None]]:
    """Frames in their order, with stamps that are up to ``reach`` places astray put in theirs."""
    waiting: deque[Any] = deque()
    stamps: list[int] = []

    def oldest() -> tuple[Any, int | None]:
        frame = waiting.popleft()
        return frame, None if frame.pts is None else heapq.heappop(stamps)

    for frame in frames:
        waiting.append(frame)
        if frame.pts is not None:
            heapq.heappush(stamps, frame.pts)
        if len(waiting) > reach:
            yield oldest()
    while waiting:
        yield oldest()
