"""Contours that find and follow an object by matching a model (Chiverton, Mirmehdi and Xie)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
