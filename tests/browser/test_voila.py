"""Voilà runs a notebook and shows only its outputs, so there is no cell to write to."""

import os
import secrets
import shutil
import subprocess
import time

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.canvas import Canvas
from tests.browser.conftest import INSTALLED, PATIENCE_SECONDS, ROOT, watch_for_faults
from tests.browser.main_job import DEMO, debug_to_the_answer, sign_the_reply
from tests.browser.notebook import Notebook

pytestmark = [pytest.mark.browser, pytest.mark.skipif(not INSTALLED, reason="`make test-wheel` runs this")]
ICONS = "https://cdn.jsdelivr.net/npm/@fortawesome/"  # Voilà's own page links to these.


@pytest.fixture
def voila(tmp_path):
    """The address at which Voilà shows a copy of the demo."""
    shutil.copy(DEMO, tmp_path)
    token = f"t{secrets.token_hex(16)}"
    own_folders = dict.fromkeys(["JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"], str(tmp_path))
    options = ["--no-browser", "--Voila.ip=127.0.0.1", "--port=0", f"--token={token}"]
    env = {**os.environ, **own_folders, "PYTHONPATH": ""}
    with subprocess.Popen([INSTALLED, "-m", "voila", DEMO.name, *options], cwd=tmp_path, env=env) as process:
        try:
            deadline = time.monotonic() + 2 * PATIENCE_SECONDS
            while not (listening := psutil.Process(process.pid).net_connections()):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            yield f"http://127.0.0.1:{listening[0].laddr.port}/?token={token}"
        finally:
            process.terminate()


def test_the_demo_is_edited_and_debugged_with_no_cell_to_write_to(voila, browser_context, tmp_path):
    page, faults = browser_context.new_page(), []
    watch_for_faults(page, faults)
    page.route(f"{ICONS}**", lambda route: route.abort())
    page.goto(voila)
    notebook = Notebook(page, None, None, "voila", ROOT / "test-results" / "voila")
    canvas = Canvas(notebook)
    canvas.expect("review")

    sign_the_reply(canvas)
    expect(notebook.widget.locator("[data-sync]")).to_contain_text("Not written to")
    expect(notebook.button("Copy")).to_be_visible()
    notebook.screenshot("edited", whole_page=True)

    debug_to_the_answer(notebook, canvas)
    assert (tmp_path / DEMO.name).read_bytes() == DEMO.read_bytes()
    assert not [fault for fault in faults if ICONS not in fault]
