import pytest

from tsllm.pipelines.teachers import client

from teacher_support import FakeTeacher

KEY = "sk-dummy-0123456789"


@pytest.fixture(autouse=True)
def _dummy_environment(monkeypatch):
    """No test finds a real key or address, and none waits long between retries."""
    for name in ("OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    for name in ("OPENAI_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, KEY)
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
