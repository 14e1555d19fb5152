"""Figures of contours that find and track an object."""

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from mtlab.numerics.checks import InputError
from mtlab.plot import marks
from mtlab.plot.sheet import COLOURS, GREY, Sheet, styled
from mtlab.scenes import Scene, add_noise

if TYPE_CHECKING:
    from mtlab.contour.matching import Match

Matches = Mapping[Scene, Sequence[Mapping[str, "Match"]]]
Cell = tuple[str, np.ndarray, str, str]  # a title, a mask, its colour and a note

_FORCES = {
    "competition": r"competition: $\ln\,p_f/p_b$",
    "similarity": r"similarity: $\ln\,p_m/p_f$",
    "dissimilarity": r"dissimilarity: $\ln\,p_m/p_b$",
    "combined": "combined: the sum",
}
_TRACKERS = {"paper": "the paper's level set, in our own loop", "default": "default method"}
_STAGES = (0.25, 0.65)  # shares of the way from the start to the result


@styled()
def evolution_figure(results: Matches) -> Sheet:
    """A row for each start: the start, two stages of the first method, and each method's result.

    Parameters
    ----------
    results : dict
        For each scene, a list with an entry for each start: the result of `mtlab.match_region` by
        the method's name.
    """
    return _match_sheet(results, _evolution_cells)


@styled()
def forces_figure(results: Matches) -> Sheet:
    """A row for each start: the start, and where each force takes it.

    Under a scene with truth, charts show the first start's true and false positives by round.

    Parameters
    ----------
    results : dict
        For each scene, a list with an entry for each start: the result of `mtlab.match_region` by
        its ``terms``.
    """
    return _match_sheet(results, _force_cells, _draw_error_charts)


@styled()
def tracking_figure(
    results: Mapping[Scene, Mapping[float, Mapping[str, np.ndarray]]], *, seed: int = 0
) -> Sheet:
    """Frames across and noise levels down, the methods side by side, then IoU against noise.

    Parameters
    ----------
    results : dict
        For each scene and each noise level, the (T, H, W) masks by the method's name. The charts
        are of the first scene: against its truth, or else against the track at its lowest noise.
    seed : int
        The one that `add_noise` was given, so that the frames show the noise that was met.
    """
    sheet = Sheet()
    for place, (scene, by_noise) in enumerate(results.items()):
        if not by_noise:
            raise InputError("there is no noise level to show: give at least one")
        sheet.heading(scene.title)
        last = len(scene.frames) - 1
        shown = np.unique(np.rint(np.array([1, 2, 3]) * last / 3).astype(int))
        for index, (sigma, by_method) in enumerate(by_noise.items()):
            frames = add_noise(scene.frames, sigma, seed=seed)
            cells = [(method, time) for method in by_method for time in shown]
            panels = sheet.picture_row(len(cells), frames.shape[1:], titled=not index, indent=0.15)
            marks.draw_row_label(panels[0], f"σ = {sigma:g}")
            for axes, (method, time) in zip(panels, cells, strict=True):
                marks.draw_picture(axes, frames[time], "" if index else f"{method}, frame {time}")
                mask = by_method[method][time]
                marks.draw_outline(axes, mask, marks.method_colour(method, by_method))
                marks.draw_note(axes, "" if mask.any() else "lost")
        if not place:
            _draw_track_charts(sheet, scene, by_noise)
    return sheet


def _match_sheet(
    results: Matches,
    cells_of: Callable[[Scene, Mapping[str, "Match"]], list[Cell]],
    charts: Callable[[Sheet, Scene, Mapping[str, "Match"]], None] | None = None,
) -> Sheet:
    sheet = Sheet()
    for scene, starts in results.items():
        if not starts:
            raise InputError("there is no start to show: give at least one angle")
        sheet.heading(scene.title)
        image = scene.frames[0]
        for index, matches in enumerate(starts):
            cells = [("start", next(iter(matches.values())).history[0], "white", "")]
            cells += cells_of(scene, matches)
            panels = sheet.picture_row(len(cells), image.shape, titled=not index)
            for axes, (title, mask, colour, note) in zip(panels, cells, strict=True):
                marks.draw_picture(axes, marks.spotlit(image, mask))
                axes.set_title("" if index else title, parse_math=title in _FORCES.values())
                marks.draw_outline(axes, mask, colour)
                marks.draw_note(axes, note if mask.any() else "vanished")
        if charts and scene.follows_object:
            charts(sheet, scene, starts[0])
    return sheet


