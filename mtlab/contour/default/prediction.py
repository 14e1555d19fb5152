"""Carry the tracker's memory into a new frame along the optical flow."""

from typing import NamedTuple, Self

import cv2
import numpy as np

from mtlab.contour.default.ferns import log_ratio
from mtlab.contour.default.flow import (
    backward_flow,
    camera_flow,
    carried,
    median_flow,
    mismatch,
    slid,
)
from mtlab.contour.default.settings import TrackerSettings
from mtlab.contour.default.window import Window
from mtlab.contour.masks import grown, scattered_sample
from mtlab.numerics.compiled import kernel

_PLATE_KEPT = 0.8  # a frame
_SAMPLES = 600  # of each side


class Memory(NamedTuple):
    """Maps of ``window`` at its working size, which the tracker carries from frame to frame."""

    window: Window
    picture: np.ndarray  # the last frame
    mask: np.ndarray  # in the last frame, from 0 to 1
    shape: np.ndarray  # the running mean of the masks, moved along with the object
    motion: np.ndarray  # the running evidence that a pixel moves as the object does
    plate: np.ndarray  # the background as last seen, times `known`
    known: np.ndarray  # where the background has been seen, from 0 to 1
    pan: np.ndarray = np.zeros(2)  # the background's velocity

    @classmethod
    def of(cls, window: Window, picture: np.ndarray, mask: np.ndarray) -> Self:
        """All that one working-size picture and its mask tell."""
        inside = mask.astype(np.float32)
        return cls(
            window, picture, inside, inside, 0 * inside, picture * ~mask[..., None], 1 - inside
        )

    def seen_from(self, window: Window, picture: np.ndarray) -> Self:
        """The same memory on the pixels of another window, whose ``picture`` is given."""
        names = ("mask", "shape", "motion", "plate", "known")
        maps = {name: window.take(getattr(self, name), self.window) for name in names}
        return self._replace(window=window, picture=picture, **maps)

    def settled(self, mask: np.ndarray, hidden: np.ndarray, shape_kept: float) -> Self:
        """This memory, carried into a frame, once the object is known to be ``mask`` there."""
        inside = mask.astype(np.float32)
        shape = shape_kept * self.shape + (1 - shape_kept) * inside
        np.copyto(shape, self.shape, where=hidden)  # behind another object, it is taken to stay
        plate, known = self.plate.copy(), self.known.copy()
        _see_background(self.picture, ~grown(mask, 2), plate, known)
        return self._replace(mask=inside, shape=shape, plate=plate, known=known)


class Prediction(NamedTuple):
    """What motion alone says of a new frame, at the working size."""

    memory: Memory  # moved into the new frame
    inside: np.ndarray  # where the object is expected
    sides: list[np.ndarray]  # flat indices of samples inside and outside that
    trust: np.ndarray  # how well the flow explains each pixel, from 0 to 1
    own_flow: np.ndarray  # the flow less the camera's
    change: np.ndarray  # evidence from how a pixel differs from the background last seen there
    shift: np.ndarray  # of the object as a whole, in the frame's pixels

    @classmethod
    def make(
        cls,
        settings: TrackerSettings,
        memory: Memory,
        window: Window,
        picture: np.ndarray,
        shift: np.ndarray,
        gap: float,
    ) -> Self:
        """Predict ``picture``, ``gap`` frames on, where the object has moved by about ``shift``."""
        moved = window.corner - memory.window.corner
        rigid = (moved - shift) * window.zoom
        near = grown(slid(memory.mask, rigid) > 0.5, 4)
        ground = (moved - memory.pan * gap) * window.zoom
        guess = cv2.merge(
            [np.where(near, np.float32(rigid[k]), np.float32(ground[k])) for k in (0, 1)]
        )
        flow = backward_flow(picture, memory.picture, guess)

        expected = carried(memory.mask, flow)
        inside = expected > expected.max() / 2
        sides = [scattered_sample(side, _SAMPLES, 0.5) for side in (inside, ~grown(inside, 2))]
        error = mismatch(picture, carried(memory.picture, flow)) / settings.trusted_mismatch
        trust = np.exp(-np.square(np.minimum(error, 4)))
        camera = camera_flow(flow, sides[1][: _SAMPLES // 3])
        own_flow = flow - camera
        moving = _magnitude_ratio(cv2.magnitude(*cv2.split(own_flow)) / 0.2, sides)
        kept = settings.motion_kept
        motion = kept * trust * carried(memory.motion, flow) + (1 - kept) * moving
        plate, known = carried(memory.plate, camera), carried(memory.known, camera)
        # NumPy broadcasts slowly over a last axis of three.
        behind = plate / cv2.merge([known + np.float32(1e-6)] * picture.shape[2])
        change = known * _magnitude_ratio(mismatch(picture, behind) / 0.004, sides)

        step = median_flow(flow, sides[0])
        pan = (moved - camera[len(camera) // 2, camera.shape[1] // 2] / window.zoom) / gap
        ahead = Memory(
            window, picture, expected, slid(memory.shape, step), motion, plate, known, pan
        )
        return cls(ahead, inside, sides, trust, own_flow, change, moved - step / window.zoom)

    def has_carried(self, mask: np.ndarray) -> bool:
        """Whether the flow brought a fair part of ``mask`` from the object."""
        return bool(np.mean((self.trust * self.memory.mask)[mask]) > 0.3)


def _magnitude_ratio(magnitudes: np.ndarray, sides: list[np.ndarray]) -> np.ndarray:
    """ln(p_f / p_b) of a map of magnitudes, which is 0 if they do not tell the sides apart."""
    bins = cv2.convertScaleAbs(np.log(1 + np.minimum(magnitudes, 180)), alpha=6)
    counts = np.array([np.bincount(bins.take(side), minlength=256) for side in sides], np.float32)
    front, back = cv2.GaussianBlur(counts / _SAMPLES, (9, 1), 1)
    return cv2.LUT(bins, log_ratio(front, back, 0.005).clip(-3, 3))


@kernel
def _see_background(
    picture: np.ndarray, clear: np.ndarray, plate: np.ndarray, known: np.ndarray
) -> None:
    kept = np.float32(_PLATE_KEPT)
    for y in range(len(picture)):
        for x in range(picture.shape[1]):
            if clear[y, x]:
                fresh, known[y, x] = np.float32(1) - kept * known[y, x], 1
                for c in range(picture.shape[2]):
                    plate[y, x, c] = kept * plate[y, x, c] + fresh * picture[y, x, c]
