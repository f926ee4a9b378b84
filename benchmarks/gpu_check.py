"""Checks training and generation on this machine's GPU against the CPU, and then measures training speed.

It needs no network: weights are random, and the corpus is synthetic unless one is given. Without a GPU it runs the
same code at a tiny size. The exit status is 1 if a check fails.
"""

import argparse
import copy
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import traceback
from importlib import resources
from itertools import islice
from pathlib import Path

import numpy as np
import torch
import torch.distributed as dist
import transformers
from training import H100_PEAK, RUNS, Bench, backbone_settings, compare

from tsllm.model import train
from tsllm.model.training import kernels
from tsllm.model.training.corpus import Corpus
from tsllm.model.training.monitor import Monitor
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.ranks import Ranks, join_ranks
from tsllm.model.training.setup import set_up
from tsllm.model.training.stream import Stream, find_pools
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import History
from tsllm.schemas.storage import locate

ON_GPU = torch.cuda.is_available()
SHAPE = "135m" if ON_GPU else "tiny"
CHECKED_LAYERS = 2
CHECKS = ("losses", "generation", "resume", "speed")
TIMED_STEPS = {"tiny": 2, "135m": 10, "360m": 10, "7b": 3}
KILLED_AT_STEP = 8
CPU = Ranks(0, 1, torch.device("cpu"))


def build_corpus(folder):
    from tsllm import pipelines

    templates = Path(str(resources.files("tsllm.templates")))
    texts = (file.read_text("utf-8") for file in sorted(templates.rglob("*.jinja")))
    Vocabulary.learn(texts, 8192).tokenizer.save(str(folder / "tokenizer.json"))
    tasks = {"forecasting": 6, "grounded_qa": 2, "foundations": 1}
    parts = [
        {"name": task, "source": {"kind": "synthetic"}, "task": task, "examples": share * (1000 if ON_GPU else 40)}
        for task, share in tasks.items()
    ]
    recipe = {"tokenizer": str(folder / "tokenizer.json"), "parts": parts}
    pipelines.build(recipe, folder / "corpus", workers=1, progress=False)
    return folder / "corpus"


def expect(what, difference, limit):
    is_close = difference <= limit
    print(f"  {'ok  ' if is_close else 'FAIL'} {what}: {difference:.1e} (limit {limit:g})", flush=True)
    return is_close


def relative_difference(found, expected):
    return np.max([abs(found[name] / expected[name] - 1) for name in expected])


def small_bench(corpus):
    bench = Bench(corpus, SHAPE, CPU, "pretrain", batch_tokens=1024)
    bench.settings["num_hidden_layers"] = CHECKED_LAYERS
    return bench


def check_losses(corpus, ranks):
    """Three updates from the same weights, so that the gradients and the optimiser are compared too."""
    bench = small_bench(corpus)
    model, _, loader = bench.model_and_loader("pretrain")
    steps = list(islice(loader.steps(512), 3))

    def losses(ranks, **settings):
        own, preset = copy.deepcopy(model), bench.preset.model_copy(update=settings)
        objective = objective_of("pretrain", own, preset.losses)
        trainer = set_up(own, objective, preset, preset.stage("pretrain"), ranks).trainer
        if ranks.device.type == "cuda" and preset.precision == "bf16" and preset.fast_kernels:
            assert own.varlen, "the fast kernels did not pass their probe"
        return [trainer.update(step.batches, 1e-4, 0) for step in steps]

    expected = losses(CPU, precision="fp32")
    ways = {
        "float32": ({"precision": "fp32"}, 1e-3),
        "bfloat16, plain kernels": ({"precision": "bf16", "fast_kernels": False}, 0.02),
        "bfloat16, default kernels": ({"precision": "bf16"}, 0.02),
        "bfloat16, activations recomputed": ({"precision": "bf16", "activation_checkpointing": True}, 0.02),
    }
    results = []
    for way, (settings, limit) in ways.items():
        difference = np.max(list(map(relative_difference, losses(ranks, **settings), expected)))
        results.append(expect(f"losses and gradient norm in {way}", difference, limit))
    if ON_GPU:
        model.bf16 = True
        results.append(expect("the start-up probe", kernels.probe_difference(model, ranks.device), kernels.TOLERANCE))
    return all(results)


def check_generation(corpus, ranks):
    model = small_bench(corpus).model_and_loader("pretrain")[0].eval()
    pools = find_pools(corpus.manifest.parts, "train", lambda part, task, counts: float(task == "forecasting"))
    prompts = list(Stream(corpus.folder, pools, [0]).examples(8))
    labels = [["up", "down", "flat", "up and down"]] * len(prompts)

    def texts(model, **options):
        return [reply.text for reply in model.generate(prompts, max_tokens=12, **options)]

    def forecast_error(model):
        pairs = zip(forecasts, model.fill(prompts), strict=True)
        errors = [np.abs(a[0].quantiles - b[0].quantiles).max() / np.ptp(a[0].quantiles) for a, b in pairs]
        return np.max(errors)

    def differing(some, others):
        return np.mean([a != b for a, b in zip(some, others, strict=True)])

    replies, choices, forecasts = texts(model), model.choose(prompts, labels), model.fill(prompts)
    model.to(ranks.device)
    sampled, alone = texts(model, temperature=1), texts(model, temperature=1, batch_size=1)
    results = [
        expect("share of greedy replies that differ", differing(texts(model), replies), 0),
        expect("share of choices that differ", differing(model.choose(prompts, labels), choices), 0),
        expect("share of sampled replies that depend on their batch", differing(sampled, alone), 0),
        expect("forecasts in float32", forecast_error(model), 1e-3),
    ]
    model.backbone.bfloat16()
    return all([*results, expect("forecasts in bfloat16", forecast_error(model), 0.02)])


