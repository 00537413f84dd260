"""What differs between systems in ending a process with all that it has started, and in outliving another."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from time import sleep


def end_tree(leader: int) -> None:
    """`leader` was started in a session of its own. Windows has none, and finds children only while it lives."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(leader)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses a group of only the dead.
            os.killpg(leader, signal.SIGKILL)


def wait_for_end_of(parent: int) -> None:
    if sys.platform == "win32":  # A process there is never given a new parent.
        import _winapi

        _winapi.WaitForSingleObject(_winapi.OpenProcess(_winapi.SYNCHRONIZE, False, parent), _winapi.INFINITE)
    else:
        while os.getppid() == parent:
            sleep(0.25)
