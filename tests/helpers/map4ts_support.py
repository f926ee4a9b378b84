"""A small corpus and preset for MAP4TS."""

import numpy as np

from model_support import BACKBONES
from support import part

MAP4TS = {
    "base": "map4ts",
    "backbone": BACKBONES["gpt2"] | {"vocab_size": 600},
    "map4ts": {"encoder": "frozen"},
    "stages": {"finetune": {"tokens": 960, "batch_tokens": 32, "learning_rate": 5e-3}},
    "precision": "fp32",
    "validations": 1,
}
LENGTHS = {"context": 24, "horizon": 6}


def write_cycle(path, rows=300, level=100.0, seed=0):
    values = level + 20 * np.sin(np.arange(rows) * np.pi / 4) + np.random.default_rng(seed).normal(0, 1, rows)
    times = np.datetime64("2024-01-01T00:00") + np.arange(rows) * np.timedelta64(1, "h")
    path.write_text("time,load\n" + "".join(f"{t},{v:.2f}\n" for t, v in zip(times, values, strict=True)))
    return path


def aspects_part(table, split=(0.7, 0.1, 0.2), **task):
    task = {"kind": "aspect_forecasting", **LENGTHS, "scales": [[4, 2], [32, 1]], "clusters": 2} | task
    return part("cycle", {"kind": "table", "path": table, "split": list(split)}, task)
