"""Infers a table's spec from its first block of rows: each column's role, from the options or its name and content."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError, listing
from tsllm.sources.split_names import SPLIT_WORDS, has_both_sides
from tsllm.sources.table.bookkeeping import (
    LEAST_EVIDENCE,
    is_code,
    is_index,
    is_measured,
    misnamed_series,
    without_bookkeeping,
)
from tsllm.sources.table.cases import FLAG_WORDS
from tsllm.sources.table.cells import holds_dates, kind_of, most_are
from tsllm.sources.table.checks import check
from tsllm.sources.table.dates import month_number, time_in
from tsllm.sources.table.infer_ids import find_ids, ids_of_rows, is_named_like_id
from tsllm.sources.table.infer_time import TimeFinder
from tsllm.sources.table.numbers import NumberReader, holds_lists, ignoring
from tsllm.sources.table.options import Layout, TableOptions, find_columns
from tsllm.sources.table.parsing import period_columns
from tsllm.sources.table.questions import AS_COLUMNS, AS_ROWS, NoNumbers, Question, Remedy
from tsllm.sources.table.repeats import evident_zone
from tsllm.sources.table.row_series import times_in_names
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import PERSON_NAME, SINGLE_ROLES, TableSpec, TimeAxis
from tsllm.sources.table.time_formats import infer_format, is_even

_USUAL_NAMES = {
    **dict.fromkeys(("label", "class"), "label"),
    **dict.fromkeys(("anomaly", "is_anomaly", "is anomaly", "anomalous", "is_anomalous"), "anomalies"),
    **{name: name for name in ("text", "question", "answer")},
}
_START_NAME = re.compile(r"(?i)start([ _]?(date|time|timestamp))?")
_FREQ_NAME = re.compile(r"(?i)freq(uency)?")
_FIRST_STEP = re.compile(r"(?i)t[ _]?0|(time|step)[ _]?[01]")
_LEAST_STEPS = 4
_SURELY_STEPS = 12
_SURELY_A_COUNTER = 500  # rows
_MOST_CATEGORIES = 50


def infer(sheet: Sheet, numbers: NumberReader, options: TableOptions) -> TableSpec:
    """Returns the spec that fits the sheet and the options, or raises a question."""
    return _Inference(sheet, numbers, options).run()


class _Inference:
    """Fills in a spec step by step. Each step sees only the columns that are still free."""

    def __init__(self, sheet: Sheet, numbers: NumberReader, options: TableOptions) -> None:
        self.sheet, self.numbers, self.options = sheet, numbers, options
        # What marks a gap among the values may be an hour or a month.
        self.time_numbers = NumberReader(sheet, options.decimal) if options.missing else numbers
        self.finder, self.names = TimeFinder(sheet, self.time_numbers), sheet.frame.columns
        self.ignored = find_columns("ignore", options.ignore, self.names)
        self.indexes = [c for c in self.names if c not in self.ignored and is_index(sheet, numbers, c)]
        self.spec = _named_roles(sheet, options, self.finder.given(options), self.ignored + self.indexes)
        self.finds_time = options.time is None and not options.start

    def free(self, *also: str) -> list[str]:
        """Lists the columns that have no role yet.

        The entity counts as free, since a patient's number is also an id.
        """
        taken = {*self.spec.used, *self.ignored, *self.indexes} - {self.spec.entity, *also}
        return [column for column in self.names if column not in taken]

    def run(self) -> TableSpec:
        sheet, spec, options = self.sheet, self.spec, self.options
        undecided = [column for column in self.indexes if column not in spec.used] + self.free()
        lists = [column for column in spec.values or self.free() if holds_lists(sheet.frame[column])]
        by_rows = bool(lists) or self.gives_own_times()
        finds_time = self.finds_time and not by_rows and options.layout != "rows"
        self.assign(self.finder.usual(self.free()) if finds_time else spec.axis)
        spec.layout = "rows" if by_rows else "calendar" if self.runs_down_columns() else _layout(sheet, spec, options)
        if spec.by_rows:
            self.describe_rows(lists)
        else:
            self.describe_columns(undecided if finds_time else [])
        spec.set_axis(infer_format(sheet, self.time_numbers, spec.axis, options))
        if spec.layout == "calendar":
            spec.values = tuple(period_columns(spec.values, spec.axis, is_given=bool(options.layout)))
            if options.id is None:  # a series may have only one row
                keys = ids_of_rows(sheet, self.numbers, self.free(), [*spec.axis.columns, *spec.ids], spec.values)
                spec.id = tuple(keys[len(spec.axis.columns) :])
        elif not (spec.by_rows or options.values):
            series = {*spec.values, *misnamed_series(sheet, self.time_numbers, spec, self.free())}
            spec.values = tuple(column for column in self.names if column in series)
            if len(spec.values) > 1:
                spec.values = without_bookkeeping(sheet, self.time_numbers, spec) or spec.values
        if not spec.values:
            error = NoNumbers if len(self.names) > 1 else Question
            raise error(f"no column holds numbers. The columns are: {listing(map(repr, self.names))}.")
        people = filter(PERSON_NAME.fullmatch, self.free(*spec.ids))
        spec.entity = spec.entity or next((c for c in people if spec.by_rows or not sheet.varies(c, spec.ids)), None)
        spec.unused = tuple(column for column in self.free() if column != spec.entity)
        used = set(spec.used)
        spec.ignore = tuple(column for column in self.names if column not in used)
        _describe_values(sheet, self.numbers, spec, options)
        check(sheet, self.numbers, spec, options)
        if not (options.timezone or options.repeats or options.freq):
            spec.timezone = evident_zone(sheet, self.time_numbers, spec)
        return spec

    def assign(self, time: TimeAxis) -> None:
        """The ids and the values that go with this time."""
        sheet, spec, options = self.sheet, self.spec, self.options
        spec.set_axis(time)
        spec.values = spec.values if options.values else ()
        if options.id is None:
            spec.id = ()
            spec.id = tuple(find_ids(sheet, self.numbers, self.free(*spec.static), time.columns))
        if not spec.values:
            numeric = filter(self.numbers.is_numeric, self.free())
            spec.values = tuple(column for column in numeric if not is_code(sheet, self.numbers, column, spec))

    def gives_own_times(self) -> bool:
        """Whether each row has its own name, start and frequency, beside a run of steps."""
        free = self.free()
        words = [column for column in free if _FREQ_NAME.fullmatch(column) and not self.numbers.is_numeric(column)]
        if self.options.layout or not (words and any(map(_START_NAME.fullmatch, free))):
            return False
        has_names = _row_each(self.sheet, self.spec.ids or list(filter(is_named_like_id, free)))
        return has_names and bool(_step_columns(list(filter(self.numbers.is_numeric, free))))

    def runs_down_columns(self) -> bool:
        """Finds a calendar whose columns are years, months or days, and whose rows are the parts of those."""
        options, spec = self.options, self.spec
        dated = [column for column in spec.values if time_in(column) or month_number(column)]
        if len(dated) < 2 or options.layout not in (None, "calendar") or spec.has_cases:
            return False
        are_months = all(map(month_number, dated))
        coarse = "month" if are_months else "year" if all(len(time_in(c) or "") == 4 for c in dated) else "date"
        has_dates = any(holds_dates(self.sheet.frame[c]) for c in spec.axis.columns) or "month" in spec.axis.parts[1:]
        if self.finds_time and not (has_dates or (are_months and len(dated) < 12)):
            others = [c for c in self.sheet.frame.columns if c not in (*dated, *self.ignored, *self.indexes)]
            others = [column for column in others if not is_named_like_id(column)]
            if time := self.finder.parts.within(coarse, others):
                years = [c for c in others if are_months and self.finder.parts.may_start(c, "year")][:1]
                self.assign(TimeAxis(years + time.columns, ["year"] * len(years) + time.parts))
        return coarse not in spec.axis.parts and bool(period_columns(dated, spec.axis)) and len(spec.axis.parts) > 0

    def describe_rows(self, lists: list[str]) -> None:
        """Where a row is a series: its steps, its frequency, its start and its name."""
        sheet, spec, options = self.sheet, self.spec, self.options
        spec.steps = {column: [column] for column in lists} or _steps_of_rows(spec, guessed=not options.values)
        spec.values = tuple(chain.from_iterable(spec.steps.values()))
        words = [column for column in self.free() if not self.numbers.is_numeric(column)]
        spec.freq_column = next((column for column in words if _FREQ_NAME.fullmatch(column)), None)
        if self.finds_time:
            spec.time = tuple(c for c in words if _START_NAME.fullmatch(c) and holds_dates(sheet.frame[c]))[:1]
        if options.id is None and not spec.has_cases:
            spec.id = tuple(ids_of_rows(sheet, self.numbers, self.free(), list(spec.ids), spec.values))

    def describe_columns(self, undecided: list[str]) -> None:
        """Where a row is a time. If no time was found so far, one of the `undecided` columns may hold it."""
        sheet, spec, options = self.sheet, self.spec, self.options
        if options.id is None and not spec.axis.columns and _row_each(sheet, spec.ids) and len(sheet.rows) > 1:
            spec.id = ()  # they name the rows of one series
        has_time = spec.axis.columns and (spec.layout == "calendar" or sheet.distinct(*spec.axis.columns) > 1)
        if undecided and not has_time:  # a date that never changes is that of the export
            for time in chain(self.finder.unusual(undecided), self.even_first_column()):
                changes = any(sheet.varies(c, [i for i in spec.ids if i != c]) for c in time.columns)
                if changes and set(spec.values) - set(time.columns):
                    self.assign(time)
                    spec.layout = _layout(sheet, spec, options)
                    break
        if spec.label and not options.label and sheet.varies(spec.label, spec.ids):
            spec.anomalies = spec.anomalies or (spec.label if holds_flags(sheet, spec.label) else None)
            spec.label = None

    def even_first_column(self) -> Iterator[TimeAxis]:
        """A first column that goes up evenly from near zero, beside measurements, is their time under any name."""
        values = self.spec.values
        first, *others = [self.numbers.plain(column) for column in values] or [np.empty(0)]
        if self.options.values or len(first) < LEAST_EVIDENCE or first[0] > 1700 or not (np.diff(first) > 0).all():
            return
        is_clock = np.diff(first).max() > 1.5 * np.diff(first).min() and self.finder.parts.holds(values[0], "clock")
        has_measurements = any(map(is_measured, others)) or (others and len(first) > _SURELY_A_COUNTER)
        if is_even(first, 0.02) and has_measurements and not is_clock:
            yield TimeAxis([values[0]], format="counter")


def _named_roles(sheet: Sheet, options: TableOptions, time: TimeAxis, ignored: Sequence[str]) -> TableSpec:
    """The columns to which an option or a usual name gives a role."""
    names, spec = sheet.frame.columns, TableSpec.starting_from(options, sheet.found)
    spec.set_axis(time)
    spec.values, spec.layout = (), "columns"
    spec.patterns = tuple(n for n in (*options.values, *options.covariates, *options.past_covariates) if "*" in n)
    for key in ("id", "covariates", "past_covariates", "static", "categorical"):
        if patterns := getattr(options, key):
            setattr(spec, key, tuple(find_columns(key, patterns, names)))
    if stray := [c for c in spec.categorical if c not in spec.channels and c not in spec.static]:
        raise UserError(f"categorical: {stray[0]!r} is no covariate. Name it under `covariates` or `static` too.")
    for key in SINGLE_ROLES:
        if wanted := getattr(options, key):
            setattr(spec, key, find_columns(key, [wanted], names)[0])
    taken = set(spec.used)
    values = find_columns("values", options.values, names)
    spec.values = tuple(c for c in values if c not in taken and (c not in ignored or c in options.values))
    if values and not spec.values:
        raise UserError(f"values: {listing(map(repr, values))} is ignored, or has another role.")
    taken |= {*spec.values, *ignored}
    for column in sorted(names, key=lambda column: column.lower() != "split"):
        role = _USUAL_NAMES.get(column.lower(), "split_column")
        fits = {"anomalies": holds_flags, "split_column": _holds_splits}.get(role)
        if column not in taken and not getattr(spec, role) and (not fits or fits(sheet, column)):
            setattr(spec, role, column)
    if bool(spec.question) != bool(spec.answer):
        if options.question or options.answer:
            raise UserError("the options `question` and `answer` go together. Name both columns.")
        spec.question = spec.answer = None
    return spec


def _describe_values(sheet: Sheet, numbers: NumberReader, spec: TableSpec, options: TableOptions) -> None:
    """Their decimal mark and units, and which covariates are categories."""
    spec.decimal = "," if numbers.common_mark == "," else "." if numbers.common_mark else None
    for column in (*spec.covariates, *spec.past_covariates, *spec.static):
        if column not in (*spec.categorical, *spec.ids) and not numbers.is_numeric(column):
            if column not in spec.static and sheet.frame[column].drop_nulls().n_unique() > _MOST_CATEGORIES:
                problem = f"the covariate {column!r} has more than {_MOST_CATEGORIES} different words."
                raise Question(
                    problem, [Remedy({"categorical": [*spec.categorical, column]}, "if they are categories")]
                )
            spec.categorical += (column,)
    if isinstance(options.units, dict):
        names = sheet.frame.columns
        spec.units = {c: unit for key, unit in options.units.items() for c in find_columns("units", [key], names)}


def _holds_splits(sheet: Sheet, column: str) -> bool:
    """Under another name than `split`, such as `set`, one word is not enough: a train is a vehicle too."""
    cells, is_named = sheet.frame[column], column.lower() == "split"
    if (
        cells.dtype != pl.String
        or not str(cells.max())[0].isalpha()
        or not (is_named or most_are(lambda text: text.lower() in SPLIT_WORDS, cells))
    ):
        return False
    words = cells.filter(cells.str.to_lowercase().is_in(list(SPLIT_WORDS)))
    splits = {SPLIT_WORDS[word.lower()] for word in words.unique()}
    test_may_follow = sheet.continues and splits == {"train"} and len(words) == len(cells)
    return (
        bool(is_named and splits) or (has_both_sides(splits) and len(words) >= 0.9 * cells.count()) or test_may_follow
    )


def holds_flags(sheet: Sheet, column: str) -> bool:
    """Tells whether a column holds flags. One named `anomaly` may also hold temperature anomalies."""
    if holds_lists(sheet.frame[column]):
        return False
    return bool(sheet.strings(column).drop_nulls().str.to_lowercase().is_in(list(FLAG_WORDS)).all())


def _row_each(sheet: Sheet, ids: Sequence[str]) -> bool:
    return bool(ids) and sheet.distinct(*ids) == len(sheet.rows)


def _step_columns(numeric: Sequence[str]) -> dict[str, list[str]]:
    """Runs of columns such as t0, t1, t2 or 2024-01, 2024-02. Each run is a channel."""
    if len(dated := [column for column in numeric if kind_of(column) == "date" and time_in(column)]) >= _LEAST_STEPS:
        return {"value": dated}
    if len(years := times_in_names(numeric)) >= _LEAST_STEPS and not all(map(time_in, numeric)):
        return {"value": [column for column in numeric if any(year in column for year in years)]}
    if parts := period_columns(numeric, TimeAxis()):
        return {"value": list(parts)}
    runs: dict[str, list[tuple[float, str]]] = defaultdict(list)
    for column in numeric:
        if match := re.fullmatch(r"(t?)(-?[0-9]+(?:\.[0-9]+)?)", column) or re.fullmatch(
            r"(.*?)[ _.-]?([0-9]+)(?: \[YR[0-9]+\]|\*+)?", column
        ):
            runs[match[1]].append((float(match[2]), column))
    found = {name: [column for _, column in sorted(run)] for name, run in runs.items() if len(run) >= _LEAST_STEPS}
    return {"value": next(iter(found.values()))} if len(found) == 1 else found


def _layout(sheet: Sheet, spec: TableSpec, options: TableOptions) -> Layout:
    if options.layout or (len(spec.values) < _LEAST_STEPS and not spec.label):
        return options.layout or "columns"
    if spec.axis.columns:
        return "calendar" if period_columns(spec.values, spec.axis) else "columns"
    row_each = _row_each(sheet, spec.ids)
    if (parts := period_columns(spec.values, spec.axis)) and not row_each:
        problem = f"the columns {listing(parts, 3)} may be steps in time, but no column says of which year or day."
        raise Question(problem, [Remedy({"time": sheet.frame.columns[:1], "layout": "calendar"}), AS_ROWS, AS_COLUMNS])
    steps = max(_step_columns(spec.values).values(), key=len, default=[])
    labels_vary = spec.label is not None and sheet.varies(spec.label, [] if row_each else spec.ids)
    if steps and (
        times_in_names(steps) or row_each or labels_vary or (spec.has_cases and _FIRST_STEP.fullmatch(steps[0]))
    ):
        return "rows"
    if steps and spec.has_cases and len(steps) < _SURELY_STEPS and steps[0].lower() == "t1" and spec.ids:
        raise Question(f"the columns {listing(steps, 3)} may be steps in time or channels.", [AS_ROWS, AS_COLUMNS])
    if steps and spec.has_cases and (len(steps) >= _SURELY_STEPS or not spec.ids):
        return "rows" if len(steps) >= _SURELY_STEPS or spec.question else "columns"
    if labels_vary and spec.values:
        problem = f"the column {spec.label!r} changes from row to row, and no `id` says which rows form a case."
        remedies = [Remedy({"anomalies": spec.label}, "if it flags single steps"), ignoring(str(spec.label))]
        raise Question(problem, [AS_ROWS, *remedies])
    return "columns"


def _steps_of_rows(spec: TableSpec, guessed: bool) -> dict[str, list[str]]:
    """Without a run of numbered columns every column is a step, but for the label in another form."""
    runs = _step_columns(spec.values)
    if runs and (guessed or sum(map(len, runs.values())) == len(spec.values)):
        return runs
    if not (guessed and spec.label):
        return {"value": list(spec.values)}
    restates = re.compile(rf"(?i)label|^class|^target$|^{re.escape(spec.label)}[ _-]")
    return {"value": [column for column in spec.values if not restates.search(column)]}
