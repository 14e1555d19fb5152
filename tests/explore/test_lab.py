import asyncio
import json
import sys
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest
from jupyter_client.session import Session
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

from mtlab.cli import main
from mtlab.runs.lab import bundled_notebooks, copy_notebooks
from mtlab.runs.lab_server import QuietConnection
from tests.explore.browser import lab_server


def test_an_edited_notebook_is_kept_and_a_deleted_one_comes_back(tmp_path):
    assert "start.ipynb" in copy_notebooks(tmp_path)
    (tmp_path / "start.ipynb").write_text("mine")
    (tmp_path / "trees.ipynb").unlink()
    assert copy_notebooks(tmp_path) == ["trees.ipynb"]
    assert (tmp_path / "start.ipynb").read_text() == "mine"
    assert (tmp_path / "trees.ipynb").read_bytes() == bundled_notebooks()[
        "trees.ipynb"
    ].read_bytes()


def test_a_missing_folder_is_not_made(tmp_path, capsys):
    assert main(["lab", str(tmp_path / "nowhere")]) == 2
    assert "nowhere is not a folder" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_address_token_and_kernel_outrank_the_users_configuration(tmp_path):
    kernel = tmp_path / ".jupyter/kernels/python3"
    kernel.mkdir(parents=True)
    other = {"argv": ["another-python"], "display_name": "Other", "language": "python"}
    (kernel / "kernel.json").write_text(json.dumps(other))
    config = {"ServerApp": {"ip": "localhost", "token": ""}, "IdentityProvider": {"token": ""}}
    with lab_server(tmp_path, config) as address:
        parts, fetch = urlsplit(address), build_opener(ProxyHandler({})).open
        (info,) = (tmp_path / ".jupyter").glob("jpserver-*.json")
        assert json.loads(info.read_text())["hostname"] == "127.0.0.1"
        assert parts.path == "/lab/tree/mtlab-notebooks/start.ipynb"
        api = f"http://{parts.netloc}/api"
        with pytest.raises(HTTPError, match="403"):
            fetch(f"{api}/contents")
        assert json.load(fetch(f"{api}/contents/mtlab-notebooks/start.ipynb?{parts.query}"))["size"]
        kernels = json.load(fetch(f"{api}/kernelspecs?{parts.query}"))["kernelspecs"]
        assert [each["spec"]["argv"][0] for each in kernels.values()] == [sys.executable]


def test_only_a_widget_that_lasts_makes_the_kernel_look_busy(monkeypatch):
    session, passed = Session(), []

    def pass_on(_connection, _stream, parts):
        message = session.deserialize(session.feed_identities(parts)[1])
        passed.append(message["content"]["execution_state"])

    monkeypatch.setattr(ZMQChannelsWebsocketConnection, "handle_outgoing_message", pass_on)
    connection = QuietConnection(session=session)

    def report(cause, *states):
        for state in states:
            status = session.msg("status", {"execution_state": state}, session.msg(cause))
            connection.handle_outgoing_message("iopub", session.serialize(status))

    async def talk():
        report("execute_request", "busy", "idle")
        report("comm_msg", "busy", "idle", "busy")
        assert passed == ["busy", "idle", "idle"]
        while len(passed) == 3:
            await asyncio.sleep(0.05)
        report("comm_msg", "idle")

    asyncio.run(asyncio.wait_for(talk(), 120))
    assert passed[3:] == ["busy", "idle"]
