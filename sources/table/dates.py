"""One date, in the spellings that people use."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

# Also a polars pattern, so it has no look-around.
CLOCK = (
    r"(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:[.,][0-9]+)?))?\s*"
    r"(?P<half>[AaPp]\.?[Mm]\.?)?\s*(?P<zone>Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?)?"
)
POINTED_CLOCK = r"([012]?[0-9])\.([0-5][0-9])\.00"  # with other seconds it could be a date
DATE_AND_CLOCK = rf"^(?P<date>.{{1,40}}?)(?:[T ,_]+{CLOCK})?$"

_MONTHS = "january february march april may june july august september october november december"
MONTH_NUMBERS = {name[:length]: number for number, name in enumerate(_MONTHS.split(), 1) for length in (3, 4, 9)}
MONTH_NAME = f"(?i:{'|'.join(MONTH_NUMBERS)})"
_FRACTION = re.compile(r"-?\d+[.,]\d+")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")


class Readings(NamedTuple):
    """They differ only for dates like 01/02/2024."""

    day_first: date | None
    month_first: date | None


def looks_like_date(text: str) -> bool:
    match = None if _FRACTION.fullmatch(text) else re.match(DATE_AND_CLOCK, text)
    return match is not None and any(read_date(match["date"]))


@lru_cache(maxsize=1 << 16)
def read_date(text: str) -> Readings:
    text = _WEEKDAY.sub("", text.lower())
    if match := re.fullmatch(r"(\d{1,2})([-/.]) ?(\d{1,2})\2 ?(\d{4}|\d{2})", text):
        first, mark, second, year = match.groups()
        if mark == "-" and len(year) == 2:  # 24-01-13 has three readings
            return Readings(None, None)
        return Readings(_date(_year(year), int(second), int(first)), _date(_year(year), int(first), int(second)))
    found = _unambiguous(text)
    return Readings(found, found)


def _unambiguous(text: str) -> date | None:
    if match := re.fullmatch(r"([12]\d{3})(\d\d)(\d\d)", text):
        return _date(*map(int, match.groups()))
    if re.search(r"[^-/., a-z0-9年月日]|^\d+[.,]\d+$|^\d+ \d+$", text):
        return None
    words = re.findall(r"\d+|[a-z]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text))
    shape = "".join(_symbol(word) for word in words)
    numbers = [int(word) if word.isdigit() else MONTH_NUMBERS.get(word, 0) for word in words]
    match shape, numbers:
        case ("Ynn" | "Ybn", [year, month, day]) | ("nbY", [day, month, year]) | ("bnY", [month, day, year]):
            return _date(year, month, day)
        case ("Yn" | "Yb", [year, month]) | ("nY" | "bY", [month, year]) | ("Ymn", [year, _, month]):
            return _date(year, month, 1)
        case "nbn", [day, month, _]:
            return _date(_year(words[2]), month, day)
        case "bn", [month, _] if re.fullmatch(r"[a-z]{3}-\d\d", text):  # Excel's Jan-24
            return _date(_year(words[1]), month, 1)
        case ("Yqn", [year, _, quarter]) | ("qnY", [_, quarter, year]):
            return _date(year, 3 * quarter - 2, 1)
        case "Ywn", [year, _, week]:
            try:
                return date.fromisocalendar(year, week, 1)
            except ValueError:
                return None
    return None


def _symbol(word: str) -> str:
    if word.isdigit():
        return {1: "n", 2: "n", 4: "Y"}.get(len(word), "?")
    return "b" if word in MONTH_NUMBERS else word if word in ("q", "w", "m") else "?"


def _year(digits: str) -> int:
    """Two digits stand for 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
