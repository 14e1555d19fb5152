"""Carry the tracker's memory into a new frame along the optical flow."""

from dataclasses import dataclass, field, replace
from typing import Self

import cv2
import numpy as np

from mtlab.contour.default.appearance import draw
from mtlab.contour.default.ferns import log_ratio
from mtlab.contour.default.flow import backward_flow, camera_flow, carried, mismatch, slid
from mtlab.contour.default.window import Window
from mtlab.contour.masks import grown

TRUSTED_MISMATCH = 0.06  # of the range
MOTION_KEPT, SHAPE_KEPT, PLATE_KEPT, VELOCITY_KEPT, AREA_KEPT = 0.6, 0.85, 0.8, 0.5, 0.9  # a frame


@dataclass(frozen=True, eq=False)
class Memory:
    """Maps of ``window`` at its working size, and the object's size and speed in the frame."""

    window: Window
    picture: np.ndarray  # the last frame
    mask: np.ndarray  # in the last frame, from 0 to 1
    shape: np.ndarray  # the running mean of the masks, moved along with the object
    motion: np.ndarray  # the running evidence that a pixel moves as the object does
    plate: np.ndarray  # the background as last seen, times `known`
    known: np.ndarray  # where the background has been seen, from 0 to 1
    box: np.ndarray
    area: float
    velocity: np.ndarray = field(default_factory=lambda: np.zeros(2))
    pan: np.ndarray = field(default_factory=lambda: np.zeros(2))  # the background's velocity

    @classmethod
    def of(cls, window: Window, picture: np.ndarray, mask: np.ndarray, area: float) -> Self:
        """All that one working-size picture and its mask tell."""
        inside = mask.astype(np.float32)
        plate = picture * ~mask[..., None]
        box = window.box_of(mask)
        return cls(window, picture, inside, inside, 0 * inside, plate, 1 - inside, box, area)

    @property
    def side(self) -> float:
        """The side of a square of the object's usual area: the tracker's unit of length."""
        return float(np.sqrt(self.area))

    def box_moved(self, shift: np.ndarray) -> np.ndarray:
        """The object's box after a shift in x and y."""
        return self.box + np.array([*shift, 0, 0])

    def seen_from(self, window: Window, picture: np.ndarray) -> Self:
        """The same memory on the pixels of another window, whose ``picture`` is given."""
        names = ("mask", "shape", "motion", "plate", "known")
        maps = {name: window.take(getattr(self, name), self.window) for name in names}
        return replace(self, window=window, picture=picture, **maps)  # type: ignore[arg-type]


@dataclass(frozen=True, eq=False)
class Prediction:
    """What motion alone says of a new frame, at the working size."""

    memory: Memory  # moved into the new frame
    inside: np.ndarray  # where the object is expected
    sides: tuple[np.ndarray, np.ndarray]  # flat indices of samples inside and outside that
    trust: np.ndarray  # how well the flow explains each pixel, from 0 to 1
    own_flow: np.ndarray  # the flow less the camera's
    change: np.ndarray  # evidence from how a pixel differs from the background last seen there

    @classmethod
    def make(
        cls,
        memory: Memory,
        window: Window,
        picture: np.ndarray,
        shift: np.ndarray,
        gap: float,
        rng: np.random.Generator,
    ) -> Self:
        """Predict ``picture``, ``gap`` frames on, where the object has moved by about ``shift``."""
        moved = window.corner - memory.window.corner
        rigid = (moved - shift) * window.zoom
        guess = np.empty((*window.shape, 2), np.float32)
        guess[..., 0], guess[..., 1] = (moved - memory.pan * gap) * window.zoom
        guess[grown(slid(memory.mask, rigid) > 0.5, 4)] = rigid
        flow = backward_flow(picture, memory.picture, guess)

        expected = carried(memory.mask, flow)
        inside = expected > expected.max() / 2
        sides = draw(inside, rng), draw(~grown(inside, 2), rng)
        error = mismatch(picture, carried(memory.picture, flow)) / np.float32(TRUSTED_MISMATCH)
        trust = np.exp(-np.square(np.minimum(error, 4)))
        camera = camera_flow(flow, sides[1][::2])
        own_flow = flow - camera
        moving = _magnitude_ratio(
            np.sqrt(own_flow[..., 0] ** 2 + own_flow[..., 1] ** 2) / 0.2, sides
        )
        motion = MOTION_KEPT * trust * carried(memory.motion, flow) + (1 - MOTION_KEPT) * moving
        plate, known = carried(memory.plate, camera), carried(memory.known, camera)
        behind = plate / _on_every_channel(known + np.float32(1e-6), plate)
        change = known * _magnitude_ratio(mismatch(picture, behind) / 0.004, sides)

        step = np.median(flow.reshape(-1, 2).take(sides[0], 0), axis=0)
        velocity = (moved - step / window.zoom) / gap
        ahead = replace(
            memory,
            window=window,
            picture=picture,
            mask=expected,
            shape=slid(memory.shape, step),
            motion=motion,
            plate=plate,
            known=known,
            velocity=VELOCITY_KEPT * memory.velocity + (1 - VELOCITY_KEPT) * velocity,
            pan=(moved - camera[len(camera) // 2, camera.shape[1] // 2] / window.zoom) / gap,
        )
        return cls(ahead, inside, sides, trust, own_flow, change)

    def settled(self, mask: np.ndarray, confidence: float) -> Memory:
        """The memory once the object is known to be ``mask``."""
        memory, inside = self.memory, mask.astype(np.float32)
        shape = SHAPE_KEPT * memory.shape + (1 - SHAPE_KEPT) * inside
        clear = (~grown(mask, 2)).astype(np.float32)
        fresh = _on_every_channel(clear * (1 - PLATE_KEPT * memory.known), memory.picture)
        kept = _on_every_channel(1 - clear * (1 - PLATE_KEPT), memory.picture)
        area = np.count_nonzero(mask) / memory.window.zoom.prod()
        return replace(
            memory,
            mask=inside,
            shape=shape,
            plate=kept * memory.plate + fresh * memory.picture,
            known=np.maximum(memory.known, clear),
            box=memory.window.box_of(mask | (shape > 0.3 * shape.max())),
            area=memory.area + (1 - AREA_KEPT) * confidence * (area - memory.area),
        )


def _magnitude_ratio(magnitudes: np.ndarray, sides: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """ln(p_f / p_b) of a map of magnitudes, which is 0 if they do not tell the sides apart."""
    bins = cv2.convertScaleAbs(np.log(1 + np.minimum(magnitudes, 180)), alpha=6)
    front, back = (
        cv2.GaussianBlur(np.bincount(bins.take(side), minlength=256) / len(side), (0, 0), 1)
        for side in sides
    )
    return cv2.LUT(bins, log_ratio(front, back, 0.003).clip(-3, 3).astype(np.float32))


def _on_every_channel(values: np.ndarray, picture: np.ndarray) -> np.ndarray:
    # NumPy broadcasts slowly over a last axis of three.
    return cv2.merge([values] * picture.shape[2])
