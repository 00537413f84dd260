import pytest

from tests.store.redis_server import redis_server, redis_url  # noqa: F401

pytest.register_assert_rewrite("designer.store.contract")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.db"
