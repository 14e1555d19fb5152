"""Agreement between found and true labels, frame by frame. `mtlab.score` describes the table."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from mtlab.measure.boundary import boundary_f
from mtlab.measure.labels import Box, LabelStream, bounding_boxes, marked_box, run_starts
from mtlab.numerics.checks import InputError, check_mask, check_whole, size_text
from mtlab.numerics.metrics import adjusted_rand_index

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("frame", "object", "iou", "boundary_f", "match", "switch")
SAME_OBJECT = 0.5  # the IoU above which a found region is a true object; only one can be

Overlaps = dict[tuple[int, Any], float]  # the IoU of each true and found label that meet


def score_labels(
    results: LabelStream, truths: LabelStream, textures: bool, match: bool, ignore: Any
) -> "pd.DataFrame":
    """`mtlab.score` for labels that have been opened."""
    import pandas as pd

    scorer = _Scorer(textures, match, ignore)
    if truths.boolean:  # its one object counts also where it is hidden
        scorer.objects.add(1)
    rows = [row for each in _pairs(results, truths, textures) for row in scorer.rows(*each)]
    return pd.DataFrame(rows, columns=[*COLUMNS, *["ari"] * textures])


def summarise(table: "pd.DataFrame") -> dict[str, float]:
    """One number for each score: means over each object's frames, then over the objects."""
    means = table.groupby("object")[["iou", "boundary_f"]].mean().mean().to_dict()
    if "ari" in table:
        means["ari"] = float(table.groupby("frame")["ari"].first().mean())
    return means | {"switches": int(table["switch"].sum())}


