"""The paper's tracker: match the first frame's model again, from the last outline."""

from dataclasses import dataclass, field

import numpy as np

from mtlab.contour.evolution import Matcher, evolve
from mtlab.contour.following import Detection, Follower
from mtlab.contour.model import RegionModel
from mtlab.contour.paper.matcher import PaperMatcher
from mtlab.numerics.threads import serial_blas


@dataclass(frozen=True, kw_only=True)
class PaperTracker:
    """``method="paper"`` of `track_object`. Any `Matcher` can take the level set's place."""

    matcher: Matcher = field(default_factory=PaperMatcher)
    rounds: int = 6  # a frame; enough to cross a third of the picture

    def follow(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> Follower:
        """See `Tracker`."""
        return _MatchingFollower(self, RegionModel.fit(frame, mask), mask, smoothness)


@dataclass
class _MatchingFollower(Follower):
    settings: PaperTracker
    model: RegionModel
    start: np.ndarray
    smoothness: float

    @serial_blas()
    def find(self, frame: np.ndarray, gap: float) -> Detection:
        matcher = self.settings.matcher
        contour = matcher.contour(frame, self.model, self.start, "combined", self.smoothness)
        contour.max_rounds = self.settings.rounds
        evolve(contour)
        self._found = mask = contour.mask
        model, _, background = contour.log_densities()
        ratio = model - background
        return Detection(mask, float(np.mean(ratio[mask] > 0)) if mask.any() else 0.0, score=ratio)

    def accept(self, taken: np.ndarray | None) -> None:
        mask = self._found if taken is None else self._found & ~taken
        if mask.any():
            self.start = mask
