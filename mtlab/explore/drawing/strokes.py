"""Strokes, the label pictures that they make, and the form of those as text."""

import base64
import zlib
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, Self

import cv2
import numpy as np

from mtlab.numerics.checks import InputError, check_frame_size

# What the user has drawn, by name: a `Drawing`, or a value that JSON can hold.
Edits = dict[str, Any]

SHAPES = ("outline", "box", "brush")
MODIFIER_HINT = "Shift adds, Alt removes"
_BRUSH = 0.03  # the brush's width as a share of the longer side, as in picture.js


class Stroke(NamedTuple):
    """One drag: its tool, its (x, y) points from 0 to 1, and "plain", "add" or "remove"."""

    tool: str
    points: np.ndarray
    mode: str

    def mask(self, shape: tuple[int, ...]) -> np.ndarray:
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

    def applied_to(self, region: np.ndarray, covered: np.ndarray | None = None) -> np.ndarray:
        """``region`` after the stroke: a plain outline or box replaces it, a brush adds to it.

        ``covered`` stands in for the pixels under the stroke.
        """
        covered = self.mask(region.shape) if covered is None else covered
        if self.mode == "remove":
            return (region != 0) & ~covered
        if self.mode == "add" or self.tool == "brush" or not covered.any():
            return (region != 0) | covered
        return covered


@dataclass(frozen=True)
class Drawing:
    """A picture of labels, held as compressed ``text`` so that a long history stays small.

    ``origin`` is an expression that gives the labels, for those that were not drawn.
    """

    shape: tuple[int, ...]
    text: str = field(repr=False)
    origin: str = field(default="", compare=False)

    @classmethod
    def of(cls, labels: np.ndarray, origin: str = "") -> Self:
        """The drawing of a mask or of whole numbers from 0."""
        kind = np.min_scalar_type(int(labels.max())).newbyteorder("<")
        packer = zlib.compressobj(strategy=zlib.Z_RLE)
        packed = packer.compress(labels.astype(kind).tobytes()) + packer.flush()
        return cls(labels.shape, base64.b64encode(packed).decode(), origin)

    @property
    def labels(self) -> np.ndarray:
        """The labels, read-only."""
        return _unpacked(self.shape, self.text)

    @cached_property
    def present(self) -> frozenset[int]:
        """The labels above 0 that it holds."""
        return frozenset(np.unique(self.labels[self.labels != 0]).tolist())

    @property
    def code(self) -> str:
        """An expression that gives the labels."""
        return self.origin or f"mtlab.explore.decode_mask({self.shape}, {self.text!r})"


def decode_mask(shape: tuple[int, int], text: str) -> np.ndarray:
    """A drawn mask, from the text that stands for it in an explorer's ``code``.

    Parameters
    ----------
    shape : (H, W)
    text : str
        The pixels as little-endian unsigned integers, compressed with zlib, in base 64.

    Returns
    -------
    (H, W) uint8, or a wider type for labels above 255

    Examples
    --------
    >>> decode_mask((2, 3), "eNpjYGRkYGQAAAARAAQ=").tolist()
    [[0, 1, 1], [0, 1, 0]]
    """
    return _unpacked(tuple(shape), text).copy()


@lru_cache(8)
def _unpacked(shape: tuple[int, int], text: str) -> np.ndarray:
    check_frame_size(*shape, "the mask")
    try:
        pixels = zlib.decompress(base64.b64decode(text))
        return np.frombuffer(pixels, f"<u{len(pixels) // (shape[0] * shape[1])}").reshape(shape)
    except (ValueError, TypeError, zlib.error) as error:
        raise InputError("the mask's text is damaged: copy the whole line again") from error
