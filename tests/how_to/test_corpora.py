"""The guides on merging corpora, on TRL and on a user's own training loop run as printed."""

import json
import math
import shutil

import pytest

from tsllm import pipelines
from tsllm.schemas.checkpoint import History
from tsllm.schemas.storage import locate

from how_to import run_page
from model_support import PRESET, changed, random_model, saved_weights
from sharing_support import synthetic, write_table
from support import examples, part


@pytest.fixture(scope="module")
def corpora(tmp_path_factory, tokenizer):
    out = tmp_path_factory.mktemp("guides")
    questions = synthetic("synthetic-questions", 12, length=[128, 128])
    questions["task"] = {"kind": "grounded_qa", "forms": "short", "families": "trend"}
    table = {"kind": "table", "path": write_table(out / "sales.csv")}
    for name, parts in [
        ("demo", [questions, synthetic("ahead", 30, length=[64, 256])]),
        ("sales", [part("sales", table, {"kind": "forecasting", "context": [16, 64]}, examples=30)]),
    ]:
        recipe = {"tokenizer": tokenizer, "max_tokens": 300, "parts": parts}
        pipelines.build(recipe, out / name, workers=1, progress=False)
    return out


@pytest.fixture
def out(corpora, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(corpora, tmp_path / "out")


def test_a_corpus_is_filtered_merged_and_trained_on(out, tokenizer):
    stage = {"tokens": 300, "batch_tokens": 300, "learning_rate": 1e-3}
    (out / "brief.yaml").write_text(json.dumps(PRESET | {"stages": {"codec": stage, "finetune": stage}}))
    run_page(
        "docs/how-to/merge-corpora.md",
        flags={"build": ["--workers=1"]},
        append={"merged.yaml": f"tokenizer: {json.dumps(tokenizer)}\n"},
        replace={
            "train tiny": "train out/brief.yaml",
            ']}, "out/brief")': f'], "tokenizer": {tokenizer!r}}}, "out/brief", workers=1)',
        },
    )
    wanted = [row for row in examples(out / "demo") if row.meta.get("horizon", 0) <= 32]
    assert len(examples(out / "merged", "general")) == len(wanted) < len(examples(out / "demo"))
    assert [part.name for part in History.read(locate(out / "run")).stages[-1].corpus.parts] == ["general", "sales"]
    assert History.read(locate(out / "mixed-run")).stages[-1].corpus.weights == [1, 3]
    assert 0 < len(examples(out / "brief", split="train")) < len(examples(out / "demo", split="train"))


def test_a_users_own_loop_trains_and_saves_a_model(out):
    random_model().save_pretrained(out / "start")
    run_page("docs/how-to/own-training-loop.md", replace={'"nano"': '"out/start"'})
    moved = changed(saved_weights(out / "start"), saved_weights(out / "mine"))
    assert any(name.startswith("backbone.") for name in moved) and any(name.startswith("series_") for name in moved)


@pytest.mark.slow
def test_trl_takes_a_step_of_each_trainer_on_smollm2(out, monkeypatch):
    import datasets

    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", out / "cache")
    briefly = "max_steps=1, use_cpu=True, bf16=False, gradient_checkpointing=False, save_strategy='no', optim='sgd'"
    grpo = "per_device_train_batch_size=2, num_generations=2, max_completion_length=4"
    _, variables = run_page(
        "docs/how-to/train-with-trl.md",
        replace={
            '"out/sft-run"': f'"out/sft-run", per_device_train_batch_size=1, logging_steps=1, {briefly}',
            '"out/rl-run"': f'"out/rl-run", {grpo}, logging_steps=1, {briefly}',
        },
    )
    supervised, reinforced = (variables[name].state.log_history[0] for name in ("sft", "grpo"))
    assert 0 < supervised["loss"] < 20 and 0 < supervised["grad_norm"] < math.inf
    assert variables["grpo"].state.global_step == 1 and 0 <= reinforced["rewards/trl_reward/mean"] <= 1
    assert datasets.load_dataset("out/vision", "synthetic-questions", split="train")[0]["images"][0].format == "PNG"
