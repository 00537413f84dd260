import gc
import os

import pytest

from tests.chat.clients import apis  # noqa: F401
from tests.chat.providers import provider  # noqa: F401
from tests.chat.server import openai_server  # noqa: F401
from tests.editor.harness import kernel, page_of  # noqa: F401
from tests.graphs import Calls
from tests.store.other_process import other_process  # noqa: F401
from tests.store.redis_server import redis_server, redis_url  # noqa: F401

# Set for the kernels and processes that tests start too: nothing may find a key, and so reach a hosted model.
for name in [name for name in os.environ if name.startswith("OPENAI_")]:
    del os.environ[name]


def pytest_collection_finish():
    """Every library and test is loaded by now, and stays. The garbage collector need not search them again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def plain_pytest():
    """An exported test must pass with no plugin, and those that are installed here are slow to load."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        yield


@pytest.fixture(autouse=True)
def no_certificates(tmp_path_factory):
    """Tests speak plain HTTP on loopback. Each new client would spend 70 ms on reading the system's certificates."""
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("SSL_CERT_FILE", raising=False)
        patch.setenv("SSL_CERT_DIR", str(tmp_path_factory.getbasetemp()))
        yield


@pytest.fixture
def calls():
    return Calls()
