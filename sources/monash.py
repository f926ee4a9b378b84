"""The Monash forecasting archive: `.tsf` files."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources.base import About, Chunk, FileSource, Selection, refuse_duplicates
from tsllm.sources.lines import Line, content_lines, cut_into_chunks, parse_numbers, read_header, rows_of
from tsllm.sources.splits import OfficialSplit, SplitRule, cuts_before_end

_IMPUTED = "_without_missing_values"
_NAME_ENDING = re.compile(r"(_dataset)?(_with(out)?_missing_values)?$")


class Monash(FileSource, Selection):
    """Reads the `.tsf` files of the Monash forecasting archive. Each series is a record.

    A file's dataset is its name without `_dataset` and `_with_missing_values`. A `_without_missing_values` file holds
    imputed values, so it is read only if it is the dataset's only file.
    """

    about = About(
        "Monash forecasting archive (.tsf)",
        "CC BY 4.0",
        "Godahewa et al. (2021), Monash Time Series Forecasting Archive",
        "https://forecastingdata.org",
        terms="open",
    )

    def inputs(self) -> list[Chunk]:
        files = self.files(lambda name: name.lower().endswith(".tsf"), ".tsf file")
        datasets = {file: _NAME_ENDING.sub("", self.file(file).stem) for file in files}
        refuse_duplicates((dataset, self.file(file)) for file, dataset in datasets.items() if _IMPUTED not in file)
        chosen: dict[str, str] = {}
        for file in sorted(files, key=lambda name: _IMPUTED in name):  # measured values before imputed ones
            chosen.setdefault(datasets[file], file)
        return self.select([Chunk(dataset, file) for dataset, file in sorted(chosen.items())])

    def scan(self, whole: Chunk) -> list[Chunk]:
        names: Counter[str] = Counter()
        lengths: list[int] = []

        with self.file_of(whole).open("rb") as file:
            lines = content_lines(file)
            header = read_header(lines, ".tsf")
            facts = _header_facts(header)

            def inspect(line: Line) -> None:
                *attributes, values = _fields(line, facts["attributes"])
                names[b"".join(attributes[:1]).decode(errors="replace")] += 1
                lengths.append(values.count(b",") + 1)

            chunks = cut_into_chunks(whole, lines, inspect)
        if dict(header).get("equallength", "").lower() == "true" and lengths[-1] < min(lengths[:-1], default=0):
            raise UserError(
                f"the last series has {lengths[-1]} values, but the header promises equal lengths and the first has "
                f"{lengths[0]}. The file may be cut short."
            )
        facts["names_repeat"] = max(names.values()) > 1
        return [replace(chunk, facts=chunk.facts | facts) for chunk in chunks]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        facts = chunk.facts
        kinds, horizon = facts["attributes"], facts["horizon"]
        freq = Frequency.parse(facts["frequency"]) if facts["frequency"] else None
        unique = bool(kinds) and kinds[0] != "date" and not facts["names_repeat"]
        for row, line in rows_of(self.file_of(chunk), chunk):
            *cells, numbers = _fields(line, kinds)
            attributes = [(kind, cell.decode(errors="replace")) for kind, cell in zip(kinds, cells, strict=True)]
            words = [text for kind, text in attributes if kind != "date"]
            dates = [text for kind, text in attributes if kind == "date"]
            name = words[0] if words else "value"
            values = parse_numbers(numbers.split(b","), line)
            yield Record(
                f"{chunk.dataset}/{name}" if unique else f"{chunk.dataset}/{name}#{row}",
                chunk.dataset,
                [Channel(name, values)],
                cuts=cuts_before_end(len(values), 2 * horizon, horizon) if horizon else self.split.cuts(len(values)),
                start=_parse_date(dates[0], line) if dates else None,
                freq=freq,
                item=", ".join(words[1:]) or None,
            )

    def split_rule(self, chunk: Chunk) -> SplitRule:
        return OfficialSplit() if chunk.facts["horizon"] else super().split_rule(chunk)


def _header_facts(header: list[tuple[str, str]]) -> dict[str, Any]:
    tags = dict(header)
    horizon = tags.get("horizon", "0")
    if not re.fullmatch(r"[0-9]{1,9}", horizon):
        raise UserError(f"@horizon is {excerpt(horizon)}, not a whole number.")
    kinds = ["".join(value.split()[-1:]).lower() for tag, value in header if tag == "attribute"]
    return {"attributes": kinds, "horizon": int(horizon), "frequency": tags.get("frequency")}


def _fields(line: Line, attributes: list[str]) -> list[bytes]:
    fields = line.text.split(b":")
    if len(fields) != len(attributes) + 1:
        raise UserError(
            f"line {line.number} has {len(fields)} fields between colons, but the header declares "
            f"{len(attributes) + 1}. The file is cut short, or is not .tsf."
        )
    return fields


def _parse_date(text: str, line: Line) -> datetime:
    try:
        return datetime.fromisoformat(text[:10] + text[10:].replace("-", ":"))
    except ValueError:
        raise UserError(f"line {line.number}: {excerpt(text)} is not a date like 2020-01-31 00-00-00.") from None
