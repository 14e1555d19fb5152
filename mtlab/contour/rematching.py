"""The paper's tracker: match the first frame's model again, from the last outline."""

import numpy as np

from mtlab.contour.matching import match_region
from mtlab.contour.model import RegionModel


class RematchingFollower:
    """Follows one object with the paper's level set."""

    def __init__(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> None:
        self._smoothness = smoothness
        self.correct(frame, mask)

    def correct(self, frame: np.ndarray, mask: np.ndarray) -> None:
        """Take ``mask`` as the truth in ``frame``."""
        self._model, self._last = RegionModel.fit(frame, mask), mask

    def find(self, frame: np.ndarray, gap: float) -> np.ndarray:
        """Each pixel's belief that it is the object, above ½ inside the outline and 0 outside."""
        match = match_region(
            frame, self._model, self._last, method="paper", smoothness=self._smoothness
        )
        model, _, background = match.log_densities
        return match.mask * (0.75 + 0.249 * np.tanh((model - background) / 2))

    def accept(self, mask: np.ndarray) -> None:
        """Go on from ``mask``: what `find` found, less the pixels that other objects won."""
        if mask.any():
            self._last = mask
