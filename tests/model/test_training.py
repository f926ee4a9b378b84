import shutil
from itertools import product
from os.path import getmtime
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tokenizers import Tokenizer
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from tsllm.model import TsLLM, network, text_prompt, train
from tsllm.model.backbone import load_backbone, new_backbone
from tsllm.model.training import ranks, trainer
from tsllm.model.training.corpus import Corpus
from tsllm.model.training.loader import Loader, require_known_names
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.preset import PRESETS, LossWeights, load_preset, stages_with_own_rate
from tsllm.model.training.ranks import Ranks
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import STAGES, History
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate

from model_support import (
    BACKBONES,
    PRESET,
    as_rows,
    batch_of,
    changed,
    forecasting,
    mixed_examples,
    random_model,
    saved_weights,
)
from support import SHORT_SERIES, part


def run(corpus, out, changes=None, **options):
    return train(PRESET, corpus, out, changes=changes, progress=False, **options)


def logged_losses(out, stage):
    """File by file, since TensorBoard's names do not sort in order for runs that start within one second."""
    logs = [EventAccumulator(str(file)).Reload() for file in sorted((out / "logs" / stage).iterdir(), key=getmtime)]
    events = [event for log in logs if "train/loss" in log.Tags()["scalars"] for event in log.Scalars("train/loss")]
    return {event.step: event.value for event in events}


def test_every_stage_lowers_its_validation_loss_and_is_recorded(trained):
    stages = History.read(locate(trained)).stages
    assert tuple(stage.name for stage in stages) == STAGES
    for stage in stages:
        term = "reconstruction" if stage.name == "codec" else "text"  # five steps move the others less than noise does
        assert all(terms[term] < stage.validation_before[part][term] for part, terms in stage.validation.items())
        assert stage.finished and stage.tokens >= 1500
        assert [part.name for part in stage.corpus.parts] == ["ahead", "basics", "plain"]
        assert stage.corpus.datasets
    assert set(stages[-1].validation) == {"ahead", "basics"}


def test_a_few_steps_teach_it_to_continue_a_cycle_at_any_level():
    model, random = random_model(), np.random.default_rng(0)

    def cycle():
        values = random.uniform(-1e3, 1e3) + 10 * np.sin(np.arange(128) * np.pi / 6 + random.uniform(0, 7))
        return forecasting(values[:64], values[64:])

    objective = objective_of("finetune", model, LossWeights())
    one = trainer.Trainer(objective, Ranks(0, 1, model.device), 0)
    for step in range(40):
        one.update(
            [objective.prepare(as_rows([cycle() for _ in range(6)]), random, training=True)], 3e-3 * (1 - step / 40), 0
        )
    ((forecast,),) = model.fill([unseen := cycle()])
    assert np.abs(forecast.values - unseen.series[1].values).mean() < 1.5  # a flat line is off by 6.4


def test_each_stage_moves_only_its_weights_and_alignment_keeps_the_backbones_logits(small_corpus, tmp_path, tokenizer):
    folder, out = tmp_path / "backbone", tmp_path / "run"
    words = PreTrainedTokenizerFast(tokenizer_object=Tokenizer.from_file(tokenizer), eos_token="<|endoftext|>")
    words.save_pretrained(folder)
    new_backbone(BACKBONES["qwen2"] | {"vocab_size": len(words)}).save_pretrained(folder)
    weights = []
    for stage in ("codec", "align", "pretrain"):
        history = run(small_corpus, out, {"backbone": str(folder)}, stages=[stage])
        weights.append(saved_weights(out))
        if stage == "align":
            model = TsLLM.from_pretrained(out)
            batch = batch_of(model, [text_prompt("Forecast the next steps")], "pretrain")
            own = AutoModelForCausalLM.from_pretrained(folder)(batch.tokens[None]).logits[0]
            torch.testing.assert_close(model.logits(model.hidden(batch))[:, :-1], own)
    trainable = {name for name, _ in model.named_parameters()}
    assert changed(*weights[:2]) == {name for name in trainable if name.startswith("series_")}
    assert changed(*weights[1:]) == trainable
    assert history.backbone is None
    assert str(tmp_path) not in (out / "config.json").read_text() + (out / "training.json").read_text()


def test_a_backbone_tokenises_as_its_file_says_and_needs_one(tmp_path):
    published = Vocabulary.learn(["steps:\n\n5"] * 9, 300).tokenizer
    published.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text('{"tokenizer_class": "GPT2Tokenizer", "eos_token": "<|im_end|>"}')
    new_backbone(BACKBONES["llama"] | {"vocab_size": 300}).save_pretrained(tmp_path)
    tokens = load_backbone(str(tmp_path))[1].encode(["\n\n5"])["\n\n5"]
    assert list(map(published.id_to_token, tokens)) == ["ĊĊ", "5"]
    (tmp_path / "tokenizer.json").unlink()
    with pytest.raises(UserError, match=r"tokenizer\.json"):
        load_backbone(str(tmp_path))


