"""What segmentation sees of a clip: the measurements of a few bursts of frames, each made once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from mtlab.numerics.sampling import spread_picks
from mtlab.texture import field
from mtlab.texture.estimate import fit_sites
from mtlab.texture.model import MixedStateModel
from mtlab.texture.patches import Patches
from mtlab.texture.seams import seam_strengths

_STILL_POWER = 0.02  # change below this share of the picture's lively parts is all but stillness


class Units(NamedTuple):
    """The scales that class models are expressed in."""

    speed: float
    power: float


@dataclass(frozen=True)
class Footage:
    """B bursts of frames on the working grid.

    Attributes
    ----------
    greys : (B, H, W)
        The second frame of each burst.
    changes : (B, 1 or 2, H, W)
        The differences of its frames.
    motion : (B, 1 or 2, H, W)
        Its motion maps, in pixels of the grid per frame.
    trusted : (H, W) bool
        The pixels whose measurements no left-out pixel has reached.
    given_units : Units, optional
        Those of other footage whose models are to be used on this.
    """

    greys: np.ndarray
    changes: np.ndarray
    motion: np.ndarray
    trusted: np.ndarray
    given_units: Units | None = None

    def view(self, change: Callable[[np.ndarray], np.ndarray]) -> "Footage":
        """This footage in the same units, with its bursts picked or moved by ``change``."""
        greys, changes, motion = map(change, (self.greys, self.changes, self.motion))
        return Footage(greys, changes, motion, self.trusted, self.units)

    @cached_property
    def units(self) -> Units:
        """The median speed of what moves, and the power of change between still and lively."""
        if self.given_units:
            return self.given_units
        speeds = np.abs(self.motion[:: max(1, len(self.motion) // 3), -1][:, self.trusted])
        power = cv2.blur(self.mean_power, (7, 7))[self.trusted]
        lively = float(max(np.quantile(power, 0.95), power.max() / 100))
        speed = float(np.median(speeds[speeds > 0])) if speeds.any() else 1.0
        return Units(speed, _STILL_POWER * lively or 1.0)

    @cached_property
    def compressed(self) -> np.ndarray:
        """``motion`` as asinh(x / unit): the same zeros, and tails that a Gaussian can follow."""
        return np.arcsinh(self.motion / np.float32(self.units.speed))

    @cached_property
    def x(self) -> np.ndarray:
        """The (B, H, W) maps that fields are fitted to."""
        return np.ascontiguousarray(self.compressed[:, -1])

    @cached_property
    def around(self) -> np.ndarray:
        """The `field.surroundings` of ``x``, with the map before it where there is one."""
        previous = self.compressed[:, 0] if self.motion.shape[1] > 1 else None
        return field.surroundings(self.x, previous)

    @cached_property
    def power(self) -> np.ndarray:
        """The (B, H, W) mean square of the changes in each 3 × 3 patch."""
        third = np.full(3, 1 / 3, np.float32)
        squares = np.square(self.changes).mean(1)
        return np.array([cv2.sepFilter2D(square, -1, third, third) for square in squares])

    @cached_property
    def mean_power(self) -> np.ndarray:
        """``power`` over all bursts, (H, W)."""
        return self.power.mean(0)

    @cached_property
    def patches(self) -> Patches:
        """The space-time patches of ``changes``."""
        return Patches(self.changes, self.trusted)

    @cached_property
    def seams(self) -> np.ndarray:
        """The (B, 2, H, W) `seam_strengths`."""
        still = (
            (self.greys - self.changes[:, 0] / 2).mean(0)
            if len(self.greys) < 3
            else self.greys.mean(0)
        )
        return seam_strengths(self.greys, still, self.mean_power, self.trusted)

    @cached_property
    def mean_seams(self) -> np.ndarray:
        """``seams`` over all bursts, (2, H, W)."""
        return self.seams.mean(0)

    def fit_field(
        self, region: np.ndarray, most: int, tolerance: float, *, temporal: bool = True
    ) -> MixedStateModel:
        """The field of at most ``most`` sites of a (B or 1, H, W) ``region``."""
        sites = np.flatnonzero(region)
        repeats = self.x.size // region.size  # one region stands for the same pixels in every burst
        burst, pick = np.divmod(spread_picks(repeats * len(sites), most), len(sites))
        sites = burst * region.size + sites[pick]
        around = self.around.reshape(2, 6, -1).take(sites, -1)
        around[:, -1] *= temporal
        return MixedStateModel.from_parameters(fit_sites(self.x.ravel()[sites], around, tolerance))
