"""Running a notebook with parameters, on this interpreter's kernel."""

import ast
import json
import logging
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from mtlab.io.files import read_json, reading
from mtlab.numerics.threads import thread_count
from mtlab.runs.record import plain

_COLOUR_CODE = re.compile(r"\x1b\[[0-9;]*m")
_SOCKET_PATH_LIMIT = 90  # bytes; Unix allows 103 or more, and Jupyter adds to the name
# Files in the working folder could shadow the kernel's imports. IPython puts it back on the path.
_KERNEL = """
import sys
sys.path[:] = filter(None, sys.path)
from mtlab.runs.process import tune_process
tune_process()
from mtlab import set_threads
set_threads({threads})
{setup}
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()
"""

# A failure is raised as a NotebookError, so papermill need not print it too.
logging.getLogger("papermill").addHandler(logging.NullHandler())


class NotebookError(Exception):
    """A cell failed. The message is one line."""


def declared_parameters(notebook: Path) -> dict[str, Any]:
    """The names that the cell tagged ``parameters`` sets, with their values if they are plain."""
    declared: dict[str, Any] = {}
    with reading(notebook, "a notebook"):
        for cell in read_json(notebook)["cells"]:
            if "parameters" not in cell["metadata"].get("tags", ()):
                continue
            for line in ast.parse("".join(cell["source"])).body:
                if isinstance(line, ast.Assign | ast.AnnAssign) and line.value:
                    target = line.targets[0] if isinstance(line, ast.Assign) else line.target
                    declared[name := ast.unparse(target)] = None
                    with suppress(ValueError):
                        declared[name] = plain(ast.literal_eval(line.value))
    return declared


class NotebookRunner:
    """Runs notebooks, from any number of threads, in new kernels that first run ``setup``."""

    def __init__(self, setup: str = "") -> None:
        self._setup = setup
        self._managers: list[Any] = []
        self._stopped = False

    def run(
        self,
        notebook: Path,
        parameters: Mapping[str, Any],
        executed: Path | None,
        *,
        cwd: Path | None = None,
        explorers: bool = False,
    ) -> None:
        """Run a notebook, and save it with its outputs as ``executed``.

        Without that file, nobody would see a cell's value, so it is not drawn. Unless
        ``explorers``, the run ends before the first cell that is tagged ``explorer``.
        """
        import nbformat
        import papermill
        from nbclient.exceptions import DeadKernelError

        document = nbformat.reads(json.dumps(read_json(notebook)), as_version=4)
        if not explorers:
            document.cells = list(
                takewhile(lambda c: "explorer" not in c.metadata.get("tags", ()), document.cells)
            )
        with tempfile.TemporaryDirectory(prefix="mtlab-") as sockets:
            try:
                done = papermill.execute_notebook(
                    document,
                    None,
                    plain(dict(parameters)),
                    kernel_name="python3",
                    language="python",
                    progress_bar=False,
                    start_timeout=300,
                    kernel_manager_class=self._manager_class(Path(sockets), cwd, bool(executed)),
                    shutdown_kernel="immediate",
                    coalesce_streams=True,  # a progress bar leaves only its last state
                )
            except papermill.PapermillExecutionError as error:
                raise NotebookError(_one_line(error)) from error
            except DeadKernelError as error:
                raise NotebookError("the kernel died, perhaps for lack of memory") from error
        if executed:
            executed.write_text(nbformat.writes(done), encoding="utf-8")

    def stop(self) -> None:
        """End the kernels, which Ctrl-C does not reach, and start no more."""
        self._stopped = True
        for manager in self._managers:
            if process := getattr(manager.provisioner, "process", None):
                process.kill()

    def _manager_class(self, sockets: Path, cwd: Path | None, shows_values: bool) -> type:
        from jupyter_client.kernelspec import KernelSpec
        from jupyter_client.manager import AsyncKernelManager

        runner, code = self, _KERNEL.format(threads=thread_count(), setup=self._setup)
        launch = [sys.executable, "-c", code, "-f", "{connection_file}"]
        if not shows_values:
            launch.append("--InteractiveShell.ast_node_interactivity=none")

        class PinnedManager(AsyncKernelManager):
            """Ignores the user's own "python3" kernel, which may not have mtlab."""

            kernel_spec = KernelSpec(argv=launch, language="python")

            async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
                # Kernels that start together can race for a TCP port, so prefer a Unix socket.
                if os.name == "posix" and len(bytes(sockets)) < _SOCKET_PATH_LIMIT:
                    self.transport, self.ip = "ipc", str(sockets / "kernel")
                if cwd:  # papermill's own option would change this process's folder
                    options["cwd"] = str(cwd)
                runner._managers.append(self)
                await super().start_kernel(**options, stderr=subprocess.DEVNULL)
                if runner._stopped:
                    runner.stop()

        return PinnedManager


def _one_line(error: Any) -> str:
    message = _COLOUR_CODE.sub("", error.evalue).strip().partition("\n")[0]
    if error.ename == "InputError":
        return message
    return f"cell {error.exec_count} raised {error.ename}: {message}"
