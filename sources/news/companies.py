"""The table of companies. It is a late snapshot, so its prices, market values and earnings are never read."""

import re
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from tsllm.sources.news.feeds import one_line, ticker_of
from tsllm.sources.published_tables import find_column, require_column
from tsllm.sources.table.sheet import Sheet

_FIELDS = {
    "name": ("Longname", "Shortname", "Name", "Security"),
    "sector": ("Sector", "GICS Sector"),
    "industry": ("Industry", "GICS Sub-Industry"),
    "country": ("Country",),
    "summary": ("Longbusinesssummary", "Description"),
}
_LEGAL_FORMS = "Inc|Incorporated|Corp|Corporation|Co|Cos|Company|Companies|Ltd|Limited|Plc|plc|N.V|NV"
_ENDING = re.compile(rf",? (?:(?:&|and) )?(?:{_LEGAL_FORMS})\b.*| \(The\)$")
_PUNCTUATION = r"[^\w&]+"


@dataclass(frozen=True)
class Companies:
    """The names, sectors and summaries of companies, by ticker."""

    table: pl.DataFrame  # a row for each ticker

    @staticmethod
    def of(sheet: Sheet) -> "Companies":
        names = sheet.frame.columns
        require_column(names, *_FIELDS["name"])
        columns = {key: find_column(names, *spellings) for key, spellings in _FIELDS.items()}
        table = sheet.frame.select(
            ticker_of(pl.col(require_column(names, "Symbol", "Ticker"))).alias("ticker"),
            *(one_line(pl.col(column) if column else pl.lit(None)).alias(key) for key, column in columns.items()),
        )
        return Companies(table.drop_nulls("ticker").unique("ticker", keep="first", maintain_order=True))

    def describe(self, ticker: str, with_summary: bool) -> str | None:
        for row in self.table.filter(ticker=ticker).iter_rows(named=True):
            known = [
                f"{key.title()}: {row[key].rstrip('.')}." for key in ("sector", "industry", "country") if row[key]
            ]
            name = row["name"] and f"Company: {row['name'].rstrip('.')}."
            return " ".join(filter(None, [name, *known, row["summary"] if with_summary else None])) or None
        return None

    @cached_property
    def mentions(self) -> pl.DataFrame:
        """Each `mention` that stands for a `ticker`, spelt as `words_of` spells a text."""
        rows = []
        for ticker, name in self.table.drop_nulls("name").select("ticker", "name").iter_rows():
            core = _ENDING.sub("", name).removeprefix("The ")
            # Apple, Target and Visa are ordinary words too, so a name of one word needs its legal form.
            forms = [f"{core}{joint}{form}" for form in _LEGAL_FORMS.split("|") for joint in (" ", " & ")]
            rows += [(ticker, mention) for mention in ([core] if " " in core else forms)]
        table = pl.DataFrame(rows, {"ticker": pl.String, "mention": pl.String}, orient="row")
        return table.with_columns(words_of(pl.col("mention"))).unique(maintain_order=True)


def words_of(text: pl.Expr) -> pl.Expr:
    """Reduces a text to words with a space around each, so that a name matches only whole words."""
    return pl.format(" {} ", text.str.replace_all(_PUNCTUATION, " ").str.strip_chars())
