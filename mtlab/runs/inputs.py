"""A run's inputs, by role. Those that come as arrays are stored in the run's folder."""

import os
import re
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mtlab.io.files import PathLike, existing_path, local_path
from mtlab.io.masks import save_labels
from mtlab.numerics.checks import InputError, check_numbers
from mtlab.numerics.clip import UNCALIBRATED

FOLDER = "inputs"
PATTERN = rf"{FOLDER}/[\w-]+\.(png|npy|npz)"

Inputs = Mapping[str, Any]  # a path, an array or None for each role


def write_inputs(inputs: Inputs, folder: PathLike) -> dict[str, Path]:
    """The path of each input that is given. Arrays are first saved in ``folder``."""
    return {
        role: existing_path(given) if is_path(given) else save_input(folder, role, given)
        for role, given in inputs.items()
        if given is not None
    }


def save_input(folder: PathLike, role: str, array: Any) -> Path:
    """Save an array without loss, under a name that follows from its role."""
    place = local_path(folder)
    place.mkdir(parents=True, exist_ok=True)
    name = _file_stem(role)
    if role == "features":
        np.save(file := place / f"{name}.npy", check_numbers(array, "the features"))
    elif role == "clip":
        if not isinstance(array, np.ndarray | list | tuple):
            raise InputError("the clip must be a path or an array")
        times = getattr(array, "times", None)
        stored: dict[str, Any] = {} if times is None else {"times": times}
        if (unit := getattr(array, "calibration", UNCALIBRATED).time_unit) != "s":
            stored["time_unit"] = unit
        np.savez(file := place / f"{name}.npz", frames=check_numbers(array, "the clip"), **stored)
    else:
        save_labels(file := place / f"{name}.png", array)
    return file


def carry_over(paths: Mapping[str, Path], stored: list[Path], drafts: Path) -> dict[str, Path]:
    """Copy the inputs that an earlier run ``stored`` into the new run, which replaces that one."""
    own, carried = {file.resolve() for file in stored}, dict(paths)
    for role, path in paths.items():
        if path.resolve() in own:
            (drafts / FOLDER).mkdir(exist_ok=True)
            name = _file_stem(role) + path.suffix
            carried[role] = Path(shutil.copyfile(path, drafts / FOLDER / name))
    return carried


def is_path(given: Any) -> bool:
    """Whether an input is a file's name, and not its content."""
    return isinstance(given, str | os.PathLike)


def _file_stem(role: str) -> str:
    return re.sub(r"\W+", "-", role)
