"""The workers' share of planning: scanning a file, marking held-out data, and counting what a chunk could give."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import asdict
from functools import lru_cache
from typing import Any, NamedTuple

from tsllm.pipelines.leakage.index import Index, mark
from tsllm.pipelines.leakage.ledger import Ledger
from tsllm.pipelines.leakage.stretches import Resumed
from tsllm.pipelines.packing import pack
from tsllm.pipelines.quotas import GROUP, Group, Lottery
from tsllm.pipelines.readings import Reading
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.shots import ShotPool
from tsllm.pipelines.tasks import Candidates, Drop
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import SPLITS
from tsllm.schemas.record import Record, Span
from tsllm.schemas.storage import sha256_of
from tsllm.sources import Chunk


def scan(part: Part, workspace: Workspace, key: str, whole: Reading) -> None:
    chunks = part.source.chunks_of(whole.chunk)
    file = part.source.file_of(whole.chunk)
    with part.source.reading(whole.chunk):
        digest = None if file is None else sha256_of(file)
    whole.require_unchanged(part.source)
    workspace.put("scans", key, {"digest": digest, "chunks": [asdict(chunk) for chunk in chunks]})


def candidates_of(part: Part, record: Record, dropped: Counter[str]) -> Iterator[tuple[Span, Candidates]]:
    spans = record.spans()
    if not spans:
        dropped["no values"] += 1
    for span in spans:
        try:
            yield from ((span, group) for group in part.task.candidates(record, span) if len(group.positions))
        except Drop as reason:
            dropped[f"{reason} ({span.split})"] += 1


def lottery_of(part: Part, record: Record, index: int, group: Candidates) -> Lottery:
    return Lottery(f"{part.seed} {part.name} {index} {record.id}", len(group.positions))


class Tally:
    """What a chunk could give."""

    def __init__(self, part: Part, chunk: Chunk) -> None:
        self._part, self._pool = part, ShotPool(part.seed)
        self._usual = dict.fromkeys(SPLITS, 0)
        self._groups: list[Group] = []
        self._records = self._points = self.possible = 0
        self._trained_until: list[float] = []
        self.dropped = Counter(chunk.dropped)

    def add(self, record: Record) -> Record:
        part = self._part
        self._records += type(record) is not Resumed
        if record.dropped:
            self.dropped.update(record.dropped)
        self.dropped["infinite values, read as missing"] += sum(channel.infinite for channel in record.channels)
        if part.source_kind == "table" and record.training_steps:
            self._trained_until.append(record.moment_at(record.training_steps - 1))
        for index, (span, group) in enumerate(candidates_of(part, record, self.dropped)):
            self.possible += len(group.positions)
            self._usual[span.split] += group.usual
            self._points += group.points * len(group.positions)
            self._groups.append(lottery_of(part, record, index, group).as_group(span.split))
            if record.split == "train" and (name := part.task.shot_group(record)) is not None:
                self._pool.offer(name, record, part.max_tokens)
        return record

    def to_json(self) -> dict[str, Any]:
        return {
            "records": self._records,
            "possible": self.possible,
            "usual": self._usual,
            "points": self._points,
            "trained_until": max(self._trained_until, default=None),
            "dropped": +self.dropped,
            "shots": self._pool.to_json(),
            "groups": pack(self._groups, GROUP),
        }


class HeldOut(NamedTuple):
    marks: str | None  # the key of the list of marks
    same_origin: str | None  # a held-out dataset that this chunk's is known to share its measurements with


def count(part: Part, workspace: Workspace, key: str, subject: tuple[Reading, HeldOut | None]) -> None:
    """With no HeldOut this is a second count, after the exclusions, which needs no ledger."""
    reading, held = subject
    tally, ledger = Tally(part, reading.chunk), None
    records = map(tally.add, reading.records(part.source))
    if held is None:
        deque(records, maxlen=0)
    else:
        ledger = Ledger(part.name).read(
            records, _index(workspace, held.marks) if held.marks else None, held.same_origin
        )
    workspace.put("counts", key, tally.to_json() | {"ledger": ledger})


def mark_held_out(part: Part, workspace: Workspace, key: str, reading: Reading) -> None:
    reading.require_unchanged(part.source)
    workspace.put_bytes("marks", key, mark(part.source.test_records_of(reading.chunk)))


@lru_cache(maxsize=1)
def _index(workspace: Workspace, marks: str) -> Index:
    keys = workspace.get("marks", marks)
    return Index(lambda: ((workspace.shelf("marks") / key).read_bytes() for key in keys))


_REMEDIES = {
    "teacher ": "Read the replies with `tsllm preview --ask`, and use a stronger teacher or raise its `max_tokens`",
    "max_tokens": "Raise `max_tokens`, or ask for shorter examples",
    "held-out": "Its data is held out, so remove the part",
    "another dataset": "Its data is validation or test data elsewhere in the recipe, so remove the part",
    "too short": "Windows are longer than the series' splits, so lower `context`, `horizon` or `length`",
    "no label (": "In a table, name the column with the source's option `label`",
    "no text (": "In a table, name the column with the source's option `text`",
    "no question (": "In a table, name the columns with the source's options `question` and `answer`",
    "no labelled segment": "In a table, name the column of flags with the source's option `anomalies`",
}


def no_examples(part: Part, dropped: Counter[str]) -> UserError:
    reasons = "; ".join(f"{reason}: {count:,}" for reason, count in (+dropped).most_common(4))
    advice = next(
        (remedy for reason, _ in (+dropped).most_common() for sign, remedy in _REMEDIES.items() if sign in reason),
        "Change the task's options, or check what `tsllm read` makes of the source",
    )
    return UserError(f"Part {part.name!r} yields no {part.task_kind} example ({reasons or 'no records'}). {advice}.")
