"""Pixel size, times and channel names, from a TIFF file's ImageJ or OME metadata."""

import math
import re
import warnings
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.numerics.clip import UNCALIBRATED, Calibration

_SECONDS = {
    **dict.fromkeys(["s", "sec", "second", "seconds"], 1),
    **dict.fromkeys(["ms", "msec", "millisecond", "milliseconds"], 1e-3),
    **dict.fromkeys(["µs", "us", "usec", "µsec"], 1e-6),
    **dict.fromkeys(["m", "min", "mins", "minute", "minutes"], 60),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600),
    **dict.fromkeys(["d", "day", "days"], 86400),
    "ns": 1e-9,
}
_METRES = {"nm": 1e-9, "µm": 1e-6, "mm": 1e-3, "cm": 1e-2, "m": 1}
_NO_CURVE = 20  # among the numbers of ImageJ's calibration functions
_MICRONS = ("um", "micron", "microns", "micrometer", "micrometre")


@dataclass(frozen=True)
class Metadata:
    """What a file says of one series. Times are in seconds."""

    calibration: Calibration = UNCALIBRATED
    interval: float | None = None
    channels: tuple[str, ...] = ()
    stamps: dict[tuple[int, ...], float] = field(default_factory=dict)  # by frame, channel, plane
    first_frame: int | None = None  # of a label stack that mtlab wrote
    polynomial: tuple[float, ...] = ()  # from stored to measured values, the constant first

    def measured(self, pixels: np.ndarray) -> np.ndarray:
        """The values that ImageJ measures, where it stores others."""
        if self.polynomial in ((), (0, 1)) or pixels.dtype.kind != "u":
            return pixels
        if self.polynomial == (-32768, 1) and pixels.dtype == np.uint16:  # its signed 16 bits
            return (pixels ^ 0x8000).view(np.int16)
        return np.polyval(self.polynomial[::-1], pixels.astype(float)).astype(np.float32)

    def times(self, count: int, chosen: dict[str, int]) -> list[float] | None:
        """Each frame's own time if all are given, else multiples of the interval, else None."""
        where = chosen.get("channel", 0), chosen.get("plane", 0)
        stamps = [self.stamps.get((frame, *where), math.nan) for frame in range(count)]
        if count > 1 and all(early < late for early, late in pairwise(stamps)):
            return [stamp - stamps[0] for stamp in stamps]
        first = self.first_frame or 0
        return [(first + k) * self.interval for k in range(count)] if self.interval else None


def read_metadata(tiff: Any, number: int, path: Path) -> Metadata:
    """The metadata of the file's series ``number``."""
    if tiff.is_ome and (found := _from_ome(tiff, number, path)):
        return found
    return _from_imagej(tiff, path) if tiff.is_imagej else Metadata()


def _from_imagej(tiff: Any, path: Path) -> Metadata:
    given, tags = tiff.imagej_metadata, tiff.pages.first.tags
    resolutions = (tags.valueof(f"{axis}Resolution", (0, 0)) for axis in "XY")
    width, height = (pixels and length / pixels for pixels, length in resolutions)
    count, labels = given.get("channels", 1), given.get("Labels", [])
    names = [label.partition("\n")[0] for label in labels[:count]] if count > 1 else []
    if count > 1 and "LUTs" in given and not names:  # a colour each shows that they are channels
        names = [f"C{k + 1}" for k in range(count)]
    is_polynomial = given.get("cf", 0) in range(4)  # a straight line, up to the fourth degree
    if not is_polynomial and given["cf"] != _NO_CURVE:
        note = f"{path} is read as stored: its calibration of intensities is no polynomial"
        warnings.warn(note, stacklevel=1)
    return Metadata(
        _calibration(width, given.get("unit"), height, given.get("yunit", given.get("unit"))),
        _seconds(_positive(given.get("finterval")), given.get("tunit", "s")),
        tuple(names),
        first_frame=given.get("mtlab_first_frame"),
        polynomial=tuple(given[f"c{k}"] for k in range(5) if is_polynomial and f"c{k}" in given),
    )


def _from_ome(tiff: Any, number: int, path: Path) -> Metadata | None:
    root = ElementTree.fromstring(tiff.ome_metadata)
    images = root.findall("{*}Image/{*}Pixels")
    if tiff.series[number].kind != "ome":  # it is one file of a set, so find its own image
        own = {
            (place, data.get("FirstC"), data.get("FirstZ"))
            for place, image in enumerate(images)
            for data in image.iterfind("{*}TiffData")
            if (file := data.find("{*}UUID")) is not None
            and (file.text == root.get("UUID") or file.get("FileName") == path.name)
        }
        if len(own) > 1 and tiff.series[number].kind in ("generic", "uniform"):
            raise InputError(
                f"{path} holds several channels, planes or series of a set of OME files; "
                "save the set as one file"
            )
        number = next(iter(own))[0] if own else len(images)
    if number >= len(images):
        return None
    get = (image := images[number]).get
    stamps = {
        tuple(int(plane.get(f"The{axis}", 0)) for axis in "TCZ"): time
        for plane in image.iterfind("{*}Plane[@DeltaT]")
        if (time := _seconds(float(plane.attrib["DeltaT"]), plane.get("DeltaTUnit", "s")))
        is not None
    }
    sizes = [(get(f"PhysicalSize{axis}"), get(f"PhysicalSize{axis}Unit", "µm")) for axis in "XY"]
    return Metadata(
        _calibration(*sizes[0], *sizes[1]),
        _seconds(_positive(get("TimeIncrement")), get("TimeIncrementUnit", "s")),
        tuple(channel.get("Name", "") for channel in image.iterfind("{*}Channel")),
        stamps,
    )


def _calibration(width: Any, unit: Any, height: Any, height_unit: Any) -> Calibration:
    width, unit, height_unit = _positive(width), _unit(unit or ""), _unit(height_unit)
    if width is None or unit in ("", "pixel", "pixels", "px"):
        return UNCALIBRATED
    factor = _METRES.get(height_unit, 1) / _METRES.get(unit, 1)
    return Calibration(
        width, unit, width / (height * factor) if (height := _positive(height)) else 1
    )


def _seconds(value: float | None, unit: Any) -> float | None:
    factor = _SECONDS.get(_unit(unit).lower())
    return None if value is None or factor is None else value * factor


def _unit(text: Any) -> str:
    """A unit in its usual spelling. ImageJ escapes what is not ASCII; some write a Greek mu."""
    unit = re.sub(r"\\u([\da-fA-F]{4})", lambda code: chr(int(code[1], 16)), str(text))
    unit = unit.strip().replace("μ", "µ")
    return "µm" if unit.lower() in _MICRONS else unit


def _positive(value: Any) -> float | None:
    return float(value) if value and 0 < float(value) < math.inf else None
