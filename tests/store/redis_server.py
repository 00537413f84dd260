"""A real redis-server on loopback."""

import socket
import subprocess

import pytest
import redis

from tests.programs import program


class RedisServer:
    def __init__(self, folder, *options):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self._options = ["--bind", "127.0.0.1", "--port", str(self.port), "--dir", str(folder), "--save", "", *options]

    def start(self):
        self.process = subprocess.Popen([program("redis-server"), *self._options], stdout=subprocess.PIPE, text=True)
        said = []
        for line in self.process.stdout:
            if "Ready to accept connections" in line:
                return self
            said.append(line)
        raise RuntimeError(f"redis-server did not start:\n{''.join(said)}")

    def kill(self):
        self.process.kill()
        self.process.communicate()

    __enter__ = start

    def __exit__(self, *exception):
        if self.process.poll() is None:
            self.kill()


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    """The URL of an empty database."""
    with redis.Redis.from_url(redis_server.url) as client:
        client.flushall()
    return redis_server.url
