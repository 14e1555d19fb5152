"""Motion-texture segmentation and model-matching contours for video."""

import importlib
import sys
from types import ModuleType

import lazy_loader

# Public names are listed in __init__.pyi and load on first use, so that importing stays quick.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
# lazy_loader guards the name `measure` with a module class that cloudpickle cannot send to workers.
sys.modules[__name__].__class__ = ModuleType


def __getattr__(name: str) -> object:
    # `measure` is a package that can be called, whichever import comes first.
    return importlib.import_module("mtlab.measure") if name == "measure" else _load(name)


if "IPython" in sys.modules:
    from mtlab.explore.inline import register as _show_results_inline

    _show_results_inline()
