"""A table's spec: its options, with everything that they left open filled in by inference."""

import re
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

from pydantic import ConfigDict, Field
from pydantic_core import to_jsonable_python

from tsllm.schemas.options import Names
from tsllm.schemas.record import Role
from tsllm.sources.table.dates import time_in
from tsllm.sources.table.options import NUMBER_FORMATS, SEPARATOR_NAMES, TIME_PARTS, TableOptions

PERSON_NAME = re.compile(r"(?i)(patient|subject|participant|person|user)([ _]?(id|name|code|nbr|no|number))?")
SINGLE_ROLES = ("entity", "label", "anomalies", "text", "question", "answer", "split_column")
_single_columns = attrgetter("freq_column", *SINGLE_ROLES)
_CHANNEL_NAME = re.compile(
    r"(?i)(var|variable|parameter|tag|_field|metric|channel|sensor|signal|lead|axis|dim|dimension)([ _]?(id|name))?"
)
_OPTIONS = frozenset(TableOptions.model_fields)
_MOST_SHOWN_VALUES = 24


@dataclass
class TimeAxis:
    """With `parts`, each column holds one part of the time. Without, the columns' cells are read as one text."""

    columns: list[str] = field(default_factory=list)
    parts: list[str] = field(default_factory=list)
    format: str | None = None  # of the text, or of the part `date`; None for the spellings that need no help
    day_first: bool | None = None
    year_offset: int | None = None

    def plus(self, column: str, part: str) -> "TimeAxis":
        return TimeAxis([*self.columns, column], [*self.parts, part])

    @property
    def option(self) -> dict[str, Any]:
        return {"time": dict(zip(self.parts, self.columns, strict=True)) if self.parts else tuple(self.columns)}

    @property
    def dated(self) -> bool:
        return bool(self.columns) and self.format != "counter"

    @property
    def has_year(self) -> bool:
        if self.parts and "date" not in self.parts:
            return "year" in self.parts
        return self.format in (None, *NUMBER_FORMATS) or bool(re.search("%[YyGF]", str(self.format)))


class TableSpec(TableOptions):
    """Says how to read one table. Columns have their exact names here, and `ignore` lists all without a role."""

    model_config = ConfigDict(frozen=False)

    steps: dict[str, list[str]] = Field(default_factory=dict)  # where a row is a series: each channel's columns
    freq_column: str | None = None  # likewise
    patterns: Names = ()  # the options' names with `*`, which pair targets with their covariates
    unused: Names = ()  # the ignored columns that are counted as left out

    @staticmethod
    def starting_from(options: TableOptions, found: dict[str, Any]) -> "TableSpec":
        return _EMPTY.model_copy(
            update={key: getattr(options, key) for key in options.model_fields_set & _OPTIONS} | found
        )

    @staticmethod
    def from_json(fields: dict[str, Any]) -> "TableSpec":
        return _EMPTY.model_copy(update={k: tuple(v) if isinstance(v, list) else v for k, v in fields.items()})

    def to_json(self) -> dict[str, Any]:
        defaults = vars(_EMPTY)
        return dict(to_jsonable_python({key: value for key, value in vars(self).items() if value != defaults[key]}))

    def to_options(self, given: TableOptions) -> dict[str, Any]:
        """Options under which the file reads as it does now, with nothing left to infer."""
        # Naming the values would keep a case's constant columns. They are the columns that are left in any case.
        shows_values = len(self.values) <= _MOST_SHOWN_VALUES and self.layout in ("columns", "calendar")
        shows_values = shows_values and not (self.has_cases or given.values)
        as_given = ("units", "covariates", "past_covariates", *["values"] * (not shows_values))
        shown = self.model_copy(update={key: getattr(given, key) for key in as_given})
        return with_named_separator({key: value for key, value in shown.to_json().items() if key in _OPTIONS})

    @property
    def axis(self) -> TimeAxis:
        """Where a row is a series, this is its start."""
        if not isinstance(self.time, dict):
            return TimeAxis(list(self.time or ()), [], self.time_format, self.day_first, self.year_offset)
        parts = [part for part in TIME_PARTS if part in self.time]
        return TimeAxis([self.time[part] for part in parts], parts, self.time_format, self.day_first, self.year_offset)

    def set_axis(self, axis: TimeAxis) -> None:
        self.time, self.time_format, self.day_first = axis.option["time"], axis.format, axis.day_first

    @property
    def ids(self) -> Names:
        return self.id or ()

    @property
    def by_rows(self) -> bool:
        return self.layout == "rows"

    @property
    def has_dates(self) -> bool:
        """A calendar's columns may say the year or the day."""
        axis = self.axis
        return axis.dated and (axis.has_year or (self.layout == "calendar" and bool(time_in(self.values[0]))))

    @property
    def channels(self) -> dict[str, Role]:
        """The columns that become channels, with the targets first."""
        roles: dict[str, Role] = dict.fromkeys(["value"] if self.layout == "calendar" else self.values, "target")
        roles |= dict.fromkeys(self.past_covariates, "past_covariate")
        return roles | dict.fromkeys(self.covariates, "future_covariate")

    @property
    def units_by_column(self) -> dict[str, str]:
        return dict.fromkeys(self.values, self.units) if isinstance(self.units, str) else self.units

    @property
    def details(self) -> list[str]:
        """The columns that say something of a series beside its values."""
        return [*self.static, *filter(None, _single_columns(self))]

    @property
    def used(self) -> list[str]:
        times = self.time.values() if isinstance(self.time, dict) else self.time or ()
        channels = [*self.values, *self.past_covariates, *self.covariates]
        return list(dict.fromkeys([*times, *self.ids, *channels, *self.details]))

    @property
    def has_cases(self) -> bool:
        return bool(self.label or self.question)

    @property
    def entity_noun(self) -> str | None:
        """The entity's name, which is the same for `Patient` and `patient_id`, so that tables can share people."""
        if self.entity is None:
            return None
        name = self.entity.lower()
        return person[1] if (person := PERSON_NAME.fullmatch(name)) else re.sub(r"(?<=.)[ _]?id$", "", name)

    @property
    def case_ids(self) -> Names:
        """The channels of one case belong on the same side of a split."""
        return tuple(column for column in self.ids if not _CHANNEL_NAME.fullmatch(column)) or self.ids


_EMPTY = TableSpec.model_construct()  # copying it is much faster than making a spec


def with_named_separator(options: dict[str, Any]) -> dict[str, Any]:
    """A tab or a space cannot be pasted as it is."""
    names = {mark: name for name, mark in SEPARATOR_NAMES.items()}
    return {key: names.get(value, value) if key == "separator" else value for key, value in options.items()}
