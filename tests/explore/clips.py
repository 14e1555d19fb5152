"""Generated clips with known answers, and small helpers, for the tests and the benchmark."""

import sys
from pathlib import Path

import cv2
import numpy as np

import mtlab

COLOURS = {1: (220, 60, 40), 2: (40, 90, 230)}


def count_calls(monkeypatch, module, name):
    module, calls = sys.modules[f"mtlab.explore.{module}"], []
    function = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: calls.append(k) or function(*a, **k))
    return calls


def labels_in(folder):
    files = sorted(Path(folder).glob("[ml]*s/*.png"))  # masks/ or labels/
    if not files:
        return mtlab.read_mask(Path(folder, "labels.png"))
    return np.array([mtlab.read_mask(file) for file in files])


def _texture(rng, shape, grain):
    noise = cv2.GaussianBlur(rng.standard_normal(shape, np.float32), (0, 0), grain)
    return (128 + 45 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def two_textures(count, shape):
    """A pattern that shimmers slowly in the left half, and quickly in the right."""
    rng = np.random.default_rng(0)
    waves = [_texture(rng, shape, max(shape[1] / 200, 1.5)) - np.float32(128) for _ in range(2)]
    speed = np.where(np.arange(shape[1]) < shape[1] // 2, 0.12, 0.9).astype(np.float32)
    for t in range(count):
        frame = 128 + waves[0] * np.cos(speed * t) + waves[1] * np.sin(speed * t)
        yield frame.clip(0, 255).astype(np.uint8)


def disc_centre(label, t):
    """Where a disc is in a frame, as (x, y) shares of the picture."""
    return 0.5 + (0.3 if label == 2 else -0.3) * np.cos(t / 40), 0.73 if label == 2 else 0.27


def disc_labels(t, shape):
    labels = np.zeros(shape, np.uint8)
    for label in COLOURS:
        centre = np.rint(np.multiply(disc_centre(label, t), shape[::-1])).astype(int)
        cv2.circle(labels, centre.tolist(), shape[0] // 8, label, cv2.FILLED)
    return labels


def two_discs(count, shape):
    """A red and a blue disc that swing across a still, grey texture."""
    ground = np.dstack([_texture(np.random.default_rng(0), shape, 4) // 2 + 64] * 3)
    for t in range(count):
        frame, labels = ground.copy(), disc_labels(t, shape)
        for label, colour in COLOURS.items():
            frame[labels == label] = colour
        yield frame


def disc_outline(label, t, shape, scale=1.0):
    """A stroke round a disc, as (x, y) shares of the picture."""
    turns = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    reach = scale * shape[0] / 8 / np.array(shape[::-1])
    return (
        disc_centre(label, t) + reach * np.column_stack([np.cos(turns), np.sin(turns)])
    ).tolist()
