"""From a picture to labels: stored numbers are kept, and painted colours are numbered.

In lossy or soft pictures, a pixel gets the nearest of the colours that fill an area or draw a line.
A colour that lies all within 4 pixels of another object counts as its edge. On transparency, any
opacity above 5% is paint, and a soft edge ends at half its stroke's opacity.
"""

import colorsys
from typing import NamedTuple

import cv2
import numpy as np

from mtlab.io.source import Picture
from mtlab.numerics.checks import InputError

# Distances between colours are the largest difference of a channel, of 255.
_SAME = 12  # JPEG moves the inside of a painted area by less
APART = 40  # blurred colours that are closer cannot be told apart
_EDGE = np.ones((9, 9), np.uint8)  # the pixels across which an edge is smeared
_NEIGHBOURS = np.ones((3, 3), np.uint8)
_FAINTEST = 64  # smaller grey values are numbers; nobody paints with them
_SMALLEST = 400  # pixels; a smaller picture is no painting


class Labels(NamedTuple):
    """(H, W) labels, and the RGB colours of the labels from 1 on if they were painted."""

    values: np.ndarray
    paints: np.ndarray | None = None


def labels_of(picture: Picture, name: str, *, white_page: bool = False) -> Labels:
    """The labels that a picture stands for, with 0 for the background.

    Of black and white alone, white marks; with ``white_page``, not if it surrounds the black.
    """
    if picture.is_labels or _indices_are_labels(picture):
        return Labels(picture.pixels)
    colours, alpha = picture.split()
    if colours.dtype.kind in "if" and not (colours.min() >= 0 and np.isfinite(colours.max())):
        raise InputError(f"{name} holds negative, NaN or infinite values; labels count from 0")
    if colours.ndim == 3 and (colours == colours[..., :1]).all():
        colours = colours[..., 0]
    painted = None if alpha is None else _painted(alpha)
    if colours.ndim == 2 and painted is None:
        return _grey_labels(colours, picture.lossy, white_page, name)
    colours = _eight_bits(np.dstack([colours] * 3) if colours.ndim == 2 else colours)
    if painted is not None:  # a fourth channel keeps black paint apart from no paint
        colours = np.dstack([colours, np.full_like(colours[..., 0], 255)]) * painted[..., None]
    paints, index = _distinct(colours)
    if picture.lossy or _is_soft(colours, index, spare=1):
        if found := _nearest_paints(colours, painted):
            paints, index = found
        elif painted is None:
            raise _not_a_mask(name)
        else:
            return Labels(painted)  # a photograph that was cut out
    background = _background(paints, index)
    order = sorted(range(len(paints)), key=lambda k: (k != background, _hue_order(paints[k])))
    return Labels(np.argsort(order)[index], paints[order[1:], :3])


def _grey_labels(grey: np.ndarray, lossy: bool, white_page: bool, name: str) -> Labels:
    top = grey.max()
    if lossy and 0 < top < APART:
        raise InputError(f"{name} is too faint to survive JPEG; save the mask as PNG")
    is_white = top in (255, 65535) or grey.dtype == bool
    if not lossy and is_white and np.count_nonzero(grey) == np.count_nonzero(grey == top):
        levels, index = np.array([0, 255]), (grey != 0).view(np.uint8)
    elif lossy or _has_shades(grey, top):
        if not (found := _nearest_paints(_eight_bits(grey)[..., None], None)):
            raise _not_a_mask(name)
        levels, ranks = np.unique(found[0], return_inverse=True)
        index = ranks.ravel()[found[1]]
        if len(levels) == 1 and levels[0] > 127:  # all white
            levels, index = np.array([0, 255]), index + 1
    elif white_page and (is_white or 255 - _SAME <= top <= 255) and _surrounds(grey == top):
        levels, index = np.unique(grey, return_inverse=True)
    elif white_page and 0 < (low := grey.min()) < top and _surrounds(grey == low):
        return Labels(grey * (grey != low))  # ilastik, for one, numbers the background 1
    else:
        return Labels(grey)
    if white_page and _surrounds(index == len(levels) - 1):
        levels, index = np.roll(levels, 1), (index + 1) % len(levels)
    return Labels(index, np.repeat(levels[1:, None], 3, axis=1))


