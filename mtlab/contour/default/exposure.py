"""Undo changes of light or exposure over the whole picture, before any other stage sees them."""

from dataclasses import replace

import numpy as np

from mtlab.contour.default.window import Resampler, Window

_SHAPE = 18, 24  # of a thumbnail
_NOTICED = 0.03  # of the range: a smaller change is left to the model
_MOST_GAIN = 3.0  # beyond this, something has covered the lens


class Exposure:
    """Keeps the scale of a `Resampler` such that later frames look as bright as the given one."""

    def __init__(self, resampler: Resampler, frame: np.ndarray) -> None:
        self._resampler, self._window = resampler, Window.whole(frame.shape, _SHAPE)
        self._reference = self._thumbnail(frame)

    def adjust(self, frame: np.ndarray) -> None:
        """Compare ``frame`` with the last in which the picture or its light had changed."""
        then, now = self._reference, self._thumbnail(frame)
        difference = _quantile(now - then, 0.4)  # light changes most of the picture
        if difference < _NOTICED:
            return
        means = then.mean(axis=1), now.mean(axis=1)
        then, centred = then - means[0][:, None], now - means[1][:, None]
        contrast = then.std() + 1e-3
        gain = (centred.std() + 1e-3) / contrast
        # The light explains the change, and the picture has kept its layout.
        left = _quantile(centred / gain - then, 0.75)  # the rest may be moving objects
        is_explained = left < min(0.7 * difference, 0.9 * contrast)
        if is_explained and 1 / _MOST_GAIN < gain < _MOST_GAIN:
            scale = self._resampler.scale
            low = scale.low + scale.span * (means[1] - gain * means[0])
            self._resampler.scale = replace(scale, low=low, span=gain * scale.span)
            now = self._thumbnail(frame)
        self._reference = now

    def _thumbnail(self, frame: np.ndarray) -> np.ndarray:
        """(C, pixels)."""
        picture = self._resampler.picture(frame, self._window)
        return picture.reshape(-1, picture.shape[2]).T


def _quantile(differences: np.ndarray, share: float) -> float:
    """Of each pixel's mean absolute difference, from (C, pixels)."""
    sizes = np.sort(np.abs(differences).sum(axis=0))
    return float(sizes[int(share * len(sizes))]) / len(differences)