def test_fine_tuning_with_lora_leaves_the_backbone_bit_identical(small_corpus, trained, tmp_path):
    history = run(small_corpus, tmp_path, {"model.lora.rank": 2, "activation_checkpointing": True}, start_from=trained)
    before = {name: weight for name, weight in saved_weights(trained).items() if name.startswith("backbone.")}
    after = {name.replace(".base_layer", ""): weight for name, weight in saved_weights(tmp_path).items()}
    assert not changed(before, after)
    assert {bool(weight.any()) for name, weight in after.items() if "lora_B" in name} == {True}
    assert [stage.name for stage in history.stages] == [*STAGES, "finetune"]


def test_a_run_stopped_in_each_stage_and_resumed_is_the_unbroken_run(small_corpus, trained, tmp_path, monkeypatch):
    update, calls = trainer.Trainer.update, []

    def stops_now_and_then(*arguments):
        calls.append(None)
        if len(calls) % 4 == 0:
            raise KeyboardInterrupt
        return update(*arguments)

    monkeypatch.setattr(trainer.Trainer, "update", stops_now_and_then)
    history = None
    while history is None:
        try:
            history = run(small_corpus, tmp_path, {"save_minutes": 0})
        except KeyboardInterrupt:
            continue
    assert len(calls) > 16
    assert history == History.read(locate(trained))
    assert not changed(saved_weights(trained), saved_weights(tmp_path))
    for stage in STAGES:
        assert logged_losses(tmp_path, stage) == logged_losses(trained, stage)


def test_accumulated_passes_give_the_step_of_one_pass():
    def step(groups):
        model = random_model()
        objective = objective_of("finetune", model, LossWeights())
        batches = [objective.prepare(as_rows(group), None, training=False) for group in groups]
        return trainer.Trainer(objective, Ranks(0, 1, model.device), 0).update(batches, 1e-3, 0)

    examples = mixed_examples()
    assert step([examples[:1], [], examples[1:]]) == pytest.approx(step([examples]), rel=1e-4)


@pytest.mark.parametrize("bad_steps", [{2}, set(range(3, 99))])
def test_a_non_finite_loss_never_reaches_a_checkpoint(small_corpus, trained, tmp_path, monkeypatch, bad_steps):
    forward, steps = network.Network.forward, []

    def poisoned(self, batch):
        steps.extend([None] * self.training)
        spoilt = self.training and len(steps) in bad_steps
        return {name: loss * (torch.nan if spoilt else 1) for name, loss in forward(self, batch).items()}

    monkeypatch.setattr(network.Network, "forward", poisoned)
    changes = {"save_minutes": 0, "stages.finetune": {"tokens": 2500, "batch_tokens": 50}}
    if len(bad_steps) == 1:
        history = run(small_corpus, tmp_path, changes | {"stages.finetune": {}}, start_from=trained)
        assert history.stages[-1].skipped == {"steps with a loss or gradient that is not finite": 1}
    else:
        with pytest.raises(UserError, match="diverged"):
            run(small_corpus, tmp_path, changes, start_from=trained)
    assert all(weight.isfinite().all() for weight in saved_weights(tmp_path).values())


def test_weights_that_overflow_are_not_saved(small_corpus, trained, tmp_path):
    with pytest.raises(UserError, match="diverged"):
        run(small_corpus, tmp_path, {"stages.finetune.learning_rate": 1e39, "save_minutes": 0}, start_from=trained)
    (checkpoint,) = (tmp_path / "checkpoints").glob("0*")
    assert not changed(saved_weights(trained), saved_weights(checkpoint))


def test_every_stage_of_every_preset_finds_work_in_a_corpus_of_forecasts_alone(build):
    corpus, model = build(part("ahead", {"kind": "synthetic"}, {"kind": "forecasting"}, examples=20)), random_model()
    presets = [load_preset(name) for name in PRESETS if "nano" not in name]  # those are for their own recipes
    for preset, stage in product((one for one in presets if not one.map4ts), STAGES):
        loader = Loader(
            Corpus.open(corpus), preset, stage, objective_of(stage, model, preset.losses), Ranks(0, 1, model.device)
        )
        assert loader.shares() == {"ahead": 1}
        require_known_names(preset, stage, Corpus.open(corpus).manifest)


