"""Runs in processes of their own: killed, on two ranks, and from a pretrained backbone."""

import json
import os
import subprocess
import sys
import time

import pytest
import torch
from transformers import AutoModelForCausalLM

from tsllm.model import Map4ts, TsLLM, text_prompt, train
from tsllm.schemas.checkpoint import History
from tsllm.schemas.storage import locate

from map4ts_support import MAP4TS, aspects_part, write_cycle
from model_support import BACKBONES, PRESET, batch_of, changed, saved_weights
from support import TSLLM, examples

pytestmark = pytest.mark.slow
TORCHRUN = [
    sys.executable,
    "-m",
    "torch.distributed.run",
    "--standalone",
    "--local-addr=127.0.0.1",
    "--nproc-per-node=2",
]
LOOPBACK = os.environ | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo", "CUDA_VISIBLE_DEVICES": ""}

# Stops once in the middle of the last stage and resumes, and notes what each rank trains on.
RANK = """
import json, os, sys
import torch.distributed as dist
from tsllm.model import train
from tsllm.model.training.trainer import Trainer
from tsllm.model.training.objectives import LanguageObjective

preset, corpus, start, out, notes = sys.argv[1:]
prepare, update, held, seen, steps = LanguageObjective.prepare, Trainer.update, {}, [], []

def noting(self, rows, random, training):
    work = prepare(self, rows, random, training)
    held[id(work)] = work, [row.block.columns.ids[row.position] for row in rows]
    return work

def stopping(self, batches, *rest):
    steps.append(None)
    if len(steps) == 3:
        raise InterruptedError
    seen.extend(name for work in batches for name in held[id(work)][1])
    return update(self, batches, *rest)

LanguageObjective.prepare, Trainer.update = noting, stopping
dist.init_process_group("gloo")
try:
    train(json.loads(preset), corpus, out, start_from=start, stages=["pretrain"])
except InterruptedError:
    train(json.loads(preset), corpus, out, start_from=start, stages=["pretrain"])
json.dump(seen, open(f"{notes}/rank{os.environ['RANK']}.json", "w"))
dist.destroy_process_group()
"""


# Stops in the middle of the stage, and notes the precision in which FSDP gathers the weights.
SHARDED = """
import json, sys
import torch.distributed as dist
from torch.nn.modules.module import register_module_forward_hook
from tsllm.model import train
from tsllm.model.training.monitor import Monitor

preset, corpus, start, out = sys.argv[1:]
steps, dtypes = [], {}

def stop(*arguments, **options):
    steps.append(None)
    if len(steps) == 3:
        raise InterruptedError

def note(module, *_):
    if type(module).__name__ in ("LlamaMLP", "SeriesInput"):
        dtypes[type(module).__name__] = str(next(module.parameters()).dtype)

Monitor.step = stop
register_module_forward_hook(note)
dist.init_process_group("gloo")
try:
    train(json.loads(preset), corpus, out, start_from=start)
except InterruptedError:
    assert dtypes == {"LlamaMLP": "torch.bfloat16", "SeriesInput": "torch.float32"}, dtypes
dist.destroy_process_group()
"""


def test_each_rank_saves_its_own_shards_and_one_process_resumes_from_them(small_corpus, tmp_path):
    stages = PRESET["stages"] | {"finetune": PRESET["stages"]["finetune"] | {"optimiser": "muon"}}
    preset = PRESET | {
        "backbone": BACKBONES["llama"] | {"vocab_size": 600},
        "model": PRESET["model"] | {"quantiles": False},
        "stages": stages,
        "precision": "bf16",
        "parallel": "fsdp",
        "save_minutes": 0,
    }
    start, one, two = tmp_path / "start", tmp_path / "one", tmp_path / "two"
    train(preset, small_corpus, start, stages=["codec"], progress=False)
    (tmp_path / "rank.py").write_text(SHARDED)
    arguments = [tmp_path / "rank.py", json.dumps(preset), small_corpus, start, two]
    subprocess.run([*TORCHRUN, *arguments], env=LOOPBACK, check=True, timeout=600)
    first, second = (file.stat().st_size for file in two.glob("checkpoints/0*/optimiser/*.safetensors"))
    assert first == pytest.approx(second, rel=0.2)

    resumed, unbroken = (train(preset, small_corpus, out, start_from=start, progress=False) for out in (two, one))
    for part, terms in unbroken.stages[-1].validation.items():
        assert resumed.stages[-1].validation[part] == pytest.approx(terms, rel=0.01)


def test_a_run_killed_and_resumed_ends_as_an_unbroken_one(small_corpus, tmp_path):
    preset = tmp_path / "preset.yaml"
    preset.write_text(json.dumps(PRESET | {"save_minutes": 0}))
    command = [*TSLLM, "train", preset, "--corpus", small_corpus, "--set", "stages.pretrain.tokens=15k", "--out"]
    subprocess.run([*command, tmp_path / "unbroken"], check=True)
    with subprocess.Popen([*command, tmp_path / "killed"]) as process:
        while process.poll() is None and not any(tmp_path.glob("killed/checkpoints/0000[2-9]?")):
            time.sleep(0.005)
        process.kill()
    assert not History.read(locate(tmp_path / "killed")).stages[-1].finished
    subprocess.run([*command, tmp_path / "killed"], check=True)
    assert History.read(locate(tmp_path / "killed")) == History.read(locate(tmp_path / "unbroken"))
    assert not changed(saved_weights(tmp_path / "unbroken"), saved_weights(tmp_path / "killed"))


