"""What a column of text mostly holds, judged by its first cells."""

import re
from collections.abc import Callable

import polars as pl

_SAMPLED_CELLS = 40


def most_are(fits: Callable[[str], object], cells: pl.Series) -> bool:
    sample = cells.drop_nulls().head(_SAMPLED_CELLS).to_list() if cells.dtype == pl.String else []
    return 2 * sum(bool(fits(text)) for text in sample) > len(sample)


def mostly(pattern: str, cells: pl.Series) -> bool:
    return most_are(re.compile(pattern).fullmatch, cells)
