import pytest

pytest.register_assert_rewrite("designer.store.contract")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "runs.db"
