"""The part of a frame around an object, at the size at which the tracker works on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from mtlab.contour.channels import ChannelScale
from mtlab.contour.default.flow import by_planes
from mtlab.contour.features import denoised
from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import noise_level, resize, scaled_shape

COLOUR_TOLERANCE = 0.08  # of the range; smaller differences count for little in `snapped`


def box_centre(box: np.ndarray) -> np.ndarray:
    """The x and y of the middle of a box (left, top, width, height)."""
    return box[:2] + box[2:] / 2


@dataclass(frozen=True, eq=False)
class Window:
    """A rectangle of the frame. ``corner`` and ``extent`` are (x, y) in the frame's pixels."""

    corner: np.ndarray
    extent: np.ndarray
    shape: tuple[int, int]

    @classmethod
    def around(
        cls,
        box: np.ndarray,
        margin: float,
        frame_shape: tuple[int, ...],
        pixels: int,
        zoom: float = 1.0,
    ) -> Self:
        """Hold ``box`` (x, y, width, height) and a margin, in at most ``pixels`` at ``zoom``."""
        frame_extent = np.array(frame_shape[1::-1])
        extent = np.minimum(box[2:] + 2 * margin, frame_extent).astype(int)
        shape = scaled_shape((extent[1], extent[0]), min(zoom, np.sqrt(pixels / extent.prod())))
        return cls(np.zeros(2, int), extent, shape).centred(box, frame_shape)

    def centred(self, box: np.ndarray, frame_shape: tuple[int, ...]) -> Self:
        """This window moved to have ``box`` in its middle, as far as the frame allows."""
        corner = np.round(box_centre(box) - self.extent / 2)
        return replace(self, corner=corner.clip(0, frame_shape[1::-1] - self.extent).astype(int))

    @cached_property
    def zoom(self) -> np.ndarray:
        """Working pixels to a pixel of the frame, in x and y."""
        return self.shape[::-1] / self.extent

    @property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns of the frame."""
        (left, top), (right, bottom) = self.corner, self.corner + self.extent
        return slice(top, bottom), slice(left, right)

    def box_of(self, mask: np.ndarray) -> np.ndarray:
        """The bounding box in the frame of a working-size mask."""
        box = np.reshape(cv2.boundingRect(mask.view(np.uint8)), (2, 2)) / self.zoom
        return np.concatenate([box[0] + self.corner, box[1]])

    def take(self, values: np.ndarray, source: "Window") -> np.ndarray:
        """A working-size map of ``source`` as this window sees it, and 0 beyond it."""
        offset = (self.corner - source.corner + 0.5 / self.zoom) * source.zoom - 0.5
        affine = np.column_stack([np.diag(source.zoom / self.zoom), offset])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return by_planes(lambda v: cv2.warpAffine(v, affine, self.shape[::-1], flags=flags))(values)


@dataclass(frozen=True, eq=False)
class Resampler:
    """Turns a window of any frame of one clip into a scaled, shrunk and denoised picture."""

    scale: ChannelScale
    noise: float

    @classmethod
    def fit(cls, frame: np.ndarray, mask: np.ndarray, window: Window) -> Self:
        """Take the range from the frame, and the noise from the window."""
        scale = ChannelScale.fit(frame, mask)
        return cls(scale, noise_level(scale.apply(frame[window.slices])))

    def picture(self, frame: np.ndarray, window: Window) -> np.ndarray:
        """The window at its working size."""
        small = resize(self.scale.apply(frame[window.slices]), window.shape)
        return denoised(small, self.noise * window.zoom[0])

    def thumbnail(self, frame: np.ndarray, window: Window) -> np.ndarray:
        """A rougher `picture`, made from few of the window's pixels."""
        stride = max(int(0.4 / window.zoom[0]), 1)
        rows, columns = (np.arange(part.start, part.stop, stride) for part in window.slices)
        return resize(self.scale.apply(frame[rows].take(columns, axis=1)), window.shape)


def snapped(
    mask: np.ndarray, small: np.ndarray, image: np.ndarray, scale: ChannelScale
) -> np.ndarray:
    """``mask``, which belongs to the working picture ``small``, at the size of ``image``."""
    soft = resize(cv2.GaussianBlur(mask.view(np.uint8) * np.uint8(255), (3, 3), 0.7), image.shape)
    full = soft > 127
    rows, columns = np.divmod(np.flatnonzero((soft > 25) & (soft < 230)), full.shape[1])
    if len(rows):
        _vote(rows, columns, scale.apply(image[rows, columns][None])[0], mask, small, full)
    return full


@kernel
def _vote(
    rows: np.ndarray,
    columns: np.ndarray,
    colours: np.ndarray,
    mask: np.ndarray,
    small: np.ndarray,
    full: np.ndarray,
) -> None:
    """Each pixel sides with the nearby working pixels that are most like it in colour."""
    height, width, channels = small.shape
    for n in range(len(rows)):
        y, x = rows[n], columns[n]
        row = (y + 0.5) * height / full.shape[0] - 0.5
        column = (x + 0.5) * width / full.shape[1] - 0.5
        votes = 0.0
        for v in range(max(int(row) - 1, 0), min(int(row) + 3, height)):
            for u in range(max(int(column) - 1, 0), min(int(column) + 3, width)):
                unlike = COLOUR_TOLERANCE**2
                for channel in range(channels):
                    unlike += (colours[n, channel] - small[v, u, channel]) ** 2
                far = 1 + 0.5 * ((v - row) ** 2 + (u - column) ** 2)
                votes += (1 if mask[v, u] else -1) / (unlike * far * far)
        full[y, x] = votes > 0
