"""Further composites of real textures, with other layouts, sizes and lengths."""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

SIZES = [(12, 96, 120), (6, 120, 120), (24, 128, 100), (12, 176, 192), (30, 72, 80)]
KINDS = [
    "one",
    "two",
    "three",
    "four",
    "twin",
    "moving",
    "soft",
    "still",
    "pair",
    "growing",
    "swaying",
]


def layout(rng: np.random.Generator, count: int, shape: tuple[int, int]) -> np.ndarray:
    """Regions of at least a tenth of the picture: warped cells, bands, boxes or discs."""
    grid = np.indices(shape) / np.reshape(shape, (2, 1, 1))
    style = rng.integers(4)
    while True:
        warp = [cv2.resize(rng.normal(0, 0.05, (4, 4)), shape[::-1], None, 0, 0, 2) for _ in "yx"]
        centres = rng.uniform(0.15, 0.85, (count, 2, 1, 1))
        if style == 0:
            labels = ((grid + warp - centres) ** 2).sum(1).argmin(0)
        elif style == 1:
            across = np.tensordot(rng.normal(size=2), grid + warp, 1)
            labels = np.digitize(across, np.quantile(across, np.arange(1, count) / count))
        else:
            labels = np.zeros(shape, int)
            for k in range(1, count):
                offsets = (grid - centres[k]) / rng.uniform(0.18, 0.36, (2, 1, 1))
                labels[np.linalg.norm(offsets, np.inf if style == 2 else 2, 0) < 1] = k
        if np.bincount(labels.ravel(), minlength=count).min() > labels.size / 10:
            return labels


def cut_out(rng: np.random.Generator, clip: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """A random part of ``clip``, perhaps mirrored, at a set mean and contrast."""
    corner = rng.integers(np.subtract(clip.shape, size) + 1)
    part = clip[tuple(slice(at, at + n) for at, n in zip(corner, size, strict=True))]
    part = part[..., :: rng.choice([-1, 1])].astype(np.float32)
    return 128 + 32 * (part - part.mean()) / part.std()


def compose(textures: list[np.ndarray], kind: str, index: int) -> tuple[np.ndarray, np.ndarray]:
    """Frames and labels of one composite.

    Besides the kinds of the evaluation set, "soft" blends two textures over about four pixels,
    "still" blends one into a frozen frame of another under sensor noise, "pair" has two frames of
    two textures, and "one" has one texture. In "growing" the region spreads by up to a pixel a
    frame, and in "swaying" it swings to and fro.
    """
    rng = np.random.default_rng([KINDS.index(kind), index])
    count = {"one": 1, "three": 3, "four": 4}.get(kind, 2)
    size = SIZES[index % len(SIZES)]
    size = ({"pair": 2, "twin": min(size[0], 14)}.get(kind, size[0]), *size[1:])
    needed = (size[0] * (2 if kind == "twin" else 1), *size[1:])
    large = [clip for clip in textures if all(np.greater_equal(clip.shape, needed))]
    clips = [large[i] for i in rng.permutation(len(large))[:count]]
    if kind == "twin":
        clips[1] = clips[0][::2]
    if kind == "still":
        clips[0] = np.broadcast_to(clips[0][0], clips[0].shape)
    labels = layout(rng, count, size[1:])
    if kind == "growing":
        inside, outside = (distance_transform_edt(labels == k) for k in (1, 0))
        reach = np.linspace(-0.5, 0.5, size[0]) * min(size[0], inside.max(), outside.max())
        labels = (outside - inside < reach[:, None, None]).astype(int)
    if kind in ("moving", "swaying"):
        steady, swinging = np.linspace(-0.5, 0.5, size[0]), np.sin(np.arange(size[0]) / 2.5) / 2
        drift = np.outer(steady if kind == "moving" else swinging, rng.normal(0, 10, 2))
        rows, columns = (np.arange(side) for side in size[1:])
        labels = np.stack(
            [
                labels[
                    np.ix_(np.clip(rows + dy, 0, rows[-1]), np.clip(columns + dx, 0, columns[-1]))
                ]
                for dy, dx in np.rint(drift).astype(int)
            ]
        )
    frames = rng.normal(0, 1.5 * (kind == "still"), size)
    for k, clip in enumerate(clips):
        share = (labels == k).astype(np.float32)
        frames += cut_out(rng, clip, size) * (
            cv2.GaussianBlur(share, (0, 0), 1.5) if kind in ("soft", "still") else share
        )
    return np.clip(np.rint(frames), 0, 255).astype(np.uint8), labels