def check_resume(corpus, folder):
    """The killed run is sharded over all GPUs, and one process resumes it."""
    stage = {"tokens": 16 * 1024, "batch_tokens": 1024, "learning_rate": 1e-4}
    preset = {
        "backbone": backbone_settings(SHAPE) | {"num_hidden_layers": CHECKED_LAYERS},
        "model": {"codec": {"depth": 2}, "quantiles": False},  # with quantiles, each rank draws its own inputs
        "stages": {"codec": stage | {"tokens": 1024}, "finetune": stage},
        "validations": 1,
        "validation_tokens": 512,
    }
    job = json.dumps([preset | {"parallel": "fsdp", "save_minutes": 0}, str(corpus.folder), str(folder / "killed")])
    launcher = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1"]
    command = [*launcher, f"--nproc-per-node={max(torch.cuda.device_count(), 1)}", __file__, "--killed-run", job]
    loopback = dict.fromkeys(["GLOO_SOCKET_IFNAME", "NCCL_SOCKET_IFNAME"], "lo0" if sys.platform == "darwin" else "lo")
    log = folder / "killed.log"
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | loopback):
        unbroken = train(preset, corpus.folder, folder / "unbroken", progress=False).stages[-1]
    assert "SIGKILL" in log.read_text(), log.read_text()
    cut = History.read(locate(folder / "killed")).stages[-1]
    assert cut.name == "finetune" and not cut.finished
    resumed = train(preset, corpus.folder, folder / "killed", progress=False).stages[-1]
    assert (resumed.steps, resumed.tokens) == (unbroken.steps, unbroken.tokens)

    def gain(stage):
        return sum(stage.validation_before[part]["loss"] - terms["loss"] for part, terms in stage.validation.items())

    what = f"fall in validation loss of a run that was killed after {cut.steps} of {resumed.steps} steps"
    return expect(what, abs(gain(resumed) / gain(unbroken) - 1), 0.005)


def train_until_killed(preset, corpus, out):
    steps = []

    def count(*arguments, **options):
        steps.append(None)
        if len(steps) > KILLED_AT_STEP:
            os.kill(os.getpid(), signal.SIGKILL)

    Monitor.step = count
    if ON_GPU:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("nccl" if ON_GPU else "gloo")  # so that even one process trains under FSDP
    train(preset, corpus, out, progress=False)


def measure_speed(corpus, ranks, shapes, peak):
    for shape in shapes:
        bench = Bench(corpus, shape, ranks, steps=TIMED_STEPS[shape])
        print(f" {shape}, {bench.settings['num_hidden_layers']} layers", flush=True)
        try:
            compare(bench, RUNS, peak)
        except torch.OutOfMemoryError:
            print("  too large for this GPU")
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", help="one with forecasting examples, to use in place of a synthetic one")
    parser.add_argument("--only", nargs="+", choices=CHECKS, default=CHECKS)
    parser.add_argument(
        "--shapes", nargs="+", choices=TIMED_STEPS, default=["135m", "360m", "7b"] if ON_GPU else ["tiny"]
    )
    parser.add_argument("--peak", type=float, default=H100_PEAK, help="the GPU's FLOP/s; an H100's by default")
    parser.add_argument("--killed-run", type=json.loads, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.killed_run:
        train_until_killed(*given.killed_run)
    device = torch.cuda.get_device_name() if ON_GPU else "No GPU, so all of this runs on the CPU"
    print(f"{device}. torch {torch.__version__}, transformers {transformers.__version__}.", flush=True)
    began, failed = time.monotonic(), []
    with tempfile.TemporaryDirectory() as scratch, join_ranks() as ranks:
        corpus = Corpus.open(given.corpus or build_corpus(Path(scratch)))
        checks = {
            "losses": lambda: check_losses(corpus, ranks),
            "generation": lambda: check_generation(corpus, ranks),
            "resume": lambda: check_resume(corpus, Path(scratch)),
            "speed": lambda: measure_speed(corpus, ranks, given.shapes, given.peak),
        }
        for name in given.only:
            print(f"{name}, from {time.monotonic() - began:.0f} s", flush=True)
            try:
                passed = checks[name]()
            except Exception:  # the other checks are still worth their result
                traceback.print_exc()
                passed = False
            failed += [] if passed else [name]
    print(f"{'Failed: ' + ', '.join(failed) if failed else 'All checks passed'}, in {time.monotonic() - began:.0f} s.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
