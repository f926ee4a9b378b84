"""Writes the examples of one unit of work, as a shard for each split."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from typing import IO, Self

import numpy as np
import pyarrow as pa
from upath import UPath

from tsllm.pipelines.tasks.base import Drop
from tsllm.pipelines.transforms.tokens import TokenCounter
from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.example import Example, Split
from tsllm.schemas.frequency import ecg_rate
from tsllm.schemas.manifest import Counts, Shard, TeacherWork, Unit
from tsllm.schemas.shards import Rows, ShardWriter
from tsllm.schemas.storage import open_durably, sha256_of

OVER_MAX_TOKENS = "examples over max_tokens"

_BATCH_EXAMPLES = 2048
_BATCH_POINTS = 1 << 21
_TOKEN_COLUMNS = ("text_tokens", "series_tokens", "response_tokens")


class UnitWriter:
    """Takes a unit's examples and drops. Its files are removed on leaving, unless `commit` has stored them."""

    def __init__(self, workspace: Workspace, counter: TokenCounter, max_tokens: int) -> None:
        self._workspace, self._counter, self._max_tokens = workspace, counter, max_tokens
        self._drafts, self._opened = ExitStack(), ExitStack()
        self._sinks: dict[Split, ShardSink] = {}
        self._paths: dict[Split, UPath] = {}
        self._dropped: Counter[str] = Counter()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._drafts:
            self._opened.close()

    def add(self, examples: Iterable[tuple[Split, Example | Rows | Drop]]) -> None:
        for split, example in examples:
            if isinstance(example, Drop):
                self._dropped[f"{example} ({split})"] += 1
                continue
            if split not in self._sinks:
                self._paths[split] = path = self._drafts.enter_context(self._workspace.draft())
                file = self._opened.enter_context(open_durably(path))
                self._sinks[split] = ShardSink(file, self._counter, self._max_tokens)
                self._opened.callback(self._sinks[split].close)
            self._sinks[split].add(example)

    def commit(self, part: str, dataset: str, key: str, teachers: dict[str, TeacherWork] | None = None) -> Unit:
        for sink in self._sinks.values():
            sink.flush()
            self._dropped[OVER_MAX_TOKENS] += sink.too_long
        self._opened.close()
        name = re.sub(r"[^A-Za-z0-9]+", "_", dataset).strip("_")[:48] or "data"
        shards = [
            Shard(
                path=f"{part}/{split}/{name}-{key}.parquet",
                split=split,
                bytes=self._paths[split].stat().st_size,
                sha256=sha256_of(self._paths[split]),
                tasks=dict(sorted(sink.counts.items())),
            )
            for split, sink in self._sinks.items()
            if sink.counts  # an empty Parquet file would break `load_dataset` for the whole split
        ]
        dropped = dict(sorted((+self._dropped).items()))
        rates = sorted(self._sinks["train"].ecg_rates) if "train" in self._sinks else []
        unit = Unit(fingerprint=key, shards=shards, dropped=dropped, teachers=teachers or {}, ecg_rates=rates)
        self._workspace.store_unit(unit, self._paths)
        self._sinks.clear()
        return unit


class ShardSink:
    """Gathers one split's examples into batches, counts their tokens and writes those that fit."""

    def __init__(self, file: IO[bytes], counter: TokenCounter, max_tokens: int) -> None:
        self.counts: dict[str, Counts] = {}  # by task
        self.too_long = 0
        self.ecg_rates: set[int] = set()
        self._writer, self._counter, self._max_tokens = ShardWriter(file), counter, max_tokens
        self._rows = Rows()

    def add(self, made: Example | Rows) -> None:
        if isinstance(made, Rows):
            self._rows.extend(made)
        else:
            self._rows.append(made)
        if len(self._rows) >= _BATCH_EXAMPLES or self._rows.points >= _BATCH_POINTS:
            self.flush()

    def flush(self) -> None:
        if not self._rows:
            return
        batch, self._rows = self._counter.counted(self._rows.to_arrow()), Rows()
        fits = batch["text_tokens"].to_numpy() + batch["series_tokens"].to_numpy() <= self._max_tokens
        if not fits.all():
            self.too_long += int(np.count_nonzero(~fits))
            batch = batch.filter(fits)
        if len(batch):
            self._writer.write(batch)
            self._note(batch)

    def close(self) -> None:
        """Writes the file's footer. It does not flush."""
        self._writer.close()

    def _note(self, batch: pa.RecordBatch) -> None:
        series = batch["series"].flatten()
        if series.field("unit").null_count < len(series):
            kinds = set(zip(series.field("unit").to_pylist(), series.field("freq").to_pylist(), strict=True))
            self.ecg_rates.update(rate for kind in kinds if (rate := ecg_rate(*kind)))
        tasks = batch["task"].dictionary_encode()
        for number, task in enumerate(tasks.dictionary.to_pylist()):
            is_own = tasks.indices.to_numpy() == number
            tokens = {name: int(batch[name].to_numpy()[is_own].sum()) for name in _TOKEN_COLUMNS}
            own = Counts(examples=int(is_own.sum()), **tokens)
            self.counts[task] = Counts.sum([self.counts.get(task, Counts()), own])
