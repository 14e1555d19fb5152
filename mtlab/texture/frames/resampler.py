"""The working grid: the picture without its bars, reduced to the scale at which textures show."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from mtlab.numerics.checks import check_whole
from mtlab.numerics.images import resize

_SMALL_PICTURE = 256 * 256  # is never reduced
_UNIT_PIXELS = 16_000


@dataclass(frozen=True)
class Resampler:
    """Maps between frames of ``frame_shape`` and the working grid."""

    frame_shape: tuple[int, int]
    area: tuple[slice, slice]
    reduction: int

    @classmethod
    def choose(
        cls, frame_shape: tuple[int, int], area: tuple[slice, slice], reduction: int | None
    ) -> Self:
        """By default the grid's pixels grow with the cube root of the picture's."""
        height, width = (lines.stop - lines.start for lines in area)
        if reduction is None:
            pixels = height * width
            reduction = round((pixels / _UNIT_PIXELS) ** (1 / 3)) if pixels > _SMALL_PICTURE else 1
            reduction = max(1, min(reduction, min(height, width) // 32))
        largest = min(height, width) // 2
        return cls(frame_shape, area, check_whole(reduction, "reduction", 1, largest))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns of the grid. Pixels that do not fill a grid cell are left off."""
        height, width = ((lines.stop - lines.start) // self.reduction for lines in self.area)
        return height, width

    def crop(self, picture: np.ndarray) -> np.ndarray:
        """The part of a frame-sized picture that the grid covers."""
        height, width = self.shape
        return picture[self.area][: height * self.reduction, : width * self.reduction]

    def shrink(self, picture: np.ndarray) -> np.ndarray:
        """The mean of a frame-sized picture over each grid cell, as float32."""
        return resize(np.ascontiguousarray(self.crop(picture), np.float32), self.shape)

    def sample(self, picture: np.ndarray) -> np.ndarray:
        """On the grid, as float32, a picture of any size that shows the whole frame."""
        rows, columns = (
            slice(lines.start * own // whole, -(-lines.stop * own // whole))
            for lines, own, whole in zip(self.area, picture.shape, self.frame_shape, strict=False)
        )
        return resize(picture[rows, columns].astype(np.float32), self.shape, nearest=True)

    def enlarge(
        self, values: np.ndarray, *, smooth: bool = True, extend: bool = True
    ) -> np.ndarray:
        """A grid of values at the frame's size. Bars ``extend`` its edge, or are 0."""
        height, width = (side * self.reduction for side in self.shape)
        large = resize(values, (height, width), nearest=not smooth)
        rows, columns = self.area
        large = _padded(large, (rows.stop - rows.start, columns.stop - columns.start), (0, 0), True)
        return _padded(large, self.frame_shape, (rows.start, columns.start), extend)

    def enlarge_labels(self, labels: np.ndarray) -> np.ndarray:
        """Labels at the frame's size, without the grid's steps in their boundaries."""
        if self.reduction == 1:
            return self.enlarge(labels, smooth=False)
        large, best = np.zeros(self.frame_shape, np.int16), np.zeros(self.frame_shape, np.float32)
        for label in np.unique(labels):
            share = self.enlarge(
                cv2.GaussianBlur((labels == label).astype(np.float32), (3, 3), 0.6)
            )
            np.maximum(large, (share > best) * np.int16(label), out=large)
            np.maximum(best, share, out=best)
        return large


def _padded(
    picture: np.ndarray, shape: tuple[int, int], corner: tuple[int, int], extend: bool
) -> np.ndarray:
    """``picture`` with its first pixel at ``corner`` of one of ``shape``."""
    if picture.shape == shape:
        return picture
    (top, left), (bottom, right) = corner, np.subtract(shape, picture.shape) - corner
    border = cv2.BORDER_REPLICATE if extend else cv2.BORDER_CONSTANT
    return cv2.copyMakeBorder(picture, top, bottom, left, right, border)
