"""One row of measurements for each frame and object."""

from typing import Any

import cv2
import numpy as np

Row = dict[str, Any]


def measure(region: np.ndarray) -> Row:
    """The area, centroid and bounding box of a mask; NaN where it is empty."""
    left, top, width, height = cv2.boundingRect(region.view(np.uint8))
    names = ("x", "y", "left", "top", "width", "height")
    if not width:
        return {"area": 0, **dict.fromkeys(names, np.nan)}
    part = region[top : top + height, left : left + width]
    by_column, by_row = part.sum(axis=0), part.sum(axis=1)
    area = int(by_row.sum())
    x = left + float(by_column @ np.arange(width)) / area
    y = top + float(by_row @ np.arange(height)) / area
    return {"area": area, **dict(zip(names, (x, y, left, top, width, height), strict=True))}
