"""The part of a frame around an object, at the size at which the tracker works on it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from mtlab.contour.channels import ChannelScale
from mtlab.contour.default.flow import by_planes
from mtlab.contour.features import NOISE_TARGET, denoised
from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import noise_level, resize, scaled_shape

_COLOUR_NOISE = 0.1  # of the range; a smaller step of colour says little of where an outline lies


def box_centre(box: np.ndarray) -> np.ndarray:
    """The x and y of the middle of a box (left, top, width, height)."""
    return box[:2] + box[2:] / 2


def box_moved(box: np.ndarray, shift: np.ndarray) -> np.ndarray:
    """A box after a shift in x and y."""
    return np.concatenate([box[:2] + shift, box[2:]])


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
        width, height = (
            max(int(min(box[2 + k] + 2 * margin, frame_shape[1 - k])), 2) for k in (0, 1)
        )
        shape = scaled_shape((height, width), min(zoom, math.sqrt(pixels / (width * height))))
        return cls(_corner(box, (width, height), frame_shape), np.array([width, height]), shape)

    @classmethod
    def whole(cls, frame_shape: tuple[int, ...], shape: tuple[int, int]) -> Self:
        """All of the frame, in at most the rows and columns of ``shape``."""
        shape = min(shape[0], frame_shape[0]), min(shape[1], frame_shape[1])
        return cls(np.zeros(2, int), np.array(frame_shape[1::-1]), shape)

    def centred(self, box: np.ndarray, frame_shape: tuple[int, ...]) -> Self:
        """This window moved to have ``box`` in its middle, as far as the frame allows."""
        return replace(self, corner=_corner(box, self.extent.tolist(), frame_shape))

    @cached_property
    def zoom(self) -> np.ndarray:
        """Working pixels to a pixel of the frame, in x and y."""
        return self.shape[::-1] / self.extent

    @property
    def is_full_size(self) -> bool:
        """Whether its working pixels are the frame's own."""
        return self.extent.tolist() == [self.shape[1], self.shape[0]]

    @cached_property
    def slices(self) -> tuple[slice, slice]:
        """The rows and columns of the frame."""
        (left, top), (width, height) = self.corner.tolist(), self.extent.tolist()
        return slice(top, top + height), slice(left, left + width)

    def box_of(self, mask: np.ndarray) -> np.ndarray:
        """The bounding box in the frame of a working-size mask."""
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        (x, y), (across, down) = self.corner.tolist(), self.zoom.tolist()
        return np.array([x + left / across, y + top / down, width / across, height / down])

    def area_of(self, mask: np.ndarray) -> float:
        """The area in the frame of a working-size mask."""
        return float(np.count_nonzero(mask) / (self.zoom[0] * self.zoom[1]))

    def places(self, pixels: np.ndarray) -> np.ndarray:
        """The (N, 2) x and y in the frame of the middles of working pixels, by flat index."""
        rows, columns = np.divmod(pixels, self.shape[1])
        return (np.column_stack([columns, rows]) + 0.5) / self.zoom + self.corner

    def crop(self, mask: np.ndarray) -> np.ndarray:
        """A mask of the whole frame at the working size. A thin one does not vanish."""
        cover = resize(mask[self.slices].astype(np.float32), self.shape)
        return cover > cover.max() / 2

    def take(self, values: np.ndarray, source: "Window") -> np.ndarray:
        """A working-size map of ``source`` as this window sees it, and 0 beyond it."""
        offset = (self.corner - source.corner + 0.5 / self.zoom) * source.zoom - 0.5
        affine = np.column_stack([np.diag(source.zoom / self.zoom), offset])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return by_planes(lambda v: cv2.warpAffine(v, affine, self.shape[::-1], flags=flags))(values)


def _corner(box: np.ndarray, extent: Sequence[int], frame_shape: tuple[int, ...]) -> np.ndarray:
    sides = box.tolist()
    wanted = [round(sides[k] + (sides[2 + k] - extent[k]) / 2) for k in (0, 1)]
    return np.array([min(max(wanted[k], 0), frame_shape[1 - k] - extent[k]) for k in (0, 1)])


