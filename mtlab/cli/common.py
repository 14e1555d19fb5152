"""Options and output that several commands share."""

import sys
from contextlib import closing
from typing import Any

from mtlab.runs.process import start_numba

_FAILURES_SHOWN = 5


def one_line(text: str) -> str:
    """``text`` with line breaks and control codes, as a file name may hold, written out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def expanded(names: list[str]) -> list[str]:
    """The names with each pattern replaced by its files, which Windows' shells leave to us."""
    import glob
    import os

    found = ([] if os.path.lexists(name) else sorted(glob.glob(name)) for name in names)  # noqa: PTH207
    return [each for name, files in zip(names, found, strict=True) for each in files or [name]]


def add_worker_arguments(parser: Any) -> None:
    """Declare the options of a command that does many runs."""
    add = parser.add_argument
    add("--workers", type=int, metavar="N", help="local processes (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    add("--timeout", type=float, metavar="SECONDS", help="end a run that takes longer")


def report_failures(failures: list[str], total: int, reused: int, noun: str, folder: str) -> int:
    """Print the first failures of many runs, and a count. The exit code is 1 if any failed."""
    for failure in failures[:_FAILURES_SHOWN]:
        print(one_line(failure), file=sys.stderr)
    counts = f"{total - len(failures)} of {total} {noun} done, {reused} of them kept from before"
    print(one_line(f"{counts}; results are in {folder}"))
    return 1 if failures else 0


def report_verdicts(verdicts: Any) -> int:
    """Print whether each repeated result matches. The exit code is 1 if any does not."""
    code = 0
    with closing(verdicts):
        for verdict in verdicts:
            word = "matches" if verdict.matches else "differs"
            print(one_line(f"{verdict.name} {word}: {verdict.detail}"), flush=True)
            code |= not verdict.matches
    return code


def compile_notice() -> Any:
    """Start numba, and give a context in which the first compilation says why the user waits."""
    start_numba()
    from numba.core import event

    class Notice(event.Listener):
        told = False

        def on_start(self, _: object) -> None:
            if not self.told:
                self.told = True
                print("Compiling for this machine; later runs start at once.", file=sys.stderr)

        def on_end(self, _: object) -> None:
            pass

    return event.install_listener("numba:compile", Notice())


def parse_value(text: str, default: object = None) -> Any:
    """A parameter's value: a Python or JSON literal, or else the text itself.

    Where ``default`` is text, the name of a file stays text, even one called 2024.
    """
    import ast
    import os

    if isinstance(default, str) and os.path.lexists(text):
        return text
    words = {"true": True, "false": False, "null": None, "none": None}
    try:
        value = words[text] if text in words else ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return text
    return text if isinstance(value, bytes | complex | set | type(...)) else value
