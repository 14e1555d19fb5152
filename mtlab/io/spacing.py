"""The gaps in time between a folder's frames, by the numbers in their names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

# By their number of digits, what a date and time of day may be.
_CLOCKS = {
    4: ["%H%M", "%M%S"],
    6: ["%H%M%S", "%y%m%d"],
    8: ["%Y%m%d"],
    9: ["%H%M%S%f"],
    10: ["%Y%m%d%H", "%y%m%d%H%M"],
    12: ["%Y%m%d%H%M", "%y%m%d%H%M%S", "%H%M%S%f"],
    14: ["%Y%m%d%H%M%S"],
    17: ["%Y%m%d%H%M%S%f"],
    20: ["%Y%m%d%H%M%S%f"],
}
_ROUNDING = 1.5  # whole seconds or milliseconds make even gaps differ by up to this factor


def uneven_times(numbers: Sequence[tuple[str, ...]]) -> list[float] | None:
    """Each frame's time in usual gaps, from the numbers in its name. None if they are even.

    After 0959 a counter has 0960 and a clock 1000, so the reading with the least skipped counts.
    """
    best = None
    for values in _readings(numbers):
        gaps = np.sort(np.diff(values))
        if gaps[0] > 0:
            if gaps[-1] <= _ROUNDING * gaps[0]:
                return None
            times = (values - values[0]) / gaps[len(gaps) // 4]  # most gaps may be skips
            best = times if best is None or times[-1] < best[-1] else best
    return None if best is None else best.tolist()


def _readings(numbers: Sequence[tuple[str, ...]]) -> Iterator[np.ndarray]:
    """What the names may count: each number that varies, and all of those together as a clock."""
    if len(set(map(len, numbers))) > 1:
        return
    varying = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    for column in varying:
        with suppress(ValueError):
            yield np.array([float(number.replace(",", ".")) for number in column])
    texts = [" ".join(row) for row in zip(*varying, strict=True)]
    if texts and (elapsed := re.compile(r"(\d+)d_?(\d\d)h(\d\d)m")).fullmatch(texts[0]):
        yield np.array(elapsed.findall(" ".join(texts)), int) @ (24 * 60, 60, 1)
        return
    digits = ["".join(part.zfill(2) for part in re.findall(r"\d+", text)) for text in texts]
    for form in _CLOCKS.get(len(digits[0]), []) if digits else []:
        with suppress(ValueError):
            moments = [datetime.strptime(each, form) for each in digits]
            yield np.array([(moment - moments[0]).total_seconds() for moment in moments])
