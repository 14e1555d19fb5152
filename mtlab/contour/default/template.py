"""The given picture of an object with its mask, laid on later frames by an affine map.

Its errors do not add up from frame to frame, so while it fits it keeps the outline from drifting.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mtlab.contour.default.crowd import Rivals
from mtlab.contour.default.flow import eliminate
from mtlab.contour.default.window import Resampler, Window, box_centre
from mtlab.contour.masks import grown
from mtlab.numerics.compiled import kernel
from mtlab.numerics.images import distance_inside
from mtlab.numerics.sampling import spread_sample

_SIDE = 40  # pixels across the object, at most
_POINTS = 400
_RING = 1.6  # pixels beyond the outline that are compared too, so that the outline's edge counts
_SLACK = 1.7  # pixels; an exact fit has no larger error than such a shift would give
_STRETCH = 0.01  # the usual change of shape in a frame, as a share of the object's size


class Template:
    """One part of an object. A pose is a 2 × 3 map from offsets from its middle to the frame."""

    def __init__(
        self, frame: np.ndarray, mask: np.ndarray, source: Window, resampler: Resampler
    ) -> None:
        """``mask`` is at the working size of ``source``."""
        box, self.side = source.box_of(mask), math.sqrt(source.area_of(mask))
        zoom = min(_SIDE / self.side, source.zoom[0])
        self.window = window = Window.around(box, 0.1 * self.side + 4, frame.shape, 20_000, zoom)
        self._resampler, self._source, self._size = resampler, source, box[2:]
        self._origin = source.places(np.flatnonzero(mask)).mean(axis=0)
        self._middle = box_centre(box) - self._origin
        self.is_cropped = bool(
            np.any(box[:2] < 1) or np.any(box[:2] + box[2:] > np.subtract(frame.shape[1::-1], 1))
        )
        depth = distance_inside(mask) - distance_inside(~mask) + (np.float32(0.5) - mask)
        self._depth = depth / np.float32(source.zoom[0])  # in the frame's pixels
        depth = window.take(self._depth, source)
        picture = _smooth(resampler.picture(frame, window))
        slopes = np.gradient(picture, 1 / window.zoom[1], 1 / window.zoom[0], axis=(0, 1))[::-1]
        pixels = spread_sample(depth >= min(-_RING / window.zoom[0], depth.max()), _POINTS)
        self.points, self.depths = window.places(pixels) - self._origin, depth.take(pixels)
        values = [each.reshape(depth.size, -1)[pixels] for each in (picture, *slopes)]
        self.values = np.stack(values, axis=2, dtype=np.float32)  # (N, C, value and two slopes)
        steepness = np.sqrt(np.square(self.values[..., 1:]).sum(axis=(1, 2)))
        self.slope = float(np.sort(steepness)[len(steepness) * 9 // 10])
        self.first_pose = np.column_stack([np.eye(2), self._origin])

    def box(self, pose: np.ndarray) -> np.ndarray:
        """A box around the part."""
        extent = np.abs(pose[:, :2]) @ self._size
        return np.concatenate([pose[:, :2] @ self._middle + pose[:, 2] - extent / 2, extent])

    def align(self, frame: np.ndarray, pose: np.ndarray, rivals: Rivals | None) -> "Fit":
        """Refine ``pose`` on the pixels of ``frame`` that ``rivals`` leave free."""
        scale = _scale(pose)
        zoom = self.window.zoom[0] / scale
        zoom = 1 if zoom > 0.8 else zoom
        window = Window.around(
            self.box(pose), 0.1 * self.side * scale + 5, frame.shape, 40_000, zoom
        )
        picture, pose = _smooth(self._resampler.picture(frame, window)), pose.copy()
        hidden = np.zeros(window.shape, bool) if rivals is None else grown(rivals(window), 2)
        errors = np.empty(len(self.points), np.float32)
        points = self.points, self.values, self.depths
        correlation = _align(picture, hidden, window.corner, window.zoom, *points, pose, errors)
        correlation *= 0.1 < _scale(pose) < 10
        unseen = np.count_nonzero(errors < 0) / len(errors) if hidden.any() else 0.0
        return Fit(self, pose, correlation, unseen, errors, window, picture)

    def depth(self, pose: np.ndarray, window: Window) -> np.ndarray:
        """Pixels of the frame to the outline, positive inside, at the size of ``window``."""
        return self._warp(self._depth, pose, window, -self.side) * np.float32(_scale(pose))

    def was_in_view(
        self, pose: np.ndarray, window: Window, frame_shape: tuple[int, ...]
    ) -> np.ndarray:
        """1 where the template's frame showed what lies there, and 0 beyond that frame's edge."""
        whole = Window.whole(frame_shape, (32, 32))
        return self._warp(np.ones(whole.shape, np.float32), pose, window, 0, whole)

    def _warp(
        self,
        values: np.ndarray,
        pose: np.ndarray,
        window: Window,
        beyond: float,
        source: Window | None = None,
    ) -> np.ndarray:
        source = source or self._source
        affine = pose * window.zoom[:, None]
        affine[:, 2] += affine[:, :2] @ (0.5 / source.zoom + source.corner - self._origin)
        affine[:, 2] -= window.corner * window.zoom + 0.5
        affine[:, :2] /= source.zoom
        return cv2.warpAffine(values, affine, window.shape[::-1], borderValue=beyond)


class Fit(NamedTuple):
    """A template on one frame, of which ``picture`` shows the ``window`` around it."""

    template: Template
    pose: np.ndarray
    correlation: float
    hidden: float  # the share of its points that are left to other objects
    errors: np.ndarray  # the difference in colour at each point; negative where it is not in view
    window: Window
    picture: np.ndarray

    def depth(self, window: Window) -> np.ndarray:
        """Pixels of the frame to the outline, positive inside, at the size of ``window``.

        A change of size that the errors could explain is taken for noise, and left out.
        """
        growth = math.log(_scale(self.pose))
        shift = float(np.maximum(self.errors, 0).mean()) / (self.template.slope + 1e-6)
        doubt = 2 * min(shift, 1 / self.template.window.zoom[0]) / self.template.side
        pose = self.pose.copy()
        pose[:, :2] *= math.exp(-growth * min((doubt / (growth or 1)) ** 2, 1))
        return self.template.depth(pose, window)

    def is_exact(self) -> bool:
        """Whether no point in view differs by more than a slight shift would explain."""
        is_small = self.window.is_full_size and self.template.window.is_full_size
        if not is_small or self.template.is_cropped:
            return False
        # Among look-alikes, too little may be in view for a correlation.
        is_seen = self.correlation > 0.8 or self.hidden > 0.3
        return bool(is_seen and self.errors.max() < _SLACK * self.template.slope)


def _scale(pose: np.ndarray) -> float:
    (a, b, _), (c, d, _) = pose.tolist()
    return math.sqrt(max(a * d - b * c, 1e-6))


def _smooth(picture: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(picture, (3, 3), 0).reshape(picture.shape)


@kernel
def _align(
    picture: np.ndarray,
    hidden: np.ndarray,
    corner: np.ndarray,
    zoom: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    depths: np.ndarray,
    pose: np.ndarray,
    errors: np.ndarray,
) -> float:
    """Robust inverse-compositional Lucas-Kanade. Updates ``pose``, and gives the correlation."""
    channels, seen = picture.shape[2], np.empty(values.shape[:2])
    reach = np.sqrt(np.mean(points * points)) + 1
    variance, offset, moved, row = 1.0, 0.0, np.zeros(6), np.ones(3)
    for turn in range(10):
        _read(picture, hidden, corner, zoom, points, pose, seen)
        system, weights, squares, sums = np.zeros((6, 7)), 1e-9, 0.0, 0.0
        for n in range(len(points)):
            errors[n] = -1
            if np.isnan(seen[n, 0]):
                continue
            xx = xy = yy = xe = ye = square = total = 0.0
            for c in range(channels):
                error, dx, dy = (
                    seen[n, c] - values[n, c, 0] - offset,
                    values[n, c, 1],
                    values[n, c, 2],
                )
                xx, xy, yy, xe, ye = (
                    xx + dx * dx,
                    xy + dx * dy,
                    yy + dy * dy,
                    xe + dx * error,
                    ye + dy * error,
                )
                square, total = square + error * error, total + error
            errors[n] = np.sqrt(square)
            weight = (1.0 if depths[n] > 0 else 0.5) / (1 + square / (2 * variance))
            weights, squares, sums = (
                weights + weight,
                squares + weight * square,
                sums + weight * total,
            )
            row[0], row[1] = points[n, 0] / reach, points[n, 1] / reach
            for p in range(3):
                system[p, 6] += weight * row[p] * xe
                system[p + 3, 6] += weight * row[p] * ye
                for q in range(3):
                    share = weight * row[p] * row[q]
                    system[p, q] += share * xx
                    system[p, q + 3] += share * xy
                    system[p + 3, q] += share * xy
                    system[p + 3, q + 3] += share * yy
        variance, offset = squares / weights + 2e-3, offset + sums / (weights * channels)
        # A prior holds what the picture cannot tell, such as the turn of a disc.
        for p in range(6):
            stiffness = variance * (zoom[0] ** 2 if p % 3 == 2 else 1 / (_STRETCH * reach) ** 2)
            system[p, p] += stiffness
            system[p, 6] -= stiffness * moved[p]
        eliminate(system)
        step = system[:, 6]
        if turn == 9 or (turn and np.abs(step).max() * zoom[0] < 0.03):
            break
        moved += step
        for p in range(2):
            along, down = pose[p, 0], pose[p, 1]
            for q in range(3):
                pose[p, q] -= (along * step[q] + down * step[q + 3]) / (reach if q < 2 else 1.0)
    return _correlation(seen, values)


@kernel
def _read(
    picture: np.ndarray,
    hidden: np.ndarray,
    corner: np.ndarray,
    zoom: np.ndarray,
    points: np.ndarray,
    pose: np.ndarray,
    seen: np.ndarray,
) -> None:
    """The picture's colours at the posed points, or NaN where they are hidden or beyond it."""
    height, width, channels = picture.shape
    for n in range(len(points)):
        u, v = points[n, 0], points[n, 1]
        x = (pose[0, 0] * u + pose[0, 1] * v + pose[0, 2] - corner[0]) * zoom[0] - 0.5
        y = (pose[1, 0] * u + pose[1, 1] * v + pose[1, 2] - corner[1]) * zoom[1] - 0.5
        seen[n, 0] = np.nan
        if (
            -0.5 < x < width - 0.5
            and -0.5 < y < height - 0.5
            and not hidden[int(y + 0.5), int(x + 0.5)]
        ):
            i, j = min(max(int(y), 0), height - 2), min(max(int(x), 0), width - 2)
            for c in range(channels):
                top = picture[i, j, c] + (x - j) * (picture[i, j + 1, c] - picture[i, j, c])
                low = picture[i + 1, j, c] + (x - j) * (
                    picture[i + 1, j + 1, c] - picture[i + 1, j, c]
                )
                seen[n, c] = top + (y - i) * (low - top)


@kernel
def _correlation(seen: np.ndarray, values: np.ndarray) -> float:
    cross = first = second = 0.0
    for c in range(seen.shape[1]):
        count, a, b = 1e-9, 0.0, 0.0
        for n in range(len(seen)):
            if not np.isnan(seen[n, 0]):
                x, y = seen[n, c], values[n, c, 0]
                count, a, b = count + 1, a + x, b + y
                cross, first, second = cross + x * y, first + x * x, second + y * y
        cross, first, second = cross - a * b / count, first - a * a / count, second - b * b / count
    return cross / np.sqrt(max(first * second, 1e-6))
