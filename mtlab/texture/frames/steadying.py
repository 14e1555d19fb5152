"""Steadying: find each frame's pose and light, and show frames as one camera would see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, pairwise

import cv2
import numpy as np

from mtlab.numerics.images import resize
from mtlab.numerics.threads import in_threads
from mtlab.texture.frames.camera import camera_poses
from mtlab.texture.frames.light import light_change, shadow_passes
from mtlab.texture.frames.poses import is_identity, rescaled, warped
from mtlab.texture.frames.stream import Frame

Pair = tuple[np.ndarray, np.ndarray]  # two consecutive grey pictures, aligned and in one light

_CLIPPING = 0.1  # a smaller range of gain moves too little across the top of the scale to matter
_BLOCK = 11  # frames followed from one key frame: enough for a drifting texture to change
_MOST_PIXELS = 40_000  # larger pictures are followed on a smaller copy


@dataclass(frozen=True)
class CameraMotion:
    """What steadying found and took out, for each of T frames against the first.

    Attributes
    ----------
    path : (T, 2)
        How far the camera has moved over the ground, to the right and down, in pixels.
    roll : (T,)
        How far the picture has turned clockwise, in degrees.
    zoom : (T,)
        How much it has grown.
    gain : (T,)
        How much brighter it has become.
    """

    path: np.ndarray
    roll: np.ndarray
    zoom: np.ndarray
    gain: np.ndarray

    @classmethod
    def from_poses(
        cls, poses: np.ndarray, gain: np.ndarray, shape: tuple[int, ...]
    ) -> "CameraMotion":
        """From the (T, 3, 3) poses in frames of ``shape``."""
        centre = np.array([shape[1] - 1, shape[0] - 1, 2]) / 2
        turn = poses[:, 0, 0] + 1j * poses[:, 1, 0]
        path = (np.linalg.inv(poses) @ centre - centre)[:, :2]
        return cls(path.round(9), np.angle(turn, deg=True), np.abs(turn), gain)


def steadied(frames: Iterator[Frame], usable: np.ndarray | None = None) -> Iterator[Frame]:
    """The same frames, with their ``pose``, ``light`` and ``gain``, judged by ``usable`` pixels."""
    key, poses = next(frames), None
    usable = np.ones(key.grey.shape, bool) if usable is None else usable
    factor = int(np.ceil(np.sqrt(usable.size / _MOST_PIXELS)))
    factor = min(factor, min(usable.shape) // 2)
    shape = usable.shape[0] // factor, usable.shape[1] // factor

    def small(picture: np.ndarray) -> np.ndarray:
        return resize(picture[: shape[0] * factor, : shape[1] * factor], shape)

    clear = small(usable.astype(np.float32)) > 0.99
    yield key
    # A blank frame, such as a leader, has nothing to follow.
    while block := list(islice(frames, _BLOCK if np.ptp(key.grey) else 1)):
        greys = [small(frame.grey) for frame in (key, *block)]
        poses, origin = camera_poses(greys, clear, poses is not None), key.pose
        last = greys[-1] if poses is None else warped(greys[-1], poses[-1])
        # Over flat sky or water a shadow cannot be proved, so one sighting counts from then on.
        shadow = key.light.shadow or shadow_passes(greys[0], last, clear)
        for t, frame in enumerate(block, 1):
            after, frame.pose = greys[t], origin
            if poses is not None:
                frame.pose = rescaled(poses[t], factor) @ origin
                after = warped(after, poses[t] @ np.linalg.inv(poses[t - 1]))
            elif is_identity(origin):
                frame.fine = None
            frame.light = light_change(greys[t - 1], after, clear)._replace(shadow=shadow)
            frame.gain = key.gain * frame.light.gain
            key = frame
            yield frame


def seen_from(view: np.ndarray, frame: Frame) -> np.ndarray:
    """The frame's picture as a camera with the pose ``view`` would see it."""
    pose = frame.pose @ np.linalg.inv(view)
    if frame.fine is None or is_identity(pose):
        return warped(frame.grey, pose, cv2.INTER_CUBIC)
    return resize(warped(frame.fine, rescaled(pose, 2), cv2.INTER_CUBIC), frame.grey.shape)


def aligned_pairs(
    runs: Sequence[Sequence[Frame]], view: np.ndarray, gain: float
) -> dict[int, Pair]:
    """Consecutive frames of the ``runs``, from one ``view`` and at one ``gain``.

    The key is the second frame's ``id``, so a pair that runs share is made once.
    """
    frames = {id(frame): frame for run in runs for frame in run}
    seen = dict(zip(frames, in_threads(partial(seen_from, view), frames.values()), strict=True))
    shadow = any(frame.light.shadow for frame in frames.values())
    # What the brightest exposure has clipped is clipped in all, or it would seem to change.
    top = max(frames.values(), key=lambda frame: frame.gain)
    clips = top.gain - min(frame.gain for frame in frames.values()) > _CLIPPING * gain
    ceiling = np.float32(top.grey.max() * gain / top.gain if clips else np.inf)
    pairs: dict[int, Pair] = {}
    for one, other in chain.from_iterable(map(pairwise, runs)):
        if id(other) not in pairs:
            before, dimming = seen[id(one)], np.float32(gain / one.gain)
            after = other.light._replace(shadow=shadow).undo(before, seen[id(other)])
            before, after = (np.minimum(each * dimming, ceiling) for each in (before, after))
            pairs[id(other)] = before, after
    return pairs