def _has_shades(grey: np.ndarray, top: float) -> bool:
    """Whether grey values are the shades of soft edges or a photograph, and not numbers."""
    if grey.dtype.kind == "f" and (grey % 1).any():
        return True
    if top < _FAINTEST or grey.size < _SMALLEST:
        return False
    is_paint = top <= 255 or top >= 2**15  # between lie the numbers of many objects
    return bool(is_paint or np.mean(grey[:, 1:] == grey[:, :-1]) < 0.5) and _is_soft(grey, grey)


def _surrounds(mask: np.ndarray) -> bool:
    return bool(_border(mask).mean() > 2 / 3)


def _not_a_mask(name: str) -> InputError:
    return InputError(
        f"{name} has no areas of one colour; paint the mask on a blank layer and save it as PNG"
    )


def _indices_are_labels(picture: Picture) -> bool:
    """False for a palette that an editor made up, in an order of its own, to save space."""
    if picture.palette is None:
        return False
    counts = np.bincount(picture.pixels.ravel())
    used = np.flatnonzero(counts)
    colours, clear = picture.palette[used, :3], picture.palette[used, 3] == 0
    black, white = colours.max(axis=1) == 0, colours.min(axis=1) == 255
    page = white & (used == counts.argmax())
    blank = next((each for each in (clear, page, black) if each.any()), None)
    is_grey = (colours == used[:, None]).all() or (black | white).all()
    if is_grey or not (blank is None or (used[0] == 0 and blank[0])):
        return False
    return len(used) < 4 or not _is_soft(picture.palette[picture.pixels], picture.pixels)


def _painted(alpha: np.ndarray) -> np.ndarray | None:
    """Where there is paint, however thin, if the picture has transparent parts."""
    if alpha.min() == alpha.max():
        return None
    alpha = _eight_bits(alpha)
    visible = alpha > int(alpha.min()) + _SAME
    count, parts = cv2.connectedComponents(visible.view(np.uint8))
    strokes, peaks = np.asarray(parts, np.intp), np.zeros(count, np.uint8)
    np.maximum.at(peaks, strokes[visible], alpha[visible])
    # A soft edge ends at half its stroke's opacity. Thin paint that touches thick paint is flat.
    window = np.ones((5, 5), np.uint8)
    flat = cv2.morphologyEx(alpha, cv2.MORPH_GRADIENT, window) == 0
    is_area = cv2.dilate(flat * alpha * visible, window) == alpha
    painted = visible & ((alpha > peaks[strokes] / 2) | is_area)
    return painted if painted.any() else None


def _eight_bits(values: np.ndarray) -> np.ndarray:
    top = values.max()
    scale = 255 if values.dtype.kind in "bf" and top <= 1 else 255 / top if top > 255 else 1
    return values if values.dtype == np.uint8 else np.rint(values * scale).astype(np.uint8)


