"""Reads an event log: a small table with a row for each incident, release or other thing that happened."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from pydantic import Field
from upath import UPath

from tsllm.schemas.errors import UserError, listing
from tsllm.schemas.options import Names, Options
from tsllm.sources.table.cells import MISSING, kind_of
from tsllm.sources.table.files import concatenate, read_blocks
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions, find_columns
from tsllm.sources.table.sheet import Mask, Sheet, sheet_from_frame
from tsllm.sources.table.spec import TimeAxis
from tsllm.sources.table.time_formats import infer_format
from tsllm.sources.table.times import DAY, SECOND, AmbiguousDates, Ticks, Times, read_written_times

MAX_LOG_ROWS = 100_000
MAX_DESCRIPTION = 2000  # characters

_WHEN = r"( (at|on|time|date|datetime|timestamp|ts))*"
# For each role, the names of its column, best first. They are compared in lower case, and without a part in brackets.
_COLUMN_NAMES = {
    "end": (rf"(\w+ )?(end|ended|stop|finish|finished|resolved|closed|until|to|ende){_WHEN}",),
    "start": (
        rf"(\w+ )?(start|started|begin|began|beginn|from|since){_WHEN}",
        rf"(opened|created|detected){_WHEN}",
        r"(event )?(time|timestamp|datetime|date time|when)",
        "date|day",
    ),
    "duration": (r"duration( \w+)?",),
    "description": (
        r"(\w+ )?(description|desc)",
        "what happened|summary|title|message|text|details?|notes?|comments?",
        "event|incident",
    ),
    "series": (r"(series|item|entity|host|hostname|server|machine|device)( (id|name))?",),
    "channel": (r"(affected )?(channel|metric|column|signal|variable)s?( name)?",),
}
_ONGOING = ("ongoing", "open", "still open", "unresolved", "active", "now", "present")
_DURATION_UNITS = {"s": "s|secs?|seconds?", "min": "m|mins?|minutes?", "h": "h|hrs?|hours?", "D": "d|days?"}


class LogOptions(Options):
    """How to read an event log. What is left unset is inferred from the file."""

    start: str | None = Field(None, description="The column that says when each event began.")
    end: str | None = Field(None, description="The column that says when it ended.")
    duration: str | None = Field(None, description="The column that says how long it lasted, if none gives the end.")
    description: str | None = Field(None, description="The column that says what happened.")
    series: str | None = Field(None, description="The column that names the series: an id, or a file's name.")
    channel: str | None = Field(None, description="The column that names the affected columns of the table.")
    ignore: Names = Field((), description="Columns that must be given no role.")
    skip_unknown: bool = Field(False, description="Leave out events of series or channels that the table lacks.")
    timezone: str | None = Field(None, description="The zone of the log's clock, if it is not the table's.")
    day_first: bool | None = Field(None, description="Whether 01/02/2024 is the first of February.")
    time_format: str | None = Field(None, description="A strftime format, or `unix` or `spreadsheet`.")
    sheet: str | None = Field(None, description="The sheet of a workbook.")
    encoding: str | None = Field(None, description="The encoding of a text file that is not UTF-8.")
    separator: str | None = Field(None, description="The character between the cells.")
    header_row: int | None = Field(None, ge=0, description="The row that names the columns, from 1; 0 for none.")
    skip_rows: int | list[str] | None = Field(None, description="Rows to leave out, as for a table.")

    @property
    def reading(self) -> TableOptions:
        shared = {"timezone", "day_first", "time_format", "sheet", "encoding", "separator", "header_row", "skip_rows"}
        return TableOptions.parse(self.model_dump(include=shared, exclude_none=True), "event_options")


class Entry(NamedTuple):
    """A row of the log. Its times are microseconds since 1970, and its end is part of it."""

    row: int
    start: int
    end: int | None  # None where the cell is empty
    description: str
    series: str | None
    channel: str | None
    is_ongoing: bool


class Log(NamedTuple):
    """The entries of an event log, and whether their times are in UTC."""

    entries: list[Entry]
    utc: bool  # the times are in UTC, and not on a local clock


def read_log(file: UPath, options: LogOptions, id_columns: Sequence[str], period: tuple[int, int]) -> Log:
    """Reads an event log.

    `id_columns` and `period` are the table's. Its first and last time can settle the order of day and month.
    """
    sheet = _small_sheet(file, options)
    columns = _columns(sheet, options, id_columns)
    texts = {role: _texts(sheet, column) for role, column in columns.items()}
    texts["description"] = sheet.strings(columns["description"]).to_list()  # no word there means "missing"
    for index, text in enumerate(texts["description"]):
        if text is None:
            raise sheet.fault(columns["description"], index, "is no description. Say what happened.")
        if len(text) > MAX_DESCRIPTION:
            raise sheet.fault(columns["description"], index, f"is longer than {MAX_DESCRIPTION:,} characters.")
    count = len(sheet.rows)
    absent: list[str | None] = [None] * count
    ongoing = [(text or "").lower() in _ONGOING for text in texts.get("end", absent)]
    end_texts = [None if is_on else text for text, is_on in zip(texts.get("end", absent), ongoing, strict=True)]
    start_texts = _with_dates(texts["start"], texts.get("date", absent))
    if None in start_texts:
        raise sheet.fault(columns["start"], start_texts.index(None), "is no time. Every event needs a start.")

    times = _start_and_end(sheet, columns, start_texts, end_texts, options, period)
    starts, ends, has_end = times.ticks[:count], times.ticks[count:], times.known[count:]
    if "duration" in columns and "end" not in columns:
        lengths, has_end = _durations(sheet, columns["duration"], texts["duration"])
        ends = starts + lengths
    if (backwards := has_end & (ends < starts)).any():
        raise sheet.fault(columns.get("end") or columns["duration"], backwards.argmax(), "ends before it starts.")
    if not has_end.any() and not any(ongoing):  # a log of moments, such as releases
        ends, has_end = starts, ~has_end
    rows = zip(
        sheet.rows.tolist(),
        starts.tolist(),
        [int(end) if is_known else None for end, is_known in zip(ends, has_end, strict=True)],
        [" ".join(str(text).split()) for text in texts["description"]],
        texts.get("series", absent),
        texts.get("channel", absent),
        ongoing,
        strict=True,
    )
    return Log([Entry(*row) for row in rows], times.utc)


def _small_sheet(file: UPath, options: LogOptions) -> Sheet:
    blocks: list[Sheet] = []
    rows = 0
    try:
        for block in read_blocks(file, options.reading):
            blocks.append(block)
            if (rows := rows + len(block.rows)) > MAX_LOG_ROWS:
                break
    except UserError as error:
        names_option = "`" in str(error)
        raise UserError(f"{error}{' Options of the log go under `event_options`.' * names_option}") from error
    if rows > MAX_LOG_ROWS:
        raise UserError(f"an event log has at most {MAX_LOG_ROWS:,} rows. Keep those that the table covers.")
    return concatenate(blocks)


def _plain(name: str) -> str:
    """`Start Time (UTC)`, `start_time` and `startTime` all give `start time`."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub(r"[(\[].*", "", name))
    return " ".join(re.findall(r"[^\W_]+", name.lower())).removesuffix(" utc")


def _columns(sheet: Sheet, options: LogOptions, id_columns: Sequence[str]) -> dict[str, str]:
    """The column of each role that has one."""
    names = sheet.frame.columns
    given = {role: name for role in _COLUMN_NAMES if (name := getattr(options, role))}
    found = {role: find_columns(f"event_options.{role}", [name], names)[0] for role, name in given.items()}
    ignored = find_columns("event_options.ignore", options.ignore, names)
    ids = [re.escape(_plain(name)) for name in id_columns if not re.fullmatch(_COLUMN_NAMES["channel"][0], name)]
    for role, patterns in (
        _COLUMN_NAMES | {"series": (*ids, *_COLUMN_NAMES["series"]), "date": ("date|day",)}
    ).items():
        free = [name for name in names if name not in (*found.values(), *ignored)]
        for pattern in () if role in found else patterns:
            matches = [name for name in free if re.fullmatch(pattern, _plain(name))]
            if len(matches) > 1:
                raise UserError(f"{listing(map(repr, matches))} could each be the {role}. {_name_it(role)}")
            if matches:
                found[role] = matches[0]
                break
    for role in ("start", "description"):
        if role not in found:
            raise UserError(f"none of its columns ({listing(names, 12)}) is named like the {role}. {_name_it(role)}")
    # A missed end would make the rest of each event count as a quiet time.
    others = [name for name in names if name not in (*found.values(), *ignored)]
    for name in () if found.keys() & {"end", "duration"} else others:
        if any(kind_of(text) in ("date", "clock") for text in _texts(sheet, name) if text):
            raise UserError(f"the column {name!r} holds times too. Name it as `end` or `ignore` in `event_options`.")
    return found


def _name_it(role: str) -> str:
    return f"Name the column with `event_options: {{{role}: NAME}}`."


def _texts(sheet: Sheet, column: str) -> list[str | None]:
    cells = sheet.frame[column]
    texts = cells.dt.to_string("iso") if cells.dtype.is_temporal() else sheet.strings(column)
    return [None if text is None or text.lower() in MISSING else text for text in texts]


def _is_clock(text: str | None) -> bool:
    return text is not None and kind_of(text) == "clock"


def _with_dates(texts: Sequence[str | None], dated: Sequence[str | None]) -> list[str | None]:
    """A time of day alone takes the date of the cell beside it."""
    dates = [text and re.sub(r"[T ,]+\d\d?:\d\d.*", "", text) for text in dated]
    return [f"{date} {text}" if date and _is_clock(text) else text for text, date in zip(texts, dates, strict=True)]


def _start_and_end(
    sheet: Sheet,
    columns: dict[str, str],
    starts: list[str | None],
    ends: list[str | None],
    options: LogOptions,
    period: tuple[int, int],
) -> Times:
    """All starts and then all ends. They are read as one column, so that one spelling must fit both."""
    texts, count = starts + _with_dates(ends, starts), len(starts)
    name = " or ".join(filter(None, [columns["start"], columns.get("end")]))
    both = sheet_from_frame(pl.DataFrame({name: pl.Series(texts, dtype=pl.String)}), [*sheet.rows, *sheet.rows])
    known = np.array([text is not None for text in texts])
    try:
        written = _read_times(both, options.reading)
    except AmbiguousDates as error:
        readings = [_read_times(both, options.reading.model_copy(update={"day_first": own})) for own in (True, False)]
        fitting = [one for one in readings if period[0] - DAY <= one.ticks.min() <= one.ticks.max() <= period[1] + DAY]
        if len(fitting) != 1:
            raise _with_remedy(error, "Set `day_first` in `event_options` to true or false.") from error
        written = fitting[0]
    except UserError as error:
        remedy = "Write all times like 2024-03-05 19:13, or set `time_format` in `event_options`."
        raise _with_remedy(error, remedy) from error
    ticks, offsets = np.zeros((2, len(texts)), np.int64)
    ticks[known] = written.ticks
    offsets[known] = 0 if written.offsets is None else written.offsets

    first, last = ticks[:count], ticks[count:]
    last += DAY * (np.array(list(map(_is_clock, ends))) & (last < first))  # from 23:50 to 00:10
    # A day without a time of day lasts until its end. A workbook writes such days with 00:00:00.
    lacks_clock = np.array([text is not None and ":" not in text and kind_of(text) == "date" for text in texts])
    is_day = (ticks % DAY == 0) & (lacks_clock | (not (ticks % DAY).any()))
    if not known[count:].any() and is_day[:count].all():
        last[:], known[count:], is_day[count:], offsets[count:] = first, True, True, offsets[:count]
    last += (DAY - 1000) * is_day[count:]

    is_named_utc = re.search(r"(?i)(?<![a-z])(utc|gmt)\W*$", columns["start"])
    if written.offsets is not None or (is_named_utc and not options.timezone):
        return Times(ticks - offsets, known, utc=True)
    if options.timezone:
        zone = ZoneInfo(options.timezone)
        return Times(np.array([converted(tick, zone) for tick in ticks.tolist()]), known, utc=True)
    return Times(ticks, known)


def _with_remedy(error: UserError, remedy: str) -> UserError:
    """The table reader's own remedies name options that a log does not have."""
    problem = re.split(r"(?<=\.) (?:Set|Check|`time_format`) ", str(error))[0]
    return UserError(f"{problem} {remedy}")


def _read_times(sheet: Sheet, options: TableOptions) -> Times:
    numbers, column = NumberReader(sheet, None, None), sheet.frame.columns[0]
    time = infer_format(sheet, numbers, TimeAxis([column]), options)
    if time.format == "counter" and 10_000 <= np.nanmin(days := numbers.read(column)) <= np.nanmax(days) <= 80_000:
        time = replace(time, format="spreadsheet")
    if not (time.dated and time.has_year):
        raise sheet.fault(column, 0, "is no date with a year.")
    times = read_written_times(sheet, numbers, time)
    if not times.known.all():
        raise sheet.fault(column, times.known.argmin(), "is not a time.")
    return times


def converted(tick: int, zone: tzinfo, *, to_local: bool = False) -> int:
    """From a zone's clock to UTC, or back. A time in the hour that is repeated counts as the first of the two."""
    time = as_datetime(tick)
    offset = (time.replace(tzinfo=UTC).astimezone(zone) if to_local else time.replace(tzinfo=zone)).utcoffset()
    return tick + (1 if to_local else -1) * round((offset or timedelta()).total_seconds()) * SECOND


def as_datetime(tick: int) -> datetime:
    return datetime(1970, 1, 1) + timedelta(microseconds=tick)


def _durations(sheet: Sheet, column: str, texts: Sequence[str | None]) -> tuple[Ticks, Mask]:
    """From `1h 30min`, `01:30:00`, or a number whose unit the column's name gives."""
    import pandas as pd

    words = re.findall("[a-z]+", f"{column} {sheet.units.get(column, '')}".lower())
    unit = next((own for own, pattern in _DURATION_UNITS.items() for w in words if re.fullmatch(pattern, w)), None)
    lengths = np.zeros(len(texts), np.int64)
    for index, text in enumerate(texts):
        if text is None:
            continue
        is_bare = bool(re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", text))
        try:
            if (is_bare and not unit) or not (is_bare or re.search("[a-z:]", text.lower())):
                raise ValueError(text)
            lengths[index] = pd.Timedelta(f"{text} {unit}" if is_bare else text.lower()).value // 1000
        except (ValueError, OverflowError) as error:
            raise sheet.fault(column, index, "is no duration. Write it like 90 min or 01:30:00.") from error
    return lengths, np.array([text is not None for text in texts])
