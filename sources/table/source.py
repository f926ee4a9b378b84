"""The `table` source: a file, or a folder of them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np

from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.storage import locate
from tsllm.sources.base import About, Chunk, FileSource, Selection, Source
from tsllm.sources.classes import label_key, merge_spellings
from tsllm.sources.split_names import split_of_folder
from tsllm.sources.splits import OfficialSplit, SplitRule
from tsllm.sources.table.cases import Case
from tsllm.sources.table.columns import NoNumbers
from tsllm.sources.table.cutoff import common_cutoffs, describe, summarise_times
from tsllm.sources.table.file_splits import splits_by_name
from tsllm.sources.table.files import SUFFIXES, is_table, read_blocks, split_name
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.overlaps import Overlaps, opening_of
from tsllm.sources.table.pieces import Pieces
from tsllm.sources.table.records import Reader
from tsllm.sources.table.times import Ticks

_SURVEYED = ("labels", "times", "openings", "if_one_class")  # facts that only `settle` needs


class Table(FileSource, TableOptions, Selection):
    """A chunk is one piece of a file. Most files are one piece."""

    about = About("Your own CSV, TSV, Excel, Parquet or JSON Lines files", "Not stated", domain="Own data")

    def inputs(self) -> list[Chunk]:
        files = self.files(is_table, f"table ({', '.join(SUFFIXES)})")
        dataset = self.name or (self.location.name if files[0] else split_name(self.location.name)[0])
        chosen = [chunk.dataset for chunk in self.select([Chunk(file) for file in files])]
        if not chosen:
            raise UserError(f"{self.path}: `include` and `exclude` leave no file.")
        if (twin := Counter(split_name(file)[0] for file in chosen).most_common(1)[0])[1] > 1:
            raise UserError(f"{self.path} holds {twin[0]} in two formats, which would count it twice. Remove one.")
        splits = splits_by_name(files, chosen)
        return [Chunk(dataset, file, facts={"split": splits.get(file)}) for file in chosen]

    def align(self, others: Sequence[Source]) -> Self:
        """Where one part splits a table by entity, all do. A cut by time would train on its test cases."""
        twins = [o for o in others if isinstance(o, Table) and (o.path, o.sheet) == (self.path, self.sheet)]
        cases = [other for other in twins if other.names_cases or other.split_by == "entity"]
        if not cases or self.split_by:
            return self
        update: dict[str, object] = {
            key: next((value for other in cases if (value := getattr(other, key)) is not None), None)
            for key in ("layout", "id", "entity", "label", "question", "answer")
            if getattr(self, key) is None
        }
        return self.model_copy(update=update | {"split_by": "entity"})

    def scan(self, whole: Chunk) -> list[Chunk]:
        try:
            pieces = self._pieces(whole)
        except NoNumbers:
            if not whole.file:
                raise
            return [replace(whole, facts={}, dropped={"files without a column of numbers": 1})]
        size = self.file_of(whole).stat().st_size // len(pieces)
        dropped = Counter(pieces.dropped)
        if unused := pieces.columns.unused:
            dropped[f"columns without a role ({listing(unused, 3)})"] = len(unused)
        chunks = []
        for piece in range(len(pieces)):
            reader, cases = _read_piece(pieces, piece)
            facts = whole.facts | self._survey(whole, reader, cases)
            dropped.update(reader.sheet.dropped)
            chunks.append(replace(whole, start=piece, stop=piece + 1, size=size, facts=facts, dropped=dict(dropped)))
            dropped.clear()
        return chunks

    def _survey(self, chunk: Chunk, reader: Reader, cases: list[Case]) -> dict[str, Any]:
        columns = reader.columns
        has_cases = self.names_cases or columns.has_cases
        labels = Counter(label for case in cases for label in self._labels(chunk, case))
        facts: dict[str, Any] = {"labels": dict(labels)}
        if columns.has_cases or self.layout == "files":
            facts["varying"] = sorted({c.name for case in cases for c in case.record.channels if _varies(c)})
        if chunk.facts["split"]:
            facts["stated_by"] = "the file's name"
            if chunk.facts["split"] != "train" and not has_cases:
                facts["openings"] = list(filter(None, map(opening_of, cases)))
        elif columns.split:
            facts["stated_by"] = f"the column {columns.split!r}"
        elif self.split_by == "entity" or (self.split_by is None and has_cases):
            names = [columns.entity] if columns.entity else [] if self.layout == "files" else columns.case_ids
            unnamed = f"the values in {listing(columns.values, 3)}" if columns.by_rows else "file"
            facts["entities"] = " and ".join(names) or unnamed
            if not (self.split_by or self.names_cases or columns.question or columns.by_rows) and len(labels) == 1:
                facts["if_one_class"] = self._survey_times(reader, cases)
        else:
            facts |= self._survey_times(reader, cases)
        return facts

    def _survey_times(self, reader: Reader, cases: list[Case]) -> dict[str, Any]:
        times = reader.times
        if times and not reader.columns.by_rows:
            ticks = times.ticks[times.known]
        else:
            ticks = np.concatenate([_ticks(case) for case in cases])
        if reader.columns.covariates:  # the last rows may hold only their future values
            ticks = ticks[ticks <= max(map(_last_target_tick, cases))]
        clock = "steps" if times is None else "dates" if times.dated else "counter"
        return {"clock": clock, "times": summarise_times(ticks, self.split)}

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        if not any(chunk.facts for chunk in chunks):
            raise UserError(f"{self.path}: no file has a column of numbers.")
        labels: Counter[str] = Counter()
        for chunk in chunks:
            labels.update(chunk.facts.get("labels", {}))
        classes = merge_spellings(labels)
        if len(classes) == 1:  # a column named `class` that never changes makes no cases
            chunks = [replace(chunk, facts=chunk.facts | chunk.facts.get("if_one_class", {})) for chunk in chunks]
        times = defaultdict(list)
        openings: dict[str | None, list[Any]] = defaultdict(list)
        for chunk in chunks:
            openings[chunk.facts.get("split")] += chunk.facts.get("openings", [])
            if "times" in chunk.facts:
                times[chunk.facts["clock"]].append(chunk.facts["times"])
        cutoffs = {clock: common_cutoffs(summaries) for clock, summaries in times.items()}
        later = {"validation": openings["test"], "test": []}
        shared = {"varying": sorted({name for chunk in chunks for name in chunk.facts.get("varying", ())})}

        def settled(facts: dict[str, Any]) -> dict[str, Any]:
            own = {key: shared.get(key, fact) for key, fact in facts.items() if key not in _SURVEYED}
            own["later"] = later.get(facts["split"], openings["validation"] + openings["test"])
            return own | {"classes": classes, "cutoffs": cutoffs.get(facts.get("clock"))}

        return [replace(chunk, facts=settled(chunk.facts)) if chunk.facts else chunk for chunk in chunks]

    def split_rule(self, chunk: Chunk) -> SplitRule:
        if cutoffs := chunk.facts.get("cutoffs"):
            return SplitRule("time", describe(cutoffs, chunk.facts["clock"]))
        if stated_by := chunk.facts.get("stated_by"):
            return OfficialSplit(stated_by)
        return SplitRule(chunk.facts.get("entities", "time"), self.split)

    def origin(self, chunk: Chunk) -> str:
        """Each sheet of a workbook is a table of its own."""
        return super().origin(chunk) + (f", sheet {self.sheet}" if self.sheet else "")

    def read(self, chunk: Chunk) -> Iterator[Record]:
        if not (facts := chunk.facts):
            return
        classes = tuple(facts["classes"])
        spellings = {label_key(label): label for label in classes}
        stem, file_name = split_name(chunk.file or "")[0], split_name(self.file_of(chunk).name)[0]
        reader, cases = _read_piece(self._pieces(chunk), chunk.start)
        named, overlaps = reader.columns.entity_noun, Overlaps(facts["later"])
        for case in cases:
            entity = case.entity if named or self.layout != "files" else None
            record = replace(
                overlaps.trim(case),
                id="/".join(filter(None, [chunk.dataset, stem, case.record.id])),
                dataset=chunk.dataset,
                labels=tuple(spellings[label_key(label)] for label in self._labels(chunk, case)),
                classes=classes,
            )
            if facts["split"]:
                record.split, record.cuts = facts["split"], None
            elif facts["cutoffs"]:
                validation, test = np.searchsorted(_ticks(case)[: record.length], facts["cutoffs"]).tolist()
                record.cuts = (validation, test)
            elif not record.cuts:
                record.split = record.split or self.split.of_entity(entity or file_name)
            # Ids in train.csv and test.csv may count from 1 in each, or name one series before and after a date.
            scope = f"{stem}/" if facts["split"] and entity and not named else ""
            record.local_entities = not (named and entity)
            whom = (
                f"{chunk.dataset}:{scope}{entity or stem or file_name}"
                if record.local_entities
                else f"{named}:{entity}"
            )
            content = [f"{chunk.dataset}:{case.content}"] if record.split and case.content else []
            record.entities = tuple(dict.fromkeys([whom, *content]))
            if "varying" in facts:
                record.item = None  # a case's name, or its file's, may state its label
                self._drop_constants(record, facts["varying"])
            elif stem:
                record.item = record.item or file_name
            yield record

    def _drop_constants(self, record: Record, varying: Sequence[str]) -> None:
        """A number that never changes within any case is no series, and is often the label in another form."""
        kept = [channel for channel in record.channels if channel.name in varying or channel.role != "target"]
        if not self.values and len(kept) < len(record.channels) and any(c.role == "target" for c in kept):
            record.dropped = {"channels that are constant in every case": len(record.channels) - len(kept)}
            record.channels = kept

    def _labels(self, chunk: Chunk, case: Case) -> tuple[str, ...]:
        folders = [name for name in PurePosixPath(chunk.file or "").parent.parts if not split_of_folder(name)]
        return tuple(folders[-1:]) if self.layout == "files" and not case.record.labels else case.record.labels

    def _pieces(self, chunk: Chunk) -> Pieces:
        file = self.file_of(chunk)
        options = self.model_dump_json(include=set(TableOptions.model_fields))
        return _read_pieces(str(file), file.fs.ukey(file.path), options)


# A build reads a file to scan it, to count and to write, often in the same process.
@lru_cache(maxsize=1)
def _read_pieces(file: str, _state: str, options_json: str) -> Pieces:
    _read_piece.cache_clear()
    options = TableOptions.model_validate_json(options_json)
    return Pieces(read_blocks(locate(file), options), options)


@lru_cache(maxsize=1)
def _read_piece(pieces: Pieces, piece: int) -> tuple[Reader, list[Case]]:
    reader = pieces.reader(piece)
    return reader, reader.cases()


def _ticks(case: Case) -> Ticks:
    return np.arange(case.record.length) if case.ticks is None else case.ticks


def _last_target_tick(case: Case) -> int:
    known = np.any([~np.isnan(channel.values) for channel in case.record.channels if channel.role == "target"], axis=0)
    return int(_ticks(case)[known].max(initial=_ticks(case)[0]))


def _varies(channel: Channel) -> bool:
    observed = channel.values[~np.isnan(channel.values)]
    return bool((observed != observed[:1]).any())
