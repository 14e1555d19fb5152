"""The camera's motion: that of whatever keeps its looks and moves as one."""

from collections.abc import Sequence

import numpy as np

from mtlab.numerics.sampling import median
from mtlab.texture.frames.corners import UNCHANGED, Corners, median_point
from mtlab.texture.frames.poses import mapped

_RIGID = 0.2  # pixels by which ground may stray from the camera's motion,
_PARALLAX = 0.12  # or this share of that motion, if it is more
_PERSPECTIVE = 2.0  # the prior's width, in units of the motion times the ground's breadth
_LEAST_GROUND = 6  # corners
_SURE_GROUND = 15  # and to show that a camera has begun to move, unless it shakes
_GROWTH = 1.5  # ground whose change grows more may be slow steam, and needs more corners
_CLEAR = 2.0  # pixels that the camera must move for each unit of change in the ground itself
_CALMER = 0.6  # steadying must leave no more than this share of the usual corner's motion
_NEGLIGIBLE = 0.02  # pixels
_REACH = 100.0  # pixels; about the radius of the pictures that are followed
_PAIRS = np.random.default_rng(0).random((2, 48))  # which corners propose a motion


def camera_poses(
    greys: Sequence[np.ndarray], usable: np.ndarray, moving: bool = False
) -> np.ndarray | None:
    """The (T, 3, 3) motion of the ground from the first picture, judged by ``usable`` pixels.

    It is None if the camera stands still, or if there is no ground: a texture that drifts also
    changes, and its parts do not keep their distances. That takes some frames to show, so a few
    pictures must match more closely, unless the camera is known to be ``moving``.
    """
    corners, least = Corners(greys[0], usable), _LEAST_GROUND if moving else _SURE_GROUND
    if len(corners.points) < least or (not moving and _stands_still(corners, greys)):
        return None
    tracks, changes = corners.follow(greys[1:])
    # The later pictures tell ground from texture. One of them may be a flash.
    limit = UNCHANGED * (1 if moving else min(np.sqrt(len(changes) / 8), 1))
    lasting = np.median(changes[len(changes) // 2 :], 0) < limit
    start, tracks = corners.points[lasting], tracks[:, lasting]
    if len(start) < _LEAST_GROUND:
        return None
    moving = moving or _shakes(tracks)
    ground = _ground(start, tracks, moving)
    if ground.sum() < _LEAST_GROUND:
        return None
    first, last = median(changes[[0, -1]][:, lasting][:, ground]).clip(1e-3, 1)
    if not moving and ground.sum() < _SURE_GROUND * np.clip(last / first / _GROWTH, 1, _GROWTH):
        return None
    found = _fitted_poses(start, tracks, ground)
    followed = mapped(found, start)
    scatter = median(np.abs(followed - tracks)[:, ground])
    moved = np.sqrt(np.mean(np.abs(followed - start)[:, ground] ** 2, 1))
    seen = scatter < 2 * _tolerance(moved)
    # Leaves that flutter in place may also creep a little together. That is no reason to steady.
    own = 0 if moving else _CLEAR * last
    if not np.any(seen & (moved > np.maximum(scatter, max(own, _NEGLIGIBLE)))):
        return None
    if not moving:
        # One swaying bough moves as one too, but following it does not calm the others.
        before, after = (median(np.abs(tracks - at)[seen].mean(0)) for at in (start, followed))
        if after > _CALMER * before:
            return None
        # Until the camera has clearly left its place, warping only adds error.
        seen &= np.maximum.accumulate(moved) > _RIGID / 2
    last_seen = np.maximum.accumulate(np.arange(len(greys)) * np.r_[True, seen])
    return np.array([np.eye(3), *found])[last_seen]


def _stands_still(corners: Corners, greys: Sequence[np.ndarray]) -> bool:
    """Most cameras stand still, and two pictures are enough to show it."""
    if len(greys) <= 4:
        return False
    tracks, changes = corners.follow([greys[len(greys) // 2], greys[-1]])
    moves = np.abs(tracks - corners.points).max(0)[changes.max(0) < UNCHANGED]
    return len(moves) >= _SURE_GROUND and bool(median(moves) < _RIGID / 2)


def _shakes(tracks: np.ndarray) -> bool:
    """Whether most corners jerk together from frame to frame, as no texture makes them."""
    if len(tracks) < 5:
        return False
    jerks = np.diff(tracks, 2, axis=0)
    shared = median_point(jerks)
    own = np.median(np.abs(jerks - shared))
    return bool(own < 3 * _RIGID and np.median(np.abs(shared)) > max(0.7 * own, _RIGID))


def _ground(start: np.ndarray, tracks: np.ndarray, moving: bool) -> np.ndarray:
    """The most corners that shift, roll and zoom as one (RANSAC), unless many others stand."""
    one, other = (_PAIRS * len(start)).astype(int)
    one, other, late = one[one != other], other[one != other], tracks[len(tracks) // 2 :]
    turns = ((late[:, one] - late[:, other]) / (start[one] - start[other]))[..., None]
    predicted = turns * (start - start[one, None]) + late[:, one, None]
    # A few corners of a drifting texture last by chance, so a few must be truly rigid.
    allowed = _tolerance(np.abs(predicted - start)) if len(start) > _SURE_GROUND else _RIGID
    follow = np.mean(np.abs(predicted - late[:, None]) < allowed, 0) > 0.5
    best = follow[follow.sum(1).argmax()]
    still = np.sort(np.abs(tracks - start), 0)[-2:][0] < _RIGID
    enough = max(best.sum() * (1 if moving else 0.5), _LEAST_GROUND)
    return still if np.sum(still & ~best) >= enough else best


def _tolerance(moved: np.ndarray) -> np.ndarray:
    """How far ground that has ``moved`` so far may stray from the rest."""
    return np.maximum(_RIGID, _PARALLAX * moved)


def _fitted_poses(start: np.ndarray, tracks: np.ndarray, ground: np.ndarray) -> np.ndarray:
    """Each picture's homography, by reweighted least squares.

    A point z goes to w, where w (1 + p·z) = z + b + a z + c z̄. A prior holds the shear c and the
    perspective p near 0, or a strip of ground would bend the rest of the picture.
    """
    centre = start[ground].mean()
    z, w = np.broadcast_arrays((start - centre) / _REACH, (tracks - centre) / _REACH)
    linear = [unit * term for term in (z**0, z, z.conj()) for unit in (1, 1j)]
    design, moves = np.stack([*linear, -w * z.real, -w * z.imag], 1), w - z
    residuals = np.abs(moves - median_point(moves[:, ground]))
    breadth = np.linalg.eigvalsh(np.cov(z[0, ground].real, z[0, ground].imag))[0].clip(0) ** 0.5
    expected = _PERSPECTIVE * breadth * np.abs(moves[:, ground]).mean(1, keepdims=True) + 1e-6
    # Once the fit has a shape, it may take in ground that no shift, roll and zoom explained.
    for counted in (ground, ground, True, True):
        scale = 2 * median(residuals[:, ground])[:, None] + _NEGLIGIBLE / _REACH
        weighted = design.conj() * (counted / (1 + (residuals / scale) ** 2) ** 2)[:, None]
        prior = np.diag([1e-9] * 4 + [1] * 4) * np.square(scale / expected)[..., None]
        normal = (weighted @ design.swapaxes(1, 2)).real + prior
        terms = np.linalg.solve(normal, (weighted @ moves[..., None]).real)
        residuals = np.abs((terms * design).sum(1) - moves)
    bx, by, ax, ay, cx, cy, px, py = terms[..., 0].T
    change = np.array([[ax + cx, cy - ay, bx], [ay + cy, ax - cx, by], [px, py, 0 * px]])
    pixels = np.array([[_REACH, 0, centre.real], [0, _REACH, centre.imag], [0, 0, 1]])
    return pixels @ (np.eye(3) + np.moveaxis(change, -1, 0)) @ np.linalg.inv(pixels)
