"""What a follower reports of one object in one frame."""

from typing import NamedTuple

import numpy as np


class Sighting(NamedTuple):
    """The object's ``mask`` within ``slices`` of the frame, and a ``confidence`` from 0 to 1.

    ``claim`` is a map of those slices at any size; of two objects, the higher claim wins a pixel.
    """

    slices: tuple[slice, slice]
    mask: np.ndarray
    claim: np.ndarray
    confidence: float


NOTHING = Sighting(np.s_[:2, :2], np.zeros((2, 2), bool), np.zeros((2, 2)), 0.0)
