"""Which few runs of frames stand for a whole clip. Memory is bounded."""

import warnings
from collections import deque
from collections.abc import Iterator

import cv2
import numpy as np

from mtlab.numerics.images import resize
from mtlab.texture.frames.poses import overlap
from mtlab.texture.frames.reader import Burst, FrameReader

MAX_BURSTS = 12
_SUSTAINED = 5  # bursts; change that fewer reach is a cut or a flash
_JUMP = 5.0  # times that change, or the median in a short clip
_STALL, _FAINT = 0.15, 0.03  # a stall is below these shares of sustained change, and of contrast
_LEAST_OVERLAP = 0.5  # of the first frame; a burst that shows less of it is of little use
_SAME_SHOT, _OTHER_SHOT = 0.9, 0.6  # correlations between the thumbnails of consecutive frames
_FROZEN = 0.005  # of the contrast; a codec changes a title card less, and a camera's picture more
_FADED = 0.6  # of the usual contrast


def spread_bursts(reader: FrameReader) -> list[Burst]:
    """At most `MAX_BURSTS` that show the first frame's ground, spread evenly over the clip.

    Bursts across a cut, a flash or a fade would drown all the others, and a stalled picture says
    nothing, so these are left out.
    """
    kept = _thinned(reader)
    changes = np.array([max(frame.change for frame in burst[1:]) for burst in kept])
    calm = changes <= _JUMP * np.sort(changes)[max(len(kept) // 2, len(kept) - _SUSTAINED)]
    contrasts = np.array([min(_contrast(burst[t].grey) for t in (0, -1)) for burst in kept])
    usable = np.flatnonzero(calm & (contrasts >= _FADED * np.median(contrasts[calm])))
    picks = np.linspace(0, len(usable) - 1, min(len(usable), MAX_BURSTS))
    return [kept[usable[round(pick)]] for pick in picks]


def _thinned(reader: FrameReader) -> list[Burst]:
    """Up to twice `MAX_BURSTS`, at even steps, of those that are in view and have not stalled."""
    kept: list[Burst] = []
    recent: deque[float] = deque(maxlen=_SUSTAINED)
    stride, count, stalled, faint = 1, 0, 0.0, 0.0
    for burst in _first_shot(reader.bursts()):
        if not recent:
            faint = _FAINT * reader.scale * float(burst[1].grey[reader.trusted].std())
        recent.append(_least_change(burst))
        if len(recent) == _SUSTAINED and min(_STALL * min(recent), faint) > stalled:
            stalled = min(_STALL * min(recent), faint)
            kept = [each for each in kept if _least_change(each) >= stalled]
            stride = stride if len(kept) > _SUSTAINED else 1
        in_view = overlap(burst[-1].pose, reader.grid.shape) >= _LEAST_OVERLAP
        if recent[-1] < stalled or (kept and not in_view):
            continue
        if count % stride == 0:
            kept.append(burst)
        count += 1
        if len(kept) > 2 * MAX_BURSTS:
            kept, stride = kept[::2], 2 * stride
    return kept


def _first_shot(bursts: Iterator[Burst]) -> Iterator[Burst]:
    """The bursts until a steady picture gives way to another, and whenever it comes back.

    A title card, in which nothing moves, is no shot.
    """
    last, steady, live = np.zeros(0), 0, 0
    skipped: list[int] = []
    for burst in bursts:
        thumbnail = resize(burst[-1].grey[::2, ::2], (12, 16)).ravel()
        thumbnail = (thumbnail - thumbnail.mean()) / (thumbnail.std() or 1)
        likeness = np.mean(thumbnail * last) if len(last) else 1
        if min(steady, live) >= _SUSTAINED and likeness < _OTHER_SHOT:
            skipped.append(burst[-1].index)
            continue
        last, steady = thumbnail, steady + 1 if likeness > _SAME_SHOT else 0
        live += _least_change(burst) > _FROZEN * _contrast(burst[-1].grey)
        yield burst
    if len(skipped) > _SUSTAINED:
        note = f"{len(skipped)} frames, from frame {skipped[0]}, show another shot and are left out"
        warnings.warn(note, stacklevel=1)


def _least_change(burst: Burst) -> float:
    return min(frame.change for frame in burst[1:])


def _contrast(grey: np.ndarray) -> float:
    return float(cv2.meanStdDev(grey)[1][0, 0])
