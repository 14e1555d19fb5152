"""Downloads, from a server that the test itself runs."""

import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from mtlab import InputError, scenes
from mtlab.scenes import downloads


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The file that is served as "rapids"."""
    (tmp_path / "site").mkdir()
    file = tmp_path / "site/clip.mp4"
    file.write_bytes((scenes.bundled_folder("data") / "cup.mp4").read_bytes())
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent))
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    monkeypatch.setattr(downloads, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
    monkeypatch.setitem(downloads.CLIPS, "rapids", (file.name, digest))
    monkeypatch.setenv("MTLAB_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield file
    server.shutdown()
    server.server_close()


def test_a_clip_is_downloaded_once(served):
    first = scenes.load("rapids", n_frames=2)
    served.unlink()
    assert np.array_equal(first.frames, scenes.load("cup", n_frames=2).frames)
    assert np.array_equal(scenes.load("rapids", n_frames=2).frames, first.frames)
    assert (first.title, first.truth) == ("rapids (real footage)", None)


def test_a_damaged_copy_is_downloaded_again(served, tmp_path):
    downloads.fetch("rapids").write_bytes(b"half a clip")
    assert downloads.fetch("rapids").read_bytes() == served.read_bytes()


def test_other_content_is_refused_and_not_kept(served, tmp_path):
    served.write_bytes(b"a login page")
    with pytest.raises(InputError, match="hash is wrong"):
        scenes.load("rapids")
    assert not list((tmp_path / "cache").iterdir())


def test_a_failed_download_says_where_to_put_the_file(served):
    served.unlink()
    with pytest.raises(InputError, match=r"HTTPError.*clip\.mp4 in .*cache"):
        scenes.load("rapids")
