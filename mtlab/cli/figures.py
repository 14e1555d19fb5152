"""Make the papers' figures by running their notebooks.

The figures are ocean-steam, fountain, trees, noisy-tracking, poor-initialisation and
term-comparison. Each is written as NAME.png and NAME.pdf, with its scores in NAME.json.
"""

import argparse
import sys

from mtlab.cli.common import one_line, parse_value, report_verdicts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the figures to make (default: all six)")
    add("-o", "--output", metavar="DIR", default="figures", help="their folder (default: figures)")
    add(
        "-p",
        "--parameter",
        nargs=2,
        action="append",
        default=[],
        metavar=("NAME", "VALUE"),
        help="set a notebook parameter, such as: -p source my-clip.mp4",
    )
    add("--notebooks", action="store_true", help="also keep each notebook, with its outputs")
    add(
        "--check",
        action="store_true",
        help="write nothing; say whether DIR's figures come out again",
    )


def run(arguments: argparse.Namespace) -> int:
    from contextlib import closing

    from mtlab.io.files import local_path
    from mtlab.numerics.checks import InputError
    from mtlab.runs.figures import make_figures, plan_figures, settable_parameters
    from mtlab.runs.notebook import plain
    from mtlab.runs.repeat import check_figures

    folder = local_path(arguments.output)
    if arguments.check:
        if arguments.parameter or arguments.notebooks:
            raise InputError("--check repeats the recorded runs; leave out -p and --notebooks")
        return report_verdicts(check_figures(folder, arguments.names))
    defaults = {
        k: v for own in settable_parameters(arguments.names).values() for k, v in own.items()
    }
    given = {k: plain(parse_value(text, defaults.get(k))) for k, text in arguments.parameter}
    plan = plan_figures(arguments.names, given)
    failures = 0
    with closing(make_figures(plan, folder, arguments.notebooks)) as figures:
        for count, figure in enumerate(figures, 1):
            place = f"[{count}/{len(plan)}]"
            if figure.error:
                failures += 1
                print(one_line(f"{place} {figure.name} failed: {figure.error}"), file=sys.stderr)
            else:
                print(
                    one_line(f"{place} {folder / figure.name}.png ({figure.seconds:.0f} s)"),
                    flush=True,
                )
    return 1 if failures else 0
