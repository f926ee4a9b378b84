import shutil
from collections import Counter

import numpy as np
import pytest
import torch

from tsllm import pipelines, sources
from tsllm.evaluation import backtest, evaluate
from tsllm.model import Map4ts, TsLLM, forecast, train
from tsllm.model.backbone import new_backbone
from tsllm.model.files import weights_of
from tsllm.model.forecasters import Problem, load_forecaster
from tsllm.model.map4ts import encoding, network
from tsllm.model.map4ts_config import Map4tsConfig
from tsllm.model.training import trainer
from tsllm.model.training.objectives import WindowObjective
from tsllm.model.training.ranks import Ranks
from tsllm.model.training.stream import Stream, find_pools
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.record import Channel
from tsllm.schemas.storage import locate
from tsllm.templates.aspects import ASPECTS

from map4ts_support import LENGTHS, MAP4TS, aspects_part, write_cycle
from model_support import BACKBONES, PRESET, as_rows, changed, regroup
from scoring_support import write_gift
from support import SHORT_SERIES, examples, part

ALIGNMENTS = ("attention", "conv_joint", "conv_prompts_attention", "conv_joint_attention")


@pytest.fixture(autouse=True)
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return write_cycle(tmp_path_factory.mktemp("map4ts") / "cycle.csv")


@pytest.fixture(scope="module")
def corpus(table, tokenizer):
    """With a part that MAP4TS has to pass over."""
    parts = [aspects_part(table), part("other", SHORT_SERIES, "forecasting", examples=10)]
    pipelines.build({"tokenizer": tokenizer, "parts": parts}, table.parent / "corpus", workers=1, progress=False)
    return table.parent / "corpus"


@pytest.fixture(scope="module")
def run(corpus):
    train(MAP4TS, corpus, corpus.parent / "run", progress=False)
    return corpus.parent / "run"


def untrained(family="gpt2", **settings):
    torch.manual_seed(0)
    vocabulary = Vocabulary.learn(["The last steps resemble this pattern, in standard deviations from its mean."], 300)
    sizes = {"vocab_size": vocabulary.tokenizer.get_vocab_size(), "bos_token_id": None, "eos_token_id": None}
    backbone = new_backbone(BACKBONES[family] | sizes | {"initializer_range": 0.2})
    config = Map4tsConfig.parse({"aspects": ASPECTS, **LENGTHS} | settings, "map4ts")
    return Map4ts(config, backbone, vocabulary, [], History()).eval()


def problems_of(table, origins, horizon=6):
    (record,) = sources.read("table", table)
    (channel,) = record.channels
    return [Problem(Channel(channel.name, channel.values[:origin]), horizon, record=record) for origin in origins]


def learn(model, rows, steps=4):
    objective = WindowObjective(model)
    one = trainer.Trainer(objective, Ranks(0, 1, model.device), 0)
    for _ in range(steps):
        one.update([objective.prepare(as_rows(rows), None, training=True)], 1e-2, 0)
    model.eval()
    return objective


def test_it_learns_a_cycle_and_the_benchmark_gives_the_trainers_validation_loss(run, table):
    (stage,) = History.read(locate(run)).stages
    assert (stage.tokens, list(stage.validation)) == (960, ["cycle"])
    assert stage.validation["cycle"]["mse"] < 0.1 < 0.9 < stage.validation_before["cycle"]["mse"]
    result = evaluate("long_horizon", table, run, split="validation", progress=False, **LENGTHS)
    assert result.metrics["mse"] == pytest.approx(stage.validation["cycle"]["mse"], rel=1e-4)


def test_it_writes_the_prompts_of_its_corpus(run, corpus, table):
    model, rows = Map4ts.from_pretrained(run), examples(corpus, "cycle")
    for row, problem in zip(rows, problems_of(table, [row.series[1].offset for row in rows]), strict=True):
        assert model.prompts(problem) == [text.strip() for text in row.messages[0].parts[:4]]


