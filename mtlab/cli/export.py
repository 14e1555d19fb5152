"""Write the figures and lessons as static HTML pages.

Runs each notebook and writes NAME.html, with a picture in place of each explorer. Open index.html.
"""

import argparse
import sys

from mtlab.cli.common import one_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="the notebooks to export (default: all)")
    add("-o", "--output", metavar="DIR", default="mtlab-html", help="default: mtlab-html")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.io.files import local_path
    from mtlab.runs.export import export_notebooks

    def report(name: str, error: str) -> None:
        print(one_line(f"{name} failed: {error}" if error else f"ran {name}"), file=sys.stderr)

    if export_notebooks(arguments.names, local_path(arguments.output), report):
        return 1
    print(one_line(f"the pages are in {arguments.output}"))
    return 0
