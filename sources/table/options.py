"""What a recipe can say about a table."""

from datetime import datetime
from typing import Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator, model_validator

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.options import Names, Options


class ReadingOptions(Options):
    """Those that settle how an ambiguous file is read."""

    day_first: bool | None = None
    repeats: Literal["mean", "sum", "first", "last"] | None = None

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None
    missing: Names | None = None
    decimal: Literal[".", ","] | None = None

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        separator = "\t" if separator in ("tab", "\\t") else separator
        if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"should be one character, such as ';', or the word tab, not {separator!r}.")
        return separator


class TableOptions(ReadingOptions):
    name: str | None = None
    units: str | dict[str, str] = Field(default_factory=dict)
    layout: Literal["columns", "rows", "files"] | None = None
    split_by: Literal["time", "entity"] | None = None

    time: Names | None = None
    id: Names | None = None
    entity: str | None = None
    values: Names = ()
    ignore: Names = ()
    covariates: Names = ()
    past_covariates: Names = ()
    static: Names = ()
    categorical: Names = ()
    label: str | None = None
    anomalies: str | None = None
    text: str | None = None
    question: str | None = None
    answer: str | None = None

    freq: str | None = None
    timezone: str | None = None

    @field_validator("freq")
    @classmethod
    def _known_frequency(cls, freq: str | None) -> str | None:
        try:
            if freq is not None and Frequency.parse(freq).advance(datetime(1970, 1, 1), 1) is None:
                raise ValueError(f"{freq!r} is too long a step.")
        except UserError as error:
            raise ValueError(str(error)) from error
        return freq

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, zone: str | None) -> str | None:
        try:
            return zone and ZoneInfo(zone).key
        except (KeyError, ValueError, OSError) as error:
            raise ValueError(f"{zone!r} is not a time zone. Write it like Europe/Berlin.") from error

    @model_validator(mode="after")
    def _cases_are_not_cut(self) -> Self:
        if self.split_by == "time" and self.names_cases:
            raise ValueError("cases with labels or questions are split whole, so `split_by: time` does not apply.")
        return self

    @property
    def frequency(self) -> Frequency | None:
        return Frequency.parse(self.freq) if self.freq else None

    @property
    def names_cases(self) -> bool:
        return bool(self.label or self.question or self.entity or self.layout == "files")
