"""What segmentation sees of a clip: the measurements of a few bursts of frames, each made once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import wraps
from itertools import pairwise
from typing import Any, NamedTuple, Self, TypeVar

import cv2
import numpy as np

from mtlab.numerics.images import resize
from mtlab.numerics.sampling import spread_picks, spread_sample
from mtlab.texture.field import energy
from mtlab.texture.field.calibration import CALIBRATION_PAIRS, MotionSettings, usual_gradient
from mtlab.texture.field.estimate import fit_sites
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.field.normal_flow import normal_flow
from mtlab.texture.frames.poses import travel, warped
from mtlab.texture.frames.reader import Burst, FrameReader
from mtlab.texture.frames.steadying import Pair, aligned_pairs

Result = TypeVar("Result")

_SAMPLES = 4000  # pixels that a unit is taken from
_STILL_POWER = 0.02  # change below this share of the picture's lively parts is all but stillness


def once(function: Callable[..., Result]) -> Callable[..., Result]:
    """Let a function of `MotionData`, and of further values, keep its last result with the data.

    Unlike Python 3.11's ``cached_property``, it holds no lock that other threads would wait for.
    """

    @wraps(function)
    def cached(data: "MotionData", *arguments: object) -> Result:
        known = data._derived.get(name := function.__qualname__)
        if known is None or known[0] != arguments:
            known = data._derived[name] = arguments, function(data, *arguments)
        return known[1]

    return cached


class Units(NamedTuple):
    """The scales that class models are expressed in."""

    speed: float
    power: float
    darkest: float = 0.0
    brightest: float = 1.0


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
    colours : (B, H, W, C)
        The second frames' own channels.
    features : (B or 1, H, W, C) or None
        The user's channels.
    settings : MotionSettings
        How the maps were measured, in the grid's pixels.
    view : (3, 3)
        The pose of the camera from which all bursts are seen.
    shadowed : bool
        Whether a shadow passes. It is undone within each burst, but not between them.
    travel : float
        How far the camera has moved the ground between the bursts, in pixels.
    given_units : Units, optional
        Those of other data whose models are to be used on this.
    """

    greys: np.ndarray
    changes: np.ndarray
    motion: np.ndarray
    trusted: np.ndarray
    colours: np.ndarray
    features: np.ndarray | None
    settings: MotionSettings
    view: np.ndarray
    shadowed: bool = False
    travel: float = 0.0
    given_units: Units | None = None
    _derived: dict[str, Any] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def measure(
        cls,
        reader: FrameReader,
        bursts: Sequence[Burst],
        settings: Callable[[Sequence[Pair]], MotionSettings],
        *,
        middle: bool = False,
        units: Units | None = None,
    ) -> Self:
        """Measure ``bursts`` in the clip's first frame's pixels, or in the ``middle`` burst's.

        ``settings`` is given a few pairs of pictures to calibrate on.
        """
        centre = len(bursts) // 2 if middle else 0
        view, gain = bursts[centre][1].pose if middle else np.eye(3), bursts[centre][1].gain
        frames = {id(frame): frame for burst in bursts for frame in burst}
        pairs = aligned_pairs(bursts, view, gain)
        used = settings([*pairs.values()][:: -(-len(pairs) // CALIBRATION_PAIRS)])
        measured = {}
        for key, (before, after) in pairs.items():
            steps = reader.steps(frames[key])
            measured[key] = (after - before) / np.float32(steps), used.measure(before, after, steps)
        changes, motion = (
            np.array([[measured[id(frame)][part] for frame in burst[1:]] for burst in bursts])
            for part in (0, 1)
        )
        greys = np.array([pairs[id(burst[1])][1] for burst in bursts])
        colours = np.array([reader.colours(view, burst[1]) for burst in bursts])
        # What has left the picture is taken to go on as it was last seen.
        for t in [*range(centre, len(bursts)), *range(centre - 1, -1, -1)]:
            if (unseen := reader.unseen(view, bursts[t])) is not None:
                last = t - np.sign(t - centre)
                for values in (changes, motion):
                    np.copyto(values[t], values[last] if t != centre else 0, where=unseen)
                np.copyto(greys[t], greys[last], where=unseen)
                np.copyto(colours[t], colours[last], where=unseen[..., None])
        features = reader.features(view, [burst[1] for burst in bursts])
        shadow = any(frame.light.shadow for frame in frames.values())
        moved = travel(np.array([b[1].pose for b in bursts]) @ np.linalg.inv(view), greys.shape[1:])
        return cls(
            greys,
            changes,
            motion,
            reader.trusted,
            colours,
            features,
            used,
            view,
            shadow,
            moved,
            units,
        )

    def part(self, first: int, stop: int) -> "MotionData":
        """The bursts from ``first`` to before ``stop``."""
        return self.rearranged(lambda bursts: bursts[first:stop])

    def rearranged(self, change: Callable[[np.ndarray], np.ndarray]) -> "MotionData":
        """In the same units, with the (B, ..., H, W) bursts picked or moved by ``change``."""

        def by_channels(values: np.ndarray) -> np.ndarray:
            every = np.broadcast_to(values, (len(self.greys), *values.shape[1:]))
            return np.moveaxis(change(np.moveaxis(every, -1, 1)), 1, -1)

        return replace(
            self,
            greys=change(self.greys),
            changes=change(self.changes),
            motion=change(self.motion),
            colours=by_channels(self.colours),
            features=None if self.features is None else by_channels(self.features),
            given_units=self.units,
        )

    def carried(self, labels: np.ndarray, source: "MotionData") -> np.ndarray:
        """Labels of the ``source``, moved to this data's pixels."""
        return warped(labels, source.view @ np.linalg.inv(self.view), cv2.INTER_NEAREST)

    @property
    @once
    def units(self) -> Units:
        """The scales of speed, power and colour."""
        if self.given_units:
            return self.given_units
        sites, power = spread_sample(self.trusted, _SAMPLES), cv2.blur(self.mean_power, (7, 7))
        lively = max(np.quantile(power.ravel()[sites], 0.95), power[self.trusted].max() / 100)
        colours = np.quantile(self.colours[-1].reshape(power.size, -1)[sites], [0.005, 0.995])
        return Units(self.speed, float(_STILL_POWER * lively or 1.0), *map(float, colours))

    @property
    @once
    def speed(self) -> float:
        """The unit of speed: the median of what moves, times the settings' knee."""
        if self.given_units:
            return self.given_units.speed
        sites = spread_sample(self.trusted, _SAMPLES)
        maps = self.motion[:: max(1, len(self.motion) // 3), -1]
        speeds = np.abs(maps.reshape(len(maps), -1)[:, sites])
        speed = float(np.median(speeds[speeds > 0])) if speeds.any() else 1.0
        return self.settings.knee * speed

    @property
    @once
    def compressed(self) -> np.ndarray:
        """``motion`` as asinh(x / unit): the same zeros, and tails that a Gaussian can follow."""
        return np.arcsinh(self.motion / np.float32(self.speed))

    @property
    @once
    def x(self) -> np.ndarray:
        """The (B, H, W) maps that fields are fitted to."""
        return np.ascontiguousarray(self.compressed[:, -1])

    @property
    @once
    def around(self) -> np.ndarray:
        """The `energy.surroundings` of ``x``, with the map before it where there is one."""
        previous = self.compressed[:, 0] if self.motion.shape[1] > 1 else None
        return energy.surroundings(self.x, previous)

    @property
    @once
    def power(self) -> np.ndarray:
        """The (B, H, W) mean square of the changes in each 3 × 3 patch."""
        third = np.full(3, 1 / 3, np.float32)
        squares = np.square(self.changes).mean(1)
        return np.array([cv2.sepFilter2D(square, -1, third, third) for square in squares])

    @property
    @once
    def mean_power(self) -> np.ndarray:
        """``power`` over all bursts, (H, W)."""
        return cv2.blur(np.square(self.changes).mean((0, 1)), (3, 3)).clip(0)

    @property
    @once
    def few_bursts(self) -> "MotionData":
        """Every fourth burst, copied: enough for a class's field and its share of zeros."""
        return self.rearranged(lambda bursts: bursts[::4].copy())

    @property
    @once
    def mean_colours(self) -> np.ndarray:
        """``colours`` over all bursts, (H, W, C)."""
        return self.colours.mean(0)

    @property
    @once
    def coarse(self) -> "MotionData":
        """The same bursts on a grid of half the size, with maps of single pixels."""
        greys = np.array([cv2.pyrDown(grey) for grey in self.greys])
        changes = np.array([[cv2.pyrDown(change) for change in burst] for burst in self.changes])
        trusted = resize(self.trusted.view(np.uint8), greys.shape[1:], nearest=True).view(bool)
        trusted = trusted if trusted.any() else ~trusted
        floor = usual_gradient(greys[-1], trusted) / 8 or 1.0
        pictures = np.concatenate(
            [greys[:, None] - changes[:, :1], greys[:, None], greys[:, None] + changes[:, 1:]], 1
        )
        motion = np.array(
            [[normal_flow(*pair, 1, floor) for pair in pairwise(burst)] for burst in pictures]
        )
        zone = 0.2 * float(np.abs(motion[-1, -1][trusted]).mean())
        motion *= np.abs(motion) > zone
        settings, colours = MotionSettings(1, floor, zone), greys[..., None]
        return MotionData(greys, changes, motion, trusted, colours, None, settings, np.eye(3))

    def fit_field(
        self,
        region: np.ndarray,
        most: int = 1500,
        tolerance: float = 5e-3,
        *,
        temporal: bool = True,
    ) -> MixedStateModel:
        """The field of at most ``most`` sites of a (B or 1, H, W) ``region``."""
        sites = np.flatnonzero(region)
        repeats = self.x.size // region.size  # one region stands for the same pixels in every burst
        burst, pick = np.divmod(spread_picks(repeats * len(sites), most), len(sites))
        sites = burst * region.size + sites[pick]
        around = self.around.reshape(2, 6, -1).take(sites, -1)
        around[:, -1] *= temporal
        return MixedStateModel.from_parameters(fit_sites(self.x.ravel()[sites], around, tolerance))
