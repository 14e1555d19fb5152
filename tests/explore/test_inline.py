import base64
import re
import subprocess
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import mtlab
from mtlab import scenes
from mtlab.explore import inline


@pytest.fixture(scope="module")
def show():
    shell = InteractiveShell.instance()
    inline.register()
    yield lambda value: shell.display_formatter.format(value)[0]
    InteractiveShell.clear_instance()


@pytest.fixture(scope="module")
def scene():
    return scenes.load("object", n_frames=3, max_side=101)


def test_a_clip_plays(show, scene, tmp_path):
    for clip in (scene.frames, scene.frames[..., 0].astype(np.uint16), scene):
        video = re.search(r'src="data:video/mp4;base64,(.*?)"', show(clip)["text/html"])[1]
        (tmp_path / "clip.mp4").write_bytes(base64.b64decode(video))
        played = mtlab.read_video(tmp_path / "clip.mp4")
        assert len(played) == 3 and np.ptp(played) > 150


def test_what_is_no_picture_stays_an_array(show, scene):
    for array in (scene.frames.reshape(-1), scene.frames[:0], scene.frames[:, :1]):
        assert list(show(array)) == ["text/plain"]


def test_a_name_stays_text(show, scene):
    library = mtlab.TextureLibrary({"<i>a&b": mtlab.TextureModel.fit(scene.frames)})
    for value in (scenes.Scene("<i>a&b", scene.frames), library):
        page = show(value)["text/html"]
        assert "&lt;i&gt;a&amp;b" in page and "<i>" not in page


def test_models_and_results_show_themselves(show, scene):
    model = mtlab.RegionModel.fit(scene.frames[0], scene.mask)
    match = mtlab.match_region(scene.frames[0], model, scene.mask)
    for value in (model, match, mtlab.segment_textures(scene.frames), scene.frames[:1]):
        assert base64.b64decode(show(value)["image/png"]).startswith(b"\x89PNG")
    field = mtlab.MixedStateModel(-1, 2, 0, [0.125] * 4, [0] * 4)
    assert "<td>0.125</td>" in show(field)["text/html"]
    assert "<video" in show(mtlab.track_textures(scene.frames, 2))["text/html"]
    assert "<table>" in show(mtlab.TextureModel.fit(scene.frames))["text/html"]
    track = show(mtlab.track_object(scene.frames, scene.mask))["text/html"]
    assert "<video" in track and "<td>given</td>" in track


def test_importing_mtlab_in_ipython_is_enough_and_loads_nothing_heavy():
    script = """
import sys
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance()
import mtlab
assert not {"cv2", "numba", "ipywidgets"} & set(sys.modules)
assert "image/png" in shell.display_formatter.format(mtlab.Clip([[[0, 1], [2, 3]]]))[0]
"""
    subprocess.run([sys.executable, "-c", script], check=True)
