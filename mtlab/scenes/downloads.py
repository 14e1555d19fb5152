"""Real clips that are too large to bundle. Each is downloaded once, and checked by its hash."""

import os
from pathlib import Path

from mtlab.numerics.checks import InputError

BASE_URL = "https://raw.githubusercontent.com/hhoppe/data/cd020f423e5a2d128c87b2a72bbbe361df2b2067/"
CREDIT = "filmed by Hugues Hoppe, CC0"
CLIPS = {  # the file, and its SHA-256
    "rapids": (
        "brink_20_640x360.mp4",
        "1ef0bfb287d539cc3cd89b2afd6ac80289c3936f849fe18a44b76ad7bcde8726",
    ),
    "palms": (
        "palmtrees_loop_512.mp4",
        "d4b1df01428afcda1c841d20f6ee9f9875b787da2a58c3115fca26f8381ef226",
    ),
}


def fetch(name: str) -> Path:
    """The file of one of `CLIPS`, in the folder ``MTLAB_DATA`` or else the user's cache."""
    import pooch

    file, digest = CLIPS[name]
    folder = Path(os.environ.get("MTLAB_DATA") or pooch.os_cache("mtlab")).expanduser()
    try:
        return Path(pooch.retrieve(BASE_URL + file, f"sha256:{digest}", file, folder))
    except (OSError, ValueError) as error:  # pooch raises ValueError for a wrong hash
        cause = "its hash is wrong" if isinstance(error, ValueError) else type(error).__name__
        raise InputError(
            f"{name!r} could not be downloaded ({cause}): save {BASE_URL}{file} in {folder}, "
            "or set MTLAB_DATA to a folder that has it"
        ) from error
