"""Settings for the processes that mtlab starts itself. The library never applies them."""

import gc
import sys
from typing import Any

_modules: dict[str, Any] = sys.modules  # a module whose entry is None counts as not installed


def tune_process() -> None:
    """Make the garbage collector, the allocator and imports suit a command, worker or kernel."""
    # Imports make very many objects that are never garbage. Searching them for cycles would take
    # a quarter of a short run.
    gc.set_threshold(400_000)
    # Until it has seen a large block freed, glibc returns each freed array to the system and
    # faults its pages in again, which costs solvers up to two thirds of their time.
    bytes(32_000_000)
    # jsonschema would spend most of a second on this grammar of addresses, which notebooks lack.
    _modules.setdefault("rfc3987_syntax", None)


def start_numba() -> None:
    """Start numba without SciPy and cffi, which it would import only to see if they are there.

    That saves a tenth of a short run. No kernel needs them, and other code can still import them.
    """
    if "numba" in _modules:
        return
    hidden = {"scipy", "cffi"} - _modules.keys()
    _modules.update(dict.fromkeys(hidden))
    try:
        from mtlab.numerics.compiled import kernel

        kernel(_nothing)()
    finally:
        for name in hidden:
            del _modules[name]


def _nothing() -> None:
    """numba finishes starting when its first function is called."""
