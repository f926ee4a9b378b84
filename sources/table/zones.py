"""From the times as they were written to those of the steps: time zones, and rounding to `freq`."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta, tzinfo
from functools import cache
from importlib import resources
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
import polars as pl

from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency, Offsets
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.questions import Question, Remedy
from tsllm.sources.table.sheet import Mask, Rows, Sheet
from tsllm.sources.table.times import DAY, HOUR, Ticks, Times, month_starts, months_of


def settle_times(
    sheet: Sheet,
    column: str,
    times: Times,
    options: TableOptions,
    series: Rows | None = None,
    empty: Mask | None = None,
) -> Times:
    """Daily data ends on the local calendar, and finer data in UTC, where no hour is skipped or repeated.

    `series` numbers each row's series, which tells the two readings of a repeated hour apart. Rows that are `empty`
    may lie in the hour that the clocks skip, and then have no time.
    """
    if not times.dated:
        return times
    zone, freq, clock = options.timezone, options.frequency, times.ticks
    utc = None if times.offsets is None else clock - times.offsets
    if utc is not None and zone:
        clock = _utc_to_local(utc, zone)
    if (utc is None and not zone) or (freq and MICROSECONDS.get(freq.unit, DAY) >= DAY) or np.ptp(clock % DAY) == 0:
        return Times(_round_down(clock, freq) if freq else clock, times.known)
    known = times.known
    if utc is not None and not (zone or freq) and not np.ptp(clock - utc) and (zones := _zones_of_opening(utc[known])):
        remedies = [Remedy({"timezone": name}, "(or another zone) if they follow its clock") for name in zones]
        problem = f"column {column!r}: the opening hours move by one hour, as they do in UTC when the clocks change."
        raise Question(problem, [*remedies, Remedy({"timezone": "UTC"}, "to keep the gaps")], int(sheet.rows.max()))
    if utc is None:
        utc, skipped = local_to_utc(clock, str(zone), series)
        if (faulty := skipped if empty is None else skipped & ~empty).any():
            fixed = Remedy({"timezone": "UTC"}, "if this clock has no daylight saving")
            raise sheet.fault(column, faulty.argmax(), f"does not exist in {zone}: the clocks skip it.", fixed)
        known = known & ~skipped
    return Times(_round_down(utc, freq) if freq else utc, known, offsets=clock - utc, utc=True)


def local_to_utc(clock: Ticks, zone: str, series: Rows | None = None) -> tuple[Ticks, Mask]:
    """Converts local times to UTC, and also returns which of them do not exist."""
    series = np.zeros(len(clock), dtype=np.int64) if series is None else series
    table = pl.DataFrame({"series": series, "time": clock})
    seen_before = table.select(pl.int_range(pl.len()).over("series", "time") > 0).to_series().to_numpy()
    newest_first = np.sign(np.diff(clock[np.argsort(series, kind="stable")])).sum() < 0
    ambiguous = pl.Series(["earliest", "latest"]).gather((seen_before != newest_first).astype(np.uint32))
    stamps = pl.Series(clock).cast(pl.Datetime("us"))
    stamps = stamps.dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")
    skipped = stamps.is_null().to_numpy()
    return np.where(skipped, clock, stamps.to_physical().fill_null(0).to_numpy()), skipped


def zones_going_back(tick: int, text: str = "", *, day_before: bool = False) -> list[str]:
    """A zone for each clock that shows this time twice, or went back in the day before it. The commonest is first.

    An abbreviation in `text`, such as EST, chooses among them. Otherwise a rare clock yields to a common one.
    """
    time, words = np.datetime64(tick, "us").item(), set(re.findall("[A-Z]{3,4}", text))
    earlier, later = time - timedelta(day_before), time.replace(fold=1)
    clocks, named = defaultdict[timedelta, set[str]](set), defaultdict[timedelta, set[str]](set)
    for zone in (ZoneInfo(name) for name in available_timezones() if "/" in name):
        if (offset := zone.utcoffset(earlier)) is not None and offset - timedelta(hours=1) == zone.utcoffset(later):
            (named if words & {zone.tzname(earlier), zone.tzname(later)} else clocks)[offset].add(zone.key)
    return _best_known((named or clocks).values())


def _best_known(clocks: Iterable[set[str]]) -> list[str]:
    """One name for each group of zones with the same clock, commonest first, and none for rare clocks."""
    groups = sorted(clocks, key=lambda names: (-len(names), min(names)))
    groups = [names for names in groups if 10 * len(names) >= len(groups[0])]
    return [next((name for name in _known_zones() if name in names), min(names)) for names in groups]


@cache
def _known_zones() -> list[str]:
    """The best-known name for each of today's clocks."""
    lines = resources.files("tzdata.zoneinfo").joinpath("zonenow.tab").read_text("utf-8").splitlines()
    return [line.split("\t")[2] for line in lines if not line.startswith("#")]


