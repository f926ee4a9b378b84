"""The prompt for a question such as "What happened at 19:13?", as the task `event_qa` trains it."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta

import numpy as np

from tsllm.analysis.clock import MONTH_NAMES, WEEKDAYS
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message
from tsllm.schemas.record import Record
from tsllm.templates.events import EVENT_WINDOW, event_fields, local_time
from tsllm.templates.wordings import Wording, builtin_wording

_STEPS = 2 * EVENT_WINDOW[0]  # in the middle of the trained lengths, which are drawn on a log scale
_MONTH = "(?P<month>" + "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTH_NAMES) + r")\b\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?P<year>\d{4})\b"
_DATES = (
    r"\b(?P<year>\d{4})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)\b",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
    rf"\b{_MONTH} {_DAY}(?:,? {_YEAR})?",
    rf"\b{_MONTH} {_YEAR}",
)
_CLOCK = re.compile(
    r"(?<![\d:.])(?P<hour>\d\d?)(?=:\d\d|\s*[ap]\.?m\b)(?::(?P<minute>\d\d)(?::(?P<second>\d\d))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<utc>utc\b|gmt\b|z\b)?",
    re.IGNORECASE,
)
_DAY_WORD = re.compile(rf"\b(?:{'|'.join(WEEKDAYS)}|yesterday)\b", re.IGNORECASE)  # today is the latest steps
_DOUBTFUL_DATE = re.compile(r"(?<![\d/-])\d\d?(/\d\d?|\.\d\d?\.)")
_HOW = "Write it like 19:13, 19:13 on 4 March, or 2024-03-04 19:13."


def names_time(question: str) -> bool:
    """Whether the question names a time of day or a date."""
    return bool(_CLOCK.search(question) or _date_parts(question))


def event_prompt(
    record: Record,
    question: str,
    *,
    last: int | None = None,
    earlier: Sequence[str] = (),
    wording: Wording | None = None,
) -> Example:
    """Shows the steps around the time that the question names, or else the latest ones.

    Where several steps fit the time, as with 19:13 in a week of data, the latest is taken, and `meta["asked"]` says
    which that is. `last` is the number of steps to show. A follow-up keeps the day, or the whole time, of the
    `earlier` questions unless it names its own.
    """
    asked = None
    for text in [*earlier, question]:
        if names_time(text) or _DAY_WORD.search(text):
            asked = _asked_step(record, text, None if asked is None else local_time(record, asked).date())
    steps = min(last or _STEPS, record.length)
    start = record.length - steps if asked is None else min(max(asked - steps // 2, 0), record.length - steps)
    series = [record.window(channel, start, start + steps) for channel in record.channels if channel.role == "target"]
    if not (series := [one for one in series if not np.isnan(one.values).all()]):
        raise UserError(f"{record.id} has no value in the {steps:,} steps around that time.")
    wording = wording or builtin_wording("event_qa")
    parts = wording.render(event_fields(record, series, question, asked), len(series))
    meta = {"asked": None if asked is None else local_time(record, asked).isoformat()}
    return Example([Message("user", parts)], series, "event_qa", meta=meta)


def _date_parts(question: str) -> dict[str, int]:
    """Those of `year`, `month` and `day` that the question gives."""
    text = _CLOCK.sub(" @ ", question).replace("T @", " @")
    if not (found := next(filter(None, (re.search(pattern, text, re.IGNORECASE) for pattern in _DATES)), None)):
        return {}
    months = {name[:3].lower(): number for number, name in enumerate(MONTH_NAMES, 1)}
    return {key: months.get(text[:3].lower()) or int(text) for key, text in found.groupdict().items() if text}


def _clock(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    try:
        return time(hour, int(found["minute"] or 0), int(found["second"] or 0))
    except ValueError as error:
        raise UserError(f"{found[0].strip()} is no time of day. {_HOW}") from error


def _days(question: str, first: date, last: date, before: date | None) -> list[date]:
    """The days that fit the question: the one asked about `before`, then the latest. Today is the table's last."""
    days = [last - timedelta(back) for back in range((last - first).days + 1)]
    if parts := _date_parts(question):
        return [day for day in days if all(getattr(day, key) == value for key, value in parts.items())]
    if doubtful := _DOUBTFUL_DATE.search(question):
        raise UserError(f"{doubtful[0]} could be day first or month first. {_HOW}")
    words = re.findall("[A-Z][a-z]+", question.title())
    if weekdays := [number for number, name in enumerate(WEEKDAYS) if name in words]:
        return [day for day in days if day.weekday() in weekdays]
    if "Yesterday" in words:
        return days[1:2]
    if "Today" in words:
        return days[:1]
    return [before, *days] if before else days


def _asked_step(record: Record, question: str, day_before: date | None) -> int:
    if record.start is None:
        raise UserError(f"{record.id} has no dates, so the time in the question cannot be found. Set `time`.")
    first, before_last, last = (local_time(record, max(step, 0)) for step in (0, record.length - 2, record.length - 1))
    found, step = _CLOCK.search(question), last - before_last
    if not found and step * _STEPS < timedelta(days=1):
        raise UserError(f"a day has more steps than a model is shown, so name a time of day too. {_HOW}")
    for day in _days(question, first.date(), (last + step - timedelta.resolution).date(), day_before):
        wanted = datetime.combine(day, _clock(found) if found else time(12))
        if found and found["utc"] and record.zone:
            wanted = wanted.replace(tzinfo=UTC).astimezone(record.zone).replace(tzinfo=None)
        if first <= wanted < last + step:
            return bisect_right(range(record.length), wanted, key=lambda at: local_time(record, at)) - 1
    raise UserError(f"{record.id} runs from {first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}, which lacks that time.")
