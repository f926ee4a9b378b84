import pytest


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Journals and replies stay out of the user's own cache."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return tmp_path / "cache" / "tsllm" / "eval"
