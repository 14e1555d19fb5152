"""Models as versioned JSON text."""

import dataclasses
import json
from typing import Any, Self

from mtlab.numerics.checks import InputError

VERSION = 1


class Stored:
    """Gives a dataclass `to_json` and `from_json`. The text names the class and the version."""

    def to_json(self) -> str:
        """The model as JSON, which `from_json` reads back exactly."""
        header = {"format": f"mtlab.{type(self).__name__}", "version": VERSION}
        return json.dumps(header | dataclasses.asdict(self), indent=1) + "\n"  # type: ignore[call-overload]

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Read what `to_json` wrote."""
        kind, fields = _parse(text)
        if kind is None or not issubclass(kind, cls):
            raise InputError(f"the JSON does not hold a {cls.__name__}")
        try:
            return kind(**fields)
        except TypeError as error:
            raise InputError(f"the JSON is not a whole {kind.__name__}: {error}") from error


def _parse(text: str) -> tuple[type | None, dict[str, Any]]:
    try:
        fields = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"the model is not valid JSON: {error}") from error
    if not isinstance(fields, dict):
        return None, {}
    name, version = fields.pop("format", None), fields.pop("version", None)
    kind = next((k for k in Stored.__subclasses__() if name == f"mtlab.{k.__name__}"), None)
    if kind and version != VERSION:
        raise InputError(f"the model has format version {version!r}; this mtlab reads {VERSION}")
    return kind, fields
