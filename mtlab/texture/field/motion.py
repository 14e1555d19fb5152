"""Motion maps: the scalar normal flow of eq. 1-2."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import length_hint

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_real, check_whole
from mtlab.numerics.stack import Stack
from mtlab.numerics.threads import in_threads
from mtlab.texture.field.normal_flow import normal_flow
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.frames.stream import (
    CALIBRATION_FRAMES,
    Frame,
    distinct_frames,
    peek,
    picture_area,
)

_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
_JITTER = 0.1  # containers round timestamps, so gaps this close to the usual one are the usual one


@dataclass(frozen=True)
class MotionSettings:
    """How motion is measured in one clip.

    Attributes
    ----------
    window : int
        The side of W in eq. 1, in pixels.
    noise_floor : float
        η of eq. 1, as a gradient in the clip's grey levels per pixel.
    dead_zone : float
        Speeds up to this, in pixels per frame, are exactly 0.
    frame_gap : float
        The usual time between frames, which is the unit of time.
    """

    window: int
    noise_floor: float
    dead_zone: float
    frame_gap: float = 1.0

    def steps(self, shot: Frame) -> float:
        """How many usual gaps lie between ``shot`` and the one before it."""
        steps = shot.gap / self.frame_gap
        return 1.0 if abs(steps - 1) < _JITTER else steps

    def measure(self, before: np.ndarray, after: np.ndarray, steps: float = 1.0) -> np.ndarray:
        """The motion map between two grey float32 pictures that lie ``steps`` frames apart."""
        return normal_flow(before, after, self.window, self.noise_floor, steps, self.dead_zone)


def motion_maps(
    frames: Iterable[ArrayLike],
    *,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
) -> np.ndarray:
    """Measure the speed along the brightness gradient between consecutive frames (eq. 1-2).

    Parameters
    ----------
    frames : array_like, (T, H, W[, C]), or a stream of frames
        The times of a `Clip` are allowed for. A repeated frame gets the motion of the next change.
    window : int
        The side of W, an odd number of pixels. Raising it smooths the map.
    noise_floor : float, optional
        η, in grey levels per pixel. Raising it damps motion where the picture is flat.
    dead_zone : float, optional
        In pixels per frame. Raising it turns more slow pixels into exact zeros.

    Returns
    -------
    (T - 1, H, W) float32
        Pixels per frame, positive towards the brighter side.

    See Also
    --------
    mtlab.texture.motion_settings : the values that the defaults take for a clip.

    Examples
    --------
    >>> ramp = np.arange(8.0) + np.zeros((6, 1))
    >>> round(float(motion_maps([ramp, ramp - 0.5])[0, 3, 4]), 3)
    0.5
    """
    maps = Stack(length_hint(frames) - 1)
    first, shots = peek(distinct_frames(frames), CALIBRATION_FRAMES)
    settings = calibrate(first, window, noise_floor, dead_zone)
    latest, last = np.zeros_like(first[0].grey), first[0]
    for before, last in pairwise(shots):
        latest = settings.measure(before.grey, last.grey, settings.steps(last))
        for _ in range(before.shown):
            maps.append(latest)
    for _ in range(last.shown - 1):
        maps.append(latest)
    return maps.finish()


def motion_settings(
    frames: Iterable[ArrayLike],
    *,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
) -> MotionSettings:
    """The settings that `motion_maps` uses for a clip, with those not given derived from it.

    Parameters
    ----------
    frames, window, noise_floor, dead_zone
        As for `motion_maps`. Only the first few frames are read.
    """
    first, _ = peek(distinct_frames(frames), CALIBRATION_FRAMES)
    return calibrate(first, window, noise_floor, dead_zone)


def reader_settings(
    reader: FrameReader,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
) -> MotionSettings:
    """`calibrate` for a reader's grid, from settings that are given for the frames' own pixels."""
    if noise_floor is not None:
        noise_floor = (
            check_real(noise_floor, "noise_floor", 0) * reader.grid.reduction / reader.brightest
        )
    if dead_zone is not None:
        dead_zone = check_real(dead_zone, "dead_zone", 0) / reader.grid.reduction
    return calibrate(reader.first, window, noise_floor, dead_zone, reader.trusted)


def calibrate(
    shots: Sequence[Frame],
    window: int,
    noise_floor: float | None,
    dead_zone: float | None,
    used: np.ndarray | None = None,
) -> MotionSettings:
    """Check the given settings, and derive the others from the gradients and noise of ``shots``.

    Only ``used`` pixels count, and by default those inside any black bars.
    """
    if check_whole(window, "window", 1, 99) % 2 == 0:
        raise InputError(f"window must be odd, not {window}")
    greys = [shot.grey for shot in shots]
    if used is None:
        area = picture_area(greys)
        greys = [grey[area] for grey in greys]
        used = np.ones(greys[0].shape, bool)
    counted = used.view(np.uint8)
    gradient = _usual_gradient(greys[-1], counted) or 1.0  # the first may be a black leader
    # Fine, fast texture looks like noise, so noise is never taken to hide the usual gradient.
    noise = min(_noise(greys), gradient / 4)
    if noise_floor is None:
        noise_floor = max(1.5 * noise, gradient / 8)
    noise_floor = check_real(noise_floor, "noise_floor", 0)
    if dead_zone is None:
        flow = normal_flow(greys[-2:][0], greys[-1], window, noise_floor)
        from_noise = 1.2 * noise / window / max(noise_floor, 1.5 * noise, gradient / 8)
        dead_zone = max(from_noise, 0.2 * cv2.mean(np.abs(flow), counted)[0])
    gap = float(np.median([shot.gap for shot in shots[1:]] or [1.0]))
    return MotionSettings(int(window), noise_floor, check_real(dead_zone, "dead_zone", 0), gap)


def _usual_gradient(grey: np.ndarray, counted: np.ndarray) -> float:
    """The root mean square of the gradient's length."""
    parts = (
        cv2.Sobel(grey, -1, dx, 1 - dx, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    )
    total = sum(cv2.norm(part, cv2.NORM_L2SQR, counted) for part in parts)
    return float(np.sqrt(total / np.count_nonzero(counted)))


def _noise(greys: Sequence[np.ndarray]) -> float:
    """The noise's standard deviation, from the fine flicker of the calmer blocks that have any."""
    height, width = greys[0].shape
    blocks = (max(width // 8, 1), max(height // 8, 1))

    def flicker_between(pair: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        fine = pair[1] - pair[0]
        cv2.sepFilter2D(fine, -1, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE, fine)
        power = cv2.resize(np.square(fine, out=fine), blocks, interpolation=cv2.INTER_AREA)
        return power[power > 1e-8 * power.max()]

    flicker = np.concatenate([np.zeros(0), *in_threads(flicker_between, pairwise(greys))])
    gain = 2 * float(_SECOND_DIFFERENCE @ _SECOND_DIFFERENCE) ** 2
    return float(np.sqrt(np.quantile(flicker, 0.1) / gain)) if flicker.size else 0.0
