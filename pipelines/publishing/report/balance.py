"""How evenly a part spreads over question families, answers, labels and wordings, from a sample of its rows."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray
from pydantic_core import from_json
from upath import UPath

from tsllm.pipelines.publishing.report.gallery import spread
from tsllm.schemas.manifest import Part

SAMPLED_ROWS = 10_000  # of each part
COMPARED_TEXTS = 500  # the share of distinct texts falls as a sample grows, so all tasks get the same size
_SAMPLED_SHARDS = 48
_NUMBER = re.compile(r"[-+]?\d[\d,.:-]*")


@dataclass
class Diversity:
    """The wordings of one task, and its texts with every number masked."""

    wordings: Counter[str] = field(default_factory=Counter)
    prompts: list[str] = field(default_factory=list)
    answers: list[str] = field(default_factory=list)

    @property
    def distinct_prompts(self) -> int:
        return len(set(self.prompts))

    @property
    def distinct_answers(self) -> int | None:
        """None where the answers hold no text, as forecasts do."""
        return len(set(self.answers)) if any(self.answers) else None


@dataclass
class Balance:
    """Counts over the sampled rows of one part."""

    rows: int = 0
    families: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # answers, by family
    labels: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by dataset
    tasks: dict[str, Diversity] = field(default_factory=lambda: defaultdict(Diversity))

    @property
    def questions(self) -> int:
        return sum(answers.total() for answers in self.families.values())

    def add(self, dataset: str, task_name: str, meta_json: str, messages: pa.Scalar) -> None:
        """Counts one row. Its messages come in Arrow, since only a few rows' texts are compared."""
        meta = from_json(meta_json)
        self.rows += 1
        turns = [turn for turn in (meta, *_items(meta.get("follow_ups"))) if isinstance(turn, dict)]
        for turn in (turn for turn in turns if "family" in turn):
            self.families[str(turn["family"])][_answer_class(turn)] += 1
        for label in _items(meta.get("labels")):
            self.labels[dataset][str(label)] += 1
        task = self.tasks[task_name]
        # A question has a wording of its own, inside that of the prompt.
        task.wordings[" ".join(str(meta[key]) for key in ("family", "wording", "template") if key in meta)] += 1
        if len(task.prompts) < COMPARED_TEXTS:
            conversation = messages.as_py()
            task.prompts.append(_masked_text(conversation, "user"))
            task.answers.append(_masked_text(conversation, "assistant"))


def measure_balance(corpus: UPath, part: Part) -> Balance:
    """Counts the answers, labels and wordings in a sample of a part.

    Only the first split is read, so that test answers stay unseen. Documents and conversations have no wordings.
    """
    balance = Balance()
    if part.task != "text":
        for row in _sample(corpus, part):
            balance.add(*row)
    return balance


def _sample(corpus: UPath, part: Part) -> Iterator[tuple[str, str, str, pa.Scalar]]:
    """Random rows in random order, since shards are often sorted by class. The series are not read."""
    split = next(iter(part.splits))
    shards = spread([shard for shard in part.shards if shard.split == split], _SAMPLED_SHARDS)
    share = min(SAMPLED_ROWS / sum(shard.counts.examples for shard in shards), 1)
    random = np.random.default_rng(0)
    rows: list[Any] = []
    for shard in shards:
        with (corpus / shard.path).open("rb") as file:
            reader = pq.ParquetFile(file, pre_buffer=False)
            for batch in reader.iter_batches(4096, columns=["dataset", "task", "messages", "meta"], use_threads=False):
                sample = _filtered(batch, random.random(len(batch)) < share)
                texts = [sample[name].to_pylist() for name in ("dataset", "task", "meta")]
                rows += zip(*texts, sample["messages"], strict=True)
    return (rows[index] for index in random.permutation(len(rows)))


def _filtered(batch: pa.RecordBatch, mask: NDArray[np.bool_]) -> pa.RecordBatch:
    """Given the mask itself, Arrow would import pandas."""
    bits = pa.py_buffer(np.packbits(mask, bitorder="little"))
    return batch.filter(pa.Array.from_buffers(pa.bool_(), len(mask), [None, bits]))


def _items(value: object) -> list[Any]:
    """A plug-in's task may use the same key for something else."""
    return value if isinstance(value, list) else []


def _answer_class(turn: dict[str, Any]) -> str:
    """Shards of the first release have no `answer_class`."""
    value = turn.get("answer_class", turn.get("value"))
    return str(value) if isinstance(value, str | bool) else "number"


def _masked_text(messages: list[dict[str, Any]], role: str) -> str:
    first: list[dict[str, Any]] = next((message["content"] for message in messages if message["role"] == role), [])
    return _NUMBER.sub("0", "".join(piece["text"] or "" for piece in first)).strip()
