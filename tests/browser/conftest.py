"""A real Jupyter server and a real Chromium, for all these tests. `open_notebook` is the way in."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import nbformat
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.notebook import Notebook, Server

ROOT = Path(__file__).parents[2]
PATIENCE_SECONDS = int(os.environ.get("DESIGNER_TEST_PATIENCE", 60))
# The Python of an environment that has the package installed, to test that in place of this checkout.
INSTALLED = os.environ.get("DESIGNER_TEST_PYTHON")
# The path of a Firefox to use in place of Chromium. `make test-wheel` has a Playwright that can drive it.
FIREFOX = os.environ.get("DESIGNER_FIREFOX")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-gpu",  # Without a GPU, emulating one is slower than drawing in software.
    "--disable-quic",
    "--no-first-run",
]
PASSED = pytest.StashKey[bool]()
VIEWPORT = {"width": 1400, "height": 1100}
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": '{"fetchNews": "false"}',
    "@jupyterlab/docmanager-extension/plugin": '{"autosave": false}',
}


def pytest_collection_modifyitems(items):
    for item in items:
        if "open_notebook" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    result = yield
    item.stash[PASSED] = True
    return result


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server has both applications: JupyterLab at /lab and Notebook 7 at /notebooks."""
    home = tmp_path_factory.mktemp("jupyter")
    folders = {
        name: home / name.lower()
        for name in (
            "JUPYTER_CONFIG_DIR",
            "JUPYTER_DATA_DIR",
            "JUPYTER_RUNTIME_DIR",
            "JUPYTERLAB_SETTINGS_DIR",
            "JUPYTERLAB_WORKSPACES_DIR",
            "IPYTHONDIR",
        )
    }
    for plugin, text in SETTINGS.items():
        path = folders["JUPYTERLAB_SETTINGS_DIR"] / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    files, log, token = home / "files", home / "server.log", secrets.token_hex(16)
    files.mkdir()
    command = [
        INSTALLED or sys.executable,
        *("-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
        f"--ServerApp.root_dir={files}",
        f"--IdentityProvider.token=t{token}",
        "--ServerApp.jpserver_extensions=jupyter_lsp=False",
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        "--LabApp.expose_app_in_browser=True",
        "--JupyterNotebookApp.expose_app_in_browser=True",
    ]
    env = {**os.environ, **{name: str(path) for name, path in folders.items()}}
    env["PYTHONPATH"] = "" if INSTALLED else str(ROOT)
    with log.open("w") as output:
        process = subprocess.Popen(command, env=env, cwd=files, stdout=output, stderr=subprocess.STDOUT)
    try:
        deadline = time.monotonic() + 2 * PATIENCE_SECONDS
        while not (address := re.search(r"http://127\.0\.0\.1:[1-9]\d*", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, f"No server:\n{log.read_text()}"
            time.sleep(0.05)
        yield Server(address[0], f"t{token}", files, folders["JUPYTERLAB_SETTINGS_DIR"])
    finally:
        process.terminate()
        process.wait(PATIENCE_SECONDS)


@pytest.fixture(scope="package")
def browser_context():
    """Pages share its cache of Jupyter's scripts. It ends with this folder, since it holds the event loop."""
    path = os.environ.get("DESIGNER_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    expect.set_options(timeout=PATIENCE_SECONDS * 500)
    with sync_playwright() as playwright:
        if FIREFOX:
            offline = {"network.dns.disabled": True}
            browser = playwright.firefox.launch(
                channel="moz-firefox", executable_path=FIREFOX, firefox_user_prefs=offline
            )
        else:
            browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        permissions = [] if FIREFOX else ["clipboard-read", "clipboard-write"]
        context = browser.new_context(viewport=VIEWPORT, permissions=permissions)
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield context
        browser.close()


def watch_for_faults(page, faults):
    def on_console(message):
        # Our code is loaded from blob: addresses. Jupyter's own complaints are not ours to answer for.
        ours = message.location["url"].startswith("blob:") or re.search("blob:|anywidget", message.text)
        is_only_slow = re.match(r"Plugin .* (took .*|is taking too long) to activate", message.text)
        if message.type in ("error", "warning") and ours and not is_only_slow:
            faults.append(f"console {message.type}: {message.text}")

    def on_request(request):
        address = urlsplit(request.url)
        if address.scheme not in ("blob", "data") and address.hostname != "127.0.0.1":
            faults.append(f"request off loopback: {request.url}")

    page.on("console", on_console)
    page.on("request", on_request)
    page.on("websocket", on_request)
    page.on("pageerror", lambda error: "blob:" in (error.stack or "") and faults.append(f"uncaught: {error.stack}"))


class Tab:
    """A page of the browser, and what has gone wrong in it."""

    def __init__(self, context):
        self.page, self.faults = context.new_page(), []
        watch_for_faults(self.page, self.faults)


@pytest.fixture(scope="package")
def idle_labs(browser_context):
    """Tabs with JupyterLab loaded and nothing open. Loading it costs more than all the rest of a usual test."""
    return []


@pytest.fixture
def open_notebook(server, browser_context, idle_labs, request):
    """`open_notebook(*cells, app="lab", run=True)` opens a new notebook, or a copy of the one at a `Path`.

    With `run`, all its cells have run when it returns. The test fails if our code logs an error or the page reaches
    beyond this machine. A failure leaves its last screen in test-results/. The kernel and the folder are new, but the
    page may have been handed on by a test that passed, so put back any setting of Jupyter's that you change.
    """
    closing, faults = ExitStack(), []
    name = re.sub(r"\W+", "_", request.node.name)

    def close(notebook, tab, app):
        if tab.page.is_closed():
            faults.extend(tab.faults)
            return
        passed = PASSED in request.node.stash
        with ExitStack() as unless_kept:
            unless_kept.callback(tab.page.close)
            if not passed or tab.faults:
                notebook.screenshot("end", whole_page=True)
            notebook.close()
            faults.extend(tab.faults)
            if app == "lab" and passed and not faults and not tab.page.locator(".jp-Dialog").count():
                tab.page.set_viewport_size(VIEWPORT)
                tab.page.mouse.move(0, 0)
                idle_labs.append(tab)
                unless_kept.pop_all()

    def open_notebook(*cells, app="lab", run=True):
        if isinstance(cells[0], Path):
            content = nbformat.read(cells[0], as_version=4)
        else:
            content = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell) for cell in cells])
            content.metadata.kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
        path = server.files / secrets.token_hex(4) / "test.ipynb"
        path.parent.mkdir()
        nbformat.write(content, path)
        is_loaded = app == "lab" and bool(idle_labs)
        tab = idle_labs.pop() if is_loaded else Tab(browser_context)
        notebook = Notebook(tab.page, server, path, app, ROOT / "test-results" / name)
        closing.callback(close, notebook, tab, app)
        if is_loaded:
            notebook.open_in_loaded_lab()
        else:
            notebook.open()
        if run:
            notebook.run_all()
        return notebook

    with closing:
        yield open_notebook
    assert not faults, "\n".join(faults)
