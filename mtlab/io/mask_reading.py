"""Reading masks: pictures, label stacks, folders and ImageJ's ROIs."""

import os
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from mtlab.io.arrays import ARRAY_SUFFIXES, ArrayFile
from mtlab.io.clips import open_source
from mtlab.io.files import PathLike, existing_path
from mtlab.io.labelling import APART, Labels, labels_of
from mtlab.io.masks import PALETTE
from mtlab.io.numbering import number_masks
from mtlab.io.pictures import is_tiff, read_picture
from mtlab.io.source import Choice, Picture
from mtlab.numerics.checks import InputError, check_whole
from mtlab.numerics.clip import Frame
from mtlab.numerics.threads import map_ahead

Shape = tuple[int, ...] | None

ROI_SUFFIXES = (".roi", ".zip")
_WHITE = [[255, 255, 255]]
_UNDECIDED = [[224, 224, 192]]  # the last colour in the palette of Pascal VOC and DAVIS


def read_mask(
    path: PathLike, frame: int | None = None, *, shape: Shape = None, clip: PathLike | None = None
) -> np.ndarray:
    """Read a mask as labels, however it was saved.

    Palette indices and grey values are kept, but a black and white mask gives 0 and 1. Colours are
    numbered from 1 in the order red, yellow, green, cyan, blue, magenta, on a transparent, black
    or white background. Soft edges and JPEG's noise go to the nearest painted colour.

    Parameters
    ----------
    path : str or Path
        A picture, a .npy file, a label stack, a folder of masks, or ImageJ's ROIs (.roi or .zip).
    frame : int, optional
        The frame whose mask to take, counted from 0; by default the first that has one. A single
        picture serves for any frame.
    shape : tuple, optional
        The rows and columns of a frame, which ROIs do not tell.
    clip : str or Path, optional
        The clip. If both are folders, a mask goes with the frame whose name has its number.

    Returns
    -------
    ndarray of unsigned integers, (H, W)
        0 is the background.

    Examples
    --------
    >>> from mtlab import write_mask
    >>> write_mask("corner.png", np.array([[True, False, False], [False, False, False]]))
    >>> read_mask("corner.png").tolist()
    [[1, 0, 0], [0, 0, 0]]
    """
    file = existing_path(path)
    return _compact(labels_of(_picture(file, frame, shape, clip), str(file)).values)


def read_objects(
    path: PathLike,
    frame: int | None = None,
    *,
    shape: Shape = None,
    clip: PathLike | None = None,
    like: PathLike | ArrayLike | None = None,
) -> np.ndarray:
    """Read a mask of objects, as ``mtlab track`` does.

    White that holds over two thirds of the border is the background, and so is the lowest label of
    a mask without 0, such as ilastik's 1. For `read_mask` white always marks, since what is to be
    left out may surround a dish. The undecided rim of Pascal VOC and DAVIS masks is no object.

    Parameters
    ----------
    path, frame, shape, clip
        As for `read_mask`.
    like : str, Path or array_like, optional
        For a correction, the first mask. Painted objects get the numbers that they have there.
        Further colours beside all the old ones are new objects. Other colours in place of old ones
        are taken in order, if each lies nearest to that object's first place.

    Returns
    -------
    ndarray of unsigned integers, (H, W)

    Raises
    ------
    InputError
        If it is unclear which object of ``like`` a colour stands for.
    """
    file = existing_path(path)
    picture = _picture(file, frame, shape, clip)
    if picture.palette is not None and picture.palette[255:256, :3].tolist() == _UNDECIDED:
        picture = replace(picture, pixels=picture.pixels * (picture.pixels != 255))
    labels = labels_of(picture, str(file), white_page=True)
    if like is None or labels.paints is None:
        return _compact(labels.values)
    if isinstance(like, str | os.PathLike):
        picture = _picture(existing_path(like), None, labels.values.shape)
        first = labels_of(picture, str(like), white_page=True)
        if first.paints is None and picture.palette is not None:
            first = Labels(first.values, picture.palette[1:, :3])
    else:
        first = Labels(np.asarray(like))
    return _compact(_numbered_like(labels, first, file)[labels.values])


