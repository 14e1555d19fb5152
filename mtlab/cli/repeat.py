"""Repeat a run from its run.json, and say whether the result matches.

The earlier results are left as they are. The exit code is 0 if they match, and 1 if not.
"""

import argparse

from mtlab.cli.common import compile_notice, report_verdicts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("record", metavar="RUN", help="a run.json, or the folder that holds it")
    add("-o", "--output", metavar="DIR", help="keep the new results in this folder")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.runs.repeat import repeat_run

    with compile_notice():
        return report_verdicts(repeat_run(arguments.record, arguments.output))
