"""Turns a sheet, whose columns have their roles, into records."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError
from tsllm.schemas.example import SPLITS, Floats
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record, Role
from tsllm.sources.classes import natural_order
from tsllm.sources.table.calendar import MAX_GAP_RATIO, Calendar, given_calendar, infer_calendar, round_down
from tsllm.sources.table.columns import SPLIT_WORDS, assign_columns, find_columns, wildcard
from tsllm.sources.table.dates import looks_like_date
from tsllm.sources.table.numbers import NumberReader, holds_lists, read_list
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet, sheet_from_frame
from tsllm.sources.table.times import Ticks, Times, apply_timezone, read_times

Rows = NDArray[np.int64]
_MOST_CATEGORIES = 50


@dataclass
class Case:
    """A record before it has a split, unless the table gave it one."""

    record: Record
    entity: str | None
    ticks: Ticks | None  # the time of each step


class Reader:
    def __init__(self, sheet: Sheet, options: TableOptions) -> None:
        self.sheet, self.options = sheet, options
        self.numbers = NumberReader(sheet, options.decimal, options.missing)
        self.columns = columns = assign_columns(sheet, self.numbers, options)
        self.freq = Frequency.parse(options.freq) if options.freq else None
        self.times: Times | None = None  # of the rows or, where series run along rows, of the columns
        singles = [columns.entity, columns.label, columns.text, columns.question, columns.answer, columns.split]
        self._text = {name: sheet.strings(name).to_numpy() for name in [*columns.ids, *singles] if name}
        for name in columns.ids:
            if sheet.frame[name].has_nulls():
                problem = "does not say which series the row belongs to. Fill it in, or set the option `id`."
                raise sheet.fault(name, sheet.frame[name].is_null().arg_true()[0], problem)
        self._units: dict[str, str] = {}
        if isinstance(options.units, str):
            self._units = dict.fromkeys(columns.values, options.units)
        else:
            for pattern, unit in options.units.items():
                self._units |= dict.fromkeys(find_columns("units", [pattern], sheet.frame.columns), unit)

    def cases(self) -> list[Case]:
        return list(self._along_rows() if self.columns.by_rows else self._down_columns())

    def _down_columns(self) -> Iterator[Case]:
        columns, sheet = self.columns, self.sheet
        roles: dict[str, Role] = dict.fromkeys(columns.values, "target")
        roles |= dict.fromkeys(columns.past_covariates, "past_covariate")
        roles |= dict.fromkeys(columns.covariates, "future_covariate")
        read = {name: self._column(name, role) for name, role in roles.items()}
        table = np.stack([values for values, _ in read.values()])
        keys = pl.DataFrame({name: sheet.strings(name) for name in columns.ids})
        series = np.zeros(len(sheet.rows), dtype=np.int64)
        if columns.ids:
            series = keys.select(pl.struct(pl.all()).rank("dense")).to_series().to_numpy().astype(np.int64)

        ticks, timed = np.arange(len(series)), np.ones(len(series), dtype=bool)
        if columns.time:
            self.times = self._read_times(sheet, columns.time, series)
            ticks, timed = self.times.ticks, self.times.known
            if (untimed := ~timed & ~np.isnan(table).all(axis=0)).any():
                raise sheet.fault(columns.time[0], int(untimed.argmax()), "leaves this row's values without a time.")
        order = np.lexsort((ticks, series))
        groups = [g for g in np.split(order, np.flatnonzero(np.diff(series[order])) + 1) if timed[g].any()]
        merged = [self._merge_repeats(g[timed[g]], ticks, table) for g in groups]
        calendar = self._calendar([distinct for distinct, _ in merged])
        cases = []
        for rows, (distinct, values) in zip(groups, merged, strict=True):
            grid, values, timing = self._on_grid(calendar, distinct, values)
            channels = [Channel(n, v, read[n][1], roles[n]) for n, v in zip(roles, values, strict=True)]
            steps = np.minimum(np.searchsorted(grid, ticks[rows]), len(grid) - 1)
            case = self._case(rows, steps, channels, timing)
            case.ticks = grid if self.times else None
            cases.append(case)
        for case in sorted(cases, key=lambda case: natural_order(case.record.id)):
            yield from self._pair_covariates(case)

    def _along_rows(self) -> Iterator[Case]:
        columns, sheet = self.columns, self.sheet
        if columns.covariates or columns.past_covariates:
            raise UserError("covariates need a table with a row for each time, not for each series.")
        tables: dict[str, Sequence[Floats] | Floats] = {}
        for name, steps in columns.steps.items():
            if holds_lists(sheet.frame[steps[0]]):
                tables[name] = read_list(sheet, steps[0])
            else:
                tables[name] = np.stack([self.numbers.read(step) for step in steps], axis=1)
        units = {name: self._unit(steps[0]) for name, steps in columns.steps.items()}
        grid, timing = None, {"freq": self.freq}
        if all(looks_like_date(name) or (name.isdigit() and 1500 < int(name) < 2200) for name in columns.values):
            header = sheet_from_frame(pl.DataFrame({"dates in the header": columns.values}))
            self.times = self._read_times(header, header.frame.columns, np.zeros(len(header.rows), dtype=np.int64))
            distinct, first = np.unique(self.times.ticks, return_index=True)
            if len(distinct) < len(header.rows):
                raise UserError("two columns of the header fall on the same time.")
            values = np.asarray(tables["value"])[:, first]
            grid, tables["value"], timing = self._on_grid(self._calendar([distinct]), distinct, values)
        names = [self._name(row) for row in range(len(sheet.rows))]
        unique = len(set(names)) == len(names)
        for row, name in enumerate(names):
            arrays = [table[row] for table in tables.values()]
            if grid is None:  # empty cells at the end of a row pad it
                last = max(int(np.flatnonzero(~np.isnan(array)).max(initial=0)) for array in arrays)
                arrays = [array[: last + 1] for array in arrays]
            channels = [Channel(n, array, units[n]) for n, array in zip(tables, arrays, strict=True)]
            case = self._case(np.array([row]), np.array([0]), channels, timing)
            case.record.id = name if unique and name else f"{name}#{row}"
            # Without an id, rows with the same values are one case, asked about twice.
            content = hashlib.sha256(np.nan_to_num(np.concatenate(arrays)).tobytes()).hexdigest()[:16]
            yield replace(case, entity=case.entity or content, ticks=grid)

    def _read_times(self, sheet: Sheet, columns: Sequence[str], series: Rows) -> Times:
        numbers = self.numbers if sheet is self.sheet else NumberReader(sheet, ".")
        times = read_times(sheet, numbers, columns, self.options)
        if times.dated and self.options.timezone:
            times = apply_timezone(sheet, columns[0], times, series, self.options.timezone)
        if times.dated and self.freq:
            times.ticks = round_down(times.ticks, self.freq)
        return times

    def _unit(self, column: str) -> str | None:
        written = self.numbers.unit(column)
        return self._units.get(column, written)

    def _column(self, name: str, role: Role) -> tuple[Floats, str | None]:
        """Values and unit. A covariate of words becomes numbers, and its unit is the key to them."""
        if role == "target" or self.numbers.is_numeric(name):
            return self.numbers.read(name), self._unit(name)
        words = self.sheet.strings(name)
        categories = sorted(words.drop_nulls().unique(), key=natural_order)
        if len(categories) > _MOST_CATEGORIES:
            raise UserError(f"the covariate {name!r} has more than {_MOST_CATEGORIES} different words.")
        codes = words.replace_strict(categories, range(len(categories)), return_dtype=pl.Float64)
        return codes.to_numpy(), ", ".join(f"{code} = {word}" for code, word in enumerate(categories))

    def _merge_repeats(self, rows: Rows, ticks: Ticks, table: Floats) -> tuple[Ticks, Floats]:
        """One series' distinct times, and its values at them. `rows` is in time order."""
        if self.times is None:
            return ticks[rows], table[:, rows]
        times, values = ticks[rows], table[:, rows]
        repeated = np.flatnonzero(np.diff(times) == 0)
        if not len(repeated):
            return times, values
        distinct, starts = np.unique(times, return_index=True)
        observed = ~np.isnan(values)
        match self.options.repeats:
            case "sum" | "mean" as rule:
                counts = np.add.reduceat(observed, starts, axis=1, dtype=np.int64)
                sums = np.add.reduceat(np.where(observed, values, 0), starts, axis=1)
                return distinct, np.where(counts, sums / (np.maximum(counts, 1) if rule == "mean" else 1), np.nan)
            case None:
                earlier, later = values[:, repeated], values[:, repeated + 1]
                differ = ((earlier != later) & ~(np.isnan(earlier) & np.isnan(later))).any(axis=0)
                if differ.any():
                    first = repeated[differ.argmax()]
                    raise self.sheet.fault(
                        self.columns.time[0],
                        rows[first + 1],
                        f"repeats the time of row {self.sheet.rows[rows[first]]} with other values. Set the option "
                        "`id` (several series), `timezone` (clocks going back) or `repeats` (mean, sum, first, last).",
                    )
        self.sheet.dropped["rows that repeat a time"] += len(repeated)
        return distinct, values[:, np.append(starts[1:], len(rows)) - 1 if self.options.repeats == "last" else starts]

    def _calendar(self, series: Sequence[Ticks]) -> Calendar:
        if self.times is None:
            return Calendar()
        if self.times.dated and self.freq:
            return given_calendar(series, self.freq)
        return infer_calendar(series, self.times.dated)

    def _on_grid(self, calendar: Calendar, ticks: Ticks, values: Floats) -> tuple[Ticks, Floats, dict[str, Any]]:
        """The times of all steps, the values with their gaps, and the record's fields that say when."""
        dated = self.times is not None and self.times.dated
        if dated and not self.freq:
            calendar = calendar.for_series(ticks)
        try:
            grid = calendar.grid(ticks)
        except OverflowError:
            jump = int(np.diff(ticks).argmax())
            ends = ticks[jump : jump + 2]
            before, after = ends.astype("datetime64[us]").astype("datetime64[s]") if dated else ends / 1e6
            raise UserError(
                f"the time jumps from {before} to {after}, so that over {MAX_GAP_RATIO} steps are missing for each "
                "row. Correct the time, or set a coarser `freq`."
            ) from None
        if len(grid) > len(ticks):
            values, measured = np.full((len(values), len(grid)), np.nan), values
            values[:, np.searchsorted(grid, ticks)] = measured
        if self.times is None or not dated:
            return grid, values, {"freq": self.freq}
        stamps = grid.astype("datetime64[us]")
        start: datetime = stamps[0].item()
        freq = calendar.frequency
        predictable = calendar.step or (calendar.months and _same_day_of_month(stamps))
        start = start.replace(tzinfo=UTC if self.times.utc else None)
        return grid, values, {"start": start, "freq": freq, "times": None if predictable else stamps}

    def _name(self, row: int) -> str:
        return "/".join(self._text[column][row].replace("/", "%2F") for column in self.columns.ids)

    def _constant(self, column: str | None, rows: Rows) -> str | None:
        """The one value that a series has in `column`. It may stand in any of its rows."""
        if column is None:
            return None
        cells = self._text[column][rows]
        found = list(dict.fromkeys(cell for cell in cells if cell is not None))
        if len(found) > 1:
            raise self.sheet.fault(
                column,
                rows[int(np.argmax(cells == found[1]))],
                f"differs from {found[0]!r} in the same series. Set `id` to the columns that tell cases apart, "
                "or `layout: rows` if each row is a case.",
            )
        return found[0] if found else None

    def _case(self, rows: Rows, steps: Rows, channels: list[Channel], timing: dict[str, Any]) -> Case:
        columns = self.columns
        name = self._name(rows[0])
        record = Record(name, "", channels, **timing)
        record.item = ", ".join(f"{column} {self._text[column][rows[0]]}" for column in columns.ids) or None
        if label := self._constant(columns.label, rows):
            record.labels = (label,)
        if columns.text:
            texts = zip(steps.tolist(), self._text[columns.text][rows], strict=True)
            record.texts = tuple(dict.fromkeys((step, text) for step, text in texts if text))
        if columns.question and columns.answer:
            pairs = list(zip(self._text[columns.question][rows], self._text[columns.answer][rows], strict=True))
            for row, (question, answer) in zip(rows, pairs, strict=True):
                if bool(question) != bool(answer):
                    problem = "leaves a question without its answer, or an answer without its question."
                    raise self.sheet.fault(columns.answer if question else columns.question, row, problem)
            record.questions = tuple(dict.fromkeys(pair for pair in pairs if pair[0]))
        if columns.split:
            self._take_split(record, columns.split, rows, steps)
        return Case(record, self._constant(columns.entity, rows) or name or None, None)

    def _take_split(self, record: Record, column: str, rows: Rows, steps: Rows) -> None:
        if not all(self._text[column][rows]):
            raise self.sheet.fault(column, self.sheet.frame[column].is_null().arg_true()[0], "names no split.")
        ranks = np.array([SPLITS.index(SPLIT_WORDS[word.lower()]) for word in self._text[column][rows]])
        if (backward := np.diff(ranks) < 0).any():
            problem = "comes after a later split of the same series. Train, validation and test must follow in time."
            raise self.sheet.fault(column, rows[backward.argmax() + 1], problem)
        if ranks[0] == ranks[-1]:
            record.split = SPLITS[ranks[0]]
        else:
            validation, test = np.append(steps, record.length)[np.searchsorted(ranks, [1, 2])].tolist()
            record.cuts = (validation, test)

    def _pair_covariates(self, case: Case) -> Iterator[Case]:
        """With `values: QTY_*` and `covariates: PROMO_*`, each item gets a record with its own covariates."""
        options, record = self.options, case.record
        patterns = [wildcard(p) for p in (*options.values, *options.covariates, *options.past_covariates) if "*" in p]
        keys = [next((m.groups() for p in patterns if (m := p.fullmatch(c.name))), None) for c in record.channels]
        items = [key for key, c in zip(keys, record.channels, strict=True) if c.role == "target"]
        owners = {key for key, c in zip(keys, record.channels, strict=True) if c.role != "target" and key}
        if None in items or not owners or not owners <= set(items):
            yield case
            return
        for item in dict.fromkeys(items):
            channels = [c for key, c in zip(keys, record.channels, strict=True) if key in (item, None)]
            name = "/".join(filter(None, [record.id, *(item or ())]))
            yield replace(case, record=replace(record, id=name, channels=channels))


def _same_day_of_month(stamps: NDArray[np.datetime64]) -> bool:
    """Then `Frequency.advance` gives every date. The 28th to 30th can be either a fixed day or a month's end."""
    into = stamps - stamps.astype("datetime64[M]")
    left = (stamps.astype("datetime64[M]") + 1) - stamps
    fixed = np.ptp(into) == 0 and into[0] < np.timedelta64(27, "D")
    return bool(fixed or (np.ptp(left) == 0 and left[0] <= np.timedelta64(1, "D")))
