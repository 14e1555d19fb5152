import numpy as np
import pytest

from mtlab import InputError, plot


def test_error_bars_reach_as_far_as_they_are_told():
    lines = {"bare": [5, 5], "barred": [3, 4]}
    (axes,) = plot.curves([1, 2], lines, "x", "y", errors={"barred": [0.5, 2]}).axes
    (bars,) = axes.collections
    assert np.allclose(bars.get_segments(), [[(1, 2.5), (1, 3.5)], [(2, 2), (2, 6)]])
    with pytest.raises(InputError, match="misspelt"):
        plot.curves([1, 2], lines, "x", "y", errors={"misspelt": [1, 1]})


def test_grids_of_cells_stand_more_than_a_cell_apart():
    gain = np.ones((3, 4))
    left, right = plot.cell_row(gain, {"all": gain > 0, "none": gain < 0}).axes
    for axes in (left, right):
        axes.apply_aspect()
    inner, edge = left.transData.transform([(2.5, 0), (3.5, 0)])[:, 0]
    assert right.transData.transform((-0.5, 0))[0] - edge > edge - inner
