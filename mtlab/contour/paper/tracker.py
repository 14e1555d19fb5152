"""Our own plain tracker around the paper's matcher: match each frame from the last outline.

The paper's Fig. 1 uses a tracker from another paper, which is not reproduced here.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from mtlab.contour.evolution import Matcher, evolve
from mtlab.contour.following import Detection, Follower
from mtlab.contour.masks import parts
from mtlab.contour.model import RegionModel
from mtlab.contour.paper.matcher import PaperMatcher
from mtlab.numerics.images import distance_inside
from mtlab.numerics.sampling import spread_picks, spread_sample
from mtlab.numerics.threads import serial_blas


@dataclass(frozen=True, kw_only=True)
class PaperTracker:
    """``method="paper"`` of `track_object`. Any `Matcher` can take the level set's place."""

    matcher: Matcher = field(default_factory=PaperMatcher)
    rounds: int = 4  # a frame; enough to cross a third of the picture
    rim: float = 2.0  # pixels of a mask's edge: left out of the model, since outlines are rough
    recent: float = 0.25  # the share of the model that comes from the preceding frame
    least_part: float = 0.1  # of the largest part's area: smaller parts have broken off

    def follow(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> Follower:
        """See `Tracker`."""
        model = RegionModel.fit(frame, _core(mask, self.rim))
        areas = parts(mask)[1][1:]
        least_part = min(self.least_part, areas.min() / areas.max() / 2)  # given parts may stay
        return _MatchingFollower(
            replace(self, least_part=least_part), model, model, mask, smoothness
        )


@dataclass
class _MatchingFollower(Follower):
    settings: PaperTracker
    first_model: RegionModel
    model: RegionModel
    start: np.ndarray
    smoothness: float

    @serial_blas()
    def find(self, frame: np.ndarray, gap: float) -> Detection:
        matcher = self.settings.matcher
        contour = matcher.contour(frame, self.model, self.start, "combined", self.smoothness)
        contour.max_rounds = self.settings.rounds
        evolve(contour)
        labels, areas = parts(contour.mask)
        mask = (areas > self.settings.least_part * areas.max())[labels]
        self._frame, self._found = frame, mask
        model, _, background = contour.log_densities()
        ratio = model - background
        return Detection(mask, float(np.mean(ratio[mask] > 0)) if mask.any() else 0.0, score=ratio)

    def accept(self, taken: np.ndarray | None) -> None:
        mask = self._found if taken is None else self._found & ~taken
        if mask.any():
            self.start, self.model = mask, self._updated_model(mask)

    def _updated_model(self, mask: np.ndarray) -> RegionModel:
        """Section 3 takes the model from the preceding outline. Alone, that would learn leaks."""
        first, share = self.first_model, self.settings.recent
        picks = spread_sample(
            _core(mask, self.settings.rim), max(int(share * len(first.samples)), 1)
        )
        recent = first.scale.apply(self._frame.reshape(mask.size, 1, -1)[picks])[:, 0]
        kept = first.samples[
            spread_picks(len(first.samples), max(len(first.samples) - len(picks), 1))
        ]
        return replace(first, samples=np.vstack([kept, recent]))


def _core(mask: np.ndarray, rim: float) -> np.ndarray:
    depth = distance_inside(mask, border=True)
    return depth > min(rim, depth.max() / 2)
