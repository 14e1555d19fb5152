"""run.json: what a run was given, what it ran on and what it wrote."""

import hashlib
import os
import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.io.files import PathLike, existing_path, read_json, reading
from mtlab.numerics.checks import InputError

NAME = "run.json"
FORMAT, VERSION = "mtlab.run", 1

Record = dict[str, Any]

_PACKAGES = (
    *("mtlab", "av", "matplotlib", "numba", "numpy"),
    *("opencv-python-headless", "pillow", "pymaxflow", "scipy"),
)
_RUN_FIELDS = {"parameters": dict, "inputs": dict, "packages": dict, "result": str, "files": dict}
_INPUT_FIELDS = {"path": str, "relative": str, "sha256": str}


def new_record(command: str, content: Record) -> Record:
    """A record of this version's format."""
    return {"format": FORMAT, "version": VERSION, "command": command, **content}


def describe_run(parameters: Record, inputs: Record, result: str, files: dict[str, str]) -> Record:
    """One run: ``result`` is a hash of its pixels, and ``files`` has the hash of each file."""
    return {
        "parameters": parameters,
        "seed": parameters.get("seed"),
        "inputs": inputs,
        "packages": dict(package_versions()),
        "result": result,
        "files": files,
    }


def plain(value: Any) -> Any:
    """``value`` in the types that JSON and papermill take: no tuples, paths or NumPy numbers."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, list | tuple | range):
        return [plain(part) for part in value]
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    return value.tolist() if hasattr(value, "tolist") else value


def runs_of(record: Record) -> list[Record]:
    """A record of figures holds one run for each figure; any other is one run."""
    return list(record["figures"].values()) if record["command"] == "figures" else [record]


def read_record(path: PathLike) -> Record:
    """Read and check a run.json, given the file or its folder."""
    file = record_path(path)
    record = read_json(file)
    if record.get("format") != FORMAT:
        raise InputError(f"{file} is not the record of an mtlab run")
    if record.get("version") != VERSION:
        raise InputError(
            f"{file} has version {record.get('version')!r}; this mtlab reads {VERSION}"
        )
    _check_fields(record, {"command": str}, file)
    if record["command"] == "figures":
        _check_fields(record, {"figures": dict}, file)
    for run in runs_of(record):
        _check_fields(run, _RUN_FIELDS, file)
        for entry in run["inputs"].values():
            _check_fields(entry, _INPUT_FIELDS, file)
        for name in run["files"]:
            if Path(name).anchor or ".." in Path(name).parts:
                raise InputError(f"{file} lists {name!r}, which lies outside its folder")
    return record


def record_path(path: PathLike) -> Path:
    """The record that a file or folder stands for."""
    place = existing_path(path)
    return place / NAME if place.is_dir() else place


@cache
def package_versions() -> dict[str, str]:
    """The versions of Python and of the packages that can change a result."""
    versions = {"python": platform.python_version()}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):  # conda gives some of them other names
            versions[name] = version(name)
    return versions


def describe_inputs(
    paths: Mapping[str, PathLike], folder: Path, drafts: Path | None = None
) -> Record:
    """Where each input lies, also as seen from the output folder, and its hash.

    An input in ``drafts`` is described where it will lie once they are published.
    """
    described = {}
    for role, given in paths.items():
        path = now = existing_path(given).resolve()
        if drafts and now.is_relative_to(drafts.resolve()):
            path = folder.resolve() / now.relative_to(drafts.resolve())
        relative = path
        with suppress(ValueError):  # on another drive
            relative = Path(os.path.relpath(path, folder.resolve()))
        described[role] = {
            "path": str(path),
            "relative": relative.as_posix(),
            "sha256": input_hash(now),
        }
    return described


def input_places(entry: Record, folder: Path) -> list[Path]:
    """Where a recorded input may be now: moved along with ``folder``, or where it was."""
    return [place for place in (folder / entry["relative"], Path(entry["path"])) if place.exists()]


def locate_inputs(run: Record, folder: Path) -> dict[str, Path]:
    """Find a run's inputs, unchanged, where they were or where they moved to with ``folder``."""
    found = {}
    for role, entry in run["inputs"].items():
        places = input_places(entry, folder)
        same = next((place for place in places if input_hash(place) == entry["sha256"]), None)
        if same is None:
            cause = "has changed since the run" if places else "is missing"
            raise InputError(f"the run's {role}, {entry['path']}, {cause}")
        found[role] = same.resolve()
    return found


def input_hash(path: Path) -> str:
    """SHA-256 of a file, or of the hashes of a folder's frames in their order."""
    if path.is_dir():
        from mtlab.io.folders import frame_files

        return hashlib.sha256("".join(map(input_hash, frame_files(path))).encode()).hexdigest()
    with reading(path, "a file"), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def output_hash(path: Path) -> str:
    """SHA-256 of a file that a run wrote. Git and editors may change the line ends of text."""
    if path.suffix in (".json", ".csv", ".ipynb"):
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    return input_hash(path)


def pixel_hash(pictures: Iterable[np.ndarray]) -> str:
    """SHA-256 of pictures' values, which does not depend on how a file compresses them."""
    digest = hashlib.sha256()
    for picture in pictures:
        digest.update(f"{picture.shape}{picture.dtype}".encode())
        digest.update(picture.tobytes())
    return digest.hexdigest()


def _check_fields(content: object, fields: Mapping[str, type], file: Path) -> None:
    for name, kind in fields.items():
        if not (isinstance(content, dict) and isinstance(content.get(name), kind)):
            raise InputError(f"{file} is damaged: {name!r} is missing or of the wrong type")
