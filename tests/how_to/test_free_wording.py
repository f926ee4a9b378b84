from pathlib import Path

from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

from how_to import run_page


def test_the_page_builds_both_tasks(tmp_path, monkeypatch, tokenizer):
    monkeypatch.chdir(tmp_path)
    append = {"recipe.yaml": f"tokenizer: {tokenizer}\n"}
    printed, _ = run_page("docs/how-to/free-wording.md", flags={"build": ["--workers", "1"]}, append=append)
    assert "Reply with the right option and its letter." in printed[0][1]
    parts = Manifest.read(locate(Path("corpus").resolve())).parts
    assert {part.name: part.counts.examples for part in parts} == {"quiz": 200, "prose": 20}
