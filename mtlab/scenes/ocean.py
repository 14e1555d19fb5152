"""A plume of steam that drifts up in front of a choppy sea."""

from collections.abc import Callable

import numpy as np

from mtlab.scenes.paint import (
    COLUMNS,
    HEIGHT,
    ROWS,
    WIDTH,
    film,
    fractal_noise,
    look_up,
    over,
    ramp,
    smooth_noise,
    tint,
)

_WATER = [(0.01, 0.10, 0.19), (0.03, 0.24, 0.38), (0.16, 0.45, 0.60), (0.62, 0.78, 0.88)]
_STEAM = [(0.55, 0.61, 0.69), (0.82, 0.85, 0.89), (0.99, 0.99, 0.98)]


def render(rng: np.random.Generator, times: range) -> tuple[np.ndarray, np.ndarray]:
    """Frames, and labels that are 1 on the steam."""
    sea_at, steam_at = _sea(rng), _steam(rng)

    def draw(time: int) -> tuple[np.ndarray, np.ndarray]:
        steam, cover = steam_at(time)
        return over(sea_at(time), steam, cover), cover

    frames, cover = film(draw, times, rng)
    return frames, cover > 0.5


def _sea(rng: np.random.Generator) -> Callable[[int], np.ndarray]:
    """Wind waves that obey the deep-water dispersion law, seen at a slant through a long lens."""
    along, across = np.meshgrid(*[2 * np.pi * np.fft.fftfreq(256)] * 2, indexing="ij")
    wavenumber = np.maximum(np.hypot(along, across), 1e-6)
    downwind = np.maximum((0.95 * along + 0.3 * across) / wavenumber, 0)
    amplitude = np.exp(-((0.09 / wavenumber) ** 2) - (wavenumber / 1.1) ** 2) / wavenumber**2.1
    waves = amplitude * (0.15 + downwind**2) * (rng.standard_normal((256, 256, 2)) @ [1, 1j])
    depth = 660 / (ROWS + 420)
    rows, columns = -620 * depth, 0.72 * (COLUMNS - WIDTH / 2) * depth
    froth = look_up(fractal_noise(rng, 4, 2), rows, 1.5 * columns)

    def at(time: int) -> np.ndarray:
        now = waves * np.exp(-0.8j * np.sqrt(wavenumber) * time)
        height, slope = (np.fft.ifft2(part).real for part in (now, 1j * along * now))
        height, slope = (
            look_up((part / part.std()).astype(np.float32), rows, columns)
            for part in (height, slope)
        )
        # Faces that tilt away from the camera mirror the sky; crests break into foam.
        water = tint(0.36 + 0.16 * slope + 0.05 * height + 0.25 * (depth - 1.2), _WATER)
        foam = ramp(height + 0.35 * slope + 0.3 * froth, 1.8, 2.7)
        return over(water, (0.93, 0.96, 0.97), foam)

    return at


def _steam(rng: np.random.Generator) -> Callable[[int], tuple[np.ndarray, np.ndarray]]:
    """Colour and opacity of billows that rise slowly and curl as they go."""
    billows = np.sum(
        [np.hypot(smooth_noise(rng, 34 / 2**k), 0.25) * 0.48**k for k in range(4)], axis=0
    )
    billows = (billows - billows.mean()) / billows.std()
    curl, wisps = smooth_noise(rng, 30), fractal_noise(rng, 12, 3)
    rise = 1 - ROWS / HEIGHT
    axis = rng.uniform(115, 140) + 70 * rise**1.6 + 9 * np.sin(7 * rise + rng.uniform(0, 6))
    inside = 20 + 72 * rise**0.9 - np.abs(COLUMNS - axis)

    def at(time: int) -> tuple[np.ndarray, np.ndarray]:
        rows = ROWS + 0.6 * time + 2 * look_up(curl, ROWS + 0.1 * time)
        columns = COLUMNS - 0.1 * time + 2 * look_up(curl, ROWS + 99, COLUMNS + 0.2 * time)
        thickness = look_up(billows, rows, columns)
        lit = thickness - look_up(billows, rows - 4, columns - 4)
        light = 0.64 + 0.14 * lit + 0.11 * thickness - 0.0022 * (COLUMNS - axis)
        edge = inside + 7 * thickness + 3 * look_up(wisps, 0.6 * rows, columns)
        cover = 0.82 * ramp(edge, -9, 8) + 0.18 * ramp(edge, -30, 16)
        return tint(light, _STEAM), cover

    return at
