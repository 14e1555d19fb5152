"""The size, shape and brightness of one region.

The definitions are those of scikit-image's ``regionprops``, which takes a hundred times as long on
a region that fills a frame.
"""

import math

import cv2
import numpy as np

COLUMNS = ("perimeter", "major_axis", "minor_axis", "orientation", "eccentricity", "circularity")


def geometry(region: np.ndarray, width: float, height: float) -> dict[str, float]:
    """Area, centroid and `COLUMNS` of a boolean region, for pixels of this width and height."""
    moments = cv2.moments(region.view(np.uint8))
    count = moments["m00"]
    area, perimeter = count * width * height, crofton_perimeter(region, width, height)
    xx, yy = moments["mu20"] / count * width**2, moments["mu02"] / count * height**2
    xy = moments["mu11"] / count * width * height
    spread = math.hypot((xx - yy) / 2, xy)
    major, minor = (xx + yy) / 2 + spread, max((xx + yy) / 2 - spread, 0)  # variances
    return {
        "area": area,
        "x": moments["m10"] / count * width,
        "y": moments["m01"] / count * height,
        "perimeter": perimeter,
        "major_axis": 4 * math.sqrt(major),
        "minor_axis": 4 * math.sqrt(minor),
        "orientation": math.degrees(math.atan2(2 * xy, xx - yy) / 2),
        "eccentricity": math.sqrt(1 - minor / major) if major else 0.0,
        "circularity": 4 * math.pi * area / perimeter**2,
    }


def crofton_perimeter(region: np.ndarray, width: float, height: float) -> float:
    """The outline's length, from how often rows, columns and diagonals cross it."""
    inside = np.count_nonzero(region)
    rows, columns, falling, rising = (
        inside - np.count_nonzero(region[one] & region[other])  # entries into the region
        for one, other in (
            (np.s_[:, 1:], np.s_[:, :-1]),
            (np.s_[1:], np.s_[:-1]),
            (np.s_[1:, 1:], np.s_[:-1, :-1]),
            (np.s_[1:, :-1], np.s_[:-1, 1:]),
        )
    )
    # Each family of lines counts by its spacing and by the angle that it stands for.
    slope, diagonal_spacing = math.atan2(height, width), width * height / math.hypot(width, height)
    straight = rows * height * slope + columns * width * (math.pi / 2 - slope)
    return float(straight + (falling + rising) * diagonal_spacing * math.pi / 4)


def intensities(pixels: np.ndarray, region: np.ndarray) -> dict[str, float]:
    """The mean of an (H, W[, C]) picture over a region, and of each channel if it has several."""
    pixels = np.atleast_3d(pixels)
    if pixels.dtype not in (np.uint8, np.uint16, np.float32):
        pixels = pixels.astype(float)
    count, mask = pixels.shape[2], region.view(np.uint8)
    groups = (pixels[..., first : first + 4] for first in range(0, count, 4))  # OpenCV's limit
    means = [mean for group in groups for mean in cv2.mean(group, mask)][:count]
    channels = {f"mean_intensity_{k}": mean for k, mean in enumerate(means) if count > 1}
    return {"mean_intensity": sum(means) / count, **channels}
