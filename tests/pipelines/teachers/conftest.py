import pytest

from tsllm.pipelines.teachers import Teacher, TeacherPool, client
from tsllm.schemas.storage import locate

from teacher_support import FakeTeacher

KEY = "sk-dummy-0123456789"


@pytest.fixture(autouse=True)
def _dummy_environment(monkeypatch, tmp_path):
    """No test finds a real key or address, and none waits long between retries."""
    for name in ("OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(client, "_FIRST_WAIT", 0.004)


@pytest.fixture
def key():
    return KEY


@pytest.fixture
def serve():
    servers = []

    def start(script=None, delay=0.0):
        servers.append(FakeTeacher(script, delay))
        return servers[-1]

    yield start
    for server in servers:
        server.close()


class Connection:
    """One teacher in a pool of its own."""

    def __init__(self, options, cache, workers=1):
        self.teacher, self.pool = Teacher(**options), TeacherPool(locate(cache), workers)

    def start(self, request, attempt):
        return self.pool.ask(self.teacher, request, attempt)

    def ask(self, request, attempt):
        return self.start(request, attempt).result()

    def close(self):
        self.pool.close()


@pytest.fixture
def connect(serve, tmp_path):
    connections = []

    def make(server, kind="openai", cache=tmp_path / "replies", workers=1, **options):
        connections.append(Connection(server.teacher(kind, **options), cache, workers))
        return connections[-1]

    yield make
    for connection in connections:
        connection.close()
