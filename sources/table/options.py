"""What a recipe can say about a table."""

import re
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import ConfigDict, Field, NonNegativeInt, field_validator, model_validator

from tsllm.schemas.errors import UserError, suggest
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.options import Names, Options
from tsllm.sources.table.dates import format_pattern

Layout = Literal["columns", "rows", "files", "calendar"]
TIME_PARTS = (
    *("date", "year", "quarter", "month", "week", "epi_week", "day", "day_of_year"),
    *("clock", "period", "hour", "interval", "minute", "second", "millisecond"),
)
NUMBER_FORMATS = ("unix", "spreadsheet", "decimal_year", "julian", "counter")
SEPARATOR_NAMES = {"tab": "\t", "space": " "}


class ReadingOptions(Options):
    """The options that settle how an ambiguous file is read."""

    model_config = ConfigDict(defer_build=True)  # most subclasses are never validated in a process that reads a table

    day_first: bool | None = Field(default=None, description="Whether 01/02/2024 is 1 February.")
    repeats: Literal["mean", "sum", "first", "last"] | None = Field(
        default=None, description="How to merge rows that have the same time."
    )

    sheet: str | None = Field(default=None, description="The sheet of a workbook.")
    encoding: str | None = Field(default=None, description="The text's encoding, such as cp1251.")
    separator: str | None = Field(default=None, description="One character, `tab` or `space`.")
    missing: dict[str, Names] | Names | None = Field(default=None, description="Further marks of a gap.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str | None) -> str | None:
        try:
            "".encode(encoding or "utf-8")
        except LookupError as error:
            raise ValueError(f"{encoding!r} is not a text encoding. Write it like cp1251 or shift_jis.") from error
        return encoding

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = separator and (SEPARATOR_NAMES | {"\\t": "\t"}).get(separator, separator)
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"should be one character, such as ';', or tab or space, not {separator!r}.")
        return separator


