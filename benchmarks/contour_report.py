"""Timing and Markdown tables for the two contour benchmarks."""

import time
from collections.abc import Callable, Iterable
from typing import Any


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float, float]:
    """The result, then the wall and CPU time in milliseconds."""
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*arguments)
    return result, 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - cpu)


def print_table(title: str, header: list[str], rows: Iterable[Iterable[Any]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
