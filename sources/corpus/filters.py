"""Which rows of a corpus to take, as a SQL condition or a polars expression."""

import json
import re
from collections.abc import Sequence
from itertools import product

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from tsllm.schemas.errors import UserError, excerpt
from tsllm.schemas.shards import SCHEMA

MAX_CHARACTERS = 10_000
_MOST_UNTYPED = 6

# Strings, quoted names, words and numbers, and operators. Comments and other ways to quote are not among them, so
# this pattern and the SQL parser agree on where each string ends.
_TOKEN = re.compile(r"""(?<![\w&])'(?:[^'\\]|'')*'|"[\w ]+"|[\w.]+|\s+|(?!--|/\*)[-+*/%<>=!~|(),:\[\]]""")
_READS_DATA = re.compile(r"\b(?:select|from|table|read_\w+)\b", re.IGNORECASE)
_EXAMPLE = "task = 'forecasting' AND series_tokens > 8"


def parse_filter(given: str | pl.Expr) -> pl.Expr:
    """Parses a filter. Text may come from anyone's recipe, so only a condition on one row's columns is allowed."""
    if isinstance(given, pl.Expr):
        return given
    if len(given) > MAX_CHARACTERS:
        raise UserError(f"it has more than {MAX_CHARACTERS:,} characters.")
    if given.lstrip("( ~").startswith(("pl.", "polars.")):
        raise UserError(f"as text it is SQL, such as {_EXAMPLE}. A recipe in Python may give a polars expression.")
    position = 0
    while position < len(given):
        if not (token := _TOKEN.match(given, position)):
            raise UserError(f"cannot read it from {excerpt(given[position:])}. Write a condition such as {_EXAMPLE}.")
        if not token[0].startswith("'") and _READS_DATA.search(token[0]):
            raise UserError(f"{token[0]} is not allowed. It is a condition on one row's columns, such as {_EXAMPLE}.")
        position = token.end()
    try:
        return pl.sql_expr(given)
    except pl.exceptions.PolarsError as error:
        raise UserError(f"{_first_line(error)}. Write a condition such as {_EXAMPLE}.") from error


class RowFilter:
    """Applies a filter to rows. A name that is not a column means that key of `meta`, or null if it is absent."""

    def __init__(self, given: str | pl.Expr) -> None:
        self._condition = parse_filter(given)
        self.names = sorted(set(self._condition.meta.root_names()))
        self.known = set(SCHEMA.names)  # the columns and the keys of `meta` that have been seen
        self._is_sql = isinstance(given, str)

    def may_read(self, column: str) -> bool:
        """SQL names the columns that it reads. An expression may also select them by their position or type."""
        return column in self.names or not self._is_sql

    def keeps(self, rows: pa.RecordBatch, part: str | None, splits: Sequence[str]) -> NDArray[np.bool_]:
        """Returns a flag for each row that says whether it passes."""
        added = {"split": pl.Series(splits)} | ({"part": pl.lit(part)} if part else {})
        frame = pl.DataFrame(rows).with_columns(**added)
        self.known.update(frame.columns)
        if keys := [name for name in self.names if name not in frame.columns]:
            metas = [json.loads(text) for text in rows["meta"].to_pylist()]
            self.known.update(*metas)
            frame = frame.with_columns(_column(key, [meta.get(key) for meta in metas]) for key in keys)
        # A key that none of these rows has is of no type. That suits comparisons, but LIKE needs text.
        absent = [key for key in keys if frame[key].dtype == pl.Null][:_MOST_UNTYPED]
        errors = []
        for types in product((pl.Null, pl.String), repeat=len(absent)):
            try:
                typed = frame.cast(dict(zip(absent, types, strict=True))).with_row_index("tsllm row")
                return np.isin(np.arange(len(rows)), typed.filter(self._condition)["tsllm row"].to_numpy())
            except pl.exceptions.PolarsError as error:
                errors.append(error)
        raise UserError(f"filter: {_first_line(errors[0])}.") from errors[0]


def _column(name: str, values: list[object]) -> pl.Series:
    """Objects become JSON text, since their keys differ from row to row."""
    return pl.Series(name, [json.dumps(one) if isinstance(one, dict) else one for one in values], strict=False)


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0].rstrip(".")
