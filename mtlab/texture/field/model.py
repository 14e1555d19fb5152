"""The mixed-state Markov field that models one motion texture."""

import dataclasses
from collections import deque
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import (
    InputError,
    check_choice,
    check_frame_size,
    check_mask,
    check_numbers,
    check_real,
    check_whole,
)
from mtlab.texture.field import energy, gibbs, partition
from mtlab.texture.field.estimate import fit_sites
from mtlab.texture.field.stored import Stored

Seed = int | np.random.Generator | None
MAX_FITTED_SITES = 400_000


class Conditionals(NamedTuple):
    """Each site's distribution given its neighbours (eq. 17), as arrays of the map's shape."""

    p_zero: np.ndarray
    mean: np.ndarray
    variance: np.ndarray


@dataclass(frozen=True)
class MixedStateModel(Stored):
    """The 11-parameter field of eq. 21, whose sites are exactly 0 or Gaussian.

    With w = 1 where x ≠ 0, and each pair of neighbours counted once, the density is exp(Q) / Z::

        Q(x) = Σ_i (a w_i − b x_i² + c x_i) + Σ_pairs (d_k w_i w_j + h_k x_i x_j)

    Parameters
    ----------
    a : float
        Raising it makes more sites move.
    b : float
        Raising it makes the motion smaller. It must exceed Σ|h|, or Z may be infinite.
    c : float
        Shifts the mean of the motion.
    d, h : four floats each
        Horizontal, vertical, diagonal and anti-diagonal. ``d`` makes neighbours move together, and
        ``h`` makes them move alike.
    temporal : (float, float), optional
        A ``d`` and an ``h`` that tie each site to its value in the map before.

    Examples
    --------
    >>> model = MixedStateModel(-1.5, 1.0, 0.1, [0.2] * 4, [0.1] * 4)
    >>> round(model.log_partition((3, 4)), 4)
    4.6575
    >>> round(MixedStateModel.fit(model.sample((200, 300), rng=0)).b, 1)
    1.0
    """

    a: float
    b: float
    c: float
    d: tuple[float, ...]
    h: tuple[float, ...]
    temporal: tuple[float, ...] = dataclasses.field(default=(0.0, 0.0), kw_only=True)

    def __post_init__(self) -> None:
        for name in ("a", "b", "c"):
            object.__setattr__(self, name, check_real(getattr(self, name), name))
        for name, count in (("d", 4), ("h", 4), ("temporal", 2)):
            values = check_numbers(getattr(self, name), name)
            if values.shape != (count,):
                raise InputError(f"{name} must be {count} numbers, not {values.tolist()}")
            object.__setattr__(self, name, tuple(values.astype(float).tolist()))
        if (coupling := float(np.abs(self.h).sum())) >= self.b:
            raise InputError(
                f"the field is not a proper distribution: b = {self.b:g} must exceed "
                f"the sum of |h|, {coupling:g}"
            )

    @property
    def parameters(self) -> np.ndarray:
        """φ as one vector: a, b, c, d, h and the two temporal terms."""
        return np.array([self.a, self.b, self.c, *self.d, *self.h, *self.temporal])

    @classmethod
    def from_parameters(cls, phi: np.ndarray) -> Self:
        """The model whose `parameters` are ``phi``."""
        a, b, c, *links = phi.tolist()
        return cls(a, b, c, tuple(links[:4]), tuple(links[4:8]), temporal=tuple(links[8:]))

    @classmethod
    def fit(cls, maps: ArrayLike, mask: ArrayLike | None = None, *, temporal: bool = False) -> Self:
        """Maximise the pseudo-likelihood (section 4.1) under h ≥ 0 and Σh < b.

        Parameters
        ----------
        maps : array_like, (H, W) or (T, H, W)
            Above 400,000 sites, that many are picked with a fixed seed.
        mask : array_like, (H, W), optional
            The region to fit, of any shape. Sites outside it count as 0.
        temporal : bool
            Also fit the two terms that tie each map to the one before.
        """
        stack = _check_maps(maps)
        stack = stack.reshape(-1, *stack.shape[-2:])
        region = np.ones(stack.shape[1:], bool)
        if mask is not None:
            region = check_mask(mask, region.shape) != 0
        if not region.any():
            raise InputError("the mask is empty: there is nothing to fit")
        if temporal and len(stack) < 2:
            raise InputError("a temporal fit needs at least two motion maps")
        places = np.flatnonzero(region)
        each = -(-MAX_FITTED_SITES // (len(stack) - temporal))
        rng = np.random.default_rng(0)
        values, arounds = [], []
        for t in range(temporal, len(stack)):
            picked = rng.choice(places, each, replace=False) if each < len(places) else places
            x = stack[t] * region.astype(np.float32)
            around = energy.surroundings(x, stack[t - 1] if temporal else None)
            values.append(x.ravel()[picked])
            arounds.append(around.reshape(2, 6, -1)[..., picked])
        return cls.from_parameters(fit_sites(np.concatenate(values), np.concatenate(arounds, -1)))

    def energy(self, maps: ArrayLike) -> float:
        """Q(x) of one map, or its sum over a stack of consecutive maps."""
        return float(energy.site_energies(self.parameters, *_with_previous(maps)).sum())

    def conditionals(self, maps: ArrayLike) -> Conditionals:
        """Each site's distribution given its neighbours in a map or stack (eq. 17)."""
        around = energy.surroundings(*_with_previous(maps))
        theta1, theta3 = energy.natural_parameters(self.parameters, around)
        p_zero = np.exp(-np.logaddexp(0, energy.moving_log_odds(theta1, self.b, theta3)))
        return Conditionals(p_zero, theta3 / (2 * self.b), np.full(p_zero.shape, 0.5 / self.b))

    def log_pseudo_likelihood(self, maps: ArrayLike) -> float:
        """The sum of log p(x_i | neighbours) over a map or stack, which `fit` maximises."""
        x, previous = _with_previous(maps)
        around = energy.surroundings(x, previous)
        return float(energy.log_conditionals(self.parameters, x, around).sum())

    def sample(
        self,
        shape: tuple[int, ...],
        rng: Seed = 0,
        *,
        sweeps: int = 200,
        start: ArrayLike | None = None,
    ) -> np.ndarray:
        """Draw a map, or consecutive maps, with the Gibbs sampler.

        Parameters
        ----------
        shape : (H, W) or (T, H, W)
        rng : int or numpy.random.Generator
        sweeps : int
            Passes over each lattice. Fields near a change of phase need more.
        start : array_like, (H, W), optional
            Where the chain starts; by default half of the sites move, at random.
        """
        count, *lattice = (1, *_check_shape(shape, (2, 3)))[-3:]
        generator, phi = np.random.default_rng(rng), self.parameters
        check_whole(sweeps, "sweeps", 1)
        maps: list[np.ndarray] = []
        for _ in range(count):
            if start is None:
                first = gibbs.independent_start(phi, (1, *lattice), generator)
            else:
                first = check_mask(start, tuple(lattice), "the start")[None]
            states = gibbs.chain(repeat(phi, sweeps), first, generator, maps[-1] if maps else None)
            maps.append(deque(states, 1)[0][0])
        return np.stack(maps).reshape(shape)

    def log_partition(
        self, shape: tuple[int, int], *, method: str = "auto", rng: Seed = 0
    ) -> float:
        """log Z of a whole lattice with no map before it.

        Parameters
        ----------
        shape : (H, W)
        method : {"auto", "exact", "path", "printed"}
            "exact" sums over all states of up to 16 sites. "path" samples eq. 25, to about 0.002 a
            site. "auto" is exact where it can be. "printed" is the paper's P(x = 0)^−N, which is
            right for independent sites only.
        rng : int or numpy.random.Generator
        """
        height, width = _check_shape(shape, (2,))
        check_choice(method, ("auto", "exact", "path", "printed"), "method")
        if method == "exact" or (method == "auto" and height * width <= partition.MAX_EXACT_SITES):
            return partition.exact(self.parameters, np.broadcast_to(True, shape))
        estimate = partition.printed if method == "printed" else partition.along_path
        return estimate(self.parameters, (height, width), np.random.default_rng(rng))

    def zero_probability(self, shape: tuple[int, int], site: tuple[int, int]) -> float:
        """P(x = 0) at one site of a lattice of up to 16, as Z without the site over Z (eq. 29)."""
        whole = self.log_partition(shape, method="exact")
        others = np.ones(shape, bool)
        others[tuple(site)] = False
        return float(np.exp(partition.exact(self.parameters, others) - whole))

    def divergence(self, other: "MixedStateModel", *, rng: int = 0) -> float:
        """The symmetrised KL divergence a site between two whole fields, with no map before them.

        It is ½ (φ1 − φ2) · (E1[T] − E2[T]), which needs no Z. The means are sampled.
        """
        first, second = _expected_statistics(self, rng), _expected_statistics(other, rng)
        return max(0.0, float((self.parameters - other.parameters) @ (first - second)) / 2)


@lru_cache(256)
def _expected_statistics(model: MixedStateModel, seed: int) -> np.ndarray:
    return partition.expected_statistics(model.parameters, np.random.default_rng(seed))


def _check_maps(maps: ArrayLike) -> np.ndarray:
    stack = check_numbers(maps, "the motion map")
    if stack.ndim not in (2, 3):
        raise InputError(f"motion maps must be ([time,] rows, columns), not {stack.shape}")
    return stack


def _with_previous(maps: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    x = _check_maps(maps).astype(float)
    previous = np.zeros_like(x)
    if x.ndim == 3:
        previous[1:] = x[:-1]
    return x, previous


def _check_shape(shape: tuple[int, ...], lengths: tuple[int, ...]) -> list[int]:
    if np.ndim(shape) != 1 or len(shape) not in lengths:
        raise InputError(f"shape must be (rows, columns), not {shape!r}")
    sides = [check_whole(side, "each side of shape", 1) for side in shape]
    check_frame_size(sides[-2], sides[-1], "the lattice")
    return sides
