"""Bloomberg's articles, as one table or a text file each. They name no ticker, only companies."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl
from upath import UPath

from tsllm.schemas.storage import decode
from tsllm.sources.file_sets import naming
from tsllm.sources.news.companies import words_of
from tsllm.sources.news.feeds import NEWS_SCHEMA, Batches, Block, dated_rows, one_line
from tsllm.sources.parquet_rows import batches
from tsllm.sources.published_tables import require_column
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
    """Reads a table of articles in batches, with a row for each company that an article names."""
    if ".parquet" not in file.name.lower():
        yield from ((Block(0, 0, 0), _matched(s, mentions, options, dropped)) for s in read_blocks(file, options))
        return
    for first, batch in batches(file, _COLUMNS, *(block[:2] if block else ())):
        stop = first + len(batch)
        sheet = Sheet(pl.DataFrame(batch), np.arange(first, stop) + 1)
        yield Block(first, stop, first), _matched(sheet, mentions, options, dropped)


def folder_batches(
    files: Sequence[UPath], mentions: pl.DataFrame, options: TableOptions, dropped: Counter[str]
) -> Batches:
    """Reads text files of one article each in batches, with a row for each company that an article names."""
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
            sheet = Sheet(pl.DataFrame(rows, _COLUMNS, orient="row"), np.arange(len(rows)) + first + 1)
            with naming(files[0].parent):
                yield Block(0, 0, 0), _matched(sheet, mentions, options, dropped)


def _matched(sheet: Sheet, mentions: pl.DataFrame, options: TableOptions, dropped: Counter[str]) -> pl.DataFrame:
    """A row for each company that an article's first lines name. Most name none, so only the rest are tidied."""
    title, date, article = (require_column(sheet.frame.columns, name) for name in _COLUMNS)
    lead = words_of(pl.first().str.strip_chars_start().str.head(_LEAD).str.normalize("NFC"))
    names = mentions["mention"].unique().implode()
    found = sheet.texts(article).to_frame().select(mention=lead.str.extract_many(names, overlapping=True))
    named = found["mention"].list.len().fill_null(0).to_numpy() > 0
    dropped["articles that name no company"] += int((~named).sum())
    if not named.any():
        return pl.DataFrame(schema=NEWS_SCHEMA)
    sheet = sheet_from_frame(
        sheet.frame.select(title, date, article).hstack(found).filter(named), sheet.rows[named].tolist()
    )
    rows = dated_rows(sheet, date, [title, article, "mention"], options, dropped).with_row_index()
    body = one_line(pl.col(article)).str.replace(_CONTACTS, "").str.strip_chars()
    rows = rows.with_columns(text=one_line(pl.col(title)) + "\n" + body).explode("mention").join(mentions, "mention")
    return rows.unique(["index", "ticker"]).select(NEWS_SCHEMA.names())
