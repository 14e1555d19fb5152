"""The paper's tracker: match the first frame's model again, from the last outline."""

import numpy as np

from mtlab.contour.matching import match_region
from mtlab.contour.model import RegionModel
from mtlab.contour.sighting import Sighting

ROUNDS_A_FRAME = 6  # enough to cross a third of the picture


class RematchingFollower:
    """Follows one object with the paper's level set."""

    def __init__(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> None:
        self._model, self._smoothness = RegionModel.fit(frame, mask), smoothness
        self._start = mask

    def find(self, frame: np.ndarray, gap: float) -> Sighting:
        """Look for the object in the next frame."""
        match = match_region(
            frame,
            self._model,
            self._start,
            method="paper",
            smoothness=self._smoothness,
            max_rounds=ROUNDS_A_FRAME,
        )
        self._found = match.mask
        model, _, background = match.log_densities
        claim = model - background
        confidence = float(np.mean(claim[match.mask] > 0)) if match.mask.any() else 0.0
        return Sighting(np.s_[:, :], match.mask, claim, confidence)

    def accept(self, taken: np.ndarray | None) -> None:
        """Go on from the last sighting, less the pixels that other objects have ``taken``."""
        mask = self._found if taken is None else self._found & ~taken
        if mask.any():
            self._start = mask
