"""A table of measurements, with a row for each frame and object."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.measure import shape
from mtlab.measure.labels import LabelStream, Row, bounding_boxes
from mtlab.numerics.checks import InputError, check_mask, check_real, checked_frames
from mtlab.numerics.clip import UNCALIBRATED, seconds

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("frame", "time", "object", "area", "x", "y", "speed", "heading", *shape.COLUMNS)


def measure(
    labels: Any,
    frames: Iterable[ArrayLike] | None = None,
    pixel_size: float | None = None,
    frame_interval: float | None = None,
    *,
    unit: str | None = None,
    textures: bool | None = None,
    properties: Sequence[str] = (),
) -> "pd.DataFrame":
    """Measure each object or texture class in each frame. Streams are read one frame at a time.

    Parameters
    ----------
    labels : array_like, (H, W) or (T, H, W), or a result, a stream or a dict by frame number
        Whole numbers or booleans. Negative labels are left out. One map serves for all ``frames``.
    frames : array_like, (T, H, W[, C]), or a stream of frames, optional
        They give the intensities, and the times and pixel size that their file states.
    pixel_size : float, optional
        A pixel's width. By default the file's, or else 1.
    frame_interval : float, optional
        Seconds from frame to frame. By default the frames' own times count. Without either,
        ``time`` is NaN and speeds are per frame.
    unit : str, optional
        The name of the unit of ``pixel_size``.
    textures : bool, optional
        Whether label 0 is a class, and not the background. By default true for a result of
        `segment_textures`, `track_textures` or `iter_textures`.
    properties : sequence of str
        Further columns from scikit-image's ``regionprops``, such as "solidity".

    Returns
    -------
    pandas.DataFrame
        A row for each frame and each object in it: ``frame``, ``time``, ``object``, ``area``, the
        centroid ``x`` and ``y``, ``speed`` and ``heading`` since the object was last seen,
        ``perimeter``, ``major_axis``, ``minor_axis``, ``orientation``, ``eccentricity`` and
        ``circularity``. Angles are in degrees, with 0 to the right and 90 down. With frames, also
        ``mean_intensity``, and ``mean_intensity_0`` onwards for several channels. ``attrs`` holds
        ``length_unit`` and ``time_unit``.

    Examples
    --------
    >>> masks = np.zeros((2, 20, 30), bool)
    >>> masks[0, 5:9, 5:15] = masks[1, 9:13, 8:18] = True
    >>> table = measure(masks, pixel_size=0.5, frame_interval=2)
    >>> table[["time", "area", "speed"]].round(3).to_numpy().tolist()
    [[0.0, 10.0, nan], [2.0, 10.0, 1.25]]
    """
    import pandas as pd

    stream = LabelStream(labels, "the labels")
    textures = stream.textures if textures is None else textures
    measurer = Measurer(pixel_size, frame_interval, unit, textures, properties)
    rows = [row for each in _with_frames(stream, frames) for row in measurer.rows(*each)]
    table = pd.DataFrame(rows, columns=None if rows else COLUMNS)
    table.attrs = measurer.units
    return table


class Measurer:
    """`measure`, one frame at a time. It remembers where each object was last seen."""

    def __init__(
        self,
        pixel_size: float | None = None,
        frame_interval: float | None = None,
        unit: str | None = None,
        textures: bool = False,
        properties: Sequence[str] = (),
    ) -> None:
        for name, value in (("pixel_size", pixel_size), ("frame_interval", frame_interval)):
            if value is not None and check_real(value, name) <= 0:
                raise InputError(f"{name} must be above 0, not {value}")
        if unit is not None and pixel_size is None:
            raise InputError("a unit needs a pixel size in that unit")
        self._pixel_size, self._interval, self._unit = pixel_size, frame_interval, unit
        self._first_label = 0 if textures else 1
        self._properties = [properties] if isinstance(properties, str) else list(properties)
        self._last_seen: dict[int, tuple[float, float, float]] = {}
        self.units: dict[str, str] = {}

    def rows(self, number: int, labels: np.ndarray, frame: np.ndarray | None) -> list[Row]:
        """The rows of one frame, whose labels are integers."""
        timed = labels if getattr(frame, "time", None) is None else frame
        time = seconds(timed, number, self._interval)
        own = getattr(timed, "time", None)  # it counts frames if it is not in seconds
        moment = next(each for each in (time, own, number) if each is not None)
        width, height, unit = self.scale(frame, labels)
        self.units = {"length_unit": unit, "time_unit": "frame" if time is None else "s"}
        labels, rows = np.asarray(labels), []
        for label, box in bounding_boxes(labels, self._first_label).items():
            region, pixels = labels[box] == label, None if frame is None else np.asarray(frame)[box]
            row: Row = dict.fromkeys(COLUMNS, math.nan) | shape.geometry(region, width, height)
            row |= {"frame": number, "time": math.nan if time is None else time, "object": label}
            row["x"] += box[1].start * width
            row["y"] += box[0].start * height
            row |= self._motion(label, moment, row["x"], row["y"])
            if pixels is not None:
                row |= shape.intensities(pixels, region)
            if self._properties:
                row |= self._further(labels == label, frame, (height, width))
            rows.append(row)
        return rows

    def columns(self, frame: np.ndarray) -> list[str]:
        """The names in the rows of such a frame, without further properties."""
        return [*COLUMNS, *shape.intensities(frame[:1, :1], np.ones((1, 1), bool))]

    def scale(self, *sources: np.ndarray | None) -> tuple[float, float, str]:
        """A pixel's width and height, and their unit."""
        stated = (getattr(source, "calibration", UNCALIBRATED) for source in sources)
        size, unit, aspect = max(stated, key=lambda each: each.pixel_size is not None)[:3]
        if self._pixel_size is not None:
            size = float(self._pixel_size)
            unit = self._unit or ("pixel" if size == 1 else "unit")
        if size is None or unit == "pixel":
            return size or 1.0, size or 1.0, "pixel"
        return size, size / aspect, unit

    def _motion(self, label: int, time: float, x: float, y: float) -> Row:
        last, self._last_seen[label] = self._last_seen.get(label), (time, x, y)
        if last is None or last[0] == time:
            return {}
        right, down = x - last[1], y - last[2]
        heading = math.degrees(math.atan2(down, right)) if right or down else math.nan
        return {"speed": math.hypot(right, down) / abs(time - last[0]), "heading": heading}

    def _further(self, region: np.ndarray, frame: Any, spacing: tuple[float, float]) -> Row:
        from skimage.measure import regionprops_table

        pixels = None if frame is None else np.asarray(frame)
        try:
            found = regionprops_table(
                region.view(np.uint8), pixels, self._properties, spacing=spacing
            )
        except (AttributeError, KeyError, NotImplementedError) as error:
            raise InputError(f"regionprops cannot give {self._properties}: {error}") from error
        return {name: values[0] for name, values in found.items() if name not in COLUMNS}


def _with_frames(
    stream: LabelStream, frames: Any
) -> Iterator[tuple[int, np.ndarray, np.ndarray | None]]:
    """Each frame's number, labels and picture. No frame of either may be left over."""
    if frames is None:
        yield from ((number, labels, None) for number, labels in stream if labels is not None)
        return
    if stream.single:
        fixed, size = stream.only_map(), getattr(frames, "shape", ())
        is_picture = size[:2] == fixed.shape != size[1:3]
        for number, frame in enumerate(checked_frames([frames] if is_picture else frames, 1)):
            check_mask(fixed, frame.shape, "the label map")
            yield number, fixed, frame
        return
    pictures, number = enumerate(checked_frames(frames, 1)), -1
    for number, labels in stream:
        picture = next((frame for index, frame in pictures if index == number), None)
        if picture is None:
            raise InputError(f"there are labels for frame {number}, but the frames end before it")
        if labels is not None:
            check_mask(labels, picture.shape, f"frame {number} of the labels")
            yield number, labels, picture
    if not stream.numbered and next(pictures, None):
        raise InputError(f"the labels end after {number + 1} frames, but the frames go on")
