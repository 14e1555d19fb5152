"""Segmentation of a clip into motion textures: start, then fit and cut in turn."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_choice
from mtlab.numerics.threads import serial_blas
from mtlab.texture.canvas import Canvas, check_n_classes
from mtlab.texture.default.method import DefaultMethod
from mtlab.texture.field.model import MixedStateModel
from mtlab.texture.frames.steadying import CameraMotion
from mtlab.texture.labels import calm_first, confidence
from mtlab.texture.method import TextureMethod, fit_and_cut
from mtlab.texture.paper.method import PaperMethod
from mtlab.texture.prepared import PreparedClip, prepare_clip

METHODS = {"default": DefaultMethod(), "paper": PaperMethod()}


class OnGrid(NamedTuple):
    """The pictures of a `Segmentation` on the working grid, which leaves out black bars."""

    start: np.ndarray
    rounds: tuple[np.ndarray, ...]
    evidence: np.ndarray
    confidence: np.ndarray
    motion: np.ndarray


@dataclass(frozen=True)
class Segmentation:
    """The motion textures of a clip. H × W is the frames' size, and pixels are the first frame's.

    Attributes
    ----------
    labels : (H, W) int16
        0 to K − 1, from the class with the least motion to that with the most. Scribbled classes
        keep their own label. Left-out pixels are −1.
    confidence : (H, W) float32
        From 0 to 1: how clearly the evidence around a pixel favours its label. It is low
        everywhere if another segmentation explains the clip nearly as well.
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
    stopped : {"settled", "round limit", "one class", "stuck"}
        "stuck" means that every cut removed a class, so the last labels are unrefined.
    camera : CameraMotion
        The camera's path and gain, as steadying found them.
    frame : (H, W) float32
        The first frame, in grey.
    motion : (H, W) float32
        One motion map as the models see it: asinh(x / median speed).
    fitted_maps, fitted_labels : (1 or 2, h, w) float32 and (h, w) int16
        That map, after the one before it, and the labels, at the reduced size of the fit.
    zero_shares : tuple of float
        Each class's share of exact zeros.
    grid : OnGrid
        The pictures before they are enlarged, which is done when they are first asked for.
    """

    labels: np.ndarray
    n_classes: int
    energies: tuple[float, ...]
    stopped: str
    camera: CameraMotion
    frame: np.ndarray
    fitted_maps: np.ndarray
    fitted_labels: np.ndarray
    zero_shares: tuple[float, ...]
    grid: OnGrid
    _canvas: Canvas = field(repr=False)
    _fits: tuple[Callable[[], MixedStateModel] | MixedStateModel, ...] = field(repr=False)

    @cached_property
    def models(self) -> tuple[MixedStateModel, ...]:
        return tuple(fit if isinstance(fit, MixedStateModel) else fit() for fit in self._fits)

    @cached_property
    def confidence(self) -> np.ndarray:
        return self._canvas.confidence(self.grid.confidence)

    @cached_property
    def start(self) -> np.ndarray:
        return self._canvas.labels(self.grid.start)

    @cached_property
    def rounds(self) -> tuple[np.ndarray, ...]:
        return tuple(map(self._canvas.labels, self.grid.rounds))

    @cached_property
    def evidence(self) -> np.ndarray:
        return np.array([self._canvas.grid.enlarge(each) for each in self.grid.evidence])

    @cached_property
    def motion(self) -> np.ndarray:
        return self._canvas.grid.enlarge(self.grid.motion, smooth=False, extend=False)


@serial_blas()
def segment_textures(
    frames: Iterable[ArrayLike] | PreparedClip,
    n_classes: int | str = 2,
    *,
    method: str | TextureMethod = "default",
    smoothness: float = 1.0,
    block_size: int | None = None,
    scribbles: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    features: ArrayLike | None = None,
    steady: bool = True,
    window: int = 3,
    noise_floor: float | None = None,
    dead_zone: float | None = None,
    reduction: int | None = None,
) -> Segmentation:
    """Divide the picture into regions that move differently. Nothing in this is random.

    Parameters
    ----------
    frames : array_like, (T, H, W[, C]), a stream of frames, or a PreparedClip
        At least two, with any number of channels. A stream is read once, in bounded memory.
    n_classes : int or "auto"
        From 1 to 16. "auto" finds 1 to 8, and needs the default method.
    method : "default", "paper" or TextureMethod
        `DefaultMethod` and `PaperMethod` take other settings, or write your own.
    smoothness : float
        A factor on γ of eq. 31. Raising it shortens the boundaries.
    block_size : int, optional
        The side of the start's blocks or cells, in pixels. Lower it to find smaller regions.
    scribbles : array_like, (H, W), optional
        0 where unmarked; k gives the pixel label k − 1, and so fixes what that class is.
    mask : array_like, (H, W), optional
        True for pixels to leave out. They get label −1.
    features : array_like, (H, W[, C]) or (T, H, W[, C]), optional
        Your own channels, such as depth or temperature, in any units. They count beside motion.
    steady : bool
        Take out the camera's motion and changes of light, if the clip has any.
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
    count, solver = check_n_classes(n_classes), method_named(method)
    clip = _prepared(
        frames,
        mask=mask,
        features=features,
        steady=steady,
        window=window,
        noise_floor=noise_floor,
        dead_zone=dead_zone,
        reduction=reduction,
    )
    data = clip.data(solver)
    canvas = Canvas.scribbled(clip.reader, scribbles, count)
    problem = canvas.problem(data, count, block_size, smoothness)
    start, rounds, energies, terms, stopped = fit_and_cut(solver, problem)
    labels = rounds[-1]
    few = data.few_bursts
    order = calm_first(labels, data, problem.marks)
    rename = np.argsort(order).astype(np.int16)
    regions = [labels == k for k in order]
    certainty = confidence(terms.evidence, labels, data.trusted) * solver.agreement(problem, labels)
    zeros = np.mean(few.x == 0, 0)
    return Segmentation(
        labels=canvas.labels(rename[labels]),
        n_classes=len(order),
        energies=tuple(energies),
        stopped=stopped,
        camera=clip.camera,
        frame=clip.reader.frame.copy(),
        fitted_maps=few.compressed[0].copy(),
        fitted_labels=np.where(data.trusted, rename[labels], np.int16(-1)),
        zero_shares=tuple(float(zeros[region].mean()) for region in regions),
        grid=OnGrid(
            start=rename[start],
            rounds=tuple(rename[each] for each in rounds),
            evidence=np.asarray(terms.evidence, np.float32)[order],
            confidence=certainty.astype(np.float32),
            motion=few.x[0].copy(),
        ),
        _canvas=canvas,
        _fits=tuple(
            terms.models[k] if terms.models else partial(few.fit_field, region)
            for k, region in zip(order, regions, strict=True)
        ),
    )


def _prepared(frames: Iterable[ArrayLike] | PreparedClip, **options: Any) -> PreparedClip:
    if not isinstance(frames, PreparedClip):
        return prepare_clip(frames, **options)
    for name, default in (prepare_clip.__kwdefaults__ or {}).items():
        if not np.array_equal(options[name], default):
            raise InputError(f"the clip is prepared already: give {name} to prepare_clip")
    return frames


def method_named(method: str | TextureMethod) -> TextureMethod:
    """``method`` itself, or the built-in one of that name."""
    if isinstance(method, TextureMethod):
        return method
    if not isinstance(method, str):
        raise InputError("method must be a name, or an instance of a subclass of TextureMethod")
    return METHODS[check_choice(method, METHODS, "method")]
