"""What users stored with a released tsllm still opens, whole. `write_fixtures.py` wrote the files in `v1/`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tsllm import pipelines
from tsllm.model import train
from tsllm.pipelines.teachers.cache import ReplyCache
from tsllm.schemas.checkpoint import History
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

from model_support import PRESET
from stored_support import model_outputs, stored_rows
from support import part

V1 = Path(__file__).parent / "v1"
EXPECTED = json.loads((V1 / "expected.json").read_text("utf-8"))


def holds(opened, stored):
    """Whether every stored field was read with its value. A later release may add fields."""
    if isinstance(stored, dict):
        return all(key in opened and holds(opened[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(opened) == len(stored) and all(map(holds, opened, stored))
    return opened == stored


def test_the_shards_give_the_rows_that_were_written():
    assert pipelines.verify(V1 / "corpus") == []
    assert stored_rows(V1 / "corpus") == EXPECTED["rows"]
    assert pipelines.stats(V1 / "corpus")["total"]["examples"] == len(EXPECTED["rows"])


@pytest.mark.parametrize(("kind", "file"), [(Manifest, "corpus/manifest.json"), (History, "model/training.json")])
def test_a_record_opens_with_every_field(kind, file):
    opened = kind.read(locate(V1 / file).parent).model_dump(mode="json")
    assert holds(opened, json.loads((V1 / file).read_text("utf-8")))


def test_the_corpus_is_reported_and_rebuilt_in_place(build, tmp_path):
    corpus = shutil.copytree(V1 / "corpus", tmp_path / "corpus")
    assert "<svg" in pipelines.report(corpus).read_text("utf-8")
    build(part("forecasts", {"kind": "table", "path": V1 / "load.csv"}, "forecasting", examples=5))
    assert pipelines.verify(corpus) == []


def test_every_cached_reply_opens():
    files, cache = sorted(V1.glob("replies/??/*.json")), ReplyCache(locate(V1 / "replies"))
    assert len(files) == len(EXPECTED["requests"])
    for file in files:
        stored, reply = json.loads(file.read_text("utf-8")), cache.get(file.stem)
        assert (reply.text, reply.ending, reply.prompt_tokens) == (stored["text"], "complete", 500)


def test_the_checkpoint_gives_the_outputs_that_it_gave():
    outputs, expected = model_outputs(V1), EXPECTED["model"]
    np.testing.assert_allclose(outputs["values"], expected["values"], rtol=1e-4)
    np.testing.assert_allclose(outputs["quantiles"], expected["quantiles"], rtol=1e-4)
    assert outputs["reply"] == expected["reply"]


def test_the_checkpoint_is_fine_tuned_on_the_corpus(tmp_path):
    train(PRESET, V1 / "corpus", tmp_path / "run", start_from=V1 / "model", progress=False)
    stages = History.read(locate(tmp_path / "run")).stages
    assert [stage.name for stage in stages] == ["codec", "align", "pretrain", "finetune", "finetune"]
