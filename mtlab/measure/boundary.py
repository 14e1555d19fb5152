"""The boundary F-measure of the DAVIS benchmark (Perazzi et al., 2016)."""

import math

import numpy as np

TOLERANCE = 0.008  # of the picture's diagonal


def boundary_f(found: np.ndarray, true: np.ndarray, shape: tuple[int, ...]) -> float:
    """The harmonic mean of the shares of each outline that lie near the other.

    The two boolean regions may be cut from pictures of ``shape``, with a margin of one pixel.
    """
    radius = math.ceil(TOLERANCE * math.hypot(*shape))
    outlines = _packed([_outline(found), _outline(true)], radius)
    lengths = np.bitwise_count(outlines).sum(axis=(1, 2))
    if not lengths.all():
        return float(not lengths.any())
    near = np.bitwise_count(outlines & _dilated(outlines, radius)[::-1]).sum(axis=(1, 2))
    precision, recall = (near / lengths).tolist()
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def _outline(region: np.ndarray) -> np.ndarray:
    """The pixels that differ from the one right of, below or diagonally below them."""
    flat, width = region.ravel(), max(region.shape[1], 1)
    down, edge = np.zeros((2, flat.size), bool)
    np.not_equal(flat[:-width], flat[width:], out=down[:-width])
    edge[:-1] = (flat[:-1] != flat[1:]) | down[1:]
    edge[width - 1 :: width] = False  # the last column has nothing to its right
    return (edge | down).reshape(region.shape)


def _packed(masks: list[np.ndarray], margin: int) -> np.ndarray:
    """Masks with 64 pixels to a word, and a blank ``margin`` at their right and below."""
    height, width = masks[0].shape
    packed = np.zeros((len(masks), height + margin, (width + margin + 63) // 64 * 8), np.uint8)
    for target, mask in zip(packed, masks, strict=True):
        target[:height, : (width + 7) // 8] = np.packbits(mask, axis=1, bitorder="little")
    return packed.view("<u8")


def _dilated(packed: np.ndarray, radius: int) -> np.ndarray:
    """`_packed` masks dilated by a disc, many times quicker than OpenCV dilates bytes.

    For each row of the disc, from the shortest, the masks are widened to its length and added at
    its height. What spills over the end of a row or of a mask falls into the margin.
    """
    widened, pitch, width = packed.ravel(), packed.shape[2], 0
    dilated = np.zeros_like(widened)
    for down in range(radius, -1, -1):
        while step := min(math.isqrt(radius**2 - down**2) - width, width + 1, 63):
            wider = widened | widened << step | widened >> step
            wider[1:] |= widened[:-1] >> (64 - step)
            wider[:-1] |= widened[1:] << (64 - step)
            widened, width = wider, width + step
        rest = len(widened) - down * pitch
        dilated[-rest:] |= widened[:rest]
        dilated[:rest] |= widened[-rest:]
    return dilated.reshape(packed.shape)
