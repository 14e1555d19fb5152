from functools import cache

import pytest

from mtlab import scenes

_load = scenes.load
_load_once = cache(_load)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Explorers keep drawings, and save, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MTLAB_FOLDER", raising=False)


@pytest.fixture(autouse=True)
def _less_waiting(monkeypatch):
    """Each bundled scene is rendered once, and a field's sample settles after two slices."""

    def load(source, **options):
        return (_load_once if source in scenes.NAMES else _load)(source, **options)

    monkeypatch.setattr(scenes, "load", load)
    monkeypatch.setattr("mtlab.explore.textures.field._SWEEPS", 40)
