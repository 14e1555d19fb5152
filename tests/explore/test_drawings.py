"""Undo, the drawings on disk, and the list of clips."""

from pathlib import Path

import numpy as np
import pytest

from mtlab import InputError, explore
from mtlab.explore.base.chooser import find_clips
from tests.explore.clips import disc_outline, two_discs

SHAPE = (72, 128)
PANELS = {"field": "clip", "segmentation": "labels", "contour": "contour", "tracking": "frame"}


@pytest.fixture
def clip():
    np.save(path := Path("discs.npy"), list(two_discs(5, SHAPE)))
    return path


def draw(explorer, name, label=1):
    explorer.pictures[PANELS[name]].stroke(disc_outline(label, 0, SHAPE))


@pytest.mark.parametrize("name", PANELS)
def test_drawings_can_be_undone_and_are_offered_but_not_applied(clip, name):
    def make():
        return getattr(explore, name)(clip)

    def seen(explorer):
        return explorer.pictures[PANELS[name]].image

    explorer = make()
    blank = seen(explorer)
    assert not explorer.offer.options and not Path("mtlab-drawings").exists()
    draw(explorer, name)
    drawn = seen(explorer)
    explorer.undo()
    assert seen(explorer) == blank != drawn
    assert not make().offer.options
    explorer.redo()
    again = make()
    assert len(again.offer.options) == 1 and seen(again) == blank
    again.restore()
    assert seen(again) == drawn and not again.offer.options
    again.undo()
    assert seen(again) == blank


def test_new_drawings_leave_the_old_ones_and_settings_come_back(clip):
    first = explore.tracking(clip)
    draw(first, "tracking")
    first.set(smoothness=2.5)
    draw(explore.tracking(clip), "tracking", 2)
    Path("elsewhere").mkdir()
    third = explore.tracking(clip.rename("elsewhere/discs.npy"))
    _, (older, _) = third.offer.options
    third.offer._handle_custom_msg({"picked": older}, [])
    assert third.settings["smoothness"] == 2.5
    assert np.array_equal(third.result.masks, first.result.masks)


def test_drawings_that_do_not_fit_or_are_damaged_are_refused_whole(clip):
    explorer = explore.tracking(clip, at=4)
    draw(explorer, "tracking")
    with pytest.raises(InputError, match="frame 4 has a drawing"):
        explore.tracking(clip, n_frames=3).restore()
    (file,) = Path("mtlab-drawings").glob("*/*.json")
    file.write_text(file.read_text().replace('"4": "e', '"4": "x'))
    with pytest.raises(InputError, match="damaged"):
        explore.tracking(clip).restore()


def test_a_folder_that_cannot_be_written_is_reported_and_drawing_goes_on(clip):
    Path("mtlab-drawings").write_text("a file in the way")
    explorer = explore.tracking(clip)
    draw(explorer, "tracking")
    assert "not kept on disk" in explorer.footer.warning
    assert explorer.result.masks[-1].any()


def test_the_list_has_footage_and_no_results(tmp_path):
    names = ["a.MP4", "b.jpg", "notes.txt", "day 1/c.tif", ".hidden/d.mp4", "run/run.json"]
    names += ["run/overlay.mp4", *(f"frames/{k}.png" for k in range(20))]
    for name in names:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(find_clips(tmp_path, stills=False).values()) == ["a.MP4", "day 1/c.tif", "frames"]
    assert "b.jpg" in find_clips(tmp_path, stills=True).values()


@pytest.mark.parametrize("name", [*PANELS, "motion"])
def test_another_clip_is_opened_from_the_list(clip, name, monkeypatch):
    monkeypatch.setenv("MTLAB_FOLDER", str(Path.cwd()))
    Path("notebooks").mkdir()
    monkeypatch.chdir("notebooks")
    explorer = getattr(explore, name)("object", max_side=100, n_frames=3)
    ((key, text),) = explorer.chooser.options
    assert text == "discs.npy"
    explorer.chooser._handle_custom_msg({"picked": key}, [])
    fresh = getattr(explore, name)("discs.npy")
    assert np.array_equal(explorer.picture(), fresh.picture())
    with pytest.raises(InputError, match="does not exist"):
        explorer.open_clip("missing.mp4")
    assert explorer.title.text == fresh.title.text
