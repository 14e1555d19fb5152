"""Whether a result came out again: labels exactly, and figures but for rounding."""

import json
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.io import read_image, read_mask
from mtlab.io.files import read_json
from mtlab.numerics.checks import size_text
from mtlab.runs.record import Record, output_hash, pixel_hash

LEVEL_TOLERANCE = 16  # of 255: a pixel that changes by more counts as different
SHARE_TOLERANCE = 0.005  # of a figure's pixels
SCORE_TOLERANCE = 0.03  # absolute, or relative for scores above 1
_NOT_SCORES = ("format", "parameters")  # a repeat may find its source at another path
_LABELS = re.compile(r"(labels|labels/\d+|masks/\d+)\.png")


def compare_labels(folder: Path, old: Record, again: Path, new: Record) -> tuple[bool, str]:
    """Whether the runs in two folders gave the same labels, and words on how closely."""
    same, unlike = (True, "every label is the same"), (False, "the labels are not the same")
    if old["result"] == new["result"]:
        return same
    names, new_names = (set(filter(_LABELS.fullmatch, run["files"])) for run in (old, new))
    if names != new_names or not all((folder / name).exists() for name in names):
        return unlike
    pairs = ((read_mask(folder / name), read_mask(again / name)) for name in names)
    if share := np.mean([np.mean(a != b) if a.shape == b.shape else 1 for a, b in pairs]):
        return False, f"{100 * share:.3g}% of the pixels have another label"
    # The hashes differ only by the labels' integer type, unless the files were edited.
    return same if all(output_hash(folder / n) == old["files"][n] for n in names) else unlike


def compare_figures(name: str, folder: Path, again: Path, recorded: str) -> tuple[bool, str]:
    """Whether a figure in ``again`` matches the one in ``folder``, and words on how closely.

    ``recorded`` is the hash of the pixels that were first written to ``folder``.
    """
    new = read_image(again / f"{name}.png")
    if not (folder / f"{name}.png").exists():
        return False, f"{name}.png is missing"
    old = read_image(folder / f"{name}.png")
    if pixel_hash([old]) != recorded:
        return False, f"{name}.png has changed since mtlab wrote it"
    if old.shape != new.shape:
        return False, f"it is {size_text(new.shape)}, and was {size_text(old.shape)}"
    change = np.atleast_3d(np.abs(new.astype(np.int16) - old)).max(axis=2)
    different = change > LEVEL_TOLERANCE
    detail = f"{different.mean():.2%} of the pixels differ" if change.any() else "the same pixels"
    if different.mean() > SHARE_TOLERANCE:
        return False, detail
    if (faint := change[~different].mean()) > 1:
        return False, f"the pixels differ by {faint:.1f} of 255 on average"
    scores = [read_json(file) for p in (folder, again) if (file := p / f"{name}.json").exists()]
    scores = [{k: v for k, v in each.items() if k not in _NOT_SCORES} for each in scores]
    moved = _moved_score(scores[0], scores[1]) if len(scores) == 2 else ""
    return not moved, f"{detail}, but {moved}" if moved else detail


def _moved_score(old: Any, new: Any, place: str = "") -> str:
    """Words on the first score that is not within the tolerance, or nothing."""
    if isinstance(old, list) and isinstance(new, list):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        moved = (_moved_score(old.get(k), new.get(k), f"{place} {k}") for k in old | new)
        return next(filter(None, moved), "")
    if isinstance(old, int) and isinstance(new, int):  # a count of rounds or pixels is no score
        return ""
    before, now = json.dumps(old), json.dumps(new)
    numbers = isinstance(old, int | float) and isinstance(new, int | float)
    near = numbers and math.isclose(old, new, rel_tol=SCORE_TOLERANCE, abs_tol=SCORE_TOLERANCE)
    return "" if near or before == now else f"the score{place} is {now}, and was {before}"
