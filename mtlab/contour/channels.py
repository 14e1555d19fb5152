"""Pictures of any bit depth, range and channel count, brought to one scale."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from mtlab.numerics.checks import InputError

MAX_CHANNELS = 64


def spread_sample(mask: np.ndarray, count: int) -> np.ndarray:
    """Flat indices of at most ``count`` pixels, spread evenly over ``mask``."""
    pixels = np.flatnonzero(mask)
    if len(pixels) <= count:
        return pixels
    # Golden-ratio offsets keep a regular stride from locking on to stripes or columns.
    steps = np.arange(count)
    return pixels[((steps + steps * 0.6180339887 % 1) * (len(pixels) / count)).astype(np.intp)]


@dataclass(frozen=True, eq=False)
class ChannelScale:
    """The map that takes each channel of the model's picture to about 0 to 1.

    Grey counts as three equal colours, and a constant fourth channel as alpha, which is dropped.
    """

    low: np.ndarray
    span: np.ndarray
    has_alpha: bool

    @classmethod
    def fit(cls, image: np.ndarray, mask: np.ndarray) -> Self:
        """Take the range from quantiles, so that a hot pixel does not flatten the picture."""
        image = np.atleast_3d(np.asarray(image))
        if image.shape[2] > MAX_CHANNELS:
            raise InputError(
                f"the picture has {image.shape[2]} channels, above the limit of {MAX_CHANNELS}; "
                "axes are (rows, columns, channels)"
            )
        has_alpha = image.shape[2] == 4 and bool(np.all(image[..., 3] == image[0, 0, 3]))
        pixels = image.reshape(mask.size, -1)[:, : 3 if has_alpha else None]
        ends = [
            np.quantile(pixels[chosen].astype(float), [0.002, 0.998], axis=0, method="nearest")
            for chosen in (spread_sample(part, 4000) for part in (mask, ~mask))
            if len(chosen)
        ]
        low, high = np.min(ends, axis=(0, 1)), np.max(ends, axis=(0, 1))
        span = high - low
        span[span == 0] = span.max() or np.abs(low).max() or 1.0
        copies = 3 if len(low) == 1 else 1
        return cls(low.repeat(copies), span.repeat(copies), has_alpha)

    def apply(self, image: np.ndarray) -> np.ndarray:
        """``image`` as float32 (H, W, C) on this scale."""
        image = np.atleast_3d(np.asarray(image))
        if len(self.low) == 3 and image.shape[2] == 4:
            image = image[..., :3]
        if image.shape[2] != len(self.low) and (image.shape[2], len(self.low)) != (1, 3):
            raise InputError(
                f"the picture has {image.shape[2]} channels but the model has {len(self.low)}"
            )
        scaled = np.clip((image - self.low) / self.span, -1, 2)
        # Rounding makes copies of a picture in other units agree to the last bit.
        return np.ascontiguousarray(np.floor(scaled * 1024 + 0.501) / 1024, np.float32)