def _evolution_cells(scene: Scene, by_method: Mapping[str, "Match"]) -> list[Cell]:
    leader, history = next((method, match.history) for method, match in by_method.items())
    colour = marks.method_colour(leader, by_method)
    cells = [(f"{leader}, on the way", history[k], colour, f"round {k}") for k in _stages(history)]
    for method, match in by_method.items():
        notes = [f"round {len(match.history) - 1}", marks.score_text(scene.score(match.mask))]
        title, colour = (
            marks.METHOD_TITLES.get(method, method),
            marks.method_colour(method, by_method),
        )
        cells.append((title, match.mask, colour, ", ".join(filter(None, notes))))
    return cells


def _force_cells(scene: Scene, by_terms: Mapping[str, "Match"]) -> list[Cell]:
    masks = {_FORCES.get(terms, terms): match.mask for terms, match in by_terms.items()}
    return [(t, mask, COLOURS[0], marks.score_text(scene.score(mask))) for t, mask in masks.items()]


def _draw_error_charts(sheet: Sheet, scene: Scene, by_terms: Mapping[str, "Match"]) -> None:
    true_chart, false_chart = sheet.chart_row(2, height=0.95)
    for (terms, match), dashes in zip(by_terms.items(), cycle([":", "-.", "--", "-"])):
        for axes, shares in zip(
            (true_chart, false_chart), scene.positives(match.history), strict=True
        ):
            axes.plot(shares, dashes, label=terms, marker="o", markevery=[-1])
    true_chart.set(title="true positives", ylim=(-0.04, 1.06))
    false_chart.set_yscale("symlog", linthresh=0.01, linscale=0.5)
    false_chart.set(title="false positives (log scale above 1%)", ylim=(-0.002, None))
    true_chart.legend(loc="lower right", ncols=2, columnspacing=1, borderaxespad=0.8)
    # In tens, so that a round more or less on another processor leaves the axis as it is.
    last = 10 * -(-max(len(match.history) for match in by_terms.values()) // 10)
    for axes in (true_chart, false_chart):
        axes.set(xlim=(-0.02 * last, last), xlabel="round", ylabel="of the object")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _stages(history: Sequence[np.ndarray]) -> list[int]:
    """The rounds at which the contour has come `_STAGES` of its way."""
    result = history[-1]
    left = np.array([np.count_nonzero(mask != result) for mask in history])
    return [int(np.argmax(left <= (1 - share) * left[0])) for share in _STAGES]


def _draw_track_charts(
    sheet: Sheet, scene: Scene, by_noise: Mapping[float, Mapping[str, np.ndarray]]
) -> None:
    against_noise, against_time = sheet.chart_row(2, height=1.05)
    ious, levels = scene.track_ious(by_noise), sorted(by_noise)
    methods = list(ious[levels[0]])
    for method, marker in zip(methods, cycle(marks.MARKERS)):
        pen: dict[str, Any] = {"color": marks.method_colour(method, methods), "marker": marker}
        means = [ious[sigma][method][1:].mean() for sigma in levels]
        against_noise.plot(levels, means, label=_TRACKERS.get(method, method), **pen)
        against_time.plot(ious[levels[-1]][method], **pen, markersize=2)
    reference = "the truth" if scene.follows_object else f"the track at σ = {levels[0]:g}"
    against_noise.set(title=f"mean IoU with {reference}", xlabel="noise σ, of 255", xticks=levels)
    against_noise.legend(loc="lower left")
    against_time.set(title=f"IoU at σ = {levels[-1]:g}", xlabel="frame")
    against_time.xaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (against_noise, against_time):
        axes.set(ylim=(0, 1.06), ylabel="IoU")
        axes.grid(axis="y", color=GREY, alpha=0.2, linewidth=0.4)
