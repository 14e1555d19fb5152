"""How much faster two workers finish a sweep than one, locally and on a Dask cluster.

Run ``python -m benchmarks.sweep`` in the checkout, on a machine with two idle cores.
"""

import argparse
import time
from statistics import median

from distributed import Client, LocalCluster

import mtlab
from benchmarks.measure import print_table
from mtlab import scenes

TURNS = 3


def accuracy(clip: str, seed: int, smoothness: float) -> dict[str, float]:
    """Render a scene, segment it and score the result."""
    scene = scenes.load(clip, seed=seed)
    return scene.score(mtlab.segment_textures(scene.frames, smoothness=smoothness).labels)


def timed_sweep(seeds: int, **where: object) -> tuple[float, list[float]]:
    """The wall time of the whole call, the start of its processes included, and the scores."""
    grid = {"seed": range(seeds), "smoothness": [0.25, 0.5, 1, 2]}
    began = time.perf_counter()
    found = mtlab.sweep(accuracy, grid, ["ocean-steam", "fountain", "trees"], **where)
    assert found.failures.empty, found.failures["error"].iloc[0]
    return time.perf_counter() - began, found.table["ari"].tolist()


def on_cluster(seeds: int, workers: int) -> tuple[float, list[float]]:
    """The same on a running cluster on the loopback address."""
    layout = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=workers, **layout) as cluster, Client(cluster) as client:
        return timed_sweep(seeds, client=client)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="each adds 12 runs")
    seeds = parser.parse_args().seeds
    timed_sweep(1)  # fills the compiler's cache
    rows, expected = [], None
    for name, run in (("Local processes", timed_sweep), ("Dask cluster", on_cluster)):
        times, scores = zip(*(run(seeds, workers=count) for count in [1, 2] * TURNS), strict=True)
        one, two = median(times[::2]), median(times[1::2])
        expected = expected or scores[0]
        same = all(each == expected for each in scores)
        rows.append([name, one, two, one / two, "yes" if same else "no"])
    header = ["Where", "One worker, s", "Two workers, s", "Speed-up", "Same scores"]
    print_table(f"A sweep of {12 * seeds} runs", header, rows, digits=2)


if __name__ == "__main__":
    main()
