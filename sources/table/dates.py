"""One date as text: the spellings that are read without help, and patterns for `time_format`."""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

# Polars uses these patterns too, so they have no look-around.
_HALF = r"(?P<half>[AaPp](?:\.?[Mm]\.?|\b))"
_ZONE = r"(?P<zone>(?:UTC|GMT)?[+-][0-9]{2}(?::?[0-9]{2})?|Z|UTC|GMT)"
_SECOND = r"(?P<second>[0-9]{1,2}(?:[.,][0-9]+)?)"
CLOCK = rf"(?P<hour>[0-9]{{1,2}}):(?P<minute>[0-9]{{1,2}})(?::{_SECOND})?\s*{_HALF}?\s*{_ZONE}?"
_SPAN_END = r"(?:(?: [-\u2013] | to )[0-9]+(?:[-./][0-9]+[-./]|:)[0-9].*|/[0-9]{4}-[0-9]{2}.*)"
_ZONE_NAME = r"(?: \(?[A-Z]{1,3}T(?:/[A-Z]{1,3}T)?\)?| \([^()0-9]+\))"
DATE_AND_CLOCK = rf"^(?P<date>.{{1,40}}?)(?:(?:[T ,_:]+| at ){CLOCK}{_ZONE_NAME}?)?{_SPAN_END}?$"
SHORT_CLOCKS = {
    r"^([0-9]{8})[T :_]([0-9]{2})([0-9]{2})([0-9]{2})(Z?)$": "${1} ${2}:${3}:${4}${5}",
    r"^([0-9]{8})[T :_]([0-9]{2})([0-9]{2})(Z?)$": "${1} ${2}:${3}${4}",
    r"^([0-9]{4}-[0-9]{2}-[0-9]{2})[T ]([0-9]{2})(Z?)$": "${1} ${2}:00${3}",
}
OTHER_CLOCKS = {
    r"^([0-9]{1,2})\.([0-9]{2})\.([0-9]{2})$": "${1}:${2}:${3}",
    r"^([0-9]{1,2})[:h]([0-9]{2})(?: ?(?:Uhr|h))?$": "${1}:${2}",
    r"^([0-9]{1,2}) ?([AaPp][Mm])$": "${1}:00 ${2}",
}
FOOTNOTE = r" ?(?:[*#&†‡¹²³⁴-⁹]+\)?| [0-9]\)|\([EFPRefpr]\)|\[(?:[a-z]|[Nn]ote [0-9]+)\])"

_MONTHS = (
    "january february march april may june july august september october november december",
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januar februar marts april maj juni juli august september oktober november desember",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
)
MONTH_NUMBERS = {
    name[:length]: number for names in _MONTHS for number, name in enumerate(names.split(), 1) for length in (3, 4, 9)
} | {"mrz": 3, "mrt": 3, "septiembre": 9}
del MONTH_NUMBERS["jui"]  # June or July
MONTH_NAME = f"(?i:{'|'.join(sorted(MONTH_NUMBERS, key=len, reverse=True))})"
_MARKED_YEAR = re.compile(r"(?:X|Y|FY ?)?((?:1[7-9]|20|21)[0-9]{2})(?: \[YR\1\]|\*+)?")
_WEEKDAY = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")

_TWO_DIGITS = {"m": "month", "d": "day", "e": "day", "H": "hour", "I": "hour", "M": "minute", "V": "week"}
_DIRECTIVES = {key: f"(?P<{name}>[0-9]{{1,2}})" for key, name in _TWO_DIGITS.items()} | {
    **dict.fromkeys("YG", "(?P<year>[0-9]{4})"),
    **dict.fromkeys("bB", r"(?P<month>[^\W\d]+)"),
    **dict.fromkeys("aAZ", "[A-Za-z/]+"),
    "y": "(?P<short_year>[0-9]{2})",
    "q": "(?P<quarter>[1-4])",
    "j": "(?P<day_of_year>[0-9]{1,3})",
    "S": "(?P<second>[0-9]{1,2})",
    "f": "(?P<fraction>[0-9]+)",
    "p": _HALF,
    "z": _ZONE,
    "%": "%",
}
_LIKELY_DIRECTIVES = {
    r"\d\d?:\d\d:\d\d([.,:])\d+": r"%H:%M:%S\1%f",
    r"(?<![\d.])\d\d?:\d\d:\d\d(?!\d)": "%H:%M:%S",
    r"(?<![\d:])\d\d?:\d\d(?![\d:]?\d)|(?<=\d{4}:)\d\d:\d\d$": "%H:%M",
    r"(?<![a-z%])[ap]m\b": "%p",
    r"(?<=[SMf])[+-]\d\d:?\d\d$|(?<= )[+-]\d{4}": "%z",
    r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*": "%a",
    rf"(?<![a-z%]){MONTH_NAME}(?![a-z])": "%b",
    r"(?<!\d)(1[6-9]|2[01])\d\d(?=(\d{4,})?(?!\d))": "%Y",
    r"(?<=[qtk])[1-4]\b|(?<!\d)[1-4](?=\W{0,2}[qtk])": "%q",
    r"(?<!%)(w[a-z]* ?)\d\d?": r"\1%V",
    r"(?<=%Y\W)\d{3}\b": "%j",
}
_SAYS = {"y": "%Y", "m": "%[bqVj]", "d": "%[qVj]", "H": "%H", "M": "%M", "S": "%S"}  # what makes a field needless


class Readings(NamedTuple):
    """A date read day first and month first. The two differ only for dates like 01/02/2024."""

    day_first: date | None
    month_first: date | None


