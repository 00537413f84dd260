"""Run a model's Python in a process of its own.

The limits guard against accidents. They are no security boundary: the code can do whatever the user's account can.
"""

import os
import pickle
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_CHILD = Path(__file__).with_name("python_child.py")
# No key is handed down. Each thread of a maths library reserves address space, which counts against the limit.
_INHERITED = ("PATH", "PYTHONPATH", "PYTHONHOME", "HOME", "SYSTEMROOT", "APPDATA", "LD_LIBRARY_PATH", "TZ")
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MALLOC_ARENA_MAX": "1"}


class PythonRunner:
    """Run Python code, and get the value of its last statement. Only a few modules can be imported: collections,
    datetime, itertools, math, queue, random, re, stat, statistics, time, unicodedata, numpy and pandas.
    """

    __name__ = "run_python_code"

    def __init__(self, seconds: float = 30, megabytes: int = 2048) -> None:
        """Make a `run_python_code` tool with these limits on time and, on Linux, memory.

        They guard against accidents, and are no security boundary: the code can do whatever your account can.
        """
        self.seconds, self.megabytes = seconds, megabytes

    def __call__(self, code: str) -> Any:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | _ONE_THREAD
        # Windows cannot remove the folder of a process that is still dying.
        with TemporaryDirectory(prefix="designer-", ignore_cleanup_errors=True) as folder:
            result = Path(folder, "result")
            command = [sys.executable, "-P", str(_CHILD), str(result), str(self.seconds), str(self.megabytes)]
            try:
                child = subprocess.run(
                    command,
                    input=code.encode(errors="surrogatepass"),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    cwd=folder,
                    env=environment,
                    timeout=self.seconds,
                )
            except subprocess.TimeoutExpired:
                return f"Error: the code ran past its time limit of {self.seconds:g} s."
            if child.returncode or not result.exists():
                return f"Error: the process ended with status {child.returncode}, perhaps for lack of memory."
            return pickle.loads(result.read_bytes())


def run_python_code(code: str) -> Any:
    return PythonRunner()(code)


run_python_code.__doc__ = PythonRunner.__doc__
