"""What the user has told the tracker: the first mask, corrections, and objects that are gone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from mtlab.explore.clips.source import Source
from mtlab.explore.drawing.regions import Region, is_automatic, is_box, read_labels, read_object
from mtlab.explore.drawing.strokes import Drawing, Edits
from mtlab.io import read_objects
from mtlab.numerics.checks import InputError, check_whole
from mtlab.runs.inputs import is_path

_WHITE = (255, 65535)  # the values of a black-and-white mask


@dataclass(frozen=True)
class Prompts:
    """``drawings`` by frame; that of ``at`` is the first mask. ``gone`` holds (frame, object)."""

    at: int = 0
    drawings: Mapping[int, Drawing] = field(default_factory=dict)
    gone: frozenset[tuple[int, int]] = frozenset()

    @classmethod
    def from_edits(cls, edits: Edits) -> Self:
        """The inverse of `edits`."""
        drawings = {int(name): each for name, each in edits.items() if name.isdecimal()}
        gone = frozenset((frame, label) for frame, label in edits.get("absent", ()))
        return cls(edits.get("at", 0), dict(sorted(drawings.items())), gone)

    @property
    def edits(self) -> Edits:
        """The form in which an explorer's history and its file of drawings hold prompts."""
        if not self.drawings:
            return {}
        drawings = {str(frame): each for frame, each in self.drawings.items()}
        return {"at": self.at, "absent": sorted(map(list, self.gone)), **drawings}

    @property
    def first(self) -> tuple[int, Drawing | None]:
        """The first mask, after its frame."""
        return self.at, self.drawings.get(self.at)

    def later_arguments(self) -> dict[str, Any]:
        """The corrections and absences, as keywords of `mtlab.track_object`."""
        corrections = {frame: each.labels for frame, each in self.corrections.items()}
        return {"corrections": corrections, "absent": self.absent}

    def code(self) -> tuple[list[str], list[str]]:
        """Lines that define the drawings, and the arguments that pass them to the tracker."""
        lines, arguments = [f"mask = {self.drawings[self.at].code}"], ["mask"]
        if self.corrections:
            entries = [f"    {index}: {each.code}," for index, each in self.corrections.items()]
            lines += ["corrections = {", *entries, "}"]
            arguments.append("corrections=corrections")
        numbers = {"at": self.at, "absent": self.absent}
        return lines, arguments + [f"{name}={each}" for name, each in numbers.items() if each]

    @property
    def corrections(self) -> dict[int, Drawing]:
        """The drawings other than the first mask."""
        return {frame: each for frame, each in self.drawings.items() if frame != self.at}

    @property
    def absent(self) -> dict[int, list[int]]:
        """The objects that are gone from a frame on, as `mtlab.track_object` takes them."""
        frames = sorted({frame for frame, _ in self.gone})
        return {frame: sorted(k for at, k in self.gone if at == frame) for frame in frames}

    @property
    def objects(self) -> set[int]:
        """The labels in any drawing."""
        return {label for drawing in self.drawings.values() for label in drawing.present}

    def absent_in(self, index: int) -> set[int]:
        """The objects that were said to be gone by a frame, and have not been drawn since."""
        return {
            label
            for since, label in self.gone
            if since <= index
            and not any(since < k <= index and label in d.present for k, d in self.drawings.items())
        }

    def with_object(self, index: int, label: int, region: np.ndarray, others: np.ndarray) -> Self:
        """These prompts with ``region`` as an object in a frame, beside the labels ``others``.

        An empty region says that the object is gone from that frame on.
        """
        labels = np.where(region, label, np.where(others == label, 0, others.astype(np.int32)))
        drawings = {k: each for k, each in self.drawings.items() if k != index}
        if labels.any():
            drawings[index] = Drawing.of(labels)
        at = self.at if self.at in drawings else min(drawings, default=0)
        gone = self.gone - {(index, label)}
        if not region.any() and index != self.at:
            gone |= {(index, label)}
        return replace(self, at=at, drawings=drawings, gone=frozenset(gone if drawings else ()))


def read_prompts(
    source: Source,
    mask: Region = None,
    at: int = 0,
    corrections: Mapping[int, Any] | None = None,
    absent: Mapping[int, Iterable[int]] | None = None,
) -> Prompts:
    """The prompts in an explorer's arguments."""
    if not all(isinstance(each, Mapping | None) for each in (corrections, absent)):
        raise InputError("corrections and absent must be dicts by frame number")
    at = check_whole(at, "at", 0, len(source.frames) - 1)
    if is_automatic(mask) or is_box(mask):
        first = read_object(source, mask, at)
    else:
        labels = read_labels(source, mask, "the mask", at, read_objects)
        first = Drawing.of(_object_labels(labels, "the mask"))
        if not first.present:
            raise InputError("the mask is empty: mark the objects in it, or draw them")
    if first is None:
        if corrections or absent:
            raise InputError("corrections need a first mask")
        return Prompts()
    drawings = {at: first}
    for frame, given in (corrections or {}).items():
        name = f"the correction of frame {check_whole(frame, 'a corrected frame')}"
        read = partial(read_objects, like=mask if is_path(mask) else first.labels)
        labels = read_labels(source, given, name, frame, read)
        drawings[int(frame)] = Drawing.of(_object_labels(labels, name, first.present))
    gone = {
        (check_whole(frame, "a frame in absent"), check_whole(label, "an absent object"))
        for frame, labels in (absent or {}).items()
        for label in np.ravel(list(labels) if isinstance(labels, Iterable) else labels)
    }
    return Prompts(at, drawings, frozenset(gone))


def _object_labels(mask: np.ndarray, name: str, lone: Iterable[int] = (1,)) -> np.ndarray:
    """A user's mask as whole labels. A black and white one marks the ``lone`` object."""
    values = np.unique(mask[mask != 0])
    is_whole = not (values % 1).any() and (values > 0).all()
    if len(values) == 1 and (mask.dtype == bool or values[0] in _WHITE or not is_whole):
        label, *others = lone
        return (mask != 0) * (1 if others else label)
    if not is_whole:
        raise InputError(f"{name} must hold 0 for the background and whole numbers for objects")
    return mask.astype(np.int64)
