"""The protocols of tracking: a `Tracker` makes a `Follower` for each object; a `Guide` helps."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from mtlab.numerics.threads import in_threads

DOUBTFUL = 0.5  # a mask whose confidence is below this is more wrong than right


class Detection(NamedTuple):
    """One object in one frame: its ``mask`` within ``slices``, and a ``confidence`` from 0 to 1.

    ``score`` is a map of those slices at any size. Of two objects, the higher score wins a pixel.
    """

    mask: np.ndarray
    confidence: float
    slices: tuple[slice, slice] = np.s_[:, :]
    score: np.ndarray = np.zeros((2, 2), np.float32)


class Follower(ABC):
    """Follows one object. The tracking loop calls `find`, then `accept`, on each frame."""

    @abstractmethod
    def find(self, frame: np.ndarray, gap: float) -> Detection | None:
        """Look for the object in the next frame, which comes ``gap`` usual intervals later."""

    @classmethod
    def find_all(
        cls, followers: Sequence[Self], frame: np.ndarray, gap: float
    ) -> list[Detection | None]:
        """`find` for all the objects of a frame. Override it to place them jointly."""
        return in_threads(lambda follower: follower.find(frame, gap), followers)

    def accept(self, taken: np.ndarray | None) -> None:
        """Learn from the last detection, less the pixels that other objects have ``taken``."""
        return


@runtime_checkable
class Tracker(Protocol):
    """What ``method=`` takes in `track_object` and `iter_tracking`."""

    def follow(self, frame: np.ndarray, mask: np.ndarray, smoothness: float) -> Follower:
        """Start to follow the object that is ``mask`` in ``frame``."""


@runtime_checkable
class Guide(Protocol):
    """What ``guide=`` takes: a slow, accurate tracker that sees only some of the frames."""

    @property
    def every(self) -> int:
        """The number of frames from one look to the next."""

    def watch(
        self, frame: np.ndarray, labels: np.ndarray
    ) -> Callable[[np.ndarray], Mapping[int, Detection]]:
        """Learn the objects of ``labels``. The result finds them, by label, in each later frame."""