@pytest.mark.parametrize(("context", "horizon"), [(48, 12), (16, 4)])
def test_a_network_of_other_lengths_than_a_datasets_forecasts_it_as_in_training(run, corpus, table, context, horizon):
    """As in a corpus of hourly and weekly data, where the network has the longest context and horizon."""
    model, rows = untrained(encoder="frozen", context=context, horizon=horizon), examples(corpus, "cycle")[:2]
    model.guides = Map4ts.from_pretrained(run).guides
    windows = learn(model, rows).prepare(as_rows(rows[:1]), None, training=False).inputs
    trained = (windows.levels + windows.spreads * model.predict(windows).detach().numpy())[0, : LENGTHS["horizon"]]
    (problem,) = problems_of(table, [rows[0].series[1].offset], horizon=12)
    (values,) = model.forecast([problem])
    np.testing.assert_allclose(values[: len(trained)], trained, rtol=1e-5)
    assert np.diff(values).all()  # an output that was never trained gives the window's mean


def test_it_transfers_to_another_dataset_at_another_level(run, tmp_path):
    other = write_cycle(tmp_path / "other.csv", level=-5000, seed=1)
    assert evaluate("long_horizon", other, run, progress=False, **LENGTHS).metrics["mse"] < 0.1
    overview = Map4ts.from_pretrained(run).prompts(problems_of(other, [100])[0])[0]
    assert "dataset other" in overview and "stretches" not in overview


def test_a_forecast_does_not_depend_on_its_batch_mates_and_rolls_past_the_horizon(run, table):
    forecaster, problems = load_forecaster(run), problems_of(table, [10, 200, 251], horizon=15)
    together = [estimate.values for estimate in forecaster.predict(problems)]
    for problem, values in zip(problems, together, strict=True):
        np.testing.assert_allclose(forecaster.predict([problem])[0].values, values, rtol=1e-5)
    assert np.abs(together[1] - problems[0].record.channels[0].values[200:215]).mean() < 6  # a flat line gets 12
    (short,) = forecaster.predict(problems_of(table, [200], horizon=1))
    np.testing.assert_allclose(short.values, together[1][:1], rtol=1e-5)


def test_it_serves_forecast_and_backtest_with_calendar_covariates(run, table):
    records = list(sources.read("table", table))
    (plain,), (helped,) = (forecast(records, run, 6, calendar=own, progress=False) for own in ([], ["weekday"]))
    cycle = 100 + 20 * np.sin(np.arange(300, 306) * np.pi / 4)
    assert np.abs(plain.values - cycle).mean() < 4 and np.abs(helped.values - cycle).mean() < 4
    assert plain.quantiles is None
    own, naive = backtest(records, [run, "naive"], 6, progress=False).scores
    assert own.metrics["mae"] < naive.metrics["mae"] / 3


def test_a_constant_stays_and_gaps_are_borne(run):
    model = Map4ts.from_pretrained(run)
    flat, gappy = model.forecast([Problem(Channel("x", own), 3) for own in ([4.0], [1e30, np.nan, 3e30, np.nan])])
    assert flat.tolist() == [4.0] * 3 and np.isfinite(gappy).all()
    with pytest.raises(UserError, match="'x' has no value in its last 24 steps"):
        model.forecast([Problem(Channel("x", [1.0] + [np.nan] * 24), 3)])


@pytest.mark.parametrize("encoder", ["shared", "frozen", "separate"])
def test_only_lora_and_the_new_layers_learn_and_a_reload_gives_the_same_answers(run, corpus, table, tmp_path, encoder):
    model = untrained(encoder=encoder)
    model.guides = Map4ts.from_pretrained(run).guides
    before = {name: weight.clone() for name, weight in weights_of(model).items()}
    read = encoding.embed_prompts(model.encoder or model.backbone, model.vocabulary, ["steps"])
    learn(model, examples(corpus, "cycle")[:2])
    moved = changed(before, weights_of(model))
    assert moved == {name for name, weight in model.named_parameters() if weight.requires_grad}
    assert all(".lora_" in name for name in moved if name.startswith(("backbone.", "encoder.")))
    assert any(name.startswith("encoder.") for name in before) == (encoder == "separate")
    assert torch.equal(model.embed(["steps"]), read) == (encoder == "frozen")
    model.save_pretrained(tmp_path)
    problems = problems_of(table, [50, 99])
    np.testing.assert_allclose(Map4ts.from_pretrained(tmp_path).forecast(problems), model.forecast(problems), 1e-6)


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_every_prompt_moves_the_forecast_under_each_alignment(corpus, alignment):
    model, rows = untrained(alignment=alignment, encoder="frozen"), examples(corpus, "cycle")[:2]
    windows = learn(model, rows).prepare(as_rows(rows[:1]), None, training=False).inputs
    usual = model.predict(windows)
    for number, prompt in enumerate(list(windows.prompts)):
        windows.prompts[number] = "Something else."
        assert (model.predict(windows) - usual).abs().max() > 1e-5
        windows.prompts[number] = prompt