class _Scorer:
    """Scores frames in order, and remembers which found label goes with each true object."""

    def __init__(self, textures: bool, match: bool, ignore: Any) -> None:
        self.textures, self._rematch, self._ignore = textures, match or textures, ignore
        self._first_label = 0 if textures else 1
        self._partners: dict[int, int] = {}
        self._last_match: dict[int, int] = {}
        self.objects: set[int] = set()

    def rows(self, number: int, found: np.ndarray, truth: np.ndarray) -> Iterator[dict[str, Any]]:
        if found.shape != truth.shape:
            sizes = f"{size_text(truth.shape)} but the result is {size_text(found.shape)}"
            raise InputError(f"frame {number} of the truth is {sizes}")
        found, truth = self._without_void(np.asarray(found), np.asarray(truth))
        shape = truth.shape
        if not self.textures:  # most of a frame is background
            around = _around([marked_box(found), marked_box(truth)])
            found, truth = found[around], truth[around]
        true_boxes, found_boxes = (
            {k: box for k, box in bounding_boxes(labels).items() if k >= self._first_label}
            for labels in (truth, found)
        )
        overlaps, ari = self._compare(found, truth)
        self.objects |= set(true_boxes)
        self._pair(overlaps, set(found_boxes))
        partners: dict[int, Any] = {
            k: self._partners.get(k) for k in (true_boxes if self.textures else self.objects)
        }
        if not self.textures:  # a found object that the truth lacks counts against the result
            partners |= {k: k for k in found_boxes.keys() - {*partners, *partners.values()}}
        matches = {true: label for (true, label), iou in overlaps.items() if iou > SAME_OBJECT}
        for true, label in sorted(partners.items()):
            boxes = [box for box in (true_boxes.get(true), found_boxes.get(label)) if box]
            around = _around(boxes)
            match = label if self.textures else matches.get(true)
            yield {
                "frame": number,
                "object": true,
                "iou": overlaps.get((true, label), 0.0) if boxes else 1.0,
                "boundary_f": boundary_f(found[around] == label, truth[around] == true, shape),
                "match": math.nan if match is None else match,
                "switch": match is not None and self._last_match.get(true, match) != match,
                "ari": ari,
            }
            if match is not None:
                self._last_match[true] = match

    def _without_void(self, found: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both maps, with -1 at each pixel that is not scored."""
        if self._ignore is None and found.dtype.kind == truth.dtype.kind == "u":
            return found, truth
        void = (truth < 0) | (found < 0)
        if np.ndim(self._ignore):
            void |= check_mask(self._ignore, truth.shape, "ignore") != 0
        elif self._ignore is not None:
            void |= truth == check_whole(self._ignore, "ignore")
        if not void.any():
            return found, truth
        signed = (np.promote_types(labels.dtype, np.int8) for labels in (found, truth))
        found, truth = (
            each.astype(kind) for each, kind in zip((found, truth), signed, strict=True)
        )
        found[void] = truth[void] = -1
        return found, truth

    def _compare(self, found: np.ndarray, truth: np.ndarray) -> tuple[Overlaps, float]:
        """The overlaps, and for textures the adjusted Rand index."""
        starts = run_starts(found, truth)
        runs = np.array(
            [truth.flat[starts], found.flat[starts], np.diff(starts, append=truth.size)]
        )
        true_labels, labels, lengths = runs[:, runs[0] >= 0].astype(np.int64)
        base = int(labels.max(initial=0)) + 1
        codes, index = np.unique(true_labels * base + labels, return_inverse=True)
        cells = {
            divmod(code, base): size
            for code, size in zip(codes.tolist(), np.bincount(index, lengths).tolist(), strict=True)
        }
        true_areas, areas = Counter[int](), Counter[int]()
        for (true, label), size in cells.items():
            true_areas[true] += size
            areas[label] += size
        overlaps = {
            (true, label): size / (true_areas[true] + areas[label] - size)
            for (true, label), size in cells.items()
            if min(true, label) >= self._first_label
        }
        if not (self.textures and cells):
            return overlaps, math.nan
        return overlaps, adjusted_rand_index(labels, true_labels, weights=lengths)

    def _pair(self, overlaps: Overlaps, labels: set[int]) -> None:
        if self._rematch:
            self._partners = _best_matching(overlaps)
            return
        # An object goes with its own number, or else with the first unclaimed label to touch it.
        unclaimed = labels - set(self._partners.values())
        self._partners |= {k: k for k in (self.objects & unclaimed) - self._partners.keys()}
        for true, label in sorted(overlaps, key=lambda pair: -overlaps[pair]):
            if true not in self._partners and label not in self._partners.values():
                self._partners[true] = label


def _around(boxes: list[Box]) -> Box:
    """The box around all those that hold something, with a margin of one pixel."""
    full = [box for box in boxes if box[0].stop] or [np.s_[0:0, 0:0]]
    rows, columns = (
        slice(max(min(s.start for s in sides) - 1, 0), max(s.stop for s in sides) + 1)
        for sides in zip(*full, strict=True)
    )
    return rows, columns


def _best_matching(overlaps: Overlaps) -> dict[int, int]:
    """The found label of each true one, so that the sum of the IoUs is greatest."""
    if not overlaps:
        return {}
    from scipy.optimize import linear_sum_assignment

    (trues, rows), (labels, columns) = (
        np.unique(side, return_inverse=True) for side in np.transpose(list(overlaps))
    )
    table = np.zeros((len(trues), len(labels)))
    table[rows, columns] = list(overlaps.values())
    pairs = zip(*linear_sum_assignment(table, maximize=True), strict=True)
    return {int(trues[row]): int(labels[column]) for row, column in pairs if table[row, column]}


def _pairs(
    results: LabelStream, truths: LabelStream, textures: bool
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """The number, the result and the truth of each frame that has both."""
    if results.single or truths.single:
        one, many = (truths, results) if truths.single else (results, truths)
        ((_, fixed),) = one
        assert fixed is not None
        for count, (number, labels) in enumerate(many):
            if count and not textures:
                raise InputError(
                    f"{one.name} is one picture, but {many.name} has several frames; "
                    "give it a frame number, as {40: mask} or as a folder with 00040.png"
                )
            if labels is not None:
                yield (number, labels, fixed) if one is truths else (number, fixed, labels)
        return
    found, reached, missed, scored = iter(results), 0, 0, 0
    at, labels, first = -1, None, None
    for number, truth in truths:
        first = number if first is None else first
        while at < number:
            at, labels = next(found, (2**62, None))
            reached += labels is not None
        if truth is not None and at == number and labels is not None:
            scored += 1
            yield number, labels, truth
        elif truth is not None:
            missed += 1
    if not (results.numbered or truths.numbered) and (at != number or next(found, None)):
        raise InputError(
            "the result and the truth differ in their number of frames; "
            "give truth for some frames as a dict by frame number"
        )
    if not scored:
        raise InputError("the result and the truth have no frame in common")
    if first == 1 and missed == 1 and reached == number == scored + 1:
        raise InputError(
            f"the truth has frames 1 to {number}, and the result 0 to {number - 1}; "
            "number the truth from 0"
        )
    if missed:
        note = f"only {scored} of the truth's {missed + scored} frames are in the result"
        warnings.warn(note, stacklevel=2)
