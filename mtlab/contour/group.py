"""Several objects in one clip: a follower for each, and each pixel given to one of them."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.following import Detection, Follower, Tracker
from mtlab.numerics.checks import InputError, check_mask
from mtlab.numerics.images import resize
from mtlab.numerics.threads import in_threads

MAX_OBJECTS = 64
Row = dict[str, Any]


class Group:
    """The objects of a label mask. Inside, they are numbered from 1 in their labels' order."""

    def __init__(
        self, frame: np.ndarray, mask: ArrayLike, method: Tracker, smoothness: float
    ) -> None:
        self._method, self._smoothness, self._frame = method, smoothness, frame
        self._labels = _object_labels(check_mask(mask, frame.shape))
        self._followers: dict[int, Follower] = {}
        self._confidences: dict[int, float] = {}
        self._owners = self.read(mask, "the mask")
        self.given = set(range(1, len(self._labels) + 1))
        self._restart()

    def read(self, mask: ArrayLike, name: str) -> np.ndarray:
        """A label mask as object numbers. For a lone object, any label means that object."""
        labels = check_mask(mask, self._frame.shape, name)
        owners = np.array(labels != 0, np.uint8, order="C")
        if len(self._labels) > 1:
            unknown = np.setdiff1d(labels[labels != 0], self._labels)
            if len(unknown):
                raise InputError(f"{name} has label {unknown[0]}, which the first mask lacks")
            owners *= (np.searchsorted(self._labels, labels) + 1).astype(np.uint8)
        return owners

    def has_seen(self, frame: np.ndarray) -> bool:
        """Whether ``frame`` repeats the last one, and no search for a lost object goes on."""
        same = all(np.array_equal(frame[rows], self._frame[rows]) for rows in np.s_[::32, :])
        return same and all(self._confidences.values())

    def advance(self, frame: np.ndarray, gap: float, correction: np.ndarray | None) -> None:
        """Find the objects in the next frame, which comes ``gap`` usual intervals later."""
        self._frame = frame
        self._owners = np.zeros_like(self._owners) if correction is None else correction.copy()
        self.given = set() if correction is None else set(np.unique(correction).tolist()) - {0}
        self._restart()
        if correction is not None and not self.given:
            self._confidences = dict.fromkeys(self._followers, 0.0)
            return
        numbers = [number for number in self._followers if number not in self.given]
        found = in_threads(lambda number: self._followers[number].find(frame, gap), numbers)
        detections = {number: each for number, each in zip(numbers, found, strict=True) if each}
        self._confidences |= dict.fromkeys(numbers, 0.0)
        self._share_out(detections)
        for number, detection in detections.items():
            owners = self._owners[detection.slices]
            taken = (owners != number) & (owners > 0) if len(self._labels) > 1 else None
            self._followers[number].accept(taken)
            self._confidences[number] = detection.confidence if (owners == number).any() else 0.0

    def mask(self) -> np.ndarray:
        """Bool for a lone object, and otherwise the labels that were given."""
        if len(self._labels) == 1:
            return self._owners > 0
        return np.insert(self._labels, 0, 0)[self._owners]

    def rows(self) -> Iterator[Row]:
        """Each object's status and measurements."""
        for number, label in enumerate(self._labels, 1):
            sizes = measure(self._owners == number)
            status = "given" if number in self.given else "tracked" if sizes["area"] else "lost"
            confidence = round(float(self._confidences[number]), 3)
            yield {"object": int(label), "status": status, "confidence": confidence, **sizes}

    def _restart(self) -> None:
        for number in sorted(self.given):
            region = self._owners == number
            self._followers[number] = self._method.follow(self._frame, region, self._smoothness)
            self._confidences[number] = 1.0

    def _share_out(self, detections: dict[int, Detection]) -> None:
        if len(self._labels) == 1:
            for detection in detections.values():
                self._owners[detection.slices] = detection.mask
            return
        best = np.where(self._owners > 0, np.float32(np.inf), np.float32(-np.inf))
        for number, (mask, _, slices, score) in detections.items():
            score = resize(score, mask.shape)
            wins = mask & (score > best[slices])
            best[slices][wins], self._owners[slices][wins] = score[wins], number


def _object_labels(mask: np.ndarray) -> np.ndarray:
    labels = np.unique(np.asarray(mask)[mask != 0])
    if not len(labels):
        raise InputError("the mask is empty: mark the object in the first frame")
    if len(labels) > MAX_OBJECTS:
        raise InputError(
            f"the mask has {len(labels)} labels, above the limit of {MAX_OBJECTS} objects; "
            "threshold a mask with soft edges first"
        )
    if labels.dtype.kind != "f":
        return labels
    if len(labels) > 1 and (labels % 1).any():
        raise InputError("the mask holds fractions: threshold it, or give objects whole labels")
    return np.ceil(np.abs(labels)).astype(int) if len(labels) == 1 else labels.astype(int)


def measure(region: np.ndarray) -> Row:
    """The area, centroid and bounding box of a mask; NaN where it is empty."""
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    names = ("x", "y", "left", "top", "width", "height")
    if not width:
        return {"area": 0, **dict.fromkeys(names, np.nan)}
    part = region[top : top + height, left : left + width]
    by_column, by_row = part.sum(axis=0), part.sum(axis=1)
    area = int(by_row.sum())
    x = left + float(by_column @ np.arange(width)) / area
    y = top + float(by_row @ np.arange(height)) / area
    return {"area": area, **dict(zip(names, (x, y, left, top, width, height), strict=True))}
