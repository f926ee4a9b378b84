"""A few examples ahead of the build: to size a part, and to show what it will hold."""

import io
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from typing import NamedTuple

from tsllm.pipelines.making import Order, kit_for, orders_of
from tsllm.pipelines.quotas import find_threshold
from tsllm.pipelines.readings import Reading, stamp_of
from tsllm.pipelines.recipe import Part
from tsllm.pipelines.shots import merge_pools, unpack_pools
from tsllm.pipelines.studies import study_of
from tsllm.pipelines.survey import Tally, no_examples
from tsllm.pipelines.tasks import Drop, Kit
from tsllm.pipelines.tokens import counter_for
from tsllm.pipelines.units import Piece, Work
from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.shards import ShardWriter

PILOT_EXAMPLES = 1024


class Pilot(NamedTuple):
    """Totals over some examples that were made for free and thrown away."""

    tried: float = 0
    examples: float = 0
    tokens: float = 0
    bytes: float = 0
    requests: float = 0
    teacher_tokens: float = 0
    cost: float = 0

    @classmethod
    def sum(cls, pilots: Iterable["Pilot"]) -> "Pilot":
        return cls(*map(sum, zip(*pilots, strict=True)))

    def scaled_to(self, tried: float) -> "Pilot":
        return Pilot(*(figure * tried / max(self.tried, 1) for figure in self))


def run_pilot(part: Part, workspace: Workspace, key: str, work: Work) -> None:
    kit = kit_for(part, workspace, work)
    orders = (order for piece in work.pieces for order in orders_of(part, piece, work.threshold))
    tried, examples, paid = 0, [], Counter[str]()
    for made in (order.make(part, kit, rehearsal=True) for order in orders):
        tried += 1
        if not isinstance(made, Drop):
            paid.update(made.meta.pop("estimate", {}))
            for series in made.series:
                series.values = series.values.copy()  # a view would keep its whole record in memory
            examples.append(made)
    counter_for(workspace, work.tokenizer).count(examples)
    kept = [example for example in examples if example.text_tokens + example.series_tokens <= part.max_tokens]
    with closing(ShardWriter(file := io.BytesIO())) as writer:
        if kept:
            writer.write(kept)
        size = file.tell()  # without the footer, which would weigh too much on a few rows
    tokens = sum(example.text_tokens + example.series_tokens for example in kept)
    workspace.put("pilots", key, Pilot(tried, len(kept), tokens, size, **paid))


def first_orders(part: Part, count: int) -> tuple[Kit, list[Order]]:
    """From the first chunk that has any, read in this process. Nothing is checked against a hold-out."""
    dropped: Counter[str] = Counter()
    chunks = part.source.chunks()
    for chunk in chunks:
        reading, tally = Reading(chunk, stamp_of(part.source, chunk)), Tally(part, chunk)
        for record in reading.records(part.source):
            tally.add(record)
        dropped += tally.dropped
        if tally.possible:
            counted = tally.to_json()
            threshold, (taken,) = find_threshold(count, tally.possible, partial(iter, [counted["groups"]]))
            kit = Kit(part.wordings, part.max_tokens, unpack_pools(merge_pools([counted["shots"]]), chunk.dataset))
            if part.task.studies:
                own = [Reading(one, stamp_of(part.source, one)) for one in chunks if one.dataset == chunk.dataset]
                kit.study = part.task.conclude(study_of(part, own), {})
            return kit, list(orders_of(part, Piece(reading, taken), threshold))
    raise no_examples(part, dropped)
