"""What the templates of an object's parts say of a frame."""

import cv2
import numpy as np

from mtlab.contour.default.crowd import Rivals
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.default.template import Fit, Template
from mtlab.contour.default.window import Resampler, Window
from mtlab.contour.masks import clusters

_MOST_PARTS = 3  # with a template each
_SHARPNESS = 0.05  # of the object's side: how near its outline a template is unsure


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
        for fit in fits:
            least = self._least_fit(fit)
            trust = (max(fit.correlation - least, 0) / (1 - least) * (1 - fit.hidden)) ** 2
            if not trust and not outside.any():
                continue
            vote = (fit.depth(window) / (_SHARPNESS * side)).clip(-1, 1)
            inside = np.maximum(inside, trust * vote)
            if fit is fits[0]:
                outside += trust
                if fit.template.is_cropped:
                    outside *= fit.template.was_in_view(fit.pose, window, frame_shape)
            outside *= np.maximum(-vote, 0)
        return inside - outside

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
