"""The objects of one tracked frame: their masks, kept small, and their rows of the table."""

import zlib
from dataclasses import dataclass, field
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import DTypeLike

from mtlab.contour.following import Detection
from mtlab.numerics.images import resize

Row = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Region:
    """One object in one frame. Its mask is compressed, and cropped to its bounding box."""

    status: str = "lost"
    confidence: float = 0.0
    box: tuple[int, int, int, int] = (0, 0, 0, 0)  # left, top, width, height
    bits: bytes = field(default=zlib.compress(b""), repr=False)

    @classmethod
    def of(cls, detection: Detection, status: str = "tracked") -> Self:
        """The region that ``detection`` covers, which is lost if that is nothing."""
        left, top, width, height = cv2.boundingRect(detection.mask.view(np.uint8))
        if not width:
            return cls()
        bits = np.packbits(detection.mask[top : top + height, left : left + width])
        rows, columns = detection.slices
        box = left + int(columns.start or 0), top + int(rows.start or 0), width, height
        return cls(status, float(detection.confidence), box, zlib.compress(bits.tobytes(), 1))

    def __bool__(self) -> bool:
        return self.status != "lost"

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns of its box."""
        left, top, width, height = self.box
        return slice(top, top + height), slice(left, left + width)

    @property
    def mask(self) -> np.ndarray:
        """The mask within `slices`."""
        bits, (width, height) = np.frombuffer(zlib.decompress(self.bits), np.uint8), self.box[2:]
        return np.unpackbits(bits, count=width * height).reshape(height, width).view(bool)

    def full_mask(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask in a frame of ``shape``."""
        mask = np.zeros(shape[:2], bool)
        mask[self.slices] = self.mask
        return mask


Regions = dict[int, Region]  # by label; they do not overlap
LOST = Region()


@dataclass(frozen=True, eq=False)
class TrackedFrame:
    """What was found in one frame.

    Attributes
    ----------
    index : int
    mask : ndarray, (H, W)
        Bool for one object; for several, their labels.
    rows : list of dict
        One for each object, with the columns of `Track.table`.
    """

    index: int
    mask: np.ndarray = field(repr=False)
    rows: list[Row]


def share_out(detections: dict[int, Detection], shape: tuple[int, ...]) -> dict[int, Detection]:
    """``detections`` without overlaps: the highest score wins a pixel, or else the earliest.

    Each object's mean score where it overlaps others is added to its own. That is a depth order,
    since the one in front fits all of the overlap. Confidence falls by the share of pixels lost.
    """
    if len(detections) < 2:
        return detections
    best, owners = np.full(shape[:2], -np.inf, np.float32), np.zeros(shape[:2], np.int32)
    claims = np.zeros(shape[:2], np.uint16)
    for each in detections.values():
        claims[each.slices] += each.mask
    for label, (mask, _, slices, score) in detections.items():
        score, contested = resize(score, mask.shape), mask & (claims[slices] > 1)
        if contested.any():
            score = score + score[contested].mean()
        wins = mask & (score > best[slices])
        np.copyto(best[slices], score, where=wins)
        np.copyto(owners[slices], label, where=wins)
    shared = {}
    for label, each in detections.items():
        mask = each.mask & (owners[each.slices] == label)
        kept = np.count_nonzero(mask) / (np.count_nonzero(each.mask) or 1)
        shared[label] = each._replace(mask=mask, confidence=each.confidence * float(kept))
    return shared


def paint(regions: Regions, shape: tuple[int, ...], dtype: DTypeLike = np.int32) -> np.ndarray:
    """The label picture of ``regions``."""
    labels = np.zeros(shape[:2], dtype)
    for label, region in regions.items():
        np.copyto(labels[region.slices], label, "unsafe", region.mask)
    return labels


def report(
    index: int, time: float | None, regions: Regions, shape: tuple[int, ...], dtype: DTypeLike
) -> TrackedFrame:
    """The label picture and rows of one frame."""
    when = {"frame": index, "time": np.nan if time is None else time}
    rows = [when | {"object": label} | _measure(regions[label]) for label in sorted(regions)]
    return TrackedFrame(index, paint(regions, shape, dtype), rows)


def _measure(region: Region) -> Row:
    row: Row = {"status": region.status, "confidence": round(region.confidence, 3), "area": 0}
    names = ("x", "y", "left", "top", "width", "height")
    if not region:
        return row | dict.fromkeys(names, np.nan)
    moments = cv2.moments(region.mask.view(np.uint8))
    x, y = (region.box[k] + moments[name] / moments["m00"] for k, name in enumerate(("m10", "m01")))
    return row | {"area": int(moments["m00"])} | dict(zip(names, (x, y, *region.box), strict=True))
