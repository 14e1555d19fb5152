"""Writing masks and label maps."""

import colorsys
import re
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mtlab.io.clips import CLIP_SUFFIXES
from mtlab.io.exchange import WRITERS, check_labels, label_writer, quick_deflate
from mtlab.io.files import PathLike, drafts_in, local_path, swap_files, whole_file
from mtlab.io.pictures import PICTURE_SUFFIXES
from mtlab.numerics.checks import InputError, check_choice, check_real, check_whole
from mtlab.numerics.clip import Calibration

FRAME_NAME = re.compile(r"\d{5,}\.png")
FRAME_KEY = "mtlab_frame"  # a PNG text that shows a file's name to count from 0

# Black, then hues a golden angle apart, so that neighbouring labels differ; grey for LEFT_OUT.
_HUES = [colorsys.hsv_to_rgb((0.1 + 0.382 * k) % 1, 0.8, 240) for k in range(254)]
PALETTE = np.array([(0, 0, 0), *_HUES, (128, 128, 128)], np.uint8).tobytes()


def write_mask(path: PathLike, mask: ArrayLike, *, overwrite: bool = False) -> None:
    """Write a mask or a label map as a PNG file, whole or not at all.

    Parameters
    ----------
    path : str or Path
    mask : array_like, (H, W)
        Booleans become black and white. Labels become the indices of a palette, with 255 for -1,
        or 16-bit grey values if any is above 255.
    overwrite : bool
        Replace the file if it exists.
    """
    check_choice(local_path(path).suffix.lower(), (".png",), "mask format")
    with whole_file(path, overwrite) as draft:
        save_labels(draft, mask)


def write_masks(
    folder: PathLike,
    masks: Iterable[ArrayLike],
    *,
    start: int = 0,
    overwrite: bool = False,
    like: Any = None,
    pixel_size: float | None = None,
    unit: str = "µm",
    frame_interval: float | None = None,
) -> None:
    """Write the masks of a clip as they come: all of them or none.

    Parameters
    ----------
    folder : str or Path
        A folder gets one PNG file a frame, ``00000.png`` onwards. A name that ends in ``.tif``
        gives a label stack, ``.zip`` ImageJ's ROIs, ``.json`` COCO and ``.txt`` MOT.
    masks : array, (T, H, W), or iterable of arrays
        Booleans or labels, as for `write_mask`.
    start : int
        The number of the first frame.
    overwrite : bool
        Replace the file, or all the numbered masks in the folder. Other files are never touched.
    like : Clip, optional
        The frames, whose pixel size and times a label stack then states.
    pixel_size, unit, frame_interval : float, str, float, optional
        The width of a pixel, and the seconds between frames, in place of those of ``like``.

    Examples
    --------
    >>> from mtlab import read_video
    >>> write_masks("blank.tif", np.zeros((3, 4, 6), bool), pixel_size=0.5, frame_interval=2)
    >>> stack = read_video("blank.tif")
    >>> stack.shape, stack.calibration.pixel_size, stack.frame_interval
    ((3, 4, 6), 0.5, 2.0)
    """
    target, start = local_path(folder), check_whole(start, "start")
    suffix = "" if target.is_dir() else target.suffix.lower()
    if suffix in WRITERS:
        calibration = getattr(like, "calibration", None)
        if pixel_size is not None:
            calibration = Calibration(check_real(pixel_size, "pixel_size", 1e-9, 1e9), unit)
        if frame_interval is None:
            frame_interval = getattr(like, "frame_interval", None)
        with (
            whole_file(target, overwrite) as draft,
            label_writer(draft, calibration=calibration, frame_interval=frame_interval) as add,
        ):
            for index, mask in enumerate(masks, start):
                add(index, mask, mask)
        return
    if suffix in {*CLIP_SUFFIXES, *PICTURE_SUFFIXES, ".roi", ".csv", ".h5", ".mat", ".nii"}:
        raise InputError(f"masks go to a folder or a {', '.join(WRITERS)} file, not to {target}")
    with drafts_in(target) as drafts:
        old = [file.name for file in target.iterdir() if FRAME_NAME.fullmatch(file.name)]
        if old and not overwrite:
            raise InputError(f"{target} already holds masks; pass overwrite=True to replace them")
        new = [save_frame(drafts, index, mask) for index, mask in enumerate(masks, start)]
        if not new:
            raise InputError("there are no masks to write")
        swap_files(target, drafts, old, new)


def save_frame(folder: Path, index: int, mask: ArrayLike) -> str:
    """Encode a frame's mask straight into ``folder``, and give the file's name."""
    name = f"{index:05d}.png"
    (folder / name).write_bytes(_png(check_labels(mask), index))
    return name


def save_labels(file: Path, mask: ArrayLike) -> None:
    """Encode a mask straight into ``file``."""
    file.write_bytes(_png(check_labels(mask)))


def _png(labels: np.ndarray, frame: int | None = None) -> bytes:
    """A PNG file of unfiltered rows, in a third of the time of OpenCV's or Pillow's encoder."""
    height, width = labels.shape
    is_deep = labels.dtype.itemsize > 1 and labels.max() > 255
    has_palette = not is_deep and labels.dtype != bool
    rows = np.zeros((height, 1 + width * (1 + is_deep)), np.uint8)  # each after its filter, 0
    values = rows[:, 1:].view(">u2" if is_deep else "u1")
    values[:] = labels.astype(np.int32) if labels.dtype.kind == "f" else labels  # -1 becomes 255
    if labels.dtype == bool:
        rows *= 255
    header = struct.pack(">IIBB3x", width, height, 16 if is_deep else 8, 3 if has_palette else 0)
    chunks = [b"IHDR" + header]
    if has_palette:
        chunks.append(b"PLTE" + PALETTE)
    if frame is not None:
        chunks.append(f"tEXt{FRAME_KEY}\0{frame}".encode())
    chunks += [b"IDAT" + quick_deflate(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )
