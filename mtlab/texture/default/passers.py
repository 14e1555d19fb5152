"""Passers-by: a texture goes on moving in its place, and a walker or a car does not."""

from dataclasses import replace

import cv2
import numpy as np

from mtlab.numerics.images import resize
from mtlab.numerics.sampling import median
from mtlab.texture.default.activity import clip_activity
from mtlab.texture.default.settings import Settings
from mtlab.texture.field.data import MotionData, once

_LEAST_BURSTS = 5  # fewer do not show what is usual
_LEAST_SHARE = 0.002  # of all bursts' pixels; less changes nothing
_MARGIN = np.ones((9, 9), np.uint8)  # coarse pixels that it may sweep within one burst


@once
def without_passers(data: MotionData, settings: Settings) -> MotionData:
    """The data, with what passes through a place replaced by another burst's view of it.

    If nothing else moves, the passers-by are what the clip is about, and they stay.
    """
    # Under a passing shadow, the bursts differ in light and cannot stand in for each other.
    if len(data.greys) < _LEAST_BURSTS or data.shadowed:
        return data
    greys = np.array([cv2.pyrDown(grey) for grey in data.greys])
    usual = median(greys, 0)
    surprise = np.array([cv2.blur(each, (3, 3)) for each in np.square(greys - usual)])
    visible = settings.passer_contrast**2 * usual.var()
    passing = surprise > settings.passer_surprise * median(surprise, 0) + visible
    if passing.mean() < _LEAST_SHARE:
        return data
    passing = np.array([cv2.dilate(each, _MARGIN) for each in passing.view(np.uint8)]) > 0
    # A tongue of flame comes back.
    passing &= passing[0] + np.sum(passing[1:] > passing[:-1], 0) == 1
    rest = _mended(data, passing, surprise.argmin(0))
    liveliest = np.expm1(np.quantile(clip_activity(rest, settings), 0.97))
    return rest if liveliest > 2 * settings.still_level else data


def _mended(data: MotionData, hidden: np.ndarray, calmest: np.ndarray) -> MotionData:
    """Fill the (B, h, w) ``hidden`` places from half the clip away, or the ``calmest`` burst."""
    own = np.arange(len(hidden))
    far = np.roll(own, len(own) // 2)
    stand_in = np.where(hidden[far], calmest, far[:, None, None])
    coarse = np.where(hidden, stand_in, -1).astype(np.int16)
    sources = np.array([resize(each, data.trusted.shape, nearest=True) for each in coarse])
    burst, row, column = np.nonzero(sources >= 0)
    source = sources[burst, row, column]

    def filled(bursts: np.ndarray) -> np.ndarray:
        bursts = bursts.copy(order="K")
        bursts[burst, ..., row, column] = bursts[source, ..., row, column]
        return bursts

    return replace(data.rearranged(filled), given_units=None)
