"""Scoring a result, in memory or in files, against the user's own truth."""

import csv
import warnings
from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import ExifTags, Image

from mtlab.io import iter_masks
from mtlab.io.exchange import LEFT_OUT
from mtlab.io.files import existing_path, reading
from mtlab.io.mask_reading import ROI_SUFFIXES
from mtlab.io.masks import FRAME_NAME
from mtlab.io.numbering import Numbering, number_masks
from mtlab.measure.labels import LabelStream, Row
from mtlab.measure.scores import COLUMNS, score_rows
from mtlab.numerics.checks import InputError
from mtlab.runs.inputs import is_path
from mtlab.runs.record import NAME, input_places, read_record

if TYPE_CHECKING:
    import pandas as pd


def score(
    found: Any,
    truth: Any,
    *,
    textures: bool | None = None,
    match: bool = False,
    ignore: Any = None,
    numbered_from: int | None = None,
) -> "pd.DataFrame":
    """Compare a result with the truth, one frame at a time.

    Parameters
    ----------
    found, truth : array_like, (H, W) or (T, H, W), a result, a stream, a dict or a path
        Labels. Truth for only some frames is a dict by frame number, or a list with None for the
        rest. A path is a run's folder, or anything that `mtlab.io.iter_masks` reads. Pixels with a
        negative label, or with 255 in a palette file, are not scored.
    textures : bool, optional
        Whether the labels are classes: 0 is one of them, they are matched, and one map serves for
        all frames. By default true for a result of texture segmentation.
    match : bool
        Pair the labels anew in each frame, for the greatest total IoU. By default a true object
        keeps the found label of its own number or, if there is none, the first that covers it.
    ignore : int or array_like, (H, W), optional
        A label of the truth, or a mask, for further pixels that are not scored.
    numbered_from : int, optional
        The number that the clip's first frame has in the names of a folder of masks. It is needed
        where neither the names nor the clip tell, and the files may well count from 1.

    Returns
    -------
    pandas.DataFrame
        A row for each scored frame and object: ``frame``, ``object``, ``iou`` and ``boundary_f``
        (J and F of DAVIS), ``match`` (the found label that lies on the object) and ``switch``
        (whether that is another than before). For textures also the frame's ``ari``. A function
        in a sweep may return this table as it is.

    Examples
    --------
    >>> truth = np.zeros((2, 20, 30), int)
    >>> truth[:, 5:15, 5:15] = 1
    >>> score(np.roll(truth, 2, axis=2), {1: truth[1]})[["frame", "iou"]].round(3)
       frame    iou
    0      1  0.667
    """
    import pandas as pd

    rows = scored(found, truth, textures, match, ignore, numbered_from)
    return pd.DataFrame(rows, columns=None if rows else COLUMNS)


def scored(
    found: Any,
    truth: Any,
    textures: bool | None,
    match: bool,
    ignore: Any,
    numbered_from: int | None,
) -> list[Row]:
    """The rows of `score`. The command does without pandas, whose import would double its time."""
    clip = None
    if is_path(found):
        clip, first = _clip_of(path := existing_path(found)), None
        shape = _shape_of(truth) if path.suffix.lower() in ROI_SUFFIXES else None
        if _unclear(found) and _unclear(truth):  # two such folders are taken to count alike
            first = numbered_from = numbered_from or 0
        elif _unclear(found):
            first, numbered_from = numbered_from, None
        found, textures = _read(path, shape, textures, numbered_from=first)
    results = LabelStream(found, "the result")
    textures = results.textures if textures is None else textures
    if numbering := numbered_from is None and _unclear(truth, clip):
        # Names like DAVIS's mostly count from 0, and their frame 0 is often left out.
        if clip and 1 in numbering.files and not FRAME_NAME.fullmatch(numbering.files[1].name):
            raise numbering.unclear(1)
        numbered_from = 0  # which the scores will test
    if is_path(truth):
        path, options = existing_path(truth), {"clip": clip, "numbered_from": numbered_from}
        truth = _labelled(lambda: _read(path, results.shape, textures, **options)[0], path)
    elif numbered_from is not None:
        raise InputError("numbered_from is for truth in a folder of numbered masks")
    truths = LabelStream(truth, "the truth")
    return score_rows(results, truths, textures, match, ignore, may_count_from_1=bool(numbering))


