"""ImageJ's regions of interest. Their coordinates are those of the pixels' corners."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from roifile import ROI_TYPE, ImagejRoi

from mtlab.io.files import reading
from mtlab.io.source import Picture
from mtlab.numerics.checks import InputError, check_frame_size, size_text
from mtlab.numerics.images import resize

_LINES = (ROI_TYPE.LINE, ROI_TYPE.POLYLINE, ROI_TYPE.FREELINE, ROI_TYPE.ANGLE)
_MOVE, _LINE, _CLOSE = 0, 1, 4  # the steps of a composite ROI's path


def outline_roi(mask: np.ndarray, left: int, top: int, frame: int, label: int) -> ImagejRoi:
    """The ROI of exactly the pixels of ``mask``, whose corner is at ``left`` and ``top``."""
    # A contour runs through pixel centres. At twice the size, those round to the corners.
    large = resize(mask.view(np.uint8), (2 * len(mask), 2 * mask.shape[1]), nearest=True)
    rings = []
    for contour in cv2.findContours(large, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        ring = (contour[:, 0] + 1) // 2
        rings.append(ring[(ring != np.concatenate([ring[-1:], ring[:-1]])).any(axis=1)])
    if len(rings) == 1 and len(rings[0]) < 2**15:
        roi = ImagejRoi(roitype=ROI_TYPE.TRACED, n_coordinates=len(rings[0]))
        roi.integer_coordinates = rings[0]
    else:  # with holes or in parts
        steps = [
            np.append(np.column_stack([[_MOVE] + [_LINE] * (len(ring) - 1), ring]), _CLOSE)
            for ring in (each + np.array([left, top]) for each in rings)
        ]
        roi = ImagejRoi(roitype=ROI_TYPE.RECT)
        roi.multi_coordinates = np.concatenate(steps).astype(np.float32)
        roi.shape_roi_size = len(roi.multi_coordinates)
    roi.left, roi.top, roi.right, roi.bottom = left, top, left + mask.shape[1], top + len(mask)
    # ImageJ finds the frame by its position in a hyperstack, and by this form of name in a stack.
    roi.name = f"{frame + 1:05d}-{label:05d}-object"
    roi.position = roi.t_position = frame + 1
    return roi


def read_rois(
    path: Path, only: int | None, shape: tuple[int, ...] | None
) -> Iterator[tuple[int, Picture]]:
    """The labels of each frame that has ROIs, or of the frame ``only``."""
    with reading(path, "ImageJ's ROIs"):
        if path.suffix.lower() == ".roi":
            rois = [ImagejRoi.frombytes(path.read_bytes())]
        else:
            with zipfile.ZipFile(path) as archive:
                names = (n for n in archive.namelist() if re.search(r"(^|/)[^./][^/]*\.roi$", n))
                rois = [ImagejRoi.frombytes(archive.read(name)) for name in names]
    if not rois:
        raise InputError(
            f"{path} holds no ROIs; if it holds masks, unpack it and give their folder"
        )
    if shape is None:
        raise InputError(f"{path} holds ROIs, which do not tell the frames' size; give shape=")
    check_frame_size(shape[0], shape[1], "shape")
    by_frame: dict[int, list[ImagejRoi]] = defaultdict(list)
    everywhere: list[ImagejRoi] = []
    for roi in rois:
        named = re.fullmatch(r"(\d{4,6})-\d{4,6}-\d{4,6}(-\d+)?", roi.name)  # slice, y and x
        position = roi.t_position or roi.position or roi.z_position or (named and int(named[1]))
        (by_frame[position - 1] if position else everywhere).append(roi)
    frames = sorted(by_frame) or [only or 0]
    for frame in frames if only is None else [only] * bool(only in frames or everywhere):
        labels = _labels(everywhere + by_frame[frame], (shape[0], shape[1]), path)
        yield frame, Picture(labels, is_labels=True)


def _labels(rois: list[ImagejRoi], shape: tuple[int, int], path: Path) -> np.ndarray:
    """ROIs that mtlab named keep their labels, and the others get the free ones in their order."""
    named = [re.fullmatch(r"\d+-(\d{5})-object", roi.name) for roi in rois]
    taken = {int(match[1]) for match in named if match}
    free = (label for label in range(1, len(rois) + 1) if label not in taken)
    labels = np.zeros(shape, np.int32)
    for roi, match in zip(rois, named, strict=True):
        label = int(match[1]) if match else next(free)
        with reading(path, "ImageJ's ROIs"):
            rings = _rings(roi)
        corners = np.concatenate(rings)
        if (corners.min(axis=0) >= shape[::-1]).any() or (corners.max(axis=0) < 0).any():
            raise InputError(f"{path} has a ROI outside the picture of {size_text(shape)}")
        if roi.roitype in _LINES:
            width = max(round(roi.float_stroke_width or roi.stroke_width), 1)
            cv2.polylines(labels, [corners.astype(np.int32)], False, (label,), width)
        elif roi.roitype == ROI_TYPE.POINT:
            for x, y in corners.astype(int).tolist():
                cv2.circle(labels, (x, y), 0, (label,))
        else:
            _fill(labels, rings, label)
    return labels


def _rings(roi: ImagejRoi) -> list[np.ndarray]:
    is_oval = roi.roitype == ROI_TYPE.OVAL
    if is_oval or roi.rounded_rect_arc_size:  # roifile draws these only roughly
        size = np.array([roi.right - roi.left, roi.bottom - roi.top])
        arcs = size if is_oval else np.minimum(size, roi.rounded_rect_arc_size)
        angles = (np.arange(720)[:, None] + 0.5) * np.pi / 360
        circle = np.hstack([np.cos(angles), np.sin(angles)])
        return [(roi.left, roi.top) + (size + circle * arcs + np.sign(circle) * (size - arcs)) / 2]
    return [np.asarray(ring, float) for ring in roi.coordinates(multi=True)]


def _fill(labels: np.ndarray, rings: list[np.ndarray], label: int) -> None:
    """Label the pixels whose centres lie inside an odd number of rings."""
    starts, ends = np.concatenate(rings), np.concatenate([np.roll(r, 1, axis=0) for r in rings])
    first, last = np.sort(np.floor([starts[:, 1] + 0.5, ends[:, 1] + 0.5]), axis=0)
    first, last = (rows.clip(0, len(labels)).astype(int) for rows in (first, last))
    # Each edge crosses the centre lines of some rows, and flips what lies to the right of it.
    edge = np.repeat(np.arange(len(starts)), last - first)
    if not len(edge):
        return
    rows = first[edge] + np.arange(len(edge)) - np.searchsorted(edge, edge)
    (x, y), (run, rise) = starts[edge].T, (ends - starts)[edge].T
    columns = np.floor(x + (rows + 0.5 - y) * run / rise + 0.5).clip(0, labels.shape[1]).astype(int)
    top, left = rows.min(), columns.min()
    flips = np.zeros((rows.max() + 1 - top, columns.max() + 1 - left), bool)
    np.logical_xor.at(flips, (rows - top, columns - left), True)
    inside = np.logical_xor.accumulate(flips, axis=1)[:, :-1]
    labels[top : rows.max() + 1, left : columns.max()][inside] = label
