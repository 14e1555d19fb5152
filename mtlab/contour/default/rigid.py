"""What the templates of an object's parts say of a frame and of the mask found there."""

import math

import cv2
import numpy as np

from mtlab.contour.default.crowd import Rivals
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.default.template import Fit, Template
from mtlab.contour.default.window import Resampler, Window
from mtlab.contour.masks import clusters

_MOST_PARTS = 3  # with a template each
_SHARPNESS = 0.05  # of the object's side: how near its outline a template is unsure
_RIM = 2.5  # working pixels that blur can move an outline


class RigidParts:
    """The templates of the parts that were given, largest first."""

    def __init__(
        self,
        settings: TrackerSettings,
        frame: np.ndarray,
        mask: np.ndarray,
        window: Window,
        resampler: Resampler,
    ) -> None:
        """``mask`` is at the working size of ``window``."""
        self._settings = settings
        labels = clusters(mask, 0.25 * np.count_nonzero(mask) ** 0.5)
        sizes = np.bincount(labels[mask])
        self.count = len(sizes) - 1
        self.templates = [
            Template(frame, labels == label, window, resampler)
            for label in np.argsort(-sizes, kind="stable")[:_MOST_PARTS]
            if sizes[label] > 0.03 * sizes.max()
        ]
        self.swelling = 0.0  # what each pixel of the mask's rim pays, to undo a bias
        self._depth: np.ndarray | None = None  # within the largest part at the last vote, if it fit

    def fit(
        self, frame: np.ndarray, poses: list[np.ndarray], shift: np.ndarray, rivals: Rivals | None
    ) -> list[Fit]:
        """The largest part moves by ``shift``. Another may do so too, or stay where it was."""
        moved, fits = np.array([[0, 0, shift[0]], [0, 0, shift[1]]]), []
        for part, (template, pose) in enumerate(zip(self.templates, poses, strict=True)):
            starts = [pose + moved, pose] if part else [pose + moved]
            tries = [template.align(frame, start, rivals) for start in starts]
            fits.append(max(tries, key=lambda fit: fit.correlation))
        return fits

    def vote(
        self, fits: list[Fit], window: Window, side: float, frame_shape: tuple[int, ...]
    ) -> np.ndarray:
        """A map from -1 outside a template that fits perfectly, to 1 inside.

        Only the largest part speaks for the background.
        """
        inside, outside = np.zeros((2, *window.shape), np.float32)
        self._depth = None
        for fit in fits:
            least = self._least_fit(fit)
            trust = (max(fit.correlation - least, 0) / (1 - least) * (1 - fit.hidden)) ** 2
            if not trust and not outside.any():
                continue
            depth = fit.depth(window)
            vote = (depth / (_SHARPNESS * side)).clip(-1, 1)
            inside = np.maximum(inside, trust * vote)
            if fit is fits[0]:
                self._depth = depth
                outside += trust
                if fit.template.is_cropped:
                    outside *= fit.template.was_in_view(fit.pose, window, frame_shape)
            outside *= np.maximum(-vote, 0)
        return inside - outside

    def watch_swelling(self, mask: np.ndarray, window: Window) -> None:
        """Blur and compression bias an outline.

        Where ``mask`` differs from the template only along its rim, the template has the true area.
        """
        if self._depth is not None:
            stamp = self._depth > 0
            area, differences = np.count_nonzero(stamp), np.abs(self._depth[mask != stamp])
            if np.count_nonzero(differences > _RIM / window.zoom[0]) < 0.01 * area:
                excess = math.log(np.count_nonzero(mask) / area)
                self.swelling = min(max(self.swelling + self._settings.deflation * excess, -2), 6)
                return
        self.swelling *= 0.7

    def next_pose(self, fit: Fit, mask: np.ndarray, window: Window) -> np.ndarray:
        """A lone template that has slipped off the object starts again from the mask."""
        if fit.correlation > self._least_fit(fit) or (self.count > 1 and fit.correlation):
            return fit.pose
        moments = cv2.moments(mask.view(np.uint8))
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"] + 0.5
        x, y = centre / window.zoom + window.corner
        scale = window.area_of(mask) ** 0.5 / fit.template.side if self.count == 1 else 1
        return np.array([[scale, 0, x], [0, scale, y]])

    def _least_fit(self, fit: Fit) -> float:
        """A large object is compared in a shrunken copy, which hides changes of its shape."""
        small, large = self._settings.least_fit
        return large if fit.is_shrunk else small
