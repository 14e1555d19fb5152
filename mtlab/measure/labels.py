"""Labels in any of the forms that users hold them in, as one stream of numbered frames."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, starmap
from os import PathLike
from typing import Any

import numpy as np

from mtlab.numerics.checks import InputError, check_numbers, check_whole, size_text
from mtlab.numerics.clip import Frame

Box = tuple[slice, slice]
Row = dict[str, Any]  # of a table


class LabelStream:
    """Yields (frame number, labels) in rising order, and can be read once.

    ``single`` is true for one map without a number, ``numbered`` for frames that came with their
    numbers, and ``textures`` for a result of texture segmentation.
    """

    def __init__(self, labels: Any, name: str) -> None:
        self.name, self.numbered = name, False
        if isinstance(labels, str | PathLike):
            raise InputError(f"{name} must be arrays; read files with mtlab.io.iter_masks")
        self._lone_label, self.textures = _lone_label(labels), hasattr(labels, "labels")
        if isinstance(labels, np.ma.MaskedArray):
            labels = np.ma.filled(labels.astype(np.promote_types(labels.dtype, np.int8)), -1)
        held = (getattr(labels, key, None) for key in ("masks", "labels", "mask"))  # by a result
        labels = next((each for each in held if each is not None), labels)
        if isinstance(labels, Mapping):
            labels = sorted(labels.items(), key=lambda item: check_whole(item[0], "a frame number"))
        if not isinstance(labels, Iterable) or getattr(labels, "ndim", 2) not in (2, 3):
            raise InputError(f"{name} must be (rows, columns) or (time, rows, columns)")
        items = iter(labels)
        if (first := next(items, ...)) is ...:
            raise InputError(f"{name} holds no frames")
        self.single = not _is_numbered(first) and np.ndim(first) == 1
        self.textures |= hasattr(first, "labels")
        _, picture = self._unpacked(0, labels if self.single else first)
        self.shape = np.shape(picture) if np.ndim(picture) == 2 else None  # of the first frame
        self.boolean = getattr(picture, "dtype", None) == np.bool_
        self._items: Iterable[Any] = [labels] if self.single else chain([first], items)

    def __iter__(self) -> Iterator[tuple[int, np.ndarray | None]]:
        """None stands for a frame without labels."""
        last, shape = -1, None
        for number, item in starmap(self._unpacked, enumerate(self._items)):
            last = check_whole(number, f"the next frame number of {self.name}", last + 1)
            if item is not None:
                item = whole_labels(item, f"frame {number} of {self.name}", self._lone_label)
                if item.shape != (shape := shape or item.shape):
                    sizes = f"{size_text(item.shape)}, but earlier ones are {size_text(shape)}"
                    raise InputError(f"frame {number} of {self.name} is {sizes}")
            yield last, item

    def only_map(self) -> np.ndarray:
        """The labels of a ``single`` map."""
        return next(labels for _, labels in self if labels is not None)

    def _unpacked(self, position: int, item: Any) -> tuple[int, Any]:
        if _is_numbered(item):
            self.numbered = True
            return item
        if isinstance(getattr(item, "index", None), int):  # a step of a solver's stream
            return item.index, step_labels(item)
        return position, item


def step_labels(step: Any) -> np.ndarray:
    """The integer labels of a step of `iter_tracking` or `iter_textures`."""
    if hasattr(step, "labels"):
        return step.labels
    return whole_labels(step.mask, "the mask", _lone_label(step))


def whole_labels(given: Any, name: str, true_label: int = 1) -> np.ndarray:
    """An (H, W) array of integers, in which True has become ``true_label``."""
    labels = check_numbers(given, name)
    if labels.ndim != 2:
        raise InputError(f"{name} must be (rows, columns), not {labels.shape}")
    if labels.dtype == bool:
        labels = labels.astype(np.min_scalar_type(true_label))
        if true_label != 1:
            labels *= true_label
    elif labels.dtype.kind == "f":
        if (labels % 1).any():
            raise InputError(f"{name} holds fractions; labels are whole numbers")
        labels = labels.astype(np.int64)
    return Frame(labels, given.time, given.calibration) if isinstance(given, Frame) else labels


def run_starts(labels: np.ndarray) -> np.ndarray:
    """The flat index at which each run begins: a stretch of a row that holds one label."""
    flat, starts = labels.ravel(), np.empty(labels.size, bool)
    np.not_equal(flat[1:], flat[:-1], out=starts[1:])
    starts[:: labels.shape[1]] = True
    return starts.nonzero()[0]


def bounding_boxes(
    labels: np.ndarray, lowest: int = 1, starts: np.ndarray | None = None
) -> dict[int, Box]:
    """The box of each label from ``lowest`` on, in rising order, found from the `run_starts`."""
    starts = run_starts(labels) if starts is None else starts
    values, ends = labels.take(starts), np.append(starts[1:], labels.size)
    kept = (values >= lowest).nonzero()[0]
    if not len(kept):
        return {}
    kept = kept[values[kept].argsort(kind="stable")]
    values, (rows, lefts) = values[kept], np.divmod(starts[kept], labels.shape[1])
    firsts = np.append(True, values[1:] != values[:-1]).nonzero()[0]
    columns = (
        values[firsts].astype(int),
        rows[firsts],
        np.maximum.reduceat(rows, firsts) + 1,
        np.minimum.reduceat(lefts, firsts),
        np.maximum.reduceat(ends[kept] - rows * labels.shape[1], firsts),
    )
    return {
        label: (slice(top, bottom), slice(left, right))
        for label, top, bottom, left, right in np.transpose(columns).tolist()
    }


def _is_numbered(item: Any) -> bool:
    return isinstance(item, tuple) and len(item) == 2 and np.ndim(item[1]) == 2


def _lone_label(result: Any) -> int:
    """A lone tracked object has boolean masks, and its number only in the result's rows."""
    rows = getattr(result, "rows", None)
    return rows[0]["object"] if rows else 1
