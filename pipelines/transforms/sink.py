"""Writes the examples of one unit of work, as a shard for each split."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

import numpy as np
from upath import UPath

from tsllm.pipelines.tasks.base import Drop
from tsllm.pipelines.transforms.tokens import TokenCounter
from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.example import Example, Split
from tsllm.schemas.frequency import ecg_rate
from tsllm.schemas.manifest import Counts, Shard, TeacherWork, Unit
from tsllm.schemas.shards import ShardWriter
from tsllm.schemas.storage import open_durably, sha256_of

OVER_MAX_TOKENS = "examples over max_tokens"

_BATCH_EXAMPLES = 2048
_BATCH_POINTS = 1 << 21
_VIEWED_POINTS = 1 << 19


class UnitWriter:
    """Takes a unit's examples and drops. Its files are removed on leaving, unless `commit` has stored them."""

    def __init__(self, workspace: Workspace, counter: TokenCounter, max_tokens: int) -> None:
        self._workspace, self._counter, self._max_tokens = workspace, counter, max_tokens
        self._drafts, self._opened = ExitStack(), ExitStack()
        self._sinks: dict[Split, _Sink] = {}
        self._dropped: Counter[str] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._drafts:
            self._opened.close()

    def add(self, examples: Iterable[tuple[Split, Example | Drop]]) -> None:
        for split, example in examples:
            if isinstance(example, Drop):
                self._dropped[f"{example} ({split})"] += 1
                continue
            if split not in self._sinks:
                path = self._drafts.enter_context(self._workspace.draft())
                self._sinks[split] = _Sink(path, self._opened, self._counter, self._max_tokens, self._dropped)
            self._sinks[split].add(example)

    def commit(self, part: str, dataset: str, key: str, teachers: dict[str, TeacherWork] | None = None) -> Unit:
        for sink in self._sinks.values():
            sink.flush()
        self._opened.close()
        name = re.sub(r"[^A-Za-z0-9]+", "_", dataset).strip("_")[:48] or "data"
        shards = [
            Shard(
                path=f"{part}/{split}/{name}-{key}.parquet",
                split=split,
                bytes=sink.path.stat().st_size,
                sha256=sha256_of(sink.path),
                tasks=dict(sorted(sink.counts.items())),
            )
            for split, sink in self._sinks.items()
            if sink.counts  # an empty Parquet file would break `load_dataset` for the whole split
        ]
        dropped = dict(sorted(self._dropped.items()))
        rates = sorted(self._sinks["train"].ecg_rates) if "train" in self._sinks else []
        unit = Unit(fingerprint=key, shards=shards, dropped=dropped, teachers=teachers or {}, ecg_rates=rates)
        self._workspace.store_unit(unit, {split: sink.path for split, sink in self._sinks.items()})
        self._sinks.clear()
        return unit


class _Sink:
    """Gathers one split's examples into batches, counts their tokens and writes those that fit."""

    def __init__(
        self, path: UPath, opened: ExitStack, counter: TokenCounter, max_tokens: int, dropped: Counter[str]
    ) -> None:
        self.path = path
        self.counts: dict[str, Counts] = {}
        self.ecg_rates: set[int] = set()
        self._writer = ShardWriter(opened.enter_context(open_durably(path)))
        opened.callback(self._writer.close)
        self._counter, self._max_tokens, self._dropped = counter, max_tokens, dropped
        self._batch: list[Example] = []
        self._points = 0
        self._owners: set[int] = set()  # the arrays that the batch's values are views of
        self._owned = 0

    def add(self, example: Example) -> None:
        self._batch.append(example)
        for series in example.series:
            if id(owner := series.values.base) not in self._owners and not self._may_keep(owner):
                series.values = series.values.copy()
            self._points += len(series.values)
        if len(self._batch) >= _BATCH_EXAMPLES or self._points >= _BATCH_POINTS:
            self.flush()

    def _may_keep(self, owner: object) -> bool:
        """A view keeps its whole record in memory until the batch is written, so only so many are worth it."""
        if not (isinstance(owner, np.ndarray) and owner.base is None and self._owned + owner.size <= _VIEWED_POINTS):
            return False
        self._owners.add(id(owner))
        self._owned += owner.size
        return True

    def flush(self) -> None:
        batch, self._batch, self._points = self._batch, [], 0
        self._owners, self._owned = set(), 0
        self._counter.count(batch)
        kept = [example for example in batch if example.text_tokens + example.series_tokens <= self._max_tokens]
        if len(kept) < len(batch):
            self._dropped[OVER_MAX_TOKENS] += len(batch) - len(kept)
        if kept:
            self._writer.write(kept)
        kinds = {(series.unit, series.freq) for example in kept for series in example.series if series.unit}
        self.ecg_rates.update(rate for kind in kinds if (rate := ecg_rate(*kind)))
        by_task: dict[str, list[Example]] = defaultdict(list)
        for example in kept:
            by_task[example.task].append(example)
        for task, examples in by_task.items():
            self.counts[task] = Counts.sum([self.counts.get(task, Counts()), Counts.of(examples)])
