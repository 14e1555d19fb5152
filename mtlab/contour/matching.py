"""Find a modelled region in a picture: estimate the densities, move the contour, repeat."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from mtlab.contour.default.matcher import DefaultMatcher
from mtlab.contour.evolution import History, Matcher, evolve
from mtlab.contour.forces import TERMS, LogDensities
from mtlab.contour.model import RegionModel
from mtlab.contour.paper.matcher import PaperMatcher
from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_image,
    check_mask,
    check_real,
    check_whole,
)
from mtlab.numerics.threads import serial_blas

MATCHERS: dict[str, Matcher] = {"default": DefaultMatcher(), "paper": PaperMatcher()}


@dataclass(frozen=True, eq=False)
class Match:
    """What `match_region` found.

    Attributes
    ----------
    mask : ndarray of bool, (H, W)
    history : sequence of (H, W) masks
        The start, then the mask after each round.
    energies : ndarray
        Eq. 6 for each mask of ``history``. It can rise when the densities are estimated again.
    stopped : str
        "converged", "vanished" (nothing is left inside) or "round limit".
    """

    mask: np.ndarray
    history: Sequence[np.ndarray] = field(repr=False)
    energies: np.ndarray
    stopped: str
    _densities: Callable[[], LogDensities] = field(repr=False)

    @cached_property
    def log_densities(self) -> LogDensities:
        """(H, W) maps of ln p under the ``model``, the final ``foreground`` and ``background``."""
        return self._densities()


@serial_blas()
def match_region(
    image: ArrayLike,
    model: RegionModel,
    start: ArrayLike,
    terms: str = "combined",
    *,
    method: str | Matcher = "default",
    smoothness: float = 1.0,
    max_rounds: int | None = None,
    callback: Callable[[np.ndarray], object] | None = None,
) -> Match:
    """Find the region that looks like ``model`` and that ``start`` touches.

    Parameters
    ----------
    image : array_like, (H, W) or (H, W, C)
        With the channels and units of the picture that the model came from.
    model : RegionModel
    start : array_like, (H, W)
        Anything but 0 is inside. It need only touch the region.
    terms : {"combined", "similarity", "dissimilarity", "competition"}
        The force, as in the paper's Fig. 3: ln(p_m/p_f) for similarity, ln(p_m/p_b) for
        dissimilarity, their sum, or ln(p_f/p_b) for competition, which ignores the model.
    method : {"default", "paper"} or Matcher
        "paper" is Gaussian mixtures and the level set of eq. 7. The default adds texture,
        follows edges, and moves by graph cuts, which pass local minima. `PaperMatcher` and
        `DefaultMatcher` are the same two with settings, and take a further force.
    smoothness : float
        The weight of the outline's length (μ). Raising it drops specks and thin parts.
    max_rounds : int, optional
        By default 8 cuts, or 100 rounds of the level set.
    callback : callable, optional
        Called with the mask after each round.

    Returns
    -------
    Match

    Examples
    --------
    >>> image = np.zeros((40, 60))
    >>> image[10:30, 20:50] = 1
    >>> start = np.zeros((40, 60), bool)
    >>> start[5:15, 15:25] = True
    >>> int(match_region(image, RegionModel.fit(image, image > 0), start).mask.sum())
    600
    """
    pixels = check_image(image)
    inside = np.ascontiguousarray(check_mask(start, pixels.shape, "the start") != 0)
    if not isinstance(model, RegionModel):
        raise InputError(f"model must come from RegionModel.fit, not be a {type(model).__name__}")
    if not inside.any():
        raise InputError("the start is empty: mark some pixels that touch the object")
    model.scale.check_units(pixels)
    check_choice(terms, TERMS, "terms")
    if not isinstance(method, Matcher):
        method = MATCHERS[check_choice(method, MATCHERS, "method")]
    smoothness = check_real(smoothness, "smoothness", 0, 1e6)
    contour = method.contour(pixels, model, inside, terms, smoothness)
    if max_rounds is not None:
        contour.max_rounds = check_whole(max_rounds, "max_rounds", 1)
    history, energies = History(inside.shape), []

    def record() -> None:
        history.append(contour.mask)
        energies.append(contour.energy())
        if callback is not None and len(history) > 1:
            callback(contour.mask.copy())

    stopped = evolve(contour, record)
    return Match(contour.mask, history, np.array(energies), stopped, contour.log_densities)
