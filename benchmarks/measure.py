"""Clocks, memory gauges and Markdown tables for all the benchmarks."""

import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

# A small process starts the command, because a child's peak memory begins at its parent's.
_PARENT = """
import resource, subprocess, sys, time
began = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    """The result, then the wall and CPU time in milliseconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def race(*works: Callable[[], object], most: int = 7, budget: float = 8.0) -> list[float]:
    """Each one's median seconds over up to ``most`` turns within the ``budget``, after a warm-up.

    They take turns, so that a machine whose speed drifts favours none.
    """
    first = [timed(work)[1] / 1000 for work in works]
    count = int(np.clip(budget / sum(first), 2, most))
    turns = [[timed(work)[1] / 1000 for work in works] for _ in range(count)]
    return np.median(turns, axis=0).tolist()


def allocated(work: Callable[[], object]) -> float:
    """The most megabytes of arrays and Python objects that a call holds at once."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def process_cost(*words: object, runs: int = 2, **options: Any) -> tuple[float, float]:
    """The seconds and peak megabytes of ``python WORDS``, each the least of some runs."""
    line = [sys.executable, "-c", _PARENT, sys.executable, *map(str, words)]
    costs = [np.loadtxt([subprocess.check_output(line, **options)]) for _ in range(runs)]
    wall, peak = np.min(costs, axis=0)
    return float(wall), float(peak) / (1e6 if sys.platform == "darwin" else 1e3)


def print_table(
    title: str, header: Iterable[str], rows: Iterable[Iterable[Any]], digits: int = 3
) -> None:
    columns = list(header)
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}")
    for row in rows:
        cells = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
