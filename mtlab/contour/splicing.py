"""Join the tracks that run forwards from one given frame and backwards from the next."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from mtlab.contour.following import DOUBTFUL, Detection
from mtlab.contour.regions import LOST, Region, Regions, share_out
from mtlab.numerics.metrics import iou

AGREEMENT = 0.75  # the IoU above which two tracks count as one
SAME, STREAK = 0.9, 8  # an IoU, and the frames in a row above it that end the backward track
OFF_CENTRE = 0.5  # the cost of a join a whole span from the middle; total disagreement costs 0.75


class Splice:
    """Joins each object's two tracks where they agree, as near the middle as may be.

    Each track is right at its own end, so where they agree neither has gone wrong yet. Frames are
    counted from the later given frame: ``forward[0]`` is the one next to it.
    """

    def __init__(self, forward: list[Regions], shape: tuple[int, ...]) -> None:
        self._forward, self._shape = forward, shape
        self._backward: list[Regions] = []
        self._streaks: Counter[int] = Counter()
        self._joins: dict[int, tuple[float, int]] = {}  # the least cost, and its frame

    def add(self, regions: Regions) -> None:
        """Take in the backward track's next frame."""
        step = len(self._backward)
        self._backward.append(regions)
        for label, region in regions.items():
            if label in self._forward[step]:
                masks = (
                    each.full_mask(self._shape) for each in (region, self._forward[step][label])
                )
                overlap = iou(*masks)
                self._streaks[label] = (self._streaks[label] + 1) * (
                    bool(region) and overlap > SAME
                )
                cost = max(AGREEMENT - overlap, 0) + abs(self._past_middle(step))
                if self._streaks[label] == STREAK:  # there is nothing left to mend
                    cost = -1.0
                self._joins[label] = min(self._joins.get(label, (np.inf, 0)), (cost, step))

    def is_settled(self) -> bool:
        """Whether tracking further back cannot give a better join."""
        least = self._past_middle(len(self._backward))
        return all(self._joins.get(k, (np.inf, 0))[0] <= least for k in self._backward[-1])

    def result(self) -> Iterator[Regions]:
        """The mended frames, as far back as the backward track went."""
        for step, (forward, backward) in enumerate(
            zip(self._forward, self._backward, strict=False)
        ):
            new = {}
            for label, region in backward.items():
                first, second = forward.get(label, LOST), region
                if step <= self._joins.get(label, (0, np.inf))[1]:
                    first, second = second, first
                chosen = second if not first and second.confidence >= DOUBTFUL else first
                if chosen or label in forward:
                    new[label] = chosen
            # An object that was not mended keeps its pixels.
            both = {label: each for label, each in forward.items() if label not in new} | new
            claims = {k: Detection(r.mask, r.confidence, r.slices) for k, r in both.items() if r}
            yield both | {k: Region.of(each) for k, each in share_out(claims, self._shape).items()}

    def _past_middle(self, step: int) -> float:
        return OFF_CENTRE * ((step + 1) / (len(self._forward) + 1) - 0.5)
