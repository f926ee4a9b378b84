"""A quick verdict on what a cell holds, for inference. The strict readers are in numbers.py and times.py."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import Literal

import polars as pl

from tsllm.sources.table.dates import CLOCK, OTHER_CLOCKS, looks_like_date

Kind = Literal["empty", "number", "date", "clock", "word"]
KINDS: tuple[Kind, ...] = ("number", "date", "clock", "word")  # in a tie, the first wins

_MARKS = ("", "'-", "\u2013", "\u2014", "?", "\u2026", ":", "x", "\\n")
_RUNS = tuple(mark * count for mark in "-.*" for count in range(1, 9))
_WORDS = ("na", "n/a", "n/e", "n.a.", "<na>", "nan", "nat", "null", "none", "nil", "missing", "nd")
_SPREADSHEET_ERRORS = ("#n/a", "#n/a n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING = frozenset((*_MARKS, *_RUNS, *_WORDS, *_SPREADSHEET_ERRORS))
TOTAL = r"(?i)^(grand )?(totals?|sum|summe|gesamt):?$"
SUMMARY = r"(?i)^(\S+ )?(totals?|sum|summe|gesamt|sub-?total|average|mean)( \S+)?:?$"

_NUMBER = re.compile(
    r"([A-Z]{1,2}\$|[A-Z]{3} )?[-+\u2212(\[$€£¥₹ ]*[.,]?\d[-+\d.,eE'\s]*[)\]]?(\s*[%€°*#†‡]\S*|\s+\S{1,6})?"
    r"|[-+]?inf(inity)?|\[.*,.*\]"
)
_CLOCK = re.compile(rf"(?!\d+:\d$){CLOCK}( ?[-\u2013] ?\d\d?:\d\d)?")  # 2:1 is a score
_SHAPED_LIKE_A_DATE = re.compile(r"(\d\d?\.? [^\W\d]+\.? \d{4}|(\d\d|\d{4})([-/])\d\d\3(\d\d|\d{4}))([ T].*)?")
_SAME_DIGITS = str.maketrans("023456789", "111111111")
_POINTED_CLOCK = re.compile(r"[012]?\d\.[0-5]\d\.00")  # with other seconds it could be a date
_SAMPLED_CELLS = 24
SHORT_COLUMN = 2000  # Python is through so few cells before polars has begun


def kind_of(cell: str) -> Kind:
    if len(cell) > 80:
        return "number" if cell[0] + cell[-1] == "[]" else "word"
    return _kind_of_shape(shape_of(cell))


def shape_of(cell: str) -> str:
    """Reduces a cell to its pattern. A column has few patterns, so results can be cached by pattern."""
    return cell.translate(_SAME_DIGITS)


@lru_cache(maxsize=1 << 12)
def _kind_of_shape(shape: str) -> Kind:
    shape = unicodedata.normalize("NFKC", shape).strip()
    if shape.lower().replace("/1!", "/0!") in MISSING and shape != "x":  # a usual name of a column
        return "empty"
    if re.search(r"[\t;|]", shape):  # the line was split at the wrong separator
        return "word"
    if looks_like_date(shape) or _SHAPED_LIKE_A_DATE.fullmatch(shape):
        return "date"
    if _CLOCK.fullmatch(shape) or any(re.match(other, shape) for other in OTHER_CLOCKS):
        return "clock"
    return "number" if _NUMBER.fullmatch(shape) else "word"


def stride(count: int, wanted: int) -> int:
    """For a sample of rows. It shares no factor with 12, so that it does not fall in step with months or hours."""
    return next(step for step in range(count // wanted + 1, count + 8) if step % 2 and step % 3)


def sample_of(cells: pl.Series) -> list[str]:
    """A few filled cells from all over a column of text."""
    if cells.dtype != pl.String:
        return []
    if len(cells) <= SHORT_COLUMN:
        filled = list(filter(None, cells.to_list())) if cells.null_count() else cells.to_list()
        return filled[:: stride(len(filled), _SAMPLED_CELLS)]
    return cells.drop_nulls().gather_every(stride(cells.count(), _SAMPLED_CELLS)).to_list()


def mentions(cells: pl.Series, words: tuple[str, ...]) -> bool:
    """Whether any cell of a column of text has one of these words, in any case."""
    if len(cells) > SHORT_COLUMN:
        return bool(cells.str.contains_any(list(words), ascii_case_insensitive=True).any())
    text = "\n".join(filter(None, cells.to_list())).lower()
    return any(word in text for word in words)


def usual_kind(cells: pl.Series) -> Kind:
    """What most filled cells of a column of text are."""
    shapes = shape_of("\0".join(sample := sample_of(cells))).split("\0")
    kinds = {shape: kind_of(shape) for shape in set(shapes)}
    found = [kinds[shape] for shape in shapes]
    kind = max(KINDS, key=found.count)
    if kind == "date" and all(_POINTED_CLOCK.fullmatch(cell) for cell in sample):
        return "clock"
    return kind if 2 * found.count(kind) > len(found) else "word"


def holds_dates(cells: pl.Series) -> bool:
    return cells.dtype in (pl.Date, pl.Datetime) or usual_kind(cells) == "date"


def holds_clocks(cells: pl.Series) -> bool:
    return cells.dtype == pl.Time or usual_kind(cells) == "clock"


def most_are(fits: Callable[[str], object], cells: pl.Series) -> bool:
    sample = sample_of(cells)
    return 2 * sum(bool(fits(text)) for text in sample) > len(sample)
