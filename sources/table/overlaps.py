"""A test file often repeats the last rows of the training file. The earlier split's series then ends before them.

The build finds longer copies by their content. These rules go by names and dates, and so also find a few days, and
by the first values of later series, and so also find copies that were converted and rounded.
"""

import hashlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from tsllm.schemas.example import SPLITS
from tsllm.schemas.record import Record
from tsllm.sources.split_names import split_in
from tsllm.sources.table.cases import Case
from tsllm.sources.table.copies import MOST_OPENINGS, Opening, first_copy
from tsllm.sources.table.files import stem_of

_LAST_ROWS = 24  # of a series without an id, by which it is known under another name


def outline(case: Case) -> list[Any]:
    """A series' id, its first and last time, and digests of its first row and, without an id, of its last rows."""
    assert case.ticks is not None
    ticks, channels = case.ticks, sorted(case.record.channels, key=lambda channel: channel.name.lower())

    def digest(step: int) -> str:
        row = [
            case.record.id.lower(),
            int(ticks[step]),
            *(channel.values[step : step + 1].tolist() for channel in channels),
        ]
        return hashlib.sha256(repr(row).encode()).hexdigest()[:12]

    last_rows = [] if case.record.id else range(max(len(ticks) - _LAST_ROWS, 0), len(ticks))
    return [case.record.id, int(ticks[0]), int(ticks[-1]), [digest(step) for step in (0, *last_rows)]]


def find_ends(files: Mapping[str, Mapping[str, Any]]) -> dict[str, dict[str, int]]:
    """For each file, the times at which its series end early. `files` has their facts and surveys."""
    rank = {file: SPLITS.index(facts["split"] or "train") for file, facts in files.items()}
    counts = [sum(len(facts["series"]) for file, facts in files.items() if rank[file] == own) for own in range(3)]
    channels = {file: {name.lower() for name in facts["spec"]["values"]} for file, facts in files.items()}

    def keys(file: str, name: str, digests: list[str]) -> list[tuple[str, str]]:
        """Counters begin anew for each machine or patient, so only with dates does a name make two series one."""
        stem = found.before + " ".join(found.after) if (found := split_in(stem_of(file))) else stem_of(file)
        name = name or ("" if max(counts) == 1 else stem)
        return [("name", name.lower())] * (files[file]["clock"] == "dates") + [("row", digest) for digest in digests]

    openings = defaultdict(list)
    for file in filter(rank.get, files):
        for name, first, _, digests in files[file]["series"]:
            for key in keys(file, name, digests[:1]):
                openings[key].append((file, first))
    ends: dict[str, dict[str, int]] = defaultdict(dict)
    for file, facts in files.items():
        for name, first, last, digests in facts["series"]:
            times = [
                time
                for key in keys(file, name, digests)
                for later, time in openings.get(key, ())
                if rank[later] > rank[file] and channels[later] & channels[file]
                if first + (key[0] == "name") <= time <= last
            ]
            if times:
                ends[file][name] = min(times)
    return ends


def later_openings(files: Mapping[str, Mapping[str, Any]]) -> dict[str, list[Opening]]:
    """For each split, how the series of later splits begin, unless they are too many to look for."""
    found: dict[str, list[Opening]] = {split: [] for split in SPLITS}
    for facts in files.values():
        for split in SPLITS[: SPLITS.index(facts["split"] or "train")]:
            found[split] += facts["openings"]
    return {split: openings if len(openings) <= MOST_OPENINGS else [] for split, openings in found.items()}


def without_overlap(case: Case, end: int | None, openings: Sequence[Opening]) -> Record:
    """The record up to the time `end`, and up to the first of the openings."""
    record = case.record
    stops = [first_copy(c.values, openings) for c in record.channels if openings and c.role == "target"]
    if end is not None and case.ticks is not None:
        stops.append(int(case.ticks.searchsorted(end)))
    if (stop := min((stop for stop in stops if stop is not None), default=None)) is None:
        return record
    return replace(
        record.until(stop), dropped={"steps from where a later split's file takes over": record.length - stop}
    )
