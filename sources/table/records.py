"""Turns a sheet, whose columns have their roles, into records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Channel, Role
from tsllm.sources.classes import natural_order
from tsllm.sources.table import limits, repeats
from tsllm.sources.table.calendar import Calendar, find_calendar
from tsllm.sources.table.cases import Case, CaseMaker
from tsllm.sources.table.columns import Columns, assign_columns, wildcard
from tsllm.sources.table.id_columns import is_named_like_id
from tsllm.sources.table.numbers import NumberReader, stray_nines
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.row_series import cases_along_rows
from tsllm.sources.table.sheet import Rows, Sheet
from tsllm.sources.table.timeline import Timeline, with_gaps
from tsllm.sources.table.times import Ticks, Times, read_times

_MOST_CATEGORIES = 50


class Reader:
    """`rows_before` is set where the sheet is one piece of a larger table."""

    def __init__(
        self,
        sheet: Sheet,
        options: TableOptions,
        columns: Columns | None = None,
        numbers: NumberReader | None = None,
        rows_before: int | None = None,
    ) -> None:
        self.sheet, self.options, self._rows_before = sheet, options, rows_before
        self.numbers = numbers or NumberReader(sheet, options.decimal, options.missing)
        self.columns = columns or assign_columns(sheet, self.numbers, options)
        self.times: Times | None = None  # what the table says of time; `cases` sets it
        self._maker = CaseMaker(sheet, self.columns, self.numbers)

    def cases(self) -> list[Case]:
        if self.columns.by_rows:
            cases, self.times = cases_along_rows(self._maker, self.options, self._rows_before)
            return cases
        cases = sorted(self._down_columns(), key=lambda case: natural_order(case.record.id))
        return [paired for case in cases for paired in _pair_covariates(case, self.options)]

    def _down_columns(self) -> Iterator[Case]:
        roles = self.columns.channels
        read = {name: self._column(name, role) for name, role in roles.items()}
        arrays = [values for values, *_ in read.values()]
        series = self._series_numbers()
        ticks, known = self._row_times(series, arrays)
        order = np.lexsort((ticks, series))
        groups = np.split(order, np.flatnonzero(np.diff(series[order])) + 1)
        groups = [rows for rows in groups if known[rows].any()]
        dated = self.times is not None and self.times.dated
        calendar = Calendar(step=1, dated=False)
        if self.times:
            distinct = [repeats.distinct(ticks[rows[known[rows]]]) for rows in groups]
            calendar = find_calendar(distinct, dated, self.options.frequency)
        gaps = 0
        for rows in groups:
            grid, values, own = self._lay_out(rows[known[rows]], ticks, arrays, calendar)
            gaps += values.size - len(rows) * len(arrays)
            if gaps > limits.MAX_SERIES_CELLS:
                raise limits.too_large(f"{limits.MAX_SERIES_CELLS:,} missing values", "Set a coarser `freq`.")
            if self.times and dated:
                timeline = Timeline.dated(grid, own, self.times)
            else:
                timeline = Timeline(grid if self.times else None, freq=self.options.frequency)
            channels = [
                Channel(n, v, read[n][1], roles[n], categories=read[n][2]) for n, v in zip(roles, values, strict=True)
            ]
            # A text of a time that two steps have is known only at the later one.
            steps = np.maximum(np.searchsorted(grid, ticks[rows], "right") - 1, 0)
            yield self._maker.case(rows, steps, channels, timeline)

    def _column(self, name: str, role: Role) -> tuple[Floats, str | None, tuple[str, ...]]:
        """Values, unit and categories. A covariate of words becomes numbers, and its unit is the key to them."""
        if not self._is_category(name, role):
            values = self.numbers.read(name)
            if self.options.missing is None and (row := stray_nines(values)) is not None:
                problem = "may mark a missing value. List it under the option `missing`, or set that to [] to keep it."
                raise self.sheet.fault(name, row, problem)
            return values, self._maker.unit(name), ()
        words = self.sheet.strings(name)
        categories = sorted(words.drop_nulls().unique(), key=natural_order)
        if len(categories) > _MOST_CATEGORIES and name not in self.columns.categorical:
            raise UserError(
                f"the covariate {name!r} has more than {_MOST_CATEGORIES} different words. "
                "If they are categories, name it under `categorical`."
            )
        codes = words.replace_strict(categories, range(len(categories)), return_dtype=pl.Float64)
        key = ", ".join(f"{code} = {word}" for code, word in enumerate(categories))
        return codes.to_numpy(), key if len(categories) <= _MOST_CATEGORIES else None, tuple(categories)

    def _is_category(self, name: str, role: Role) -> bool:
        return role != "target" and (name in self.columns.categorical or not self.numbers.is_numeric(name))

    @cached_property
    def _categorical(self) -> list[bool]:
        """For each channel."""
        return [self._is_category(name, role) for name, role in self.columns.channels.items()]

    def _series_numbers(self) -> Rows:
        if not self.columns.ids:
            return np.zeros(len(self.sheet.rows), dtype=np.int64)
        keys = pl.DataFrame({str(i): self.sheet.strings(name) for i, name in enumerate(self.columns.ids)})
        first_rows = keys.with_row_index().select(pl.col("index").first().over(keys.columns))
        return first_rows.to_series().to_numpy().astype(np.int64)

    def _row_times(self, series: Rows, arrays: list[Floats]) -> tuple[Ticks, np.ndarray]:
        """Each row's time, and whether it has one. Without a time column, a row's place is its time."""
        columns, sheet = self.columns, self.sheet
        if not columns.time:
            places = np.argsort(np.argsort(series, kind="stable"))
            gaps = 0 if columns.ids else np.searchsorted(sheet.blank, sheet.rows)
            return places + gaps, np.ones(len(series), dtype=bool)
        self.times = read_times(sheet, self.numbers, columns.time, self.options, series)
        untimed = np.flatnonzero(~self.times.known)
        filled = np.any([~np.isnan(values[untimed]) for values in arrays], axis=0)
        if columns.text:
            filled |= sheet.frame[columns.text].gather(untimed).is_not_null().to_numpy()
        if filled.any():
            problem = "leaves this row without a time. Fill it in, or remove the row if it holds totals."
            raise sheet.fault(columns.time[0], untimed[filled.argmax()], problem)
        return self.times.ticks, self.times.known

    def _lay_out(
        self, rows: Rows, all_ticks: Ticks, arrays: list[Floats], calendar: Calendar
    ) -> tuple[Ticks, Floats, Calendar]:
        """The times of all of one series' steps, its values with their gaps, and its own calendar."""
        ticks, values = all_ticks[rows], np.empty((len(arrays), len(rows)))
        for channel, array in zip(values, arrays, strict=True):
            channel[:] = array[rows]
        distinct = repeats.distinct(ticks)
        if len(distinct) < len(ticks):
            rule = self.options.repeats
            if rule is None and (conflict := repeats.first_conflict(ticks, values)) is not None:
                if not repeats.clock_slips(ticks, calendar.step):
                    raise self._conflict(rows[np.searchsorted(ticks, ticks[conflict])], rows[conflict])
                newest_first = rows[0] > rows[-1]
                return ticks, values[:, np.lexsort((-rows if newest_first else rows, ticks))], calendar
            if rule not in ("sum", "mean"):
                self.sheet.dropped["rows that repeat a time"] += len(ticks) - len(distinct)
            values = self._merge(values, np.searchsorted(ticks, distinct), rule or "first")
        if self.times and self.times.dated and not self.options.freq:
            calendar = calendar.for_series(distinct)
        grid = calendar.grid(distinct, len(arrays))
        return grid, with_gaps(values, distinct, grid), calendar

    def _merge(self, values: Floats, starts: Rows, rule: str) -> Floats:
        """Sales add up, but their prices do not, and the mean of two categories' codes would be a third category."""
        if rule not in ("sum", "mean"):
            return repeats.merge(values, starts, rule)
        rules = np.where(self._categorical, "first", "mean")
        rules[: len(self.columns.values)] = rule
        merged = np.empty((len(values), len(starts)))
        for own in set(rules.tolist()):
            merged[rules == own] = repeats.merge(values[rules == own], starts, own)
        return merged

    def _conflict(self, earlier: int, later: int) -> UserError:
        remedy = (
            "Set the option `id` (several series), `time` (other columns say when), `timezone` (clocks going back) "
            "or `repeats` (mean, sum, first, last)."
        )
        for name in filter(is_named_like_id, self.columns.covariates):
            if (cells := self.sheet.frame[name])[int(earlier)] != cells[int(later)]:
                remedy = f"If {name!r} tells series apart, name it under `static` and not under `covariates`."
        problem = f"repeats the time of row {self.sheet.rows[earlier]} with other values. {remedy}"
        return self.sheet.fault(self.columns.time[0], later, problem)


