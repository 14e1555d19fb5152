"""Open JupyterLab at the notebooks.

Copies the notebooks into DIR/mtlab-notebooks, and never replaces one that is there. The server
listens on this machine only, behind a token, and runs notebooks on the Python that runs mtlab.
Its notebooks and terminals also find a clip by its path from DIR.
"""

import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", default=".", metavar="DIR", help="what Lab shows (default: here)")
    add("--port", type=int, metavar="N", help="the port (default: 8888, or the next that is free)")
    add("--no-browser", action="store_true", help="only print the address")


def run(arguments: argparse.Namespace) -> int:
    from mtlab.io.files import local_path
    from mtlab.runs.lab import start_lab

    start_lab(local_path(arguments.folder), arguments.port, not arguments.no_browser)
    return 0
