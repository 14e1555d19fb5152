"""Run a notebook or a function over a grid of parameters and many clips.

Writes table.csv, plot.png and each run as it ends, so the same command resumes a sweep. The exit
code is 1 if any run failed or timed out. For example:

  mtlab sweep fountain -p smoothness 0.5 1 2 -p seed 0 1 2 -o sweep
  mtlab sweep scores.py:accuracy --clips clips/*.mp4 -p window 3 5 7 -o sweep
"""

import argparse

from mtlab.cli.common import add_worker_arguments, clip_names, parse_value, report_failures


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
    add_worker_arguments(parser)
    add("--score", metavar="NAME", help="the column that plot.png shows (default: the first score)")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.sweeps.grid import sweep

    grid: dict[str, list[object]] = {}
    for name, *texts in arguments.parameter:
        grid.setdefault(name, []).extend(map(parse_value, texts))
    found = sweep(
        arguments.target,
        grid,
        arguments.clips and clip_names(arguments.clips),
        folder=arguments.output,
        workers=arguments.workers,
        client=arguments.scheduler,
        timeout=arguments.timeout,
        score=arguments.score,
    )
    failures = []
    for row in found.failures.to_dict("records"):
        settings = ", ".join(f"{name}={row[name]}" for name in found.parameters)
        failures.append(f"{settings} {row['status']}: {row['error']}")
    return report_failures(failures, len(found.table), found.reused, "runs", arguments.output)
