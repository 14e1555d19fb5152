"""What eq. 1-2 leave open, η and the dead zone, derived from the clip."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from mtlab.numerics.checks import InputError, check_real, check_whole
from mtlab.numerics.images import noise_level
from mtlab.texture.field.normal_flow import normal_flow
from mtlab.texture.frames.reader import FrameReader
from mtlab.texture.frames.steadying import Pair

CALIBRATION_PAIRS = 4


@dataclass(frozen=True)
class Measurement:
    """How a method derives what eq. 1-2 leave open, where the user has not given it.

    Attributes
    ----------
    floor_share : float
        η is at least this share of the root mean square gradient.
    noise_share : float
        The dead zone is at least this many times the speed that noise alone causes.
    knee : float
        Fields see asinh(x / (knee × median speed)). Raising it compresses fast motion less.
    floor_noise : float
        η is also at least this many times the noise.
    """

    floor_share: float = 1 / 8
    noise_share: float = 1.2
    knee: float = 1.0
    floor_noise: float = 1.5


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
    knee : float
        As in `Measurement`.
    given : bool
        Whether the user has said what counts as still, by η or the dead zone.
    """

    window: int
    noise_floor: float
    dead_zone: float
    frame_gap: float = 1.0
    knee: float = 1.0
    given: bool = field(default=False, repr=False)

    def measure(self, before: np.ndarray, after: np.ndarray, steps: float = 1.0) -> np.ndarray:
        """The motion map between two grey float32 pictures that lie ``steps`` frames apart."""
        return normal_flow(before, after, self.window, self.noise_floor, steps, self.dead_zone)


def calibrate(
    reader: FrameReader,
    pairs: Sequence[Pair],
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    measurement: Measurement = Measurement(),
) -> MotionSettings:
    """The settings on the reader's grid. Those not given, for the frames, follow from ``pairs``."""
    levels = gradient_and_noise(reader, pairs)
    return derived_settings(reader, pairs[-1], levels, window, noise_floor, dead_zone, measurement)


def gradient_and_noise(reader: FrameReader, pairs: Sequence[Pair]) -> tuple[float, float]:
    """The usual gradient and the noise, in grey levels."""
    # From the last picture, since the first may be a black leader.
    gradient = usual_gradient(pairs[-1][1], reader.trusted) or 1.0
    noise = float(np.median([noise_level(after - before) for before, after in pairs])) / 2**0.5
    # Fine, fast texture looks like noise, so noise is never taken to hide the usual gradient.
    return gradient, min(noise, gradient / 4)


def derived_settings(
    reader: FrameReader,
    sample: Pair,
    levels: tuple[float, float],
    window: int,
    noise_floor: float | None,
    dead_zone: float | None,
    measurement: Measurement = Measurement(),
) -> MotionSettings:
    """`calibrate` from the `gradient_and_noise`, which need measuring only once."""
    if check_whole(window, "window", 1, 99) % 2 == 0:
        raise InputError(f"window must be odd, not {window}")
    counted, reduction = reader.trusted.view(np.uint8), reader.grid.reduction
    gradient, noise = levels
    floor = max(measurement.floor_noise * noise, gradient * measurement.floor_share)
    least = max(floor, 1.5 * noise)  # noise is a gradient too
    if noise_floor is not None:
        floor = check_real(noise_floor, "noise_floor", 0) * reduction / reader.scale
    if dead_zone is None:
        speed = cv2.mean(np.abs(normal_flow(*sample, window, floor)), counted)[0]
        zone = max(measurement.noise_share * noise / window / max(floor, least), 0.2 * speed)
    else:
        zone = check_real(dead_zone, "dead_zone", 0) / reduction
    given = noise_floor is not None or dead_zone is not None
    return MotionSettings(int(window), floor, zone, reader.frame_gap, measurement.knee, given)


def usual_gradient(grey: np.ndarray, counted: np.ndarray) -> float:
    """The root mean square of the gradient's length, over the ``counted`` pixels."""
    parts = (
        cv2.Sobel(grey, -1, dx, 1 - dx, ksize=1, scale=0.5, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    )
    total = sum(cv2.norm(part, cv2.NORM_L2SQR, counted.view(np.uint8)) for part in parts)
    return float(np.sqrt(total / np.count_nonzero(counted)))