@pytest.mark.parametrize("family", BACKBONES)
def test_sharing_beginnings_gives_each_prompts_own_embedding_and_gradient(family, monkeypatch):
    monkeypatch.setattr(encoding, "_TOKENS_AT_ONCE", 16)
    model = untrained(family)
    prompts = ["The last steps resemble this", "", "The last steps", "The last pattern, in its mean", "mean", "The 7"]
    backbone, vocabulary = model.backbone, model.vocabulary
    rows = [torch.tensor([[*vocabulary.encode([one])[one], vocabulary.end]]) for one in prompts]
    alone = torch.stack([backbone.base_model(row).last_hidden_state[0, -1] for row in rows])
    together = model.embed(prompts)
    torch.testing.assert_close(together, alone, atol=1e-4, rtol=1e-4)
    weight = next(weight for name, weight in backbone.named_parameters() if "lora_B" in name)
    gradients = (torch.autograd.grad(one[:, 0].sum(), weight) for one in (together, alone))
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("family", ["llama", "cannot be packed"])
def test_other_backbones_learn(corpus, family):
    model, rows = untrained(family, aspects=["global"]), examples(corpus, "cycle")[:8]
    windows = WindowObjective(model).prepare(as_rows(rows), None, training=False).inputs
    before = model(windows)["mse"]
    learn(model, rows, steps=8)
    assert model(windows)["mse"] < before / 2


def test_all_of_a_prompt_beyond_the_context_is_read():
    model, filler = untrained(), " steps" * 600
    first, other_end, other_start = model.embed([f"mean{filler} mean", f"mean{filler} last", f"last{filler} mean"])
    assert not torch.allclose(first, other_end) and not torch.allclose(first, other_start)


def test_each_distinct_prompt_is_encoded_once_a_batch_and_so_is_a_shared_beginning(corpus):
    model, rows = untrained(aspects=["global", "local"]), examples(corpus, "cycle")[:40]
    windows, looked_up = WindowObjective(model).prepare(as_rows(rows), None, training=False).inputs, []
    assert sorted(windows.prompts) == sorted({text.strip() for row in rows for text in row.messages[0].parts[:2]})
    model.backbone.get_input_embeddings().register_forward_hook(lambda _, ids, out: looked_up.append(len(out)))
    model.embed(["The last steps, 1", "The last steps, 2", "The last steps, 1"])
    shared = model.vocabulary.encode(["The last steps, "])["The last steps, "]
    assert looked_up == [len(shared) + 2 * 2]  # a digit and the end, for each


def test_a_frozen_encoder_reads_each_prompt_once_in_a_run(corpus, tmp_path, monkeypatch):
    embed, read = network.embed_prompts, Counter()
    monkeypatch.setattr(network, "embed_prompts", lambda *given: read.update(given[2]) or embed(*given))
    train(MAP4TS, corpus, tmp_path, changes={"stages.finetune.tokens": 400}, progress=False)
    rows = examples(corpus, "cycle", "train") + examples(corpus, "cycle", "validation")
    assert read == Counter({text.strip() for row in rows for text in row.messages[0].parts[:4]})


def test_a_batch_comes_from_all_over_the_training_split(corpus, tmp_path):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    regroup(copy, 20)
    pools = find_pools(Manifest.read(locate(copy)).parts[:1], "train", lambda *_: 1.0)
    origins = [example.series[1].offset for example in Stream(locate(copy), pools, [0]).examples(181)]
    assert sorted(origins) == list(range(24, 205)) and np.ptp(origins[:20]) > 100
    assert next(Stream(locate(copy), pools, [0], [77]).examples(1)).series[1].offset == origins[77]


