"""Options and output that several commands share."""

import argparse
import ast
import glob
import os
import sys
import warnings
from collections.abc import Generator
from contextlib import AbstractContextManager, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mtlab.runs.process import start_numba

if TYPE_CHECKING:
    from mtlab.runs.repeat import Verdict

_FAILURES_SHOWN = 5


def one_line(text: str) -> str:
    """``text`` with line breaks and control codes, as a file name may hold, written out."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def clip_names(words: list[str]) -> list[str]:
    """The clips that were named, with each pattern and each folder of videos spelt out."""
    names = []
    for word in words:
        # Windows' shells leave patterns to the program.
        matches = [] if os.path.lexists(word) else sorted(glob.glob(word))  # noqa: PTH207
        for name in matches or [word]:
            names += _videos_in(Path(name)) or [name]
    return names


def _videos_in(folder: Path) -> list[str]:
    """Nothing if the folder is a clip itself: it has pictures that are not its videos' masks."""
    from mtlab.io import CLIP_SUFFIXES
    from mtlab.io.folders import picture_files
    from mtlab.numerics.checks import InputError

    if not folder.is_dir():
        return []
    pictures = []
    with suppress(InputError):  # it has none
        pictures = picture_files(folder)
    others = set(folder.glob("[!.]*")) - set(pictures)
    videos = sorted(file for file in others if file.suffix.lower() in CLIP_SUFFIXES)
    stems = tuple(video.stem for video in videos)
    if len(pictures) <= len(videos) and all(file.name.startswith(stems) for file in pictures):
        return list(map(str, videos))
    # Frames often lie beside the one video that they came from, an array, or an earlier result.
    films = [v for v in videos if v.suffix not in (".npy", ".npz") and v.name != "overlay.mp4"]
    if len(films) > 1:
        pattern = folder / f"*{films[0].suffix}"
        raise InputError(
            f"{folder} holds both videos and pictures; name the videos, as in {pattern}, "
            "or give the pictures a folder of their own"
        )
    if films:
        warnings.warn(f"the pictures in {folder} are the clip, not {films[0].name}", stacklevel=1)
    return []


def add_worker_arguments(parser: argparse._ActionsContainer) -> None:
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


def report_verdicts(verdicts: "Generator[Verdict, None, None]") -> int:
    """Print whether each repeated result matches. The exit code is 1 if any does not."""
    code = 0
    with closing(verdicts):
        for verdict in verdicts:
            word = "matches" if verdict.matches else "differs"
            print(one_line(f"{verdict.name} {word}: {verdict.detail}"), flush=True)
            code |= not verdict.matches
    return code


def compile_notice() -> AbstractContextManager[object]:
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
    if isinstance(default, str) and os.path.lexists(text):
        return text
    words = {"true": True, "false": False, "null": None, "none": None}
    try:
        value = words[text] if text in words else ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return text
    return text if isinstance(value, bytes | complex | set | type(...)) else value
