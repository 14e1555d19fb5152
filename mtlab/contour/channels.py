"""Pictures of any bit depth, range and channel count, brought to one scale."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.numerics.sampling import spread_sample

MAX_CHANNELS = 64


def plain_copy(frame: np.ndarray) -> np.ndarray:
    """A stream may reuse its buffer, and OpenCV and compiled loops take only the usual types."""
    is_usual = frame.dtype in (np.uint8, np.uint16, np.float32)
    return np.array(frame, frame.dtype if is_usual else float, order="C")


@dataclass(frozen=True, eq=False)
class ChannelScale:
    """The map that takes each channel of the model's picture to about 0 to 1.

    Grey counts as three equal colours, and a constant fourth channel as alpha, which is dropped.
    """

    low: np.ndarray
    span: np.ndarray
    dtype: np.dtype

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
        return cls(low.repeat(copies), span.repeat(copies), image.dtype)

    def check_units(self, image: np.ndarray) -> None:
        """Refuse a picture that is plainly in other units, such as 0 to 1 for 0 to 255."""
        if image.dtype == self.dtype and image.dtype.kind != "f":
            return
        colours = np.atleast_3d(image)[..., : len(self.low)]
        low, high = float(colours.min()), float(colours.max())
        bulk = np.ptp(
            np.quantile(colours[::4, ::4].astype(float), [0.01, 0.99], axis=(0, 1)), axis=0
        )
        if 0 < high - low < self.span.max() / 50 or bulk.max() > 50 * self.span.max():
            raise InputError(
                f"the picture runs from {low:g} to {high:g} but the model's ran from "
                f"{self.low.min():g} to {(self.low + self.span).max():g}: use the same units"
            )

    def apply(self, image: np.ndarray) -> np.ndarray:
        """``image`` as float32 (H, W, C) on this scale."""
        image = np.atleast_3d(np.asarray(image))
        channels = len(self.low)
        if channels == 3 and image.shape[2] in (1, 4):
            image = image[..., :3] if image.shape[2] == 4 else image.repeat(3, axis=2)
        if image.shape[2] != channels:
            raise InputError(
                f"the picture has {image.shape[2]} channels but the model has {channels}"
            )
        if image.dtype == np.uint8:
            return cv2.LUT(image, self._byte_table)
        return self._scaled(image)

    @cached_property
    def _byte_table(self) -> np.ndarray:
        return self._scaled(np.arange(256).repeat(len(self.low)).reshape(256, 1, -1))

    def _scaled(self, image: np.ndarray) -> np.ndarray:
        # Rounding to 1/1024 makes copies of a picture in other units agree to the last bit.
        width = image.shape[1]
        steps = image.reshape(len(image), -1) - np.tile(self.low, width)
        steps *= np.tile(1024 / self.span, width)
        steps += 0.501
        rounded = np.floor(steps.clip(-1024, 2048, out=steps), out=steps).astype(np.float32)
        return rounded.reshape(image.shape) / np.float32(1024)
