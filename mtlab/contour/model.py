"""The model of a region: what its pixels look like, not where they are."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.channels import ChannelScale
from mtlab.contour.features import denoised, describe
from mtlab.numerics.checks import InputError, check_image, check_mask
from mtlab.numerics.images import noise_level, resize, scaled_shape
from mtlab.numerics.sampling import spread_sample

WORKING_PIXELS = 60_000
MIN_WORKING_AREA = 1000  # a small region keeps this many pixels, up to the next limit
MAX_WORKING_PIXELS = 2_000_000


@dataclass(frozen=True, eq=False)
class RegionModel:
    """What a region looks like: the paper's p(I | m). Make one with `fit`.

    Attributes
    ----------
    scale : ChannelScale
        The range of each channel in the picture that the model came from.
    samples : ndarray, (N, C)
        Pixels of the region on that scale.
    features : ndarray, (D, M)
        Their colour and texture, as the default method sees them.
    zoom : float
        The scale, at most 1, at which the default method works.
    """

    scale: ChannelScale
    samples: np.ndarray = field(repr=False)
    features: np.ndarray = field(repr=False)
    zoom: float

    @classmethod
    def fit(cls, image: ArrayLike, mask: ArrayLike) -> Self:
        """Learn a region's appearance. Its position and shape are not kept.

        Parameters
        ----------
        image : array_like, (H, W) or (H, W, C)
            Grey, colour or any feature channels, in any units.
        mask : array_like, (H, W)
            Anything but 0 is the region.
        """
        pixels = check_image(image)
        region = check_mask(mask, pixels.shape, "the model's mask") != 0
        if not region.any():
            raise InputError("the model's mask is empty: mark the region to learn from")
        scale = ChannelScale.fit(pixels, region)
        picture = scale.apply(pixels)
        zoom = max(WORKING_PIXELS / region.size, MIN_WORKING_AREA / np.count_nonzero(region))
        zoom = float(np.sqrt(min(zoom, 1, MAX_WORKING_PIXELS / region.size)))
        small = _working_copy(picture, zoom)
        cover = resize(region.astype(np.float32), small.shape)
        features = describe(small)[:, spread_sample(cover > cover.max() / 2, 10_000)]
        samples = picture.reshape(region.size, -1)[spread_sample(region, 4000)]
        return cls(scale, samples, features, zoom)

    def working_copy(self, picture: np.ndarray) -> np.ndarray:
        """A scaled picture at the size and sharpness at which ``features`` were taken."""
        return _working_copy(picture, self.zoom)


def _working_copy(picture: np.ndarray, zoom: float) -> np.ndarray:
    small = resize(picture, scaled_shape(picture.shape, zoom))
    return denoised(small, noise_level(small))
