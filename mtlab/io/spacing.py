"""The gaps in time between a folder's frames, by the numbers in their names."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np

_CLOCKS = (
    *("%M%S", "%H%M", "%H%M%S", "%H%M%S%f", "%y%m%d", "%y%m%d%H%M", "%y%m%d%H%M%S"),
    *("%Y%m%d", "%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%d%H%M%S", "%Y%m%d%H%M%S%f"),
)
_ELAPSED = re.compile(r"(\d+)d_?(\d\d)h(\d\d)m")  # would pass for hours, minutes and seconds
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
        if all(re.fullmatch(r"-?\d+([.,]\d+)?", number) for number in column):
            yield np.array([float(number.replace(",", ".")) for number in column])
        elif all(map(_ELAPSED.fullmatch, column)):
            yield np.array(_ELAPSED.findall(" ".join(column)), int) @ (24 * 60, 60, 1)
    parts = (re.findall(r"\d+", " ".join(row)) for row in zip(*varying, strict=True))
    digits = ["".join(part.zfill(2) for part in each) for each in parts]
    if digits and not any(map(_ELAPSED.fullmatch, numbers[0])):
        for form in _CLOCKS:
            with suppress(ValueError):
                yield np.array([_seconds(each, form) for each in digits])


def _seconds(digits: str, form: str) -> float:
    moment = datetime.strptime(digits, form)
    written = moment.strftime(form)  # strptime also takes 915 for 09:15
    if digits != (written[: len(digits)] if form.endswith("%f") else written):
        raise ValueError(digits)
    return (moment - datetime(2000, 1, 1)).total_seconds()
