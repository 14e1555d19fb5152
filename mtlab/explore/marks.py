"""Regions drawn with the mouse, and their form as text in the code that repeats a result."""

import base64
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import cv2
import numpy as np

from mtlab.numerics.checks import InputError, check_frame_size

SHAPES = ("outline", "box", "brush")
HELP = "Shift adds, Alt removes"
_BRUSH = 0.03  # the brush's width as a share of the longer side, as in views.js


class Stroke(NamedTuple):
    """One drag: its tool, its (x, y) points from 0 to 1, and "plain", "add" or "remove"."""

    tool: str
    points: np.ndarray
    mode: str

    def covers(self, shape: tuple[int, ...]) -> np.ndarray:
        """The pixels under the stroke, in a picture of ``shape``."""
        canvas = np.zeros(shape[:2], np.uint8)
        path = np.floor(self.points * canvas.shape[::-1]).astype(np.int32)
        if self.tool == "brush":
            width = max(1, round(_BRUSH * max(canvas.shape)))
            cv2.polylines(canvas, [np.vstack([path[:1], path])], False, 1, width)
        elif np.ptp(path, axis=0).min() < 2:
            pass  # a stray click must not replace a region with a dot
        elif self.tool == "box":
            cv2.rectangle(canvas, path[0].tolist(), path[-1].tolist(), 1, cv2.FILLED)
        else:
            cv2.fillPoly(canvas, [path], 1)
        return canvas != 0

    def applied_to(self, region: np.ndarray) -> np.ndarray:
        """``region`` after the stroke: a plain outline or box replaces it, a brush adds to it."""
        covered = self.covers(region.shape)
        if self.mode == "remove":
            return (region != 0) & ~covered
        if self.mode == "add" or self.tool == "brush" or not covered.any():
            return (region != 0) | covered
        return covered


@dataclass(frozen=True)
class Marks:
    """A mask, and the expression that gives it. It is compared and cached by that ``code``."""

    mask: np.ndarray = field(compare=False)
    code: str

    @classmethod
    def of(cls, mask: np.ndarray) -> Self:
        """Marks whose code holds the mask itself."""
        text = base64.b64encode(zlib.compress(mask.astype(np.uint8).tobytes(), 9)).decode()
        return cls(mask, f"mtlab.explore.decode_mask({mask.shape}, {text!r})")


def decode_mask(shape: tuple[int, int], text: str) -> np.ndarray:
    """A drawn mask, from the text that stands for it in an explorer's ``code``.

    Parameters
    ----------
    shape : (H, W)
    text : str
        One byte a pixel, compressed with zlib, in base 64.

    Returns
    -------
    (H, W) uint8

    Examples
    --------
    >>> decode_mask((2, 3), "eNpjYGRkYGQAAAARAAQ=").tolist()
    [[0, 1, 1], [0, 1, 0]]
    """
    check_frame_size(*shape, "the mask")
    try:
        pixels = zlib.decompress(base64.b64decode(text))
        return np.frombuffer(pixels, np.uint8).reshape(shape).copy()
    except (ValueError, zlib.error) as error:
        raise InputError("the mask's text is damaged: copy the whole line again") from error
