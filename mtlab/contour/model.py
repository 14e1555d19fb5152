"""The model of a region: what its pixels look like, not where they are."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.channels import ChannelScale, spread_sample
from mtlab.contour.mixture import GaussianMixture
from mtlab.numerics.checks import InputError, check_image, check_mask


@dataclass(frozen=True, eq=False)
class RegionModel:
    """What a region looks like: the paper's p(I | m). Make one with `fit`.

    Attributes
    ----------
    scale : ChannelScale
        The range of each channel in the picture that the model came from.
    samples : ndarray, (N, C)
        Pixels of the region on that scale.
    """

    scale: ChannelScale
    samples: np.ndarray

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
        return cls(scale, scale.apply(pixels).reshape(region.size, -1)[spread_sample(region, 4000)])

    @cached_property
    def mixture(self) -> GaussianMixture:
        """The paper's density of the region."""
        return GaussianMixture.fit(self.samples)
