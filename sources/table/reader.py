"""The two steps of reading a table: `infer_file` gives its spec, and `parsed_blocks` and `cases_in` follow it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.sources.table import limits
from tsllm.sources.table.cases import Case
from tsllm.sources.table.files import WORKBOOKS, concatenate, read_blocks, split_name
from tsllm.sources.table.infer import infer
from tsllm.sources.table.numbers import NumberReader
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.parsing import empty_rows, parse, times_in
from tsllm.sources.table.row_series import cases_along_rows
from tsllm.sources.table.series import SeriesReader
from tsllm.sources.table.sheet import Sheet
from tsllm.sources.table.spec import TableSpec, TimeSpec
from tsllm.sources.table.time_formats import infer_format
from tsllm.sources.table.times import AmbiguousDates, Ticks, Times, read_written_times
from tsllm.sources.table.zones import settle_times


def infer_file(file: UPath, options: TableOptions) -> tuple[TableSpec, Iterator[Sheet]]:
    """The spec that the first block gives, and all blocks, parsed by it."""
    blocks = read_blocks(file, options)
    first = next(blocks)
    numbers = NumberReader(first, options.decimal, options.missing)
    try:
        spec = infer(first, numbers, options)
    except AmbiguousDates:
        if not first.continues:
            raise
        # The first block may hold only the first days of a month.
        ends = (replace(block, frame=block.frame[-1:], rows=block.rows[-1:]) for block in blocks)
        sample = concatenate([first, *ends])
        day_first = infer(sample, NumberReader(sample, options.decimal, options.missing), options).time.day_first
        return infer_file(file, options.model_copy(update={"day_first": day_first}))
    return spec, chain(
        [parse(first, spec, options, numbers)], (_parse_later(block, spec, options) for block in blocks)
    )


def read_start(file: UPath, options: TableOptions) -> None:
    """Reads the first block, to see whether these options work. A large workbook would be loaded whole each time."""
    if split_name(file.name)[1] in WORKBOOKS and file.stat().st_size > limits.BLOCK_BYTES:
        return
    spec, blocks = infer_file(file, options)
    next(cases_in(next(blocks), spec, options, Counter()), None)


def parsed_blocks(
    file: UPath,
    spec: TableSpec,
    options: TableOptions,
    position: tuple[int, int] | None = None,
    start: int = 0,
    stop: int = 0,
) -> Iterator[Sheet]:
    """The rows from `start` up to `stop`, or to the end. `position` is that of the block in which `start` lies."""
    blocks = read_blocks(file, spec.reading_options(options), position, stop)
    return (_parse_later(block, spec, options) for block in rows_between(blocks, start, stop))


def rows_between(blocks: Iterable[Sheet], start: int, stop: int) -> Iterator[Sheet]:
    """Copies of the blocks, with the rows from `start` up to `stop`, or to the end if that is 0."""
    for block in blocks:
        if len(block.rows) and block.rows.max() >= start and not 0 < stop <= block.rows.min():
            block = replace(block)
            block.keep((block.rows >= start) & ((block.rows < stop) | (not stop)))
            yield block


def _parse_later(block: Sheet, spec: TableSpec, options: TableOptions) -> Sheet:
    known = {*spec.used, *spec.ignore}
    if new := [name for name in block.frame.columns if name not in known]:
        raise UserError(f"column {new[0]!r} is not there before row {block.rows[0]}. Name it in the first row.")
    return parse(block, spec, options)


def cases_in(
    sheet: Sheet,
    spec: TableSpec,
    options: TableOptions,
    dropped: Counter[str],
    before: int = 0,
    seen: set[str] | None = None,
) -> Iterator[Case]:
    """Of a parsed sheet that holds whole series. `before` and `seen` tell of earlier rows, where each is a series."""
    if spec.by_rows:
        return iter(cases_along_rows(sheet, spec, options, before, set() if seen is None else seen))
    return SeriesReader(sheet, spec, options, dropped).cases()


def ticks_of_rows(sheet: Sheet, spec: TableSpec, options: TableOptions) -> Ticks:
    """Of a parsed sheet, without the last rows if they hold only the future values of covariates."""
    empty = empty_rows(sheet, spec) if options.timezone else None
    times = settle_times(sheet, spec.time.columns[0], times_in(sheet, spec), options, empty=empty)
    ticks = times.ticks[times.known]
    if spec.covariates:
        observed = ~empty_rows(sheet, replace(spec, covariates=[], past_covariates=[]))[times.known]
        return ticks[ticks <= ticks[observed].max()] if observed.any() else ticks[:0]
    return ticks


def read_cases(sheet: Sheet, options: TableOptions) -> tuple[TableSpec, list[Case]]:
    """Both steps for a table in memory. What is left out is counted in the sheet."""
    numbers = NumberReader(sheet, options.decimal, options.missing)
    spec = infer(sheet, numbers, options)
    return spec, list(cases_in(parse(sheet, spec, options, numbers), spec, options, sheet.dropped))


def read_times(sheet: Sheet, numbers: NumberReader, columns: Sequence[str], options: TableOptions) -> Times:
    """Both steps for one column of times."""
    time = infer_format(sheet, numbers, TimeSpec(list(columns)), options)
    return settle_times(sheet, columns[0], read_written_times(sheet, numbers, time), options)
