"""Frames, labels and motion maps as 8-bit RGB arrays, without matplotlib."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_image, check_mask, check_real, check_whole

Colour = tuple[int, int, int]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
LABEL_COLOURS: tuple[Colour, ...] = (
    (230, 159, 0),
    (86, 180, 233),
    (204, 121, 167),
    (240, 228, 66),
    (0, 158, 115),
    (213, 94, 0),
    (0, 114, 178),
)
STILL_COLOUR = (34, 34, 38)
_MOTION_STOPS = [(20, 110, 200), (130, 190, 235), (248, 247, 243), (250, 185, 105), (222, 88, 10)]
MOTION_COLOURS = np.stack(
    [np.interp(np.linspace(0, 4, 255), range(5), part) for part in np.transpose(_MOTION_STOPS)], -1
).astype(np.uint8)


def as_rgb(image: ArrayLike, value_range: ArrayLike | None = None) -> np.ndarray:
    """Any picture as a new (H, W, 3) uint8 array.

    Parameters
    ----------
    image : array_like, (H, W) or (H, W, C)
        Two channels are shown as magenta and green. Of more, the first three are shown as RGB.
    value_range : (float, float), optional
        The values that become black and white; each may also be one number for each channel. By
        default 8-bit pictures stay as they are, and others are stretched over `levels_of` them.

    Examples
    --------
    >>> as_rgb([[0, 1000], [4000, 4000]])[0].tolist()
    [[0, 0, 0], [64, 64, 64]]
    """
    pixels = np.atleast_3d(check_image(image))[..., :3]
    if pixels.dtype != np.uint8 or value_range is not None:
        ends = levels_of(pixels) if value_range is None else value_range
        low, high = np.array(ends, np.result_type(pixels, np.float32))
        gain = 255 / np.where(high == low, 1, high - low)
        pixels = np.clip((pixels - low) * gain + 0.5, 0, 255).astype(np.uint8)
    if pixels.shape[2] == 1:
        return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB)
    return pixels.copy() if pixels.shape[2] == 3 else pixels.take([0, 1, 0], axis=2)


def levels_of(pixels: np.ndarray, clipped: float = 0.0) -> np.ndarray:
    """The lows and the highs to show of (..., C) pixels, with the share ``clipped`` beyond each.

    Two channels get a range each, since one stain is often ten times as dim as the other.
    """
    values = np.asarray(pixels)[..., :3].reshape(-1, 2 if pixels.shape[-1] == 2 else 1)
    if clipped:
        return np.quantile(values, [clipped, 1 - clipped], axis=0)
    return np.transpose([(channel.min(), channel.max()) for channel in values.T])


def overlay(
    image: ArrayLike,
    labels: ArrayLike,
    *,
    colours: Sequence[Colour] = LABEL_COLOURS,
    fill: float = 0.2,
    width: int | None = None,
    numbers: bool = False,
) -> np.ndarray:
    """Outline and tint each labelled region of a picture.

    Parameters
    ----------
    image : array_like, (H, W) or (H, W, C)
    labels : array_like, (H, W)
        A mask, or whole numbers. 0 is left as it is, and pixels below 0 (left out) are darkened.
    colours : sequence of (red, green, blue)
        For labels 1, 2, ..., repeated as needed.
    fill : float
        The opacity of the tint, from 0 to 1.
    width : int, optional
        Of the outline, which lies inside its region. By default it grows with the picture.
    numbers : bool
        Write each region's label above it.

    Returns
    -------
    (H, W, 3) uint8

    Examples
    --------
    >>> mask = np.zeros((20, 30), bool)
    >>> mask[5:15, 5:25] = True
    >>> overlay(np.zeros((20, 30)), mask)[5, 10].tolist()
    [230, 159, 0]
    """
    picture = as_rgb(image)
    regions = check_mask(labels, picture.shape, "the labels")
    fill = check_real(fill, "fill", 0, 1)
    width = max(2, max(regions.shape) // 400) if width is None else check_whole(width, "width", 1)
    left, top, across, down = cv2.boundingRect(np.ascontiguousarray(regions != 0).view(np.uint8))
    if across:
        box = np.s_[max(top - 2, 0) : top + down + 2, max(left - 2, 0) : left + across + 2]
        marked = _narrowed(regions[box])
        picture[box] = _painted(picture[box].copy(), marked, colours, fill, width)
        if numbers:
            _write_numbers(picture, marked, box, colours)
    return picture


def motion_limit(motion: ArrayLike) -> float:
    """The speed at which `motion_picture` saturates: 95% of the moving pixels are slower.

    Parameters
    ----------
    motion : array_like
        A map, or several that are to share a scale.
    """
    speeds = np.abs(np.asarray(motion, np.float32)).ravel()
    speeds = speeds[speeds > 0]
    return float(np.quantile(speeds[:: len(speeds) // 20_000 + 1], 0.95)) if len(speeds) else 1.0


def motion_picture(motion: ArrayLike, limit: float | None = None) -> np.ndarray:
    """Colour a motion map: blue below 0, orange above, pale when slow, and black at exactly 0.

    Parameters
    ----------
    motion : array_like, (H, W)
    limit : float, optional
        The speed that gets the strongest colour; by default `motion_limit`.

    Returns
    -------
    (H, W, 3) uint8

    Examples
    --------
    >>> motion_picture([[0, 1e-6], [-1, 1]])[0].tolist()
    [[34, 34, 38], [248, 247, 243]]
    """
    speeds = check_image(motion, "the motion map")
    if speeds.ndim != 2:
        raise InputError(f"a motion map is (rows, columns), not {speeds.shape}: pick one")
    limit = motion_limit(speeds) if limit is None else check_real(limit, "limit", 1e-30)
    index = (np.clip(speeds / limit, -1, 1) * 127 + 127.5).astype(np.uint8)
    index[speeds == 0] = 255
    table = np.vstack([MOTION_COLOURS, STILL_COLOUR]).astype(np.uint8)
    return cv2.applyColorMap(index, table[:, None])


def _narrowed(labels: np.ndarray) -> np.ndarray:
    """Labels in the smallest type that holds them and that OpenCV can filter."""
    are_bytes = labels.dtype.kind != "f" and labels.min() >= 0 and labels.max() < 256
    return labels.astype(np.uint8 if are_bytes else np.float32)


def _painted(
    picture: np.ndarray, labels: np.ndarray, colours: Sequence[Colour], fill: float, width: int
) -> np.ndarray:
    inside = (labels > 0).view(np.uint8)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * width + 1,) * 2)
    rim = (cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, disc) != 0) & inside
    index = labels if labels.dtype == np.uint8 else labels.astype(np.int32) % len(colours)
    table = np.array(colours, np.uint8)[np.arange(-1, 255) % len(colours)]
    paint = cv2.applyColorMap(index.astype(np.uint8, copy=False), table[:, None])
    cv2.copyTo(cv2.addWeighted(picture, 1 - fill, paint, fill, 0), inside, picture)
    # A dark casing keeps the outline visible on a picture of its own colour.
    cv2.copyTo(picture // 3, np.maximum(cv2.dilate(rim, np.ones((3, 3))), labels < 0), picture)
    return cv2.copyTo(paint, rim, picture)


def _write_numbers(
    picture: np.ndarray, labels: np.ndarray, box: tuple[slice, slice], colours: Sequence[Colour]
) -> None:
    """Write each label of ``box`` above its top pixel, where it hides little of a small object."""
    flat = labels.ravel()
    changes = np.append(0, np.flatnonzero(flat[1:] != flat[:-1]) + 1)
    pixels = changes[flat[changes] >= 1]
    numbers, firsts = np.unique(flat[pixels].astype(int), return_index=True)
    font = cv2.FONT_HERSHEY_SIMPLEX
    scale = max(0.4, max(picture.shape) ** 0.5 / (34 if len(numbers) <= 20 else 80))
    for number, pixel in zip(numbers.tolist(), pixels[firsts].tolist(), strict=True):
        (width, height), _ = cv2.getTextSize(str(number), font, scale, 1)
        row, column = divmod(pixel, labels.shape[1])
        left = max(min(box[1].start + column - width // 2, picture.shape[1] - width), 0)
        base = max(box[0].start + row - 3, height)
        picture[base - height : base + 2, left : left + width] //= 4
        colour = tuple(map(int, colours[(number - 1) % len(colours)]))
        cv2.putText(picture, str(number), (left, base), font, scale, colour, 1, cv2.LINE_AA)
