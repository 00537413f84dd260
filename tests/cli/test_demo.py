import json
import os
import re
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from urllib.parse import urlsplit

NOTEBOOK = "/api/contents/find_the_bug.ipynb"
NEWS = "/lab/api/settings/@jupyterlab/apputils-extension:notification"


def get(address, path):
    with closing(HTTPConnection(urlsplit(address).netloc)) as connection:
        connection.request("GET", f"{path}?token=secret")
        return json.load(connection.getresponse())


def served(folder, *paths):
    """Start the demo, and give what its JupyterLab serves at each path."""
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--IdentityProvider.token=secret"]
    env = os.environ | {name: str(folder / "jupyter") for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
    command = [sys.executable, "-m", "designer.cli", "demo", *options]
    with subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.PIPE, text=True) as lab:
        try:
            address = next(found[0] for line in lab.stderr if (found := re.search(r"http://127[\d.]+:[1-9]\d*", line)))
            while lab.poll() is None:  # It names its address just before it listens.
                with suppress(ConnectionRefusedError):
                    return [get(address, path) for path in paths]
            raise AssertionError(lab.stderr.read())
        finally:
            lab.kill()  # Asked politely while it is still starting, JupyterLab may never exit.


def test_the_demo_serves_a_copy_of_the_example_with_no_news_prompt_and_keeps_the_users_edits(tmp_path):
    example, news = served(tmp_path, NOTEBOOK, NEWS)
    assert "Find the bug" in example["content"]["cells"][0]["source"]
    assert news["schema"]["properties"]["fetchNews"]["default"] == "false"
    assert (tmp_path / "designer-demo" / "support_triage.ipynb").exists()
    copy = tmp_path / "designer-demo" / "find_the_bug.ipynb"
    notebook = json.loads(copy.read_text())
    notebook["cells"][0]["source"] = "mine"
    copy.write_text(json.dumps(notebook))
    [example] = served(tmp_path, NOTEBOOK)
    assert example["content"]["cells"][0]["source"] == "mine"
