"""The partition function Z of the mixed-state field (section 5), as log Z."""

from itertools import islice, repeat

import numpy as np

from mtlab.numerics.checks import InputError
from mtlab.numerics.gridcut import STEPS
from mtlab.numerics.threads import in_threads, serial_blas
from mtlab.texture.field import energy, gibbs

MAX_EXACT_SITES = 16
_SAMPLED_SIDE = 64
_PATH_STEPS = 600
_BATCH = 12  # steps whose energies are found at once
_RIM = 8  # rows or columns that feel the lattice's edge


def exact(phi: np.ndarray, sites: np.ndarray) -> float:
    """Sum the Gaussian integral over every choice of moving sites among the (H, W) ``sites``."""
    if np.count_nonzero(sites) > MAX_EXACT_SITES:
        raise InputError(f"the exact partition function takes at most {MAX_EXACT_SITES} sites")
    places = np.argwhere(sites)
    apart = places[:, None] - places
    touch = np.array([(apart == step).all(-1) | (-apart == step).all(-1) for step in STEPS])
    pull = np.tensordot(phi[energy.D], touch, 1)
    precision = (2 * phi[energy.B] * np.eye(len(places)) - np.tensordot(phi[energy.H], touch, 1))[
        None
    ]
    theta1, theta3 = (np.full((1, len(places)), phi[k]) for k in (energy.A, energy.C))
    log_weights = np.zeros(1)
    # Each site doubles the cases: it is 0 and drops out, or it moves and is integrated out.
    for site in range(len(places)):
        pivot, links = precision[:, 0, 0], precision[:, 0, 1:]
        shares, rest = links / pivot[:, None], precision[:, 1:, 1:]
        moves = energy.moving_log_odds(theta1[:, 0], pivot / 2, theta3[:, 0])
        log_weights = np.concatenate([log_weights, log_weights + moves])
        theta1 = np.concatenate([theta1[:, 1:], theta1[:, 1:] + pull[site, site + 1 :]])
        theta3 = np.concatenate([theta3[:, 1:], theta3[:, 1:] - shares * theta3[:, :1]])
        precision = np.concatenate([rest, rest - shares[:, :, None] * links[:, None, :]])
    return float(np.logaddexp.reduce(log_weights))


@serial_blas()
def along_path(phi: np.ndarray, shape: tuple[int, int], rng: np.random.Generator) -> float:
    """Apply eq. 25 in small steps, from independent sites, whose Z is known, to φ.

    A field with strong coupling has a still and a moving phase, and a chain stays in the one where
    it starts. Walks start in both, and the phase with the larger Z is the one that counts.
    """
    pull = 2 * phi[energy.D].sum() + 4 * phi[energy.H].sum() / phi[energy.B]
    lattices = _lattices(shape)
    rows, columns = (_stretch(part, whole) for part, whole in zip(lattices[1:], shape, strict=True))

    def walk(a: float, generator: np.random.Generator) -> float:
        origin = np.zeros(energy.SIZE)
        origin[[energy.A, energy.B, energy.C]] = a, phi[energy.B], phi[energy.C]
        log_z = np.prod(shape) * np.logaddexp(0, energy.moving_log_odds(*origin[:3]))
        # Steps shorten towards φ, where the chain mixes slowest.
        marks = np.sin(np.linspace(0, np.pi / 2, _PATH_STEPS + 1))
        schedule = origin + np.outer((marks[1:] + marks[:-1]) / 2, phi - origin)
        states = (
            x.astype(np.float32) for x in gibbs.chain(schedule, np.zeros(lattices), generator)
        )
        for lengths in np.diff(marks).reshape(-1, _BATCH):
            batch = np.array(list(islice(states, _BATCH)))
            energies = energy.site_energies((phi - origin).astype(np.float32), batch)
            log_z += rows @ np.tensordot(lengths, energies, 1).mean(0) @ columns
        return float(log_z)

    starts = zip((phi[energy.A], phi[energy.A] + pull), gibbs.generators(rng, 2), strict=True)
    return max(in_threads(lambda start: walk(*start), starts))


def printed(phi: np.ndarray, shape: tuple[int, int], rng: np.random.Generator) -> float:
    """The shortcut Z = P(x = 0)^−N of section 6.2, which holds for independent sites only."""
    zeros = [
        np.exp(energy.log_conditionals(phi, np.zeros_like(x), energy.surroundings(x))).mean()
        for x in _settled(phi, shape, rng)
    ]
    return float(-np.prod(shape) * np.log(np.mean(zeros)))


def expected_statistics(phi: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """E[T] a site, far from any edge. Without a map before, as in a clip's first map."""
    inner = slice(_RIM, -_RIM)
    statistics = [
        energy.site_statistics(x, energy.surroundings(x))[..., inner, inner].mean((1, 2, 3))
        for x in _settled(phi, (_SAMPLED_SIDE, _SAMPLED_SIDE), rng)
    ]
    return np.mean(statistics, 0)


def _settled(
    phi: np.ndarray, shape: tuple[int, int], rng: np.random.Generator
) -> "islice[np.ndarray]":
    start = gibbs.independent_start(phi, _lattices(shape), rng)
    return islice(gibbs.chain(repeat(phi), start, rng), 100, 400, 2)


def _lattices(shape: tuple[int, int]) -> tuple[int, int, int]:
    """The count and size of the lattices that are sampled in place of one of ``shape``."""
    height, width = (min(side, _SAMPLED_SIDE) for side in shape)
    return _SAMPLED_SIDE**2 // (height * width), height, width


def _stretch(sampled: int, whole: int) -> np.ndarray:
    """How many lines of the whole lattice each sampled line stands for."""
    weights = np.ones(sampled)
    if whole > sampled:
        weights[_RIM:-_RIM] = (whole - 2 * _RIM) / (sampled - 2 * _RIM)
    return weights
