"""The text of the Python that repeats an explorer's result."""

from typing import Any


def call(function: str, /, *args: str, **values: Any) -> str:
    """A call with code for ``args`` and plain ``values``; None is left out."""
    named = [f"{name}={value!r}" for name, value in values.items() if value is not None]
    return f"{function}({', '.join([*args, *named])})"
