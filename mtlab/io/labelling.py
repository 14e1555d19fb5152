"""From a painted picture to labels: which colours were meant, and which is the background."""

import colorsys

import numpy as np

from mtlab.io.source import Picture, without_alpha
from mtlab.numerics.checks import InputError

# Distances between colours are the largest difference of a channel, of 255.
_SAME = 12  # JPEG moves the inside of a painted area by less
_APART = 40  # blurred colours that are closer cannot be told apart
_BLACK, _WHITE = bytes([0] * 3), bytes([255] * 3)
_REACH = 9  # pixels across which an edge is smeared


def labels_of(picture: Picture, name: str) -> np.ndarray:
    """The (H, W) labels that a picture stands for, with 0 for the background."""
    if picture.palette is not None and _indices_are_labels(picture.pixels, picture.palette):
        return picture.pixels
    values = picture.with_alpha()
    if values.dtype == bool:
        return values.astype(np.uint8)
    colours, opaque = without_alpha(values), _opaque(values)
    if colours.ndim == 3 and (colours == colours[..., :1]).all():
        colours = colours[..., 0]
    if colours.ndim == 2 and opaque is None:
        return _grey_labels(colours, picture.lossy, name)
    colours = _eight_bits(np.dstack([colours] * 3) if colours.ndim == 2 else colours)
    if opaque is not None:  # a fourth channel keeps black paint apart from no paint
        colours = np.dstack([colours, np.full_like(colours[..., 0], 255)]) * opaque[..., None]
    paints, index = _exact_paints(colours)
    if picture.lossy or _is_blurred(index):
        if (found := _main_paints(colours, opaque)) is None:
            if opaque is None:
                raise _not_a_mask(name)
            return opaque.astype(np.uint8)  # a photograph that was cut out
        paints, index = found
    background = _background(paints, index)
    order = sorted(range(len(paints)), key=lambda k: (k != background, _hue_order(paints[k])))
    return np.argsort(order)[index]


def _not_a_mask(name: str) -> InputError:
    return InputError(
        f"{name} has no areas of one colour; paint the mask on a blank layer and save it as PNG"
    )


def _indices_are_labels(indices: np.ndarray, palette: np.ndarray) -> bool:
    """False for a palette that an editor made up, in an order of its own, to save space."""
    used = np.unique(indices)
    colours, hidden = palette[used, :3], palette[used, 3] < 128
    blank = hidden if hidden.any() else colours.max(axis=1) == 0
    if not blank.any():
        blank = (colours.min(axis=1) == 255) & (used == np.bincount(indices.ravel()).argmax())
    is_grey = (colours == used[:, None]).all() or {*map(bytes, colours)} <= {_BLACK, _WHITE}
    in_order = not blank.any() or (used[0] == 0 and blank[0])
    return bool(in_order and not is_grey and not _is_blurred(indices))


def _opaque(values: np.ndarray) -> np.ndarray | None:
    """Where there is paint, if the picture has transparent parts."""
    if values.ndim == 2 or values.shape[2] not in (2, 4):
        return None
    alpha = values[..., -1]
    opaque = alpha > alpha.max() / 2
    return opaque if opaque.any() and not opaque.all() else None


def _eight_bits(values: np.ndarray) -> np.ndarray:
    top = values.max()
    scale = 255 if values.dtype.kind == "f" and top <= 1 else 255 / top if top > 255 else 1
    return values if values.dtype == np.uint8 else np.rint(values * scale).astype(np.uint8)


def _grey_labels(grey: np.ndarray, lossy: bool, name: str) -> np.ndarray:
    if not np.isfinite(grey).all() or grey.min() < 0:
        raise InputError(f"{name} holds negative, NaN or infinite values; labels count from 0")
    values = np.unique(grey)
    if lossy and 0 < values[-1] < _APART:
        raise InputError(f"{name} is too faint to survive JPEG; save the mask as PNG")
    if lossy or (values % 1).any() or (_is_blurred(grey) and _is_painted(grey)):
        if (found := _main_paints(_eight_bits(grey)[..., None], None)) is None:
            raise _not_a_mask(name)
        paints, index = found
        return (np.argsort(np.argsort(paints[:, 0])) + (len(paints) == 1 and paints[0, 0] > 127))[
            index
        ]
    if len(values) <= 2 and values[-1] in (255, 65535):
        return (grey == values[-1]).astype(np.uint8)
    return grey


def _is_painted(grey: np.ndarray) -> bool:
    """Whether many grey values are shades, and not the numbers of many small objects."""
    top = grey.max()
    if top < 64 or grey.size < 400:
        return False
    bright = grey[grey > top / 2]
    one_paint = np.mean(np.abs(bright - np.median(bright)) <= _SAME) > 0.6
    photograph = np.mean(grey[:, 1:] == grey[:, :-1]) < 0.5
    return bool(top in (255, 65535) or one_paint or photograph)


