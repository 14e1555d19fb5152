"""Dots that keep a segmentation's classes in place while scribbles mend it.

To the solver, a scribble says what its class is. One orange stroke on a wrongly blue patch would
therefore swap the two colours everywhere, unless other scribbles say that the rest was right.
"""

import cv2
import numpy as np

from mtlab.numerics.images import distance_inside

_DOTS_ACROSS = 8  # spread out, they are a fair sample of a class; one dot is not


def pins_for(labels: np.ndarray, scribbles: np.ndarray) -> np.ndarray:
    """Further scribbles: dots well inside each class of the unscribbled ``labels``.

    There are none if every class has a scribble that agrees with it, or if the scribbles name the
    classes anew, as strokes of two colours through the middle of each other's regions do.
    """
    pins, marked = np.zeros_like(scribbles), (scribbles > 0) & (labels >= 0)
    differs = marked & (scribbles != labels + 1)
    if not differs.any() and len(np.unique(scribbles[marked])) > labels.max():
        return pins
    regions = [labels == label for label in range(labels.max() + 1)]
    depths = [distance_inside(region, border=True) for region in regions]
    middles = np.any([depth > depth.max() / 2 for depth in depths], axis=0)
    if len(np.unique(scribbles[differs & middles])) > 1:
        return pins
    spacing = max(labels.shape) // _DOTS_ACROSS + 1
    first, radius, dots = spacing // 2, max(spacing // 10, 1), np.zeros_like(pins)
    for label, region in enumerate(regions, 1):
        depth = distance_inside(region & ~differs, border=True)
        lattice = np.argwhere(depth[first::spacing, first::spacing] > depth.max() / 3)
        centres = [cv2.minMaxLoc(depth)[3], *(lattice[:, ::-1] * spacing + first).tolist()]
        for centre in centres:
            cv2.circle(dots, centre, radius, label, cv2.FILLED)
        pins[(dots == label) & (depth > 0)] = label
    return pins
