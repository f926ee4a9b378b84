"""The `table` source: a file, or a folder of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any, Self

import numpy as np

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Split
from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk, FileSource, Source
from tsllm.sources.classes import settle_classes
from tsllm.sources.table.columns import SPLIT_WORDS
from tsllm.sources.table.cutoff import common_cutoffs, summarise_times
from tsllm.sources.table.files import SUFFIXES, read_sheet, split_name
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.records import Case, Reader

# A build reads a file to scan it, to count and to write, often in the same process.
_last_parsed: dict[str, tuple[Reader, list[Case]]] = {}


class Table(FileSource, TableOptions):
    about = About("Your own CSV, TSV, Excel, Parquet or JSON Lines files", "Not stated")

    def inputs(self) -> list[Chunk]:
        def is_table(name: str) -> bool:
            return split_name(name)[1] in SUFFIXES and not PurePosixPath(name).name.startswith("~$")

        files = self.files(is_table, f"table ({', '.join(SUFFIXES)})")
        dataset = self.name or (self.location.name if files[0] else split_name(self.location.name)[0])
        stems = Counter(split_name(file)[0] for file in files)
        if (twin := stems.most_common(1)[0])[1] > 1:
            raise UserError(f"{self.path} holds {twin[0]} in two formats, which would count it twice. Remove one.")
        splits = {file: _split_in_name(file) for file in files}
        if "train" not in splits.values() or set(splits.values()) <= {"train", None}:
            splits = {}
        return [Chunk(dataset, file, facts={"split": splits.get(file)}) for file in files]

    def align(self, others: Sequence[Source]) -> Self:
        """Where one part splits a table by entity, all do. A cut by time would train on its test cases."""
        twins = [other for other in others if isinstance(other, Table) and other.path == self.path]
        cases = [other for other in twins if other.names_cases or other.split_by == "entity"]
        if not cases or self.split_by:
            return self
        entity = self.entity or next((other.entity for other in cases if other.entity), None)
        return self.model_copy(update={"split_by": "entity", "entity": entity})

    def scan(self, whole: Chunk) -> list[Chunk]:
        reader, cases = self._parse(whole)
        columns = reader.columns
        has_cases = bool(self.names_cases or columns.label or columns.question)
        by_entity = self.split_by == "entity" or (self.split_by is None and has_cases)
        facts: dict[str, Any] = {
            "classes": sorted({label for case in cases for label in self._labels(whole, case)}),
            "entity": ([columns.entity] if columns.entity else columns.ids) if by_entity else None,
        }
        if reader.times and not by_entity and not whole.facts["split"]:
            facts["times"] = summarise_times(reader.times, self.split)
        size = self.file_of(whole).stat().st_size
        return [replace(whole, size=size, facts=whole.facts | facts, dropped=dict(reader.sheet.dropped))]

    def settle(self, chunks: list[Chunk]) -> list[Chunk]:
        cutoffs = common_cutoffs([chunk.facts["times"] for chunk in chunks if "times" in chunk.facts])
        settled = []
        for chunk in settle_classes(chunks):
            facts = dict(chunk.facts)
            if times := facts.pop("times", None):
                facts["cutoffs"] = cutoffs[times["dated"]]
            settled.append(replace(chunk, facts=facts))
        return settled

    def split_rule(self, chunk: Chunk) -> str:
        if chunk.facts["split"]:
            return "by the file's name"
        if (entity := chunk.facts["entity"]) is not None:
            return f"by {' and '.join(entity) or 'case'}, {self.split}"
        return f"by time, {self.split}, over {self.location.name}"

    def read(self, chunk: Chunk) -> Iterator[Record]:
        facts, classes = chunk.facts, tuple(chunk.facts["classes"])
        stem = split_name(chunk.file or "")[0]
        own_name = split_name(self.file_of(chunk).name)[0]
        for case in self._parse(chunk)[1]:
            record = replace(
                case.record,
                id="/".join(filter(None, [chunk.dataset, stem, case.record.id])),
                dataset=chunk.dataset,
                entities=(f"{chunk.dataset}:{case.entity or stem or own_name}",),
                labels=self._labels(chunk, case),
                classes=classes,
            )
            if stem and facts["entity"] is None:  # a case's file name may state its label
                record.item = record.item or own_name
            if facts["split"]:
                record.split, record.cuts = facts["split"], None
            elif record.split or record.cuts:
                pass
            elif facts["entity"] is not None:
                record.split = self.split.of_entity(case.entity or own_name)
            elif case.ticks is None:
                record.cuts = self.split.cuts(record.length)
            else:
                validation, test = np.searchsorted(case.ticks, facts["cutoffs"]).tolist()
                record.cuts = (validation, test)
            yield record

    def _labels(self, chunk: Chunk, case: Case) -> tuple[str, ...]:
        folder = PurePosixPath(chunk.file or "").parent.name
        if self.layout == "files" and not case.record.labels and folder and folder.lower() not in SPLIT_WORDS:
            return (folder,)
        return case.record.labels

    def _parse(self, chunk: Chunk) -> tuple[Reader, list[Case]]:
        file = self.file_of(chunk)
        key = f"{file} {file.fs.ukey(file.path)} {self.model_dump_json()}"
        if key not in _last_parsed:
            _last_parsed.clear()
            reader = Reader(read_sheet(file, self), self)
            _last_parsed[key] = reader, reader.cases()
        return _last_parsed[key]


def _split_in_name(file: str) -> Split | None:
    """`test.csv`, `sales_test.csv` or `test/store_1.csv`."""
    *folders, stem = split_name(file)[0].lower().split("/")
    words = re.split(r"[-_. ]", stem)
    return next((SPLIT_WORDS[word] for word in [*folders, words[-1], words[0]] if word in SPLIT_WORDS), None)
