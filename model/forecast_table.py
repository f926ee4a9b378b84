"""Forecasts as one table with a row for each step, built column by column."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import IO, TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from tsllm.model.config import QUANTILES
from tsllm.model.times import Time, date_or_count_at, time_text
from tsllm.schemas.example import Floats
from tsllm.schemas.record import Record

if TYPE_CHECKING:
    import polars as pl

Integers = NDArray[np.int64]
_MIDNIGHT = "T00:00:00"
_ROWS_AT_ONCE = 1 << 17
_EXACT_DIGITS, _EXACT_POWER = 15, 22  # that a float64 holds, and of ten


@dataclass
class ForecastTable:
    """Forecasts as columns, to be written with a row for each step. Each field has an entry for each forecast."""

    names: Mapping[str, list[str]]  # the first columns
    origins: Sequence[tuple[Record, int]]
    values: Sequence[Floats]
    quantiles: Sequence[Floats | None]
    truths: Sequence[Floats] | None  # of a backtest
    labels: Mapping[str, list[str]]  # the last columns

    def to_polars(self) -> "pl.DataFrame":
        """Returns a DataFrame with timestamps and unrounded numbers."""
        times, _ = self._times
        if self.origins and (name := self.origins[0][0].facts.get("timezone")):
            times = [_in_zone(time, ZoneInfo(name)) for time in times]
        return self._frame(_time_column(times), self._numbers, {**self.names, **self.labels})

    def write_csv(self, file: IO[str]) -> None:
        """Writes CSV with local times, rounded numbers, and names that no spreadsheet takes for formulas."""
        import polars as pl

        times = list(map(time_text, self._times[0]))
        if all(time and time.endswith(_MIDNIGHT) for time in times):
            times = [time and time.removesuffix(_MIDNIGHT) for time in times]
        texts = {name: list(map(_escape_formula, cells)) for name, cells in {**self.names, **self.labels}.items()}
        frame = self._frame(pl.Series(times, dtype=pl.String), _rounded(self._numbers, self._lengths), texts)
        plain_numbers = pl.col(pl.Float64).cast(pl.String).str.strip_suffix(".0")
        for first in range(0, max(len(frame), 1), _ROWS_AT_ONCE):
            rows = frame.slice(first, _ROWS_AT_ONCE).with_columns(plain_numbers)
            file.write(rows.write_csv(include_header=not first))

    def _frame(self, times: "pl.Series", numbers: Floats, texts: Mapping[str, list[str]]) -> "pl.DataFrame":
        import polars as pl

        lengths, first_times = self._lengths, self._times[1]
        owners = np.repeat(np.arange(len(lengths)), lengths)  # each row's forecast
        steps = np.arange(len(owners)) - (np.cumsum(lengths) - lengths)[owners]
        columns: dict[str, Any] = {name: pl.Series(texts[name], dtype=pl.String).gather(owners) for name in self.names}
        columns |= {"step": steps + 1, "time": times.gather(first_times[owners] + steps)}
        columns |= dict(zip(["forecast", *(f"q{level}" for level in QUANTILES)], numbers, strict=False))
        if self.truths is not None:
            origins = times.gather(first_times)
            if not origins.dtype.is_temporal():
                origins = origins.fill_null(pl.Series([origin for _, origin in self.origins]).cast(origins.dtype))
            columns |= {"observed": np.concatenate(self.truths), "origin": origins.gather(owners)}
        columns |= {name: pl.Series(texts[name], dtype=pl.String).gather(owners) for name in self.labels}
        return pl.DataFrame(columns, nan_to_null=True)

    @cached_property
    def _lengths(self) -> Integers:
        return np.array(list(map(len, self.values)), np.int64)

    @cached_property
    def _numbers(self) -> Floats:
        """(1, rows) of medians, or (10, rows) with the quantiles, which are NaN for a forecast that has none."""
        medians = np.concatenate([np.empty(0), *self.values])
        if all(own is None for own in self.quantiles):
            return medians[None]
        quantiles = [
            np.full((len(values), len(QUANTILES)), np.nan) if own is None else own
            for values, own in zip(self.values, self.quantiles, strict=True)
        ]
        return np.vstack([medians, np.concatenate(quantiles).T]).copy(order="C")

    @cached_property
    def _times(self) -> tuple[list[Time], Integers]:
        """The times of the distinct horizons, and where each forecast's begin. Most series of a table share theirs."""
        times: list[Time] = []
        places: dict[Hashable, int] = {}
        firsts = []
        for (record, origin), values in zip(self.origins, self.values, strict=True):
            key = (_clock_of(record), origin, len(values))
            if (place := places.get(key)) is None:
                place = places[key] = len(times)
                times += [date_or_count_at(record, step) for step in range(origin, origin + len(values))]
            firsts.append(place)
        return times, np.array(firsts, np.int64)


def _clock_of(record: Record) -> Hashable:
    """All that decides the times of a record's steps."""
    times = None if record.times is None else (record.times.dtype, record.times.tobytes())
    counter = None if record.counter is None else record.counter.tobytes()
    return record.start, record.start and record.start.utcoffset(), record.freq, record.zone, times, counter


def _in_zone(time: Time, zone: ZoneInfo) -> Time:
    if not isinstance(time, datetime):
        return time
    return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)


def _time_column(times: Sequence[Time]) -> "pl.Series":
    """Timestamps if there are any, and otherwise numbers. Times with a mere offset, or in several zones, are UTC."""
    import polars as pl

    zones = {time.tzinfo for time in times if isinstance(time, datetime)}
    if not zones:
        numbers = pl.Series(times, dtype=pl.Float64).round(6)
        return numbers.cast(pl.Int64) if (numbers == numbers.round()).all() else numbers
    dates = [time if isinstance(time, datetime) else None for time in times]
    in_utc = [date.astimezone(UTC).replace(tzinfo=None) if date and date.tzinfo else date for date in dates]
    column = pl.Series(in_utc, dtype=pl.Datetime("us"))
    if zones == {None}:
        return column
    zone = zones.pop()
    name = zone.key if isinstance(zone, ZoneInfo) and not zones else "UTC"
    return column.dt.replace_time_zone("UTC").dt.convert_time_zone(name)


def significant_digits(lowest: Any, highest: Any) -> Any:
    """How many digits show the variation of numbers in this range, however high their level. Takes arrays too."""
    with np.errstate(divide="ignore", invalid="ignore"):
        level = np.ceil(np.log10(np.maximum(np.abs(lowest), np.abs(highest)) / (highest - lowest)))
    return np.where(highest > lowest, np.clip(5 + level, 5, 17), _EXACT_DIGITS).astype(int)


def _rounded(numbers: Floats, lengths: Integers) -> Floats:
    """(columns, rows), with each forecast's rows at its own significant digits."""
    if not len(lengths):
        return numbers
    starts = np.cumsum(lengths) - lengths
    lowest, highest = (pick.reduceat(pick.reduce(numbers), starts) for pick in (np.fmin, np.fmax))
    digits = np.repeat(significant_digits(lowest, highest), lengths)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.abs(numbers)))
        is_exact = (np.abs(decimals) <= _EXACT_POWER) & (digits <= _EXACT_DIGITS)
        power = (10.0 ** np.arange(_EXACT_POWER + 1))[np.where(is_exact, np.abs(decimals), 0).astype(int)]
        rounded = np.where(decimals >= 0, np.round(numbers * power) / power, np.round(numbers / power) * power)
    return np.where(is_exact, rounded, numbers)


def _escape_formula(name: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name
