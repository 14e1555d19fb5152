import cv2
import numpy as np
import pytest


def flowing(rng, shape, step, grain):
    """Blurred noise that slides ``step`` pixels a frame while it slowly renews itself."""
    state, frames = rng.normal(size=shape[1:]), []
    for _ in range(shape[0]):
        fresh = 0.3 if any(step) else 0.1
        state = np.sqrt(1 - fresh**2) * np.roll(state, step, (0, 1)) + fresh * rng.normal(
            size=shape[1:]
        )
        frames.append(cv2.GaussianBlur(state, (0, 0), grain[1], sigmaY=grain[0]))
    return (np.array(frames) - np.mean(frames)) / np.std(frames)


@pytest.fixture(scope="session")
def compose():
    """Make uint8 frames in which label k shows texture k; texture 0 is the slowest."""
    textures = [
        ((0, 0), (1.2, 1.2)),
        ((0, 1), (1, 2.5)),
        ((2, 0), (3, 1.5)),
        ((-2, -2), (1.8, 1.8)),
    ]

    def make(labels, count=10, seed=0):
        rng = np.random.default_rng(seed)
        shape = labels.shape if labels.ndim == 3 else (count, *labels.shape)
        layers = [flowing(rng, shape, *texture) for texture in textures]
        frames = np.choose(np.broadcast_to(labels, shape), layers)
        return np.clip(128 + 30 * frames, 0, 255).astype(np.uint8)

    return make


@pytest.fixture(scope="session")
def disc():
    rows, columns = np.indices((72, 96))
    return (np.hypot(rows - 34, columns - 56) < 24).astype(int)
