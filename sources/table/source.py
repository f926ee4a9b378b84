"""The `table` source: a file, or a folder of them. `scan` infers each file's spec, and `read` follows it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath
from typing import Any, ClassVar, Self

import numpy as np
from upath import UPath

from tsllm.schemas.errors import UserError, listing, located
from tsllm.schemas.record import Record
from tsllm.schemas.storage import locate
from tsllm.sources.base import About, Chunk, FileSource, Selection, Source, count_dropped
from tsllm.sources.classes import label_key
from tsllm.sources.file_sets import digest
from tsllm.sources.split_names import split_of_folder
from tsllm.sources.splits import OfficialSplit, SplitRule
from tsllm.sources.table import limits
from tsllm.sources.table.cases import Case
from tsllm.sources.table.cutoff import describe
from tsllm.sources.table.events import EventOptions, events_of
from tsllm.sources.table.file_splits import splits_by_name
from tsllm.sources.table.files import SUFFIXES, is_table, joined, raw_rows, split_name, stem_of
from tsllm.sources.table.header import HEAD_ROWS
from tsllm.sources.table.joining import joined_specs
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.overlaps import without_overlap
from tsllm.sources.table.pieces import RangeFinder, whole_series
from tsllm.sources.table.questions import NoData, Question
from tsllm.sources.table.reader import cases_in, infer_file, parsed_blocks, rows_between, ticks_of_rows
from tsllm.sources.table.remedies import tested_remedies
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TableSpec
from tsllm.sources.table.survey import Survey, settle_chunks
from tsllm.sources.table.times import Ticks


@dataclass
class Kept:
    """What scanning a file leaves for reading it, where one process does both."""

    room: int  # for so many cells
    cases: list[Case] | None = None  # of a small file
    blocks: list[Sheet] = field(default_factory=list)  # of a larger one that fits, parsed


class Table(FileSource, TableOptions, Selection, EventOptions):
    """Reads the user's own tables.

    A chunk is a file, a range of a large file that holds whole series, or several files that continue one table.
    """

    about = About("Your own CSV, TSV, Excel, Parquet or JSON Lines files", "Not stated", domain="Own data")
    shares_clock: ClassVar[bool] = True
    path_options: ClassVar[tuple[str, ...]] = ("path", "events")

    def inputs(self) -> list[Chunk]:
        files = self.files(is_table, f"table ({', '.join(SUFFIXES)})")
        dataset = self.name or (self.location.name if files[0] else split_name(self.location.name)[0])
        chosen = [chunk.dataset for chunk in self.select([Chunk(file) for file in files])]
        if not chosen:
            raise UserError(f"{self.path}: `include` and `exclude` leave no file.")
        if (twin := Counter(split_name(file)[0] for file in chosen).most_common(1)[0])[1] > 1:
            raise UserError(f"{self.path} holds {twin[0]} in two formats, which would count it twice. Remove one.")
        splits = splits_by_name(files, chosen)
        return self.with_log_digest(
            [Chunk(dataset, file, facts={"split": splits.get(file), "may_overlap": bool(splits)}) for file in chosen]
        )

    def file(self, name: str | None) -> UPath:
        return _file(self.path, name)

    def align(self, others: Sequence[Source]) -> Self:
        """Where one part splits a table by entity, all do. A cut by time would train on its test cases."""
        twins = [o for o in others if isinstance(o, Table) and (o.path, o.sheet) == (self.path, self.sheet)]
        cases = [other for other in twins if other.split_by == "entity" or (other.names_cases and not other.split_by)]
        if not cases or self.split_by:
            return self
        update: dict[str, object] = {
            key: next((value for other in cases if (value := getattr(other, key)) is not None), None)
            for key in ("layout", "id", "entity", "label", "question", "answer")
            if getattr(self, key) is None
        }
        return self.model_copy(update=update | {"split_by": "entity"})

    def scan(self, whole: Chunk, kept: Kept | None = None) -> list[Chunk]:
        """Infers a file's spec and cuts it into chunks.

        `kept` receives what scanning has to parse in any case, so that reading need not do it again.
        """
        file = self.file_of(whole)
        try:
            with tested_remedies([file], self):
                return self._scan(whole, file, kept)
        except (NoData, Question) as error:
            if not (whole.file and (isinstance(error, NoData) or _ends_at_header(file, self))):
                raise
            return [replace(whole, facts={}, dropped={"files without numbers": 1})]

    def _scan(self, whole: Chunk, file: UPath, kept: Kept | None) -> list[Chunk]:
        spec, blocks = infer_file(file, self)
        # Only a build caches chunks, and it keeps no series.
        survey = Survey(self.split, digest([file]) if whole.file and kept is None else "")
        finder, dropped = RangeFinder(spec), Counter[str]()
        if spec.unused:
            dropped[f"columns without a role ({listing(spec.unused, 3)})"] = len(spec.unused)
        has_row_times = bool(spec.axis.columns) and not spec.by_rows
        for block in blocks:
            finder.add(block)
            dropped.update(block.dropped)
            if kept:
                kept.blocks = [*kept.blocks, block] if finder.cells <= kept.room else []
            if has_row_times and len(block.rows):
                survey.clock = "dates" if spec.has_dates else "counter"
                survey.add_times(ticks_of_rows(block, spec))
        if not finder.rows:
            raise NoData("the table has no rows of data.")
        is_small, is_case = finder.rows == len(block.rows), spec.has_cases or self.layout == "files"
        may_overlap = whole.facts["may_overlap"] and not self.names_cases
        # Its times are all that a plain table's split needs, which saves making every series of a large one twice.
        counted = is_small or is_case or may_overlap or not has_row_times
        ranges = finder.ranges()
        facts = whole.facts | {"spec": spec.to_json(), "cells": finder.cells // len(ranges), "counted": counted}
        size, stops = block.file_size // len(ranges), [*(later.first_row for later in ranges[1:]), 0]
        chunks = [
            replace(whole, start=own.first_row, stop=stop, size=size, facts=facts | {"range": own[1:]})
            for own, stop in zip(ranges, stops, strict=True)
        ]
        for chunk in chunks if counted else ():
            for cases in map(list, self._cases(chunk, spec, dropped, [block] if is_small else None)):
                for case in cases:
                    survey.add_case(case, self._labels(chunk, case), is_case=is_case, may_overlap=may_overlap)
                if not has_row_times:
                    survey.clock = "steps" if cases[0].ticks is None else "dates"
                    survey.add_times(np.concatenate([_known_ticks(case, spec) for case in cases]))
                if is_small and kept and kept.blocks:
                    kept.cases, kept.blocks = cases, []
        first = replace(chunks[0], facts=chunks[0].facts | {"survey": survey.to_json()}, dropped=dict(+dropped))
        return [first, *chunks[1:]]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        if not any(chunk.facts for chunk in chunks):
            raise UserError(f"{self.path}: no file has a column of numbers.")
        with located(self.path):
            chunks = settle_chunks(chunks, self)
        return self.with_events(chunks, self.records_of, self.timezone)

    def records(self, dropped: Counter[str] | None = None) -> Iterator[Record]:
        """Parses the first files only once, as many as fit in `KEPT_CELLS`."""
        kept: dict[str | None, Kept] = {}
        chunks, room = [], limits.KEPT_CELLS
        for whole in self.inputs():
            with self.reading(whole):
                chunks += (own := self.scan(whole, kept.setdefault(whole.file, Kept(room))))
            room -= sum(chunk.facts.get("cells", 0) for chunk in own)
        specs = {chunk.file: chunk.facts.get("spec") for chunk in chunks}
        for chunk in count_dropped(self.settle(chunks), dropped):
            is_same = chunk.facts.get("spec") == specs[chunk.file] and "files" not in chunk.facts
            own_kept = kept[chunk.file] if chunk.stop else kept.pop(chunk.file)
            with self.reading(chunk):
                yield from self.read(chunk, own_kept if is_same else None)

    def split_rule(self, chunk: Chunk) -> SplitRule:
        if cutoffs := chunk.facts.get("cutoffs"):
            return SplitRule("time", describe(cutoffs, chunk.facts["clock"]))
        if stated_by := chunk.facts.get("stated_by"):
            return OfficialSplit(stated_by)
        return SplitRule(chunk.facts.get("entities", "time"), self.split)

    def inferred(self, chunk: Chunk) -> dict[str, Any]:
        """The file's spec, as options under which it reads the same."""
        if not chunk.facts:
            return {}
        options = TableSpec.from_json(chunk.facts["spec"]).to_options(self)
        if "cutoffs" in chunk.facts:
            options = {key: value for key, value in options.items() if key != "label"} | {"split_by": "time"}
        return options

    def origin(self, chunk: Chunk) -> str:
        """Each sheet of a workbook is a table of its own."""
        return super().origin(chunk) + (f", sheet {self.sheet}" if self.sheet else "")

    def read(self, chunk: Chunk, kept: Kept | None = None) -> Iterator[Record]:
        if not (facts := chunk.facts) or "read_with" in facts:
            return
        spec, dropped = _specs(chunk)[0], Counter[str]()
        classes, cutoffs, person = tuple(facts["classes"]), np.array(facts.get("cutoffs", ())), spec.entity_noun
        spellings = {label_key(label): label for label in classes}
        stem = facts.get("name", split_name(chunk.file or "")[0])
        file_name = stem.rpartition("/")[2] if chunk.file else stem_of(self.path)
        prefix = "/".join(filter(None, [chunk.dataset, stem]))
        ends, openings, has_events = facts["ends"], facts.get("openings", ()), "events" in facts
        cases, blocks = (kept.cases, kept.blocks) if kept else (None, None)
        for case in cases or self._all_cases(chunk, spec, dropped, blocks):
            record = without_overlap(case, ends.get(case.record.id), openings) if ends or openings else case.record
            entity = case.entity if person or self.layout != "files" else None
            record.id, record.dataset = f"{prefix}/{record.id}" if record.id else prefix, chunk.dataset
            record.description = self.description
            if classes:
                record.labels = tuple(spellings[label_key(label)] for label in self._labels(chunk, case))
                record.classes = classes
            if facts["split"]:
                record.split, record.cuts = facts["split"], None
            elif len(cutoffs):
                ticks = np.arange(record.length) if case.ticks is None else case.ticks
                ticks = ticks if record is case.record else ticks[: record.length]
                validation, test = ticks.searchsorted(cutoffs).tolist()
                record.cuts = (validation, test)
            elif not record.cuts:
                record.split = record.split or self.split.of_entity(entity or file_name)
            # Ids in train.csv and test.csv may count from 1 in each, or name one series before and after a date.
            scope = f"{stem}/" if facts["split"] and entity else ""
            record.local_entities = not (person and entity)
            local = f"{chunk.dataset}:{scope}{entity or stem or file_name}"
            whom = local if record.local_entities else f"{person}:{entity}"
            content = f"{chunk.dataset}:{case.content}" if record.split and case.content else whom
            record.entities = (whom,) if content == whom else (whom, content)
            if "varying" in facts:
                record.item = None  # a case's name, or its file's, may state its label
                self._drop_constants(record, facts["varying"])
            elif stem:
                record.item = record.item or file_name
            if dropped and not facts["counted"]:
                record.dropped = record.dropped | dict(+dropped)
                dropped.clear()
            record.events = events_of(chunk, record) if has_events else ()
            yield record

    def _all_cases(
        self, chunk: Chunk, spec: TableSpec, dropped: Counter[str], blocks: list[Sheet] | None
    ) -> Iterator[Case]:
        files = [self.file(name) for name, *_ in chunk.facts.get("files", ())]
        with tested_remedies(files or [self.file_of(chunk)], self):
            for cases in self._cases(chunk, spec, dropped, blocks):
                yield from cases

    def _cases(
        self, chunk: Chunk, spec: TableSpec, dropped: Counter[str], blocks: list[Sheet] | None = None
    ) -> Iterator[Iterator[Case]]:
        """For each piece of the chunk. `blocks` is the parsed file, if it is at hand."""
        before, seen = chunk.facts["range"][1], set[str]()
        own = rows_between(blocks, chunk.start, chunk.stop) if blocks else self._blocks(chunk, spec)
        for sheet in blocks if blocks and len(blocks) == 1 else whole_series(own, spec, chunk.facts["cells"]):
            yield cases_in(sheet, spec, dropped, before, seen)
            before += len(sheet.rows)

    def _blocks(self, chunk: Chunk, spec: TableSpec) -> Iterator[Sheet]:
        if not (files := chunk.facts.get("files")):
            return parsed_blocks(self.file_of(chunk), spec, chunk.facts["range"][0], chunk.start, chunk.stop)
        names = [name for name, *_ in files]
        return joined(map(parsed_blocks, map(self.file, names), _specs(chunk)), names)

    def _drop_constants(self, record: Record, varying: Sequence[str]) -> None:
        """A number that never changes within any case is no series, and is often the label in another form."""
        kept = [channel for channel in record.channels if channel.name in varying or channel.role != "target"]
        if not self.values and len(kept) < len(record.channels) and any(c.role == "target" for c in kept):
            record.dropped = {"channels that are constant in every case": len(record.channels) - len(kept)}
            record.channels = kept

    def _labels(self, chunk: Chunk, case: Case) -> tuple[str, ...]:
        if self.layout != "files" or case.record.labels:
            return case.record.labels
        return tuple([name for name in PurePosixPath(chunk.file or "").parent.parts if not split_of_folder(name)][-1:])


