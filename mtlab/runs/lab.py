"""The work of ``mtlab lab``: JupyterLab on this interpreter, with a copy of the notebooks."""

import os
import secrets
import shutil
import sysconfig
from pathlib import Path
from typing import Any
from urllib.parse import quote

from mtlab.io.files import whole_file
from mtlab.numerics.checks import InputError, check_whole
from mtlab.scenes import bundled_folder

NOTEBOOKS = "mtlab-notebooks"
START = "start.ipynb"


def bundled_notebooks() -> dict[str, Path]:
    """The notebooks that come with mtlab, by their path inside their folder."""
    folder = bundled_folder("notebooks")
    found = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*.ipynb"))}
    return {name: path for name, path in found.items() if ".ipynb_checkpoints" not in name}


def copy_notebooks(folder: Path) -> list[str]:
    """Copy the bundled notebooks that ``folder`` lacks, and name them. None is ever replaced."""
    missing = {k: v for k, v in bundled_notebooks().items() if not os.path.lexists(folder / k)}
    for name, notebook in missing.items():
        with whole_file(folder / name, overwrite=False) as draft:
            draft.write_bytes(notebook.read_bytes())
    return list(missing)


def start_lab(root: Path, port: int | None = None, browser: bool = True) -> None:
    """Serve ``root`` on loopback, behind a new token, until the user ends the server."""
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    if port is not None:
        check_whole(port, "the port", 1, 65535)
    copy_notebooks(root / NOTEBOOKS)

    from jupyterlab.labapp import LabApp

    from mtlab.runs.lab_server import QuietConnection, ThisInterpreter

    # These outrank the user's Jupyter configuration. They are never on a command line, where
    # others on the machine could read the token.
    options = [
        "--ServerApp.ip=127.0.0.1",
        f"--IdentityProvider.token={secrets.token_hex(24)}",
        f"--ServerApp.root_dir={root.resolve()}",
        f"--LabApp.default_url=/lab/tree/{quote(NOTEBOOKS)}/{START}",
        "--ServerApp.allow_root=True",
        *_terminal_options(),
        *([] if browser else ["--no-browser"]),
        *([] if port is None else [f"--ServerApp.port={port}", "--ServerApp.port_retries=0"]),
    ]
    os.environ.update(_environment(root))  # for kernels and terminals
    server: Any = LabApp.initialize_server(
        options,
        kernel_spec_manager_class=ThisInterpreter,
        kernel_websocket_connection_class=QuietConnection,
    )
    server.identity_provider.token_generated = True  # or the printed address would hide it
    server.start()


def _environment(root: Path) -> dict[str, str]:
    """Where clips are looked for, and a PATH on which this ``mtlab`` comes first."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    return {"MTLAB_FOLDER": str(root.resolve()), "PATH": path}


def _terminal_options() -> list[str]:
    """Name the shell, or Jupyter may start it as a login shell, whose profile resets PATH."""
    shell = os.environ.get("SHELL") or shutil.which("sh")
    if os.name == "nt" or shell is None:
        return []
    return [f"--ServerApp.terminado_settings={ {'shell_command': [shell]}!r}"]
