"""Figures of texture segmentations, and their diagnostics."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, PercentFormatter
from numpy.typing import ArrayLike

from mtlab.numerics.checks import InputError, check_image, check_mask
from mtlab.plot import marks
from mtlab.plot.pictures import LABEL_COLOURS, as_rgb, motion_limit, motion_picture
from mtlab.plot.sheet import COLOURS, GREY, Sheet, styled

if TYPE_CHECKING:
    from mtlab.scenes import Scene
    from mtlab.texture import CameraMotion, MixedStateModel, Segmentation

_HISTOGRAM_SITES = 2000


@styled()
def texture_figure(
    results: Mapping["Scene", Mapping[str, "Segmentation"]], motions: Mapping["Scene", np.ndarray]
) -> Sheet:
    """A row for each scene: a frame, its motion map, and each method's segmentation.

    Parameters
    ----------
    results : dict
        For each scene, the result of `mtlab.segment_textures` by the method's name.
    motions : dict
        For each scene, one map of `mtlab.motion_maps`.
    """
    sheet = Sheet()
    for scene, by_method in results.items():
        frame, motion = scene.frames[0], motions[scene]
        sheet.heading(scene.title)
        first, second, *rest = sheet.picture_row(2 + len(by_method), frame.shape)
        marks.draw_picture(first, frame, "frame")
        if scene.truth is not None and scene.truth.ndim == 2:
            marks.draw_outline(first, scene.truth, dashed=True)
            marks.draw_note(first, "dashed: truth")
        marks.draw_picture(second, motion_picture(motion), "motion map")
        for axes, (method, result) in zip(rest, by_method.items(), strict=True):
            _draw_classes(axes, frame, result.labels, marks.METHOD_TITLES.get(method, method))
            marks.draw_note(axes, marks.score_text(scene.score(result.labels)))
        _draw_motion_scale(sheet.strip(0.24), 2 + len(by_method), motion_limit(motion))
    return sheet


@styled()
def diagnostics(result: "Segmentation") -> Sheet:
    """Check a segmentation.

    It shows each class's zeros and motion against its model, the cost by round,
    and the camera's motion and gain.

    The model's curves average each pixel's distribution given its neighbours (eq. 17), which is
    what the fit matches to the data.

    Parameters
    ----------
    result : Segmentation
    """
    sheet = Sheet()
    zeros, histogram, energy = sheet.chart_row(3)
    maps, labels = result.fitted_maps, result.fitted_labels
    for label in np.unique(labels[labels >= 0]):
        region, colour = labels == label, _class_colour(label)
        seen, fitted = _draw_histogram(histogram, maps, region, result.models[label], colour)
        zeros.bar(label, seen, 0.6, color=colour, alpha=0.6)
        zeros.hlines(fitted, label - 0.38, label + 0.38, color=colour)
    zeros.set(title="exact zeros (line: model)", xlabel="class", ylim=(0, 1.02))
    zeros.yaxis.set_major_formatter(PercentFormatter(1))
    histogram.set(
        title="moving pixels (line: model)", xlabel="motion, compressed by asinh", ylabel="density"
    )
    rounds = np.arange(len(result.energies))
    costs = np.divide(result.energies, labels.size)
    energy.plot(rounds, costs, "o-", color=GREY)
    energy.set_ylim(costs.min() - 0.01, costs.max() + 0.01)  # a trifling change must look flat
    energy.set(title=f"cost a pixel ({result.stopped})", xlabel="round")
    for axes in (zeros, energy):
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _draw_camera(sheet, result.camera)
    return sheet


@styled()
def motion_histogram(
    motion: ArrayLike, model: "MixedStateModel | None" = None, mask: ArrayLike | None = None
) -> Sheet:
    """The two parts of a motion map's distribution: its exact zeros, and all the other values.

    Parameters
    ----------
    motion : array_like, (H, W)
    model : MixedStateModel, optional
        Drawn as lines: the mean of each pixel's distribution given its neighbours.
    mask : array_like, (H, W), optional
        The pixels to count.
    """
    speeds = check_image(motion, "the motion map")
    region = np.ones(speeds.shape, bool) if mask is None else check_mask(mask, speeds.shape) != 0
    if speeds.ndim != 2 or not region.any():
        raise InputError("a histogram needs one motion map, and a mask that is not empty")
    sheet = Sheet()
    states, values = sheet.chart_row(2)
    seen, fitted = _draw_histogram(values, speeds[None], region, model, COLOURS[6])
    bars = states.bar(["exactly 0", "moving"], [seen, 1 - seen], 0.6, color=[GREY, COLOURS[6]])
    states.bar_label(bars, fmt="{:.0%}", padding=2)
    if model is not None:
        states.hlines([fitted, 1 - fitted], [-0.4, 0.6], [0.4, 1.4], color="black")
    suffix = "" if model is None else " (line: model)"
    states.set(title="share of pixels" + suffix, ylim=(0, 1.12), yticks=[])
    values.set(title="the moving pixels" + suffix, xlabel="pixels per frame", ylabel="density")
    return sheet


def _draw_camera(sheet: Sheet, camera: "CameraMotion") -> None:
    """Chart the motion and the change of light that were taken out, or say that there were none."""
    moves, flickers = np.any(camera.path), np.any(camera.gain != 1)
    if not (moves or flickers):
        sheet.strip(0.16).text(
            0.5, 0.4, "no camera motion or change of light was taken out", ha="center", color=GREY
        )
        return
    path, gain = sheet.chart_row(2, height=0.9)
    path.plot(camera.path, label=["right", "down"])
    path.set(title="camera path" if moves else "still camera", ylabel="pixels")
    path.legend(ncols=2)
    gain.plot(camera.gain, color=GREY)
    gain.set(title="brightness" if flickers else "even light", ylabel="gain")
    for axes in (path, gain):
        axes.set_xlabel("frame")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _class_colour(label: int) -> str:
    return COLOURS[label % len(COLOURS)]


def _draw_classes(axes: Axes, frame: np.ndarray, labels: np.ndarray, title: str) -> None:
    """Tint each class on a grey copy of the frame, whose own colours would mislead."""
    grey = as_rgb(frame).mean(-1, keepdims=True)
    tints = np.take(LABEL_COLOURS, labels, axis=0, mode="wrap")
    picture = np.where(labels[..., None] >= 0, 0.65 * grey + 0.35 * tints, 0.85 * grey)
    marks.draw_picture(axes, picture.astype(np.uint8), title)
    for label in range(1, labels.max() + 1):
        marks.draw_outline(axes, labels == label)


def _draw_motion_scale(strip: Axes, count: int, limit: float) -> None:
    """A colour bar under the second of ``count`` panels."""
    bar = strip.inset_axes((1.14 / count, 0.72, 0.72 / count, 0.28))
    ramp = np.tile(np.arange(-60.0, 61), (2, 1))
    ramp[np.abs(ramp) < 2] = 0
    bar.imshow(motion_picture(ramp, 60), aspect="auto", extent=(-1, 1, 0, 1), interpolation="none")
    bar.set_xticks([-1, 0, 1], [f"−{limit:.2g}", "0 px/frame", f"+{limit:.2g}"])
    bar.tick_params(length=1.5, pad=1.5)
    bar.set_yticks([])
    bar.spines[:].set_visible(False)


def _draw_histogram(
    axes: Axes, maps: np.ndarray, region: np.ndarray, model: "MixedStateModel | None", colour: str
) -> tuple[float, float]:
    """Draw a region's moving values in the last map; give its zeros, as seen and as modelled."""
    values = maps[-1][region]
    moving = values[values != 0]
    edges = np.linspace(-1.6, 1.6, 49) * motion_limit(maps[-1])
    density = np.histogram(moving, edges)[0] / (max(len(moving), 1) * np.diff(edges))
    axes.stairs(density, edges, fill=True, color=colour, alpha=0.4)
    if model is None:
        return float(np.mean(values == 0)), np.nan
    p_zero, mean, variance = (part[-1][region] for part in model.conditionals(maps))
    if len(moving):
        some = np.random.default_rng(0).integers(len(values), size=_HISTOGRAM_SITES)
        x, weights = np.linspace(edges[0], edges[-1], 150), 1 - p_zero[some] + 1e-12
        bells = np.exp(-((x[:, None] - mean[some]) ** 2) / (2 * variance[some]))
        curve = np.average(bells / np.sqrt(2 * np.pi * variance[some]), 1, weights)
        axes.plot(x, curve, color=colour)
    return float(np.mean(values == 0)), float(p_zero.mean())
