"""Motion-texture segmentation and model-matching contours for video."""

import lazy_loader

# Public names are listed in __init__.pyi and load on first use, so that importing stays quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