def _pair_covariates(case: Case, options: TableOptions) -> list[Case]:
    """With `values: QTY_*` and `covariates: PROMO_*`, each item gets a record with its own covariates."""
    record = case.record
    patterns = [wildcard(p) for p in (*options.values, *options.covariates, *options.past_covariates) if "*" in p]
    if not patterns:
        return [case]
    implied = _implied_pattern(record.channels, patterns)
    patterns = implied + patterns
    keys = [next((m.groups() for p in patterns if (m := p.fullmatch(c.name))), ()) for c in record.channels]
    items = [key for key, c in zip(keys, record.channels, strict=True) if c.role == "target"]
    owners = {key for key, c in zip(keys, record.channels, strict=True) if c.role != "target" and key}
    if () in items or not owners or not (implied or owners <= set(items)):
        return [case]
    paired = []
    for item in dict.fromkeys(items):
        channels = [c for key, c in zip(keys, record.channels, strict=True) if key in (item, ())]
        name = "/".join(filter(None, [record.id, *item]))
        paired.append(replace(case, record=replace(record, id=name, channels=channels)))
    return paired


def _implied_pattern(channels: Sequence[Channel], patterns: Sequence[re.Pattern[str]]) -> list[re.Pattern[str]]:
    """`QTY_*` for `PROMO_*`, where there are several targets and each is named after one of its items."""
    targets = {channel.name for channel in channels if channel.role == "target"}
    found = (pattern.fullmatch(c.name) for c in channels if c.role != "target" for pattern in patterns)
    items = {match[1] for match in found if match and match.lastindex == 1}
    first = min(targets)
    for item in sorted(filter(None, items), key=lambda item: (-len(item), item)):
        before, within, after = first.rpartition(item)
        if within and len(targets) > 1 and targets <= {f"{before}{other}{after}" for other in items}:
            return [wildcard(f"{before}*{after}")]
    return []
