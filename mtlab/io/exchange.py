"""Labels for other programs, written frame by frame: TIFF stack, ImageJ ROIs, COCO and MOT."""

import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import imagecodecs
import numpy as np
from numpy.typing import ArrayLike

from mtlab.measure.labels import bounding_boxes
from mtlab.numerics.checks import InputError, check_choice, check_numbers, check_real, size_text
from mtlab.numerics.clip import UNCALIBRATED, Calibration, Frame, seconds

LEFT_OUT = 255  # stands for the label -1 in pictures

# Takes a frame's number and its labels, which carry the time and the calibration.
Add = Callable[[int, Frame], None]


@contextmanager
def label_writer(
    path: Path, *, calibration: Calibration | None = None, frame_interval: float | None = None
) -> Iterator[Callable[..., None]]:
    """A function ``add(frame_number, labels, frame=None)`` that writes straight into ``path``.

    The frames give the calibration and the times, unless the arguments here do.
    """
    writer = WRITERS[check_choice(path.suffix.lower(), WRITERS, "format of labels")]
    if frame_interval is not None:
        check_real(frame_interval, "frame_interval", 1e-12)
    shape = None

    def add(index: int, mask: ArrayLike, frame: Any = None) -> None:
        nonlocal shape
        labels = check_labels(mask)
        shape = shape or labels.shape
        if labels.shape != shape:
            sizes = size_text(labels.shape), size_text(shape)
            raise InputError(f"the mask of frame {index} is {sizes[0]} but the first is {sizes[1]}")
        scale = calibration or getattr(frame, "calibration", UNCALIBRATED)
        write(index, Frame(labels, seconds(frame, index, frame_interval), scale))

    with writer(path) as write:
        yield add
        if shape is None:
            raise InputError("there are no masks to write")


@contextmanager
def _label_stack(path: Path) -> Iterator[Add]:
    """A compressed 16-bit ImageJ stack. Its description comes last, when the count is known."""
    import tifffile

    numbers: list[int] = []
    times: list[Any] = []
    top, unit, has_left_out = 1, "", False

    def add(index: int, labels: Frame) -> None:
        nonlocal top, unit, has_left_out
        if numbers and index != numbers[-1] + 1:
            raise InputError(f"a label stack cannot skip from frame {numbers[-1]} to {index}")
        pixels = np.asarray(labels).astype(np.uint16, order="C")
        if labels.dtype.kind in "if" and labels.min() < 0:
            pixels[np.asarray(labels) < 0], has_left_out = LEFT_OUT, True
        size, name, aspect = labels.calibration[:3]
        top, unit = max(top, int(pixels.max())), name if size else ""
        tiff.write(
            iter([quick_deflate(pixels)]),
            shape=pixels.shape,
            dtype=pixels.dtype,
            rowsperstrip=len(pixels),
            photometric="minisblack",
            compression="zlib",
            resolution=(1 / (size or 1), aspect / (size or 1)),
            resolutionunit="none",
            description=None if numbers else "ImageJ=1.11a",
            metadata=None,
        )
        numbers.append(index)
        times.append(labels.time)

    with tifffile.TiffWriter(path) as tiff:
        yield add
    count = len(numbers)
    facts = {"ImageJ": "1.11a", "images": count, "frames": count, "min": 0, "max": top}
    if unit:  # ImageJ reads ASCII, and knows "um" for µm
        facts["unit"] = (
            unit.replace("µm", "um").encode("unicode_escape").decode().replace("\\x", "\\u00")
        )
    if count > 1 and None not in times:
        facts["finterval"] = f"{np.median(np.abs(np.diff(times))):.12g}"
    if has_left_out:
        facts["mtlab_left_out"] = LEFT_OUT
    facts["mtlab_first_frame"] = numbers[0]
    tifffile.tiffcomment(path, "".join(f"{key}={value}\n" for key, value in facts.items()))


@contextmanager
def _roi_set(path: Path) -> Iterator[Add]:
    """One ROI for each frame and object, as ImageJ's ROI Manager saves them."""
    from mtlab.io.rois import outline_roi

    def add(index: int, labels: Frame) -> None:
        for label, left, top, mask in _objects(labels):
            roi = outline_roi(mask, left, top, index, label)
            # A bare ZipInfo has a fixed date, so the same labels give the same bytes.
            archive.writestr(zipfile.ZipInfo(f"{roi.name}.roi"), roi.tobytes())

    with zipfile.ZipFile(path, "w") as archive:
        yield add


