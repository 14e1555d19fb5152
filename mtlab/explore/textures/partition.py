"""A lesson's widget: the true partition function against the paper's shortcut."""

from typing import Any

import numpy as np

from mtlab.explore.base.explorer import Explorer
from mtlab.explore.code import call
from mtlab.explore.panels import raster
from mtlab.explore.widgets.controls import Slider
from mtlab.explore.widgets.views import Picture, board
from mtlab.numerics.checks import check_real
from mtlab.plot.chart import GREY, Chart
from mtlab.texture import MixedStateModel

_SHAPE = (3, 4)
_SITES = _SHAPE[0] * _SHAPE[1]
# One site of each class under the lattice's mirror symmetries, with the size of its class.
_SITE_COUNTS = {(0, 0): 4, (0, 1): 4, (1, 0): 2, (1, 1): 2}
_COLOURS = {"true": raster.BLUE, "printed": raster.RED}


class PartitionExplorer(Explorer):
    """Compare log Z with the printed shortcut −N log P(x = 0) as neighbours become coupled.

    Both are exact, on a 3 × 4 lattice with b = 1 and c = h = 0. P(x = 0) is the sites' mean.
    The `result` is a dict of the "true" and the "printed" log Z a site.

    Parameters
    ----------
    a : float
        Raising it makes more sites move.
    coupling : float
        The value of all four ``d``.

    Examples
    --------
    >>> {name: round(value, 3) for name, value in partition(coupling=0).result.items()}
    {'true': 0.333, 'printed': 0.333}
    """

    def __init__(self, a: float = -1.5, coupling: float = 0.0) -> None:
        super().__init__()
        self.controls = {
            "coupling": Slider("Coupling d, in all four directions", 0, 1, 0.01),
            "a": Slider("a: more sites move", -4, 1, 0.05),
        }
        self.pictures = {
            "chart": Picture("log Z a site, on a 3 × 4 lattice"),
            "sample": Picture("A larger sample of the same field"),
        }
        self.title.text = "The partition function · true against printed"
        self._lay_out(board(*self.pictures.values()), self._row(*self.controls))
        self._curves = self._cached(_curves)
        self.set(a=a, coupling=coupling)

    def _result(self) -> dict[str, float]:
        return _log_partitions(_model(**self.settings))

    def _code(self) -> list[str]:
        model = _model(**self.settings)
        return [
            "import numpy as np",
            "model = " + call("mtlab.MixedStateModel", **{n: getattr(model, n) for n in "abcdh"}),
            f"zeros = [model.zero_probability({_SHAPE}, site) for site in np.ndindex{_SHAPE}]",
            f"true = model.log_partition({_SHAPE}) / {_SITES}",
            "result = {'true': true, 'printed': -np.log(np.mean(zeros))}",
        ]

    def _draw(self) -> str:
        key, now = tuple(self.settings.values()), self._result()
        self.pictures["chart"].show(key, lambda: self._chart(now))
        self.pictures["sample"].show(key, self._sample)
        true, printed = now.values()
        times = np.exp(_SITES * (printed - true))
        return (
            f"True {true:.3f}, printed {printed:.3f} · the printed Z is {times:.3g} times the true"
        )

    def _sample(self) -> np.ndarray:
        sample = _model(**self.settings).sample((48, 64), sweeps=60)
        return raster.motion_map(sample, 1.5)

    def _chart(self, now: dict[str, float]) -> np.ndarray:
        coupling = self.controls["coupling"]
        couplings, curves = self._curves(self.controls["a"].value, coupling.low, coupling.high)
        top = 1.05 * max(max(curve) for curve in curves.values())
        chart = Chart((coupling.low, coupling.high), (0, top), "coupling d")
        chart.line([coupling.value] * 2, [0, top], GREY, 2)
        for name, colour in reversed(_COLOURS.items()):
            chart.line(couplings, curves[name], colour)
            chart.dots(coupling.value, now[name], colour)
            chart.key(name, colour)
        return chart.pixels


def _model(a: float, coupling: float) -> MixedStateModel:
    check_real(a, "a", -20, 20)  # beyond these ends, P(x = 0) rounds to 0
    check_real(coupling, "coupling", -5, 5)
    return MixedStateModel(a, 1.0, 0.0, (coupling,) * 4, (0.0,) * 4)


def _log_partitions(model: MixedStateModel) -> dict[str, float]:
    zeros = sum(n * model.zero_probability(_SHAPE, site) for site, n in _SITE_COUNTS.items())
    return {"true": model.log_partition(_SHAPE) / _SITES, "printed": float(-np.log(zeros / _SITES))}


def _curves(a: float, low: float, high: float) -> tuple[np.ndarray, dict[str, Any]]:
    couplings = np.linspace(low, high, 11)
    points = [_log_partitions(_model(a, coupling)) for coupling in couplings]
    return couplings, {name: [point[name] for point in points] for name in _COLOURS}


partition = PartitionExplorer
