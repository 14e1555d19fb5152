"""Still pictures other than TIFF, upright and at their full bit depth."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from mtlab.io.files import reading
from mtlab.io.source import Picture, upright
from mtlab.numerics.checks import MAX_FRAME_PIXELS, InputError, check_frame_size

TIFF_SUFFIXES = {".tif", ".tiff", ".btf", ".tf2", ".tf8", ".stk", ".lsm"}
PICTURE_SUFFIXES = TIFF_SUFFIXES | {
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".avif", ".jp2", ".j2k", ".tga"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
# Pillow knows more formats, and hands some of them to other programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "JPEG2000", "TGA")


def is_tiff(path: Path) -> bool:
    """Whether a file is a TIFF file, by its first bytes or else by its suffix."""
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        return suffix in TIFF_SUFFIXES
    with reading(path, "a file"), path.open("rb") as file:
        return file.read(4) in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_picture(path: Path) -> Picture:
    """The one picture in a file."""
    with reading(path, "a picture"), _open(path) as image:
        if _is_animated(image):
            raise InputError(f"{path} holds several frames, where one picture is expected")
        pixels = _deep_values(image, path)
        if pixels is None:
            pixels = _values(image)
        return Picture(
            upright(pixels, image.getexif().get(ExifTags.Base.Orientation, 1)),
            _palette(image) if image.mode == "P" else None,
            has_alpha=pixels.shape[2:] in ((2,), (4,)),
            lossy=image.format in ("JPEG", "MPO", "AVIF")
            or (image.format == "WEBP" and b"VP8L" not in path.read_bytes()),
        )


def is_colour(path: Path) -> bool:
    """Whether a picture is stored in colour, by its header."""
    with reading(path, "a picture"), _open(path) as image:
        return Image.getmodebase(image.mode) != "L"


def is_animation(path: Path) -> bool:
    """Whether a GIF or PNG file holds more than one picture."""
    with reading(path, "a picture"), _open(path) as image:
        if _is_animated(image) and image.format not in ("GIF", "PNG"):
            raise InputError(f"{path} is an animated {image.format} file; save it as a video")
        return _is_animated(image)


def _is_animated(image: Image.Image) -> bool:
    return image.format != "MPO" and getattr(image, "is_animated", False)


def _open(path: Path) -> Image.Image:
    try:
        image = Image.open(path, formats=_FORMATS)
    except UnidentifiedImageError as error:
        cause = "is not a picture, or is damaged" if path.stat().st_size else "is empty (0 bytes)"
        raise InputError(f"{path} {cause}") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is above the limit of {MAX_FRAME_PIXELS:,} pixels") from error
    try:
        check_frame_size(image.height, image.width, str(path))
    except InputError:
        image.close()
        raise
    return image


def _values(image: Image.Image) -> np.ndarray:
    if image.mode in ("CMYK", "YCbCr", "PA"):
        image = image.convert("RGBA" if image.mode == "PA" else "RGB")
    pixels = np.asarray(image)
    if image.mode == "1":
        return pixels.view(np.uint8) != 0  # Pillow's true is the byte 255
    return pixels.astype(np.uint16) if image.mode.startswith("I") else pixels


def _palette(image: Image.Image) -> np.ndarray:
    image.apply_transparency()
    stored = np.array(image.getpalette("RGBA"), np.uint8).reshape(-1, 4)
    return np.pad(stored, ((0, 256 - len(stored)), (0, 0)))


def _deep_values(image: Any, path: Path) -> np.ndarray | None:
    """The stored values, where Pillow would cut them to 8 bits or stretch them. Else None."""
    if image.format == "PPM" and image.mode != "1" and image.tile[0][0] != "raw":
        codec, _, offset, (*_, top) = image.tile[0]
        dtype, shape = np.min_scalar_type(top), (image.height, image.width, len(image.getbands()))
        stored, separator = ("i", " ") if codec == "ppm_plain" else (f">{dtype.char}", "")
        with path.open("rb") as file:
            file.seek(offset)
            values = np.fromfile(file, stored, math.prod(shape), separator)
        return values.astype(dtype).reshape(shape if shape[2] > 1 else shape[:2])
    is_deep_png = image.format == "PNG" and "RGB" in image.mode and ";16" in image.tile[0][3]
    if is_deep_png or image.format in ("AVIF", "JPEG2000"):
        import imagecodecs

        codec = {"PNG": "png", "AVIF": "avif", "JPEG2000": "jpeg2k"}[image.format]
        pixels = getattr(imagecodecs, f"{codec}_decode")(path.read_bytes())
        return pixels if pixels.itemsize > 1 else None
    return None
