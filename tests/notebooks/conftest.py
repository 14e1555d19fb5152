import re
import sys

import nbclient
import nbformat
import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

from mtlab import scenes

ANSWER = re.compile(r"<details>.*?</details>", re.DOTALL)
CODE = re.compile(r"```python\n(.*?)```", re.DOTALL)
KERNEL = """
from mtlab.runs.process import tune_process
tune_process()
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()
"""
# The notebooks share a kernel, which saves its imports. They share no names, widgets or folder.
RESET = "import ipywidgets, os; ipywidgets.Widget.close_all(); os.chdir({!r})\n%reset -f"


class ThisInterpreter(KernelManager):
    kernel_spec = KernelSpec(
        argv=[sys.executable, "-c", KERNEL, "-f", "{connection_file}"],
        env={
            "TQDM_DISABLE": "1",  # on a slow machine, progress bars would pass for warnings
            "OPENBLAS_NUM_THREADS": "1",
        },
    )


@pytest.fixture(scope="session")
def kernel():
    manager = ThisInterpreter(client_class="jupyter_client.asynchronous.AsyncKernelClient")
    yield manager
    manager.shutdown_kernel(now=True)


@pytest.fixture
def run_notebook(kernel, tmp_path):
    """Run a notebook, or a bundled one by name, and the code of its answers; then check claims.

    A claim is a Python expression, with `np` imported, or statements that end in one.
    """

    def run(notebook, claims=()):
        if isinstance(notebook, str):
            notebook = nbformat.read(scenes.bundled_folder("notebooks") / f"{notebook}.ipynb", 4)
        text = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
        answers = CODE.findall("\n".join(ANSWER.findall(text)))
        checks = [nbformat.v4.new_code_cell(_as_check(claim)) for claim in claims]
        notebook.cells += [*map(nbformat.v4.new_code_cell, [*answers, "import numpy as np"])]
        notebook.cells += checks
        notebook.cells.insert(0, nbformat.v4.new_code_cell(RESET.format(str(tmp_path))))
        if not kernel.is_alive():
            kernel.start_kernel(extra_arguments=["--HistoryManager.hist_file=:memory:"])
        client = nbclient.NotebookClient(notebook, kernel, timeout=900)
        try:
            client.execute()
        finally:
            client.kc.stop_channels()

        widgets = notebook.metadata.get("widgets", {}).values()
        states = [model["state"] for group in widgets for model in group["state"].values()]
        shown = [out for holder in [*notebook.cells, *states] for out in holder.get("outputs", [])]
        # ipywidgets shows an error in a handler, and lets the cell succeed.
        assert not [o for o in shown if o["output_type"] == "error" or o.get("name") == "stderr"]
        assert not [state["error"] for state in states if state.get("error")]
        verdicts = [check.outputs[-1].data["text/plain"] for check in checks]
        false = [c for c, verdict in zip(claims, verdicts, strict=True) if verdict != "True"]
        assert not false, "these do not hold:\n" + "\n".join(false)

    return run


def _as_check(claim):
    *steps, expression = claim.split("\n")
    return "\n".join([*steps, f"bool({expression})"])
