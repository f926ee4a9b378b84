"""The two steps of reading a table: `infer_file` gives its spec, and `parsed_blocks` and `cases_in` follow it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.sources.table.cases import Case
from tsllm.sources.table.files import concatenate, read_blocks
from tsllm.sources.table.infer import infer
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.parsing import empty_rows, parse, times_in
from tsllm.sources.table.questions import Question
from tsllm.sources.table.row_series import cases_along_rows, dated_from_start
from tsllm.sources.table.series import SeriesReader
from tsllm.sources.table.sheet import BAD_ROWS, Sheet
from tsllm.sources.table.spec import TableSpec, TimeAxis
from tsllm.sources.table.time_formats import infer_format
from tsllm.sources.table.times import AmbiguousDates, Ticks, Times, read_written_times
from tsllm.sources.table.zones import settle_times

Result = TypeVar("Result")


def infer_file(file: UPath, options: TableOptions) -> tuple[TableSpec, Iterator[Sheet]]:
    """The spec that the first block gives, and all blocks, parsed by it."""
    blocks = read_blocks(file, options)
    first = next(blocks)
    try:
        spec, parsed = _without_bad_rows(first, options, lambda: _infer_and_parse(first, options))
    except AmbiguousDates:
        if not first.continues:
            raise
        # The first block may hold only the first days of a month.
        ends = (replace(block, frame=block.frame[-1:], rows=block.rows[-1:]) for block in blocks)
        sample = concatenate([first, *ends])
        day_first = infer(sample, NumberReader(sample, options.decimal, options.missing), options).day_first
        return infer_file(file, options.model_copy(update={"day_first": day_first}))
    return spec, chain([parsed], (_parse_later(block, spec) for block in blocks))


def _infer_and_parse(sheet: Sheet, options: TableOptions) -> tuple[TableSpec, Sheet]:
    numbers = NumberReader(sheet, options.decimal, options.missing)
    spec = infer(sheet, numbers, options)
    return spec, parse(sheet, spec, numbers)


def _without_bad_rows(
    sheet: Sheet, options: TableOptions, step: Callable[[], Result], dropped: Counter[str] | None = None
) -> Result:
    """Under `bad_rows: skip`, repeats the step without the rows that it complains of."""
    while True:
        try:
            return step()
        except Question as question:
            if options.bad_rows != "skip" or not (is_bad := np.isin(sheet.rows, question.bad_rows)).any():
                raise
            sheet.keep(~is_bad)
            (sheet.dropped if dropped is None else dropped)[BAD_ROWS] += int(is_bad.sum())


def parsed_blocks(
    file: UPath, spec: TableSpec, position: tuple[int, int] | None = None, start: int = 0, stop: int = 0
) -> Iterator[Sheet]:
    """The rows from `start` up to `stop`, or to the end. `position` is that of the block in which `start` lies."""
    return (_parse_later(block, spec) for block in rows_between(read_blocks(file, spec, position, stop), start, stop))


def rows_between(blocks: Iterable[Sheet], start: int, stop: int) -> Iterator[Sheet]:
    """Copies of the blocks, with the rows from `start` up to `stop`, or to the end if that is 0."""
    for block in blocks:
        if len(block.rows) and block.rows.max() >= start and not 0 < stop <= block.rows.min():
            block = replace(block)
            block.keep((block.rows >= start) & ((block.rows < stop) | (not stop)))
            yield block


def _parse_later(block: Sheet, spec: TableSpec) -> Sheet:
    known = {*spec.used, *spec.ignore}
    if new := [name for name in block.frame.columns if name not in known]:
        raise UserError(f"column {new[0]!r} is not there before row {block.rows[0]}. Name it in the first row.")
    return _without_bad_rows(block, spec, lambda: parse(block, spec))


def cases_in(
    sheet: Sheet, spec: TableSpec, dropped: Counter[str], before: int = 0, seen: set[str] | None = None
) -> Iterator[Case]:
    """Converts a parsed sheet that holds whole series to cases.

    Where each row is a series, `before` and `seen` describe the earlier rows.
    """
    if spec.by_rows:
        cases = iter(cases_along_rows(sheet, spec, before, set() if seen is None else seen))
    else:
        cases = _without_bad_rows(sheet, spec, lambda: SeriesReader(sheet, spec, dropped), dropped).cases()
    return dated_from_start(cases, spec) if spec.start else cases


def ticks_of_rows(sheet: Sheet, spec: TableSpec) -> Ticks:
    """Returns a parsed sheet's times, without last rows that hold only future values of covariates."""
    empty = empty_rows(sheet, spec.channels) if spec.timezone else None
    times = settle_times(sheet, spec.axis.columns[0], times_in(sheet, spec), spec, empty=empty)
    ticks = times.ticks[times.known]
    if spec.covariates:
        targets = [name for name, role in spec.channels.items() if role == "target"]
        observed = ~empty_rows(sheet, targets)[times.known]
        return ticks[ticks <= ticks[observed].max()] if observed.any() else ticks[:0]
    return ticks


def read_cases(sheet: Sheet, options: TableOptions) -> tuple[TableSpec, list[Case]]:
    """Infers the spec of a table in memory, and reads it. What is left out is counted in the sheet."""
    spec, parsed = _infer_and_parse(sheet, options)
    sheet.dropped = parsed.dropped
    return spec, list(cases_in(parsed, spec, sheet.dropped))


def read_times(sheet: Sheet, numbers: NumberReader, columns: Sequence[str], options: TableOptions) -> Times:
    """Infers the format of one column of times, and reads it."""
    time = infer_format(sheet, numbers, TimeAxis(list(columns)), options)
    return settle_times(sheet, columns[0], read_written_times(sheet, numbers, time), options)
