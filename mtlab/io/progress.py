"""The progress bar of long jobs."""

import sys
from collections.abc import Iterable
from typing import Any


def progress_bar(items: Iterable[Any] | None, total: int, unit: str, label: str = "") -> Any:
    """A tqdm bar on standard error that appears after two seconds, and is sparing with logs."""
    from tqdm import tqdm

    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(items, label, total, unit=unit, delay=2, mininterval=0.2 if watched else 2)
