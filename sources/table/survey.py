"""What crosses the files of a table: classes, cut-off times, overlaps and files that continue each other.

Scanning a file fills in its `Survey`. `settle_chunks` then works out from all surveys what each chunk must know.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tsllm.schemas.errors import listing
from tsllm.schemas.example import Floats
from tsllm.sources.base import Chunk
from tsllm.sources.classes import merge_spellings
from tsllm.sources.splits import Shares
from tsllm.sources.table.cases import FLAG_WORDS, Case
from tsllm.sources.table.copies import MOST_OPENINGS, Opening, opening_of
from tsllm.sources.table.cutoff import common_cutoffs, summarise_times
from tsllm.sources.table.joining import Stretch, files_to_join
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.overlaps import find_ends, later_openings, outline
from tsllm.sources.table.spec import TableSpec
from tsllm.sources.table.times import Ticks

Facts = dict[str, Any]
_EXACT_TIMES = 1 << 20  # more are summarised in several rounds


@dataclass
class Survey:
    """What scanning finds in one file and the other files need to know."""

    shares: Shares
    digest: str  # of the file, if it may be joined with others
    clock: str = "steps"  # or dates, or counter
    times: list[Facts] = field(default_factory=list)  # summaries
    span: list[int] | None = None  # the first time, the last, and the longest step
    labels: dict[str, int] = field(default_factory=dict)
    varying: list[str] | None = None  # in a table of cases, the channels that change within any case
    series: list[Any] = field(default_factory=list)  # their outlines, where files state splits
    openings: list[Opening] = field(default_factory=list)  # of their targets, likewise
    _counts: list[tuple[Ticks, Ticks]] = field(default_factory=list)  # of the rows at each time, not yet summarised

    def add_times(self, ticks: Ticks) -> None:
        if len(ticks):
            is_rising = (ticks[1:] > ticks[:-1]).all()
            self._counts.append((ticks, np.ones_like(ticks)) if is_rising else np.unique(ticks, return_counts=True))
            ticks = self._counts[-1][0]
            first, last, step = self.span or (ticks[0], ticks[-1], 0)
            step = (ticks[1:] - ticks[:-1]).max(initial=step)
            self.span = [int(min(first, ticks[0])), int(max(last, ticks[-1])), int(step)]
        if sum(len(ticks) for ticks, _ in self._counts) > _EXACT_TIMES:
            self._summarise()

    def _summarise(self) -> None:
        if self._counts:
            ticks, counts = map(np.concatenate, zip(*self._counts, strict=True))
            self.times.append(summarise_times(ticks, self.shares, counts))
            self._counts.clear()

    def to_json(self) -> Facts:
        self._summarise()
        return {key: value for key, value in vars(self).items() if key not in ("shares", "_counts")}

    def add_case(self, case: Case, labels: tuple[str, ...], *, is_case: bool, may_overlap: bool) -> None:
        for label in labels:
            self.labels[label] = self.labels.get(label, 0) + 1
        if is_case:
            self.varying = self.varying or []
            self.varying += [c.name for c in case.record.channels if c.name not in self.varying and _varies(c.values)]
        elif may_overlap:
            if case.ticks is not None and len(case.ticks):
                self.series.append(outline(case))
            for channel in case.record.channels if len(self.openings) <= MOST_OPENINGS else ():
                if channel.role == "target" and (opening := opening_of(channel.values)):
                    self.openings.append(opening)


def _varies(values: Floats) -> bool:
    return bool(np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf))


def settle_chunks(chunks: list[Chunk], options: TableOptions) -> list[Chunk]:
    """Gives each chunk what it must know of the other files. The first chunk of each file has its survey."""
    files = {c.file or "": c.facts | c.facts["survey"] for c in chunks if "survey" in c.facts}
    _spread_flags(files, options)
    labels: Counter[str] = Counter()
    times: dict[str, list[Facts]] = defaultdict(list)
    for facts in files.values():
        labels.update(facts["labels"])
    classes = merge_spellings(labels)
    rules = {file: _rule(facts, options, len(classes)) for file, facts in files.items()}
    for file, facts in files.items():
        times[facts["clock"]] += [] if rules[file] else facts["times"]
    cutoffs = {clock: common_cutoffs(summaries) if summaries else [0, 0] for clock, summaries in times.items()}
    varying = sorted({name for facts in files.values() for name in facts["varying"] or ()})
    ends = find_ends({file: facts for file, facts in files.items() if facts["series"]})
    openings = later_openings(files)

    def settled(chunk: Chunk) -> Chunk:
        survey = files[file := chunk.file or ""]
        facts = {key: fact for key, fact in chunk.facts.items() if key != "survey"}
        facts |= {"spec": survey["spec"], "clock": survey["clock"], "classes": classes, "ends": ends.get(file, {})}
        if survey["varying"] is None or not rules[file]:  # a label that never changes makes no cases
            facts["openings"] = openings[survey["split"] or "train"]
        else:
            facts["varying"] = varying
        return replace(chunk, facts=facts | (rules[file] or {"cutoffs": cutoffs[survey["clock"]]}))

    chunks = [settled(chunk) if chunk.facts else chunk for chunk in chunks]
    return chunks if options.join is False or len(files) < 2 else _join(chunks, files, always=bool(options.join))


def _rule(facts: Facts, options: TableOptions, classes: int) -> Facts:
    """What splits a file, if not time."""
    spec = TableSpec.from_json(facts["spec"])
    if facts["split"] or spec.split_column:
        return {"stated_by": "the file's name" if facts["split"] else f"the column {spec.split_column!r}"}
    # A column named `class` that never changes makes no cases.
    has_cases = options.names_cases or spec.question or (spec.label and (spec.by_rows or classes != 1))
    if options.split_by == "time" or not (options.split_by or has_cases):
        return {}
    names = [spec.entity] if spec.entity else [] if options.layout == "files" else spec.case_ids
    return {
        "entities": " and ".join(names) or (f"the values in {listing(spec.values, 3)}" if spec.by_rows else "file")
    }


def _spread_flags(files: dict[str, Facts], options: TableOptions) -> None:
    """A `label` that flags steps in one file does so in all, also where it never changes."""
    flags = {facts["spec"].get("anomalies") for facts in files.values()} - {None}
    for facts in () if options.label else files.values():
        if (column := facts["spec"].get("label")) in flags and all(
            word.lower() in FLAG_WORDS for word in facts["labels"]
        ):
            facts |= {"spec": facts["spec"] | {"anomalies": column, "label": None}, "labels": {}, "varying": None}


def _join(chunks: list[Chunk], files: dict[str, Facts], always: bool) -> list[Chunk]:
    """The first of the files that continue one table reads them all. The others keep a chunk without records."""
    stretches, others = [], []
    for file, facts in files.items():
        spec = TableSpec.from_json(facts["spec"])
        if facts["clock"] == "dates" and facts["span"] and facts["varying"] is None and not spec.by_rows:
            stretches.append(Stretch(file, spec, facts["split"], *facts["span"]))
        else:
            others.append(file)
    of_file = defaultdict(list)
    for chunk in chunks:
        of_file[chunk.file or ""].append(chunk)
    for name, group in files_to_join(stretches, others, always).items():
        own = [chunk for file in group for chunk in of_file[file]]
        # The files' digests are among the facts, so that a change to any of them makes this another chunk.
        facts = {"name": name, "files": [[file, files[file]["spec"], files[file]["digest"]] for file in group]}
        facts |= {"cells": sum(chunk.facts["cells"] for chunk in own), "counted": False}
        facts["ends"] = {series: end for chunk in reversed(own) for series, end in chunk.facts["ends"].items()}
        for file in group:
            first, is_first = of_file[file][0], file == group[0]
            more = facts if is_first else {"read_with": group[0]}
            of_file[file] = [
                replace(first, stop=0, size=sum(c.size for c in own) * is_first, facts=first.facts | more)
            ]
    return [chunk for own in of_file.values() for chunk in own]
