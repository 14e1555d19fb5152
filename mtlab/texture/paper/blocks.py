"""The paper's start (section 6.1): blocks clustered by the divergence of their marginals."""

import numpy as np

from mtlab.texture.field.marginal import Marginal
from mtlab.texture.labels import squares


def cluster_blocks(
    motion: np.ndarray, used: np.ndarray, marks: np.ndarray, n_classes: int, side: int
) -> np.ndarray:
    """Label an (H, W) map block by block, from its ``used`` pixels, agreeing with ``marks`` ≥ 0.

    The paper names no clustering. This is k-means under eq. 33, started from equal shares of the
    blocks in order of their speed and of their share of zeros; the tighter result is kept.
    """
    block_of, x = squares(motion.shape, side), motion.astype(float) * used
    sums = np.array([np.bincount(block_of.ravel(), t.ravel()) for t in (used, x != 0, x, x * x)])
    typical = sums[3].sum() / sums[1].sum() if sums[1].any() else 1.0
    blocks = Marginal.from_sums(sums, typical)
    marked, classes = block_of[marks >= 0], marks[marks >= 0]
    results = []
    for key in (blocks.sd, blocks.p_zero):
        order = np.argsort(key, kind="stable")
        labels = np.empty(len(key), int)
        labels[order] = (np.cumsum(sums[0, order]) - 1).clip(0) * n_classes // used.sum()
        labels[np.isin(labels, classes)] = n_classes  # scribbled classes start from their scribbles
        for _ in range(20):
            labels[marked] = classes
            pooled = sums @ np.eye(n_classes + 1)[labels, :n_classes]
            distances = Marginal.from_sums(pooled[..., None], typical).divergence(blocks)
            labels = distances.argmin(0)
        results.append((distances.min(0) @ sums[0], labels))
    best = min(results, key=lambda result: result[0])[1]
    return np.where(marks >= 0, marks, best[block_of]).astype(np.int16)
