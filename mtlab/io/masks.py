"""Reading and writing masks and label maps."""

import colorsys
import re
import zlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from mtlab.io.arrays import ARRAY_SUFFIXES, open_array
from mtlab.io.files import PathLike, drafts_in, existing_path, local_path, swap_files, whole_file
from mtlab.io.labelling import labels_of
from mtlab.io.pictures import read_picture
from mtlab.io.source import Picture
from mtlab.numerics.checks import InputError, check_choice, check_frame_size, check_numbers
from mtlab.numerics.threads import map_ahead

FRAME_NAME = re.compile(r"\d{5,}\.png")
LEFT_OUT = 255  # stands for the label -1 in files

# Black, then hues a golden angle apart, so that neighbouring labels differ; grey for LEFT_OUT.
_HUES = [colorsys.hsv_to_rgb((0.1 + 0.382 * k) % 1, 0.8, 240) for k in range(254)]
_PALETTE = np.array([(0, 0, 0), *_HUES, (128, 128, 128)], np.uint8).tobytes()
_UNFILTERED = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE]  # flat areas gain nothing


def read_mask(path: PathLike) -> np.ndarray:
    """Read a mask as labels, however it was saved.

    Palette indices and grey values are kept, but a black and white mask gives 0 and 1. Colours are
    numbered from 1 in the order red, yellow, green, cyan, blue, magenta, on a transparent, black
    or white background. Soft edges and JPEG's noise go to the nearest painted colour.

    Parameters
    ----------
    path : str or Path
        A picture, or a .npy file.

    Returns
    -------
    ndarray of unsigned integers, (H, W)
        0 is the background.

    Examples
    --------
    >>> write_mask("corner.png", np.array([[True, False, False], [False, False, False]]))
    >>> read_mask("corner.png").tolist()
    [[1, 0, 0], [0, 0, 0]]
    """
    file = existing_path(path)
    if file.is_dir():
        raise InputError(f"{file} is a folder; a mask is one picture")
    if file.suffix.lower() in ARRAY_SUFFIXES:
        array = open_array(file, "labels")
        if array.ndim not in (2, 3) or array.shape[2:] > (4,) or not array.size:
            raise InputError(f"{file} must hold one mask, (rows, columns), not {array.shape}")
        check_frame_size(array.shape[0], array.shape[1], str(file))
        picture = Picture(array[..., 0] if array.shape[2:] == (1,) else array)
    else:
        picture = read_picture(file)
    is_own = picture.palette is not None and picture.palette[:, :3].tobytes() == _PALETTE
    labels = picture.pixels if is_own else labels_of(picture, str(file))
    return np.array(labels, np.min_scalar_type(int(labels.max())), order="C")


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
    folder: PathLike, masks: Iterable[ArrayLike], *, start: int = 0, overwrite: bool = False
) -> None:
    """Write one PNG file a frame, ``00000.png`` onwards: all of them or none.

    Parameters
    ----------
    folder : str or Path
    masks : array, (T, H, W), or iterable of arrays
        Each is stored as by `write_mask`.
    start : int
        The number of the first file.
    overwrite : bool
        Replace all the numbered masks that the folder holds. Its other files are never touched.

    Examples
    --------
    >>> from mtlab import read_video
    >>> write_masks("blank", np.zeros((3, 4, 6), bool))
    >>> read_video("blank").shape
    (3, 4, 6)
    """
    target = local_path(folder)
    with drafts_in(target) as drafts:
        old = [file.name for file in target.iterdir() if FRAME_NAME.fullmatch(file.name)]
        if old and not overwrite:
            raise InputError(f"{target} already holds masks; pass overwrite=True to replace them")
        # A stream may use its array again, so each is copied before it is handed on.
        copies = enumerate((check_numbers(mask, "the mask").copy() for mask in masks), start)
        new = list(map_ahead(lambda each: save_frame(drafts, *each), copies))
        if not new:
            raise InputError("there are no masks to write")
        swap_files(target, drafts, old, new)


def save_frame(folder: Path, index: int, mask: ArrayLike) -> str:
    """Encode a frame's mask straight into ``folder``, and give the file's name."""
    name = f"{index:05d}.png"
    save_labels(folder / name, mask)
    return name


def save_labels(file: Path, mask: ArrayLike) -> None:
    """Encode a mask straight into ``file``."""
    labels = check_numbers(mask, "the mask")
    if labels.ndim != 2:
        raise InputError(f"a mask must be (rows, columns), not {labels.shape}")
    low, high = labels.min(), labels.max()
    fractions = labels.dtype.kind == "f" and (labels % 1).any()
    if fractions or low < -1 or high > (65535 if low >= 0 else LEFT_OUT - 1):
        raise InputError("labels must be whole numbers from 0 to 65535, or from -1 to 254")
    if labels.dtype == bool or high > 255:
        grey = labels * np.uint8(255) if labels.dtype == bool else labels.astype(np.uint16)
        file.write_bytes(cv2.imencode(".png", grey, _UNFILTERED)[1].tobytes())
    else:
        image = Image.fromarray(labels.astype(np.int16).astype(np.uint8))
        image.putpalette(_PALETTE)
        image.save(file, "PNG", compress_level=1, compress_type=zlib.Z_RLE)
