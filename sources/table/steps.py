"""Lays the rows of many series on their calendar at once, so that missing times become gaps."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from tsllm.schemas.example import Floats
from tsllm.schemas.frequency import MONTHS, Frequency
from tsllm.sources.table import limits
from tsllm.sources.table.calendar import LEAST_ROWS, Calendar, are_months, find_calendar
from tsllm.sources.table.questions import NO_TIME, Question
from tsllm.sources.table.sheet import Mask, Rows
from tsllm.sources.table.times import DAY, HOUR, Ticks, Times, month_starts, months_of


@dataclass
class Steps:
    """The steps of all series, one series after another."""

    edges: list[int]  # where each series begins, and where the last one ends
    ticks: Ticks
    values: Floats  # (channels, steps)
    freqs: list[Frequency | None]
    regular: list[bool]  # whether a series' start and frequency give all its times

    def starts(self, utc: bool) -> list[datetime]:
        starts: list[datetime] = self.ticks[self.edges[:-1]].astype("datetime64[us]").tolist()
        return [start.replace(tzinfo=UTC) for start in starts] if utc else starts


def choose_calendar(times: Times, within: Mask, freq: Frequency | None) -> tuple[Calendar, bool]:
    """The calendar of sorted times, and whether it runs on the local clock, as opening hours and shifts do."""
    calendar = find_calendar(times.ticks, within, times.dated, freq)
    if times.offsets is None or freq or not times.offsets.any():
        return calendar, False
    clock = times.ticks + times.offsets
    if ((np.diff(clock) <= 0) & (np.diff(times.ticks) > 0) & within).any():
        return calendar, False
    local = find_calendar(clock, within, True, None)
    is_better = local.open_times is not None or (
        local.step > HOUR and not local.loose and (calendar.loose or calendar.step < local.step)
    )
    return (local, True) if is_better else (calendar, False)


def lay_out(
    times: Times,
    starts: Rows,
    values: Floats,
    calendar: Calendar,
    *,
    is_local: bool = False,
    slipped: Mask | None = None,
    own_steps: bool = False,
) -> Steps:
    """Places the rows of many series on their calendar.

    `starts` is the first row of each series. The rows of those that `slipped` become consecutive steps, whatever their
    times.
    """
    ticks, counts = times.ticks, np.diff(starts, append=len(times.ticks))
    clock = ticks + times.offsets if is_local and times.offsets is not None else ticks

    def always(pairs: Mask) -> Mask:
        """For each series, whether this holds for every row and the next."""
        pairs = np.append(pairs, True)
        pairs[starts[1:] - 1] = True
        return np.asarray(np.logical_and.reduceat(pairs, starts))

    freqs = [calendar.frequency] * len(starts)
    spans = np.append(calendar.distances(clock), 1)  # how many steps each row stands for, with the gap after it
    consecutive = np.zeros(len(starts), dtype=bool) if slipped is None else slipped.copy()
    is_plain = calendar.step > 0 and calendar.open_times is None
    distances = np.diff(ticks)
    regular = always(distances == spans[:-1] * calendar.step) & is_plain & ~consecutive
    if own_steps and not (is_plain and always(distances == calendar.step).all()):
        for series, freq in _own_frequencies(ticks, starts, counts, always, calendar).items():
            freqs[series], consecutive[series], regular[series] = freq, True, freq.unit not in MONTHS
    if any(freq and freq.unit in MONTHS for freq in set(freqs)):
        regular |= _same_day_of_month(ticks, always) & np.array([bool(f and f.unit in MONTHS) for f in freqs])
    spans[starts[1:] - 1] = 1
    if consecutive.any():
        spans[np.repeat(consecutive, counts)] = 1
    lengths = np.add.reduceat(spans, starts)
    edges = [0, *np.cumsum(lengths).tolist()]
    if edges[-1] > len(ticks):
        _check_gaps(times, spans, lengths > limits.MAX_GAP_RATIO * counts, counts, len(values))
        places = np.cumsum(spans) - spans
        rows = np.repeat(np.arange(len(ticks)), spans)
        ticks = ticks[rows] + calendar.advance(clock[rows], np.arange(edges[-1]) - places[rows]) - clock[rows]
        values, filled = np.full((len(values), edges[-1]), np.nan), values
        values[:, places] = filled
    return Steps(edges, ticks, values, freqs, regular.tolist())


def _own_frequencies(
    ticks: Ticks, starts: Rows, counts: Rows, always: Callable[[Mask], Mask], calendar: Calendar
) -> dict[int, Frequency]:
    """A long table may mix frequencies, so a series that is evenly spaced keeps its own."""

    def even(positions: Ticks) -> Ticks:
        distances = np.diff(positions, append=positions[-1])
        first = distances[starts]
        return np.asarray(first * (always(distances[:-1] == np.repeat(first, counts)[:-1]) & (counts >= LEAST_ROWS)))

    steps = even(ticks)
    found = {
        i: Frequency.of_step(int(steps[i])) for i in np.flatnonzero((steps > 0) & (steps != calendar.step)).tolist()
    }
    if (long := always(np.diff(ticks) >= 24 * DAY)).any():
        months = months_of(ticks)
        fits = long & always(are_months(np.diff(ticks), np.diff(months))) & ((steps == 0) | (steps % (7 * DAY) > 0))
        months = even(months) * fits
        found |= {i: Frequency.of_months(int(months[i])) for i in np.flatnonzero(months > 0).tolist()}
    return found


def _same_day_of_month(ticks: Ticks, always: Callable[[Mask], Mask]) -> Mask:
    """Then `Frequency.advance` gives every date. The 28th to 30th can be either a fixed day or a month's end."""
    months = months_of(ticks)
    into, left = ticks - month_starts(months), month_starts(months + 1) - ticks
    return always((np.diff(into) == 0) & (into[1:] < 27 * DAY)) | always((np.diff(left) == 0) & (left[1:] <= DAY))


def _check_gaps(times: Times, spans: Ticks, too_sparse: Mask, counts: Rows, channels: int) -> None:
    if not too_sparse.any() and (spans.sum() - len(spans)) * channels <= limits.MAX_SERIES_CELLS:
        return
    row = int((spans * np.repeat(too_sparse | ~too_sparse.any(), counts)).argmax())
    ends = times.ticks[row : row + 2]
    before, after = ends.astype("datetime64[us]").astype("datetime64[s]") if times.dated else ends / 1e6
    raise Question(
        f"the time jumps from {before} to {after}, so that {len(spans):,} rows would span {spans.sum():,} steps."
        + " Correct it, or choose a coarser `freq` with `repeats`." * times.dated,
        [NO_TIME],
    )
