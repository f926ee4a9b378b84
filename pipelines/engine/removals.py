"""Puts names to the first removals of each input, for the manifest."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from tsllm.pipelines.engine.context import Context, PlannedChunk
from tsllm.pipelines.leakage.exclusions import WHOLE, Reason
from tsllm.pipelines.leakage.signatures import Names
from tsllm.pipelines.transforms.workspace import unpack
from tsllm.schemas.manifest import Removal

_LISTED = 10_000  # removals of an input, for each reason


def listed_removals(context: Context, chunks: Sequence[PlannedChunk]) -> dict[int, list[Removal]]:
    """Returns the first removals of each input, with the names of the records and of what they matched."""
    by_number = {chunk.number: chunk for chunk in chunks}
    rows = _first_rows(context, [by_number[number] for number in sorted(by_number)])
    wanted: dict[int, list[tuple[dict[str, Any], str]]] = defaultdict(list)
    for row in rows:
        wanted[row["chunk"]].append((row, ""))
        if row["their_chunk"] >= 0:
            wanted[row["their_chunk"]].append((row, "their_"))
    for number, askers in wanted.items():
        names = Names(*unpack(context.workspace.get(str(by_number[number].signature)))[0])
        starts = [0, *accumulate(names.widths)]
        for row, whose in askers:
            record, channel = row[f"{whose}record"], row[f"{whose}channel"]
            name, channel_name = (
                names.records[record],
                None if channel == WHOLE else names.channels[starts[record] + channel],
            )
            if whose:
                row["matched"] = f"{name}, {channel_name}" if channel_name and names.widths[record] > 1 else name
            else:
                row["names"] = name, channel_name
                if row["their_chunk"] < 0:
                    row["matched"] = names.held_out[row["their_record"]]
    listed = defaultdict(list)
    for row in rows:
        own, matched = by_number[row["chunk"]].input, row["matched"]
        if row["their_chunk"] >= 0 and (theirs := by_number[row["their_chunk"]].input) != own:
            matched += f" in part {context.inputs[theirs].parts[0].name}"
        if row["reason"] == Reason.SHORTENED:
            matched += f", from step {row['end']}"
        record, channel = row["names"]
        listed[own].append(Removal(record=record, channel=channel, reason=str(Reason(row["reason"])), matched=matched))
    return listed


def _first_rows(context: Context, chunks: Sequence[PlannedChunk]) -> list[dict[str, Any]]:
    counts: Counter[tuple[int, str]] = Counter()
    rows = []
    for chunk in chunks:
        if any(counts[chunk.input, str(reason)] < _LISTED for reason in Reason if str(reason) in chunk.removed):
            table = chunk.removal_rows(context)
            for row in (dict(zip(table.dtype.names or (), values, strict=True)) for values in table.tolist()):
                counts[key := (chunk.input, str(Reason(row["reason"])))] += 1
                if counts[key] <= _LISTED:
                    rows.append(row)
    return rows
