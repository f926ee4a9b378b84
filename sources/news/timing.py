"""When a news item appeared, and the first close at which it was known."""

import numpy as np
import polars as pl

from tsllm.sources.dated_tables import Days
from tsllm.sources.table.dates import CLOCK
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.reader import read_times
from tsllm.sources.table.sheet import Sheet

_MARKET = "America/New_York"
_CLOSE, _EARLY_CLOSE = 16, 13
_FRIDAY = 5


def market_times(sheet: Sheet, column: str, options: TableOptions) -> pl.DataFrame:
    """Each row's `time` in New York, and whether it is `timed`, since midnight stands for an unknown time of day.

    A time without a zone is taken for New York's. If it is really UTC, the item is only held back a few hours.
    """
    cells = sheet.frame[column]
    text = cells.dt.to_string("iso") if cells.dtype.is_temporal() else sheet.strings(column)
    zone = text.str.extract_groups(f"{CLOCK}$").struct.field("zone")
    # One file has rows with and without a zone, and midnight is midnight only as it was written.
    zoneless = Sheet(pl.DataFrame({column: text.str.strip_suffix(zone.fill_null("")).str.strip_chars()}), sheet.rows)
    times = read_times(zoneless, NumberReader(zoneless, options.decimal), [column], options)
    if not (times.dated and times.known.all()):
        raise sheet.fault(column, int(times.known.argmin()), "is not a date. Write it like 2024-01-31 14:30.")
    frame = pl.DataFrame({"written": times.ticks.astype("datetime64[us]"), "zone": zone})
    written, zones = pl.col("written"), pl.lit("Z") if times.utc else pl.col("zone")
    digits = zones.str.replace_all(r"\D", "").str.pad_end(4, "0").cast(pl.Int64)
    minutes = (digits // 100 * 60 + digits % 100) * pl.when(zones.str.starts_with("-")).then(-1).otherwise(1)
    local = (written - pl.duration(minutes=minutes)).dt.replace_time_zone("UTC").dt.convert_time_zone(_MARKET)
    timed = written != written.dt.truncate("1d")
    return frame.select(
        time=pl.when(timed & zones.is_not_null()).then(local.dt.replace_time_zone(None)).otherwise(written),
        timed=timed,
    )


def known_from() -> pl.Expr:
    """The first day by whose close a row of `market_times` had surely appeared, as a number of days."""
    time = pl.col("time").dt
    month, day, friday = time.month(), time.day(), time.weekday() == _FRIDAY
    # Around Independence Day, Thanksgiving and Christmas. Assuming an early close only delays news.
    early = (
        ((month == 7) & ((day == 3) | ((day == 5) & friday)))
        | ((month == 11) & day.is_between(23, 29) & friday)
        | ((month == 12) & ((day == 24) | ((day == 26) & friday)))
    )
    before_close = pl.col("timed") & (time.hour() < pl.when(early).then(_EARLY_CLOSE).otherwise(_CLOSE))
    return time.date().cast(pl.Int64) + (~before_close).cast(pl.Int64)


def on_trading_days(news: pl.DataFrame, days: Days, dropped: dict[str, int]) -> pl.DataFrame:
    """One ticker's news in time order and without repeats, each with its `step` among `days` and its `date`."""
    day = pl.col("time").dt.date()
    # Benzinga's raw and processed files repeat each other, and only one may know the time.
    distinct = news.sort("timed", "time", descending=[True, False]).filter(pl.struct("text", day).is_first_distinct())
    steps = pl.DataFrame({"day": days, "step": np.arange(len(days))})
    placed = (
        distinct.with_columns(day=known_from())
        .filter(pl.col("day").is_between(int(days[0]), int(days[-1])))
        .sort("day", day, ~pl.col("timed"), "time", "text")
        .join_asof(steps, on="day", strategy="forward")
    )
    dropped["news that repeats"] = len(news) - len(distinct)
    dropped["news outside its prices' time"] = len(distinct) - len(placed)
    date = pl.when("timed").then(pl.col("time").dt.to_string("%F %R")).otherwise(day.cast(pl.String))
    return placed.select("step", "text", date=date)
