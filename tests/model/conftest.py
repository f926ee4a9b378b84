import pytest

from support import part


@pytest.fixture(scope="session")
def small_corpus(tmp_path_factory, tokenizer):
    from tsllm import pipelines

    source, out = {"kind": "synthetic"}, tmp_path_factory.mktemp("model") / "corpus"
    parts = [
        part("ahead", source, {"kind": "forecasting", "context": [16, 128], "channels": [1, 2]}, examples=200),
        part("basics", source, {"kind": "foundations", "text_length": [4, 8], "length": [8, 64]}, examples=120),
        part("plain", source, {"kind": "raw", "length": 96, "channels": 1}, examples=80),
    ]
    pipelines.build({"tokenizer": tokenizer, "max_tokens": 300, "parts": parts}, out, workers=1, progress=False)
    return out


@pytest.fixture(scope="session")
def trained(tmp_path_factory, small_corpus):
    """A run that has been through every stage."""
    from tsllm.model import train

    from model_support import PRESET

    out = tmp_path_factory.mktemp("model") / "run"
    train(PRESET, small_corpus, out, progress=False)
    return out
