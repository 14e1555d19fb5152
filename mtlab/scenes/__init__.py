"""Scenes to work on: rendered ones with known truth, real cuts, or the user's own file."""

from mtlab.scenes.catalogue import NAMES, bundled_folder, load, read_object, read_region
from mtlab.scenes.faults import add_noise, add_shake
from mtlab.scenes.regions import box_mask, core, touching_start
from mtlab.scenes.scene import Scene

__all__ = [
    "NAMES",
    "Scene",
    "add_noise",
    "add_shake",
    "box_mask",
    "bundled_folder",
    "core",
    "load",
    "read_object",
    "read_region",
    "touching_start",
]