def test_a_stage_that_the_corpus_cannot_serve_is_skipped_aloud(build, trained, tmp_path, caplog):
    corpus = build(part("plain", SHORT_SERIES, {"kind": "raw"}, examples=20))
    with caplog.at_level("INFO"), pytest.raises(UserError, match="has no example for finetune"):
        run(corpus, tmp_path / "run", start_from=trained)
    assert "no training example of the corpus has a response" in caplog.text


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "started with seed = 0, not 1"),
        ({"validation_tokens": 5}, "started with validation_tokens = 300, not 5"),
        ({"stages.align.learning_rate": 0.5}, "trained with stages.align.learning_rate = 0.003, not 0.5"),
        ({"stages.align.tokns": 5}, "Did you mean 'tokens'"),
        ({"backbone.hiden_size": 5}, "Did you mean 'hidden_size'"),
    ],
)
def test_other_settings_are_refused_by_name(small_corpus, trained, changes, message):
    with pytest.raises(UserError, match=message):
        run(small_corpus, trained, changes)


def test_fine_tuning_refuses_another_architecture(small_corpus, trained, tmp_path):
    with pytest.raises(UserError, match="cannot be set with --from"):
        run(small_corpus, tmp_path, {"model.adapter": "mlp"}, start_from=trained)


def test_a_finished_run_is_left_alone_and_refuses_another_corpus(small_corpus, trained, tmp_path):
    before = (trained / "model.safetensors").stat().st_mtime_ns
    copy = shutil.copytree(small_corpus, tmp_path / "copy")
    run(copy, trained, {"micro_tokens": 77})
    assert (trained / "model.safetensors").stat().st_mtime_ns == before
    manifest = (copy / "manifest.json").read_text()
    (copy / "manifest.json").write_text(manifest.replace("ahead/train/", "ahead/train/0"))
    with pytest.raises(UserError, match="another corpus"):
        run(copy, trained)


