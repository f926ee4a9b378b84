"""Decides what each column of a sheet is for: from the options, or else from its name and content."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError, listing, suggest
from tsllm.schemas.record import Role
from tsllm.sources.split_names import SPLIT_WORDS, has_both_sides
from tsllm.sources.table.dates import CLOCK, MONTH_NAME, looks_like_date
from tsllm.sources.table.id_columns import CALENDAR_NAME, ID_SUFFIX, find_id_columns
from tsllm.sources.table.numbers import NumberReader, holds_lists
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.time_columns import find_time_columns, holds_dates
from tsllm.sources.table.unusual_times import check_months, holds_unix_times, unusual_times

FLAG_WORDS = {
    **dict.fromkeys(("0", "0.0", "false", "no", "normal", "ok"), False),
    **dict.fromkeys(("1", "1.0", "true", "yes", "anomaly", "anomalous", "abnormal", "attack", "fault"), True),
}
_USUAL_NAMES = {
    "label": ("label", "class"),
    "anomalies": ("anomaly", "is_anomaly", "is anomaly", "anomalous", "is_anomalous"),
    "text": ("text",),
    "question": ("question",),
    "answer": ("answer",),
}
_PERSON = r"(?i)(patient|subject|participant|person|user)"
_ENTITY_NAME = re.compile(rf"{_PERSON}([ _]?(id|name|code|nbr|no|number))?")
_CHANNEL_NAME = re.compile(
    r"(?i)(var|variable|parameter|tag|_field|metric|channel|sensor|signal|lead|axis|dim|dimension)([ _]?(id|name))?"
)
_CODE_NAME = re.compile(r"(?i)(^|[ _])code$")
_COUNTER_NAME = re.compile(r"(?i:index|row|rownames|#|record|instant)|No\.?|Nr\.?")  # NO is a gas
_START_NAME = re.compile(r"(?i)start([ _]?(date|time|timestamp))?")
_FIRST_STEP = re.compile(r"(?i)t[ _]?0|(time|step)[ _]?[01]")
_MARKED_YEAR = re.compile(r"(?:X|Y|FY ?)?((?:1[7-9]|20|21)[0-9]{2})(?: \[YR\1\])?")  # by R, the FAO or the World Bank
_PART_OF_A_TIME = re.compile(f"{MONTH_NAME}|{CLOCK}")
_SPLIT_WORD = f"(?i)^({'|'.join(SPLIT_WORDS)})$"
_LEAST_STEPS = 4
_SURELY_STEPS = 12


class NoNumbers(UserError):
    """A table of several columns, none of which could be a series."""


@dataclass
class Columns:
    by_rows: bool = False  # each row holds a whole series
    time: list[str] = field(default_factory=list)  # by rows: when each series starts
    ids: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    covariates: list[str] = field(default_factory=list)
    past_covariates: list[str] = field(default_factory=list)
    static: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)  # covariates whose numbers are only names
    steps: dict[str, list[str]] = field(default_factory=dict)  # by rows: each channel's columns
    freq: str | None = None  # by rows
    entity: str | None = None
    label: str | None = None
    anomalies: str | None = None
    text: str | None = None
    question: str | None = None
    answer: str | None = None
    split: str | None = None
    units: dict[str, str] = field(default_factory=dict)  # from the options
    unused: list[str] = field(default_factory=list)  # and not ignored on purpose

    @property
    def channels(self) -> dict[str, Role]:
        """Targets first."""
        roles: dict[str, Role] = dict.fromkeys(self.values, "target")
        roles |= dict.fromkeys(self.past_covariates, "past_covariate")
        return roles | dict.fromkeys(self.covariates, "future_covariate")

    @property
    def used(self) -> list[str]:
        singles = [self.freq, self.entity, self.split, *(getattr(self, key) for key in _USUAL_NAMES)]
        return list(dict.fromkeys([*self.time, *self.ids, *self.channels, *self.static, *filter(None, singles)]))

    @property
    def has_cases(self) -> bool:
        return bool(self.label or self.question)

    @property
    def entity_noun(self) -> str | None:
        """The same for `Patient` and `patient_id`, so that tables can be about the same people."""
        if self.entity is None:
            return None
        name = self.entity.lower()
        return person[1] if (person := _ENTITY_NAME.fullmatch(name)) else re.sub(r"(?<=.)[ _]?id$", "", name)

    @property
    def case_ids(self) -> list[str]:
        """The channels of one case belong on the same side of a split."""
        return [column for column in self.ids if not _CHANNEL_NAME.fullmatch(column)] or self.ids


def wildcard(pattern: str) -> re.Pattern[str]:
    """Only `*` is special, since brackets are common in column names."""
    return re.compile("(.*)".join(map(re.escape, " ".join(pattern.split()).split("*"))), re.IGNORECASE)


def find_columns(key: str, patterns: Sequence[str], columns: Sequence[str]) -> list[str]:
    found: list[str] = []
    for pattern in patterns:
        hits = [pattern] if pattern in columns else list(filter(wildcard(pattern).fullmatch, columns))
        if not hits:
            raise UserError(f"{key}: there is no column {pattern!r}. {suggest(pattern, columns)}")
        found += hits
    return list(dict.fromkeys(found))


def time_in(column: str) -> str | None:
    """The date or the year that a column is named after."""
    if year := _MARKED_YEAR.fullmatch(column):
        return year[1]
    return column if looks_like_date(column) else None


def assign_columns(sheet: Sheet, numbers: NumberReader, options: TableOptions) -> Columns:
    names = sheet.frame.columns
    ignored = find_columns("ignore", options.ignore, names)
    indexes = [column for column in names if column not in ignored and _is_row_counter(sheet, numbers, column)]
    ignored += indexes
    roles = _named_columns(sheet, options, ignored)

    def free(*also: str) -> list[str]:
        taken = {*roles.used, *ignored} - {roles.entity, *also}  # a patient's number is also an id
        return [column for column in names if column not in taken]

    undecided = [column for column in indexes if column not in roles.used] + free()
    lists = [column for column in roles.values or free() if holds_lists(sheet.frame[column])]
    if options.time is None and not lists and options.layout != "rows":
        roles.time = find_time_columns(sheet, numbers, free())
    if options.id is None:
        roles.ids = find_id_columns(sheet, numbers, free(*roles.static), roles.time)
    if not roles.values:
        roles.values = [c for c in free() if numbers.is_numeric(c) and not _is_code(sheet, numbers, c, roles)]
    roles.by_rows = bool(lists) or _runs_along_rows(sheet, roles, options)
    if roles.by_rows:
        roles.steps = {column: [column] for column in lists} or _steps_of_rows(roles, guessed=not options.values)
        roles.values = [column for columns in roles.steps.values() for column in columns]
        _describe_rows(sheet, numbers, roles, free(), options)
    else:
        if options.id is None and not roles.time and _row_each(sheet, roles.ids) and len(sheet.rows) > 1:
            roles.ids = []  # they name the rows of one series
        if options.time is None and sheet.distinct(*roles.time) == 1:  # none, or the date of the export
            for column in unusual_times(sheet, numbers, undecided):
                if set(roles.values) - {column} and _varies(sheet, column, [c for c in roles.ids if c != column]):
                    return assign_columns(sheet, numbers, options.model_copy(update={"time": (column,)}))
            if not (roles.time or roles.has_cases):
                check_months(sheet, free())
        if roles.label and not options.label and _varies(sheet, roles.label, roles.ids):
            roles.anomalies = roles.anomalies or (roles.label if _holds_flags(sheet, roles.label) else None)
            roles.label = None
    if not roles.values:
        error = NoNumbers if len(names) > 1 else UserError
        raise error(f"no column holds numbers. The columns are: {listing(map(repr, names))}.")
    people = [column for column in names if _ENTITY_NAME.fullmatch(column) and column not in roles.values]
    roles.entity = roles.entity or next((c for c in people if roles.by_rows or not _varies(sheet, c, roles.ids)), None)
    roles.unused = [column for column in free() if column != roles.entity]
    if isinstance(options.units, str):
        roles.units = dict.fromkeys(roles.values, options.units)
    else:
        roles.units = {c: unit for key, unit in options.units.items() for c in find_columns("units", [key], names)}
    return roles


def _named_columns(sheet: Sheet, options: TableOptions, ignored: Sequence[str]) -> Columns:
    """The columns that an option or a usual name gives a role."""
    names, roles = sheet.frame.columns, Columns()
    roles.time = find_columns("time", options.time or (), names)
    roles.ids = find_columns("id", options.id or (), names)
    roles.covariates = find_columns("covariates", options.covariates, names)
    roles.past_covariates = find_columns("past_covariates", options.past_covariates, names)
    roles.static = find_columns("static", options.static, names)
    roles.categorical = find_columns("categorical", options.categorical, names)
    if stray := [c for c in roles.categorical if c not in roles.channels and c not in roles.static]:
        raise UserError(f"categorical: {stray[0]!r} is no covariate. Name it under `covariates` or `static` too.")
    for key in ("entity", *_USUAL_NAMES):
        if wanted := getattr(options, key):
            setattr(roles, key, find_columns(key, [wanted], names)[0])
    taken = set(roles.used)
    values = find_columns("values", options.values, names)
    roles.values = [c for c in values if c not in taken and (c not in ignored or c in options.values)]
    if values and not roles.values:
        raise UserError(f"values: {listing(map(repr, values))} is ignored, or has another role.")
    taken |= {*roles.values, *ignored}
    for column in names:
        if column in taken:
            continue
        for key, usual in _USUAL_NAMES.items():
            fits = column.lower() in usual and (key != "anomalies" or _holds_flags(sheet, column))
            if fits and not getattr(roles, key):
                setattr(roles, key, column)
    free = sorted(set(names) - {*taken, *roles.used}, key=lambda column: (column.lower() != "split", column))
    roles.split = next((column for column in free if _holds_splits(sheet, column)), None)
    if bool(roles.question) != bool(roles.answer):
        if options.question or options.answer:
            raise UserError("the options `question` and `answer` go together. Name both columns.")
        roles.question = roles.answer = None
    return roles


def _holds_splits(sheet: Sheet, column: str) -> bool:
    """Under another name than `split`, such as `set`, one word is not enough: a train is a vehicle too."""
    cells = sheet.frame[column]
    if cells.dtype != pl.String:
        return False
    words = cells.filter(cells.str.contains(_SPLIT_WORD))
    splits = {SPLIT_WORDS.get(word.lower()) for word in words.unique()}
    if column.lower() == "split":
        return bool(splits)
    test_may_follow = sheet.continues and splits == {"train"} and len(words) == len(cells)
    return (has_both_sides(splits) and len(words) >= 0.9 * cells.count()) or test_may_follow


def _holds_flags(sheet: Sheet, column: str) -> bool:
    """A column named `anomaly` may as well hold degrees above the usual temperature."""
    if holds_lists(sheet.frame[column]):
        return False
    return bool(sheet.strings(column).drop_nulls().str.to_lowercase().is_in(list(FLAG_WORDS)).all())


def _is_row_counter(sheet: Sheet, numbers: NumberReader, column: str) -> bool:
    """The index that pandas or a database writes. Without a header no column is taken for one."""
    unnamed = column in sheet.unnamed and len(sheet.unnamed) < sheet.frame.width
    if not (unnamed or _COUNTER_NAME.fullmatch(column)) or not numbers.is_whole(column):
        return False
    values = numbers.plain(column)
    if sheet.distinct(column) < len(sheet.frame):  # the index of joined tables starts again
        counts = np.diff(values) == 1
        return unnamed and 2 * counts.sum() > len(counts) and bool((counts | (values[1:] <= 1)).all())
    return unnamed or values.min() in (0, 1) or column == "RECORD"


def _is_code(sheet: Sheet, numbers: NumberReader, column: str, roles: Columns) -> bool:
    """An id, or the time or a part of it. A `patient number` may count patients."""
    if roles.time and column not in sheet.unnamed and holds_unix_times(sheet, numbers, column):
        return True
    named = ID_SUFFIX.search(column) or re.fullmatch(f"{_PERSON}(id)?", column) or _CODE_NAME.search(column)
    named = named or (CALENDAR_NAME.search(column) if roles.time else None)
    return column == roles.entity or (named is not None and numbers.is_whole(column))


def _row_each(sheet: Sheet, ids: Sequence[str]) -> bool:
    return bool(ids) and sheet.distinct(*ids) == len(sheet.rows)


def _varies(sheet: Sheet, column: str, ids: Sequence[str]) -> bool:
    """Within a series."""
    filled = Sheet(sheet.frame.filter(sheet.frame[column].is_not_null()), sheet.rows)
    return filled.distinct(*ids, column) > filled.distinct(*ids)


def _step_columns(numeric: Sequence[str]) -> dict[str, list[str]]:
    """Runs of columns such as t0, t1, t2 or 2024-01, 2024-02. Each run is a channel."""
    if len(dated := list(filter(looks_like_date, numeric))) >= _LEAST_STEPS:
        return {"value": dated}
    if parts := _parts_of_times(numeric):
        return {"value": parts}
    runs: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for column in numeric:
        if match := re.fullmatch(r"(t?)(-?[0-9]+(?:\.[0-9]+)?)", column) or re.fullmatch(
            r"(.*?)[ _.-]?([0-9]+)(?: \[YR[0-9]+\])?", column
        ):
            runs[match[1]].append((float(match[2]), column))
    found = {name: [column for _, column in sorted(run)] for name, run in runs.items() if len(run) >= _LEAST_STEPS}
    return {"value": next(iter(found.values()))} if len(found) == 1 else found


def _parts_of_times(columns: Sequence[str]) -> list[str]:
    """Such as Jan, Feb, ... or 00:00, 00:30, ..."""
    parts = list(filter(_PART_OF_A_TIME.fullmatch, columns))
    return parts if len(parts) >= _LEAST_STEPS else []


def _runs_along_rows(sheet: Sheet, roles: Columns, options: TableOptions) -> bool:
    if (
        not options.layout
        and (parts := _parts_of_times(roles.values))
        and (roles.time or not _row_each(sheet, roles.ids))
    ):
        raise UserError(
            f"the columns {listing(parts, 3)} are times within each row's year or day. Save the table with a row for "
            "each time, or set `layout` to columns (a channel for each column) or rows (a series for each row)."
        )
    if options.layout or roles.time or not roles.values:
        return options.layout == "rows"
    steps = max(_step_columns(roles.values).values(), key=len, default=[])
    row_each = _row_each(sheet, roles.ids)
    labels_vary = roles.label is not None and _varies(sheet, roles.label, [] if row_each else roles.ids)
    if steps and (time_in(steps[0]) or row_each or labels_vary):
        return True
    if steps and roles.has_cases and _FIRST_STEP.fullmatch(steps[0]):
        return True
    if steps and roles.has_cases and len(steps) < _SURELY_STEPS and steps[0].lower() == "t1" and roles.ids:
        raise UserError(
            f"the columns {listing(steps, 3)} may be steps in time or channels. Set `layout: rows` if each row is "
            "a series, or `layout: columns` if each column is one."
        )
    if steps and roles.has_cases and (len(steps) >= _SURELY_STEPS or not roles.ids):
        return len(steps) >= _SURELY_STEPS or roles.question is not None
    if labels_vary:
        raise UserError(
            f"the column {roles.label!r} changes from row to row. If each row is a case, set `layout: rows`; "
            "if a case takes several rows, name the column that tells cases apart with `id`; "
            "if it flags single steps, name it with `anomalies`."
        )
    return False


def _steps_of_rows(roles: Columns, guessed: bool) -> dict[str, list[str]]:
    """Without a run of numbered columns every column is a step, but for the label in another form."""
    runs = _step_columns(roles.values)
    if runs and (guessed or sum(map(len, runs.values())) == len(roles.values)):
        return runs
    if not (guessed and roles.label):
        return {"value": roles.values}
    restates = re.compile(rf"(?i)label|^class|^target$|^{re.escape(roles.label)}[ _-]")
    return {"value": [column for column in roles.values if not restates.search(column)]}


def _describe_rows(
    sheet: Sheet, numbers: NumberReader, roles: Columns, free: Sequence[str], options: TableOptions
) -> None:
    """Where a row is a series: its start, its frequency, and a further id if the first ones repeat."""
    frame = sheet.frame
    words = [c for c in free if frame[c].dtype == pl.String and not (numbers.is_numeric(c) or holds_dates(frame[c]))]
    roles.freq = next((column for column in words if column.lower() in ("freq", "frequency")), None)
    if options.time is None:
        roles.time = [column for column in free if _START_NAME.fullmatch(column) and holds_dates(frame[column])][:1]
    if options.id is None and not roles.has_cases and sheet.distinct(*roles.ids) < len(frame):
        roles.ids += [c for c in words if not frame[c].has_nulls() and _row_each(sheet, [*roles.ids, c])][:1]
