"""Values as words. Whatever these functions write agrees with the value that it was written from."""

import math
import re
from typing import Any

from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS, Clock
from tsllm.analysis.values import Duration, Range, Signal, Step

TIME_STYLES = 4
_DURATION_UNITS = ("year", "month", "week", "day", "hour", "minute", "second", "millisecond")
_LONGEST_UNIT = 24
_SCALED_UNIT = re.compile(r"thousand|million|billion|index|ph$|\d", re.IGNORECASE)  # "3500 thousand USD" reads badly
_NO_RATIOS = re.compile(r"%|percent|°|\bdeg|\bdB|\bpH\b|temp", re.IGNORECASE)


def unit_suffix(unit: str | None) -> str:
    """What follows a number in this unit, with its space. It is empty for a unit that would not read well there."""
    if not unit or len(unit) > _LONGEST_UNIT or _SCALED_UNIT.match(unit):
        return ""
    return unit if unit == "%" else f" {unit}"


def difference_unit(suffix: str) -> str:
    """The suffix for a difference between two numbers that have this one."""
    return " percentage points" if suffix == "%" else suffix


def has_true_zero(signal: Signal) -> bool:
    """Whether a percentage of a value means something. That of a temperature or of another percentage misleads."""
    return signal.low >= 0 and not _NO_RATIOS.search(f"{signal.unit or ''} {signal.name}")


def decimals(spread: float) -> int:
    """The decimal places that show three digits of `spread`. It is negative where whole digits are rounded too."""
    return 2 - math.floor(math.log10(abs(spread)) + 1e-9) if spread and math.isfinite(spread) else 0


def format_number(value: float, spread: float | None = None, *, commas: bool = False) -> str:
    """Formats a value to three digits of `spread`, such as a series' range, or else of itself.

    An `int` is a count, and is written exactly.
    """
    if isinstance(value, int):
        return f"{value:,}" if commas else str(int(value))
    if not value:
        return "0"
    places = decimals(spread or value)
    if places < 0:  # rounding whole digits must leave two of them, or 140 would become 100
        places = min(max(places, decimals(value) - 1), 0)
    places = min(places, decimals(value) + 12)
    if places > 9 or abs(value) >= 1e15:
        return f"{value:.{max(places - decimals(value) + 3, 1)}g}"
    text = f"{round(value, places):z{',' if commas else ''}.{max(places, 0)}f}"
    return text.rstrip("0").rstrip(".") if places > 0 else text


def format_percent(value: float) -> str:
    """Formats a value that is in percent with two digits, or three from 100 on."""
    return format_number(float(value), 10 * abs(value) if abs(value) < 100 else None) + "%"


def format_duration(steps: float, clock: Clock | None = None) -> str:
    """Formats a duration in the largest unit that divides it, or else in one that reads well."""
    return round_duration(steps, clock)[0]


def round_duration(steps: float, clock: Clock | None = None) -> tuple[str, bool]:
    """The words of `format_duration`, and whether they are rounded, so that a sentence should say "about"."""
    clock = clock or (steps.clock if isinstance(steps, Duration) else Clock())
    units = ("year", "quarter") if clock.resolution == "quarter" else _DURATION_UNITS
    sizes = [(unit, size) for unit in units if (size := clock.steps_in(unit))]
    business = bool(sizes) and not clock.seconds
    count, noun, text = float(steps), "step", ""
    for unit, size in sizes if steps else ():
        own = steps / size
        slack = 0.51 if unit == "year" and size > 12 else 1e-6  # a year is no whole number of days or weeks
        if round(own) >= 1 and abs(own - round(own)) * size <= slack and (own <= 96 or size <= 1):
            return _counted(str(round(own)), "business day" if business and unit == "day" else unit), False
        if size <= 1 and own >= 1:
            count, noun, text = own, unit, format_number(own, max(10 * own, 100) if own < 100 else None)
            break
        if own >= 4 and unit not in ("month", "week") and not (unit == "year" and size <= 12 and own < 20):
            count, noun, text = own, unit, format_number(own, 10 if own < 10 else 100)
            break
    text = text or format_number(count, 10 if abs(count) < 10 else 100)
    return _counted(text, noun), not math.isclose(float(text), count, rel_tol=1e-6)


def _counted(count: str, noun: str) -> str:
    return f"{count} {noun}" if count == "1" else f"{count} {noun}s"


def format_time(step: Step, style: int = 0, *, year: bool = True, weekday: bool = False) -> str:
    """Formats a time as finely as the series is sampled. Styles 0 to 3 give 3 April, April 3, 2021-04-03 and 3 Apr."""
    time, resolution = step.time, step.clock.resolution
    if not (time and resolution):
        return f"step {int(step)}"
    month, quarter = MONTH_NAMES[time.month - 1][: 3 if style == 3 else None], (time.month + 2) // 3
    if resolution == "year":
        return str(time.year)
    if resolution == "quarter":
        return f"Q{quarter} {time.year}"
    if resolution == "month":
        return time.isoformat()[:7] if style == 2 else f"{month} {time.year}"
    date = format_date(step, style, year=year, weekday=weekday)
    if resolution == "day":
        return date
    clock = f"{time:%H:%M:%S}" if resolution == "second" else f"{time:%H:%M}"
    return f"{date} {clock}" if style == 2 else f"{clock} on {date}"


def format_date(step: Step, style: int = 0, *, year: bool = True, weekday: bool = False) -> str:
    """The day alone, also for a series that is sampled more finely."""
    time = step.time
    if not time or step.clock.resolution not in ("day", "minute", "second"):
        return format_time(step, style)
    month = MONTH_NAMES[time.month - 1][: 3 if style == 3 else None]
    if style == 2:
        date = time.date().isoformat()
    elif style == 1:
        date = f"{month} {time.day}, {time.year}" if year else f"{month} {time.day}"
    else:
        date = f"{time.day} {month} {time.year}" if year else f"{time.day} {month}"
    return f"{WEEKDAYS[time.weekday()]}{',' * (style == 1)} {date}" if weekday else date


def time_preposition(step: Step) -> str:
    """The word that goes before `format_time(step)`: "at" 14:00 or a step, "on" a day, "in" a month or year."""
    resolution = step.clock.resolution if step.time else None
    return "on" if resolution == "day" else "in" if resolution in ("month", "quarter", "year") else "at"


def format_value(value: Any) -> str:
    """Any value of an expression, precisely, for a message that says what a figure should have been."""
    if value is None or isinstance(value, bool):
        return "unclear" if value is None else str(value).lower()
    if isinstance(value, Step):
        dated = value.time and value.clock.resolution
        return f"step {int(value)}" + (f" ({format_time(value, weekday=True)})" if dated else "")
    if isinstance(value, Duration):
        steps, words = _counted(f"{value:.6g}", "step"), format_duration(value)
        return steps if words.removesuffix("s").endswith("step") else f"{steps} ({words})"
    if isinstance(value, Range):
        return f"{value.low:.6g} to {value.high:.6g}"
    if isinstance(value, Signal):
        return f"a series of {_counted(str(value.n), 'step')}"
    return f'"{value}"' if isinstance(value, str) else f"{value:.8g}"
