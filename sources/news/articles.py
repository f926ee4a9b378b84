"""Bloomberg's articles, as one table or a text file each. They name no ticker, only companies."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl
from upath import UPath

from tsllm.schemas.storage import decode
from tsllm.sources.dated_tables import require_column
from tsllm.sources.file_sets import naming
from tsllm.sources.news.companies import words_of
from tsllm.sources.news.feeds import NEWS_SCHEMA, Batches, Block, dated_rows, one_line
from tsllm.sources.parquet_rows import batches
from tsllm.sources.table.files import read_blocks
from tsllm.sources.table.options import TableOptions
from tsllm.sources.table.sheet import Sheet, sheet_from_frame

_COLUMNS = ("Headline", "Date", "Article")
_TEXT_FILE = re.compile(r"\s*--(.{1,999}?)\n--.{0,999}?\n--\s*(\d{4}-\d\d-\d\dT\S+)\s*\n--\s*\S*(.*)", re.DOTALL)
_CONTACTS = r"To contact (?:the |Bloomberg )(?:reporter|editor|writer|author|News).*"
_LEAD = 1000  # characters; further down, a company is seldom the subject and often an analyst's employer
_FILES_PER_BATCH = 1024


def table_batches(
    file: UPath, block: Block | None, mentions: pl.DataFrame, options: TableOptions, dropped: Counter[str]
) -> Batches:
    if ".parquet" not in file.name.lower():
        yield from ((Block(0, 0, 0), _matched(s, mentions, options, dropped)) for s in read_blocks(file, options))
        return
    for first, batch in batches(file, _COLUMNS, *(block[:2] if block else ())):
        stop = first + len(batch)
        sheet = sheet_from_frame(pl.DataFrame(batch), range(first + 1, stop + 1))
        yield Block(first, stop, first), _matched(sheet, mentions, options, dropped)


def folder_batches(
    files: Sequence[UPath], mentions: pl.DataFrame, options: TableOptions, dropped: Counter[str]
) -> Batches:
    for first in range(0, len(files), _FILES_PER_BATCH):
        rows = []
        for file in files[first : first + _FILES_PER_BATCH]:
            with naming(file):
                data = file.read_bytes()
                match = data and _TEXT_FILE.match(decode(data, "the file", options.encoding))
            if match:
                rows.append(match.groups())
            else:
                dropped["files that are no Bloomberg article"] += 1
        if rows:
            sheet = sheet_from_frame(pl.DataFrame(rows, _COLUMNS, orient="row"))
            yield Block(0, 0, 0), _matched(sheet, mentions, options, dropped)


def _matched(sheet: Sheet, mentions: pl.DataFrame, options: TableOptions, dropped: Counter[str]) -> pl.DataFrame:
    """A row for each company that an article's first lines name."""
    title, date, article = (require_column(sheet.frame.columns, name) for name in _COLUMNS)
    rows = dated_rows(sheet, date, [title, article], options, dropped).with_row_index()
    lead = words_of(one_line(pl.col(article).cast(pl.String).str.head(2 * _LEAD)).str.head(_LEAD))
    names = mentions["mention"].unique().implode()
    found = rows.select("index", mention=lead.str.extract_many(names, overlapping=True))
    pairs = found.filter(pl.col("mention").list.len() > 0).explode("mention").join(mentions, "mention")
    dropped["articles that name no company"] += len(rows) - pairs["index"].n_unique()
    body = one_line(pl.col(article)).str.replace(_CONTACTS, "").str.strip_chars()
    matched = pairs.select("index", "ticker").unique().join(rows, "index")
    return matched.with_columns(text=one_line(pl.col(title)) + "\n" + body).select(NEWS_SCHEMA.names())
