"""Turns a parsed sheet with a row for each time into records."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.sources.classes import natural_order
from tsllm.sources.table.calendar import Calendar
from tsllm.sources.table.cases import Case, CaseMaker
from tsllm.sources.table.cells import shape_of
from tsllm.sources.table.infer_ids import is_named_like_id
from tsllm.sources.table.options import wildcard
from tsllm.sources.table.parsing import empty_rows, times_in
from tsllm.sources.table.questions import NO_TIME, Question, Remedy
from tsllm.sources.table.repeats import RepeatedTime, clock_slips, merge
from tsllm.sources.table.sheet import Mask, Rows, Sheet
from tsllm.sources.table.spec import TableSpec
from tsllm.sources.table.steps import Steps, choose_calendar, lay_out
from tsllm.sources.table.times import DAY, Times, month_starts, months_of
from tsllm.sources.table.zones import local_clock, settle_times, zones_going_back

_MOST_CATEGORIES_IN_A_KEY = 50
_MOST_ZONES = 4
_MERGE = Remedy({"repeats": "mean"}, "(or sum, first or last)")


class SeriesReader:
    """Turns a sheet that holds whole series into records, and counts in `dropped` what it leaves out."""

    def __init__(self, sheet: Sheet, spec: TableSpec, dropped: Counter[str]) -> None:
        self.sheet, self.spec, self.dropped = sheet, spec, dropped
        self._series = sheet.series_numbers(spec.ids)
        self._empty = empty_rows(sheet, spec.channels)
        self._times = self._row_times()
        self._categories: dict[str, tuple[str, ...]] = {}
        if steps := self._even_steps():
            self._order, self._edges = np.arange(len(sheet.rows)), np.array(steps.edges)
        else:
            self._order = self._in_order()
            self._edges = np.flatnonzero(np.diff(self._series[self._order], prepend=-1, append=-1))
        self._laid_out = steps or self._steps(self._order)

    def cases(self) -> Iterator[Case]:
        spec, times, steps, order, edges = self.spec, self._times, self._laid_out, self._order, self._edges
        maker = CaseMaker(self.sheet, spec, order[edges[:-1]])
        channels = [
            (name, values, self._unit(maker, name), role, None, self._categories.get(name, ()))
            for (name, role), values in zip(spec.channels.items(), steps.values, strict=True)
        ]
        has_dates, has_time = spec.has_dates, bool(spec.axis.columns)
        starts, stamps = steps.starts(times.utc) if has_dates else [], steps.ticks.view("datetime64[us]")
        zone, freq = local_clock(times, self.spec), self.spec.frequency
        patterns = list(map(wildcard, spec.patterns))
        for index in _by_name(maker.names):
            own = slice(steps.edges[index], steps.edges[index + 1])
            record = Record(maker.names[index], "", [Channel(n, v[own], u, r, d, c) for n, v, u, r, d, c in channels])
            record.item, record.freq = maker.items[index] or None, steps.freqs[index] if times.dated else freq
            if has_dates:
                record.start, record.zone = starts[index], zone
                record.times = None if steps.regular[index] else stamps[own]
            elif has_time and not times.dated:
                record.counter = steps.ticks[own] / 1e6
            case = Case(record, maker.entities[index] or None, steps.ticks[own] if has_time else None)
            if maker.has_details:
                rows = order[edges[index] : edges[index + 1]]
                # A text of a time that two steps have is known only at the later one.
                places = np.searchsorted(steps.ticks[own], times.ticks[rows], "right") - 1
                maker.add_details(case, rows, np.maximum(places, 0))
            if patterns:
                yield from _pair_covariates(case, patterns)
            else:
                yield case

    def _row_times(self) -> Times:
        """Without a time column, a row's place is its time."""
        sheet, spec = self.sheet, self.spec
        if spec.axis.columns:
            return settle_times(
                sheet, spec.axis.columns[0], times_in(sheet, spec), self.spec, self._series, self._empty
            )
        places = np.argsort(np.argsort(self._series, kind="stable"))
        places += 0 if spec.ids else np.searchsorted(sheet.blank, sheet.rows)
        return Times(-places if spec.newest_first else places, np.ones(len(places), dtype=bool), dated=False)

    def _even_steps(self) -> Steps | None:
        """Most tables have one series after another, all with one step and no gap. Then the rows are the steps."""
        times, series = self._times, self._series
        within = series[1:] == series[:-1]
        steps = (times.ticks[1:] - times.ticks[:-1])[within]
        if not times.dated or times.utc or self.spec.freq or len(steps) < 10 * (len(series) - len(steps)):
            return None
        if not 0 < steps[0] <= 7 * DAY or (steps != steps[0]).any() or (series[1:] < series[:-1]).any():
            return None
        edges, freq = [0, *(np.flatnonzero(~within) + 1).tolist(), len(series)], Frequency.of_step(int(steps[0]))
        if len(edges) > 2 and steps[0] < DAY:  # the nights between them may be no gaps
            return None
        values = np.array([self._values(name) for name in self.spec.channels])
        return Steps(edges, times.ticks, values, [freq] * (len(edges) - 1), [True] * (len(edges) - 1))

    def _in_order(self) -> Rows:
        """The rows by series and time. Most files have each series in order, which saves the slow sort."""
        series, ticks, known = self._series, self._times.ticks, self._times.known
        order = np.argsort(series, kind="stable")
        if ((np.diff(ticks[order]) < 0) & (np.diff(series[order]) == 0)).any():
            in_file, order = order, np.lexsort((ticks, series))
            if self._times.dated and self.spec.layout != "calendar" and not (self.spec.ids or self.spec.freq):
                self._check_years(in_file)
        if not known.all():
            self.dropped["empty rows in the hour that the clocks skip"] += int((~known).sum())
        return order[known[order]]

    def _check_years(self, rows: Rows) -> None:
        """A typical year takes each month from another year. Sorted by date, it would be shuffled and mostly gaps."""
        ticks = self._times.ticks[rows]
        steps, within_year = np.diff(ticks), ticks - month_starts(months_of(ticks) // 12 * 12)
        if 3 <= np.count_nonzero(steps < 0) <= 12 and (np.diff(within_year) < -DAY).sum() <= 1 and len(ticks) > 300:
            row, problem = rows[(steps < 0).argmax() + 1], "goes back in time, as a typical year does."
            step = Frequency.of_step(max(int(np.median(steps)), 1)).code(None)
            raise self.sheet.fault(self.spec.axis.columns[0], row, problem, NO_TIME, Remedy({"freq": step}, "to sort"))

    def _steps(self, order: Rows) -> Steps:
        if not self.spec.axis.columns:
            calendar, is_local = Calendar(step=1), False
        else:
            calendar, is_local = self._calendar(order)
            order, calendar, is_local = self._without_events(order, calendar, is_local)
        values = np.stack([self._values(name)[order] for name in self.spec.channels])
        is_first = np.diff(self._series[order], prepend=-1) != 0
        slipped = None
        if not (is_new := is_first | (np.diff(self._times.ticks[order], prepend=0) != 0)).all():
            slipped = self._merge_or_refuse(order, values, is_first, is_new, calendar)
            if self.spec.repeats not in ("sum", "mean"):
                self.dropped["rows that repeat a time"] += int((~is_new).sum())
            values, order, is_first = self._merged(values, np.flatnonzero(is_new)), order[is_new], is_first[is_new]
        own_steps = self._times.dated and not self.spec.freq
        starts = np.flatnonzero(is_first)
        times = self._of(order)
        if not (self.spec.axis.columns or self.spec.ids) and times.ticks[0] > 0:  # the first rows are gaps
            times.ticks, values = np.append(0, times.ticks), np.insert(values, 0, np.nan, axis=1)
        return lay_out(times, starts, values, calendar, is_local=is_local, slipped=slipped, own_steps=own_steps)

    def _of(self, rows: Rows) -> Times:
        times = self._times
        return Times(
            times.ticks[rows], times.known, times.dated, None if times.offsets is None else times.offsets[rows]
        )

    def _calendar(self, rows: Rows) -> tuple[Calendar, bool]:
        return choose_calendar(self._of(rows), np.diff(self._series[rows]) == 0, self.spec.frequency)

    def _without_events(self, order: Rows, calendar: Calendar, is_local: bool) -> tuple[Rows, Calendar, bool]:
        """A logger notes its events between the steps, in rows without values. They must not break its rhythm."""
        if not 0 < 2 * np.count_nonzero(self._empty) < len(order):
            return order, calendar, is_local
        series, empty = self._series[order], self._empty[order]
        distances = calendar.distances(self._times.ticks[order])[np.diff(series) == 0]
        if not calendar.frequency or calendar.loose or distances.mean() > 1.25:
            kept = order[~empty | ~np.isin(series, series[~empty])]
            own, is_own_local = self._calendar(kept)
            if own.frequency and (own.step, own.months, own.loose) != (calendar.step, calendar.months, calendar.loose):
                self.dropped["rows without values between the steps"] += len(order) - len(kept)
                return kept, own, is_own_local
        return order, calendar, is_local

    def _values(self, name: str) -> Floats:
        """A covariate of words becomes numbers."""
        cells = self.sheet.frame[name]
        if cells.dtype == pl.Float64:
            return cells.to_numpy()
        words = self._categories[name] = tuple(sorted(cells.drop_nulls().unique(), key=natural_order))
        return cells.replace_strict(words, range(len(words)), return_dtype=pl.Float64).to_numpy()

    def _unit(self, maker: CaseMaker, name: str) -> str | None:
        """The unit of categories is the key to their numbers."""
        if (words := self._categories.get(name)) is None:
            return maker.unit(name)
        key = ", ".join(f"{i} = {word}" for i, word in enumerate(words))
        return key if len(words) <= _MOST_CATEGORIES_IN_A_KEY else None

    def _merge_or_refuse(self, order: Rows, values: Floats, is_first: Mask, is_new: Mask, calendar: Calendar) -> Mask:
        """Finds the series whose clock only slips, and marks all their rows as new. Other disagreements are errors."""
        edges = np.append(np.flatnonzero(is_first), len(order))
        slipped = np.zeros(len(edges) - 1, dtype=bool)
        if self.spec.repeats:
            return slipped
        firsts, runs = np.flatnonzero(is_new), np.cumsum(is_new) - 1
        differs = (values != merge(values, firsts, "first")[:, runs]) & ~np.isnan(values)
        conflicts = np.flatnonzero(differs.any(axis=0))
        owners = np.searchsorted(edges, conflicts, "right") - 1
        for series, first in zip(*np.unique(owners, return_index=True), strict=True):
            own = slice(edges[series], edges[series + 1])
            rows, ticks = order[own], self._times.ticks[order[own]]
            if not clock_slips(ticks, calendar.step):
                raise self._conflict(order[firsts[runs[conflicts[first]]]], order[conflicts[first]])
            values[:, own] = values[:, own][:, np.lexsort((-rows if rows[0] > rows[-1] else rows, ticks))]
            slipped[series] = is_new[own] = True
        return slipped

    def _merged(self, values: Floats, starts: Rows) -> Floats:
        """Sales add up, but their prices do not, and the mean of two categories' codes would be a third category."""
        rule = self.spec.repeats or "first"
        if rule not in ("sum", "mean"):
            return merge(values, starts, rule)
        rules = [
            "first" if name in self._categories else rule if role == "target" else "mean"
            for name, role in self.spec.channels.items()
        ]
        return np.concatenate([merge(row[None], starts, own) for row, own in zip(values, rules, strict=True)])

    def _conflict(self, earlier: int, later: int) -> Question:
        sheet, spec, column = self.sheet, self.spec, self.spec.axis.columns[0]
        ticks, problem = self._times.ticks, f"repeats the time of {sheet.place(earlier)} with other values."
        shapes = np.array([re.sub(r"[^\W\d]", "a", shape_of(text or "")) for text in sheet.texts(column)[:100_000]])
        if len(shapes) == len(ticks) and shapes[earlier] != shapes[later] and not spec.freq:
            odd = shapes != Counter(shapes.tolist()).most_common(1)[0][0]
            if np.isin(ticks[odd], ticks[~odd]).mean() > 0.5:  # as quarters among months
                return sheet.bad_rows(column, odd, "is written unlike the other rows of its time.", _MERGE)
        for name in filter(is_named_like_id, spec.covariates):
            if (cells := sheet.frame[name])[int(earlier)] != cells[int(later)]:
                problem += f" If {name!r} tells series apart, name it under `static` and not under `covariates`."
        zones = []
        if self._times.dated and not self._times.utc and np.ptp(ticks % DAY):
            # The periods of a day on which the clocks go back run on into the next.
            text = f"{' '.join(spec.axis.columns)} {sheet.frame[column][int(later)]}"
            zones = zones_going_back(int(ticks[later]), text, day_before="period" in spec.axis.parts)[:_MOST_ZONES]
        remedies = [*(Remedy({"timezone": zone}, "if the clocks went back") for zone in zones), _MERGE]
        return RepeatedTime(
            sheet.fault(column, later, problem, *remedies), spec, sheet.rows[[earlier, later]].tolist()
        )


def _by_name(names: Sequence[str]) -> list[int]:
    """In `natural_order`, which is too slow to call for each of many names."""
    if len(names) == 1:
        return [0]
    texts = pl.Series("name", names)
    padded = texts.str.replace_all("[0-9]+", "0" * 24 + "$0").str.replace_all("0*([0-9]{24})", "$1").alias("key")
    return pl.DataFrame([padded, texts]).select(pl.arg_sort_by("key", "name")).to_series().to_list()


def _pair_covariates(case: Case, patterns: list[re.Pattern[str]]) -> list[Case]:
    """With `values: QTY_*` and `covariates: PROMO_*`, each item gets a record with its own covariates."""
    record = case.record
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
