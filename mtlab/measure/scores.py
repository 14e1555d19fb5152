"""Agreement between found and true labels, frame by frame. `mtlab.score` describes the table."""

import math
import sys
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from statistics import fmean
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from mtlab.measure.boundary import boundary_f
from mtlab.measure.labels import Box, LabelStream, Row, bounding_boxes, run_starts
from mtlab.numerics.checks import InputError, check_mask, check_whole, size_text
from mtlab.numerics.metrics import adjusted_rand_index

if TYPE_CHECKING:
    import pandas as pd

COLUMNS = ("frame", "object", "iou", "boundary_f", "match", "switch")
SAME_OBJECT = 0.5  # the IoU above which a found region is a true object; only one can be
_NEGLIGIBLE = 0.001  # a difference in IoU that the printed scores do not show

Overlaps = dict[tuple[int, Any], float]  # the IoU of each true and found label that meet


class _Pair(NamedTuple):
    number: int
    found: np.ndarray
    truth: np.ndarray
    earlier: np.ndarray | None = None  # the result of the frame before


def score_rows(
    results: LabelStream,
    truths: LabelStream,
    textures: bool,
    match: bool,
    ignore: Any,
    may_count_from_1: bool = False,
) -> list[Row]:
    """The rows of `mtlab.score`, for labels that have been opened.

    Truth that ``may_count_from_1`` is refused if it fits the result better one frame earlier.
    """
    scorer, rival = _Scorer(textures, match, ignore), _Scorer(textures, match, ignore)
    if truths.boolean:  # its one object counts also where it is hidden
        scorer.objects.add(1)
    rows, gains = [], []
    has_one_map = results.single or truths.single
    pairs = _with_one_map(results, truths, textures) if has_one_map else _by_number(results, truths)
    for number, found, truth, earlier in pairs:
        rows += (scored := list(scorer.rows(number, found, truth)))
        if may_count_from_1 and earlier is not None:
            gains.append(_mean_iou(rival.rows(number, earlier, truth)) - _mean_iou(scored))
    if gains and np.mean(gains) > _NEGLIGIBLE:
        raise InputError(
            f"the truth fits the result better one frame earlier (IoU {np.mean(gains):+.3f}), so "
            "its files may count from 1; say which with numbered_from= (--numbered-from) 1 or 0"
        )
    return rows


def _mean_iou(rows: Iterable[Row]) -> float:
    return fmean([row["iou"] for row in rows] or [1])


def by_object(rows: Iterable[Row]) -> list[Row]:
    """For each object, its number of frames, its mean scores and its identity switches."""
    groups = defaultdict(list)
    for row in rows:
        groups[row["object"]].append(row)
    return [
        {"object": label, "frames": len(own)}
        | {name: fmean(row[name] for row in own) for name in ("iou", "boundary_f")}
        | {"switches": sum(row["switch"] for row in own)}
        for label, own in sorted(groups.items())
    ]


def summarise(table: "pd.DataFrame | list[Row]") -> dict[str, float]:
    """One number for each score: means over each object's frames, then over the objects."""
    rows = table if isinstance(table, list) else table.to_dict("records")
    objects = by_object(rows)
    means = {
        name: fmean([each[name] for each in objects] or [math.nan])
        for name in ("iou", "boundary_f")
    }
    if aris := {row["frame"]: row["ari"] for row in rows if "ari" in row}:
        means["ari"] = fmean(aris.values())
    return means | {"switches": sum(each["switches"] for each in objects)}


class _Scorer:
    """Scores frames in order, and remembers which found label goes with each true object."""

    def __init__(self, textures: bool, match: bool, ignore: Any) -> None:
        self.textures, self._rematch, self._ignore = textures, match or textures, ignore
        self._first_label = 0 if textures else 1
        self._partners: dict[int, int] = {}
        self._last_match: dict[int, int] = {}
        self.objects: set[int] = set()

    def rows(self, number: int, found: np.ndarray, truth: np.ndarray) -> Iterator[Row]:
        if found.shape != truth.shape:
            sizes = f"{size_text(truth.shape)} but the result is {size_text(found.shape)}"
            raise InputError(f"frame {number} of the truth is {sizes}")
        found, truth = self._without_void(np.asarray(found), np.asarray(truth))
        true_starts, starts = run_starts(truth), run_starts(found)
        true_boxes = bounding_boxes(truth, self._first_label, true_starts)
        found_boxes = bounding_boxes(found, self._first_label, starts)
        overlaps, ari = self._compare(found, truth, np.sort(np.append(true_starts, starts)))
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
            regions = found[around] == label, truth[around] == true
            match = label if self.textures else matches.get(true)
            yield {
                "frame": number,
                "object": true,
                "iou": overlaps.get((true, label), 0.0) if boxes else 1.0,
                "boundary_f": boundary_f(*regions, truth.shape),
                "match": math.nan if match is None else match,
                "switch": match is not None and self._last_match.get(true, match) != match,
            } | ({"ari": ari} if self.textures else {})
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
        return np.where(void, np.int8(-1), found), np.where(void, np.int8(-1), truth)

    def _compare(
        self, found: np.ndarray, truth: np.ndarray, starts: np.ndarray
    ) -> tuple[Overlaps, float]:
        """The overlaps, and for textures the adjusted Rand index, from the runs of both maps."""
        lengths = np.append(starts[1:], truth.size) - starts
        scored = (lengths > 0) & (truth.take(starts) >= 0)
        true_labels, labels = (each.take(starts[scored]).astype(int) for each in (truth, found))
        lengths = lengths[scored]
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
    """The box around all of them, with a margin of one pixel."""
    rows, columns = (
        slice(max(min(s.start for s in sides) - 1, 0), max(s.stop for s in sides) + 1)
        for sides in zip(*boxes or [np.s_[0:0, 0:0]], strict=True)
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


def _with_one_map(results: LabelStream, truths: LabelStream, textures: bool) -> Iterator[_Pair]:
    """The frames of one side, each with the single map of the other."""
    one, many = (truths, results) if truths.single else (results, truths)
    fixed = one.only_map()
    for count, (number, labels) in enumerate(many):
        if count and not textures:
            raise InputError(
                f"{one.name} is one picture, but {many.name} has several frames; "
                "give it a frame number, as {40: mask} or as a folder with 00040.png"
            )
        if labels is not None:
            yield _Pair(number, labels, fixed) if one is truths else _Pair(number, fixed, labels)


def _by_number(results: LabelStream, truths: LabelStream) -> Iterator[_Pair]:
    """The frames that both sides have."""
    found, reached, missed, scored = iter(results), 0, 0, 0
    at, labels, earlier, first = -1, None, None, None
    for number, truth in truths:
        first = number if first is None else first
        while at < number:
            earlier = labels if at == number - 1 else None
            at, labels = next(found, (sys.maxsize, None))
            reached += labels is not None
        if truth is not None and at == number and labels is not None:
            scored += 1
            yield _Pair(number, labels, truth, earlier)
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
            "number the truth from 0, or give numbered_from=1 (--numbered-from 1) for a folder"
        )
    if missed:
        note = f"only {scored} of the truth's {missed + scored} frames are in the result"
        warnings.warn(note, stacklevel=2)
