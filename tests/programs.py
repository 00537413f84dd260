import os
import shutil

import pytest


def program(name):
    """The path of a server that some tests need. Without it they fail in CI, and are skipped elsewhere."""
    path = shutil.which(name)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not on the PATH.")
    return path
