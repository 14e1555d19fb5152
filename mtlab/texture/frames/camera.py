"""The camera's motion: the shift, roll and zoom of whatever keeps its looks and moves as one.

Points are complex numbers x + iy, so a similarity is z → az + b.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.threads import in_threads

_CORNERS = 100
_WINDOW = 9  # pixels, of each corner's patch
_CONTRAST = 48.0  # grey levels for one standard deviation of the normalised picture
_UNCHANGED = 0.3  # mean absolute change of a patch of ground, in standard deviations
_RIGID = 0.2  # pixels by which ground may stray from the camera's motion
_LEAST_GROUND = 6  # corners
_SURE_GROUND = 15  # and to show that a camera has begun to move, unless it shakes
_CLEAR = 2.0  # pixels that the camera must move for each unit of change in the ground itself
_CALMER = 0.6  # steadying must leave no more than this share of the usual corner's motion
_NEGLIGIBLE = 0.02  # pixels
_PAIRS = np.random.default_rng(0).random((2, 48))  # which corners propose a motion
_IDENTITY = np.eye(3)
_STOP = (cv2.TERM_CRITERIA_COUNT + cv2.TERM_CRITERIA_EPS, 8, 0.02)


def camera_poses(
    greys: Sequence[np.ndarray], usable: np.ndarray, moving: bool = False
) -> np.ndarray | None:
    """The (T, 3, 3) motion of the ground from the first picture, judged by ``usable`` pixels.

    It is None if the camera stands still, or if there is no ground: a texture that drifts also
    changes, and its parts do not keep their distances. That takes some frames to show, so a few
    pictures must match more closely, unless the camera is known to be ``moving``.
    """
    key, least = _normalised(greys[0]), _LEAST_GROUND if moving else _SURE_GROUND
    corners = _corners(key, usable)
    if len(corners) < least:
        return None
    if not moving and len(greys) > 4:
        # Most cameras stand still, and two pictures are enough to show it.
        tracks, changes = _tracks(key, [greys[len(greys) // 2], greys[-1]], corners)
        kept = changes.max(0) < _UNCHANGED
        if kept.sum() >= least and np.median(np.abs(tracks - corners).max(0)[kept]) < _RIGID / 2:
            return None
    tracks, changes = _tracks(key, greys[1:], corners)
    # The later pictures tell ground from texture. One of them may be a flash.
    limit = _UNCHANGED * (1 if moving else min(np.sqrt(len(changes) / 8), 1))
    lasting = np.median(changes[len(changes) // 2 :], 0) < limit
    start, tracks = corners[lasting], tracks[:, lasting]
    if len(start) < _LEAST_GROUND:
        return None
    moving = moving or _shakes(tracks)
    ground = _ground(start, tracks, moving)
    if ground.sum() < (_LEAST_GROUND if moving else least):
        return None
    a, b, scatter = _robust_similarity(start[ground], tracks[:, ground])
    seen, followed = scatter < 2 * _RIGID, a * start + b
    moved = np.sqrt(np.mean(np.abs(followed - start)[:, ground] ** 2, 1))
    # Leaves that flutter in place may also creep a little together. That is no reason to steady.
    own = 0 if moving else _CLEAR * np.median(changes[-1, lasting][ground])
    if not np.any(seen & (moved > np.maximum(scatter, max(own, _NEGLIGIBLE)))):
        return None
    # One swaying bough moves as one too, but following it does not calm the others.
    before, after = (np.median(np.abs(tracks - where)[seen].mean(0)) for where in (start, followed))
    if after > _CALMER * before and not moving:
        return None
    if not moving:  # until the camera has clearly left its place, warping only adds error
        seen &= np.maximum.accumulate(moved) > _RIGID / 2
    poses = np.tile(np.eye(3), (len(greys), 1, 1))
    for t, (turn, shift) in enumerate(zip(a[:, 0], b[:, 0], strict=True), 1):
        found = [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]]
        poses[t, :2] = found if seen[t - 1] else poses[t - 1, :2]
    return poses


def _normalised(grey: np.ndarray) -> np.ndarray:
    """Detail at even contrast, as uint8, on which changing light has no effect."""
    detail = cv2.GaussianBlur(grey, (3, 3), 0) - cv2.blur(grey, (_WINDOW, _WINDOW))
    power = cv2.blur(detail * detail, (_WINDOW, _WINDOW))
    spread = np.sqrt(np.abs(power) + np.float32(0.02 * power.mean() or 1))
    return cv2.addWeighted(detail / spread, _CONTRAST, spread, 0, 128, dtype=cv2.CV_8U)


def _corners(picture: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """The best corner of each tile, so that no one part of the picture outvotes the rest."""
    inner = cv2.erode(usable.view(np.uint8), np.ones((_WINDOW + 2,) * 2, np.uint8), borderValue=0)
    strength = cv2.cornerMinEigenVal(picture, 7) * inner
    side = max(int(np.sqrt(picture.size / _CORNERS)), 4)
    rows, columns = (length // side for length in picture.shape)
    split = strength[: rows * side, : columns * side].reshape(rows, side, columns, side)
    tiles = split.swapaxes(1, 2).reshape(rows, columns, side * side)
    row, column = np.nonzero(tiles.max(2) > 0.02 * strength.max())
    down, right = np.divmod(tiles.argmax(2)[row, column], side)
    return column * side + right + 1j * (row * side + down)


def _tracks(
    key: np.ndarray, greys: Sequence[np.ndarray], corners: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where the corners are in each picture, and how much their patches have changed."""
    start = corners.astype(np.complex64).view(np.float32).reshape(-1, 2)
    tracks, changes, guess = [], [], start.copy()
    for picture in in_threads(_normalised, greys):
        found, status, change = cv2.calcOpticalFlowPyrLK(
            key,
            picture,
            start,
            guess,
            winSize=(_WINDOW, _WINDOW),
            maxLevel=2,
            criteria=_STOP,
            flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
        )
        change = np.where(status, change / _CONTRAST, np.inf).ravel()
        tracks.append(found[:, 0] + 1j * found[:, 1].astype(float))
        changes.append(change)
        # A corner that was lost starts again from where the others say that it is.
        held = change < 2 * _UNCHANGED
        shift = np.median((found - start)[held], 0) if held.any() else 0
        guess = np.where(held[:, None], found, start + shift).astype(np.float32)
    return np.array(tracks), np.array(changes)


