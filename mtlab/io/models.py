"""Model files: the versioned JSON that a model gives and takes."""

import json
from typing import Any

from mtlab.io.files import PathLike, read_json, whole_file
from mtlab.numerics.checks import InputError


def save_model(path: PathLike, model: Any, *, overwrite: bool = False) -> None:
    """Save a fitted texture model as versioned JSON, whole or not at all.

    Parameters
    ----------
    path : str or Path
    model : MixedStateModel, TextureModel or TextureLibrary
    overwrite : bool
        Replace the file if it exists.

    Examples
    --------
    >>> from mtlab import MixedStateModel
    >>> save_model("calm.json", MixedStateModel(-1, 2, 0, [0.1] * 4, [0.2] * 4))
    >>> load_model("calm.json").b
    2.0
    """
    if not hasattr(model, "to_json"):
        raise InputError(f"a {type(model).__name__} is not a model that can be saved")
    with whole_file(path, overwrite) as draft:
        draft.write_bytes(model.to_json().encode())


def load_model(path: PathLike) -> Any:
    """Load a model that `save_model` or ``mtlab segment`` wrote.

    Parameters
    ----------
    path : str or Path

    Returns
    -------
    model
        Of the class that the file names.
    """
    from mtlab.texture import Stored

    content = read_json(path)
    try:
        return Stored.from_json(json.dumps(content))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
