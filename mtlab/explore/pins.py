"""Dots that keep a segmentation's classes in place while scribbles mend it.

To the solver, a scribble says what its class is. One orange stroke on a wrongly blue patch would
therefore swap the two colours everywhere, unless other scribbles say that the rest was right.
"""

import cv2
import numpy as np

from mtlab.numerics.images import distance_inside

_RADIUS = 0.02  # of a dot, as a share of the picture's longer side


def pins_for(labels: np.ndarray, scribbles: np.ndarray) -> np.ndarray:
    """Further scribbles: a dot in the middle of each class of the unscribbled ``labels``.

    There are none if the scribbles agree with the labels, or if they name the classes anew, as
    strokes of two colours through the middle of each other's regions do.
    """
    pins, marked = np.zeros_like(scribbles), (scribbles > 0) & (labels >= 0)
    differs = marked & (scribbles != labels + 1)
    if not differs.any():
        return pins
    regions = [labels == label for label in range(labels.max() + 1)]
    depths = [distance_inside(region, border=True) for region in regions]
    middles = np.any([depth > depth.max() / 2 for depth in depths], axis=0)
    if len(np.unique(scribbles[differs & middles])) > 1:
        return pins
    for label, region in enumerate(regions, 1):
        room = distance_inside(region & ~differs, border=True)
        _, depth, _, centre = cv2.minMaxLoc(room)
        if depth:
            cv2.circle(pins, centre, int(min(_RADIUS * max(labels.shape), depth / 2)), label, -1)
    return pins
