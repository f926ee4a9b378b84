"""A worker's main job: make one unit's examples, and commit its shards."""

import gc
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from upath import UPath

from tsllm.pipelines.making import orders_of
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.shots import unpack_pools
from tsllm.pipelines.tasks import Drop, Kit
from tsllm.pipelines.tokens import TokenCounter
from tsllm.pipelines.units import Work
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.example import SPLITS, Example
from tsllm.schemas.manifest import Counts, Shard, Unit
from tsllm.schemas.shards import ShardWriter
from tsllm.schemas.storage import open_durably, sha256_of

_BATCH_EXAMPLES = 2048
_BATCH_POINTS = 1 << 21
_counters: dict[str, TokenCounter] = {}  # loading a tokenizer takes longer than a small unit


def write_unit(part: Part, workspace: Workspace, key: str, work: Work) -> None:
    shots = unpack_pools(workspace.get("shots", work.shots), work.dataset) if work.shots else {}
    kit = Kit(part.wordings, part.max_tokens, shots)
    if work.tokenizer not in _counters:
        _counters.clear()
        _counters[work.tokenizer] = TokenCounter((workspace.shelf("tokenizers") / work.tokenizer).read_bytes())
    dropped: Counter[str] = Counter()
    with _few_collections(), ExitStack() as cleanup:
        files = {split: cleanup.enter_context(workspace.draft()) for split in SPLITS}
        with ExitStack() as opened:
            sinks = {s: _Sink(files[s], opened, _counters[work.tokenizer], part.max_tokens, dropped) for s in SPLITS}
            for piece in work.pieces:
                for order in orders_of(part, piece, work.threshold):
                    made, split = order.make(part, kit), order.span.split
                    if isinstance(made, Drop):
                        dropped[f"{made} ({split})"] += 1
                    else:
                        sinks[split].add(made)
                piece.reading.require_unchanged(part.source)
            for sink in sinks.values():
                sink.flush()
        name = re.sub(r"[^A-Za-z0-9]+", "_", work.dataset).strip("_")[:48] or "data"
        shards = [
            Shard(
                path=f"{part.name}/{split}/{name}-{key}.parquet",
                split=split,
                bytes=files[split].stat().st_size,
                sha256=sha256_of(files[split]),
                tasks=dict(sorted(sink.counts.items())),
            )
            for split, sink in sinks.items()
            if sink.counts  # an empty Parquet file would break `load_dataset` for the whole split
        ]
        workspace.hand_in(Unit(fingerprint=key, shards=shards, dropped=dropped), files)


@contextmanager
def _few_collections() -> Iterator[None]:
    """A batch is many small objects with no cycles, which Python's collector would walk again and again."""
    usual = gc.get_threshold()
    gc.set_threshold(200_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


class _Sink:
    """Gathers one split's examples into batches, counts their tokens and writes those that fit."""

    def __init__(
        self, path: UPath, opened: ExitStack, counter: TokenCounter, max_tokens: int, dropped: Counter[str]
    ) -> None:
        self.counts: dict[str, Counts] = {}
        self._writer = ShardWriter(opened.enter_context(open_durably(path)))
        opened.callback(self._writer.close)
        self._counter, self._max_tokens, self._dropped = counter, max_tokens, dropped
        self._batch: list[Example] = []
        self._points = 0

    def add(self, example: Example) -> None:
        self._batch.append(example)
        for series in example.series:
            # A view would keep its whole record in memory until the batch is written.
            series.values = series.values.copy()
            self._points += len(series.values)
        if len(self._batch) >= _BATCH_EXAMPLES or self._points >= _BATCH_POINTS:
            self.flush()

    def flush(self) -> None:
        batch, self._batch, self._points = self._batch, [], 0
        self._counter.count(batch)
        kept = [example for example in batch if example.text_tokens + example.series_tokens <= self._max_tokens]
        if len(kept) < len(batch):
            self._dropped["examples over max_tokens"] += len(batch) - len(kept)
        if kept:
            self._writer.write(kept)
        by_task: dict[str, list[Example]] = defaultdict(list)
        for example in kept:
            by_task[example.task].append(example)
        for task, examples in by_task.items():
            self.counts[task] = Counts.sum([self.counts.get(task, Counts()), Counts.of(examples)])
