"""The clips in the Lab folder, for an explorer's list."""

import os
from collections import deque
from contextlib import suppress
from pathlib import Path

from mtlab.explore.drawing.autosave import FOLDER
from mtlab.io import CLIP_SUFFIXES
from mtlab.io.pictures import PICTURE_SUFFIXES

_MOST_FOLDERS = 200  # nearest first, so that a home folder is listed at once
_MOST_PICTURES = 12  # a folder with more is listed only as a whole
_NOT_FOOTAGE = {"run.json", "pyvenv.cfg", "conda-meta", "__init__.py"}  # mark a folder to skip


def find_clips(root: Path, stills: bool) -> dict[str, str]:
    """The path and caption of each clip below ``root``; with ``stills``, of pictures too."""
    found, waiting = [], deque([root])
    for _ in range(_MOST_FOLDERS):
        if not waiting:
            break
        with suppress(OSError):
            folder = waiting.popleft()
            entries = [e for e in os.scandir(folder) if e.name[0] != "." and e.name != FOLDER]
            if folder != root and any(entry.name in _NOT_FOOTAGE for entry in entries):
                continue
            waiting += sorted(Path(entry) for entry in entries if entry.is_dir())
            files = sorted(Path(entry) for entry in entries if entry.is_file())
            pictures = [file for file in files if file.suffix.lower() in PICTURE_SUFFIXES]
            if len(pictures) > 1 and folder != root:
                found.append(folder)
            listed = {file for file in files if file.suffix.lower() in CLIP_SUFFIXES}
            if len(pictures) > _MOST_PICTURES and folder != root:
                listed -= set(pictures)
            elif stills:
                listed |= set(pictures)
            found += sorted(listed)
    return {str(path): path.relative_to(root).as_posix() for path in found}