@pytest.mark.parametrize("parallel", ["ddp", "fsdp"])
def test_two_ranks_see_each_example_once_and_learn_what_one_does(small_corpus, tmp_path, parallel):
    tokens = sum(example.text_tokens + example.series_tokens for example in examples(small_corpus, split="train"))
    once = {"tokens": tokens, "batch_tokens": 2000, "learning_rate": 1e-3}
    preset = PRESET | {
        "backbone": BACKBONES["llama"] | {"vocab_size": 600},
        "model": PRESET["model"] | {"quantiles": False},  # so that nothing depends on a rank's own dice
        "stages": PRESET["stages"] | {"pretrain": once},
        "parallel": parallel,
        "micro_tokens": 500,
        "save_minutes": 0,
    }
    start, one, two = tmp_path / "start", tmp_path / "one", tmp_path / "two"
    train(preset, small_corpus, start, stages=["codec"], progress=False)
    alone = train(preset, small_corpus, one, start_from=start, stages=["pretrain"], progress=False).stages[-1]
    (tmp_path / "rank.py").write_text(RANK)
    arguments = [tmp_path / "rank.py", json.dumps(preset), small_corpus, start, two, tmp_path]
    subprocess.run([*TORCHRUN, *arguments], env=LOOPBACK, check=True, timeout=600)

    first, second = (json.loads((tmp_path / f"rank{rank}.json").read_text()) for rank in (0, 1))
    wanted = {example.id for example in examples(small_corpus, split="train")}
    assert set(first + second) == wanted
    assert len(first + second) - len(wanted) < len(wanted) / alone.steps * 1.5  # the last step runs into a new pass
    early = first[: len(first) // 2] + second[: len(second) // 2]
    assert len(set(early)) == len(early)
    together = History.read(locate(two)).stages[-1]
    for part, terms in alone.validation.items():
        assert together.validation[part] == pytest.approx(terms, rel=1e-3)


@pytest.mark.parametrize("parallel", ["ddp", "fsdp"])
def test_the_command_runs_every_stage_under_torchrun_in_bf16(small_corpus, tmp_path, parallel):
    settings = {"parallel": parallel, "precision": "bf16", "activation_checkpointing": True, "micro_tokens": 50}
    (tmp_path / "preset.yaml").write_text(json.dumps(PRESET | settings))
    arguments = [
        "-m",
        "tsllm.cli",
        "train",
        tmp_path / "preset.yaml",
        "--corpus",
        small_corpus,
        "--out",
        tmp_path / "run",
    ]
    done = subprocess.run([*TORCHRUN, *arguments], env=LOOPBACK, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("validation loss before") == 1
    assert [stage.finished for stage in TsLLM.from_pretrained(tmp_path / "run").history.stages] == [True] * 4


def test_smollm2_keeps_its_own_logits_through_alignment(small_corpus, tmp_path):
    brief = {"tokens": 100, "batch_tokens": 100}
    changes = {"stages.codec": brief, "stages.align": brief, "validation_tokens": 1}
    history = train("small", small_corpus, tmp_path, stages=["codec", "align"], changes=changes, progress=False)
    model = TsLLM.from_pretrained(tmp_path, device="cpu")
    batch = batch_of(model, [text_prompt("The capital of France is")], "pretrain")
    own = AutoModelForCausalLM.from_pretrained(history.backbone, dtype=torch.float32)(batch.tokens[None]).logits[0]
    torch.testing.assert_close(model.logits(model.hidden(batch))[:, :-1], own, rtol=1e-4, atol=1e-4)


def test_map4ts_on_two_ranks_takes_the_steps_of_one(build, tmp_path):
    corpus, preset = build(aspects_part(write_cycle(tmp_path / "cycle.csv"), stride=9)), tmp_path / "preset.yaml"
    calm = {
        "backbone": MAP4TS["backbone"] | {"attn_pdrop": 0, "embd_pdrop": 0, "resid_pdrop": 0},
        "map4ts": {"encoder": "shared", "lora": {"rank": 2}},
        "stages": {"finetune": {"tokens": 15, "batch_tokens": 3, "learning_rate": 1e-3}},
        "micro_tokens": 1,  # so one rank has a pass without a window
    }
    preset.write_text(json.dumps(MAP4TS | calm))
    (one,) = train(preset, corpus, tmp_path / "one", progress=False).stages
    command = [*TORCHRUN, "-m", "tsllm.cli", "train", preset, "--corpus", corpus, "--out", tmp_path / "two"]
    subprocess.run(command, check=True, env=LOOPBACK)
    (two,) = Map4ts.from_pretrained(tmp_path / "two").history.stages
    assert two.validation["cycle"] == pytest.approx(one.validation["cycle"], rel=1e-3)
    assert two.validation["cycle"] != pytest.approx(two.validation_before["cycle"], rel=1e-2)


def test_an_error_on_one_rank_ends_the_launch_with_its_message(small_corpus, tmp_path):
    (tmp_path / "mine.txt").touch()
    command = [*TORCHRUN, "-m", "tsllm.cli", "train", "tiny", "--corpus", small_corpus, "--out", tmp_path]
    done = subprocess.run(command, env=LOOPBACK, capture_output=True, text=True, timeout=600)
    assert done.returncode and f"Error: {tmp_path} is not empty" in done.stderr
