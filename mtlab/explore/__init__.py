"""Explorers: one call gives a widget whose pictures follow its sliders."""

import lazy_loader

# Code that an explorer wrote needs `decode_mask`, and should not wait for the widgets.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
