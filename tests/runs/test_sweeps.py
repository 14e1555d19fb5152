import json
import os
import signal
import socket
import subprocess
import sys
import textwrap
import time
import weakref
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import mtlab
from mtlab import InputError
from mtlab.runs.notebook import NotebookRunner
from mtlab.sweeps.fingerprint import fingerprint

WORK = """
import os, time
from pathlib import Path

HERE = Path(__file__).parent

def square(x, y=0):
    with open(HERE / "calls", "a") as calls:
        print(x, file=calls)
    (HERE / f"owner-{x}").write_text(str(os.getppid()))
    while x == 3 and (HERE / "hold").exists():
        (HERE / "held").touch()
        time.sleep(0.02)
    return {"square": x * x + y}

def unruly(way):
    print("noise on standard output")
    if way == "raises":
        raise ValueError("bad\\nvalue")
    if way == "crashes":
        os._exit(7)
    if way == "quits":
        os._exit(0)
    time.sleep(600 * (way == "hangs"))
    return 1
"""


@pytest.fixture
def work():
    Path("work.py").write_text(WORK)
    return str(Path("work.py").resolve())


def calls():
    return Counter(map(int, Path("calls").read_text().split()))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_table_and_plot_over_clips_and_a_grid():
    for name in ("=1+1", "$\\x$.npy"):
        Path(name).write_text(name)

    def score(clip, a, b):
        return {"total": np.float32(len(Path(clip).read_text()) + a * b), "by": {"a": a}, "a": 0}

    found = mtlab.sweep(
        score, {"a": np.arange(2), "b": (10, 20, 30)}, ["=1+1", Path("$\\x$.npy")], folder="s"
    )
    assert found.table["total"].tolist() == [
        n + a * b for n in (4, 8) for a in (0, 1) for b in (10, 20, 30)
    ]
    assert found.scores == ("total", "by.a", "result.a")
    cells = found.plot().axes[0].images[0].get_array()
    assert cells.tolist() == [[6, 16], [6, 26], [6, 36]]
    found.plot("by.a", "clip").savefig("names are text.png")
    assert pd.read_csv("s/table.csv")["clip"][0] == "'=1+1"
    assert Path("s/plot.png").exists()


def test_failures_are_recorded_and_the_rest_finish(command, work):
    line = "sweep work.py:unruly -p way raises crashes quits hangs works -o s --timeout 1"
    code, out, errors = command(line)
    table = pd.read_csv("s/table.csv")
    assert (code, len(errors)) == (1, 4)
    assert "1 of 5 runs done" in out
    assert table["status"].tolist() == ["failed", "failed", "failed", "timed out", "done"]
    assert table["error"][:2].tolist() == ["ValueError: bad", "its process died with exit code 7"]


def test_a_numeric_axis_is_sorted_and_categories_are_not_joined():
    found = mtlab.sweep(lambda x, kind: x * len(kind), {"x": [10, 1, 2], "kind": ["bbb", "a"]})
    line = found.plot(against="x").axes[0].lines[-1]
    assert (line.get_xydata().tolist(), line.get_linestyle()) == ([[1, 2], [2, 4], [10, 20]], "-")
    assert found.plot(against="kind").axes[0].lines[-1].get_linestyle() == "None"
    assert found.plot().axes[0].images[0].get_array().tolist() == [[3, 6, 30], [1, 2, 10]]