def _zones_of_opening(utc: Ticks) -> list[str]:
    """The zones in which opening hours stay fixed that move in UTC. Those that put them around noon come first."""
    closed = np.flatnonzero(np.bincount(utc % DAY // HOUR, minlength=24) == 0)
    if not 3 <= len(closed) <= 21:
        return []
    times = np.unique(utc)
    pauses = np.diff(times)
    nights = np.flatnonzero(pauses > max(4 * HOUR, pauses[pauses < DAY].max(initial=0) // 2))  # not the lunch breaks
    opens, closes = times[np.append(0, nights + 1)], times[np.append(nights, -1)]
    if len(opens) < 5 or len(times) < 2 * len(opens) or not np.isin(np.diff(opens) % DAY, (HOUR, DAY - HOUR)).any():
        return []

    def usual(ticks: Ticks, zone: str) -> tuple[int, float]:
        """The commonest local time of day, and the share of the days that have it."""
        clocks, counts = np.unique(_utc_to_local(ticks, zone) % DAY, return_counts=True)
        return int(clocks[counts.argmax()]), counts.max() / len(ticks)

    (_, opens_in_utc), (_, closes_in_utc) = usual(opens, "UTC"), usual(closes, "UTC")

    def fits(zone: str) -> bool:
        try:
            (opening, share), (closing, closing_share) = usual(opens, zone), usual(closes, zone)
        except pl.exceptions.ComputeError:  # polars does not know every name
            return False
        return share > opens_in_utc and share >= 0.8 and closing_share >= closes_in_utc and opening < closing

    if not any(map(fits, _known_zones())):
        return []
    year, clocks = opens[0] + np.arange(0, 366 * DAY, HOUR), defaultdict[bytes, set[str]](set)
    for zone in available_timezones():
        if "/" in zone and fits(zone):
            clocks[_utc_to_local(year, zone).tobytes()].add(zone)
    zones = _best_known(clocks.values())
    return sorted(zones, key=lambda zone: abs(usual(opens, zone)[0] + usual(closes, zone)[0] - 25 * HOUR))[:3]


def _utc_to_local(utc: Ticks, zone: str) -> Ticks:
    stamps = pl.Series(utc).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
    return stamps.dt.replace_time_zone(None).to_physical().to_numpy()


def local_clock(times: Times, options: TableOptions) -> tzinfo | None:
    """What a record needs to tell local times from its times in UTC."""
    if not times.utc or times.offsets is None or not times.offsets.any():
        return None
    if options.timezone:
        return ZoneInfo(options.timezone)
    order = np.argsort(times.ticks, kind="stable")
    changes = order[np.flatnonzero(np.diff(times.offsets[order], prepend=DAY))]
    if len(changes) > 4 + np.ptp(times.ticks) // (60 * DAY):  # the series lie in different zones
        return None
    return Offsets(times.ticks[changes].tolist(), times.offsets[changes].tolist())


def _round_down(ticks: Ticks, freq: Frequency) -> Ticks:
    """To the start of the period. Periods of several days count from the table's first day."""
    if freq.unit in MONTHS:
        size = freq.multiple * MONTHS[freq.unit]
        return month_starts(months_of(ticks) // size * size)
    if freq.unit == "SM":
        starts = month_starts(months_of(ticks))
        return np.asarray(starts + 14 * DAY * (ticks - starts >= 14 * DAY))
    step = DAY if freq.unit == "B" else freq.multiple * MICROSECONDS[freq.unit]
    origin = ticks.min() // DAY * DAY
    return np.asarray(origin + (ticks - origin) // step * step)
