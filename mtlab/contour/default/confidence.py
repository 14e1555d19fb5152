"""Estimate a mask's IoU with the truth from signs that need no truth."""

import math
from typing import NamedTuple, Self

import numpy as np

from mtlab.numerics.compiled import kernel

_DECISIVE = 4.0  # a gain beyond this leaves no doubt about a pixel


class Signs(NamedTuple):
    """Running means of what tells a good mask from a bad one."""

    margin: float  # the IoU to expect if each pixel's gain gave its chance of being inside
    likeness: float  # ln of the likeness to the given frame's object, which never adapts
    motion: float  # how much the mask moves as one against the background, from -1 to 1
    template: float  # the template's mean vote in the mask, from -1 to 1
    thinness: float  # the outline's length over the area, in working pixels

    @classmethod
    def of(
        cls,
        mask: np.ndarray,
        gain: np.ndarray,
        motion: np.ndarray,
        vote: np.ndarray,
        likeness: float,
    ) -> Self:
        """The signs of one frame."""
        margin, moving, voted, thinness = _means(mask, gain, motion, vote)
        return cls(margin, math.log(likeness + 0.02), moving, voted, thinness)

    def after(self, earlier: "Signs | None") -> "Signs":
        """These signs, taken into the running means."""
        return Signs._make(
            0.7 * old + 0.3 * new for old, new in zip(earlier or self, self, strict=True)
        )


def expected_iou(signs: Signs) -> float:
    """A logistic regression; ``python -m benchmarks.confidence`` fits its weights and tests it."""
    weights = Signs(margin=4.3, likeness=1.3, motion=1.3, template=1.2, thinness=-2.1)
    return 1 / (1 + math.exp(2.5 - float(np.dot(weights, signs))))


@kernel
def _means(
    mask: np.ndarray, gain: np.ndarray, motion: np.ndarray, vote: np.ndarray
) -> tuple[float, float, float, float]:
    area = common = missed = moving = voted = length = 0.0
    for y in range(len(mask)):
        for x in range(mask.shape[1]):
            chance = min(max(0.5 + gain[y, x] / (2 * _DECISIVE), 0.0), 1.0)
            if mask[y, x]:
                area, common, voted = area + 1, common + chance, voted + vote[y, x]
                moving += min(max(motion[y, x], -1.0), 1.0)
            else:
                missed += chance
            length += mask[y, x] != mask[max(y - 1, 0), x]
            length += mask[y, x] != mask[y, max(x - 1, 0)]
    return common / (area + missed), moving / area, voted / area, length / area
