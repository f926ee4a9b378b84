"""Forecasts of tables that arrive as JSON."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import Field, ValidationError, field_validator

from tsllm.model.forecasters import Forecaster
from tsllm.model.forecasters.modes import has_covariates
from tsllm.model.forecasting import cases_of, forecast
from tsllm.model.forecasts import Forecasts
from tsllm.model.inputs import records_of
from tsllm.schemas.errors import UserError
from tsllm.schemas.options import Names, Options
from tsllm.schemas.record import Record

LONGEST_HORIZON = 4096
MOST_ROWS = 100_000  # of a response
_Cell = bool | int | Annotated[float, Field(allow_inf_nan=True)] | str | None
_READING = {"values", "covariates", "static", "categorical", "id", "time"}


class ForecastRequest(Options):
    """The body of a forecast request, with the keys of `tsllm.model.forecast` but none that names a file."""

    model: str | None = None
    data: dict[str, list[_Cell]] | list[dict[str, _Cell]] = Field(description="The table, as columns or as rows.")
    horizon: int = Field(ge=1, le=LONGEST_HORIZON)
    values: Names | None = None
    covariates: Names | None = None
    static: Names | None = None
    categorical: Names | None = None
    id: Names | None = None
    time: Names | None = None
    mode: str | None = None
    calendar: Names | None = None
    ridge: float | None = None
    pool: bool | None = None
    context: int | None = None
    season: int | None = None
    allow_negative: bool | None = None

    @field_validator("data", mode="wrap")
    @classmethod
    def _is_a_table(cls, given: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(given)
        except ValidationError:
            raise ValueError('should be columns, as in {"units": [3, 4]}, or rows, as in [{"units": 3}].') from None

    def job(self) -> "ForecastJob":
        """Reads the table."""
        given = self.model_dump(exclude={"model", "data"}, exclude_none=True)
        records = records_of(self._columns(), **{key: given.pop(key) for key in _READING & given.keys()})
        if (rows := len(cases_of(records)) * self.horizon) > MOST_ROWS:
            raise UserError(f"the forecast would have {rows:,} rows, and the limit is {MOST_ROWS:,}.")
        return ForecastJob(records, given)

    def _columns(self) -> dict[str, list[_Cell]]:
        if isinstance(self.data, dict):
            return self.data
        names = self.data[0].keys() if self.data else ()
        for number, row in enumerate(self.data, 1):
            if row.keys() != names:
                raise UserError(f"row {number} has other keys than the first. Give null for an empty cell.")
        return {name: [row[name] for row in self.data] for name in names}


class ForecastJob(NamedTuple):
    """A forecast request whose data has been read, and which waits for the model."""

    records: list[Record]
    settings: dict[str, Any]


def run_forecasts(forecaster: Forecaster, jobs: Sequence[ForecastJob]) -> list[Forecasts]:
    """Jobs with the same settings share one call, unless they pool their series, which must not mix."""
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for number, (records, settings) in enumerate(jobs):
        is_pooled = settings.get("pool") or any(record.static for record in records)
        alike[number if is_pooled else tuple(settings.items())].append(number)
    results = [Forecasts((), has_covariates(records, settings.get("calendar", ()))) for records, settings in jobs]
    for numbers in alike.values():
        owners = {record: number for number in numbers for record in jobs[number].records}
        for one in forecast(list(owners), forecaster, progress=False, **jobs[numbers[0]].settings):
            results[owners[one.record]].append(one)
    return results
