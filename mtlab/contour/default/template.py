"""The given picture of an object with its mask, laid on later frames by an affine map.

Its errors do not add up from frame to frame, so while it fits it keeps the outline from drifting.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from mtlab.contour.default.alignment import align
from mtlab.contour.default.crowd import Rivals
from mtlab.contour.default.window import Resampler, Window, box_centre
from mtlab.contour.masks import grown
from mtlab.numerics.images import distance_inside
from mtlab.numerics.sampling import spread_sample

_SIDE = 40  # pixels across the object, at most
_POINTS = 400
_RING = 1.6  # pixels beyond the outline that are compared too, so that the outline's edge counts
_SLACK = 1.7  # pixels; an exact fit has no larger error than such a shift would give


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
        correlation = align(picture, hidden, window.corner, window.zoom, *points, pose, errors)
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

    @property
    def is_shrunk(self) -> bool:
        """Whether the part now has more pixels across than a template keeps."""
        return self.template.side * _scale(self.pose) > _SIDE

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
