"""The steps that make examples: for shards, or as a trial that is thrown away."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from typing import NamedTuple

from tsllm.pipelines.engine.context import Context, PlannedChunk
from tsllm.pipelines.engine.counting import load_sampler
from tsllm.pipelines.engine.kits import load_kit
from tsllm.pipelines.engine.units import Piece, WorkGroup, WorkUnit
from tsllm.pipelines.tasks import Drop
from tsllm.pipelines.tasks.making import Chosen, ExampleMaker, chosen_in
from tsllm.pipelines.tasks.sampling import Sample
from tsllm.pipelines.transforms.calls import COUNTER, Output
from tsllm.pipelines.transforms.sink import ShardSink, UnitWriter
from tsllm.pipelines.transforms.tokens import counter_for
from tsllm.schemas.manifest import Counts, Unit
from tsllm.sources.batches import Batch


def list_work(context: Context, _: list[None]) -> Iterator[Output]:
    """Emits the work groups of the unfinished units, each to the output that the launcher named for it."""
    request, number = context.requested(), 0
    wanted = {output: set(keys) for output, keys in request["units"].items()}
    for group in map(WorkGroup.from_json, context.workspace.get_json(request["groups"])):
        for output, keys in wanted.items():
            if units := [unit for unit in group.units if unit.key in keys]:
                number += 1
                yield output, number, WorkGroup.of(group.chunks, units)


def write(context: Context, groups: list[WorkGroup]) -> Iterator[Output]:
    """Writes the shards and receipts of one work group."""
    (group,), writers = groups, dict[str, UnitWriter]()
    receipts = []
    with ExitStack() as stack:
        for unit, maker, chosen, is_last in chosen_by_unit(context, group):
            if unit.key not in writers:
                writers[unit.key] = stack.enter_context(writer_for(context, unit))
            writers[unit.key].add(maker.rows(chosen))
            if is_last:
                receipts.append((unit.part, writers[unit.key].commit(unit.part, unit.kit.dataset, unit.key)))
    for part, receipt in receipts:
        yield from counters(part, receipt)


def writer_for(context: Context, unit: WorkUnit) -> UnitWriter:
    """Returns a writer for a unit's shards, with the recipe's tokenizer and token limit."""
    counter = counter_for(context.workspace, context.tokenizer)
    return UnitWriter(context.workspace, counter, context.parts[unit.part].max_tokens)


def counters(part: str, receipt: Unit) -> Iterator[Output]:
    """Emits Beam counters for a finished unit's examples and drops."""
    yield COUNTER, sum(shard.counts.examples for shard in receipt.shards), f"{part}: examples"
    for reason, count in receipt.dropped.items():
        yield COUNTER, count, f"{part}: dropped: {reason}"


def chosen_by_unit(
    context: Context, group: WorkGroup, rehearsal: bool = False
) -> Iterator[tuple[WorkUnit, ExampleMaker, Iterator[Chosen], bool]]:
    """Reads each chunk once, and yields each unit's candidates in it, and whether they are the unit's last."""
    makers: dict[str, ExampleMaker] = {}
    for unit in group.units:
        if (part := context.parts[unit.part]).name not in makers:
            kit = load_kit(context, unit.kit._replace(is_taught=False) if rehearsal else unit.kit)
            makers[part.name] = ExampleMaker(part.name, part.seed, part.task, kit, rehearsal)
    pieces: dict[int, list[tuple[WorkUnit, Piece]]] = {chunk.number: [] for chunk in group.chunks}
    for unit in group.units:
        for piece in unit.pieces:
            pieces[piece.chunk].append((unit, piece))
    for chunk in group.chunks:
        samples = {piece.counts: unit for unit, piece in pieces[chunk.number]}
        chosen = {key: _sample(context, unit, key) for key, unit in samples.items()}
        wanted = [chosen[piece.counts].take(slice(piece.start, piece.stop)) for _, piece in pieces[chunk.number]]
        batches, exclusions = (
            _batches(context, chunk, max(int(one.records[-1]) for one in wanted)),
            chunk.exclusions(context),
        )
        shared: Iterable[tuple[int, Batch]] = list(batches) if len(wanted) > 1 else batches
        for (unit, piece), sample in zip(pieces[chunk.number], wanted, strict=True):
            yield unit, makers[unit.part], chosen_in(shared, exclusions, sample), piece is unit.pieces[-1]


def _sample(context: Context, unit: WorkUnit, counts: str) -> Sample:
    sampler = load_sampler(context, context.parts[unit.part], counts)
    return sampler.usual() if unit.threshold is None else sampler.below(unit.threshold)


def _batches(context: Context, chunk: PlannedChunk, last_record: int) -> Iterator[tuple[int, Batch]]:
    with closing(chunk.batches(context)) as batches:
        for first, batch in batches:
            yield first, batch
            if first + len(batch) > last_record:
                return


class Trial(NamedTuple):
    """Totals over some examples that were made for free and thrown away."""

    part: str
    figures: Counter[str]  # tried, examples, tokens and bytes; and a teacher's requests, teacher_tokens and cost


def try_examples(context: Context, groups: list[WorkGroup]) -> Iterator[Output]:
    """Makes a work group's trial examples, and emits their sizes."""
    (group,), counter = groups, counter_for(context.workspace, context.tokenizer)
    files = {unit.part: io.BytesIO() for unit in group.units}
    sinks = {part: ShardSink(file, counter, context.parts[part].max_tokens) for part, file in files.items()}
    totals = {part: Counter[str]() for part in files}
    for unit, maker, chosen, _ in chosen_by_unit(context, group, rehearsal=True):
        for _, example in maker.examples(chosen):
            totals[unit.part]["tried"] += 1
            if not isinstance(example, Drop):
                totals[unit.part].update(example.meta.pop("estimate", {}))
                sinks[unit.part].add(example)
    for part, figures in totals.items():
        with closing(sinks[part]) as sink:
            sink.flush()
            figures["bytes"] = files[part].tell()  # without the footer, which would weigh too much on a few rows
        counts = Counts.sum(sink.counts.values())
        figures.update(examples=counts.examples, tokens=counts.total_tokens)
        yield "trials", 0, Trial(part, figures)
