"""The plot of a sweep's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from mtlab.plot.sheet import WIDTH, Sheet, styled


@styled()
def plot_scores(table: pd.DataFrame, axes: Sequence[str], score: str) -> Sheet:
    """The mean ``score`` against one column, or against two as a map."""
    figure = Sheet()
    figure.set(size_inches=(WIDTH, 3.6), layout_engine="constrained")
    plot = figure.add_subplot()
    groups = [_grouped(table[name]) for name in axes]
    means = table[score].astype(float).groupby(groups, observed=False).mean()
    count, some = len(table) // len(means), "up to " * bool(table[score].isna().any())
    meaning = _text(score) + (f", mean of {some}{count} runs" if count > 1 else "")
    places = [np.arange(len(group.categories)) for group in groups]
    if len(axes) == 1:
        if numeric := _is_numeric(table[axes[0]]):
            places = [groups[0].categories.to_numpy(float)]
            plot.set_xscale("log" if 0 < 30 * places[0][0] < places[0][-1] else "linear")
            plot.minorticks_off()
        plot.plot(places[0][groups[0].codes], table[score].astype(float), ".", color="0.7")
        plot.plot(places[0], means.to_numpy(), "o-" if numeric else "o")
        plot.set_ylabel(meaning)
    else:
        cells = means.to_numpy().reshape(len(groups[0].categories), -1).T
        image = plot.imshow(cells, cmap="cividis", origin="lower", aspect="auto")
        figure.colorbar(image, label=meaning)
        _write_values(plot, cells, image.norm)
    for name, group, at, axis in zip(axes, groups, places, (plot.xaxis, plot.yaxis), strict=False):
        step = len(at) // 16 + 1
        axis.set_ticks(at[::step], [_text(label) for label in group.categories[::step]])
        axis.set_label_text(_text(name))
    if sum(len(label.get_text()) + 2 for label in plot.get_xticklabels()) > 90:
        plot.tick_params(axis="x", labelrotation=90)
    return figure


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" and bool(np.isfinite(column).all())


def _grouped(column: pd.Series) -> pd.Categorical:
    """Numbers in rising order. Other settings, of any type, as text in the order of the grid."""
    if _is_numeric(column):
        return pd.Categorical(column)
    return pd.Categorical(texts := column.map(str), texts.unique())


def _write_values(plot: Any, cells: np.ndarray, shade: Any) -> None:
    if max(cells.shape) > 12:
        return
    for (row, column), value in np.ndenumerate(cells):
        known = np.isfinite(value)
        colour = "white" if known and shade(value) < 0.55 else "black"
        plot.text(
            column, row, f"{value:.3g}" if known else "none", color=colour, ha="center", va="center"
        )


def _text(value: object) -> str:
    """A label of bounded length. The end is kept, as it tells paths apart."""
    label = f"{value:g}" if isinstance(value, float) else str(value)
    return label if len(label) <= 30 else f"…{label[-29:]}"
