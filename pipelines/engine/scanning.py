"""The first steps of a plan: from the files of each input to its chunks."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from tsllm.pipelines.engine.context import Context, PlannedChunk
from tsllm.pipelines.engine.fingerprints import fingerprint
from tsllm.pipelines.engine.shortfalls import no_examples
from tsllm.pipelines.leakage.lineage import by_origin, public_origin
from tsllm.pipelines.transforms.calls import Output
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import is_local, sha256_of
from tsllm.sources import Chunk, Source, SplitRule


class Used(NamedTuple):
    """Keys in the cache that the next build may want."""

    keys: list[str]


class _Scanned(NamedTuple):
    file: PlannedChunk
    key: str
    chunks: list[Chunk]


def list_files(context: Context, _: list[None]) -> Iterator[Output]:
    """Emits each input file that the launcher listed."""
    for number, (own, chunk, stamp) in enumerate(context.requested()["files"]):
        yield "files", number, PlannedChunk(own, Chunk(**chunk), stamp, number=number)


def scan(context: Context, files: list[PlannedChunk]) -> Iterator[Output]:
    """Cuts one file into chunks and takes its checksum, unless the cache has both."""
    (file,) = files
    key = fingerprint("scan", file.content(context), file.stamp)
    if (data := context.workspace.find(key)) is None:
        with file.unchanged(context) as source:
            chunks = [asdict(chunk) for chunk in source.chunks_of(file.chunk)]
            data = json.dumps([_digest(source, file.chunk), chunks]).encode()
        context.workspace.put(key, data)
    digest, chunks = json.loads(data)
    yield "scans", 0, _Scanned(replace(file, digest=digest), key, [Chunk(**chunk) for chunk in chunks])


def _digest(source: Source, whole: Chunk) -> str | None:
    """A bucket already has a checksum of each file, which spares a download."""
    if (file := source.file_of(whole)) is None:
        return None
    with source.reading(whole):
        return sha256_of(file) if is_local(file) else str(file.fs.checksum(file.path))


def settle(context: Context, scans: list[_Scanned]) -> Iterator[Output]:
    """Fixes what crosses files, and numbers the chunks and the datasets."""
    scans.sort(key=lambda scanned: scanned.file.number)
    by_input: dict[int, list[_Scanned]] = defaultdict(list)
    for scanned in scans:
        by_input[scanned.file.input].append(scanned)
    chunks = [chunk for number in range(len(context.inputs)) for chunk in _settled(context, number, by_input[number])]
    held = [chunk for chunk in chunks if context.inputs[chunk.input].is_held_out]
    chunks = chunks[: len(chunks) - len(held)]
    _require_one_split_rule(context, chunks)
    origins, datasets = by_origin(chunk.chunk.dataset for chunk in held), dict[tuple[int, str], int]()
    for number, chunk in enumerate(chunks):
        own, name = context.inputs[chunk.input], chunk.chunk.dataset
        kind = chunk.chunk.facts["source"] if own.source.holds_examples else own.parts[0].source_kind
        dataset, origin = datasets.setdefault((chunk.input, name), len(datasets)), public_origin(kind, name)
        yield "chunks", number, replace(chunk, number=number, dataset=dataset, same_origin=origins.get(origin or ""))
    for number, chunk in enumerate(held):
        yield "held", number, replace(chunk, number=number)
    yield "used", 0, Used([scanned.key for scanned in scans])


def _settled(context: Context, number: int, scans: Sequence[_Scanned]) -> list[PlannedChunk]:
    own, files = context.inputs[number], {scanned.file.chunk.file: scanned.file for scanned in scans}
    chunks = own.source.settle([chunk for scanned in scans for chunk in scanned.chunks])
    if not chunks and not own.is_held_out:
        raise no_examples(own.parts[0], {})
    # The plan is stored as JSON, and every step must see the same facts.
    chunks = [replace(chunk, facts=json.loads(json.dumps(chunk.facts))) for chunk in chunks]
    planned = [replace(files[chunk.file], chunk=chunk) for chunk in chunks]
    return planned if own.is_held_out or not context.most_chunks else _spread(planned, context.most_chunks)


def _spread(chunks: Sequence[PlannedChunk], most: int) -> list[PlannedChunk]:
    """About that many, with at least one of each dataset."""
    datasets: dict[str, list[PlannedChunk]] = defaultdict(list)
    for chunk in chunks:
        datasets[chunk.chunk.dataset].append(chunk)
    kept = []
    for own in datasets.values():
        taken = own[:: math.ceil(len(chunks) / most)]
        weight = sum(one.chunk.size or 1 for one in own) / sum(one.chunk.size or 1 for one in taken)
        kept += [replace(chunk, weight=weight) for chunk in taken]
    return kept


def _require_one_split_rule(context: Context, chunks: Sequence[PlannedChunk]) -> None:
    rules: dict[str, tuple[str, SplitRule]] = {}
    for chunk in {(one.input, one.chunk.dataset, one.chunk.file): one for one in chunks}.values():
        part = context.inputs[chunk.input].parts[0]
        origin, rule = part.source.origin(chunk.chunk), part.source.split_rule(chunk.chunk)
        other, its_rule = rules.setdefault(origin, (part.name, rule))
        if rule != its_rule:
            raise UserError(
                f"Part {other!r} splits {origin} {its_rule}, but part {part.name!r} splits it {rule}, so one "
                "would train on the other's test data. Give their sources the same path and options for the split."
            )
