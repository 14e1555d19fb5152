"""The charts of a run's measurements, as RGB arrays.

Each takes, for each label, an (N, 5) array of frame number, time, area, x and y.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from mtlab.plot.chart import GREY, Chart, Colour
from mtlab.plot.pictures import LABEL_COLOURS, as_rgb

Histories = Mapping[int, np.ndarray]

_SIZE, _TEXT = (800, 500), 16
_MOST_NAMED = len(LABEL_COLOURS) + 1  # with more, colours repeat and a legend would mislead


def area_chart(histories: Histories, length_unit: str, time_unit: str, noun: str) -> np.ndarray:
    """The area of each object or class over time."""
    _, time, area, _, _ = np.vstack(list(histories.values()) or [np.zeros(5)]).T
    by_frame, named = time_unit == "frame", len(histories) <= _MOST_NAMED
    chart = Chart(
        (time.min(), time.max()),
        (0, 1.05 * area.max()),
        "frame" if by_frame else f"time ({time_unit})",
        "area (pixels)" if length_unit == "pixel" else f"area ({length_unit}²)",
        size=_SIZE,
        text=_TEXT,
        whole_x=by_frame,
        legend=7 * named,
    )
    for label, history in sorted(histories.items()):
        _draw(chart, history, (1, 2), _colour(label))
        if named:
            chart.key(f"{noun} {label}", _colour(label))
    return chart.pixels


def path_chart(
    histories: Histories, frame: np.ndarray, pixel: Sequence[float], length_unit: str
) -> np.ndarray:
    """Each centroid's path, from a numbered dot, over a pale frame whose pixels have this size."""
    x_range, y_range = (
        (-side / 2, side * (count - 0.5))
        for side, count in zip(pixel, frame.shape[1::-1], strict=True)
    )
    unit = "pixels" if length_unit == "pixel" else length_unit
    chart = Chart(
        x_range, y_range, f"x ({unit})", f"y ({unit})", size=_SIZE, text=_TEXT, y_down=True
    )
    chart.picture(as_rgb(frame) // 3 + 165)
    for label, history in sorted(histories.items()):
        _draw(chart, history, (3, 4), _colour(label))
        x, y = history[0, 3:]
        chart.dots(x, y, _colour(label), 0.3)
        chart.note(x, y, str(label))
    return chart.pixels


def _draw(chart: Chart, history: np.ndarray, columns: tuple[int, int], colour: Colour) -> None:
    """A line, broken where the object is missing."""
    for part in np.split(history, np.flatnonzero(np.diff(history[:, 0]) > 1) + 1):
        x, y = part[:, columns].T
        if len(part) > 1:
            chart.line(x, y, colour)
        else:
            chart.dots(x, y, colour, 0.15)


def _colour(label: int) -> Colour:
    """The colour that `overlay` gives the label."""
    return LABEL_COLOURS[(label - 1) % len(LABEL_COLOURS)] if label else GREY
