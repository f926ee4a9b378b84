"""Dates that are written as one number. Read as a counter, they would have a false gap at each turn of a year."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.schemas.example import Floats
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.time_columns import DATE_NAME

YEAR_NAME = r"year|date|period|jahr|año|année|^(fy|yr)$"
_OTHER_ORDERS = {6: ("%y%m%d", "%d%m%y", "%m%d%y"), 8: ("%d%m%Y", "%m%d%Y")}  # by the number of digits
_PARTS_OF_A_YEAR = ((10, 4), (100, 53), (1000, 366))  # the year's factor, and the last quarter, week or day
_SURELY_DATES = 0.9  # if this share of the numbers are dates, the others are mistakes


def packed_dates(sheet: Sheet, column: str, values: Floats) -> NDArray[np.int64] | None:
    """Microseconds since 1970, or None where the numbers are not such dates."""
    name = "year" if sheet.is_index(column) else column.lower()
    if (values % 1).any():
        values = _without_point(values, 1 if "quarter" in name else 2)
    if not 1000 <= values.min() <= values.max() < 1e14 or (values % 1).any():
        return None
    numbers, index = np.unique(values.astype(np.int64), return_inverse=True)
    digits = pl.Series(numbers).cast(pl.String)
    stamps = _year_first(digits, name)
    if stamps is not None and not stamps.has_nulls():
        return np.asarray(stamps.to_physical().to_numpy()[index])
    if stamps is not None and stamps.count() >= _SURELY_DATES * len(stamps):
        row = stamps.is_null().to_numpy()[index].argmax()
        raise sheet.fault(column, row, "is not a date, as the other rows are. Write the dates like 2024-01-31.")
    if _turns_with_the_year(numbers):
        problem = "is a year with a part of it. Name the column `week` or `quarter`, or write it like 2024-W05."
        raise sheet.fault(column, 0, problem)
    width = len(digits[-1])
    for order in _OTHER_ORDERS.get(width, ()) if re.search(f"day|{DATE_NAME}", name) else ():
        if not digits.str.zfill(width).str.to_date(order, strict=False).has_nulls():
            raise sheet.fault(column, 0, "is a date that does not begin with its full year. Write it like 2024-01-31.")
    return None


def _turns_with_the_year(numbers: NDArray[np.int64]) -> bool:
    """As 202352 does before 202401, where a counter would go on."""
    for size, most in _PARTS_OF_A_YEAR:
        years, parts = np.divmod(numbers, size)
        if 1900 <= years[0] < years[-1] < 2100 and 1 <= parts.min() < parts.max() <= most:
            return True
    return False


def _without_point(values: Floats, decimals: int) -> Floats:
    """2024.01 is 202401. Other numbers stay as they are."""
    are_such = 1000 <= values.min() <= values.max() < 3000 and (values == values.round(decimals)).all()
    return np.round(values * 10**decimals) if are_such else values


def _year_first(digits: pl.Series, name: str) -> pl.Series | None:
    """Null where a number is no date. `digits` is sorted."""
    width = len(digits[-1])
    is_named = width <= 8 and re.search(f"year|quarter|month|day|period|{DATE_NAME}", name)
    centuries = "[12][0-9]" if is_named else "19|20"
    if not digits.str.contains(f"^({centuries})[0-9]{{{width - 2}}}$").all():
        return None
    year, rest = digits.str.head(4), digits.str.slice(4)
    if width in (5, 6) and "quarter" in name:
        digits = year + (3 * rest.cast(pl.Int64) - 2).cast(pl.String).str.zfill(2)
    elif width == 6 and "week" in name:
        return (year + "-" + rest + "-1").str.to_date("%G-%V-%u", strict=False).cast(pl.Datetime("us"))
    elif width % 2 or (width == 4 and not re.search(YEAR_NAME, name)):
        return None
    full = digits + "0101000000"[len(digits[-1]) - 4 :]
    return full.str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