class TableOptions(ReadingOptions):
    """Everything that the reader can be told. What is left unset is inferred from the file."""

    header_row: tuple[NonNegativeInt, ...] | None = Field(
        default=None, description="The rows of names, from 1; 0 for none."
    )
    skip_rows: tuple[str, ...] = Field(
        default=(), description="A number of top rows, or a list such as [2, 5-7, 900-]."
    )
    columns: Names = Field(default=(), description="Names for the columns of a text file or sheet, from the left.")
    only_rows: dict[str, Names] = Field(
        default_factory=dict, description="Keep only rows with these cells, as in {type: [hourly]}."
    )
    bad_rows: Literal["skip", "pad"] | None = Field(
        default=None, description="Skip rows with a wrong number of cells or no readable time, or pad short rows."
    )
    blank_rows: Literal["gaps", "skip"] | None = Field(
        default=None, description="What empty rows are in a table without times."
    )
    join: bool | None = Field(default=None, description="Whether a folder's files continue one table.")

    name: str | None = Field(default=None, description="The dataset's name in prompts.")
    units: str | dict[str, str] = Field(default_factory=dict, description="One unit, or a unit for each column.")
    layout: Layout | None = Field(default=None, description="What the rows and columns stand for.")
    split_by: Literal["time", "entity"] | None = Field(
        default=None, description="Whether to split by time or by whole cases."
    )

    time: dict[str, str] | Names | None = Field(default=None, description="The time's columns or parts; [] for none.")
    time_format: str | None = Field(default=None, description="A strftime format, or the kind of number.")
    year_offset: int | None = Field(
        default=None, ge=-11, le=11, description="Months from January to a fiscal year's start, such as 3 or -3."
    )
    id: Names | None = Field(default=None, description="The columns that tell series apart.")
    entity: str | None = Field(default=None, description="The column that says whom a case is about.")
    values: Names = Field(default=(), description="The columns to learn and forecast.")
    ignore: Names = Field(default=(), description="Columns to leave out.")
    covariates: Names = Field(default=(), description="Columns that are known ahead.")
    past_covariates: Names = Field(default=(), description="Columns that are known only up to the forecast origin.")
    static: Names = Field(default=(), description="Columns that describe a whole series.")
    categorical: Names = Field(default=(), description="Covariates whose cells are names.")
    label: str | None = Field(default=None, description="The column with each case's class.")
    anomalies: str | None = Field(default=None, description="The column that flags anomalous steps.")
    text: str | None = Field(default=None, description="The column with a text for each time.")
    question: str | None = Field(default=None, description="The column with a question on each case.")
    answer: str | None = Field(default=None, description="The column with that question's answer.")
    split_column: str | None = Field(default=None, description="The column of train, validation and test.")

    freq: str | None = Field(default=None, description="The step, such as 15min, h, D, B, W, SM, M, Q or Y.")
    timezone: str | None = Field(default=None, description="The clock's zone, such as Europe/Berlin.")
    start: str | None = Field(default=None, description="The earliest time, to date rows by `freq` and no column.")
    newest_first: bool = Field(default=False, description="Whether rows without times go back in time.")

    @field_validator("start", mode="before")
    @classmethod
    def _iso_time(cls, start: Any) -> str | None:
        if start is not None and not re.fullmatch(r"\d{4}(-\d\d){0,2}([T ][\d:.]+)?", str(start)):
            raise ValueError("write it like 2024-01-31 or 2024-01-31 09:30, and give a zone under `timezone`.")
        return None if start is None else str(np.datetime64(str(start)))

    @field_validator("header_row", mode="before")
    @classmethod
    def _one_or_several(cls, rows: Any) -> Any:
        return [rows] if isinstance(rows, str | int) else rows

    @field_validator("skip_rows", mode="before")
    @classmethod
    def _ranges_of_rows(cls, rows: Any) -> Any:
        if str(rows).isdecimal():
            return [f"1-{rows}"] if int(rows) else []
        rows = rows if isinstance(rows, list | tuple) else [rows]
        if not all(re.fullmatch(r"[0-9]{1,12}(-[0-9]{0,12})?", str(row)) for row in rows):
            raise ValueError("give the number of rows at the top, or a list of rows such as [2, 5-7, 900-].")
        return rows

    @field_validator("time")
    @classmethod
    def _known_parts(cls, time: Mapping[str, str] | Sequence[str] | None) -> Any:
        for part in time if isinstance(time, Mapping) else ():
            if part not in TIME_PARTS:
                raise ValueError(f"{part!r} is no part of a time. {suggest(part, TIME_PARTS)}")
        return time

    @field_validator("time_format")
    @classmethod
    def _known_directives(cls, time_format: str | None) -> str | None:
        if time_format is not None and time_format not in NUMBER_FORMATS:
            format_pattern(time_format)
        return time_format

    @field_validator("freq")
    @classmethod
    def _known_frequency(cls, freq: str | None) -> str | None:
        try:
            if freq is not None and stated_frequency(freq).advance(datetime(1970, 1, 1), 1) is None:
                raise ValueError(f"{freq!r} is too long a step.")
        except UserError as error:
            raise ValueError(str(error)) from error
        return freq

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        try:
            return zone and ZoneInfo(zone).key
        except (KeyError, ValueError, OSError) as error:
            raise ValueError(f"{zone!r} is not a time zone. Write it like Europe/Berlin.") from error

    @model_validator(mode="after")
    def _fit_together(self) -> Self:
        parts = set(self.time) if isinstance(self.time, dict) and self.layout != "calendar" else set()
        if parts and not parts & {"date", "year", "month", "day", "day_of_year"}:
            raise ValueError("time: name a part of the date too, such as date, year or day.")
        if self.start and (self.time or not self.freq):
            raise ValueError("`start` needs `freq`, and takes the place of the columns under `time`.")
        if self.split_by == "time" and (self.label or self.question or self.layout == "files"):
            raise ValueError("cases with labels or questions are split whole, so `split_by: time` does not apply.")
        return self

    @property
    def frequency(self) -> Frequency | None:
        return Frequency.parse(self.freq) if self.freq else None

    @property
    def names_cases(self) -> bool:
        return bool(self.label or self.question or self.entity or self.layout == "files")

    @property
    def skipped(self) -> list[range]:
        """The rows that `skip_rows` names, counted from 1."""
        ends = (text.partition("-") for text in self.skip_rows)
        return [range(int(a), int(b or a) + 1 if b or not dash else sys.maxsize) for a, dash, b in ends]


def stated_frequency(text: str) -> Frequency:
    """Parses a frequency that an option or a cell gives, which must be enough to date each step."""
    if (freq := Frequency.parse(text)).unit == "C":
        raise UserError("C does not say which days are working days. Leave `freq` out, or use D.")
    return freq


def wildcard(pattern: str) -> re.Pattern[str]:
    """Only `*` is special, since brackets are common in column names."""
    return re.compile("(.*)".join(map(re.escape, " ".join(pattern.split()).split("*"))), re.IGNORECASE)


def find_columns(option: str, patterns: Sequence[str], columns: Sequence[str]) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        hits = [pattern] if pattern in columns else list(filter(wildcard(pattern).fullmatch, columns))
        if not hits:
            raise UserError(f"{option}: there is no column {pattern!r}. {suggest(pattern, columns)}")
        found += hits
    return list(dict.fromkeys(found))


def as_yaml(value: object) -> str:
    """An option's value as it is typed in a recipe, or after `-o KEY=`."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{as_yaml(key)}: {as_yaml(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_yaml, value))}]"
    if not isinstance(value, str):
        return str(value).lower()
    is_word = re.fullmatch(r"(?!(?i:true|false|null)$)[^\W\d_][\w ./()-]*", value)
    is_number = re.fullmatch(r"(0|-?[1-9][0-9]*)(\.[0-9]*[1-9]|-[0-9]*)?", value)
    return value if is_word or is_number else "'" + value.replace("'", "''") + "'"
