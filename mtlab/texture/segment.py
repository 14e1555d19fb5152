"""Segmentation of a clip into motion textures: start, then fit and cut in turn."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import check_choice, check_real
from mtlab.numerics.threads import serial_blas
from mtlab.texture.default.method import DefaultMethod
from mtlab.texture.field.data import MotionData
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.field.motion import reader_settings
from mtlab.texture.frames.reader import FrameReader, spread_out
from mtlab.texture.labels import calm_first, confidence
from mtlab.texture.method import Problem, TextureMethod, fit_and_cut
from mtlab.texture.paper.method import PaperMethod
from mtlab.texture.scribbles import check_n_classes, read_marks

METHODS = {"default": DefaultMethod(), "paper": PaperMethod()}


@dataclass(frozen=True)
class Segmentation:
    """The motion textures of a clip. H × W is the frames' size.

    Attributes
    ----------
    labels : (H, W) int16
        0 to K − 1, from the class with the least motion to that with the most. Scribbled classes
        keep their own label. Left-out pixels are −1.
    confidence : (H, W) float32
        From 0 to 1: how clearly the evidence around a pixel favours its label.
    n_classes : int
        K. It is below the number asked for if the clip has too little motion to divide.
    models : tuple of MixedStateModel
        Each class's field, for ``fitted_maps``.
    start : (H, W) int16
        The labels before the first cut.
    evidence : (K, H, W) float32
        Each class's log-likelihood in the last round, on a relative scale.
    rounds : tuple of (H, W) int16
        The labels after each cut.
    energies : tuple of float
        The cost that the cuts minimise, at the start and after each. It can rise
        when the models are fitted again.
    stopped : {"settled", "round limit", "one class"}
    frame : (H, W) float32
        The first frame, in grey.
    motion : (H, W) float32
        One motion map as the models see it: asinh(x / median speed).
    fitted_maps, fitted_labels : (1 or 2, h, w) float32 and (h, w) int16
        That map, after the one before it, and the labels, at the reduced size of the fit.
    zero_shares : tuple of float
        Each class's share of exact zeros.
    """

    labels: np.ndarray
    confidence: np.ndarray
    n_classes: int
    models: tuple[MixedStateModel, ...]
    start: np.ndarray
    evidence: np.ndarray
    rounds: tuple[np.ndarray, ...]
    energies: tuple[float, ...]
    stopped: str
    frame: np.ndarray
    motion: np.ndarray
    fitted_maps: np.ndarray
    fitted_labels: np.ndarray
    zero_shares: tuple[float, ...]


@serial_blas()
def segment_textures(
    frames: Iterable[ArrayLike],
    n_classes: int | str = 2,
    *,
    method: str | TextureMethod = "default",
    smoothness: float = 1.0,
    block_size: int | None = None,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    reduction: int | None = None,
) -> Segmentation:
    """Divide the picture into regions that move differently. Nothing in this is random.

    Parameters
    ----------
    frames : array_like, (T, H, W[, C]), or a stream of frames
        At least two. A stream is read once, in bounded memory.
    n_classes : int or "auto"
        From 1 to 16. "auto" finds 1 to 8, and needs the default method.
    method : "default", "paper" or TextureMethod
        The default draws on frames from the whole clip; the paper's sees the first two.
    smoothness : float
        A factor on γ of eq. 31. Raising it shortens the boundaries.
    block_size : int, optional
        The side of the start's blocks or cells, in pixels. Lower it to find smaller regions.
    scribbles : array_like, (H, W), optional
        0 where unmarked; k gives the pixel label k − 1, and so fixes what that class is.
    mask : array_like, (H, W), optional
        True for pixels to leave out. They get label −1.
    window, noise_floor, dead_zone
        As for `motion_maps`.
    reduction : int, optional
        The factor by which frames are shrunk. By default 1 up to 256 × 256, and 4 at 720p.

    Returns
    -------
    Segmentation

    See Also
    --------
    track_textures : for boundaries that move.

    Examples
    --------
    >>> from mtlab import scenes
    >>> scene = scenes.load("ocean-steam")
    >>> result = segment_textures(scene.frames, "auto")
    >>> result.n_classes, result.labels.shape
    (2, (240, 320))
    """
    count = check_n_classes(n_classes)
    solver = method_named(method)
    smoothness = check_real(smoothness, "smoothness", 0, 1e6)
    reader = FrameReader(frames, mask, reduction)
    marks, grid_marks = read_marks(scribbles, reader, count)
    side = reader.block_side(block_size)
    settings = reader_settings(reader, window, noise_floor, dead_zone)
    bursts = (
        list(islice(reader.bursts(2), 1)) if solver.first_pair_only else spread_out(reader.bursts())
    )
    data = MotionData.measure(bursts, settings, reader.trusted)
    start, rounds, energies, terms, stopped = fit_and_cut(
        solver, Problem(data, count, grid_marks, side, smoothness)
    )
    labels = rounds[-1]
    order = calm_first(labels, data, grid_marks)
    rename = np.argsort(order).astype(np.int16)

    def at_full_size(on_grid: np.ndarray) -> np.ndarray:
        return reader.full_labels(rename[on_grid], marks)

    full_rounds = tuple(map(at_full_size, rounds))
    return Segmentation(
        labels=full_rounds[-1],
        confidence=reader.full_confidence(confidence(terms.evidence, labels, data.trusted), marks),
        n_classes=len(order),
        models=tuple(
            terms.models[k] if terms.models else data.fit_field(labels == k, 1500, 5e-3)
            for k in order
        ),
        start=at_full_size(start),
        evidence=np.array([reader.grid.enlarge(terms.evidence[k]) for k in order]),
        rounds=full_rounds,
        energies=tuple(energies),
        stopped=stopped,
        frame=reader.frame.copy(),
        motion=reader.grid.enlarge(data.x[0], smooth=False, extend=False),
        fitted_maps=data.compressed[0].copy(),
        fitted_labels=np.where(data.trusted, rename[labels], np.int16(-1)),
        zero_shares=tuple(float(np.mean(data.x[:, labels == k] == 0)) for k in order),
    )


def method_named(method: str | TextureMethod) -> TextureMethod:
    """``method`` itself, or the built-in one of that name."""
    return (
        method
        if isinstance(method, TextureMethod)
        else METHODS[check_choice(method, METHODS, "method")]
    )
