"""Panels as RGB arrays: sizes, text, outlines and encoding, in a few milliseconds each."""

import base64
from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mtlab.plot import LABEL_COLOURS, motion_picture, overlay

Colour = tuple[int, int, int]

SIDE, SMALL_SIDE = 640, 320  # the longer side of a panel's picture, in pixels
ORANGE, SKY, PINK, YELLOW, GREEN, RED, BLUE = LABEL_COLOURS
INK, GREY, WHITE = (34, 34, 38), (150, 150, 155), (255, 255, 255)
_DENSITY_SPAN = 14  # in ln p: what is this much rarer than the likeliest colours is dark blue
_ENCODING = {
    ".png": [],
    # Full colour resolution keeps thin outlines and single still pixels apart.
    ".jpg": [
        *(cv2.IMWRITE_JPEG_QUALITY, 90),
        *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
    ],
}


def css(colour: Colour) -> str:
    """A colour as a browser names it."""
    return f"rgb{colour}"


def resized(picture: np.ndarray, side: int = SIDE, *, exact: bool = False) -> np.ndarray:
    """``picture`` with a longer side of ``side``; ``exact`` never mixes the values of pixels."""
    scale = side / max(picture.shape[:2])
    size = [max(round(length * scale), 2) for length in picture.shape[1::-1]]
    smooth = cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR
    return cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST if exact else smooth)


def outlined(
    picture: np.ndarray,
    labels: np.ndarray,
    colours: Sequence[Colour] = LABEL_COLOURS,
    fill: float = 0.2,
    width: int = 3,
) -> np.ndarray:
    """`mtlab.plot.overlay` for labels that have the clip's size, on a panel's picture."""
    size = picture.shape[1::-1]
    labels = cv2.resize(labels.astype(np.int16), size, interpolation=cv2.INTER_NEAREST)
    return overlay(picture, labels, colours=colours, fill=fill, width=width)


def spotlit(picture: np.ndarray, mask: np.ndarray, colour: Colour = ORANGE) -> np.ndarray:
    """An object in its own colours, outlined, on a dimmed picture: it shows whatever its hue."""
    if not mask.any():
        return picture
    inside = cv2.resize(
        mask.astype(np.uint8), picture.shape[1::-1], interpolation=cv2.INTER_NEAREST
    )
    lit = cv2.copyTo(picture, inside, cv2.convertScaleAbs(picture, alpha=0.65))
    return overlay(lit, inside, colours=[colour], fill=0, width=3)


def painted(labels: np.ndarray, side: int = SIDE) -> np.ndarray:
    """Labels from 0 in flat colours, and those below 0 in black."""
    colours = np.array(LABEL_COLOURS, np.uint8)
    colours[1::2] //= 2  # single pixels are told apart by brightness, not by hue
    small = resized(labels.astype(np.int16), side, exact=True)
    return np.where(
        small[..., None] < 0, np.array(INK, np.uint8), colours.take(small, axis=0, mode="wrap")
    )


def speeds(motion: np.ndarray, limit: float) -> np.ndarray:
    """A motion map, never enlarged: the browser does that sooner than it takes in more bytes."""
    side = min(SIDE, max(motion.shape))
    return motion_picture(resized(motion, side, exact=True), limit)


def heat(values: np.ndarray, low: float, high: float, side: int = SMALL_SIDE) -> np.ndarray:
    """A map from dark blue at ``low`` to yellow at ``high``, in the cividis colours."""
    shades = np.clip((values - low) * (255 / (high - low or 1)), 0, 255).astype(np.uint8)
    colours = cv2.applyColorMap(resized(shades, side), cv2.COLORMAP_CIVIDIS)
    return cv2.cvtColor(colours, cv2.COLOR_BGR2RGB)


def density(log_densities: Any, name: str, side: int = SMALL_SIDE) -> np.ndarray:
    """One of a match's three densities, on the scale that they share."""
    top = max(np.quantile(each[::4, ::4], 0.98) for each in log_densities)
    foot = max(top - _DENSITY_SPAN, min(each[::4, ::4].min() for each in log_densities))
    return heat(getattr(log_densities, name), foot, top, side)


def write(
    picture: np.ndarray,
    text: str,
    place: tuple[float, float],
    size: int,
    colour: Colour = INK,
    anchor: tuple[float, float] = (0.5, 0.5),
) -> int:
    """Put ``text`` with its ``anchor`` (shares of its width and height) at ``place``, as (x, y).

    The text is moved, or cut short, to fit the picture. Gives its width.
    """
    cover = _lettering(text, size)[: picture.shape[0], : picture.shape[1]]
    height, width = cover.shape[:2]
    left = int(np.clip(place[0] - anchor[0] * width, 0, picture.shape[1] - width))
    top = int(np.clip(place[1] - anchor[1] * height, 0, picture.shape[0] - height))
    under = picture[top : top + height, left : left + width]
    under[:] = under + cover * (np.array(colour, np.float32) - under)
    return width


def headed(picture: np.ndarray, text: str, size: int = 16) -> np.ndarray:
    """``picture`` under a line of text."""
    taller = np.pad(picture, [(2 * size, 0), (0, 0), (0, 0)], constant_values=255)
    write(taller, text, (0, size), size, anchor=(0, 0.5))
    return taller


def side_by_side(panels: Sequence[tuple[str, np.ndarray]]) -> np.ndarray:
    """Titled pictures in a row, or in rows of three."""
    cells = []
    for title, pixels in panels:
        picture = resized(pixels, 400, exact=max(pixels.shape) < 400)
        margins = [(0, 6), (0, 410 - picture.shape[1]), (0, 0)]
        cells.append(headed(np.pad(picture, margins, constant_values=255), title))
    columns, height = min(len(cells), 3), max(len(cell) for cell in cells)
    sheet = np.full((height * -(-len(cells) // columns), 410 * columns, 3), 255, np.uint8)
    for index, cell in enumerate(cells):
        row, column = divmod(index, columns)
        sheet[row * height :, column * 410 :][: len(cell), :410] = cell
    return sheet


def encode(picture: np.ndarray, suffix: str) -> bytes:
    """An RGB picture as the bytes of a ".png" or ".jpg" file."""
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, pixels, _ENCODING[suffix])[1].tobytes()


def bundle(picture: np.ndarray, text: str) -> dict[str, Any]:
    """A picture as the output of a notebook's cell."""
    return {"image/png": base64.b64encode(encode(picture, ".png")).decode(), "text/plain": text}


@lru_cache(512)
def _lettering(text: str, size: int) -> np.ndarray:
    font = _font(size)
    canvas = Image.new("L", (int(font.getlength(text)) + 2, sum(font.getmetrics())))
    ImageDraw.Draw(canvas).text((0, 0), text, 255, font)
    return np.asarray(canvas, np.float32)[..., None] / 255


@cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    # matplotlib's font has the Greek letters; finding it is quicker than importing matplotlib.
    spec: Any = find_spec("matplotlib")
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)
