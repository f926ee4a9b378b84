"""What tests in several folders share."""

import json
import re
import subprocess
import sys
from importlib import resources
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tsllm.schemas.shards import read_shard
from tsllm.schemas.storage import locate

ROOT = Path(__file__).parents[2]
SHORT_SERIES = {"kind": "synthetic", "length": [8, 512]}  # a quarter of the default's cost, where any series will do


def write_tokenizer(path):
    """A byte-level BPE, trained on the built-in templates."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=1000,
        special_tokens=["<|endoftext|>", "<|im_start|>", "<|im_end|>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    templates = resources.files("tsllm.templates")
    texts = [(templates / f"{name}.jinja").read_text("utf-8") for name in ("forecasting", "classification", "raw")]
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.save(str(path))
    return path


def part(name, source, task, **options):
    """A part of a recipe. A path among the source's options becomes text."""
    if isinstance(source, dict) and "path" in source:
        source = source | {"path": str(source["path"])}
    return {"name": name, "source": source, "task": task, **options}


def examples(corpus, part="*", split="*"):
    """The Examples of a corpus, by id."""
    found = [example for file in corpus.glob(f"{part}/{split}/*.parquet") for example in read_shard(locate(file))]
    return sorted(found, key=lambda example: example.id)


def text_of(example, role):
    """What one side says, with `<0>` for series 0."""
    parts = [part for message in example.messages if message.role == role for part in message.parts]
    return "".join(part if isinstance(part, str) else f"<{part}>" for part in parts)


def manifest_of(corpus):
    return json.loads((corpus / "manifest.json").read_text("utf-8"))


TSLLM = [sys.executable, "-m", "tsllm.cli"]


def run_tsllm(*arguments, **options):
    """The command in a process of its own, as a user runs it."""
    return subprocess.run([*TSLLM, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options)


def write_tsf(path, series, *, frequency="daily"):
    """A Monash file of named series, in which None or NaN is missing."""
    header = ["@attribute series_name string", "@attribute start_timestamp date", f"@frequency {frequency}", "@data"]
    rows = [
        f"{name}:2020-01-01 00-00-00:" + ",".join("?" if v is None or v != v else repr(float(v)) for v in values)
        for name, values in series.items()
    ]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(header + rows) + "\n")
    return {"kind": "monash", "path": str(path)}


def walks(count, length=300, seed=0):
    """Random walks by name, with three decimals."""
    values = np.random.default_rng(seed).normal(size=(count, length)).cumsum(axis=1).round(3)
    return {f"s{seed}_{row}": values[row] for row in range(count)}


def rows_of(corpus):
    """Everything in a corpus's shards, in a form that compares, NaN included."""
    return {
        example.id: (
            file.parent.name,
            repr((example.dataset, example.task, example.entities, example.messages, example.meta)),
            json.dumps([series.to_json() for series in example.series]),
            (example.text_tokens, example.series_tokens, example.response_tokens),
        )
        for file in corpus.glob("*/*/*.parquet")
        for example in read_shard(locate(file))
    }


def shard_times(corpus):
    """Tells a shard that was written again from one that was left alone."""
    return {str(file.relative_to(corpus)): file.stat().st_mtime_ns for file in corpus.glob("*/*/*.parquet")}


def blocks(page, language):
    """The code blocks of a page of the manual."""
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
