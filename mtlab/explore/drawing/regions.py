"""Masks, boxes and files of labels among an explorer's arguments."""

from collections.abc import Callable, Sequence
from os import PathLike, fspath
from typing import Any

import cv2
import numpy as np

from mtlab import scenes
from mtlab.contour import mask_from_box
from mtlab.explore.clips.source import Source
from mtlab.explore.drawing.strokes import Drawing
from mtlab.explore.panels import raster
from mtlab.io import read_mask, read_objects
from mtlab.numerics.checks import check_mask, check_numbers
from mtlab.runs.inputs import is_path

Region = str | PathLike[str] | Sequence[float] | np.ndarray | None


def read_labels(
    source: Source,
    given: Any,
    name: str,
    index: int = 0,
    read: Callable[..., np.ndarray] = read_mask,
) -> np.ndarray:
    """An array of labels at the loaded size, or a frame's from a file at the clip's own size."""
    if not is_path(given):
        return check_mask(given, source.shape, name)
    whole = source.scene.source_shape or source.shape
    labels = read(given, source.start + index, shape=whole, clip=source.origin)
    return raster.resized_labels(check_mask(labels, whole, fspath(given)), source.shape)


def read_region(source: Source, given: Region, name: str) -> Drawing | None:
    """A mask as for `read_labels`, or a box at the clip's own size."""
    if given is None:
        return None
    if is_box(given):
        return Drawing.of(scenes.read_region(source.scene, np.asarray(given).tolist()))
    return Drawing.of(read_labels(source, given, name, read=read_objects) != 0)


def read_object(source: Source, mask: Region, index: int = 0) -> Drawing | None:
    """As `read_region`, but a box is narrowed to its object, and the default is the scene's own."""
    if is_automatic(mask):
        own = None if index else source.scene.mask
        return None if own is None else Drawing.of(own, "scene.mask")
    region: Any = read_region(source, mask, "the mask")
    return (
        Drawing.of(object_in_box(source.frames[index], region.labels)) if is_box(mask) else region
    )


def is_automatic(given: Any) -> bool:
    """Whether a mask is left to the scene, or to the user's drawing."""
    return given is None or (isinstance(given, str) and given == "auto")


def is_box(given: Any) -> bool:
    """Whether a region is given as a row of numbers."""
    return not is_path(given) and check_numbers(given, "the region").ndim == 1


def object_in_box(frame: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The object inside the mask of a box."""
    return mask_from_box(frame, cv2.boundingRect(box.view(np.uint8)))