@dataclass(eq=False)
class Resampler:
    """Turns a window of any frame of one clip into a scaled, shrunk and denoised picture."""

    scale: ChannelScale
    noise: float

    @classmethod
    def fit(cls, frame: np.ndarray, mask: np.ndarray, window: Window) -> Self:
        """Take the range and the noise from the object's wider surroundings."""
        wide = Window.around(np.append(window.corner, window.extent), 100, frame.shape, 1)
        scale = ChannelScale.fit(frame[wide.slices], mask[wide.slices])
        return cls(scale, noise_level(scale.apply(frame[window.slices])))

    def picture(self, frame: np.ndarray, window: Window) -> np.ndarray:
        """The window at its working size, from a few of the frame's pixels for each of its own."""
        zoom = window.shape[1] / int(window.extent[0])
        taps = 1 if zoom >= 1 else 2 if zoom > (0.5 if self.noise > NOISE_TARGET else 0.3) else 3
        picture = np.empty((*window.shape, len(self.scale.low)), np.float32)
        lines, low, span = frame.reshape(len(frame), -1), self.scale.low, self.scale.span
        stride = lines.shape[1] // frame.shape[1]
        _sample(lines, stride, window.corner, window.extent, taps, low, span, picture)
        return denoised(picture, self.noise * max(zoom, 1 / taps))

    def enlarged(
        self, mask: np.ndarray, picture: np.ndarray, frame: np.ndarray, window: Window
    ) -> np.ndarray:
        """A mask of the working ``picture`` at full size, with its outline on the frame's edges."""
        if window.is_full_size:
            return mask
        full = resize(mask.view(np.uint8), window.extent[::-1].tolist()).view(bool)
        pixels = frame.reshape(*frame.shape[:2], -1)
        _snap(mask, picture, pixels, window.corner, self.scale.low, self.scale.span, full)
        return full


@kernel
def _sample(
    lines: np.ndarray,
    stride: int,
    corner: np.ndarray,
    extent: np.ndarray,
    taps: int,
    low: np.ndarray,
    span: np.ndarray,
    picture: np.ndarray,
) -> None:
    """Each pixel is the mean of ``taps`` × ``taps`` of the frame's, on a `ChannelScale`."""
    height, width, channels = picture.shape
    columns = np.empty((3, width), np.uint32)
    for x in range(width):
        for tap in range(3):  # a tap that is not used reads the 0 at the end of `sums`
            column = (2 * (x * taps + tap) + 1) * extent[0] // (2 * width * taps)
            columns[tap, x] = stride * (column if tap < taps else extent[0])
    length = extent[0] * stride
    sums = np.zeros(length + stride)
    for y in range(height):
        sums[:] = 0
        for tap in range(taps):
            row = corner[1] + (2 * (y * taps + tap) + 1) * extent[1] // (2 * height * taps)
            line = lines[row, corner[0] * stride :]
            for x in range(length):
                sums[x] += line[x]
        for c in range(channels):
            source, out = sums[min(c, stride - 1) :], picture[y, :, c]
            gain, base = 1024 / (span[c] * taps * taps), 0.501 - low[c] * 1024 / span[c]
            for x in range(width):
                total = source[columns[0, x]] + source[columns[1, x]] + source[columns[2, x]]
                out[x] = min(max(np.floor(total * gain + base), -1024.0), 2048.0) / 1024


@kernel
def _snap(
    mask: np.ndarray,
    picture: np.ndarray,
    frame: np.ndarray,
    corner: np.ndarray,
    low: np.ndarray,
    span: np.ndarray,
    full: np.ndarray,
) -> None:
    """Between working pixels of both sides, each pixel joins the side that is nearer in colour."""
    height, width, channels = picture.shape
    down, across = full.shape[0] / height, full.shape[1] / width
    means, counts, axis = np.empty((2, channels)), np.empty(2), np.empty(channels)
    for i in range(height - 1):
        for j in range(width - 1):
            if mask[i, j] == mask[i, j + 1] == mask[i + 1, j] == mask[i + 1, j + 1]:
                continue
            means[:], counts[:] = 0, 0
            for v in range(max(i - 1, 0), min(i + 3, height)):
                for u in range(max(j - 1, 0), min(j + 3, width)):
                    side = int(mask[v, u])
                    counts[side] += 1
                    for c in range(channels):
                        means[side, c] += picture[v, u, c]
            contrast, middle = _COLOUR_NOISE**2, 0.0
            for c in range(channels):
                outer, inner = means[0, c] / counts[0], means[1, c] / counts[1]
                contrast += (inner - outer) ** 2
                middle += (inner - outer) * ((inner + outer) / 2 + low[c] / span[c])
                axis[c] = (inner - outer) / span[c]
            for y in range(_first_past(i, down), _first_past(i + 1, down)):
                a = (y + 0.5) / down - 0.5 - i
                left = mask[i, j] * (1 - a) + mask[i + 1, j] * a
                right = mask[i, j + 1] * (1 - a) + mask[i + 1, j + 1] * a
                for x in range(_first_past(j, across), _first_past(j + 1, across)):
                    along, row, column = -middle, corner[1] + y, corner[0] + x
                    for c in range(channels):
                        along += axis[c] * frame[row, column, min(c, frame.shape[2] - 1)]
                    cover = left + ((x + 0.5) / across - 0.5 - j) * (right - left)
                    full[y, x] = cover + along / contrast > 0.501


@kernel
def _first_past(index: int, spacing: float) -> int:
    """The first of the frame's pixels from the middle of a working pixel on."""
    return math.ceil((index + 0.5) * spacing - 0.5)
