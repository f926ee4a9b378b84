"""A command's time on a small input is that of its imports."""

import subprocess
import sys

import pytest

from tsllm import pipelines

from support import part

pytestmark = pytest.mark.slow

PROGRAM = "import atexit, sys, tsllm.cli.main as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
NEVER = {"apache_beam", "torch", "pandas", "matplotlib", "scipy.signal", "huggingface_hub", "requests"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, tokenizer):
    folder = tmp_path_factory.mktemp("start-up")
    (folder / "a.csv").write_text("sales\n" + "\n".join(str(step % 7 + step % 3) for step in range(60)))
    parts = [part("questions", {"kind": "synthetic"}, "grounded_qa", examples=5)]
    pipelines.build({"tokenizer": tokenizer, "parts": parts}, folder / "corpus", workers=1, progress=False)
    return folder


@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("recipe paper", {"numpy", "fsspec"}),
        ("sources", {"scipy"}),
        ("stats corpus", {"numpy", "pyarrow"}),
        ("verify corpus --answers", {"polars", "jinja2"}),
        ("report corpus", {"polars", "scipy"}),
        ("describe a.csv", set()),
    ],
)
def test_a_command_imports_only_what_it_needs(folder, command, unused):
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *command.split()], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert not (NEVER | unused) & set(done.stdout.splitlines()[-1].split())
