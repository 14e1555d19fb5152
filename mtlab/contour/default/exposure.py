"""Undo changes of light or exposure over the whole picture, before any other stage sees them."""

from dataclasses import replace

import numpy as np

from mtlab.contour.default.window import Resampler, Window

_SHAPE = 18, 24  # of a thumbnail
_NOTICED = 0.03  # of the range: a smaller change of a channel's mean is left to the model
_SAME_LAYOUT = 0.75  # the least correlation of two thumbnails that differ by their light


class Exposure:
    """Keeps the scale of a `Resampler` such that later frames look as bright as the given one."""

    def __init__(self, resampler: Resampler, frame: np.ndarray) -> None:
        self._resampler, self._window = resampler, Window.whole(frame.shape, _SHAPE)
        self._reference = self._thumbnail(frame)

    def adjust(self, frame: np.ndarray) -> None:
        """Compare ``frame`` with the last in which the picture or its light had changed."""
        then, now = self._reference, self._thumbnail(frame)
        difference = np.abs(now - then).mean()
        if difference < _NOTICED:
            return
        means = then.mean(axis=1), now.mean(axis=1)
        then, centred = then - means[0][:, None], now - means[1][:, None]
        spreads = np.linalg.norm(then) + 1e-6, np.linalg.norm(centred) + 1e-6
        gain, correlation = spreads[1] / spreads[0], np.vdot(then, centred) / np.prod(spreads)
        if correlation > _SAME_LAYOUT and np.abs(centred / gain - then).mean() < difference / 2:
            scale = self._resampler.scale
            low = scale.low + scale.span * (means[1] - gain * means[0])
            self._resampler.scale = replace(scale, low=low, span=gain * scale.span)
            now = self._thumbnail(frame)
        self._reference = now

    def _thumbnail(self, frame: np.ndarray) -> np.ndarray:
        """(C, pixels)."""
        picture = self._resampler.picture(frame, self._window)
        return picture.reshape(-1, picture.shape[2]).T
