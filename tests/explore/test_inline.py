import base64
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell

import mtlab
from mtlab import scenes
from mtlab.explore import inline
from mtlab.numerics.clip import Calibration


@pytest.fixture(scope="module")
def show():
    shell = InteractiveShell.instance()
    inline.register()
    yield lambda value: shell.display_formatter.format(value)[0]
    InteractiveShell.clear_instance()


@pytest.fixture(scope="module")
def scene():
    return scenes.load("object", n_frames=3, max_side=101)


def played(bundle):
    video = re.search(r'src="data:video/mp4;base64,(.*?)"', bundle["text/html"])[1]
    Path("clip.mp4").write_bytes(base64.b64decode(video))
    return mtlab.read_video("clip.mp4")


def test_a_clip_plays(show, scene):
    for clip in (scene.frames, scene.frames[..., 0].astype(np.uint16), scene):
        frames = played(show(clip))
        assert len(frames) == 3 and np.ptp(frames) > 150


@pytest.mark.parametrize(("unit", "rate", "interval"), [("s", 1, 250), ("frame", 25, 100)])
def test_times_set_the_rate_only_if_they_are_seconds(show, scene, unit, rate, interval):
    clip = mtlab.Clip(scene.frames, [0, 1, 2], Calibration(time_unit=unit))
    for value in (clip, scenes.Scene("counted", clip)):
        assert played(show(value)).frame_interval == pytest.approx(1 / rate)
    assert mtlab.explore.tracking(clip).controls["frame"].interval == interval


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
