"""Enlarge a working-size mask so that its outline follows the full-size picture's edges."""

import cv2
import numpy as np

from mtlab.contour.channels import ChannelScale
from mtlab.contour.features import resized
from mtlab.numerics.compiled import kernel

COLOUR_TOLERANCE = 0.08  # of the range; differences below it count for little


def snapped(
    mask: np.ndarray, small: np.ndarray, image: np.ndarray, scale: ChannelScale
) -> np.ndarray:
    """``mask``, which belongs to the working picture ``small``, at the size of ``image``."""
    soft = resized(cv2.GaussianBlur(mask.view(np.uint8) * np.uint8(255), (3, 3), 0.7), image.shape)
    full = soft > 127
    rows, columns = np.divmod(np.flatnonzero((soft > 25) & (soft < 230)), full.shape[1])
    if len(rows):
        _vote(rows, columns, scale.apply(image[rows, columns][None])[0], mask, small, full)
    return full


@kernel
def _vote(
    rows: np.ndarray,
    columns: np.ndarray,
    colours: np.ndarray,
    mask: np.ndarray,
    small: np.ndarray,
    full: np.ndarray,
) -> None:
    """Each pixel sides with the nearby working pixels that are most like it in colour."""
    height, width, channels = small.shape
    for n in range(len(rows)):
        y, x = rows[n], columns[n]
        row = (y + 0.5) * height / full.shape[0] - 0.5
        column = (x + 0.5) * width / full.shape[1] - 0.5
        votes = 0.0
        for v in range(max(int(row) - 1, 0), min(int(row) + 3, height)):
            for u in range(max(int(column) - 1, 0), min(int(column) + 3, width)):
                unlike = COLOUR_TOLERANCE**2
                for channel in range(channels):
                    unlike += (colours[n, channel] - small[v, u, channel]) ** 2
                far = 1 + 0.5 * ((v - row) ** 2 + (u - column) ** 2)
                votes += (1 if mask[v, u] else -1) / (unlike * far * far)
        full[y, x] = votes > 0
