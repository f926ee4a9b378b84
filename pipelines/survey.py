"""The workers' share of planning: scanning a file, and counting what a chunk could give."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass

from tsllm.pipelines.quotas import Lottery, pack_groups
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.shots import ShotPool
from tsllm.pipelines.tasks import Candidates, Drop
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import SPLITS
from tsllm.schemas.record import Record, Span
from tsllm.schemas.storage import sha256_of
from tsllm.sources import Chunk, Source


@dataclass(frozen=True)
class Reading:
    """A chunk, and the state of its file when it was planned."""

    chunk: Chunk
    stamp: str | None  # size and times, which are cheap to check
    digest: str | None = None  # content, which is the same on every machine

    def records(self, source: Source) -> Iterator[Record]:
        self.require_unchanged(source)
        return source.records_of(self.chunk)

    def require_unchanged(self, source: Source) -> None:
        if stamp_of(source, self.chunk) != self.stamp:
            raise UserError(f"{source.file_of(self.chunk)} changed during the build. Run the build again.")


def stamp_of(source: Source, chunk: Chunk) -> str | None:
    file = source.file_of(chunk)
    with source.reading(chunk):
        return None if file is None else str(file.fs.ukey(file.path))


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


def count(part: Part, workspace: Workspace, key: str, reading: Reading) -> None:
    usual = dict.fromkeys(SPLITS, 0)
    records = possible = points = 0
    dropped = Counter(reading.chunk.dropped)
    pool, groups = ShotPool(part.seed), []
    for record in reading.records(part.source):
        records += 1
        dropped.update(record.dropped)
        dropped["infinite values, read as missing"] += sum(channel.infinite for channel in record.channels)
        for index, (span, group) in enumerate(candidates_of(part, record, dropped)):
            possible += len(group.positions)
            usual[span.split] += group.usual
            points += group.points * len(group.positions)
            groups.append((span.split, lottery_of(part, record, index, group)))
            if record.split == "train" and (name := part.task.shot_group(record)) is not None:
                pool.offer(name, record, part.max_tokens)
    content = {"records": records, "possible": possible, "usual": usual, "points": points, "dropped": +dropped}
    workspace.put("counts", key, content | {"shots": pool.to_json(), "groups": pack_groups(groups)})
