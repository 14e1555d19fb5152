"""The working grid: the picture without its bars, reduced to the scale at which textures show."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from mtlab.numerics.checks import check_whole

_SMALL_PICTURE = 256 * 256  # is never reduced
_UNIT_PIXELS = 16_000


@dataclass(frozen=True)
class Grid:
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

    def shrink(self, picture: np.ndarray) -> np.ndarray:
        """The mean of a frame-sized picture over each grid cell, as float32."""
        height, width = self.shape
        whole = picture[self.area][: height * self.reduction, : width * self.reduction]
        pixels = np.asarray(whole, np.float32)
        return cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA)

    def enlarge(self, values: np.ndarray, *, smooth: bool = True, bars: str = "edge") -> np.ndarray:
        """A grid of values at the frame's size. Bars repeat the edge, or are a "constant" 0."""
        height, width = (side * self.reduction for side in self.shape)
        how = cv2.INTER_LINEAR if smooth else cv2.INTER_NEAREST
        large = cv2.resize(values, (width, height), interpolation=how)
        rows, columns = self.area
        left_off = (rows.stop - rows.start - height, columns.stop - columns.start - width)
        large = np.pad(large, [(0, lines) for lines in left_off], "edge")
        sides = zip(self.area, self.frame_shape, strict=True)
        return np.pad(large, [(a.start, side - a.stop) for a, side in sides], bars)  # type: ignore[call-overload]

    def enlarge_labels(self, labels: np.ndarray) -> np.ndarray:
        """Labels at the frame's size, without the grid's steps in their boundaries."""
        if self.reduction == 1:
            return self.enlarge(labels, smooth=False)
        large, best = np.zeros(self.frame_shape, np.int16), np.zeros(self.frame_shape, np.float32)
        for label in np.unique(labels):
            share = self.enlarge(
                cv2.GaussianBlur((labels == label).astype(np.float32), (3, 3), 0.6)
            )
            large[share > best] = label
            np.maximum(best, share, out=best)
        return large
