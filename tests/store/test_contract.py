import pytest

from designer.store import MemoryStore, RedisStore, SQLiteStore
from designer.store.contract import StoreContract


class TestMemoryStore(StoreContract):
    @pytest.fixture
    def connect(self):
        store = MemoryStore()
        return lambda: store


class TestSQLiteStore(StoreContract):
    @pytest.fixture
    def connect(self, path):
        return lambda: SQLiteStore(path)


class TestRedisStore(StoreContract):
    @pytest.fixture
    def connect(self, redis_url):
        return lambda: RedisStore(redis_url)
