"""Recognition: naming a clip or region by the nearest known texture."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_mask, check_numbers, checked_frames
from mtlab.numerics.images import distance_inside
from mtlab.numerics.sampling import spread_sample
from mtlab.numerics.threads import serial_blas
from mtlab.texture.default.patches import PATCH_PIXELS, Patches, shape_divergence
from mtlab.texture.field.calibration import calibrate
from mtlab.texture.field.data import MotionData, Units
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.field.stored import Stored as Stored
from mtlab.texture.frames.bursts import spread_bursts
from mtlab.texture.frames.reader import FrameReader

_UNITS = Units(speed=0.5, power=1.0)  # fixed, so that the fields of different clips compare
_LARGEST_SIDE = 320


@dataclass(frozen=True)
class TextureModel(Stored):
    """One texture, in units that hold from clip to clip.

    Attributes
    ----------
    field : MixedStateModel
        Fitted to asinh(x / 0.5), with x in pixels per frame.
    shape : 18 × 18 floats, or 9 × 9 from two frames
        The covariance of 3 × 3 patches of two consecutive frame differences.
    """

    field: MixedStateModel
    shape: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        if not isinstance(self.field, MixedStateModel):
            object.__setattr__(self, "field", MixedStateModel(**self.field))
        shape = check_numbers(self.shape, "the patch shape")
        if (
            shape.shape not in [(size, size) for size in (PATCH_PIXELS, 2 * PATCH_PIXELS)]
            or np.linalg.eigvalsh(shape)[0] <= 0
        ):
            raise InputError("the patch shape must be a 9 × 9 or 18 × 18 covariance matrix")
        object.__setattr__(self, "shape", tuple(map(tuple, shape.tolist())))

    @classmethod
    @serial_blas()
    def fit(
        cls, frames: Iterable[ArrayLike], mask: ArrayLike | None = None, *, steady: bool = True
    ) -> Self:
        """Fit to a clip, or to the region where an (H, W) ``mask`` is not 0.

        At most 320 × 320 pixels are used, around the point deepest inside the region. ``steady`` is
        as for `segment_textures`.
        """
        stream = checked_frames(frames)
        first = next(stream)
        region = (
            np.ones(first.shape[:2], bool) if mask is None else check_mask(mask, first.shape) != 0
        )
        if not region.any():
            raise InputError("the mask is empty: there is nothing to fit")
        crop = _densest_crop(region)
        reader = FrameReader(
            chain([first], stream), ~region[crop], reduction=1, steady=steady, crop=crop
        )
        settings = partial(calibrate, reader)
        data = MotionData.measure(reader, spread_bursts(reader), settings, units=_UNITS)
        sites = spread_sample(data.trusted, 5000)
        shape = Patches(data.changes, data.trusted).shape(sites, np.ones((1, len(sites))))
        return cls(data.fit_field(data.trusted, 40_000, 1e-6, temporal=False), shape.tolist())

    def divergence(self, other: "TextureModel") -> float:
        """The symmetrised KL divergence a site between the fields, plus that between the shapes."""
        size = min(len(self.shape), len(other.shape))
        one, two = (np.array(model.shape)[:size, :size] for model in (self, other))
        return self.field.divergence(other.field) + shape_divergence(one, two)


@dataclass(frozen=True)
class TextureLibrary(Stored):
    """Known textures by name.

    Attributes
    ----------
    models : dict of str to TextureModel

    Examples
    --------
    >>> from mtlab import scenes
    >>> scene = scenes.load("ocean-steam")
    >>> early, late, steam = scene.frames[:6], scene.frames[6:], scene.truth > 0
    >>> library = TextureLibrary(
    ...     {"steam": TextureModel.fit(early, steam), "ocean": TextureModel.fit(early, ~steam)}
    ... )
    >>> library.name(late, steam)
    'steam'
    """

    models: Mapping[str, TextureModel]

    def __post_init__(self) -> None:
        if not isinstance(self.models, Mapping) or not self.models:
            raise InputError("a texture library needs at least one named texture")
        given: Mapping[str, Any] = self.models
        models = {
            str(name): m if isinstance(m, TextureModel) else TextureModel(**m)
            for name, m in given.items()
        }
        object.__setattr__(self, "models", models)

    @classmethod
    def fit(cls, clips: Mapping[str, Iterable[ArrayLike]], *, steady: bool = True) -> Self:
        """Fit a `TextureModel` to each named clip of one texture."""
        return cls(
            {name: TextureModel.fit(frames, steady=steady) for name, frames in clips.items()}
        )

    def divergences(
        self, frames: Iterable[ArrayLike], mask: ArrayLike | None = None, *, steady: bool = True
    ) -> dict[str, float]:
        """The divergence of a clip or region from each known texture, nearest first."""
        asked = TextureModel.fit(frames, mask, steady=steady)
        found = {name: asked.divergence(model) for name, model in self.models.items()}
        return dict(sorted(found.items(), key=lambda item: item[1]))

    def name(
        self, frames: Iterable[ArrayLike], mask: ArrayLike | None = None, *, steady: bool = True
    ) -> str:
        """The name of the known texture nearest to a clip, or to the region ``mask`` of it."""
        return next(iter(self.divergences(frames, mask, steady=steady)))


def _densest_crop(region: np.ndarray) -> tuple[slice, slice]:
    depth = distance_inside(region, border=True)
    centre = np.unravel_index(depth.argmax(), depth.shape)
    firsts = np.clip(
        np.subtract(centre, _LARGEST_SIDE // 2),
        0,
        np.maximum(np.subtract(depth.shape, _LARGEST_SIDE), 0),
    )
    rows, columns = (slice(first, first + _LARGEST_SIDE) for first in firsts)
    return rows, columns
