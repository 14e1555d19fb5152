"""Pictures and matplotlib figures of clips, models and results."""

import lazy_loader

# `overlay` and `motion_picture` serve widgets and videos, which must not wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
