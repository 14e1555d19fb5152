"""Which of the user's files a run reads, so that it is done again when one of them changes.

Python's audit events tell of them. A file that C code opens by itself raises none.
"""

import functools
import json
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import IO, Any

from mtlab.numerics.checks import InputError
from mtlab.runs.record import input_hash
from mtlab.sweeps.fingerprint import LIBRARIES, fingerprint

# Hidden folders in the home folder hold the settings and caches of libraries.
_IGNORED = (*LIBRARIES, "/proc/", "/sys/", os.path.expanduser(f"~{os.sep}."))  # noqa: PTH111
_COMPILED = (".nbi", ".nbc")  # numba's cache

_logs: list[IO[str]] = []
_modules: set[Path] = set()  # a worker imports each only in its first run


@contextmanager
def files_read(into: list[str]) -> Iterator[str]:
    """Fill ``into`` with the files that the block reads, and the folders that it found them in.

    It gives the name of a log, which another process may add to with `log_reads`.
    """
    with tempfile.TemporaryDirectory(prefix="mtlab-") as folder:
        log = Path(folder, "reads")
        with log_reads(str(log)):
            try:
                yield str(log)
            finally:
                _logs.pop()
        events = [json.loads(line) for line in log.read_text().splitlines()]
    read, written, listed = (
        {Path(path) for done, path in events if done == action}
        for action in ("read", "write", "list")
    )
    _modules.update(filter(None, map(_source, read)))
    data = {path for path in read - written if not _source(path) and path.is_file()}
    folders = listed & {path.parent for path in data}
    folders -= {Path(place).absolute() for place in sys.path}  # imports list these
    into += sorted(map(_name, {*data, *folders, *_modules}))


def log_reads(log: str) -> IO[str]:
    """From now on, add a line to ``log`` for each file that is opened and each folder listed."""
    _listen()
    _logs.append(Path(log).open("a", buffering=1))  # noqa: SIM115 (open until the run ends)
    return _logs[-1]


def state(name: str) -> str:
    """A hash of a file's content or of a folder's names; empty if it is not there."""
    path = Path(name)
    with suppress(OSError, InputError):
        if path.is_dir():
            return fingerprint(sorted(entry.name for entry in path.glob("[!.]*")))
        return input_hash(path)
    return ""


@functools.cache
def _listen() -> None:
    sys.addaudithook(_note)


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if not (event in ("open", "os.listdir", "os.scandir") and _logs):
        return
    if isinstance(arguments[0], str | os.PathLike):
        path = os.path.abspath(arguments[0])  # noqa: PTH100 (it also removes "..")
        if not (path.startswith(_IGNORED) or path.endswith(_COMPILED)):
            writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
            action = "write" if writes else "read" if event == "open" else "list"
            _logs[-1].write(json.dumps([action, path]) + "\n")


def _source(path: Path) -> Path | None:
    """The source of a module, given that or its bytecode."""
    with suppress(ValueError):
        return Path(source_from_cache(path))
    return path if path.suffix == ".py" else None


def _name(path: Path) -> str:
    """From the working folder if possible, so that a copy of a project looks at its own files."""
    return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)