def iter_masks(
    path: PathLike,
    *,
    shape: Shape = None,
    clip: PathLike | None = None,
    objects: bool = False,
    numbered_from: int | None = None,
) -> Iterator[tuple[int, Frame]]:
    """Stream the masks of a label stack, a folder or a set of ROIs, which may skip frames.

    Parameters
    ----------
    path, shape, clip
        As for `read_mask`.
    objects : bool
        Take a white page for the background, as `read_objects` does.
    numbered_from : int, optional
        The number that the clip's first frame has in the names of a folder of masks. It is needed
        where neither the files nor the clip tell.

    Yields
    ------
    frame : int
        Counted from 0, and rising. In a folder it follows from the number in the file's name.
    labels : Frame, (H, W)
        With the stack's ``time`` and ``calibration``. A colour has one label throughout.

    Examples
    --------
    >>> from mtlab import write_masks
    >>> write_masks("two.tif", np.ones((2, 4, 6), int), start=7)
    >>> [(frame, int(labels.sum())) for frame, labels in iter_masks("two.tif")]
    [(7, 24), (8, 24)]
    """
    if (file := existing_path(path)).is_dir():
        pictures = _folder_pictures(file, clip, numbered_from)
    elif numbered_from is None:
        pictures = _pictures(file, None, shape)
    else:
        raise InputError(f"numbered_from is for a folder of numbered masks, not for {file}")
    seen = np.empty((0, 3), int)  # the colours so far, in the order of their labels
    white = None  # the label of grey 255, once it has stood beside other greys
    for frame, picture in pictures:
        values, paints = labels_of(picture, str(file), white_page=objects)
        # Grey 255 is read as 1 when alone and as 255 among other greys. The first reading holds.
        if paints is None and values.max() == 255 and not picture.is_labels:
            white = white or (1 if np.array_equal(seen, _WHITE) and 1 not in values else 255)
            values = np.where(values == 255, white, values)
        elif white == 255 and paints is not None and np.array_equal(paints, _WHITE):
            values = (values > 0) * np.uint8(255)
        elif paints is not None and not np.array_equal(paints, seen[: len(paints)]):
            numbers = _same_colours(paints, seen)
            new = numbers == 0
            numbers[new] = len(seen) + 1 + np.arange(new.sum())
            seen, values = np.vstack([seen, paints[new]]), np.append(0, numbers)[values]
        yield frame, Frame(_compact(values), picture.time, picture.calibration)


def _picture(file: Path, frame: int | None, shape: Shape, clip: PathLike | None = None) -> Picture:
    """The mask of ``frame``, or the first one if that is None."""
    wanted = None if frame is None else check_whole(frame, "frame")
    if file.is_dir():
        numbering = number_masks(file, clip, None)
        first = min(numbering.files)
        if wanted is not None and not numbering.is_sure and wanted + 1 in numbering.files:
            raise numbering.unclear(wanted + 1, f"give the one file that is for frame {wanted}")
        if mask := numbering.files.get(first if wanted is None else wanted):
            return _only_picture(mask)
    else:
        for _, picture in _pictures(file, wanted, shape):
            return picture
        if not (earliest := next(_pictures(file, None, shape), None)):
            raise InputError(f"{file} holds no mask")
        first = earliest[0]
    raise InputError(f"{file} holds no mask for frame {frame}; its first is for frame {first}")


def _folder_pictures(
    folder: Path, clip: PathLike | None, numbered_from: int | None
) -> Iterator[tuple[int, Picture]]:
    numbering = number_masks(folder, clip, numbered_from)
    if not numbering.is_sure:
        raise numbering.unclear(min(numbering.files))
    return map_ahead(lambda each: (each[0], _only_picture(each[1])), list(numbering.files.items()))


