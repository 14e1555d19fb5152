"""Local files: errors that name them, progress, and writes that appear whole or not at all."""

import json
import os
import platform
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from itertools import product
from pathlib import Path
from typing import Any

from mtlab.numerics.checks import InputError

PathLike = str | os.PathLike[str]

_DRAFTS = f".mtlab-draft-{platform.node()}-"
_PATIENCE = 2  # seconds before a progress bar appears


def local_path(path: PathLike) -> Path:
    """``path`` as a ``Path``, with ``~`` expanded."""
    if not isinstance(path, str | os.PathLike) or not os.fspath(path):
        raise InputError(f"expected the path of a file, not {str(path)[:40]!r}")
    return Path(path).expanduser()


def lab_folder() -> Path:
    """The folder in which ``mtlab lab`` was started, or else the working folder."""
    return Path(os.environ.get("MTLAB_FOLDER") or Path.cwd())


def existing_path(path: PathLike) -> Path:
    """``path`` if it is a folder or a file with something in it, here or in `lab_folder`."""
    found = local_path(path)
    with reading(found, "a file"):
        if not found.exists() and (lab_folder() / found).exists():
            found = lab_folder() / found
        if found.is_dir():
            return found
        if not found.exists():
            hint = "; mtlab reads local files only" if "://" in os.fspath(path) else ""
            raise InputError(f"{os.fspath(path)} does not exist{hint}")
        if not found.is_file():
            raise InputError(f"{found} is not an ordinary file")
        if found.stat().st_size == 0:
            raise InputError(f"{found} is empty (0 bytes)")
    return found


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn a decoder's failure into one line that names the file.

    Decoders raise nearly every type of exception on damaged input, so all are caught.
    """
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
        raise InputError(f"{path} cannot be read as {kind}: {cause.splitlines()[0]}") from error


def progress_bar(items: Iterable[Any] | None, total: int, unit: str, label: str = "") -> Any:
    """A tqdm bar on standard error that appears after two seconds, and is sparing with logs."""
    return _bar(items, label, total, unit=unit, delay=_PATIENCE)


def with_progress(frames: Iterator[Any], count: Callable[[], int]) -> Iterator[Any]:
    """Frames with a `progress_bar`. A short job neither counts them nor imports tqdm."""
    due = time.monotonic() + _PATIENCE
    for done, frame in enumerate(frames, 1):
        yield frame
        if time.monotonic() > due:
            yield from _bar(frames, total=count(), unit="frame", initial=done)


def _bar(*arguments: Any, **options: Any) -> Any:
    from tqdm import tqdm

    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(*arguments, mininterval=0.2 if watched else 2, **options)


def read_json(path: PathLike) -> dict[str, Any]:
    """The object in a JSON file, in any Unicode encoding, with or without a byte-order mark."""
    file = existing_path(path)
    with reading(file, "JSON"):
        content = json.loads(file.read_bytes())
    if not isinstance(content, dict):
        raise InputError(f"{file} must hold one JSON object, not a {type(content).__name__}")
    return content


def write_json(path: Path, content: dict[str, Any]) -> None:
    """Write an indented JSON object, whole or not at all."""
    with whole_file(path, overwrite=True) as draft:
        draft.write_bytes(json.dumps(content, indent=2).encode() + b"\n")


@contextmanager
def drafts_in(folder: Path) -> Iterator[Path]:
    """A hidden folder inside ``folder`` for unfinished files, which is removed afterwards.

    From there a file reaches its place by renaming. Folders made for it go again if left empty.
    """
    made = [place for place in (folder, *folder.parents) if not place.exists()]
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; results need a folder")
    # Not mkdtemp: on Windows, files would keep its owner-only rights after they are moved out.
    drafts = folder / f"{_DRAFTS}{os.urandom(4).hex()}"
    try:
        drafts.mkdir(parents=True)
        with _lock(drafts):
            yield drafts
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
        for place in made:
            remove_if_empty(place)


def remove_abandoned_drafts(folder: Path) -> None:
    """Remove what runs that were killed on this machine left in ``folder``."""
    for entry in folder.iterdir():
        with suppress(OSError):  # its owner has just removed it
            # An empty one may be so new that it is not locked yet.
            if entry.name.startswith(_DRAFTS) and any(entry.iterdir()):
                with _lock(entry) as is_free:
                    if is_free:
                        shutil.rmtree(entry)


@contextmanager
def _lock(folder: PathLike) -> Iterator[bool]:
    """Try for a lock that ends with the process. Windows and some file servers give none."""
    with ExitStack() as stack:
        held = False
        with suppress(ImportError, OSError):
            import fcntl

            stack.callback(os.close, handle := os.open(folder, os.O_RDONLY))
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        yield held


def remove_if_empty(folder: Path) -> None:
    """Remove a folder that holds nothing."""
    if folder.is_dir() and not folder.is_symlink() and not any(folder.iterdir()):
        folder.rmdir()


@contextmanager
def whole_file(path: PathLike, overwrite: bool) -> Iterator[Path]:
    """A path to write to, which becomes ``path`` only if the block ends without an error."""
    target = local_path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder; give the name of a file")
    if os.path.lexists(target) and not overwrite:
        raise InputError(f"{target} exists; pass overwrite=True to replace it")
    with drafts_in(target.parent) as drafts:
        yield drafts / target.name
        (drafts / target.name).replace(target)


def swap_files(folder: Path, drafts: Path, old: list[str], new: list[str]) -> None:
    """Replace the files ``old`` of ``folder`` by the files ``new`` of ``drafts``, or do nothing.

    The last of ``old`` goes first and the last of ``new`` comes last, so a record that is named
    last never stands beside another run's files.
    """
    # A subfolder that is new moves whole, which saves a call for each of its files.
    fresh = {
        e.name for e in drafts.iterdir() if e.is_dir() and not os.path.lexists(folder / e.name)
    }
    new = list(dict.fromkeys(top if (top := n.split("/")[0]) in fresh else n for n in new))
    subfolders = {name.rpartition("/")[0] for name in (*old, *new)} - {""}
    with drafts_in(folder) if old else nullcontext(folder) as retired:
        moves = [(f"{folder}/{name}", f"{retired}/{name}") for name in reversed(old)]
        moves += [(f"{drafts}/{name}", f"{folder}/{name}") for name in new]
        begun = []
        try:
            for place, name in product((retired, folder), subfolders):
                (place / name).mkdir(parents=True, exist_ok=True)
            for source, target in moves:
                begun.append((source, target))
                os.rename(source, target)  # noqa: PTH104 (making paths would double the time)
        except BaseException:
            for source, target in reversed(begun):
                if not Path(source).exists() and Path(target).exists():
                    Path(target).rename(source)
            raise
        finally:
            for name in subfolders:
                remove_if_empty(folder / name)
