"""What the tracker carries from one frame to the next, apart from the object's looks."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from mtlab.contour.window import Window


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
