"""Options and output that several commands share."""

import argparse
import sys
from contextlib import closing
from typing import Any


def one_line(text: str) -> str:
    """``text`` with line breaks and control codes, as a file name may hold, written out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def add_clip_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of a command that works on one clip."""
    add = parser.add_argument
    add("clip", metavar="CLIP", help="a video, a folder of frames, a TIFF stack or a .npy file")
    add("-o", "--output", metavar="DIR", required=True, help="the folder for the results")
    add("--start", type=int, metavar="N", help="the first frame to use, counted from 0")
    add("--stop", type=int, metavar="N", help="the frame to stop before (default: the end)")
    add("--method", choices=("default", "paper"), help="'paper' runs the method as published")
    add("--smoothness", type=float, metavar="X", help="higher gives shorter outlines (default: 1)")
    add = parser.add_argument_group("units of measurements.csv (default: the file's)").add_argument
    add("--pixel-size", type=float, metavar="X", help="the width of a pixel")
    add("--unit", metavar="NAME", help="the unit of that width, such as µm")
    add("--frame-interval", type=float, metavar="SECONDS", help="the time from frame to frame")


def run_job(kind: Any, arguments: argparse.Namespace, inputs: dict[str, str | None]) -> int:
    """Run a job with the options that were given and are among its parameters."""
    options = {k: v for k, v in vars(arguments).items() if k in kind.__dataclass_fields__}
    job = kind(**{name: value for name, value in options.items() if value is not None})
    paths = {role: path for role, path in inputs.items() if path is not None}
    with compile_notice():
        _, summary = job.run({"clip": arguments.clip, **paths}, arguments.output)
    print(one_line(f"{summary}; results are in {arguments.output}"))
    return 0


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
    """A context in which the first compilation says why the user waits."""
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
