import pytest


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    """Explorers keep drawings, and save, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MTLAB_FOLDER", raising=False)
