"""Still pictures, upright and at their full bit depth."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from mtlab.io.files import reading
from mtlab.io.source import Picture, upright
from mtlab.numerics.checks import MAX_FRAME_PIXELS, InputError, check_frame_size

TIFF_SUFFIXES = {".tif", ".tiff"}
PICTURE_SUFFIXES = TIFF_SUFFIXES | {
    *(".png", ".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".avif", ".jp2", ".tga"),
    *(".pbm", ".pgm", ".ppm", ".pnm"),
}
# Pillow knows more formats, and hands some of them to other programs.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "AVIF", "JPEG2000", "TGA")


def read_picture(path: Path) -> Picture:
    """The picture in a file; of several, the first."""
    with reading(path, "a picture"):
        if path.suffix.lower() in TIFF_SUFFIXES:
            from mtlab.io.tiff import first_page

            return first_page(path)
        with _open(path) as image:
            deep, lossy = _is_deep_colour(image), image.format in ("JPEG", "MPO", "AVIF")
            image.load()
            orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
            pixels = _deep_colour(path) if deep else _values(image)
            palette = _palette(image) if image.mode == "P" else None
            return Picture(upright(pixels, orientation), palette, lossy)


def is_colour(path: Path) -> bool:
    """Whether a picture is stored in colour, by its header."""
    with reading(path, "a picture"):
        if path.suffix.lower() in TIFF_SUFFIXES:
            from mtlab.io.tiff import is_colour_tiff

            return is_colour_tiff(path)
        with _open(path) as image:
            return Image.getmodebase(image.mode) != "L"


def is_animation(path: Path) -> bool:
    """Whether a GIF or PNG file holds more than one picture."""
    with reading(path, "a picture"), _open(path) as image:
        animated = image.format != "MPO" and getattr(image, "is_animated", False)
        if animated and image.format not in ("GIF", "PNG"):
            raise InputError(f"{path} is an animated {image.format} file; save it as a video")
        return animated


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


def _is_deep_colour(image: Any) -> bool:
    """Whether Pillow would cut the picture to 8 bits, as it does with 16-bit colour."""
    if image.mode not in ("RGB", "RGBA") or image.format not in ("PNG", "PPM"):
        return False
    layout = image.tile[0].args
    return (
        ";16" in layout if image.format == "PNG" else image.tile[0][0] != "raw" and layout[1] > 255
    )


def _deep_colour(path: Path) -> np.ndarray:
    import cv2

    pixels = np.asarray(cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED))
    return pixels[..., [2, 1, 0, 3][: pixels.shape[2]]]
