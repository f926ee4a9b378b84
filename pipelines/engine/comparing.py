"""The steps that keep test data out: sign each chunk, join the signatures, then match and join shingles."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from tsllm.analysis.shingles import scrambled
from tsllm.pipelines.engine.blocks import gather, scatter
from tsllm.pipelines.engine.context import Context, PlannedChunk, of_type
from tsllm.pipelines.engine.counting import ChunkCounter
from tsllm.pipelines.engine.fingerprints import fingerprint
from tsllm.pipelines.engine.scanning import Used
from tsllm.pipelines.leakage import duplicates
from tsllm.pipelines.leakage.copies import (
    ANCHOR,
    HIT,
    LEAK,
    STORED,
    BloomFilter,
    confirmed,
    copy_removals,
    hits_in,
    line_up,
    range_of,
)
from tsllm.pipelines.leakage.exclusions import LOST_STEPS, REMOVAL, Exclusions, Reason, Rows, one_reason_each
from tsllm.pipelines.leakage.index import Index, mark
from tsllm.pipelines.leakage.later_rows import (
    Ends,
    earliest,
    held_out_rows,
    held_out_series,
    later_rows,
    training_ends,
)
from tsllm.pipelines.leakage.signatures import CASE, ENTITY, SERIES, Names, Signer
from tsllm.pipelines.transforms.calls import Output
from tsllm.pipelines.transforms.workspace import Workspace, pack, unpack
from tsllm.schemas.record import Record
from tsllm.sources import FileSource

BUCKET_ROWS = 500_000  # in one call of a join


class Sizes(NamedTuple):
    """The number of rows in the signature of one chunk, or in those of all chunks."""

    records: int  # with series
    anchors: int
    keys: int
    known: Mapping[str, str] | None = None  # by chunk, the key of its removals, if this comparison was made before

    @property
    def buckets(self) -> int:
        return max(self.anchors, self.keys) // BUCKET_ROWS + 1


class StoredEnds(NamedTuple):
    """What one chunk of stored rows revealed about the series that they were cut from."""

    corpus: str  # its location; series of one name in two corpora may be unrelated
    copied: Ends
    held_out: Ends


def mark_held_out(context: Context, chunks: list[PlannedChunk]) -> Iterator[Output]:
    """Stores the shingles, entities and texts of a held-out chunk, for the hold-out index."""
    (chunk,) = chunks
    key = fingerprint("marks", context.leakage_code, chunk.content(context))
    if context.workspace.find(key) is None:
        with chunk.unchanged(context) as source:
            marks = mark(source.test_records_of(chunk.chunk))
        context.workspace.put(key, marks)
    yield "marks", 0, (chunk.number, key)
    yield "used", 0, Used([key])


def sign(context: Context, chunks: list[PlannedChunk], marks: Iterable[tuple[int, str]] = ()) -> Iterator[Output]:
    """Looks a chunk up in the hold-out index, and stores the hashes by which it is compared with other chunks."""
    (chunk,), held = chunks, tuple(key for _, key in sorted(marks))
    own = context.inputs[chunk.input]
    if own.source.generated and not held:
        yield "signed", chunk.number, chunk
        return
    scope = own.parts[0].name
    key = fingerprint("signature", context.leakage_code, chunk.content(context), held, chunk.same_origin, scope)
    if (data := context.workspace.find(key)) is None:
        shingles = _shingles(context, chunk)
        signer = Signer(scope, shingles, _index(context.workspace, held), chunk.same_origin)
        # Without shingles, `match` would read the chunk only to count it. These counts hold if nothing is removed.
        counter = None if shingles else ChunkCounter(context, chunk)
        for first, batch in chunk.batches(context):
            signer.add(batch)
            if counter:
                counter.add(batch, first, Exclusions())
        if counter:
            counter.finish()
        data = pack(signer.names, signer.tables())
        context.workspace.put(key, data)
    names, tables = unpack(data)
    records = 0 if own.source.generated else sum(map(bool, Names(*names).widths))
    chunk = replace(chunk, signature=key, has_series=bool(records))
    keys = sum(len(tables[name]) for name in ("entities", "cases", "series"))
    yield "signed", chunk.number, chunk
    yield "sizes", 0, (_identity(context, chunk), Sizes(records, len(tables["anchors"]), keys))


def _identity(context: Context, chunk: PlannedChunk) -> tuple[Any, ...]:
    """All that a comparison knows of a chunk."""
    keeps_duplicates = context.inputs[chunk.input].parts[0].keep_duplicates
    return chunk.number, chunk.input, chunk.dataset, chunk.signature, keeps_duplicates


def _comparison_key(identities: Iterable[tuple[Any, ...]]) -> str:
    return fingerprint("comparison", sorted(identities))


def remember_comparison(context: Context, chunks: Sequence[PlannedChunk]) -> str:
    """Stores the result of the comparison and returns its key.

    A later change to a task or a size then needs no new comparison.
    """
    key = _comparison_key(_identity(context, chunk) for chunk in chunks if chunk.signature)
    removals = {chunk.number: chunk.removals for chunk in chunks if chunk.removals}
    return context.workspace.put(key, json.dumps(removals).encode())


def _dataset(context: Context, chunk: PlannedChunk) -> int:
    return STORED if context.inputs[chunk.input].source.holds_examples else chunk.dataset


def _shingles(context: Context, chunk: PlannedChunk) -> int:
    source = context.inputs[chunk.input].source
    return 0 if source.generated else source.indexed_shingles(chunk.chunk)


@lru_cache(maxsize=1)
def _index(workspace: Workspace, marks: tuple[str, ...]) -> Index | None:
    """A job has one index, so a process builds it once, whatever the order of its chunks."""
    return Index(lambda: map(workspace.get, marks)) if marks else None


def add_sizes(context: Context, signed: list[tuple[tuple[Any, ...], Sizes]]) -> Iterator[Output]:
    """Adds up the sizes of all signatures, and finds the stored result if they were compared before."""
    identities, sizes = zip(*signed, strict=True)
    data = context.workspace.find(_comparison_key(identities))
    known = None if data is None else json.loads(data)
    if known and not context.workspace.keys("cache").issuperset(known.values()):
        known = None
    records, anchors, keys = np.sum([own[:3] for own in sizes], axis=0).tolist()
    yield "total", 0, Sizes(records, anchors, keys, known)


def scatter_keys(context: Context, chunks: list[PlannedChunk], totals: list[Sizes]) -> Iterator[Output]:
    """Sends the rows of a signature to the buckets of their keys."""
    (chunk,) = chunks
    if chunk.signature is None or totals[0].known is not None:
        return
    tables = unpack(context.workspace.get(chunk.signature))[1]
    for name in ("entities", "cases", "series", "held"):
        tables[name]["chunk"] = chunk.number
    # Duplicates are looked for within an input, and among all built corpora.
    dataset = _dataset(context, chunk)
    of_input = scrambled(np.array([STORED if dataset == STORED else chunk.input]))
    if context.inputs[chunk.input].parts[0].keep_duplicates:
        tables["cases"]["notes"], tables["series"] = 0, tables["series"][:0]
    else:
        tables["cases"]["notes"] = tables["cases"]["notes"] ^ of_input | 1
        tables["series"]["key"] ^= of_input
    anchors = np.empty(len(tables["anchors"]), ANCHOR)
    anchors["key"], anchors["dataset"] = tables["anchors"], dataset
    keyed = {"entities": tables["entities"], "cases": tables["cases"], "anchors": anchors}
    for name, rows in (keyed | {"series": duplicates.in_cells(tables["series"])}).items():
        yield from scatter(context, "keys", name, rows, range_of(rows["key"], totals[0].buckets))
    yield from scatter(context, "removals", "removals", tables["held"], tables["held"]["chunk"])


def join_keys(context: Context, blocks: list[Any], totals: list[Sizes]) -> Iterator[Output]:
    """For one bucket of keys, finds the records that an entity, a case or a duplicate rules out.

    It also builds the bucket's piece of the Bloom filter.
    """
    rows = np.concatenate(
        [
            duplicates.entity_removals(gather(blocks, "entities", ENTITY)),
            duplicates.case_removals(gather(blocks, "cases", CASE)),
            duplicates.series_removals(gather(blocks, "series", SERIES)),
        ]
    )
    yield from scatter(context, "removals", "removals", rows, rows["chunk"])
    (total,), anchors = totals, gather(blocks, "anchors", ANCHOR)
    if len(anchors) and total.records > 1:
        words = BloomFilter.piece(anchors, total.anchors, total.buckets)
        bucket = int(range_of(anchors["key"][:1], total.buckets)[0])
        yield "filter", 0, (bucket, context.workspace.put_content(words.tobytes()))


def match(context: Context, values: list[Any], pieces: list[tuple[int, str]], totals: list[Sizes]) -> Iterator[Output]:
    """Reads a chunk to count its possible examples and to test its shingles against the Bloom filter.

    Records that are already removed are skipped, so that they cannot cause further removals.
    """
    _index.cache_clear()
    (chunk,) = of_type(values, PlannedChunk)
    known = (totals[0].known or {}).get(str(chunk.number)) if totals else None
    removals = replace(chunk, removals=known).removal_rows(context) if known else gather(values, "removals", REMOVAL)
    chunk = _without(context, chunk, removals)
    counter, exclusions = ChunkCounter(context, chunk), chunk.exclusions(context)
    bloom = (
        _filter(context.workspace, tuple(sorted(pieces)), totals[0].buckets) if pieces and chunk.has_series else None
    )
    found: list[Rows] = []
    for first, batch in chunk.batches(context) if bloom or counter.is_needed else ():
        counter.add(batch, first, exclusions)
        if bloom:
            found += hits_in(batch, exclusions.kept_series(batch, first), first, _shingles(context, chunk), bloom)
    yield "chunks", chunk.number, counter.finish()
    if found:
        hits = np.concatenate([rows.view(np.uint8) for rows in found]).view(HIT)
        hits["chunk"], hits["dataset"] = chunk.number, _dataset(context, chunk)
        yield from scatter(context, "hits", "hits", hits, range_of(hits["key"], totals[0].buckets))


@lru_cache(maxsize=1)
def _filter(workspace: Workspace, pieces: Sequence[tuple[int, str]], buckets: int) -> BloomFilter:
    words = np.zeros((buckets, len(workspace.get(pieces[0][1])) // 8), np.uint64)
    for bucket, key in pieces:
        words[bucket] = np.frombuffer(workspace.get(key), np.uint64)
    return BloomFilter(words.ravel())


def join_hits(context: Context, blocks: list[Any]) -> Iterator[Output]:
    """Aligns the series that share a shingle, and sends each leak to the chunk that would train on it."""
    leaks = line_up(gather(blocks, "hits", HIT))
    yield from scatter(context, "leaks", "leaks", leaks, leaks["chunk"])


def end_stored_series(context: Context, values: list[Any]) -> Iterator[Output]:
    """Finds where training ends for the series of a chunk of stored rows. Other chunks may hold rows of them too."""
    (chunk,) = of_type(values, PlannedChunk)
    if _dataset(context, chunk) != STORED or chunk.signature is None:
        return
    leaks = confirmed(gather(values, "leaks", LEAK))
    matched = unpack(context.workspace.get(chunk.signature))[1]["matched"]
    copied = training_ends(leaks, _all_records(context, chunk)) if len(leaks) else {}
    held_out = held_out_series(matched, chunk.number, _all_records(context, chunk)) if len(matched) else {}
    if copied or held_out:
        yield "ends", 0, StoredEnds(_corpus(context, chunk), copied, held_out)


def _corpus(context: Context, chunk: PlannedChunk) -> str:
    source = context.inputs[chunk.input].source
    assert isinstance(source, FileSource)
    return source.dataset_root()


def _all_records(context: Context, chunk: PlannedChunk) -> Iterator[Record]:
    return (record for _, batch in chunk.batches(context) for record in batch)


def apply_leaks(context: Context, values: list[Any], ends: Iterable[StoredEnds] = ()) -> Iterator[Output]:
    """Removes or shortens the records of a chunk that leak, and counts the chunk again if there are any."""
    _filter.cache_clear()
    (chunk,) = of_type(values, PlannedChunk)
    if _dataset(context, chunk) == STORED:
        rows = _stored_removals(context, chunk, list(ends))
    else:
        rows = copy_removals(gather(values, "leaks", LEAK))
    if len(rows):
        chunk = _without(context, chunk, np.concatenate([chunk.removal_rows(context), rows]))
        counter, exclusions = ChunkCounter(context, chunk), chunk.exclusions(context)
        for first, batch in chunk.batches(context) if counter.is_needed else ():
            counter.add(batch, first, exclusions)
        chunk = counter.finish()
    yield "counted", 0, chunk


def _stored_removals(context: Context, chunk: PlannedChunk, ends: Sequence[StoredEnds]) -> Rows:
    removals = [np.empty(0, REMOVAL)]
    if ends:  # finding the corpus reads its manifest
        corpus = _corpus(context, chunk)
        ends = [found for found in ends if found.corpus == corpus]
    if copied := earliest(found.copied for found in ends):
        removals.append(later_rows(copied, chunk.number, _all_records(context, chunk)))
    if held_out := earliest(found.held_out for found in ends):
        removals.append(held_out_rows(held_out, chunk.number, _all_records(context, chunk)))
    return np.concatenate(removals)


def _without(context: Context, chunk: PlannedChunk, removals: Rows) -> PlannedChunk:
    if not len(removals):
        return chunk
    rows = one_reason_each(removals)
    removed = Counter(str(Reason(reason)) for reason in rows["reason"].tolist())
    removed[LOST_STEPS] = int(rows["lost"][rows["reason"] == Reason.SHORTENED].sum())
    key, excluded = context.workspace.put_content(rows.tobytes()), fingerprint(Exclusions.of(rows).table.tolist())
    return replace(chunk, removals=key, excluded=excluded, removed=dict(+removed))