@lru_cache(maxsize=1024)
def _file(path: str, name: str | None) -> UPath:
    """Making a path costs as much as reading a small file."""
    return _file(path, None) / name if name else locate(path)


def _ends_at_header(file: UPath, options: TableOptions) -> bool:
    """An export without data may still have its title, and then one wider row of names."""
    with suppress(UserError):
        rows = list(islice(raw_rows(file, options), HEAD_ROWS))
        *titles, last = [cells for row in rows if (cells := list(filter(str.strip, row)))] or [[]]
        has_numbers = any(re.match(r"\W*\d", cell) for row in rows for cell in row)
        return bool(titles) and len(last) > max(map(len, titles)) and len(rows) < HEAD_ROWS and not has_numbers
    return False


def _specs(chunk: Chunk) -> list[TableSpec]:
    """One for each of the chunk's files. The first also describes the whole."""
    if files := chunk.facts.get("files"):
        return joined_specs([TableSpec.from_json(fields) for _, fields, _ in files])
    return [TableSpec.from_json(chunk.facts["spec"])]


def _known_ticks(case: Case, spec: TableSpec) -> Ticks:
    """Without the last rows, which may hold only the future values of covariates."""
    ticks = np.arange(case.record.length) if case.ticks is None else case.ticks
    if not spec.covariates:
        return ticks
    known = np.any([~np.isnan(channel.values) for channel in case.record.channels if channel.role == "target"], axis=0)
    return ticks[: np.flatnonzero(known).max(initial=0) + 1]
