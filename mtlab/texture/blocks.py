"""The paper's start (section 6.1): blocks clustered by the divergence of their marginals."""

import numpy as np

from mtlab.texture.marginal import Marginal


def cluster_blocks(x: np.ndarray, used: np.ndarray, n_classes: int, block_size: int) -> np.ndarray:
    """Label the (H, W) map ``x`` block by block, from its ``used`` pixels.

    The paper names no clustering. This is k-means under eq. 33, started from equal shares of the
    blocks in order of their speed and of their share of zeros; the tighter result is kept.
    """
    rows, columns = (np.arange(side) * max(side // block_size, 1) // side for side in x.shape)
    block_of = rows[:, None] * (columns[-1] + 1) + columns
    terms = (used, used & (x != 0), x * used, x * x * used)
    sums = np.array([np.bincount(block_of.ravel(), term.ravel()) for term in terms])
    typical = sums[3].sum() / sums[1].sum() if sums[1].any() else 1.0
    blocks = Marginal.from_sums(sums, typical)
    results = []
    for key in (blocks.sd, blocks.p_zero):
        order = np.argsort(key, kind="stable")
        labels = np.empty(len(key), int)
        labels[order] = np.minimum(
            n_classes * np.cumsum(sums[0, order]) // used.sum(), n_classes - 1
        )
        for _ in range(20):
            pooled = sums @ np.eye(n_classes)[labels]
            distances = Marginal.from_sums(pooled[..., None], typical).divergence(blocks)
            labels = distances.argmin(0)
        results.append((distances.min(0) @ sums[0], labels))
    return min(results, key=lambda result: result[0])[1][block_of].astype(np.int16)