@contextmanager
def _coco(path: Path) -> Iterator[Add]:
    """An image for each frame, and an annotation with a run-length mask for each object in it."""
    from pycocotools.mask import frPyObjects

    images: list[dict[str, Any]] = []
    count = 0

    def add(index: int, labels: Frame) -> None:
        nonlocal count
        height, width = labels.shape
        image = {"id": index + 1, "file_name": f"{index:05d}.png", "frame_id": index}
        images.append(image | {"width": width, "height": height})
        for label, left, top, mask in _objects(labels):
            runs = _column_runs(mask, left, top, labels.shape)
            code = frPyObjects({"size": [height, width], "counts": runs}, height, width)
            count += 1
            annotation = {
                "id": count,
                "image_id": index + 1,
                "category_id": 1,
                "track_id": label,
                "bbox": [left, top, *mask.shape[::-1]],
                "area": int(np.count_nonzero(mask)),
                "iscrowd": 0,
                "segmentation": {"size": [height, width], "counts": code["counts"].decode()},
            }
            file.write(("\n" if count == 1 else ",\n") + json.dumps(annotation))

    with path.open("w", encoding="ascii", newline="") as file:
        file.write('{"info": {}, "categories": [{"id": 1, "name": "object"}], "annotations": [')
        yield add
        file.write(f'\n], "images": {json.dumps(images)}}}\n')


@contextmanager
def _mot(path: Path) -> Iterator[Add]:
    """MOTChallenge's lines of boxes, in which frames and pixels count from 1."""

    def add(index: int, labels: Frame) -> None:
        for label, left, top, mask in _objects(labels):
            height, width = mask.shape
            file.write(f"{index + 1},{label},{left + 1},{top + 1},{width},{height},1,-1,-1,-1\n")

    with path.open("w", encoding="ascii", newline="") as file:
        yield add


WRITERS = {
    ".tif": _label_stack,
    ".tiff": _label_stack,
    ".zip": _roi_set,
    ".json": _coco,
    ".txt": _mot,
}


def _objects(frame: Frame) -> Iterator[tuple[int, int, int, np.ndarray]]:
    """Each label above 0, with the left and top of its box, and its mask in that box."""
    labels = np.asarray(frame)
    for label, box in bounding_boxes(labels).items():
        yield label, box[1].start, box[0].start, labels[box] == label


def _column_runs(mask: np.ndarray, left: int, top: int, shape: tuple[int, ...]) -> list[int]:
    """The lengths of the runs outside and inside an object, down the columns of its frame."""
    padded = np.zeros((mask.shape[1], len(mask) + 2), bool)
    padded[:, 1:-1] = mask.T
    flat = padded.ravel()
    columns, rows = np.divmod((flat[1:] != flat[:-1]).nonzero()[0], padded.shape[1])
    ends = (columns + left) * shape[0] + rows + top
    if len(mask) == shape[0]:  # a run may go on from the foot of a column to the head of the next
        ends, repeats = np.unique(ends, return_counts=True)
        ends = ends[repeats == 1]
    size = shape[0] * shape[1]
    ends = np.concatenate([[0], ends[ends < size], [size]])
    return (ends[1:] - ends[:-1]).tolist()


def quick_deflate(labels: np.ndarray) -> bytes:
    """A C-ordered array as a zlib stream. On flat areas zlib-ng is five times as quick as zlib."""
    # Level 1 is hardly quicker, and its fixed codes make masks over twice as large.
    return bytes(imagecodecs.zlibng_encode(cast(bytes, labels), level=2))


def check_labels(mask: ArrayLike) -> np.ndarray:
    """``mask`` as (H, W) labels that every format can hold."""
    labels = check_numbers(mask, "the mask")
    if labels.ndim != 2:
        raise InputError(f"a mask must be (rows, columns), not {labels.shape}")
    if labels.dtype in (bool, np.uint8, np.uint16):
        return labels
    low, high = labels.min(), labels.max()
    fractions = labels.dtype.kind == "f" and (labels % 1).any()
    if fractions or low < -1 or high > (65535 if low >= 0 else LEFT_OUT - 1):
        raise InputError("labels must be whole numbers from 0 to 65535, or from -1 to 254")
    return labels