def _shakes(tracks: np.ndarray) -> bool:
    """Whether most corners jerk together from frame to frame, as no texture makes them."""
    if len(tracks) < 5:
        return False
    jerks = np.diff(tracks, 2, axis=0)
    shared = np.median(jerks.real, 1) + 1j * np.median(jerks.imag, 1)
    own = np.median(np.abs(jerks - shared[:, None]))
    return bool(own < 3 * _RIGID and np.median(np.abs(shared)) > max(0.7 * own, _RIGID))


def _ground(start: np.ndarray, tracks: np.ndarray, moving: bool) -> np.ndarray:
    """The most corners that move as one (RANSAC), unless many others stand still."""
    one, other = (_PAIRS * len(start)).astype(int)
    one, other = one[one != other], other[one != other]
    a = ((tracks[:, one] - tracks[:, other]) / (start[one] - start[other]))[..., None]
    predicted = a * (start - start[one, None]) + tracks[:, one, None]
    late = slice(len(tracks) // 2, None)
    follow = np.median(np.abs(predicted - tracks[:, None])[late], 0) < _RIGID
    best = follow[follow.sum(1).argmax()]
    still = np.sort(np.abs(tracks - start), 0)[-2:][0] < _RIGID
    enough = max(best.sum() * (1 if moving else 0.5), _LEAST_GROUND)
    return still if np.sum(still & ~best) >= enough else best


def _robust_similarity(
    start: np.ndarray, tracks: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each picture's a and b, (T, 1), by reweighted least squares, and the median residual."""
    moves = tracks - start
    usual = np.median(moves.real, 1, keepdims=True) + 1j * np.median(moves.imag, 1, keepdims=True)
    residuals = np.abs(moves - usual)
    for _ in range(3):
        scale = 2 * np.median(residuals, 1, keepdims=True) + _NEGLIGIBLE
        weights = 1 / (1 + (residuals / scale) ** 2) ** 2
        weights /= weights.sum(1, keepdims=True)
        centre, target = ((weights * points).sum(1, keepdims=True) for points in (start, tracks))
        arms = start - centre
        a = (weights * arms.conj() * (tracks - target)).sum(1, keepdims=True)
        a /= (weights * np.abs(arms) ** 2).sum(1, keepdims=True)
        b = target - a * centre
        residuals = np.abs(a * start + b - tracks)
    return a, b, np.median(residuals, 1)


def is_identity(poses: ArrayLike) -> bool:
    """Whether one pose, or several, move nothing."""
    return bool(np.abs(np.asarray(poses) - _IDENTITY).max() < 1e-9)


def warped(
    picture: np.ndarray, pose: np.ndarray, how: int = cv2.INTER_LINEAR, outside: float | None = None
) -> np.ndarray:
    """The picture whose pixel p is the pixel ``pose`` · p of ``picture``; its edge is extended."""
    if is_identity(pose):
        return picture
    if picture.ndim == 3:
        return np.dstack([warped(plane, pose, how, outside) for plane in cv2.split(picture)])
    return cv2.warpAffine(
        picture,
        pose[:2],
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
