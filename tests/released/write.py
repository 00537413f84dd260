"""Have the first release write format_1/, and what it reads back from it. In a clone, after `make install`:

    .venv/bin/python -m tests.released.write

That unpacks the release's commit, and runs cases.py in it under pytest, for that commit's own servers and browser. It
needs Chromium and redis-server. Options such as `-k notebook` go to pytest. Run it only to add a case.
"""

import gzip
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

RELEASE = "4221c44"
HERE = Path(__file__).parent
ROOT = HERE.parents[1]
FIXTURES = HERE / "format_1"


def unpack_release(folder, *paths):
    """All of its files, or only those under `paths`."""
    archive = subprocess.check_output(["git", "archive", RELEASE, *paths], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        unpack_release(folder)
        there = shutil.copytree(HERE, Path(folder, "tests/released"), ignore=shutil.ignore_patterns(FIXTURES.name))
        (there / FIXTURES.name).mkdir()
        options = ["-x", "-p", "tests.browser.conftest", "-o", "python_functions=write_*", *sys.argv[1:]]
        command = [sys.executable, "-m", "pytest", *options, "tests/released/cases.py"]
        subprocess.run(command, cwd=folder, env=os.environ | {"PYTHONPATH": folder}, check=True)
        for path in (there / FIXTURES.name).iterdir():
            data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            for place in (tempfile.gettempdir(), sys.prefix, sys.base_prefix, ROOT, Path.home()):
                assert f"{place}/".encode() not in data, f"{path.name} names {place}"
        shutil.copytree(there / FIXTURES.name, FIXTURES, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
