"""Training on several corpora, and the dataset for a user's own loop."""

import pickle
import shutil
from collections import Counter

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

from tsllm import pipelines
from tsllm.model import Collator, CorpusDataset, batch_loss, train
from tsllm.model.trained_steps import read_records
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.preset import LossWeights
from tsllm.model.training.ranks import Ranks
from tsllm.model.training.trainer import Trainer
from tsllm.pipelines.publishing.hub.model_card import write_model_card
from tsllm.schemas.errors import UserError

from model_support import PRESET, as_rows, changed, mixed_examples, random_model, saved_weights
from sharing_support import write_table
from support import examples, part

STAGE = {"tokens": 900, "batch_tokens": 300, "learning_rate": 3e-3}
BRIEF = PRESET | {"stages": {"codec": STAGE | {"tokens": 300}, "finetune": STAGE}, "save_minutes": 0}


@pytest.fixture(scope="module")
def tables(tmp_path_factory, tokenizer):
    """Three corpora with a part of one name. `early` scores steps that `own` trains on."""
    folder = tmp_path_factory.mktemp("tables")
    for name, rows, seed, terms in [
        ("own", 600, 0, "restricted"),
        ("other", 600, 1, "open"),
        ("early", 300, 0, "open"),
    ]:
        source = {"kind": "table", "path": write_table(folder / f"{name}.csv", rows, seed), "terms": terms}
        parts = [part("ahead", source, {"kind": "forecasting", "context": [48, 64], "channels": [1, 1]}, examples=60)]
        pipelines.build({"tokenizer": tokenizer, "parts": parts}, folder / name, workers=1, progress=False)
    return folder


def test_a_run_on_two_corpora_records_both_and_resumes_after_one_is_deleted(tables, tmp_path, monkeypatch):
    corpora = {tables / "other": 1, shutil.copytree(tables / "own", tmp_path / "own"): 2}
    history = train(BRIEF, corpora, tmp_path / "whole", progress=False)
    record = history.stages[-1].corpus
    assert (record.datasets, record.weights, len(record.members)) == (["other", "own"], [1, 2], 2)
    assert [(one.name, one.terms) for one in record.parts] == [("1/ahead", "open"), ("2/ahead", "restricted")]
    assert history.stages[-1].validation.keys() == {"1/ahead", "2/ahead"}
    assert "restricted" in write_model_card(history, "lab/model")
    (steps,) = read_records(history.trained_steps).values()
    assert steps.covers("own") and steps.covers("other")
    assert str(tables) not in (tmp_path / "whole" / "training.json").read_text()

    update, calls = Trainer.update, iter(range(3))

    def interrupted(*arguments):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return update(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Trainer, "update", interrupted)
        train(BRIEF, corpora, tmp_path / "broken", progress=False)
    with pytest.raises(UserError, match="another corpus"):
        train(BRIEF, list(corpora), tmp_path / "broken", progress=False)
    shutil.rmtree(tmp_path / "own")
    train(BRIEF, corpora, tmp_path / "broken", progress=False)
    assert not changed(saved_weights(tmp_path / "whole"), saved_weights(tmp_path / "broken"))


def test_corpora_that_cannot_be_mixed_are_refused_before_a_run_begins(tables, tmp_path):
    for corpora, message in [
        ([tables / "early", tables / "own"], "own trains on what .*early keeps.* holds own from step 24"),
        ([tables / "own", f"{tables}/own/"], "given twice"),
        ({tables / "own": 0, tables / "other": 1}, "above 0"),
        ([], "at least one"),
    ]:
        with pytest.raises(UserError, match=message):
            train(BRIEF, corpora, tmp_path / "run", progress=False)
        with pytest.raises(UserError, match=message):
            CorpusDataset(corpora)
    assert not (tmp_path / "run").exists()


def test_an_example_comes_as_often_as_its_corpus_weighs(tables):
    counts = Counter(example.dataset for example in CorpusDataset({tables / "own": 3, tables / "other": 1}))
    sizes = {name: len(examples(tables / name, split="train")) for name in counts}
    assert counts["own"] / sizes["own"] == pytest.approx(3 * counts["other"] / sizes["other"], rel=0.1)
    assert {one.dataset for one in CorpusDataset([tables / "own", tables / "other"], mixture={"1/ahead": 0})} == {
        "other"
    }


def test_ranks_and_workers_get_disjoint_and_equal_shares_of_an_epoch(tables):
    wanted = {example.id for example in examples(tables / "own", split="train")}
    datasets = [CorpusDataset(tables / "own", rank=rank, world_size=2) for rank in range(2)]
    shares = [
        [one.id for one in DataLoader(own, batch_size=None, num_workers=2, collate_fn=_same)] for own in datasets
    ]
    assert len(shares[0]) == len(shares[1]) == len(datasets[0]) == len(wanted) // 2
    assert len(seen := {*shares[0], *shares[1]}) == 2 * len(shares[0]) and seen <= wanted
    assert [one.id for one in datasets[0]] == shares[0]
    datasets[0].set_epoch(1)
    assert [one.id for one in datasets[0]] != shares[0]


def _same(example):
    return example


def test_the_collator_and_the_loss_are_the_trainers():
    model, batch = random_model(), mixed_examples()
    objective = objective_of("finetune", model, LossWeights())
    trainer = Trainer(objective, Ranks(0, 1, torch.device("cpu")), weight_decay=0)
    expected = trainer.evaluate([objective.prepare(as_rows(batch), np.random.default_rng(0), training=False)])["loss"]
    collator = Collator(model, training=False)
    collator(batch)
    with torch.no_grad():
        assert float(batch_loss(model.eval(), pickle.loads(pickle.dumps(collator))(batch))) == pytest.approx(expected)
