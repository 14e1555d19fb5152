"""The ``mtlab`` command.

Each subcommand is a module of this package, named in ``COMMANDS``. Its docstring is its help,
``add_arguments(parser)`` declares its options, and ``run(arguments)`` returns the exit code. It
imports the rest of mtlab inside ``run``, so that ``--help`` stays quick.
"""

import argparse
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any, NoReturn

import mtlab
from mtlab.cli.common import one_line
from mtlab.runs.process import tune_process

COMMANDS = ("segment", "track", "score", "figures", "repeat", "sweep", "lab", "export")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {one_line(message)} (see {self.prog} --help)\n")


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any) -> None:
        from importlib.metadata import version

        print(f"mtlab {version('mtlab')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    """The parser of all subcommands."""
    parser = _Parser(prog="mtlab", description="Segment motion textures and track objects.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"mtlab.cli.{name}")
        text = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=text.partition("\n")[0],
            description=text,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        if name != "lab":
            text = "the most threads or worker processes (default: one for each core)"
            command.add_argument("--threads", type=int, metavar="N", help=text)
        command.set_defaults(run=module.run, threads=None)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit code. An error is printed as one line."""
    words = sys.argv[1:] if argv is None else argv
    arguments = build_parser().parse_args(words or ["--help"])
    from mtlab.numerics.checks import InputError

    # SIGTERM cleans up as Ctrl-C does.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings(), ExitStack() as stack:
            warnings.showwarning = _show_warning
            warnings.filterwarnings("ignore", "Image size")  # Pillow's; mtlab's limit is lower
            if arguments.threads is not None:
                mtlab.set_threads(arguments.threads)
                stack.callback(mtlab.set_threads, None)
            return arguments.run(arguments)
    except InputError as error:
        return _fail(str(error), 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}", 1)
    except MemoryError:
        return _fail("out of memory; use a smaller or shorter clip", 1)
    except KeyboardInterrupt:
        return _fail("interrupted", 130)
    finally:
        signal.signal(signal.SIGTERM, handler)


def launch() -> NoReturn:
    """`main` as a process of its own."""
    tune_process()
    if sys.argv[1:2] != ["lab"]:  # the user's own kernels would inherit it
        # The solvers keep BLAS to one thread. Its spare threads would only spin, for 0.3 s.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows writes logs in a small alphabet
        sys.stdout.reconfigure(errors="backslashreplace")
    code = main()
    gc.freeze()  # skips the search for garbage at the exit
    sys.exit(code)


def _fail(message: str, code: int) -> int:
    print(f"mtlab: error: {one_line(message)}", file=sys.stderr)
    return code


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"mtlab: note: {one_line(str(message))}", file=sys.stderr)