def _distinct(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct colours, and each pixel's place among them."""
    shifts = 8 * np.arange(colours.shape[-1])
    codes, index = np.unique(colours @ (1 << shifts), return_inverse=True)
    return (codes[:, None] >> shifts) & 255, index.reshape(colours.shape[:-1])


def _is_soft(colours: np.ndarray, index: np.ndarray, spare: int = 0) -> bool:
    """Whether as many values lie on slopes, as blends do, as fill areas, but for ``spare``.

    One grey value between two others is no blend: it is the undecided band of a trimap.
    """
    values = np.ascontiguousarray(colours, np.float32 if colours.itemsize > 2 else None)
    low, high = cv2.erode(values, _NEIGHBOURS), cv2.dilate(values, _NEIGHBOURS)
    slope = np.atleast_3d((low < values) & (values < high)).any(axis=2)
    if not slope.any():
        return False
    if index.dtype.kind != "u" or index.itemsize > 2:
        index = np.unique(index, return_inverse=True)[1].reshape(slope.shape)
    corner = index[:-1, :-1]
    solid = (corner == index[1:, :-1]) & (corner == index[:-1, 1:]) & (corner == index[1:, 1:])
    counts = np.bincount(index.ravel())
    is_area = 5 * np.bincount(corner[solid], minlength=len(counts)) > counts
    is_blend = ~is_area & (2 * np.bincount(index[slope], minlength=len(counts)) > counts)
    return bool(is_blend.sum() >= max(2, is_area.sum()) - spare)


def _nearest_paints(
    colours: np.ndarray, painted: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """The colours of areas and strokes and each pixel's nearest; None if they explain little."""
    pixels = colours.astype(np.int16)
    flat = np.atleast_3d(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _NEIGHBOURS)).max(2) <= APART
    if not (paints := _area_colours(pixels[flat])):
        return None
    paints += _stroke_colours(pixels[~flat], paints)
    while True:
        index, best = np.zeros(flat.shape, int), np.full(flat.shape, np.inf)
        for place, paint in enumerate(paints):
            cost = np.linalg.norm(pixels - paint, axis=2)
            if place and len(paints) > 2:  # a blend may look like a paint that lies elsewhere
                cost += 3 * APART * ~_grown(cost < APART)
            index[cost < best], best = place, np.minimum(best, cost)
        explained = _distance(pixels, np.array(paints)[index]) <= _SAME
        if explained[... if painted is None else painted].mean() < 0.6:
            return None
        # What only fringes other objects is a blend after all, or JPEG's ringing.
        sizes = np.bincount(index.ravel(), minlength=len(paints))
        fringes = [k for k in range(1, len(paints)) if _is_fringe(index == k, index > 0)]
        if not fringes:
            return np.array(paints), index
        del paints[min(fringes, key=sizes.__getitem__)]


def _is_fringe(mask: np.ndarray, objects: np.ndarray) -> bool:
    return not mask.any() or _grown(objects & ~mask)[mask].mean() > 0.9


def _area_colours(pixels: np.ndarray) -> list[np.ndarray]:
    """The colours at which (N, C) pixels crowd, most common first."""
    colours, index = _distinct(pixels)
    counts = np.bincount(index)
    peaks, left = [], counts.copy()
    while left.any():
        near = left * (_distance(colours, colours[left.argmax()]) <= 2 * _SAME)
        colour = np.rint(np.average(colours, axis=0, weights=near)).astype(int)
        distance = _distance(colours, colour)
        crowd = counts[distance <= _SAME].sum()
        if crowd >= 9 and crowd > 0.45 * counts[distance <= APART].sum():  # not part of a ramp
            peaks.append(colour)
        left[(near > 0) | (distance <= APART)] = 0
    return peaks


def _stroke_colours(pixels: np.ndarray, known: list[np.ndarray]) -> list[np.ndarray]:
    """New colours of lines too thin to be flat: the purest, of which the rest are blends."""
    ground, paints = known[0], []
    offsets, waiting = (pixels - ground).astype(float), [paint - ground for paint in known[1:]]
    while len(offsets := offsets[np.abs(offsets).max(axis=1) > 2 * APART]):
        lengths = np.linalg.norm(offsets, axis=1)
        if waiting:
            purest = waiting.pop()
        else:
            paints.append(ground + (purest := offsets[lengths.argmax()]).astype(int))
        offsets = offsets[offsets @ purest < 0.9 * lengths * np.linalg.norm(purest)]
    return paints


def _grown(mask: np.ndarray) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), _EDGE).view(bool)


def _distance(colours: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return np.abs(colours - colour).max(axis=-1)


def _border(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _background(paints: np.ndarray, index: np.ndarray) -> int:
    """Transparent; else black or white; else any paint. Of several, the one most on the border."""
    shares = np.bincount(_border(index), minlength=len(paints))
    blank = paints.max(axis=1) <= _SAME
    if paints.shape[1] == 3:
        blank |= (paints.min(axis=1) >= 255 - _SAME) & (shares > 0)  # white inside is an object
    return int(np.argmax(shares + blank * (shares.sum() + 1)))


def _hue_order(paint: np.ndarray) -> tuple[bool, int, int]:
    """Red, yellow, green, cyan, blue, magenta, then greys; coarse, so that JPEG keeps the order."""
    hue, saturation, value = colorsys.rgb_to_hsv(*paint[:3].tolist())
    grey = saturation * value < APART
    return grey, 0 if grey else round(hue * 12) % 12, int(paint[:3].sum())
