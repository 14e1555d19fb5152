"""Panels as RGB arrays: sizes, outlines and encoding, in a few milliseconds each."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from mtlab.numerics.images import resize, scaled_shape
from mtlab.plot import LABEL_COLOURS, motion_picture, overlay
from mtlab.plot.chart import INK, Colour

SIDE, SMALL_SIDE = 640, 320  # the longer side of a panel's picture, in pixels
ORANGE, SKY, _, _, GREEN, RED, BLUE = LABEL_COLOURS
WHITE = (255, 255, 255)
_DENSITY_SPAN = 14  # in ln p: what is this much rarer than the likeliest colours is dark blue
_JPEG = (cv2.IMWRITE_JPEG_QUALITY, 88)
_MAP_SIDE = 480  # smaller, as a motion map is noisy and compresses badly


def css(colour: Colour) -> str:
    """A colour as a browser names it."""
    return f"rgb{colour}"


def resized(picture: np.ndarray, side: int = SIDE, *, nearest: bool = False) -> np.ndarray:
    """``picture`` with a longer side of ``side``; ``nearest`` never mixes the values of pixels."""
    shape = scaled_shape(picture.shape, side / max(picture.shape[:2]))
    return resize(picture, shape, nearest=nearest)


def resized_labels(labels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Labels of any type with the rows and columns of ``shape``."""
    if labels.dtype == bool:
        labels = labels.view(np.uint8)
    elif labels.itemsize > 2:  # OpenCV takes few of the wide types
        labels = labels.astype(np.int32)
    return resize(labels, shape, nearest=True)


def label_colour(label: int) -> Colour:
    """The colour of an object, or of a scribble, by its number from 1."""
    return LABEL_COLOURS[(label - 1) % len(LABEL_COLOURS)]


def outlined(
    picture: np.ndarray,
    labels: np.ndarray,
    colours: Sequence[Colour] = LABEL_COLOURS,
    fill: float = 0.2,
    width: int = 3,
) -> np.ndarray:
    """`mtlab.plot.overlay` for labels that have the clip's size, on a panel's picture."""
    labels = resized_labels(labels, picture.shape)
    return overlay(picture, labels, colours=colours, fill=fill, width=width)


def with_classes(picture: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """A panel's picture with each class from 0 outlined and tinted, and left-out pixels dark."""
    small = resized_labels(labels, picture.shape)
    return outlined(picture, small + (small >= 0), fill=0.25)


def spotlit(
    picture: np.ndarray,
    labels: np.ndarray,
    colours: Sequence[Colour] = LABEL_COLOURS,
    numbers: bool = False,
) -> np.ndarray:
    """Objects in their own colours, outlined, on a dimmed picture: they show whatever their hue."""
    labels = resized_labels(labels, picture.shape)
    if not labels.any():
        return picture
    lit = cv2.copyTo(picture, (labels > 0).view(np.uint8), cv2.convertScaleAbs(picture, alpha=0.65))
    return overlay(lit, labels, colours=colours, fill=0, width=3, numbers=numbers)


def painted(labels: np.ndarray) -> np.ndarray:
    """Labels from 0 in flat colours, and those below 0 in black."""
    small = resized(labels.astype(np.int16), nearest=True)
    picture = np.array(LABEL_COLOURS, np.uint8).take(small, axis=0, mode="wrap")
    picture[small < 0] = INK
    return picture


def motion_map(motion: np.ndarray, limit: float) -> np.ndarray:
    """A motion map, never enlarged: the browser enlarges faster than it receives more bytes."""
    side = min(_MAP_SIDE, max(motion.shape))
    return motion_picture(resized(motion, side, nearest=True), limit)


def subsample(values: np.ndarray) -> np.ndarray:
    """Evenly spread values of a large map: enough for a histogram."""
    stride = -(-max(values.shape) // SMALL_SIDE)
    return values[::stride, ::stride]


def heat_map(values: np.ndarray, low: float, high: float, side: int = SMALL_SIDE) -> np.ndarray:
    """A map from dark blue at ``low`` to yellow at ``high``, in the cividis colours."""
    values = resized(np.asarray(values, np.float32), side)
    shades = np.clip((values - low) * (255 / (high - low or 1)), 0, 255).astype(np.uint8)
    colours = cv2.applyColorMap(shades, cv2.COLORMAP_CIVIDIS)
    return cv2.cvtColor(colours, cv2.COLOR_BGR2RGB)


def density(log_densities: Any, name: str, side: int = SMALL_SIDE) -> np.ndarray:
    """One of a match's three densities, on the scale that they share."""
    samples = [resized(np.asarray(each), 80, nearest=True) for each in log_densities]
    top = max(np.quantile(each, 0.98) for each in samples)
    bottom = max(top - _DENSITY_SPAN, min(each.min() for each in samples))
    return heat_map(getattr(log_densities, name), bottom, top, side)


def encode(picture: np.ndarray, *, lossless: bool = False) -> bytes:
    """An RGB picture as JPEG, or as PNG if ``lossless`` or so small that it will be magnified."""
    pixels = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR)
    if lossless or max(picture.shape) < SMALL_SIDE:
        return cv2.imencode(".png", pixels)[1].tobytes()
    return cv2.imencode(".jpg", pixels, _JPEG)[1].tobytes()


def decode(content: bytes) -> np.ndarray:
    """The RGB picture that `encode` stored."""
    picture: Any = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB)
    return picture
