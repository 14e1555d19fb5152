"""The plot of a sweep's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mtlab.plot.sheet import WIDTH, Sheet, styled


@styled()
def plot_scores(table: pd.DataFrame, axes: Sequence[str], score: str) -> Sheet:
    """The mean ``score`` against one column as a line, or against two as a map."""
    figure = Sheet()
    figure.set(size_inches=(WIDTH, 3.6), layout_engine="constrained")
    plot = figure.add_subplot()
    # Settings keep the order of the grid, and may be of any type.
    groups = [pd.Categorical(texts := table[name].map(str), texts.unique()) for name in axes]
    means = table[score].astype(float).groupby(groups, observed=False).mean()
    count, some = len(table) // len(means), "up to " * bool(table[score].isna().any())
    meaning = _text(score) + (f", mean of {some}{count} runs" if count > 1 else "")
    if len(axes) == 1:
        plot.plot(groups[0].codes, table[score].astype(float), ".", color="0.7")
        plot.plot(means.to_numpy(), "o-")
        plot.set_ylabel(meaning)
    else:
        cells = means.to_numpy().reshape(len(groups[0].categories), -1).T
        image = plot.imshow(cells, cmap="cividis", origin="lower", aspect="auto")
        figure.colorbar(image, label=meaning)
        _write_values(plot, cells, image.norm)
    for name, group, axis in zip(axes, groups, (plot.xaxis, plot.yaxis), strict=False):
        step = len(group.categories) // 16 + 1
        labels = [_text(label) for label in group.categories[::step]]
        axis.set_ticks(range(0, len(group.categories), step), labels)
        axis.set_label_text(_text(name))
    if sum(len(label.get_text()) + 2 for label in plot.get_xticklabels()) > 90:
        plot.tick_params(axis="x", labelrotation=90)
    return figure


def _write_values(plot: Any, cells: np.ndarray, shade: Any) -> None:
    if max(cells.shape) > 12:
        return
    for (row, column), value in np.ndenumerate(cells):
        known = np.isfinite(value)
        colour = "white" if known and shade(value) < 0.55 else "black"
        plot.text(
            column, row, f"{value:.3g}" if known else "none", color=colour, ha="center", va="center"
        )


def _text(label: str) -> str:
    """A label of bounded length; a path's end says most."""
    return label if len(label) <= 30 else f"…{label[-29:]}"
