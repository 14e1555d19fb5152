"""Motion maps: the scalar normal flow of eq. 1-2."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_real, check_whole
from mtlab.texture.shots import Shot, distinct_shots, peek, picture_area

CALIBRATION_SHOTS = 5
_SECOND_DIFFERENCE = np.array([1, -2, 1], np.float32)
_BAND_PIXELS = 2**16  # large pictures are measured in bands that fit the processor's cache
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

    def steps(self, shot: Shot) -> float:
        """How many usual gaps lie between ``shot`` and the one before it."""
        steps = shot.gap / self.frame_gap
        return 1.0 if abs(steps - 1) < _JITTER else steps

    def measure(self, before: np.ndarray, after: np.ndarray, steps: float = 1.0) -> np.ndarray:
        """The motion map between two grey float32 pictures that lie ``steps`` frames apart."""
        motion = np.empty(before.shape, np.float32)
        halo, rows = self.window // 2 + 1, max(_BAND_PIXELS // before.shape[1], 4 * self.window)
        for first in range(0, len(motion), rows):
            band = slice(max(first - halo, 0), first + rows + halo)
            flow = _normal_flow(before[band], after[band], self.window, self.noise_floor)
            speed = flow[first - band.start :][:rows] / np.float32(steps)
            motion[first : first + rows] = speed * (np.abs(speed) > self.dead_zone) + 0  # no −0
        return motion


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
    >>> float(motion_maps([ramp, ramp - 0.5])[0, 3, 4])
    0.5
    """
    first, shots = peek(distinct_shots(frames), CALIBRATION_SHOTS)
    settings = calibrate(first, window, noise_floor, dead_zone)

    def maps() -> Iterator[np.ndarray]:
        latest, last = np.zeros_like(first[0].grey), first[0]
        for before, last in pairwise(shots):
            latest = settings.measure(before.grey, last.grey, settings.steps(last))
            yield from [latest] * before.shown
        yield from [latest] * (last.shown - 1)

    return np.fromiter(maps(), (np.float32, first[0].grey.shape))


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
    first, _ = peek(distinct_shots(frames), CALIBRATION_SHOTS)
    return calibrate(first, window, noise_floor, dead_zone)


def calibrate(
    shots: Sequence[Shot],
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
    gx, gy = _gradients(greys[-1])  # the first may be a black leader
    gradient = float(np.sqrt((gx * gx + gy * gy)[used].mean(dtype=float))) or 1.0
    # Fine, fast texture looks like noise, so noise is never taken to hide the usual gradient.
    noise = min(_noise(greys), gradient / 4)
    if noise_floor is None:
        noise_floor = max(1.5 * noise, gradient / 8)
    noise_floor = check_real(noise_floor, "noise_floor", 0)
    if dead_zone is None:
        flow = _normal_flow(greys[-2:][0], greys[-1], window, noise_floor)
        from_noise = 1.2 * noise / window / max(noise_floor, 1.5 * noise, gradient / 8)
        dead_zone = max(from_noise, 0.2 * float(np.abs(flow[used]).mean()))
    gap = float(np.median([shot.gap for shot in shots[1:]] or [1.0]))
    return MotionSettings(int(window), noise_floor, check_real(dead_zone, "dead_zone", 0), gap)


def _gradients(grey: np.ndarray) -> list[np.ndarray]:
    return [
        cv2.Sobel(grey, -1, dx, 1 - dx, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    ]


def _normal_flow(before: np.ndarray, after: np.ndarray, window: int, floor: float) -> np.ndarray:
    gx, gy = _gradients(cv2.addWeighted(before, 0.5, after, 0.5, 0))
    change, power = before - after, gx * gx + gy * gy
    box = np.full(window, 1 / window, np.float32)
    flow_x, flow_y, weight = (
        cv2.sepFilter2D(term, -1, box, box) for term in (change * gx, change * gy, power)
    )
    # Eq. 2 needs a direction. A gradient of rounding errors has none.
    directed = power > np.float32(1e-6 * floor**2)
    scale = np.maximum(weight, np.float32(floor**2)) * np.sqrt(power)
    along = flow_x * gx + flow_y * gy
    return np.divide(along, scale, out=np.zeros_like(along), where=directed & (scale > 0))


def _noise(greys: Sequence[np.ndarray]) -> float:
    """The noise's standard deviation, from the fine flicker of the calmer blocks that have any."""
    height, width = greys[0].shape
    blocks = (max(width // 8, 1), max(height // 8, 1))
    powers = [np.zeros(0)]
    for before, after in pairwise(greys):
        fine = cv2.sepFilter2D(after - before, -1, _SECOND_DIFFERENCE, _SECOND_DIFFERENCE)
        power = cv2.resize(fine * fine, blocks, interpolation=cv2.INTER_AREA)
        powers.append(power[power > 1e-8 * power.max()])
    flicker = np.concatenate(powers)
    gain = 2 * float(_SECOND_DIFFERENCE @ _SECOND_DIFFERENCE) ** 2
    return float(np.sqrt(np.quantile(flicker, 0.1) / gain)) if flicker.size else 0.0
