"""Time-MMD: a series for each of ten domains, with summaries of reports and web searches."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import Field
from upath import UPath

from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Record
from tsllm.sources.base import About, Chunk, Selection, refuse_duplicates
from tsllm.sources.dated_tables import DatedTables, date_of, day_number
from tsllm.sources.file_sets import FileSetSource, digest, naming, stamp
from tsllm.sources.published_tables import require_column
from tsllm.sources.table.files import is_table, stem_of
from tsllm.sources.table.repeats import clock_slips
from tsllm.sources.table.sheet import Sheet


class Target(NamedTuple):
    """What a domain's column OT holds."""

    name: str
    unit: str | None = None
    description: str | None = None


_TARGETS = {
    "Agriculture": Target("broiler price", "cents per pound", "Retail price of chicken in the United States."),
    "Climate": Target("land not in drought", "%", "Share of the United States that is free of drought."),
    "Economy": Target("trade balance", "million USD", "Exports less imports of the United States."),
    "Energy": Target("gasoline price", "USD per gallon", "Retail price of gasoline in the United States."),
    "Environment": Target("air quality index", None, "Air quality in the New York area; higher is worse."),
    "Health_AFR": Target("influenza level", None, "Influenza patients relative to all patients in Africa."),
    "Health_US": Target("influenza-like illness", "%", "Share of outpatient visits in the United States."),
    "Security": Target("grants", None, "Disaster and emergency grants in the United States."),
    "SocialGood": Target("unemployment rate", "%", "Unemployment in the United States."),
    "Traffic": Target("travel volume", None, "Road traffic in the United States."),
}
_HEAD_BYTES = 4096  # enough to tell that a file holds only its header
_TEXT_FILE = re.compile(r"(.+)_(?:report|search)")

# The summaries are a model's answers, with its headings, list marks and remarks on the search that it was shown.
_MARKUP = re.compile(r"^\W*(?:the )?objective facts\b[^:\n]*:?|^[ \t]*[-*+•] |\*+| ?\(Source\b[^)]*\)", re.I | re.M)
_SENTENCE_END = re.compile(r"\s*\n\s*|(?<=[\w%)\"][a-z\d%)\"][.!?])\s+(?=[A-Z])")
_ABOUT_THE_SEARCH = re.compile(
    r"^\W*N/?A\b|[ \"]N/?A\W*$|(?i:\bsearch results?\b|\bobjective facts?\b|\bprovided (?:report|text|information)"
    r"|\bthe (?:excerpt|articles)\b|\bthere (?:is|are) (?:\w+ )?(?:mentions?|information)\b"
    r"|\bresults are (?:not |ir|un)rel|\bI will\b|^here (?:is|are)\b"
    r"|^(?:there (?:is|are) no|none of|no)\b.*\b(?:facts?|information)\b)"
)
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_MONTH = re.compile(rf"\b({_MONTHS})(?: (?:\d\d? ?- ?)?(\d\d?)(?:st|nd|rd|th)?)?,? (\d{{4}})\b")
_PANDEMIC = re.compile(r"covid|sars-cov-2", re.IGNORECASE)