def _unclear(labels: Any, clip: Path | None = None) -> Numbering | None:
    """The numbering of a folder of masks, if nothing tells whether it counts from 0 or from 1."""
    if not (is_path(labels) and (path := existing_path(labels)).is_dir()) or (path / NAME).exists():
        return None
    numbering = number_masks(path, clip, None)
    return None if numbering.is_sure else numbering


def _labelled(read: Callable[[], Any], path: Path) -> Any:
    """The truth, without its blank frames if those are the ones that nobody labelled.

    napari and CVAT save every frame. No object shows only for single frames, so if no two frames
    in a row are marked, the blank ones do not say that the object is gone.
    """
    if isinstance(frames := read(), np.ndarray) or (path / NAME).is_file():
        return frames
    marked: list[int] = []
    count, previous = 0, None
    for number, labels in frames:
        if labels.any():
            marked.append(number)
        if previous not in (None, number - 1) or marked[-2:] == [number - 1, number]:
            return read()  # it skips frames itself, or marks two in a row
        count, previous = count + 1, number
    if not 0 < len(marked) < count - 1:
        return read()
    warnings.warn(
        f"{path} marks {len(marked)} of its {count} frames; the blank ones are not scored",
        stacklevel=4,
    )
    return ((number, labels) for number, labels in read() if labels.any())


def _shape_of(truth: Any) -> tuple[int, ...] | None:
    """The size of the truth's frames, where it can be had without using up a stream."""
    if is_path(truth):
        first = 0 if _unclear(truth) else None
        truth = _read(existing_path(truth), None, None, numbered_from=first)[0]
    elif isinstance(truth, Iterator):
        return None
    return LabelStream(truth, "the truth").shape


def _clip_of(folder: Path) -> Path | None:
    """The clip of a run, if it is still there. The truth may be numbered like its pictures."""
    entry = (folder / NAME).is_file() and read_record(folder).get("inputs", {}).get("clip")
    return next(iter(input_places(entry, folder)), None) if entry else None


def _read(
    path: Path, shape: tuple[int, ...] | None, textures: bool | None, **options: Any
) -> tuple[Any, Any]:
    """The labels in a file, folder or run, and whether they are textures."""
    lone_label, is_track = 1, False
    if (path / NAME).is_file():
        if (command := read_record(path)["command"]) not in ("segment", "track"):
            raise InputError(f"{path} is not one clip's folder of mtlab segment or track")
        is_track = command == "track"
        textures = not is_track if textures is None else textures
        if is_track:
            lone_label = _lone_label(path / "track.csv")
        places = ("masks",) if is_track else ("labels.png", "labels")
        path = next((path / name for name in places if (path / name).exists()), path / places[0])
    has_void = not is_track and _has_void(path)

    def frames() -> Iterator[tuple[int, np.ndarray]]:
        for number, labels in iter_masks(path, shape=shape, objects=not textures, **options):
            if has_void and (void := labels == LEFT_OUT).any() and LEFT_OUT - 1 not in labels:
                yield number, np.where(void, np.int16(-1), labels)
            else:
                yield number, labels if lone_label == 1 else (labels > 0) * np.int32(lone_label)

    first = list(islice(stream := frames(), 2))
    is_picture = path.is_file() and [number for number, _ in first] == [0]
    return first[0][1] if is_picture else chain(first, stream), textures


def _lone_label(table: Path) -> int:
    """A lone object's masks are black and white, and only the table has its number."""
    with reading(table, "a table with the column 'object'"):
        lines = existing_path(table).read_text("utf-8-sig").lower().replace(" ", "").splitlines()
        dialect = csv.Sniffer().sniff(lines[0], ",;\t")  # a spreadsheet may have saved it again
        rows = csv.DictReader(lines, delimiter=dialect.delimiter)
        labels = {int(float(row["object"])) for row in rows if any(row.values())}
    return labels.pop() if len(labels) == 1 else 1


def _has_void(path: Path) -> bool:
    """Whether 255 is no label: in palette files, mtlab's and DAVIS's, and where a stack says so."""
    file = min(path.glob("[!.]*.png"), default=path) if path.is_dir() else path
    try:
        with Image.open(file, formats=["PNG", "TIFF"]) as picture:
            if picture.format == "TIFF":
                return "mtlab_left_out" in str(
                    picture.getexif().get(ExifTags.Base.ImageDescription)
                )
            return picture.mode == "P"
    except OSError:
        return False
