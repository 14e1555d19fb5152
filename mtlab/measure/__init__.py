"""Tables and scores from labels. Calling ``mtlab.measure(...)`` calls the function `measure`."""

import importlib
import sys
from types import ModuleType
from typing import Any

from mtlab.measure.table import measure

__all__ = ["measure"]
__wrapped__ = measure  # gives the package the function's signature


class _CallablePackage(ModuleType):
    """Python binds ``mtlab.measure`` to this package on import, so it must be the function too."""

    __call__ = staticmethod(measure)

    def __reduce__(self) -> Any:
        return importlib.import_module, (self.__name__,)


sys.modules[__name__].__class__ = _CallablePackage
