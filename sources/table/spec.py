"""A table's spec: everything that inference decides, and all that strict reading needs beside the options."""

import re
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from tsllm.schemas.record import Role
from tsllm.sources.table.dates import time_in
from tsllm.sources.table.options import NUMBER_FORMATS, SEPARATOR_NAMES, Layout, TableOptions

PERSON_NAME = re.compile(r"(?i)(patient|subject|participant|person|user)([ _]?(id|name|code|nbr|no|number))?")
SINGLE_ROLES = ("entity", "label", "anomalies", "text", "question", "answer", "split_column")
_single_columns = attrgetter("freq_column", *SINGLE_ROLES)
_CHANNEL_NAME = re.compile(
    r"(?i)(var|variable|parameter|tag|_field|metric|channel|sensor|signal|lead|axis|dim|dimension)([ _]?(id|name))?"
)
_MOST_SHOWN_VALUES = 24


@dataclass
class TimeSpec:
    """With `parts`, each column holds one part of the time. Without, the columns' cells are read as one text."""

    columns: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    format: str | None = None  # of the text, or of the part `date`; None for the spellings that need no help
    day_first: bool | None = None

    def plus(self, column: str, part: str) -> "TimeSpec":
        return TimeSpec([*self.columns, column], [*self.parts, part])

    @property
    def option(self) -> dict[str, Any]:
        return {"time": dict(zip(self.parts, self.columns, strict=True)) if self.parts else self.columns}

    @property
    def dated(self) -> bool:
        return bool(self.columns) and self.format != "counter"

    @property
    def has_year(self) -> bool:
        if self.parts and "date" not in self.parts:
            return "year" in self.parts
        return self.format in (None, *NUMBER_FORMATS) or bool(re.search("%[YyGF]", str(self.format)))


@dataclass
class TableSpec:
    """Its fields are JSON values, so that a chunk can carry it to any worker."""

    found: dict[str, Any] = field(default_factory=dict)  # the options that cut the file into cells
    decimal: str | None = None
    layout: Layout = "columns"
    time: TimeSpec = field(default_factory=TimeSpec)  # where a row is a series: when it starts
    ids: list[str] = field(default_factory=list)
    values: list[str] = field(default_factory=list)
    covariates: list[str] = field(default_factory=list)
    past_covariates: list[str] = field(default_factory=list)
    static: list[str] = field(default_factory=list)
    categorical: list[str] = field(default_factory=list)
    steps: dict[str, list[str]] = field(default_factory=dict)  # where a row is a series: each channel's columns
    freq_column: str | None = None
    entity: str | None = None
    label: str | None = None
    anomalies: str | None = None
    text: str | None = None
    question: str | None = None
    answer: str | None = None
    split_column: str | None = None
    units: dict[str, str] = field(default_factory=dict)  # from the options
    ignore: list[str] = field(default_factory=list)  # every other column
    unused: list[str] = field(default_factory=list)  # those of them that are counted as left out
    for_repeats: list[Any] = field(default_factory=list)  # remedies to offer, should the repeated times disagree

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if value} | {"time": dict(vars(self.time))}

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "TableSpec":
        spec = TableSpec(**fields)
        spec.time = TimeSpec(**fields["time"])
        return spec

    def to_options(self, given: TableOptions) -> dict[str, Any]:
        """Options under which the file reads as it does now, with nothing left to infer."""
        options = self.found | {"decimal": self.decimal, "layout": self.layout} | self.time.option
        options |= {"time_format": self.time.format, "day_first": self.time.day_first, "id": self.ids}
        # Naming the values would keep a case's constant columns. They are the columns that are left in any case.
        if len(self.values) <= _MOST_SHOWN_VALUES and not self.has_cases and self.layout in ("columns", "calendar"):
            options["values"] = self.values
        for key in ("covariates", "past_covariates", "static", "categorical", *SINGLE_ROLES, "ignore"):
            options[key] = getattr(self, key)
        for key, value in given.model_dump(mode="json", include=set(TableOptions.model_fields)).items():
            is_pattern = key in ("values", "covariates", "past_covariates") and value
            if is_pattern or (key not in options and value not in (None, [], {})) or key == "missing":
                options[key] = value
        return {k: v for k, v in options.items() if v is not None and (v != [] or k in ("time", "id", "missing"))}

    def reading_options(self, given: TableOptions) -> TableOptions:
        """`given`, with the separator, the header's row and so on fixed."""
        separator = self.found.get("separator")
        return given.model_copy(update=self.found | {"separator": SEPARATOR_NAMES.get(str(separator), separator)})

    @property
    def by_rows(self) -> bool:
        return self.layout == "rows"

    @property
    def has_dates(self) -> bool:
        """A calendar's columns may say the year or the day."""
        return self.time.dated and (
            self.time.has_year or (self.layout == "calendar" and bool(time_in(self.values[0])))
        )

    @property
    def channels(self) -> dict[str, Role]:
        """Targets first."""
        roles: dict[str, Role] = dict.fromkeys(["value"] if self.layout == "calendar" else self.values, "target")
        roles |= dict.fromkeys(self.past_covariates, "past_covariate")
        return roles | dict.fromkeys(self.covariates, "future_covariate")

    @property
    def used(self) -> list[str]:
        singles = filter(None, _single_columns(self))
        channels = [*self.values, *self.past_covariates, *self.covariates]
        return list(dict.fromkeys([*self.time.columns, *self.ids, *channels, *self.static, *singles]))

    @property
    def has_cases(self) -> bool:
        return bool(self.label or self.question)

    @property
    def entity_noun(self) -> str | None:
        """The same for `Patient` and `patient_id`, so that tables can be about the same people."""
        if self.entity is None:
            return None
        name = self.entity.lower()
        return person[1] if (person := PERSON_NAME.fullmatch(name)) else re.sub(r"(?<=.)[ _]?id$", "", name)

    @property
    def case_ids(self) -> list[str]:
        """The channels of one case belong on the same side of a split."""
        return [column for column in self.ids if not _CHANNEL_NAME.fullmatch(column)] or self.ids