class TimeMmd(FileSetSource, Selection, DatedTables):
    """Reads Time-MMD's series with their texts.

    Headings, list marks, source notes and sentences about the search itself are removed from each text, and a text
    with nothing else is dropped. Health_US dates some years' weeks seven days early, so its rows are put back on
    consecutive weeks. Elsewhere the last row of a repeated date counts.
    """

    about = About(
        "Time-MMD: ten series with model-written summaries of reports and searches (CSV)",
        "No licence is stated",
        "Liu et al. (2024), Time-MMD: A New Multi-Domain Multimodal Dataset for Time Series Analysis",
        "https://github.com/AdityaLab/Time-MMD",
    )

    keep_zeros: bool = Field(False, description="Reads Health_US's unreported weeks as 0, as papers do.")

    def inputs(self) -> list[Chunk]:
        def is_wanted(name: str) -> bool:
            folders = (self.location / name).parts[-3:-1]
            return is_table(name) and ("numerical" in folders or bool(_TEXT_FILE.fullmatch(stem_of(name))))

        files = self.files(is_wanted, "numerical/<Domain>/<Domain>.csv file")
        stems = {file: stem_of(self.file(file).name) for file in files}
        refuse_duplicates([(stem, self.file(file)) for file, stem in stems.items()])
        texts = {file: match[1] for file, stem in stems.items() if (match := _TEXT_FILE.fullmatch(stem))}
        if lone := [domain for domain in texts.values() if domain not in stems.values()]:
            raise UserError(f"{self.path} holds text for {lone[0]}, but not numerical/{lone[0]}/{lone[0]}.csv.")
        inputs = []
        for chunk in self.select([Chunk(stem, file) for file, stem in stems.items() if file not in texts]):
            own = [file for file, domain in texts.items() if domain == chunk.dataset]
            facts = {"texts": own, "stamp": stamp(map(self.file, own))}
            inputs.append(Chunk(f"time_mmd/{chunk.dataset}", chunk.file, facts=facts))
        return inputs

    def scan(self, whole: Chunk) -> list[Chunk]:
        texts = [self.file(name) for name in whole.facts["texts"]]
        size = sum(file.stat().st_size for file in [self.file_of(whole), *texts])
        return [replace(whole, size=size, facts={"texts": whole.facts["texts"], "digest": digest(texts)})]

    def read(self, chunk: Chunk) -> Iterator[Record]:
        domain = chunk.dataset.removeprefix("time_mmd/")
        with naming(self.file_of(chunk)):
            sheet = self.sheet_of(self.file_of(chunk))
            names = sheet.frame.columns
            time, value = require_column(names, "start_date", "date"), require_column(names, "OT")
            self._mend_weeks(sheet, time)
            [(record, starts)] = self.series_in(sheet, time, values=value, repeats="last")
        if domain == "Health_US" and not self.keep_zeros:  # a share of no patients at all
            values = record.channels[0].values
            record.channels = [replace(record.channels[0], values=np.where(values == 0, np.nan, values))]
        after = record.freq and record.time_at(record.length) if record.times is None else None
        end = day_number(after[:10]) if after else starts[-1] + 1

        dropped = Counter(sheet.dropped)
        found: list[tuple[int, str]] = []
        for file in map(self.file, chunk.facts["texts"]):
            with naming(file):
                found += self._summaries(file, dropped)
        distinct = sorted(set(found))
        kept = [(day, text) for day, text in distinct if starts[0] <= day < end]
        dropped["texts that repeat"] = len(found) - len(distinct)
        dropped["texts outside their series' time"] = len(distinct) - len(kept)
        # A value is known when its period is over, and with it all text that ends in that period.
        steps = np.searchsorted(starts, [day for day, _ in kept], side="right") - 1
        target = _TARGETS.get(domain, Target("OT"))
        record.channels[0].name, record.channels[0].unit = target.name, target.unit
        yield replace(
            record,
            id=chunk.dataset,
            dataset=chunk.dataset,
            cuts=self.split.cuts(record.length),
            entities=(f"time_mmd:{domain}",),
            description=target.description,
            texts=tuple(zip(steps.tolist(), (text for _, text in kept), strict=True)),
            text_dates=tuple(date_of(day) for day, _ in kept),
            dropped=dict(+dropped),
        )

    def _mend_weeks(self, sheet: Sheet, time: str) -> None:
        """After a year of 53 weeks, Health_US dates each week a week early, until a skipped date makes up for it."""
        days = self.days_in(sheet, time)
        rows = np.arange(len(days))
        order = np.lexsort((rows if days[0] <= days[-1] else -rows, days))
        if clock_slips(days[order], 7):
            days[order] = days.min() + 7 * rows
            sheet.frame = sheet.frame.with_columns(pl.Series(time, days).cast(pl.Date))

    def _summaries(self, file: UPath, dropped: Counter[str]) -> list[tuple[int, str]]:
        """The last day that each covers, and its facts. `preds` is never read: a model wrote it years later."""
        with file.open("rb") as stream:
            if len(stream.read(_HEAD_BYTES).strip().splitlines()) == 1:
                return []
        sheet = self.sheet_of(file)
        end, fact = (require_column(sheet.frame.columns, name) for name in ("end_date", "fact"))
        dated = sheet.frame[end].is_not_null().to_numpy()
        dropped["texts without a date"] += int((~dated).sum())
        sheet.keep(dated)
        summaries = []
        for day, cell in zip(self.days_in(sheet, end).tolist(), sheet.strings(fact), strict=True):
            if not (text := _facts_in(cell or "")):
                dropped["texts that state no fact"] += 1
            elif _names_later_time(cell or "", date.fromisoformat(date_of(day))):
                dropped["texts that name a time after their own"] += 1
            else:
                summaries.append((day, text))
        return summaries


def _facts_in(summary: str) -> str:
    """The sentences that speak of the world, as one paragraph."""
    kept, follows_remark = [], False
    for sentence in filter(None, _SENTENCE_END.split(_MARKUP.sub("", summary).strip())):
        # What follows "Nothing was found" with "However" says what the search found instead.
        follows_remark = bool(_ABOUT_THE_SEARCH.search(sentence)) or (
            follows_remark and sentence.startswith(("However", "For example", "Therefore"))
        )
        if not follows_remark:
            kept.append(sentence if sentence[-1] in '.!?:"”' else f"{sentence}.")
    return " ".join(kept)


def _names_later_time(text: str, end: date) -> bool:
    """Search results are filed under the week that was searched for, but some were written years later."""
    dates = [
        (int(year), _MONTHS.split("|").index(month) + 1, int(day or 1)) for month, day, year in _MONTH.findall(text)
    ]
    dates += [(int(year), 1, 1) for year in _YEAR.findall(text)]
    if _PANDEMIC.search(text):
        dates.append((2020, 1, 1))
    return any(named > (end.year, end.month, end.day) for named in dates)