def test_a_pass_without_windows_adds_nothing_but_uses_every_weight(corpus):
    model = untrained()
    work = WindowObjective(model).prepare([], None, training=True)
    (loss,) = model(work.inputs).values()
    loss.backward()
    assert (loss.item(), work.counts) == (0, {"mse": 0})
    assert all(weight.grad is not None for weight in model.parameters() if weight.requires_grad)


def test_a_stopped_run_resumes_into_the_unbroken_one(corpus, tmp_path, monkeypatch):
    changes = {"map4ts.encoder": "shared", "save_minutes": 0, "stages.finetune": {"tokens": 8, "batch_tokens": 2}}
    changes["validation_tokens"] = 2
    whole = train(MAP4TS, corpus, tmp_path / "whole", changes=changes, progress=False)
    update, calls = trainer.Trainer.update, []

    def stops_once(*arguments):
        calls.append(None)
        if len(calls) == 3:
            raise KeyboardInterrupt
        return update(*arguments)

    monkeypatch.setattr(trainer.Trainer, "update", stops_once)
    with pytest.raises(KeyboardInterrupt):
        train(MAP4TS, corpus, tmp_path / "broken", changes=changes, progress=False)
    assert train(MAP4TS, corpus, tmp_path / "broken", changes=changes, progress=False) == whole
    assert not changed(*(weights_of(Map4ts.from_pretrained(tmp_path / name)) for name in ("whole", "broken")))


def test_fine_tuning_adds_the_new_datasets_guide(run, build, tmp_path):
    corpus = build(aspects_part(write_cycle(tmp_path / "other.csv", seed=1), stride=5))
    train(MAP4TS, corpus, tmp_path / "run", start_from=run, changes={"stages.finetune.tokens": 32}, progress=False)
    model = Map4ts.from_pretrained(tmp_path / "run")
    assert ([guide.dataset for guide in model.guides], len(model.history.stages)) == (["other", "cycle"], 2)


def test_tsllm_trains_on_the_same_shards_and_is_scored_with_their_prompts(build, table, tmp_path):
    corpus = build(aspects_part(table, stride=10))
    changes = {"backbone.max_position_embeddings": 2048, "stages.codec.tokens": 50, "stages.finetune.tokens": 3000}
    history = train(PRESET, corpus, tmp_path / "run", stages=["codec", "finetune"], changes=changes, progress=False)
    assert history.stages[-1].steps and not history.stages[-1].skipped
    scores = [
        evaluate("long_horizon", table, tmp_path / "run", limit=2, aspects=aspects, progress=False, **LENGTHS).metrics
        for aspects in ((), ASPECTS)
    ]
    assert scores[0]["mse"] != scores[1]["mse"] and not scores[1]["unparsable"]


def test_a_series_that_ends_in_a_long_gap_is_scored_on_its_last_value_as_for_any_forecaster(run, tmp_path):
    data = write_gift(tmp_path / "m4_hourly", [np.r_[np.arange(100.0), np.full(30, np.nan), np.full(48, 101)]])
    assert evaluate("gift_eval", data, run, progress=False).metrics["mae"] == pytest.approx(2)


def test_it_is_scored_on_a_corpus_and_kept_from_what_it_cannot_do(run, corpus):
    assert evaluate("corpus", corpus, run, parts="cycle", progress=False).metrics["nmae"] < 0.3
    with pytest.raises(UserError, match="is a MAP4TS model, which only forecasts"):
        TsLLM.from_pretrained(run)


@pytest.mark.parametrize(
    ("task", "changes", "message"),
    [
        ({"aspects": "global"}, {"map4ts.aspects": "local"}, "needs the local prompt"),
        ({}, {"map4ts.heads": 5}, "5 does not divide"),
        ({}, {"model.adapter": "mlp"}, "`model` is for TsLLM"),
        ({}, {"parallel": "fsdp"}, "only with `parallel: ddp`"),
        (None, {}, "the corpus has no such part"),
    ],
)
def test_mistakes_are_named(build, table, corpus, tmp_path, task, changes, message):
    if task is None:
        corpus = build(part("a", SHORT_SERIES, "raw", examples=5))
    elif task:
        corpus = build(aspects_part(table, stride=50, **task))
    with pytest.raises(UserError, match=message):
        train(MAP4TS, corpus, tmp_path / "run", changes=changes, progress=False)
