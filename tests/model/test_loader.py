import gc
import shutil
import sys
from collections import Counter
from dataclasses import fields
from itertools import islice

import fsspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch

from tsllm.model import Collator
from tsllm.model.columns import ExampleColumns
from tsllm.model.training.corpus import Corpus
from tsllm.model.training.loader import Loader, in_worker_process
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.preset import LossWeights, load_preset
from tsllm.model.training.ranks import Ranks
from tsllm.model.training.stream import Stream, find_pools
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

from model_support import PRESET, random_model, regroup
from support import examples


@pytest.fixture(scope="module")
def corpus(small_corpus, tmp_path_factory):
    """With many row groups in a shard, as a large corpus has."""
    copy = shutil.copytree(small_corpus, tmp_path_factory.mktemp("loader") / "corpus")
    regroup(copy, 13)
    return copy


def stream(corpus, seed=0, **options):
    parts = Manifest.read(locate(corpus)).parts
    return Stream(locate(corpus), find_pools(parts, "train", lambda *_: 1.0), [seed], **options)


def ids(stream, count):
    return [example.id for example in stream.examples(count)]


def loader(corpus, stage="pretrain", rank=0, ranks=1, **settings):
    preset, place = load_preset(PRESET, {f"stages.{stage}": settings}), Ranks(rank, ranks, torch.device("cpu"))
    return Loader(Corpus.open(corpus), preset, stage, objective_of(stage, random_model(), preset.losses), place)


@pytest.mark.parametrize("lanes", [1, 64])
def test_each_pass_gives_every_training_example_once_in_a_new_order(corpus, lanes):
    wanted, endless = [example.id for example in examples(corpus, split="train")], stream(corpus, lanes=lanes)
    first, second = ids(endless, len(wanted)), ids(endless, len(wanted))
    assert sorted(first) == sorted(second) == wanted
    assert first != second
    assert first != ids(stream(corpus, seed=1, lanes=lanes), len(wanted))


@pytest.mark.parametrize("after", [1, 40, 333, 900])
def test_a_stream_goes_on_exactly_from_its_state(corpus, after):
    unbroken = stream(corpus)
    ids(unbroken, after)
    assert ids(stream(corpus, taken=unbroken.taken), 120) == ids(unbroken, 120)


def test_a_stream_holds_a_row_group_for_each_lane_and_not_the_corpus(corpus):
    gc.collect()  # or other tests' tables are freed meanwhile
    before = pa.total_allocated_bytes()
    held = max(pa.total_allocated_bytes() - before for _ in islice(stream(corpus, lanes=1), 700))
    whole = sum(pq.ParquetFile(file).read(use_threads=False).nbytes for file in corpus.glob("*/train/*"))
    assert 0 < held < whole / 2


def test_a_bucket_gives_what_a_folder_does(corpus):
    bucket = fsspec.filesystem("memory")
    bucket.put(str(corpus), "/loader-bucket", recursive=True)
    assert ids(stream("memory://loader-bucket"), 50) == ids(stream(corpus), 50)
    bucket.rm("/loader-bucket", recursive=True)


def test_weights_by_part_task_and_conversation_multiply_how_often_examples_come(corpus):
    mixture = {"ahead": 6, "foundations": 2, "to_text": 0, "*": 2}
    mixed, once = (
        loader(corpus, mixture=mixture, conversations=0.5),
        Counter(e.task for e in examples(corpus, "*", "train")),
    )
    expected = {task: count * {"forecasting": 3, "raw": 2}.get(task, 1) for task, count in once.items()}
    del expected["to_text"]
    assert (
        Counter(e.task for e in Stream(locate(corpus), mixed.pools, [0]).examples(sum(expected.values()))) == expected
    )


def test_fine_tuning_leaves_out_tasks_without_responses(corpus):
    assert set(loader(corpus, "finetune").shares()) == {"ahead", "basics"}


def test_ranks_share_out_the_same_step(corpus):
    def tokens(step):
        return Counter(token for batch in step.batches for token in batch.inputs.tokens.tolist())

    alone, *shared = (
        next(loader(corpus, rank=r, ranks=n, batch_tokens=900).steps(200)) for r, n in [(0, 1), (0, 2), (1, 2)]
    )
    assert len(shared[0].batches) == len(shared[1].batches) == 3
    assert tokens(shared[0]) + tokens(shared[1]) == tokens(alone)


def test_a_rank_decodes_only_its_own_examples(corpus, monkeypatch):
    decoded, from_arrow = [], ExampleColumns.from_arrow
    monkeypatch.setattr(ExampleColumns, "from_arrow", lambda batch: decoded.append(len(batch)) or from_arrow(batch))
    step = next(loader(corpus, rank=1, ranks=4, batch_tokens=1500).steps(200))
    own = sum(int((batch.inputs.positions == 0).sum()) for batch in step.batches)
    assert sum(decoded) == own < sum(step.taken) / 3


@pytest.mark.parametrize("stage", ["align", "pretrain", "finetune"])
def test_rows_of_several_blocks_give_the_batch_that_their_examples_give(corpus, stage):
    model = random_model()
    objective = objective_of(stage, model, LossWeights())
    rows = list(islice(stream(corpus, columns=objective.columns), 100))
    assert len({row.block for row in rows}) > 1
    found = objective.prepare(rows, None, training=False).inputs
    expected = Collator(model, stage, training=False)(list(stream(corpus).examples(100)))
    for field in fields(found):
        np.testing.assert_equal(np.asarray(getattr(found, field.name)), np.asarray(getattr(expected, field.name)))


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
@pytest.mark.parametrize("workers", [1, 2])
def test_worker_processes_give_the_same_steps_and_the_same_errors(corpus, workers):
    def contents(steps):
        return [([batch.inputs.tokens.tolist() for batch in step.batches], step[1:]) for step in islice(steps, 5)]

    plain, failing = loader(corpus), loader(corpus, max_tokens=1)
    ahead = in_worker_process(lambda: plain.steps(200), pin_memory=False, workers=workers)
    assert contents(ahead) == contents(plain.steps(200))
    with pytest.raises(UserError, match=r"^no example has at most max_tokens = 1 "):
        next(in_worker_process(lambda: failing.steps(200), pin_memory=False, workers=workers))


def test_a_mixture_or_limit_that_leaves_nothing_is_refused(corpus):
    with pytest.raises(UserError, match=r"leaves no example.*ahead"):
        loader(corpus, mixture={"*": 0})
    with pytest.raises(UserError, match="max_tokens = 1 "):
        next(loader(corpus, max_tokens=1).steps(200))


def test_a_damaged_shard_is_named(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "copy")
    shard = next(copy.glob("ahead/train/*.parquet"))
    shard.write_bytes(shard.read_bytes()[:-100])
    with pytest.raises(UserError, match=shard.name):
        ids(stream(copy), 400)