def month_number(name: str) -> int:
    """Returns the number of a month's name, or 0 for any other text."""
    return MONTH_NUMBERS.get(name.lower().rstrip("."), 0)


def format_pattern(time_format: str) -> str:
    """A regular expression for a strftime format, with a named group for each part of the time."""
    text = time_format.replace("%F", "%Y-%m-%d").replace("%T", "%H:%M:%S").replace("%-", "%")
    pattern = ""
    for token in re.findall(r"%.?|\s+|.", text):
        if not token.startswith("%"):
            pattern += r"\s+" if token.isspace() else re.escape(token)
        elif token[1:] in _DIRECTIVES:
            pattern += _DIRECTIVES[token[1:]]
        else:
            raise ValueError(f"{token} is not one of {' '.join('%' + key for key in sorted(_DIRECTIVES))}.")
    groups = re.findall(r"\(\?P<(\w+)>", pattern)
    if not set(groups) - {"half", "zone"} or len(set(groups)) < len(groups):
        raise ValueError("name each part once, as in '%d.%m.%y %H:%M', or write unix, spreadsheet or decimal_year.")
    return f"(?i)^{pattern}$"


def likely_formats(text: str) -> list[str]:
    """The formats that this time may have. Its short numbers may be the year, month and day in the usual orders."""
    text = text[:50].replace("%", "%%")
    for pattern, directives in _LIKELY_DIRECTIVES.items():
        text = re.sub(pattern, directives, text, count=1, flags=re.IGNORECASE)
    if re.search(r"(?<!%)[^\W\d_]{4}", text) and not re.search("%[bqV]", text):  # a month in another language
        return []
    pieces, formats = re.split(r"\d\d?", text), []
    for order in ("ymd",) if re.match(r"[^%\d]*%Y", text) else ("ymd", "dmy", "mdy"):
        keys = [key for key in order + "HMS" if not re.search(_SAYS[key], text)]
        if len(pieces) <= len(keys) + 1:
            written = pieces[0] + "".join(f"%{key}{piece}" for key, piece in zip(keys, pieces[1:], strict=False))
            formats.append(written.replace("%H", "%I") if "%p" in written else written)
    formats = [written for written in formats if re.search("%[dj]", written) or not re.search("%[HI]", written)]
    return [written for written in dict.fromkeys(formats) if re.search("%[YymbjV]", written)]


@lru_cache(maxsize=1 << 12)
def looks_like_date(text: str) -> bool:
    if re.fullmatch(r"-?\d+([.,]\d+)?", text):
        return False
    match = re.match(DATE_AND_CLOCK, text)
    return bool(match and any(read_date(match["date"]))) or any(re.match(short, text) for short in SHORT_CLOCKS)


def time_in(column: str) -> str | None:
    """The date or the year that a column is named after."""
    if year := _MARKED_YEAR.fullmatch(column):
        return year[1]
    return column if looks_like_date(column) or re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d", column) else None


@lru_cache(maxsize=1 << 16)
def read_date(text: str) -> Readings:
    text = _WEEKDAY.sub("", re.sub(rf"(?:{FOOTNOTE}|\b [EFPRefpr])$", "", text).lower())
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
    if re.search(r"[^-/., \w]|^\d+[.,]\d+$|^\d+ \d+$", text):
        return None
    words = re.findall(r"\d+|[^\W\d]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b|\b(de|of)\b|[年月日]", " ", text))
    shape = "".join(_symbol(word) for word in words)
    numbers = [int(word) if word.isdecimal() else MONTH_NUMBERS.get(word, 0) for word in words]
    match shape, numbers:
        case ("Ynn" | "Ybn", [year, month, day]) | ("nbY", [day, month, year]) | ("bnY", [month, day, year]):
            return _date(year, month, day)
        case ("Yn" | "Yb", [year, month]) | ("nY" | "bY", [month, year]) | ("Ymn", [year, _, month]):
            return _date(year, month, 1)
        case "nbn", [day, month, _]:
            return _date(_year(words[2]), month, day)
        case "bn", [month, _] if re.fullmatch(r"\w{3}-\d\d", text):  # Excel's Jan-24
            return _date(_year(words[1]), month, 1)
        case ("Yqn", [year, _, quarter]) | ("qnY", [_, quarter, year]):
            return _date(year, 3 * quarter - 2, 1)
        case ("Ysn" | "Yhn", [year, _, half]) | ("snY" | "hnY", [_, half, year]):
            return _date(year, 6 * half - 5, 1)
        case "bbY", [month, last_month, year]:  # in a span, the year is that of the end
            return _date(year - (month > last_month), month, 1)
        case "bnnY" | "bnbnY", [month, day, *end, year]:
            return _date(year - (len(end) == 2 and month > end[0]), month, day)
        case "Ywn", [year, _, week]:
            try:
                return date.fromisocalendar(year, week, 1)
            except ValueError:
                return None
    return None


def _symbol(word: str) -> str:
    if word.isdecimal():
        return {1: "n", 2: "n", 4: "Y"}.get(len(word), "?")
    return "b" if word in MONTH_NUMBERS else word if word in ("q", "w", "m", "s", "h") else "?"


def _year(digits: str) -> int:
    """Two digits stand for 1969 to 2068, as in POSIX."""
    year = int(digits)
    return year if len(digits) == 4 else year + (1900 if year >= 69 else 2000)


def _date(year: int, month: int, day: int) -> date | None:
    try:
        return date(year, month, day)
    except ValueError:
        return None
