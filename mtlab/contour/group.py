"""Several objects in one clip: a follower for each, and each pixel given to one of them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.features import resized
from mtlab.contour.following import Follower
from mtlab.contour.rematching import RematchingFollower
from mtlab.contour.sighting import Sighting
from mtlab.contour.table import Row, measure
from mtlab.numerics.checks import InputError, check_mask
from mtlab.numerics.threads import in_threads

MAX_OBJECTS = 64
FollowerType = type[Follower | RematchingFollower]


class Group:
    """The objects of a label mask. Inside, they are numbered from 1 in their labels' order."""

    def __init__(
        self, frame: np.ndarray, mask: ArrayLike, follower_type: FollowerType, smoothness: float
    ) -> None:
        self._follower_type, self._smoothness, self._frame = follower_type, smoothness, frame
        self._labels = _object_labels(check_mask(mask, frame.shape))
        self._followers: dict[int, Follower | RematchingFollower] = {}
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
        sightings = dict(zip(numbers, found, strict=True))
        self._share_out(sightings)
        for number, sighting in sightings.items():
            owners = self._owners[sighting.slices]
            taken = (owners != number) & (owners > 0) if len(self._labels) > 1 else None
            self._followers[number].accept(taken)
            self._confidences[number] = sighting.confidence if (owners == number).any() else 0.0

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
            self._followers[number] = self._follower_type(self._frame, region, self._smoothness)
            self._confidences[number] = 1.0

    def _share_out(self, sightings: dict[int, Sighting]) -> None:
        if len(self._labels) == 1:
            for sighting in sightings.values():
                self._owners[sighting.slices] = sighting.mask
            return
        best = np.where(self._owners > 0, np.float32(np.inf), np.float32(-np.inf))
        for number, (slices, mask, claim, _) in sightings.items():
            claim = resized(claim, mask.shape)
            wins = mask & (claim > best[slices])
            best[slices][wins], self._owners[slices][wins] = claim[wins], number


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
