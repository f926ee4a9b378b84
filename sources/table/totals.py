"""The rows that a spreadsheet adds up. A category named Total, with a row for each time, is data."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from tsllm.sources.table.dates import MONTH_NAME, looks_like_date
from tsllm.sources.table.samples import most_are

_WORDS = "totals?|sum|summe|gesamt"
TOTAL = rf"(?i)^(grand )?({_WORDS}):?$"
_SUMMARY = rf"(?i)^(\S+ )?({_WORDS}|sub-?total|average|mean)( \S+)?:?$"
_TIME = re.compile(rf"\d+|Q\d|{MONTH_NAME}")


def rows_of_totals(frame: pl.DataFrame, *, is_last: bool) -> NDArray[np.bool_]:
    totals = np.zeros(len(frame), dtype=bool)
    if len(frame) < 2:
        return totals
    for cells in frame.select(pl.col(pl.String)):
        if is_last and re.match(TOTAL, cells[-1] or "") and cells.str.contains(TOTAL).sum() == 1:
            totals[-1] = True
    if frame.dtypes[0] == pl.String:
        totals |= _subtotals(frame.to_series()).fill_null(False).to_numpy()
    return totals


def _subtotals(names: pl.Series) -> pl.Series:
    """`Average` or `Total 2023` among times, and `East Total` once beside rows of `East`."""
    summaries = names.str.contains(_SUMMARY)
    if not summaries.any():
        return summaries
    others = names.filter(~summaries)
    if most_are(lambda text: _TIME.fullmatch(text) or looks_like_date(text), others):
        return summaries
    return summaries & names.is_unique() & names.str.strip_suffix(" Total").is_in(others.unique().to_list())