def test_a_script_needs_no_main_guard_and_keeps_its_process_as_it_was():
    Path("code").mkdir()
    Path("code/neighbour.py").write_text(
        "import mtlab.numerics.threads as t; count = t.thread_count"
    )
    Path("code/work.py").write_text("import neighbour\ndef f(x): return x * neighbour.count()")
    Path("random.py").write_text("raise SystemExit('the working folder shadows Python')")
    Path("scripts").mkdir()
    Path("scripts/script.py").write_text(
        "import gc, os, sys, mtlab\n"
        "sweep = mtlab.sweep\n"
        "state = lambda: (sys.path[:], os.getcwd(), gc.get_threshold(), dict(os.environ))\n"
        "before = state()\n"
        "print(sweep('code/work.py:f', {'x': [3]}).table['score'].tolist(), state() == before)"
    )
    done = subprocess.run([sys.executable, "scripts/script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[3] True\n", "")


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_ends_the_workers_without_a_traceback(work):
    Path("hold").touch()
    line = [sys.executable, "-m", "mtlab", "sweep", "work.py:square", "-p", "x", "3", "-o", "s"]
    with subprocess.Popen(
        line,
        stderr=subprocess.PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        wait_for(Path("held").exists)
        os.killpg(process.pid, signal.SIGINT)
        errors = process.communicate(timeout=60)[1]  # ends when the workers have closed it too
    assert (process.returncode, errors.splitlines()[-1]) == (130, "mtlab: error: interrupted")
    assert "Traceback" not in errors


def test_threads_caps_the_workers(command):
    Path("work.py").write_text("import os\ndef pid(x): return os.getpid()")
    for count in (1, 2):
        command(f"sweep work.py:pid -p x 1 2 3 -o s{count} --threads {count}")
        assert pd.read_csv(f"s{count}/table.csv")["score"].nunique() == count


def test_a_notebook_runs_under_a_long_tmpdir_and_keeps_one_line_of_progress(
    write_notebook, monkeypatch
):
    Path("t" * 120).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(Path("t" * 120).absolute()))
    write_notebook("n.ipynb", "for k in range(3): print(f'\\r{k} of 2', end='', flush=True)")
    NotebookRunner().run(Path("n.ipynb"), {}, Path("done.ipynb"))
    outputs = json.loads(Path("done.ipynb").read_text())["cells"][-1]["outputs"]
    assert ["".join(output["text"]) for output in outputs] == ["2 of 2"]


def test_runs_are_reused_until_their_code_or_clip_changes():
    def length(offset):
        return lambda clip: len(Path(clip).read_text()) + offset

    def run(function):
        found = mtlab.sweep(function, clips=["a", "b"], folder="s", workers=1)
        return found.table["score"].tolist(), found.reused

    Path("a").write_text("a")
    Path("b").write_text("bb")
    assert run(length(0)) == ([1, 2], 0)
    assert run(length(0)) == ([1, 2], 2)
    assert run(length(10)) == ([11, 12], 0)
    Path("b").write_text("bbb")
    assert run(length(10)) == ([11, 13], 1)
    Path("b").write_bytes(b"\xff")
    assert run(length(10))[1] == run(length(10))[1] == 1  # a failure is tried again


def test_fingerprint_follows_helpers_and_data_but_not_comments():
    def of(text):
        names = {"__name__": "__main__"}
        exec(compile(text, "<cell>", "exec"), names)
        return fingerprint(names["f"])

    text = "import numpy as np\nW = np.ones(3)\ndef g(x): return x + 1\n"
    text += "def f(x, k=2): return [g(w) for w in W] or f"
    assert of(text) == of(f"# a comment\n\n{text}")
    for old, new in (("x + 1", "x + 2"), ("ones", "zeros"), ("k=2", "k=3"), ("g(w)", "-g(w)")):
        assert of(text) != of(text.replace(old, new))


def test_a_killed_sweep_repeats_no_finished_run(command, work):
    Path("hold").touch()
    line = "sweep work.py:square -p x 0 1 2 3 4 -o s --workers 1"
    with subprocess.Popen([sys.executable, "-m", "mtlab", *line.split()]) as process:
        wait_for(Path("held").exists)
        process.kill()
    Path("hold").unlink()
    code, out, _ = command(line)
    assert (code, calls()) == (0, {0: 1, 1: 1, 2: 1, 3: 2, 4: 1})
    assert "5 of 5 runs done, 3 of them kept" in out
    assert pd.read_csv("s/table.csv")["square"].tolist() == [0, 1, 4, 9, 16]


def test_a_notebook_is_swept(write_notebook):
    write_notebook(
        "n.ipynb",
        ("source = 'trees'\nk = 1\noutput_dir = ''", "parameters"),
        "import json, pathlib\nscores = {'paper': {'iou': len(source) / k}}",
        "pathlib.Path(output_dir, 'n.json').write_text(json.dumps(scores))",
    )
    table = mtlab.sweep("n.ipynb", {"k": [0, 2]}, ["fountain"], folder="s").table
    assert "ZeroDivisionError" in table["error"][0]
    assert table["paper.iou"][1] == 4
    assert Path("s/runs", table["run"][1], "n.ipynb").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("work.py:square", {"xx": [1]}), "did you mean 'x'"),
        (("work.py:square", {"y": [1]}), "missing a required argument: 'x'"),
        (("work.py:squar", {"x": [1]}), "did you mean 'square'"),
        (("work.py:square", {"x": []}), "no values for 'x'"),
        (("work.py:square", {"x": range(10**12)}), "above the limit"),
        (("work.py:square", {}, ["gone.mp4"]), "gone.mp4 does not exist"),
        (("fountian", {"seed": [1]}), "did you mean 'fountain'"),
        (("fountain", {"sed": [1]}), "did you mean 'seed'"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused_at_once(work, arguments, cause):
    with pytest.raises(InputError, match=cause):
        mtlab.sweep(*arguments, folder="s")
    assert not Path("s").exists()


def test_a_cluster_gives_the_local_table_though_a_worker_is_killed(work):
    distributed = pytest.importorskip("distributed")
    from concurrent.futures import ThreadPoolExecutor

    def same_part(found):
        return found.table.drop(columns="seconds")

    target, grid = f"{work}:square", {"x": range(8), "y": 0.5}
    local = mtlab.sweep(target, grid)
    layout = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1"}
    with (
        distributed.LocalCluster(**layout, dashboard_address="127.0.0.1:0") as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor(1) as pool,
    ):
        pd.testing.assert_frame_equal(
            same_part(mtlab.sweep(target, grid, client=client)), same_part(local)
        )
        workers = client.run(os.getpid).values()
        Path("hold").touch()
        running = pool.submit(mtlab.sweep, target, grid, client=cluster.scheduler_address)
        try:
            wait_for(Path("held").exists)
            victim = int(Path("owner-3").read_text())
            assert victim in workers
            os.kill(victim, 9)
            wait_for(lambda: calls()[3] == 4)
        finally:
            Path("hold").unlink()
        pd.testing.assert_frame_equal(same_part(running.result()), same_part(local))
        late = mtlab.sweep(f"{work}:unruly", {"way": ["hangs", "works"]}, client=client, timeout=1)
        assert late.table["status"].tolist() == ["timed out", "done"]


def test_an_address_without_a_scheduler_gets_one_line(command, work):
    dask = pytest.importorskip("dask")
    with socket.socket() as silent, dask.config.set({"distributed.comm.timeouts.connect": "1s"}):
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        code, _, errors = command(f"sweep work.py:square -p x 1 -o s --scheduler {address}")
    assert (code, errors) == (2, [f"mtlab: error: no Dask scheduler answers at {address}"])


def test_a_worker_frees_each_runs_garbage():
    def cycles_alive(number):
        class Cycle:
            pass

        cycle = Cycle()
        cycle.itself = cycle
        made = sys.__dict__.setdefault("made", weakref.WeakSet())
        made.add(cycle)
        return len(made)

    found = mtlab.sweep(cycles_alive, {"number": range(4)}, workers=1)
    assert found.table["score"].tolist() == [1] * 4


READS = """
import helper
from pathlib import Path
Path("scratch").write_text(str(k))
total = helper.OFFSET + sum(int(f.read_text()) for f in Path(f"truth-{k}").iterdir())
total += 0 * int(Path("scratch").read_text())
"""


@pytest.mark.parametrize("target", ["work.py:score", "work.ipynb"])
def test_a_run_is_done_again_when_a_file_that_it_read_changes(target, write_notebook):
    Path("work.py").write_text(f"def score(k):{textwrap.indent(READS, '  ')}  return total")
    save = "Path(output_dir, 's.json').write_text(f'{{\"score\": {total}}}')"
    write_notebook("work.ipynb", ("k = 0\noutput_dir = ''", "parameters"), READS, save)
    for k in (0, 1):
        Path(f"truth-{k}").mkdir()

    def after(changes):
        for name, text in changes.items():
            Path(name).write_text(text)
        found = mtlab.sweep(target, {"k": [0, 1]}, folder="s", workers=1)
        return found.table["score"].tolist(), found.reused

    assert after({"helper.py": "OFFSET = 0", "truth-0/a": "1", "truth-1/a": "2"}) == ([1, 2], 0)
    assert after({"unread": "3"}) == ([1, 2], 2)
    assert after({"truth-0/a": "4", "truth-1/b": "5"}) == ([4, 7], 0)
    if target.endswith("score"):  # one worker imports the module once, for both runs
        assert after({"helper.py": "OFFSET = 10"}) == ([14, 17], 0)
