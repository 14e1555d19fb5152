"""What segmentation sees of a clip: the measurements of a few bursts of frames, each made once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from itertools import chain, pairwise
from typing import Any, NamedTuple, Self, TypeVar

import cv2
import numpy as np

from mtlab.numerics.sampling import spread_picks
from mtlab.texture.field import energy
from mtlab.texture.field.estimate import fit_sites
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.field.motion import MotionSettings
from mtlab.texture.frames.reader import Burst

Result = TypeVar("Result")

_STILL_POWER = 0.02  # change below this share of the picture's lively parts is all but stillness


class Units(NamedTuple):
    """The scales that class models are expressed in."""

    speed: float
    power: float


@dataclass(frozen=True)
class MotionData:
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
        Those of other data whose models are to be used on this.
    """

    greys: np.ndarray
    changes: np.ndarray
    motion: np.ndarray
    trusted: np.ndarray
    given_units: Units | None = None
    _derived: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def measure(
        cls,
        bursts: Sequence[Burst],
        settings: MotionSettings,
        trusted: np.ndarray,
        units: Units | None = None,
    ) -> Self:
        """Measure ``bursts``. Pairs of frames that they share are measured once."""
        measured = {}
        for before, after in chain.from_iterable(map(pairwise, bursts)):
            if id(after) not in measured:
                steps = settings.steps(after)
                motion = settings.measure(before.grey, after.grey, steps)
                measured[id(after)] = (after.grey - before.grey) / np.float32(steps), motion
        changes, motion = (
            np.array([[measured[id(frame)][part] for frame in burst[1:]] for burst in bursts])
            for part in (0, 1)
        )
        return cls(np.array([burst[1].grey for burst in bursts]), changes, motion, trusted, units)

    def part(self, first: int, stop: int) -> "MotionData":
        """The bursts from ``first`` to before ``stop``."""
        return self.view(lambda bursts: bursts[first:stop])

    def view(self, change: Callable[[np.ndarray], np.ndarray]) -> "MotionData":
        """This data in the same units, with its bursts picked or moved by ``change``."""
        greys, changes, motion = map(change, (self.greys, self.changes, self.motion))
        return MotionData(greys, changes, motion, self.trusted, self.units)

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
        """The `energy.surroundings` of ``x``, with the map before it where there is one."""
        previous = self.compressed[:, 0] if self.motion.shape[1] > 1 else None
        return energy.surroundings(self.x, previous)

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


def once(function: Callable[[MotionData], Result]) -> Callable[[MotionData], Result]:
    """Let a function of `MotionData` keep its result with the data, for later rounds and calls."""

    @wraps(function)
    def cached(data: MotionData) -> Result:
        if function not in data._derived:
            data._derived[function] = function(data)
        return data._derived[function]

    return cached
