"""Writes a corpus, a reply cache and a checkpoint with the tsllm that is installed, for test_stored.py to open.

Run it once for each format version, with the release that introduced the version, and never edit its output:

    PYTHONPATH=tests/helpers python tests/stored/write_fixtures.py tests/stored/v1
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from tsllm import pipelines
from tsllm.model import train

from stored_support import model_outputs, stored_rows
from support import part, write_tokenizer
from teacher_support import FakeTeacher, write_series

STAGE = {"tokens": 3000, "batch_tokens": 300, "learning_rate": 3e-3}
PRESET = {
    "backbone": {
        "model_type": "llama",
        "vocab_size": 400,
        "hidden_size": 16,
        "intermediate_size": 32,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
        "max_position_embeddings": 1024,
        "tie_word_embeddings": True,
    },
    "model": {"codec": {"depth": 1, "width": 16}, "prototypes": 8},
    "stages": dict.fromkeys(("codec", "align", "pretrain", "finetune"), STAGE),
    "precision": "fp32",
    "validations": 1,
    "validation_tokens": 300,
}


def main(out):
    os.chdir(tempfile.mkdtemp())
    write_tokenizer(Path("tokenizer.json"))
    write_series(Path("data/load.csv"))
    table, server = {"kind": "table", "path": "data/load.csv"}, FakeTeacher()
    parts = [
        part("forecasts", table, {"kind": "forecasting", "context": [32, 64], "horizon": [8, 16]}, examples=30),
        part("questions", {"kind": "synthetic"}, {"kind": "grounded_qa", "length": [32, 64]}, examples=20),
        part("taught", table, {"kind": "open_qa", "length": [32, 48]}, examples=4),
    ]
    recipe = {"tokenizer": "tokenizer.json", "parts": parts, "teachers": [server.teacher()]}
    pipelines.build(recipe, "corpus", workers=1, progress=False)
    train(PRESET, "corpus", "run", progress=False)

    shutil.copytree("corpus", out / "corpus", ignore=shutil.ignore_patterns(".tsllm"))
    shutil.copytree(next(Path("corpus").rglob("replies")), out / "replies")
    shutil.copytree("run", out / "model", ignore=lambda folder, names: [n for n in names if "." not in n[1:]])
    shutil.copy("data/load.csv", out)
    requests = [call.body for call in server.calls]
    expected = {"rows": stored_rows(out / "corpus"), "model": model_outputs(out), "requests": requests}
    (out / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
