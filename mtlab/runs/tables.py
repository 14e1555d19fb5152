"""A run's CSV files and charts, written as the frames pass."""

import csv
import math
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mtlab.measure.table import Measurer
from mtlab.plot.measurements import area_chart, path_chart

MEASUREMENTS = "measurements.csv"


class MeasurementTable:
    """Measures frames into a CSV file, and keeps the five numbers a row that the charts need."""

    def __init__(self, writer: Any, measurer: Measurer) -> None:
        self._writer, self._measurer = writer, measurer
        self._histories: dict[int, array[float]] = defaultdict(lambda: array("d"))
        self._first_frame: np.ndarray | None = None

    def add(self, number: int, labels: np.ndarray, frame: np.ndarray) -> None:
        """Measure one frame."""
        rows, units = self._measurer.rows(number, labels, frame), self._measurer.units
        if self._first_frame is None:
            self._first_frame = frame
            self._writer.writerow([*self._measurer.columns(frame), *units])
        for row in rows:
            self._writer.writerow(map(cell, [*row.values(), *units.values()]))
            time = number if math.isnan(row["time"]) else row["time"]
            self._histories[row["object"]].extend([number, time, row["area"], row["x"], row["y"]])

    def save_charts(self, folder: Path, noun: str) -> None:
        """Write area.png and paths.png."""
        assert self._first_frame is not None
        histories = {label: np.reshape(each, (-1, 5)) for label, each in self._histories.items()}
        *pixel, unit = self._measurer.scale(self._first_frame)
        area = area_chart(histories, unit, self._measurer.units["time_unit"], noun)
        save_picture(folder / "area.png", area)
        save_picture(folder / "paths.png", path_chart(histories, self._first_frame, pixel, unit))


@contextmanager
def csv_writer(path: Path) -> Iterator[Any]:
    """A writer of a new UTF-8 file."""
    with path.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file:
        yield csv.writer(file)


def cell(value: Any) -> Any:
    """A value as a table holds it: NaN is empty, and floats have ten digits."""
    if isinstance(value, float | np.floating):
        return "" if math.isnan(value) else float(f"{value:.10g}")
    return as_text(value)


def as_text(value: Any) -> Any:
    """Mark text that a spreadsheet would take for a formula."""
    is_risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if is_risky else value


def save_picture(file: Path, pixels: np.ndarray) -> None:
    """Write a grey or RGB picture as PNG."""
    stored = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    file.write_bytes(cv2.imencode(".png", stored)[1].tobytes())
