"""Lay a template's points on a picture by an affine map (Lucas and Kanade)."""

import numpy as np

from mtlab.contour.default.flow import eliminate
from mtlab.numerics.compiled import kernel

_STRETCH = 0.01  # the usual change of shape in a frame, as a share of the object's size


@kernel
def align(
    picture: np.ndarray,
    hidden: np.ndarray,
    corner: np.ndarray,
    zoom: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    depths: np.ndarray,
    pose: np.ndarray,
    errors: np.ndarray,
) -> float:
    """Robust inverse-compositional Lucas-Kanade. Gives the correlation.

    ``pose`` is refined in place, and ``errors`` is filled as `Fit` describes.
    """
    channels, seen = picture.shape[2], np.empty(values.shape[:2])
    reach = np.sqrt(np.mean(points * points)) + 1
    variance, offset, moved, row = 1.0, 0.0, np.zeros(6), np.ones(3)
    for turn in range(10):
        _read(picture, hidden, corner, zoom, points, pose, seen)
        system, weights, squares, sums = np.zeros((6, 7)), 1e-9, 0.0, 0.0
        for n in range(len(points)):
            errors[n] = -1
            if np.isnan(seen[n, 0]):
                continue
            xx = xy = yy = xe = ye = square = total = 0.0
            for c in range(channels):
                error = seen[n, c] - values[n, c, 0] - offset
                dx, dy = values[n, c, 1], values[n, c, 2]
                xx, xy, yy = xx + dx * dx, xy + dx * dy, yy + dy * dy
                xe, ye = xe + dx * error, ye + dy * error
                square, total = square + error * error, total + error
            errors[n] = np.sqrt(square)
            weight = (1.0 if depths[n] > 0 else 0.5) / (1 + square / (2 * variance))
            weights += weight
            squares += weight * square
            sums += weight * total
            row[0], row[1] = points[n, 0] / reach, points[n, 1] / reach
            for p in range(3):
                system[p, 6] += weight * row[p] * xe
                system[p + 3, 6] += weight * row[p] * ye
                for q in range(3):
                    share = weight * row[p] * row[q]
                    system[p, q] += share * xx
                    system[p, q + 3] += share * xy
                    system[p + 3, q] += share * xy
                    system[p + 3, q + 3] += share * yy
        variance, offset = squares / weights + 2e-3, offset + sums / (weights * channels)
        # A prior holds what the picture cannot tell, such as the turn of a disc.
        for p in range(6):
            stiffness = variance * (zoom[0] ** 2 if p % 3 == 2 else 1 / (_STRETCH * reach) ** 2)
            system[p, p] += stiffness
            system[p, 6] -= stiffness * moved[p]
        eliminate(system)
        step = system[:, 6]
        if turn == 9 or (turn and np.abs(step).max() * zoom[0] < 0.03):
            break
        moved += step
        for p in range(2):
            along, down = pose[p, 0], pose[p, 1]
            for q in range(3):
                pose[p, q] -= (along * step[q] + down * step[q + 3]) / (reach if q < 2 else 1.0)
    return _correlation(seen, values)


@kernel
def _read(
    picture: np.ndarray,
    hidden: np.ndarray,
    corner: np.ndarray,
    zoom: np.ndarray,
    points: np.ndarray,
    pose: np.ndarray,
    seen: np.ndarray,
) -> None:
    """The picture's colours at the posed points, or NaN where they are hidden or beyond it."""
    height, width, channels = picture.shape
    for n in range(len(points)):
        u, v = points[n, 0], points[n, 1]
        x = (pose[0, 0] * u + pose[0, 1] * v + pose[0, 2] - corner[0]) * zoom[0] - 0.5
        y = (pose[1, 0] * u + pose[1, 1] * v + pose[1, 2] - corner[1]) * zoom[1] - 0.5
        seen[n, 0] = np.nan
        is_within = -0.5 < x < width - 0.5 and -0.5 < y < height - 0.5
        if is_within and not hidden[int(y + 0.5), int(x + 0.5)]:
            i, j = min(max(int(y), 0), height - 2), min(max(int(x), 0), width - 2)
            down, right = y - i, x - j
            for c in range(channels):
                top = (1 - right) * picture[i, j, c] + right * picture[i, j + 1, c]
                low = (1 - right) * picture[i + 1, j, c] + right * picture[i + 1, j + 1, c]
                seen[n, c] = top + down * (low - top)


@kernel
def _correlation(seen: np.ndarray, values: np.ndarray) -> float:
    cross = first = second = 0.0
    for c in range(seen.shape[1]):
        count, a, b = 1e-9, 0.0, 0.0
        for n in range(len(seen)):
            if not np.isnan(seen[n, 0]):
                x, y = seen[n, c], values[n, c, 0]
                count, a, b = count + 1, a + x, b + y
                cross, first, second = cross + x * y, first + x * x, second + y * y
        cross, first, second = cross - a * b / count, first - a * a / count, second - b * b / count
    return cross / np.sqrt(max(first * second, 1e-6))
