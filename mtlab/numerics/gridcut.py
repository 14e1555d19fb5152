"""Minimum cuts on a pixel grid with eight neighbours and a weight for every edge.

``weights[k, row, column]`` is paid when that pixel and the one ``STEPS[k]`` away differ in label.
Entries whose neighbour lies outside the grid are not used.
"""

import maxflow
import numpy as np

from mtlab.numerics.compiled import kernel

# Horizontal, vertical, diagonal, anti-diagonal, as (row, column) steps.
STEPS = ((0, 1), (1, 0), (1, 1), (1, -1))


def neighbours(field: np.ndarray) -> np.ndarray:
    """The `neighbour_views` of (..., H, W) as one (4, ..., H, W) array."""
    return np.stack(neighbour_views(field))


def neighbour_views(field: np.ndarray, reach: int = 1) -> list[np.ndarray]:
    """Each pixel's neighbour ``reach`` steps away, which may be below 0; 0 outside the grid.

    Takes (..., H, W) and gives four views of that shape.
    """
    (height, width), rim = field.shape[-2:], abs(reach)
    padded = np.zeros((*field.shape[:-2], height + 2 * rim, width + 2 * rim), field.dtype)
    padded[..., rim:-rim, rim:-rim] = field
    corners = [(rim + reach * down, rim + reach * right) for down, right in STEPS]
    return [padded[..., y : y + height, x : x + width] for y, x in corners]


def binary_cut(
    gain: np.ndarray,
    weights: np.ndarray,
    *,
    free: np.ndarray | None = None,
    fixed: np.ndarray | None = None,
) -> np.ndarray:
    """The mask that maximises the ``gain`` inside it less the ``weights`` of its boundary.

    Parameters
    ----------
    gain : (H, W)
    weights : (4, H, W), not negative
    free, fixed : (H, W) bool, optional
        Only ``free`` pixels enter the graph. The others keep their value in ``fixed``, or False.
    """
    _check_terms(gain, weights)
    free = np.ones(gain.shape, bool) if free is None else free
    labels = np.zeros(gain.shape, np.int16) if fixed is None else (fixed & ~free).astype(np.int16)
    return _expand(gain, weights[None], labels, 1, free) == 1


def expansion_cut(
    costs: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    *,
    free: np.ndarray | None = None,
    sweeps: int = 3,
) -> np.ndarray:
    """Lower `labelling_cost` by expansion moves. For two classes this finds the minimum.

    Parameters
    ----------
    costs : (K, H, W)
        The cost of giving each class to each pixel.
    weights : (4, H, W) or (K, 4, H, W), not negative
        With a set for each class, an edge between two classes costs the mean of their weights.
    labels : (H, W)
        Where to start.
    free : (H, W) bool, optional
        The pixels that may change.
    sweeps : int
        The most passes over the classes.
    """
    _check_terms(costs, weights)
    weights = weights if weights.ndim == 4 else weights[None]
    free = np.ones(labels.shape, bool) if free is None else free
    labels = labels.astype(np.int16)
    if len(costs) == 2:
        return _expand(costs[0] - costs[1], weights, np.where(free, np.int16(0), labels), 1, free)
    unchanged = 0
    for move in range(sweeps * len(costs)):
        label = move % len(costs)
        gain = np.take_along_axis(costs, labels[None], 0)[0] - costs[label]
        moved = _expand(gain, weights, labels, label, free)
        unchanged = unchanged + 1 if np.array_equal(moved, labels) else 1
        labels = moved
        if unchanged == len(costs):
            break
    return labels


def labelling_cost(costs: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> float:
    """The sum of each pixel's cost and of the weights of edges between different labels."""
    others = neighbours(labels + 1) - 1
    step, row, column = np.nonzero((others != labels) & (others >= 0))
    by_class = np.broadcast_to(weights, (len(costs), 4, *labels.shape))
    sides = by_class[[labels[row, column], others[step, row, column]], step, row, column]
    own = np.take_along_axis(costs, labels[None], 0)
    return float(own.sum(dtype=float) + sides.sum(dtype=float) / 2)


def _check_terms(costs: np.ndarray, weights: np.ndarray) -> None:
    # PyMaxflow hangs on NaN, and returns a wrong cut for a negative weight without an error.
    if weights.shape[-3:] != (4, *costs.shape[-2:]):
        raise ValueError(f"cut weights of shape {weights.shape} do not fit costs of {costs.shape}")
    if not np.isfinite(costs).all():
        raise ValueError("cut costs must be finite")
    if not (weights.min() >= 0 and np.isfinite(weights.max())):
        raise ValueError("cut weights must be finite and not negative")


def _expand(
    gain: np.ndarray, weights: np.ndarray, labels: np.ndarray, label: int, free: np.ndarray
) -> np.ndarray:
    """Give ``label`` to the set of free pixels for which that lowers the cost most."""
    movable = np.ascontiguousarray(free & (labels != label))
    pixels = np.flatnonzero(movable)
    labels = np.array(labels, order="C")
    if not len(pixels):
        return labels
    nodes = np.arange(len(pixels), dtype=np.int32)
    node_of = np.full(labels.shape, -1, np.int32)
    node_of.ravel()[pixels] = nodes
    gains = gain.ravel()[pixels].astype(float)
    ends, capacities = np.empty((2, 4 * len(nodes)), np.int32), np.empty(4 * len(nodes))
    weights = np.require(weights, np.float32, ["C", "W"])
    count = _fill_edges(pixels, node_of, labels, label, weights, gains, ends, capacities)

    graph = maxflow.Graph[float](len(nodes), count)
    graph.add_nodes(len(nodes))
    if count:
        graph.add_edges(ends[0, :count], ends[1, :count], capacities[:count], capacities[:count])
    graph.add_grid_tedges(nodes, np.maximum(-gains, 0), np.maximum(gains, 0))
    graph.maxflow()
    labels.ravel()[pixels[graph.get_grid_segments(nodes)]] = label
    return labels


@kernel
def _fill_edges(
    pixels: np.ndarray,
    node_of: np.ndarray,
    labels: np.ndarray,
    label: int,
    weights: np.ndarray,
    gains: np.ndarray,
    ends: np.ndarray,
    capacities: np.ndarray,
) -> int:
    """Write each pair's four possible costs as one symmetric edge and a share of ``gains``."""
    height, width = labels.shape
    last = len(weights) - 1
    count = 0
    for node in range(len(pixels)):
        y, x = pixels[node] // width, pixels[node] % width
        own = labels[y, x]
        for way in range(8):
            step, sign = way // 2, 1 - 2 * (way % 2)
            v, u = y + sign * STEPS[step][0], x + sign * STEPS[step][1]
            if not (0 <= v < height and 0 <= u < width):
                continue
            other, partner = labels[v, u], node_of[v, u]
            if partner >= 0 and sign < 0:
                continue
            row, column = (y, x) if sign > 0 else (v, u)
            mine = 0.5 * weights[min(own, last), step, row, column]
            theirs = 0.5 * weights[min(other, last), step, row, column]
            new = 0.5 * weights[min(label, last), step, row, column]
            stay = mine + theirs if own != other else 0.0
            i_move = new + theirs if other != label else 0.0
            if partner < 0:
                gains[node] += stay - i_move
                continue
            they_move = mine + new
            capacity = max(0.5 * (i_move + they_move - stay), 0.0)
            gains[node] += stay + capacity - i_move
            gains[partner] += stay + capacity - they_move
            ends[0, count], ends[1, count], capacities[count] = node, partner, capacity
            count += 1
    return count
