"""Numbers as people and spreadsheets write them."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.example import Floats
from tsllm.sources.table.cells import MISSING, SHORT_COLUMN, kind_of, sample_of, usual_kind
from tsllm.sources.table.dates import FOOTNOTE
from tsllm.sources.table.options import wildcard
from tsllm.sources.table.questions import Remedy
from tsllm.sources.table.sheet import Sheet

Missing = Mapping[str, Sequence[str]] | Sequence[str] | None
_TRUTHS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_CURRENCY = r"(?:\b(?:R|US|A|C|NZ|HK|S))?\$|[€£¥₹₩₽₺₪]|^(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR)\b"
_SUFFIX = r"([0-9])( ?(?:%|°[CF]?)| \p{L}[\p{L}/0-9]{0,7})$"
_MAGNITUDES = dict.fromkeys(("k", "tsd", "thousand"), 1e3) | dict.fromkeys(("m", "mn", "mio", "million"), 1e6)
_MAGNITUDES |= dict.fromkeys(("b", "bn", "mrd", "billion"), 1e9) | {"trillion": 1e12}
_CHANGES_THE_NUMBER = (*_MAGNITUDES, "%", "cr", "dr")  # the last two are a bank's signs
_JOINED_UNIT = r"^([-+$€£]?[0-9][0-9.,]*)(\p{L}[\p{L}/]{0,5})$"
_FEWEST_READINGS, _MOST_UNITS = 10, 3
_FEWEST_GROUPED = 30  # different numbers such as 1,234, from which their form is evidence
_SURELY_NAMES = 16  # different ones in a sample of the cells
_EDGE_ROWS = 20  # at the top or the bottom of a table
_UNIT_LETTERS = set("CFKMVWghkms")
_BOUND = r"^[<>]=? ?[0-9][0-9.,]*$"
_TAIL = r"(?:[eE][-+]?[0-9]+)?$|^[-+]?(?i:inf|infinity|nan)$"
_LIST = r"""^\[\s*["']?([-+]?[.0-9]+([eE][-+]?[0-9]+)?|(?i:null|none|nan|n/?a))["']?\s*[,\]]"""
_FORMS = {
    ".": rf"^[-+]?(?:(?:[1-9][0-9]{{0,2}}(?:,[0-9]{{2,3}})*,[0-9]{{3}}|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+){_TAIL}",
    ",": rf"^[-+]?(?:(?:[1-9][0-9]{{0,2}}(?:\.[0-9]{{3}})+|[0-9]+)(?:,[0-9]*)?|,[0-9]+){_TAIL}",
}


@dataclass
class _Cells:
    text: pl.Series  # without units and grouping spaces; null where missing
    units: pl.Series | None = None
    plain: pl.Series | None = None  # the values, where every cell is a number as Python writes it
    factors: Floats | None = None  # that bring the cells to one magnitude

    @cached_property
    def fits(self) -> dict[str, pl.Series]:
        """For each decimal mark, the cells that are numbers under it."""
        return {mark: self.text.str.contains(form) for mark, form in _FORMS.items()}

    @cached_property
    def mark(self) -> str | None:
        """The decimal mark that these cells give away, if any does."""
        if self.plain is not None and self.text.head(100).str.contains(r"\.([0-9]{0,2}|[0-9]{4,})$").any():
            return "."  # the usual case, done quickly
        only = {mark: (self.fits[mark] & ~self.fits[other]).sum() for mark, other in (".,", ",.")}
        if any(only.values()):
            return max(only, key=lambda mark: only[mark])
        for grouping, mark in (",.", ".,"):
            # Decimals of a fixed width leave no whole numbers, and trimmed ones would not all have three digits.
            grouped = self.text.filter(self.text.str.contains(grouping, literal=True))
            if grouped.n_unique() >= _FEWEST_GROUPED and len(grouped) < self.text.count() - 2:
                return mark if grouped.str.ends_with("0").any() else None
        return None


class NumberReader:
    """Reads a sheet's columns. A column that does not show its decimal mark takes that of the others."""

    def __init__(self, sheet: Sheet, decimal: str | None, missing: Missing = None) -> None:
        self._sheet, self._decimal, self.missing = sheet, decimal or sheet.decimal, missing
        # Eurostat's first column is named like `geo\TIME_PERIOD`, and its `12.3 p` is provisional, not in pence.
        self._has_flags = any("\\time" in name.lower() for name in sheet.frame.columns[:1])
        self._cleaned: dict[str, _Cells] = {}
        self.is_numeric = cache(self._is_numeric)
        self.plain = cache(self._plain)
        self.kind = cache(lambda column: usual_kind(sheet.frame[column]))

    def _is_numeric(self, column: str) -> bool:
        """Most cells are numbers. `read` reports the others, so that one typo does not hide a column."""
        values = self._sheet.frame[column]
        if values.dtype != pl.String:
            return values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Null)
        first = values[0] if len(values) else None
        if (first is None or kind_of(first) != "number") and self.kind(column) in ("date", "clock"):
            return False
        if len(values) > SHORT_COLUMN and sum(map(_is_name, set(sample_of(values)))) > _SURELY_NAMES:
            return False  # which saves cleaning a long column of ids
        cells = self._cells(column)
        if not cells.text.count():  # an empty column, unless it names a thing called X
            return not values.is_in(["x", "X"]).any()
        units = 0 if cells.units is None else cells.units.drop_nulls().n_unique()
        if units > 2 * _MOST_UNITS or (units > 1 and values.n_unique() <= min(len(values) / 5, 20)):
            return False  # names that begin with a number, such as `48 Lozère` or `10 Y`
        if cells.plain is not None:
            return True
        fits = cells.fits["."] | cells.fits[","]
        if not fits.any():
            return False
        fits |= cells.text.str.contains(_BOUND)  # such as `<1`
        has_few_marks = (
            marks := cells.text.filter(~fits).n_unique()
        ) <= 3 and cells.text.n_unique() > _FEWEST_READINGS * marks
        return has_few_marks or 2 * fits.sum() >= cells.text.count()

    def _plain(self, column: str) -> Floats:
        """For guesses: the numbers without gaps if they leave no doubt, else none."""
        values = self._sheet.frame[column]
        if not self.is_numeric(column) or values.dtype == pl.Boolean:
            return np.empty(0)
        try:
            numbers = self.read(column)
        except UserError:
            return np.empty(0)
        return numbers[np.isfinite(numbers)]

    def is_whole(self, column: str) -> bool:
        values = self.plain(column)
        return len(values) > 0 and bool((values == np.floor(values)).all())

    def has_fractions(self, column: str) -> bool:
        """Tells whether the cells have decimals, unlike an id such as 17 or A17."""
        values = self._sheet.frame[column]
        if values.dtype == pl.String:
            return self.is_numeric(column) and bool(values.str.contains(r"[0-9][.,][0-9]*[1-9]").any())
        return values.dtype.is_numeric() and not self.is_whole(column)

    def unit(self, *columns: str) -> str | None:
        """The one unit in the cells of these columns, or else the one below the first column's name."""
        texts = {column: self._cells(column) for column in columns if self._sheet.frame[column].dtype == pl.String}
        written = (cells.units.drop_nulls() for cells in texts.values() if cells.units is not None)
        unit: str | None = next((units[0] for units in written if len(units)), None)
        if unit is None:
            return self._sheet.units.get(columns[0])
        for column, cells in texts.items():
            units = cells.text.clear(len(cells.text)) if cells.units is None else cells.units
            other = units != unit
            if unit.rpartition(" ")[2].lower() in _CHANGES_THE_NUMBER:  # 900 beside 1.2 M is not 900 million
                other |= units.is_null() & cells.text.str.contains("[1-9]")
            if len(odd := other.arg_true()):
                raise self._sheet.fault(column, odd[0], f"is not in {unit}, as other cells are.", ignoring(column))
        return unit

    def read(self, column: str) -> Floats:
        values = _without_marks(self._read(column), marks_for(column, self.missing))
        factors = self._cleaned[column].factors if column in self._cleaned else None
        return values if factors is None else np.round(values * factors, 9)

    def _read(self, column: str) -> Floats:
        values = self._sheet.frame[column]
        if values.dtype != pl.String:
            if not self.is_numeric(column):
                raise self._sheet.fault(column, 0, "is not a number.")
            return values.cast(pl.Float64).to_numpy()
        cells = self._cells(column)
        if cells.units is not None:
            self.unit(column)  # which refuses a mix
        if cells.plain is not None and (self._decimal == "." or not cells.text.str.contains(".", literal=True).any()):
            return cells.plain.to_numpy()
        mark = self._decimal or cells.mark or self._borrowed_mark(column)
        if cells.plain is not None and mark == ".":
            return cells.plain.to_numpy()
        misfits = (~cells.fits[mark]).arg_true()
        if len(misfits):
            words = self._sheet.frame[column].gather(misfits).unique(maintain_order=True).head(7).to_list()
            # A row of units or a total has words in several columns, and cannot be mended cell by cell.
            skipping = Remedy({"skip_rows": list(map(str, self._sheet.rows[misfits[:3]]))}, "to leave out such rows")
            remedies = [skipping] if len(misfits) <= 3 and "header_row" in self._sheet.found else []
            if len(words) < 7 and max(map(len, words)) < 25 and not (remedies and misfits[-1] < 2 < len(values) // 4):
                remedies = [Remedy({"missing": words}, "if it marks a gap"), *remedies[: len(words) > 1]]
            if (
                "header_row" in self._sheet.found
                and misfits[-1] < min(_EDGE_ROWS, len(values) // 4)
                and self._is_wordy(misfits[-1])
            ):
                naming = Remedy({"header_row": int(self._sheet.rows[misfits[-1]])}, "if that row names the columns")
                remedies.insert(0 if misfits[-1] > 1 else len(remedies), naming)
            if "header_row" in self._sheet.found and len(values) - misfits[0] < min(_EDGE_ROWS, len(values) // 4):
                remedies.append(Remedy({"skip_rows": [f"{self._sheet.rows[misfits[0]]}-"]}, "if the table ends there"))
            fits_other = any(fits[misfits[0]] for fits in cells.fits.values())
            problem = f"is not a number with {mark!r} as the decimal mark." if fits_other else "is not a number."
            raise self._sheet.fault(column, misfits[0], problem, *remedies, ignoring(column))
        digits = cells.text.str.replace_all("," if mark == "." else ".", "", literal=True)
        return digits.str.replace(",", ".", literal=True).cast(pl.Float64).to_numpy()

    def _is_wordy(self, index: int) -> bool:
        kinds = [kind_of(cell) for cell in self._sheet.frame.row(index) if isinstance(cell, str)]
        return kinds.count("word") > max(2 * kinds.count("number"), 1)

    def _borrowed_mark(self, column: str) -> str:
        cells = self._cells(column)
        # In a file with semicolons, 1.234 is as likely to be a thousand as 1,234 is anywhere.
        doubt = "[.,]" if self._sheet.separator == ";" else ","
        readable = cells.fits["."] & cells.text.str.contains("[.,]")
        if not readable.any():
            return "."
        if self.common_mark:
            return self.common_mark
        commas = cells.text.str.contains(",", literal=True)
        if self._sheet.separator == ";" and commas.all() and cells.text.n_unique() >= _FEWEST_GROUPED:
            return ","  # the reason for semicolons
        doubtful = (readable & cells.text.str.contains(doubt)).arg_true()
        if len(doubtful):
            problem = "could have a decimal mark or a thousands mark."
            raise self._sheet.fault(column, doubtful[0], problem, *(Remedy({"decimal": mark}) for mark in ".,"))
        return "."

    @cached_property
    def common_mark(self) -> str | None:
        """The decimal mark, if the columns that show theirs agree."""
        if self._decimal:
            return self._decimal
        texts = self._sheet.frame.select(pl.col(pl.String)).columns
        marks = {mark for column in texts if self.is_numeric(column) and (mark := self._cells(column).mark)}
        return marks.pop() if len(marks) == 1 else None

    def _cells(self, column: str) -> _Cells:
        if column not in self._cleaned:
            text = self._sheet.frame[column]
            if self._has_flags:
                text = text.str.replace(r"^([-0-9.]+|:) [a-z]{1,4}$", "${1}")
            if marks := marks_for(column, self.missing):
                text = text.set(text.is_in(marks).fill_null(False), None)
            self._cleaned[column] = _clean(text)
        return self._cleaned[column]


def _is_name(text: str) -> bool:
    return text[0].isalpha() and kind_of(text) == "word" and not re.search(_CURRENCY, text)


def ignoring(column: str) -> Remedy:
    return Remedy({"ignore": [column]}, "to leave out the column")


def marks_for(column: str, missing: Missing) -> list[str]:
    """What the option `missing` lists for this column."""
    if isinstance(missing, Mapping):
        return [mark for key, marks in missing.items() if wildcard(key).fullmatch(column) for mark in marks]
    return list(missing or ())


def numbers_among(marks: Sequence[str]) -> Floats:
    return pl.Series(marks, dtype=pl.String).cast(pl.Float64, strict=False).drop_nulls().to_numpy()


def _without_marks(values: Floats, marks: Sequence[str]) -> Floats:
    return np.where(np.isin(values, numbers_among(marks)), np.nan, values) if marks else values


def without_missing(text: pl.Series) -> pl.Series:
    return text.set(text.str.to_lowercase().is_in(list(MISSING)).fill_null(False), None)


def _clean(text: pl.Series) -> _Cells:
    plain = text.cast(pl.Float64, strict=False)
    if plain.count() == text.count():
        return _Cells(text, plain=plain)
    text = without_missing(text)
    if (plain := text.cast(pl.Float64, strict=False)).count() == text.count():
        return _Cells(text, plain=plain)
    text = text.str.replace(rf"([0-9]){FOOTNOTE}$|^((?:19|20)[0-9]{{2}}) ?[EPRepr]$", "${1}${2}")
    text = text.str.replace(r"^/Date\(([0-9]+)[-+0-9]*\)/$", "${1}")  # a Unix time from .NET
    text = text.str.normalize("NFKC").str.replace_all("[\u2212\u2013]", "-")
    if text.str.to_lowercase().drop_nulls().is_in(list(_TRUTHS)).all():
        text = text.str.to_lowercase().replace(_TRUTHS)
    if not text.str.contains("[0-9]|-$").any():  # words, which the slow steps below would not change
        return _Cells(text)
    text = _with_units_apart(text).str.replace(rf"^({_CURRENCY}) *-$", "${1}0")  # Excel's accounting format
    currencies = text.str.extract(_CURRENCY, 0)
    text = text.str.replace(rf" ?(?:{_CURRENCY}) ?", "")
    suffixes = text.str.extract(_SUFFIX, 2).str.strip_chars()
    factors = None
    if len(found := suffixes.drop_nulls().unique()) > 1 and all(suffix.lower() in _MAGNITUDES for suffix in found):
        sizes = {suffix: _MAGNITUDES[suffix.lower()] for suffix in found}  # 1.2M beside 900K is 1200 K
        least = min(sorted(sizes), key=lambda suffix: sizes[suffix])
        factors = suffixes.replace_strict(sizes, return_dtype=pl.Float64).fill_null(0).to_numpy() / sizes[least]
        suffixes = suffixes.replace(dict.fromkeys(sizes, least))
    units = (currencies + " " + suffixes).fill_null(currencies).fill_null(suffixes)
    text = text.str.replace(_SUFFIX, "${1}").str.replace(r"^\((.*)\)$|^([^-]*)-$", "-${1}${2}")
    grouped = text.str.contains(r"^[-+]?[0-9]{1,3}(?:[ '\u2019][0-9]{3})+(?:[.,][0-9]*)?$").fill_null(False)
    text = text.str.replace_all("[ '\u2019]", "").zip_with(grouped, text)
    plain = text.cast(pl.Float64, strict=False)
    return _Cells(text, units, plain if plain.count() == text.count() else None, factors)


def _with_units_apart(text: pl.Series) -> pl.Series:
    """`5.2kg` becomes `5.2 kg`. Names are a few such words (`4G`, `5G`), many endings, or a letter as in `101A`."""
    joined = text.filter(text.str.contains(_JOINED_UNIT)).unique()
    endings = set(joined.str.extract(_JOINED_UNIT, 2).unique())
    is_lettered = (
        any(len(ending) == 1 for ending in endings - _UNIT_LETTERS) and not joined.str.contains(r"[^\w]").any()
    )
    is_measured = len(joined) >= _FEWEST_READINGS or (
        len(endings) == 1 and joined.str.contains(r"^[0.,]+\p{L}{2}").any()
    )
    if not is_measured or len(endings) > _MOST_UNITS or is_lettered:
        return text
    return text.str.replace(_JOINED_UNIT, "${1} ${2}")


def read_list(sheet: Sheet, column: str, missing: Sequence[str] = ()) -> list[Floats]:
    """A column with a whole series in each cell: a Parquet list, or text such as `[1, 2.5, null]`."""
    cells = sheet.frame[column]
    if cells.dtype == pl.String:
        if len(odd := (~cells.str.contains(r"(?s)^\[.*\]$")).arg_true()):
            raise sheet.fault(column, odd[0], "is not a list of numbers like [1, 2.5].")
        cells = cells.str.strip_chars("[] ").replace("", None).str.split(",")
    lists = cells.arr.to_list() if isinstance(cells.dtype, pl.Array) else cells
    lengths = lists.list.len().fill_null(0).to_numpy()
    ends = np.cumsum(lengths, dtype=np.int64)
    items = lists.filter(lengths > 0).explode()
    if items.dtype == pl.String:
        items = without_missing(items.str.strip_chars("\"' \n"))
        items = items.set(items.is_in(list(missing)).fill_null(False), None)
    values = items.cast(pl.Float64, strict=False)
    if len(odd := (values.is_null() & items.is_not_null()).arg_true()):
        row = np.searchsorted(ends, odd[0], "right")
        raise sheet.fault(column, row, f"is not a list of numbers like [1, 2.5]: it has {excerpt(items[odd[0]])}.")
    return np.split(_without_marks(values.to_numpy(), missing), ends[:-1])


def holds_lists(cells: pl.Series) -> bool:
    if isinstance(cells.dtype, pl.List | pl.Array):
        return bool(cells.dtype.inner.is_numeric())
    if cells.dtype != pl.String or str(cells.max()) < "[" or not any(c.startswith("[") for c in sample_of(cells)):
        return False
    return 2 * cells.str.contains(_LIST).sum() > cells.count()
