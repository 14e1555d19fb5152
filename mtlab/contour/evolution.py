"""The protocol of a matching method, and the loop that evolves its contour."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np

from mtlab.contour.forces import LogDensities
from mtlab.contour.model import RegionModel


class Contour(ABC):
    """A region that evolves in one picture. A subclass needs only ``mask`` and `move`."""

    mask: np.ndarray  # (H, W) bool; `move` replaces it, and does not write into it
    max_rounds: int = 100
    patience: int = 1  # rounds in a row without progress that end the evolution
    settled_share: float = 0.0  # of the area: a round that changes no more has made no progress

    def estimate(self) -> None:
        """Estimate the densities for the present mask. Called first, and after each move."""
        return

    @abstractmethod
    def move(self, settling: bool) -> None:
        """One round. ``settling`` says that it is the last unless it makes progress."""

    def sharpen(self) -> bool:
        """Refine the final mask, and say whether that counts as a round."""
        return False

    def energy(self) -> float:
        """Eq. 6 for the present mask."""
        return np.nan

    def log_densities(self) -> LogDensities:
        """The three densities at every pixel."""
        return LogDensities(*np.full((3, *self.mask.shape), np.nan))


@runtime_checkable
class Matcher(Protocol):
    """What ``method=`` takes in `match_region`."""

    def contour(
        self,
        image: np.ndarray,
        model: RegionModel,
        start: np.ndarray,
        terms: str,
        smoothness: float,
    ) -> Contour:
        """A contour at ``start``. The arguments are those of `match_region`, already checked."""


def evolve(contour: Contour, on_round: Callable[[], object] = lambda: None) -> str:
    """Estimate and move in turn until the contour settles, and say why it stopped.

    ``on_round`` is called at the start and after each round.
    """
    stopped, quiet, crossings = "round limit", 0, np.zeros(contour.mask.size, np.uint16)
    contour.estimate()
    on_round()
    for _ in range(contour.max_rounds):
        before = contour.mask
        contour.move(settling=quiet == contour.patience - 1)
        contour.estimate()
        on_round()
        area = np.count_nonzero(contour.mask)
        changed = np.flatnonzero(contour.mask != before)
        crossings[changed] += 1
        # Pixels that flicker as the densities are estimated again are no progress.
        moved = np.count_nonzero(crossings[changed] <= 2)
        quiet = quiet + 1 if moved <= contour.settled_share * area else 0
        if not area or quiet == contour.patience:
            stopped = "converged"
            break
    if contour.sharpen():
        contour.estimate()
        on_round()
    return stopped if contour.mask.any() else "vanished"


class History(Sequence[np.ndarray]):
    """A sequence of (H, W) masks stored as the pixels that changed."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self._last = np.zeros(shape, bool)
        self._flips: list[np.ndarray] = []

    def append(self, mask: np.ndarray) -> None:
        """Add the next mask."""
        self._flips.append(np.flatnonzero(mask != self._last).astype(np.int32))
        self._last = mask.copy()

    def __len__(self) -> int:
        return len(self._flips)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[each] for each in chosen]
        mask = np.zeros(self._last.shape, bool)
        for flips in self._flips[: chosen + 1]:
            mask.ravel()[flips] ^= True
        return mask

    def __iter__(self) -> Iterator[np.ndarray]:
        mask = np.zeros(self._last.shape, bool)
        for flips in self._flips:
            mask.ravel()[flips] ^= True
            yield mask.copy()
