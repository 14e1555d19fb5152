"""Poses: 3 × 3 homographies, which take (x, y, 1) in one picture to the same ground in another.

Points are complex numbers x + iy.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

_IDENTITY = np.eye(3)
# Points (x, y, 1) spread over the unit square, no two in one row or column.
_SPREAD = np.array([(np.arange(55) + 0.5) / 55, (np.arange(55) * 34 % 55 + 0.5) / 55, np.ones(55)])


def is_identity(poses: ArrayLike) -> bool:
    """Whether one pose, or several, move nothing."""
    return bool(np.abs(np.asarray(poses) - _IDENTITY).max() < 1e-9)


def mapped(poses: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Where (..., 3, 3) ``poses`` take N ``points``, as (..., N)."""
    x, y, w = np.moveaxis(poses @ [points.real, points.imag, np.ones(len(points))], -2, 0)
    return (x + 1j * y) / w


def warped(
    picture: np.ndarray, pose: np.ndarray, how: int = cv2.INTER_LINEAR, outside: float | None = None
) -> np.ndarray:
    """The picture whose pixel p is the pixel ``pose`` · p of ``picture``; its edge is extended."""
    if is_identity(pose):
        return picture
    if picture.ndim == 3:
        return np.dstack([warped(plane, pose, how, outside) for plane in cv2.split(picture)])
    return cv2.warpPerspective(
        picture,
        pose,
        picture.shape[::-1],
        flags=how | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if outside is None else cv2.BORDER_CONSTANT,
        borderValue=outside or 0,
    )


def rescaled(pose: np.ndarray, factor: float, origin: Sequence[float] = (0, 0)) -> np.ndarray:
    """The same motion in a picture ``factor`` times as large, with its corner at ``origin``."""
    larger = np.diag([factor, factor, 1.0])
    larger[:2, 2] = np.add(origin, (factor - 1) / 2)
    return larger @ pose @ np.linalg.inv(larger)


def overlap(pose: np.ndarray, shape: tuple[int, ...]) -> float:
    """About how much of a first picture of ``shape`` a picture with this pose shows."""
    x, y, w = pose @ (_SPREAD * [[shape[1]], [shape[0]], [1]])
    return float(np.mean((x >= 0) & (x < shape[1] * w) & (y >= 0) & (y < shape[0] * w)))


def travel(poses: np.ndarray, shape: tuple[int, ...]) -> float:
    """How far, in pixels, the ground in a picture of ``shape`` usually is from its mean place."""
    places = mapped(poses, _SPREAD[0] * shape[1] + 1j * _SPREAD[1] * shape[0])
    return float(places.std(0).mean())


def without_perspective(pose: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The shift, roll and zoom by which ``pose`` moves the middle of a picture of ``shape``."""
    centre, arms = complex(shape[1] - 1, shape[0] - 1) / 2, 1j ** np.arange(4)
    around = mapped(pose, centre + arms)
    turn = np.mean(around / arms)
    shift = around.mean() - turn * centre
    return np.array(
        [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
    )
