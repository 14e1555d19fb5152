"""Run a notebook or a function over a grid of parameters and many clips.

Writes table.csv, plot.png and each run as it ends, so the same command resumes a sweep. The exit
code is 1 if any run failed or timed out. For example:

  mtlab sweep fountain -p smoothness 0.5 1 2 -p seed 0 1 2 -o sweep
  mtlab sweep scores.py:accuracy --clips clips/*.mp4 -p window 3 5 7 -o sweep
"""

import argparse
import sys

from mtlab.cli.common import one_line, parse_value

_FAILURES_SHOWN = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="TARGET", help="a figure's name, a .ipynb file, or file.py:function")
    add("-o", "--output", metavar="DIR", required=True, help="the folder for the results")
    add(
        "-p",
        "--parameter",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="a parameter and the values to try",
    )
    add("--clips", nargs="+", action="extend", metavar="CLIP", help="files or bundled scenes")
    add("--workers", type=int, metavar="N", help="local processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add("--timeout", type=float, metavar="SECONDS", help="end a run that takes longer")
    add("--score", metavar="NAME", help="the column that plot.png shows (default: the first score)")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.sweeps.grid import sweep

    grid: dict[str, list[object]] = {}
    for name, *texts in arguments.parameter:
        grid.setdefault(name, []).extend(map(parse_value, texts))
    found = sweep(
        arguments.target,
        grid,
        arguments.clips,
        folder=arguments.output,
        workers=arguments.workers,
        client=arguments.scheduler,
        timeout=arguments.timeout,
        score=arguments.score,
    )
    for row in found.failures.head(_FAILURES_SHOWN).to_dict("records"):
        settings = ", ".join(f"{name}={row[name]}" for name in found.parameters)
        print(one_line(f"{settings} {row['status']}: {row['error']}"), file=sys.stderr)
    total, failed = len(found.table), len(found.failures)
    counts = f"{total - failed} of {total} runs done, {found.reused} of them kept from before"
    print(one_line(f"{counts}; results are in {arguments.output}"))
    return 1 if failed else 0
