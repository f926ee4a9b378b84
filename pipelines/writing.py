"""A worker's main job: make one unit's examples, and commit its shards."""

import gc
import re
from collections import Counter, defaultdict
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager

import numpy as np
from upath import UPath

from tsllm.pipelines.making import kit_for, orders_of
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.tasks import Drop
from tsllm.pipelines.tokens import TokenCounter, counter_for
from tsllm.pipelines.units import Work
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.example import SPLITS, Example, Split
from tsllm.schemas.manifest import Counts, Shard, TeacherWork, Unit
from tsllm.schemas.shards import ShardWriter
from tsllm.schemas.storage import open_durably, sha256_of

_BATCH_EXAMPLES = 2048
_BATCH_POINTS = 1 << 21
_VIEWED_POINTS = 1 << 19


def write_unit(part: Part, workspace: Workspace, key: str, work: Work) -> None:
    counter = counter_for(workspace, work.tokenizer)
    dropped: Counter[str] = Counter()
    taught: dict[str, list[TeacherWork]] = defaultdict(list)
    examples = _examples(part, workspace, work, dropped)
    with ExitStack() as cleanup:
        if part.task.needs_teacher:
            examples = cleanup.enter_context(closing(_with_answers(examples, workspace, dropped, taught)))
        else:
            cleanup.enter_context(_few_collections())
        files = {split: cleanup.enter_context(workspace.draft()) for split in SPLITS}
        with ExitStack() as opened:
            sinks = {split: _Sink(files[split], opened, counter, part.max_tokens, dropped) for split in SPLITS}
            for split, example in examples:
                sinks[split].add(example)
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
        teachers = {name: TeacherWork.sum(works) for name, works in sorted(taught.items())}
        unit = Unit(fingerprint=key, shards=shards, dropped=dict(sorted(dropped.items())), teachers=teachers)
        workspace.hand_in(unit, files)


def _examples(part: Part, workspace: Workspace, work: Work, dropped: Counter[str]) -> Iterator[tuple[Split, Example]]:
    kit = kit_for(part, workspace, work)
    for piece in work.pieces:
        for order in orders_of(part, piece, work.threshold):
            made, split = order.make(part, kit), order.span.split
            if isinstance(made, Drop):
                dropped[f"{made} ({split})"] += 1
            else:
                yield split, made
        piece.reading.require_unchanged(part.source)


def _with_answers(
    drafts: Iterator[tuple[Split, Example]],
    workspace: Workspace,
    dropped: Counter[str],
    taught: dict[str, list[TeacherWork]],
) -> Generator[tuple[Split, Example], None, None]:
    from tsllm.pipelines.teachers.desk import desk_for_unit

    with desk_for_unit() as desk:
        for split, outcome in desk.complete(drafts, workspace.root):
            taught[outcome.teacher.name].append(outcome.work())
            if outcome.example is None:
                dropped[f"{outcome.reason} ({split})"] += 1
            else:
                yield split, outcome.example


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
            self._dropped["examples over max_tokens"] += len(batch) - len(kept)
        if kept:
            self._writer.write(kept)
        by_task: dict[str, list[Example]] = defaultdict(list)
        for example in kept:
            by_task[example.task].append(example)
        for task, examples in by_task.items():
            self.counts[task] = Counts.sum([self.counts.get(task, Counts()), Counts.of(examples)])
