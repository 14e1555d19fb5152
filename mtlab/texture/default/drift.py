"""The steady drift of boundaries, as when a region slides."""

import cv2
import numpy as np

_FASTEST = 4  # pixels of the grid a frame
_LONGEST_LAG = 6


def drift_offsets(seams: np.ndarray) -> np.ndarray:
    """The (B, 2) shifts, from the middle burst, at which the (B, 2, H, W) ``seams`` line up best.

    Seams that stand still are ignored. Where nothing drifts, lining up brings out nothing.
    """
    strong = np.square(seams.clip(0, 2))
    strong = (strong - strong.mean(0)).sum(1)
    size = [cv2.getOptimalDFTSize(side) for side in strong.shape[1:]]
    spectra = np.fft.rfft2(strong, size)
    speeds = np.stack(
        np.meshgrid(*[np.arange(-_FASTEST, _FASTEST + 0.1, 1 / _LONGEST_LAG)] * 2)
    ).reshape(2, -1)
    scores = np.zeros(speeds.shape[1])
    for lag in range(2, min(_LONGEST_LAG + 1, len(seams))):
        match = np.fft.irfft2((spectra[lag:] * spectra[:-lag].conj()).mean(0), size)
        rows, columns = np.rint(speeds * lag).astype(int)
        scores += match[rows % match.shape[0], columns % match.shape[1]]
    speed = speeds[:, scores.argmax()] * scores.any()
    return np.rint(np.outer(np.arange(len(seams)) - len(seams) // 2, speed)).astype(int)


def shifted(stack: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Move the pictures of each burst in (B, ..., H, W) by its offset, mirroring at the edges."""
    height, width = stack.shape[-2:]
    moved = np.empty(stack.shape, stack.dtype)
    for index in np.ndindex(stack.shape[:-2]):
        down, right = offsets[index[0]]
        move = np.array([[1, 0, right], [0, 1, down]], float)
        moved[index] = cv2.warpAffine(
            stack[index],
            move,
            (width, height),
            flags=cv2.INTER_NEAREST,
            borderMode=cv2.BORDER_REFLECT_101,
        )
    return moved
