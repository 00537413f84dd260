"""Hosts other than Jupyter: a real marimo, and imitations of the rest in front of a real kernel."""

import json
import os
import socket
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from jupyter_client.manager import start_new_kernel

from tests.browser.conftest import PATIENCE_SECONDS, ROOT, watch_for_faults
from tests.browser.notebook import Notebook


class Hosted(Notebook):
    """Only what a `Notebook` knows of the widget applies."""

    def __init__(self, page, name):
        self.page, self._pictures = page, ROOT / "test-results" / name


class Imitation(Hosted):
    """`"bare"` has anywidget's API and no more. `"vscode"` also names its cells, and honours `set_next_input`."""

    def __init__(self, page, kind, cells, folder):
        super().__init__(page, kind)
        self.cells, self._kind = list(cells), kind
        env = {**os.environ, "PYTHONPATH": str(ROOT), "IPYTHONDIR": str(folder / "ipython")}
        self._manager, self._client = start_new_kernel(PATIENCE_SECONDS, cwd=folder, env=env)
        (folder / "host.html").write_text("<!doctype html><body></body>")
        page.expose_function("exchange", self._exchange)
        page.goto((folder / "host.html").as_uri())
        page.add_script_tag(path=Path(__file__).with_name("imitations.js"))
        page.evaluate("kind => { startHost(kind) }", kind)

    def run_cell(self, index):
        is_vscode = self._kind == "vscode"
        metadata = {"cellId": f"vscode-notebook-cell:/test.ipynb#W{index}sZmlsZQ%3D%3D"} if is_vscode else {}
        self._send("execute_request", {"code": self.cells[index], "silent": False, "store_history": True}, metadata)
        while (reply := self._client.get_shell_msg(timeout=PATIENCE_SECONDS))["msg_type"] != "execute_reply":
            pass
        assert reply["content"]["status"] == "ok", "\n".join(reply["content"]["traceback"])
        for payload in reply["content"]["payload"] if is_vscode else ():
            if payload["source"] == "set_next_input" and payload["replace"]:
                self.cells[index] = payload["text"]

    def run_all(self):
        for index in range(len(self.cells)):
            self.run_cell(index)

    def kill_and_restart_kernel(self):
        self.page.evaluate("loseKernel()")
        self._manager.restart_kernel(now=True)
        self._client.wait_for_ready(PATIENCE_SECONDS)

    def close(self):
        self.page.close()
        self._client.stop_channels()
        self._manager.shutdown_kernel(now=True)

    def _send(self, kind, content, metadata=None):
        self._client.shell_channel.send(self._client.session.msg(kind, content, metadata=metadata))

    def _exchange(self, sent):
        for comm_id, content in json.loads(sent):
            self._send("comm_msg", {"comm_id": comm_id, "data": {"method": "custom", "content": content}})
        received = []
        while self._client.iopub_channel.msg_ready():
            message = self._client.get_iopub_msg()
            buffers = [b64encode(each).decode() for each in message["buffers"]]
            received.append({"type": message["msg_type"], "content": message["content"], "buffers": buffers})
        return json.dumps(received)


class Marimo(Hosted):
    def __init__(self, page, cells, folder):
        super().__init__(page, "marimo")
        self.path = folder / "notebook.py"
        bodies = ("".join(f"    {line}\n" for line in cell.splitlines()) for cell in cells)
        text = "".join(f"\n\n@app.cell\ndef _():\n{body}    return\n" for body in bodies)
        self.path.write_text(f"import marimo\n\napp = marimo.App(width='full')\n{text}")
        (folder / ".marimo.toml").write_text("[runtime]\nauto_instantiate = true\n")
        with socket.create_server(("127.0.0.1", 0)) as spare:
            port = spare.getsockname()[1]
        homes = dict.fromkeys(("HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"), str(folder))
        command = ["marimo", "edit", "--headless", "--skip-update-check", "--no-token", "--host=127.0.0.1"]
        self._process = psutil.Popen(
            [sys.executable, "-m", *command, f"--port={port}", self.path],
            cwd=folder,
            env={**os.environ, **homes, "PYTHONPATH": str(ROOT)},
            stdin=subprocess.DEVNULL,
        )
        self._url = f"http://127.0.0.1:{port}"

    def open(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not any(each.status == psutil.CONN_LISTEN for each in self._process.net_connections()):
            assert self._process.poll() is None and time.monotonic() < deadline, "marimo did not start."
            time.sleep(0.05)
        self.page.goto(self._url)
        self.widget.wait_for()

    def cell_editor(self, index):
        return self.page.get_by_test_id("cell-editor").nth(index).locator(".cm-content")

    def close(self):
        processes = [self._process, *self._process.children(recursive=True)]
        for process in processes:
            process.kill()
        self._process.wait(PATIENCE_SECONDS)
        self.page.close()


@pytest.fixture
def open_host(browser_context, tmp_path):
    """`open_host(kind, *cells)`, where the kind is "marimo" or one of `Imitation`'s. All the cells are run."""
    faults = []
    with ExitStack() as closing:

        def open_host(kind, *cells):
            page = browser_context.new_page()
            host = Marimo(page, cells, tmp_path) if kind == "marimo" else Imitation(page, kind, cells, tmp_path)
            closing.callback(host.close)
            closing.callback(host.screenshot, "end", whole_page=True)
            watch_for_faults(page, faults)
            host.open() if kind == "marimo" else host.run_all()
            return host

        yield open_host
    assert not faults, "\n".join(faults)
