"""Motion-texture segmentation and model-matching contours for video."""

import sys

import lazy_loader

# Public names are listed in __init__.pyi and load on first use, so that importing stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

if "IPython" in sys.modules:
    from mtlab.explore.inline import register as _show_results_inline

    _show_results_inline()
