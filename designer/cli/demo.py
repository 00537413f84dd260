"""`demo`: a copy of the example notebooks, in JupyterLab."""

import os
import subprocess
import sys
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from designer.cli.console import tell
from designer.errors import UsageError, missing_extra
from designer.files import write_text

FIRST = "find_the_bug.ipynb"
NOTEBOOKS = (FIRST, "support_triage.ipynb")
CONFIG = Path(__file__).with_name("demo_config")
"""Turns off JupyterLab's question about news, for which it has no option."""


def open_demo(folder: Path, lab_arguments: list[str]) -> int:
    """A copy that is already there has the user's edits, and is opened as it is."""
    if find_spec("jupyterlab") is None:
        raise UsageError(missing_extra("The demo", "lab", "jupyterlab"))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{folder} cannot be made: {error.strerror}. Choose another with --dir.") from None
    for name in NOTEBOOKS:
        if not (folder / name).exists():
            write_text(folder / name, files("designer.cli").joinpath(name).read_text(encoding="utf-8"))
    tell(f"Opening {folder / FIRST}. Delete it to start afresh. Ctrl+C stops JupyterLab.")
    command = [
        *(sys.executable, "-m", "jupyterlab"),
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--LabApp.default_url=/lab/tree/{FIRST}",
        # Nothing reaches the network unasked.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
        *lab_arguments,
    ]
    config_path = os.pathsep.join(filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), str(CONFIG)]))
    env = {**os.environ, "JUPYTER_CONFIG_PATH": config_path}
    if sys.platform != "win32":
        # In a container everyone is root, and Jupyter would refuse to start.
        os.execve(sys.executable, command + (["--allow-root"] if os.geteuid() == 0 else []), env)
    return subprocess.call(command, env=env)