def test_a_folder_with_other_files_is_refused_and_so_is_a_stage_before_the_codec(small_corpus, tmp_path):
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        run(small_corpus, tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["config.json"]
    with pytest.raises(UserError, match="codec is not trained"):
        run(small_corpus, tmp_path / "run", stages=["align"])


def test_a_pattern_sets_a_key_in_each_stage_that_the_preset_has():
    changes = {"stages.align": None, "stages.*.tokens": "2M", "stages.f*.mixture.*": 3, "stages.codec.tokens": 500}
    stages = load_preset("small", changes).stages
    assert (stages.codec.tokens, stages.align, stages.pretrain.tokens) == (500, None, 2_000_000)
    assert (stages.finetune.tokens, stages.finetune.mixture["*"]) == (2_000_000, 3)
    assert stages_with_own_rate("small", {"stages.*tune.learning_rate": 1e-4}) == ["finetune"]
    with pytest.raises(UserError, match=r"no stage matches\. The preset has: .*finetune"):
        load_preset("map4ts", {"stages.pre*.tokens": 1})


def test_a_preset_file_builds_on_a_built_in_one(tmp_path):
    file = tmp_path / "mine.yaml"
    file.write_bytes("base: small\r\nstages:\r\n  align:\r\n  finetune: {tokens: 1.5M}  # größer\r\n".encode("utf-16"))
    preset = load_preset(file)
    assert preset.stages.align is None
    assert preset.stages.finetune == load_preset("small").stages.finetune.model_copy(update={"tokens": 1_500_000})


def test_the_rate_warms_up_and_follows_a_cosine():
    stage = load_preset(PRESET, {"stages.align": {"learning_rate": 1, "warmup": 0.1}}).stages.align
    rates = [trainer.learning_rate(stage, at, at + 0.01) for at in (0, 0.04, 0.1, 0.55, 1)]
    assert rates == pytest.approx([0.1, 0.5, 1, 0.51, 0.02])


def test_a_model_whose_checkpoint_was_deleted_is_not_trained_over(small_corpus, trained, tmp_path):
    out = shutil.copytree(trained, tmp_path / "run")
    shutil.rmtree(next(out.glob("checkpoints/0*")))
    with pytest.raises(UserError, match="holds no run to resume"):
        run(small_corpus, out, stages=["codec"])
    assert not changed(saved_weights(trained), saved_weights(out))


def test_a_failed_start_gives_no_right_to_files_that_come_later(small_corpus, tmp_path):
    with pytest.raises(UserError, match="codec is not trained"):
        run(small_corpus, tmp_path, stages=["align"])
    (tmp_path / "config.json").write_text("mine")
    with pytest.raises(UserError, match="not empty"):
        run(small_corpus, tmp_path, stages=["codec"])


def test_a_run_that_has_learnt_nothing_starts_afresh(build, small_corpus, trained, tmp_path, monkeypatch):
    """Or it would keep a vocabulary from the first corpus, and refuse the settings that mend its failure."""
    other, out = build(part("plain", SHORT_SERIES, {"kind": "raw"}, examples=20)), tmp_path / "run"
    with monkeypatch.context() as patch:
        patch.setattr(trainer.Trainer, "update", Mock(side_effect=torch.OutOfMemoryError))
        for changes in ({"model.adapter": "mlp"}, {}):
            with pytest.raises(UserError, match="out of GPU memory"):
                run(other, out, changes)
    assert not (out / "model.safetensors").exists()
    run(small_corpus, out, stages=["codec"])
    assert (out / "tokenizer.json").read_text() == (trained / "tokenizer.json").read_text()


def test_a_stage_that_goes_wrong_can_be_redone_from_the_one_before(small_corpus, trained, tmp_path):
    assert {folder.name for folder in (trained / "stages").iterdir()} == set(STAGES[:-1])
    run(small_corpus, tmp_path, start_from=trained / "stages" / "pretrain")
    assert not changed(saved_weights(trained), saved_weights(tmp_path))
    assert not (tmp_path / "stages").exists()


def test_a_misspelt_name_in_a_mixture_is_refused_before_the_first_stage(small_corpus, tmp_path):
    with pytest.raises(UserError, match=r"stages\.finetune\.mixture.*'ahaed'.*Did you mean 'ahead'"):
        run(small_corpus, tmp_path / "run", {"stages.finetune.mixture": {"ahaed": 0}})
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("name", PRESETS)
def test_no_built_in_preset_repeats_a_small_corpus_for_its_whole_budget(name):
    stages = load_preset(name).stages
    assert all(stage.epochs for stage in map(stages.get, STAGES) if stage)


def test_a_small_corpus_is_fine_tuned_in_many_small_steps(small_corpus, trained, tmp_path):
    """The batch is that of `small`, and holds this corpus several times."""
    changes = {"stages.finetune": {"tokens": "200M", "epochs": 0.5, "batch_tokens": 32768}}
    assert 30 <= run(small_corpus, tmp_path, changes, start_from=trained).stages[-1].steps <= 50


def test_a_part_that_the_model_cannot_hold_has_no_validation_loss(build, tmp_path):
    parts = [
        part(name, {"kind": "synthetic", "length": length}, {"kind": "raw", "channels": 1}, examples=40)
        for name, length in {"short": 32, "long": 1024}.items()
    ]
    changes = {"backbone.max_position_embeddings": 200, "model.codec.patch": 4, "stages.pretrain.tokens": 300}
    history = run(build(*parts), tmp_path / "run", changes, stages=["codec", "pretrain"])
    assert [set(stage.validation) for stage in history.stages] == [{"short", "long"}, {"short"}]


def test_a_rank_that_fails_does_not_wait_for_the_others(monkeypatch):
    """They stand in a collective, and NCCL's orderly shutdown would wait with them, the error unprinted."""
    group = Mock(**{"is_initialized.return_value": False})
    monkeypatch.setattr(ranks, "dist", group)
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(UserError), ranks.join_ranks():
        raise UserError("out of memory")
    group.destroy_process_group.assert_not_called()
    with ranks.join_ranks():
        pass
    group.destroy_process_group.assert_called_once()


@pytest.mark.parametrize(
    "backbone",
    [
        BACKBONES["llama"] | {"model_type": "nemotron"},  # its layers do not pass the packing on to attention
        {"model_type": "bert", "hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 4},  # it sees ahead
        {"model_type": "rwkv", "hidden_size": 32, "num_hidden_layers": 2},  # it would train, and never answer
    ],
    ids=lambda backbone: backbone["model_type"],
)
def test_a_backbone_that_would_see_ahead_or_fail_to_answer_is_refused_before_training(
    small_corpus, tmp_path, backbone
):
    with pytest.raises(UserError, match=f"cannot use a {backbone['model_type']} model"):
        train(PRESET | {"backbone": backbone}, small_corpus, tmp_path, stages=["codec"], progress=False)


def test_a_part_whose_examples_outgrow_the_context_is_refused_unless_a_limit_is_set(small_corpus, tmp_path):
    """Its examples would use up the budget unseen, and be reported only at the end of the stage."""
    changes = {"backbone.max_position_embeddings": 32, "stages.codec.tokens": 300}
    with pytest.raises(UserError, match=r"examples of ahead have \d+ tokens on average, and the model holds 32"):
        run(small_corpus, tmp_path, changes)
    changes |= {"stages.align": {"max_tokens": 32, "tokens": 300}}
    assert run(small_corpus, tmp_path, changes, stages=["align"]).stages[-1].finished
