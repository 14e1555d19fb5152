import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from mtlab import write_mask
from mtlab.runs import segment

pytestmark = pytest.mark.usefixtures("footage")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and resource limits")

TRACK = "track objects.mkv --mask red.png -o out"


def edit_record(change, **saving):
    record = json.loads(Path("out/run.json").read_text())
    change(record)
    Path("out/run.json").write_text(json.dumps(record, indent=1, ensure_ascii=False), **saving)


def test_a_second_run_replaces_its_own_files_only(command):
    command(TRACK)
    for name in ("out/notes.txt", "out/masks/cover.png", "out/labels.png", "out/s"):
        Path(name).write_text("mine")
    Path("out/masks/00001.png").unlink()
    assert command(f"{TRACK} --stop 3")[0] == 0
    masks = sorted(file.name for file in Path("out/masks").iterdir())
    assert masks == ["00000.png", "00001.png", "00002.png", "cover.png"]
    assert Path("out/notes.txt").read_text() == Path("out/labels.png").read_text() == "mine"


def test_results_may_go_beside_the_footage(command):
    assert command("segment textures.npy -o . --classes 3")[0] == 0
    assert command("segment textures.npy -o .")[0] == 0
    assert sorted(file.name for file in Path("models").iterdir()) == [
        "class-0.json",
        "class-1.json",
    ]


@pytest.mark.parametrize("after_a_run", [False, True])
@pytest.mark.parametrize("name", ["overlay.mp4", "run.json", "masks/00003.png", "masks/00099.png"])
def test_a_users_file_is_neither_lost_nor_mixed_in(command, snapshot, name, after_a_run):
    if after_a_run:
        command(TRACK)
    Path("out/masks").mkdir(parents=True, exist_ok=True)
    Path("out", name).write_text('{"mine": 1}')
    before = snapshot()
    code, _, errors = command(TRACK)
    assert (code, len(errors)) == (2, 1)
    assert name in errors[0]
    assert snapshot() == before


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("segment textures.npy -o out", "results of mtlab track"),
        ("track objects.mkv --mask out/masks/00004.png --start 4 -o out", "is an input"),
        ("track out/masks --mask red.png -o out", "is an input"),
        ("segment textures.npy -o red.png", "is a file"),
        ("repeat out -o out", "choose another folder"),
    ],
)
def test_other_results_and_inputs_are_kept(command, snapshot, line, cause):
    command(TRACK)
    before = snapshot()
    assert cause in command(line)[2][0]
    assert snapshot() == before


def test_a_file_that_appears_during_the_run_is_kept(command, monkeypatch):
    def meanwhile(*_):
        Path("out/labels.png").write_text("mine")

    monkeypatch.setattr(segment, "save_model", meanwhile)
    assert command("segment textures.npy -o out")[0] == 2
    assert [file.read_text() for file in Path("out").iterdir()] == ["mine"]


def test_a_record_cannot_claim_other_files(command):
    command(TRACK)
    edit_record(
        lambda record: record["files"].update({"../red.png": record["inputs"]["mask"]["sha256"]})
    )
    assert "outside its folder" in command(TRACK)[2][0]
    assert Path("red.png").exists()


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, 9])
def test_an_interrupted_run_leaves_the_earlier_results(command, snapshot, objects, number):
    command(TRACK)
    np.save("long.npy", np.concatenate([objects[0], objects[0][::-1]] * 100))
    before = snapshot()
    line = [sys.executable, "-m", "mtlab", *TRACK.replace("objects.mkv", "long.npy").split()]
    with subprocess.Popen(
        line,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not any(Path("out").glob(".*/masks/00003.png")):
            time.sleep(0.01)
        process.send_signal(number)
        assert "Traceback" not in process.communicate()[1]
    if number == 9:  # a killed run cannot tidy up, so the next one does
        assert before.items() < snapshot().items()
        command(TRACK)
    else:
        assert process.returncode == 130
    assert snapshot() == before


KILLED_AT_A_MOVE = """
import os, runpy, sys
left = int(sys.argv.pop(1))
def watch(event, names):
    global left
    if event == "os.rename" and any(".mtlab" not in str(name) for name in names[:2]):
        if (left := left - 1) < 0:
            os._exit(9)
sys.addaudithook(watch)
runpy.run_module("mtlab", run_name="__main__")
"""


@pytest.mark.parametrize("moves", [3, 18])  # while the old files leave, and while the new ones come
def test_a_run_killed_while_it_moves_its_files_does_not_block_the_next(command, snapshot, moves):
    command(TRACK)
    before = snapshot()
    line = [sys.executable, "-c", KILLED_AT_A_MOVE, str(moves), *TRACK.split(), "--start", "1"]
    assert subprocess.run(line).returncode == 9
    assert not Path("out/run.json").exists()
    assert command(TRACK)[0] == 0
    assert snapshot() == before


@posix_only
@pytest.mark.parametrize("room", [100, 1500, 4000])
@pytest.mark.parametrize("line", [TRACK, "segment textures.npy -o out"])
def test_a_full_disk_leaves_the_earlier_results(command, snapshot, line, room):
    import resource

    command(line)
    before, limits = snapshot(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        code, _, errors = command(f"{line} --stop 7")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (code, len(errors)) == (1, 1)
    assert snapshot() == before


@pytest.mark.parametrize("line", [TRACK, "segment textures.npy -o out --smoothness 2 --stop 9"])
def test_repeat_matches_and_changes_nothing(command, snapshot, line):
    command(line)
    before = snapshot()
    code, out, _ = command("repeat out/run.json")
    assert (code, out.split()[1]) == (0, "matches:")
    assert snapshot() == before


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_repeat_reads_a_record_from_windows_after_a_move(command, encoding):
    command(TRACK)
    edit_record(lambda record: None, encoding=encoding, newline="\r\n")
    Path("été").mkdir()
    for name in ("out", "objects.mkv", "red.png"):
        Path(name).rename(Path("été", name))
    assert command("repeat été/out -o again")[0] == 0
    assert Path("again/masks/00007.png").exists()


def test_repeat_says_what_differs(command):
    command("segment textures.npy -o out")
    edit_record(lambda record: record["parameters"].update(classes=1))
    edit_record(lambda record: record["packages"].update(numpy="1.0"))
    code, out, _ = command("repeat out")
    assert code == 1
    assert "% of the pixels have another label (numpy 1.0 is now" in out


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda: write_mask("red.png", np.eye(63, 95), overwrite=True), "red.png, has changed"),
        (lambda: Path("objects.mkv").unlink(), "objects.mkv, is missing"),
        (lambda: edit_record(lambda r: r.update(version=2)), "version 2"),
        (lambda: edit_record(lambda r: r.pop("inputs")), "'inputs' is missing"),
        (lambda: edit_record(lambda r: r["parameters"].update(smoothnes=1)), "'smoothness'?"),
        (lambda: edit_record(lambda r: r["parameters"].update(start="1")), "start must be"),
    ],
)
def test_repeat_names_what_stops_it(command, spoil, cause):
    command(TRACK)
    spoil()
    code, _, errors = command("repeat out")
    assert code == 2
    assert cause in errors[0]
