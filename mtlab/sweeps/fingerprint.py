"""A hash of what a function computes, so that a sweep never reuses the runs of other code."""

import functools
import hashlib
import inspect
import os
import pickle
import site
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from mtlab.runs.record import package_versions

_PACKAGE = Path(__file__).resolve().parents[1]
LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), f"{_PACKAGE}{os.sep}")


def fingerprint(value: Any) -> str:
    """A hash of a value that is the same in every process.

    A user's function counts with its code, its defaults and the variables and functions that it
    names, but not with its comments or line numbers. A library's function counts by its name.
    """
    digest = hashlib.sha256()
    for part in _parts(value, set()):
        digest.update(hashlib.sha256(part.encode() if isinstance(part, str) else part).digest())
    return digest.hexdigest()


def package_fingerprint() -> str:
    """A hash of the libraries' versions and of mtlab's code, which changes within a version."""
    code = [file.read_bytes() for file in sorted(_PACKAGE.rglob("*.py"))]
    return fingerprint([package_versions(), code])


def _parts(value: Any, seen: set[int]) -> Iterator[str | bytes]:
    yield type(value).__name__
    if value is None or isinstance(value, int | float | str | bytes | Path):
        yield ascii(value)
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield from (f"{value.shape}{value.dtype}", value.tobytes())
    elif isinstance(value, set | frozenset):
        yield from sorted(map(fingerprint, value))
    elif id(value) not in seen:
        seen.add(id(value))
        for inner in _contents(value):
            yield from _parts(inner, seen)
        if not isinstance(value, FunctionType | type):  # hash code once, data at each use
            seen.remove(id(value))
        yield "end"


def _contents(value: Any) -> list[Any]:
    if isinstance(value, list | tuple):
        return list(value)
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, CodeType):
        return [value.co_code, value.co_consts, value.co_names, value.co_varnames]
    if isinstance(value, ModuleType):
        file = Path(getattr(value, "__file__", None) or "")
        return [value.__name__, file.read_bytes() if file.is_file() and _is_users(value) else None]
    if isinstance(value, FunctionType | type) and not _is_users(value):
        return [value.__module__, value.__qualname__, getattr(value, "__wrapped__", None)]
    if isinstance(value, FunctionType):
        named = {k: value.__globals__[k] for k in _names(value.__code__) if k in value.__globals__}
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, named]
    if isinstance(value, type):
        code = [member for member in vars(value).values() if isinstance(member, FunctionType)]
        return [value.__name__, code, {k: v for k, v in vars(value).items() if k[0] != "_"}]
    if hasattr(value, "__wrapped__"):  # a cache or a compiler around a function
        return [value.__wrapped__]
    if _is_users(type(value)) and hasattr(value, "__dict__"):
        return [type(value), vars(value)]
    try:
        return [cloudpickle.dumps(value)]
    except (TypeError, pickle.PicklingError):  # a lock or an open file: leave it out
        return []


def _names(code: CodeType) -> list[str]:
    nested = [_names(inner) for inner in code.co_consts if isinstance(inner, CodeType)]
    return sorted(set(code.co_names).union(*nested))


def _is_users(definition: Any) -> bool:
    try:
        return not inspect.getfile(definition).startswith((*LIBRARIES, "<frozen"))
    except (TypeError, OSError):  # built in, or defined in a notebook
        return getattr(definition, "__module__", None) == "__main__"