def _exact_paints(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct colours, and each pixel's place among them."""
    shifts = 8 * np.arange(colours.shape[2])
    codes, index = np.unique(colours @ (1 << shifts), return_inverse=True)
    return (codes[:, None] >> shifts) & 255, index.reshape(colours.shape[:2])


def _is_blurred(values: np.ndarray) -> bool:
    """Whether most values fill no square of 2 × 2 pixels, as blends along soft edges do not."""
    corner = values[:-1, :-1]
    solid = (corner == values[1:, :-1]) & (corner == values[:-1, 1:]) & (corner == values[1:, 1:])
    distinct, counts = np.unique(values, return_counts=True)
    filled, inner = np.unique(corner[solid], return_counts=True)
    areas = np.count_nonzero(5 * inner >= counts[np.searchsorted(distinct, filled)])
    return len(distinct) > max(8, 2 * int(areas))


def _main_paints(
    colours: np.ndarray, opaque: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """The colours of flat areas and each pixel's nearest; None if they explain too little."""
    from scipy import ndimage

    pixels = colours.astype(np.int16)
    flat = ndimage.morphological_gradient(pixels, (3, 3, 1)).max(axis=2) <= _APART
    paints = _peaks(pixels[flat])
    areas = len(paints)
    if areas == 1:
        paints += _strokes(pixels[~flat], paints[0])
    best, index = np.full(flat.shape, np.inf), np.zeros(flat.shape, int)
    explained = np.zeros(flat.shape, bool)
    for place, paint in enumerate(paints):
        cost = np.linalg.norm(pixels - paint, axis=2)
        same = _distance(pixels, paint) <= _SAME
        explained |= same
        if areas > 2:  # a blend of two paints may look like a third that lies elsewhere
            cost += 3 * _APART * ~ndimage.maximum_filter(same & flat, _REACH)
        index[cost < best] = place
        best = np.minimum(best, cost)
    if not paints or explained[... if opaque is None else opaque].mean() < 0.6:
        return None
    return np.array(paints), index


def _peaks(pixels: np.ndarray) -> list[np.ndarray]:
    """The colours at which (N, C) pixels crowd, most common first."""
    if not len(pixels):
        return []
    colours, index = _exact_paints(pixels[np.newaxis])
    counts = np.bincount(index.ravel())
    peaks, left = [], counts.copy()
    while left.any():
        colour = colours[left.argmax()]
        near = left * (_distance(colours, colour) <= 2 * _SAME)
        colour = np.rint(np.average(colours, axis=0, weights=near)).astype(int)
        left[near > 0] = 0
        distance = _distance(colours, colour)
        crowd = counts[distance <= _SAME].sum()
        if crowd >= 9 and crowd > 0.45 * counts[distance <= _APART].sum():  # not part of a ramp
            peaks.append(colour)
        left[distance <= _APART] = 0
    return peaks


def _strokes(pixels: np.ndarray, ground: np.ndarray) -> list[np.ndarray]:
    """The colours of lines too thin to be flat: the purest, of which the rest are blends."""
    paints = []
    offsets = (pixels - ground).astype(float)
    while len(offsets := offsets[np.abs(offsets).max(axis=1) > 2 * _APART]):
        lengths = np.linalg.norm(offsets, axis=1)
        purest = offsets[lengths.argmax()]
        paints.append(ground + purest.astype(int))
        offsets = offsets[offsets @ purest < 0.9 * lengths * lengths.max()]
    return paints


def _distance(colours: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return np.abs(colours - colour).max(axis=-1)


def _background(paints: np.ndarray, index: np.ndarray) -> int:
    """Transparent; else black or white; else any paint. Of several, the one most on the border."""
    border = np.concatenate([index[0], index[-1], index[:, 0], index[:, -1]])
    blank = paints.max(axis=1) <= _SAME
    if paints.shape[1] == 3:
        blank |= paints.min(axis=1) >= 255 - _SAME
    shares = np.bincount(border, minlength=len(paints))
    if paints.shape[1] == 3 and not shares[blank].any():
        blank = paints.max(axis=1) <= _SAME  # white that lies inside is an object
    return int(np.argmax(shares + blank * (len(border) + 1)))


def _hue_order(paint: np.ndarray) -> tuple[bool, int, int]:
    """Red, yellow, green, cyan, blue, magenta, then greys; coarse, so that JPEG keeps the order."""
    hue, saturation, value = colorsys.rgb_to_hsv(*paint[:3].tolist())
    grey = saturation * value < _APART
    return grey, 0 if grey else round(hue * 12) % 12, int(paint[:3].sum())
