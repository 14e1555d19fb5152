"""What the user says of a clip: the first mask, corrections, and objects that are absent."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.following import Detection
from mtlab.contour.regions import Region, Regions
from mtlab.numerics.checks import check_mask, check_whole
from mtlab.numerics.errors import InputError

MAX_OBJECTS = 10_000
_WHITE = (255, 65535)  # the values of a black-and-white mask


class Prompt(NamedTuple):
    """All that is given for one frame."""

    regions: Regions
    absent: frozenset[int] = frozenset()
    empty: bool = False  # nothing is in view, but the objects may come back


class Prompts(dict[int, Prompt]):
    """Checked prompts by frame number. The arguments are those of `track_object`."""

    def __init__(
        self,
        shape: tuple[int, ...],
        mask: ArrayLike,
        at: int,
        corrections: Mapping[int, ArrayLike] | None,
        absent: Mapping[int, Iterable[int]] | None,
    ) -> None:
        if not isinstance(corrections, Mapping | None):
            raise InputError("corrections must be a dict of masks by frame number")
        if not isinstance(absent, Mapping | None):
            raise InputError("absent must be a dict of lists of labels by frame number")
        self.at = check_whole(at, "at")
        masks = {check_whole(k, "a corrected frame"): v for k, v in (corrections or {}).items()}
        labels = _labels(masks.pop(at, mask), shape, "the mask")
        self[at], self._dtype = Prompt(first := _regions(labels, "the mask")), labels.dtype
        if not first:
            raise InputError(f"the mask is empty: mark the object in frame {at}")
        _check_not_background(labels)
        for index, correction in masks.items():
            name = f"the correction of frame {index}"
            regions = _regions(labels := _labels(correction, shape, name), name)
            if len(first) == len(regions) == 1:
                (old,), (new,) = first, regions
                if labels.dtype == bool or new in _WHITE or (new == 1 and old in _WHITE):
                    regions = {old: regions[new]}
            self[index] = Prompt(regions, empty=not regions)
        self.labels = {label for prompt in self.values() for label in prompt.regions}
        for index, gone in (absent or {}).items():
            prompt = self.get(check_whole(index, "a frame in absent"), Prompt({}))
            listed = gone if isinstance(gone, Iterable) else [gone]
            numbers = frozenset(check_whole(label, "an absent object") for label in listed)
            if both := numbers & prompt.regions.keys():
                raise InputError(f"object {min(both)} is both marked and absent in frame {index}")
            self[index] = prompt._replace(absent=numbers)

    def check_length(self, count: int) -> None:
        """Refuse a prompt beyond a clip of ``count`` frames."""
        if (last := max(self)) >= count:
            what = "the mask" if last == self.at else "a correction"
            raise InputError(f"frame {last} has {what}, but the last frame is {count - 1}")

    def mask_type(self, find_new: bool) -> np.dtype:
        """Bool for a lone object; otherwise the first mask's type, if it holds every label."""
        if find_new:
            return np.dtype(np.int32)
        if len(self.labels) == 1:
            return np.dtype(bool)
        ends = min(self.labels), max(self.labels)
        return np.result_type(self._dtype, *map(np.min_scalar_type, ends))


def _labels(mask: ArrayLike, shape: tuple[int, ...], name: str) -> np.ndarray:
    labels = check_mask(mask, shape, name)
    if labels.dtype.kind == "f":
        if not (labels % 1).any():
            labels = labels.astype(int)
        elif len(np.unique(labels[labels != 0])) == 1:
            labels = labels != 0
        else:
            raise InputError(f"{name} holds fractions: threshold it, or give objects whole labels")
    if max(-int(labels.min()), int(labels.max())) >= 2**31:
        raise InputError(f"{name} has a label beyond {2**31 - 1:,}: number the objects from 1")
    return labels


def _regions(labels: np.ndarray, name: str) -> Regions:
    """Each label's region, in time that follows the objects' area and not their number."""
    rows, columns = np.nonzero(labels)
    values = labels[rows, columns]
    numbers, counts = np.unique(values, return_counts=True)
    if len(numbers) > MAX_OBJECTS:
        raise InputError(
            f"{name} has {len(numbers):,} labels, above the limit of {MAX_OBJECTS:,} objects"
        )
    regions, scattered = {}, 0
    groups = np.split(np.argsort(values, kind="stable"), np.cumsum(counts))
    for number, pixels in zip(numbers, groups, strict=False):
        y, x = rows[pixels], columns[pixels]
        slices = np.s_[y[0] : y[-1] + 1, x.min() : x.max() + 1]
        mask = labels[slices] == number
        regions[int(number)] = Region.of(Detection(mask, 1.0, slices), "given")
        pieces = cv2.connectedComponents(mask.view(np.uint8))[0] - 1
        scattered += pieces > 1 and len(pixels) < 4 * pieces
    if scattered > max(len(numbers) / 2, 3):
        raise InputError(
            f"{name} has {len(numbers)} labels, most of them scattered specks: "
            "threshold a mask with soft edges first"
        )
    return regions


def _check_not_background(labels: np.ndarray) -> None:
    border = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    usual = np.sort(border)[len(border) // 2]
    if usual and np.mean(border == usual) > 0.9 and not labels.all():
        raise InputError(
            "the mask marks the background: it covers the picture's border; "
            "invert it, or read it with mtlab.io.read_objects"
        )
