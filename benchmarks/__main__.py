import os
import platform
import subprocess
import sys
from functools import partial

from benchmarks import (
    blocking,
    conversation,
    debugging_langgraph,
    lines,
    peers,
    pictures,
    release,
    scale,
    source,
    watching,
)


def in_jupyter(file: str) -> None:
    """In a real JupyterLab, through the browser tests' fixtures."""
    command = ["pytest", "-q", "-s", "-p", "tests.browser.conftest", "--timeout=900", f"benchmarks/{file}"]
    subprocess.run([sys.executable, "-m", *command], check=True)


PARTS = {
    "peers": peers.main,
    "scale": scale.main,
    "source": source.main,
    "pictures": pictures.main,
    "conversation": conversation.main,
    "watching": watching.main,
    "blocking": blocking.main,
    "lines": lines.main,
    "langgraph": debugging_langgraph.main,
    "page": partial(in_jupyter, "page.py"),
    "release": release.main,
    "release-page": partial(in_jupyter, "release_page.py"),
}

if unknown := set(sys.argv[1:]) - PARTS.keys():
    sys.exit(f"There is no part {unknown.pop()!r}. These exist: {', '.join(PARTS)}.")
print(f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores", flush=True)
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
    sys.stdout.flush()
