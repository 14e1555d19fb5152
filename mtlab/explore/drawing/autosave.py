"""Drawings on disk: a folder for each clip, and in it a file for each explorer that drew on it."""

import hashlib
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from mtlab.explore.clips.source import Source
from mtlab.explore.drawing.strokes import Drawing, Edits
from mtlab.io.files import lab_folder, read_json, reading, write_json
from mtlab.numerics.checks import InputError

FOLDER = "mtlab-drawings"
_FORMAT, _VERSION = "mtlab.drawings", 1


class Autosave:
    """One explorer's file of drawings, and those that earlier explorers of its ``kind`` left.

    A clip is known by its name and its first frame, so its drawings are found after it has moved.
    """

    def __init__(self, source: Source, kind: str) -> None:
        first = source.first
        digest = hashlib.sha256(f"{source.start} {first.shape}".encode() + first.tobytes())
        name = f"{file_stem(source.scene.name)}-{digest.hexdigest()[:8]}"
        self.folder = lab_folder().absolute() / FOLDER / name
        self._kind, self._shape = kind, source.shape
        stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}"
        self._file = self.folder / f"{self._kind}-{stamp}.json"

    def write(self, edits: Edits, settings: dict[str, Any]) -> None:
        """Replace this explorer's file."""
        drawings = {name: each.text for name, each in edits.items() if isinstance(each, Drawing)}
        values = {name: each for name, each in edits.items() if name not in drawings}
        content = {"drawings": drawings, "values": values, "settings": settings}
        write_json(self._file, {"format": _FORMAT, "version": _VERSION, **content})

    def remove(self) -> None:
        """Delete this explorer's file."""
        self._file.unlink(missing_ok=True)

    def earlier(self, since: float = 0) -> dict[str, str]:
        """Other explorers' files that changed after ``since``, newest first, with their times."""
        changed = {}
        with suppress(OSError):
            files = set(self.folder.glob(f"{self._kind}-*.json")) - {self._file}
            changed = {file.name: file.stat().st_mtime for file in files}
        return {
            name: time.strftime("%d %b %Y, %H:%M:%S", time.localtime(changed[name]))
            for name in sorted(changed, key=changed.__getitem__, reverse=True)
            if changed[name] > since
        }

    def read(self, name: str) -> tuple[Edits, dict[str, Any]]:
        """The edits and settings in one of the `earlier` files."""
        content = read_json(file := self.folder / name)
        if (content.get("format"), content.get("version")) != (_FORMAT, _VERSION):
            raise InputError(f"{file} does not hold drawings that this mtlab can read")
        with reading(file, "drawings"):
            drawings = {k: Drawing(self._shape, text) for k, text in content["drawings"].items()}
            for drawing in drawings.values():
                _ = drawing.labels  # a damaged one must not become part of the history
            return content["values"] | drawings, dict(content["settings"])


def file_stem(name: str) -> str:
    """A clip's name without its suffix, as a part of a file's name that needs no quoting."""
    return re.sub(r"\W+", "-", Path(name).stem).strip("-")[:40] or "clip"