def _pictures(file: Path, only: int | None, shape: Shape) -> Iterator[tuple[int, Picture]]:
    """Each frame's number and picture; or that of the frame ``only``, if the file has it."""
    if file.suffix.lower() in ROI_SUFFIXES:
        from mtlab.io.rois import read_rois

        yield from read_rois(file, only, shape)
    elif file.suffix.lower() in (".json", ".txt", ".csv", ".xml"):
        raise InputError(f"{file} is not read as labels; give pictures, a label stack or ROIs")
    else:
        is_array = file.suffix.lower() in ARRAY_SUFFIXES
        source = ArrayFile(file, "labels") if is_array else open_source(file, Choice())
        # A label stack may state its first frame, and a lone picture serves for any frame.
        first = getattr(getattr(source, "metadata", None), "first_frame", None) or 0
        start = 0 if only is None or source.count(2) == 1 else only - first
        if start >= 0:
            pictures = source.pictures(start, None if only is None else start + 1)
            yield from enumerate(map(_marked_if_own, pictures), first + start)


def _only_picture(file: Path) -> Picture:
    if not is_tiff(file):
        return _marked_if_own(read_picture(file))
    pictures = list(islice(_pictures(file, None, None), 2))
    if len(pictures) != 1:
        raise InputError(f"{file} is a stack, but a folder must hold one mask a file")
    return pictures[0][1]


def _marked_if_own(picture: Picture) -> Picture:
    is_own = picture.palette is not None and picture.palette[:, :3].tobytes() == PALETTE
    return replace(picture, is_labels=True) if is_own else picture


def _compact(labels: np.ndarray) -> np.ndarray:
    return np.array(labels, np.min_scalar_type(int(labels.max())), order="C")


def _same_colours(paints: np.ndarray, known: np.ndarray) -> np.ndarray:
    """For each paint, the place from 1 of the known colour that it is, or 0."""
    if not (len(known) and len(paints)):
        return np.zeros(len(paints), int)
    distances = np.abs(paints[:, None].astype(int) - known).max(axis=2)
    nearest = distances.argmin(axis=1)
    is_mutual = distances.argmin(axis=0)[nearest] == np.arange(len(paints))
    return (nearest + 1) * (is_mutual & (distances.min(axis=1) < APART))


def _numbered_like(painted: Labels, first: Labels, file: Path) -> np.ndarray:
    """The number in ``first`` of each label of ``painted``, from the background on."""
    paints, objects = np.asarray(painted.paints), np.unique(first.values[first.values > 0])
    numbers, objects = np.zeros(len(paints), int), objects.astype(int)
    if first.paints is not None:
        numbers = np.append(0, objects)[_same_colours(paints, first.paints[objects - 1])]
    unknown, missing = np.flatnonzero(numbers == 0), np.setdiff1d(objects, numbers)
    if not len(missing):  # every object is there in its colour, so other colours are new objects
        numbers[unknown] = objects.max(initial=0) + 1 + np.arange(len(unknown))
    elif len(unknown):
        # The order of the colours is trusted only where the objects' places bear it out.
        here, there = _centres(painted.values, unknown + 1), _centres(first.values, missing)
        nearest = np.linalg.norm(here[:, None] - there, axis=2).argmin(axis=1)
        is_plain = len(paints) == 1 and np.ptp(paints) < APART  # black and white says "label 1"
        in_order = np.array_equal(nearest, np.arange(len(unknown)))
        if not (in_order and (len(unknown) == len(missing) or is_plain)):
            raise InputError(
                f"{file} has colours that the first mask lacks, so it is unclear which object is "
                "which; paint each in its first colour, or save their numbers as a label image"
            )
        numbers[unknown] = missing[nearest]
    return np.append(0, numbers)


def _centres(labels: np.ndarray, which: np.ndarray) -> np.ndarray:
    return np.array([np.argwhere(labels == label).mean(axis=0) for label in which])
