import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tsllm.cli.read import SourceOptions, parse_options
from tsllm.schemas.errors import UserError, listing

if TYPE_CHECKING:
    from tsllm.schemas.record import Record

MODELS = "nano, timesfm, auto_ets, auto_arima, ridge, seasonal_naive, naive, or a trained model's folder or Hub name."
MODES = "auto (chosen on the history), none, regress_first, forecast_first, or prompt (TsLLM only)."


def _names(text: str) -> typer.models.OptionInfo:
    return typer.Option(metavar="A,B", help=text)  # type: ignore[no-any-return]


TableFile = Annotated[str, typer.Argument(help="A table, as the `table` source reads it.")]
Horizon = Annotated[int, typer.Option(min=1, help="How many steps ahead.")]
Values = Annotated[list[str] | None, _names("The columns to forecast, by default all of numbers. * matches anything.")]
Covariates = Annotated[list[str] | None, _names("Columns that change over time and are known ahead.")]
Static = Annotated[list[str] | None, _names("Columns that describe a whole series. Implies --pool.")]
Categorical = Annotated[list[str] | None, _names("Those of the covariates whose numbers are only names.")]
Calendar = Annotated[list[str] | None, _names("Covariates from the dates: hour, weekday, day, week, month, quarter.")]
Ridge = Annotated[float | None, typer.Option(min=0, help="The regression's penalty, by default cross-validated.")]
Pool = Annotated[bool, typer.Option("--pool", help="Fit one regression to all series, and not one to each.")]
Context = Annotated[int, typer.Option(min=1, help="How many past steps the model and the regression see.")]
Season = Annotated[int | None, typer.Option(min=1, help="The steps in a season, by default from the dates.")]
AllowNegative = Annotated[bool, typer.Option("--allow-negative", help="Even where no past value is below zero.")]
Plot = Annotated[str | None, typer.Option(metavar="FILE", help="Also draw a .png, .svg or .pdf.")]


def forecast(
    file: TableFile,
    model: Annotated[str, typer.Option(help=MODELS)],
    horizon: Horizon,
    values: Values = None,
    covariates: Covariates = None,
    static: Static = None,
    categorical: Categorical = None,
    calendar: Calendar = None,
    mode: Annotated[str, typer.Option(help=f"How covariates are used: {MODES}")] = "auto",
    ridge: Ridge = None,
    pool: Pool = False,
    context: Context = 1024,
    season: Season = None,
    allow_negative: AllowNegative = False,
    plot: Plot = None,
    option: SourceOptions = None,
) -> None:
    """Forecast every series of a table, and print CSV with dates and quantiles.

    The future of a covariate stands in last rows that leave the target empty.
    """
    from tsllm.model import forecasting, forecasts

    if plot:
        forecasts.require_picture(plot)
    records = read_table(file, option, values=values, covariates=covariates, static=static, categorical=categorical)
    results = forecasting.forecast(
        records,
        model,
        horizon,
        mode=mode,
        calendar=split_names(calendar),
        ridge=ridge,
        pool=pool,
        context=context,
        season=season,
        allow_negative=allow_negative,
    )
    results.write_csv(sys.stdout)
    if results.has_covariates:
        print(f"Modes: {tally(Counter(result.mode for result in results))}.", file=sys.stderr)
    if plot:
        forecasts.plot(results, plot)
        if len(results) > forecasts.MOST_PANELS:
            print(f"{plot} shows the first {forecasts.MOST_PANELS} of {len(results):,} series.", file=sys.stderr)


def split_names(given: Sequence[str] | None) -> list[str]:
    """Returns the names of a flag that may be repeated, or may list them between commas."""
    return [name.strip() for names in given or () for name in names.split(",") if name.strip()]


def tally(counts: Mapping[str, int]) -> str:
    """Lists names with their counts, the most frequent first."""
    return ", ".join(f"{name} {count:,}" for name, count in Counter(counts).most_common())


def read_table(
    file: str, option: list[str] | None, source: str | None = None, **columns: list[str] | None
) -> list["Record"]:
    """Reads a table, and reports on stderr which columns it took for targets and covariates."""
    from tsllm import sources

    options: dict[str, Any] = parse_options(option)
    named = {key: split_names(names) for key, names in columns.items() if names}
    if twice := [key for key in named if key in options]:
        raise UserError(f"give either --{twice[0]} or --option {twice[0]}, not both.")
    options.update(named)
    if not (records := sources.load(options.pop("path", file), source, **options)):
        raise UserError(f"{file} holds no series.")
    targets = [c.name for record in records for c in record.channels if c.role == "target"]
    said = f"Read {len(targets):,} series of {listing(dict.fromkeys(targets), 4)}."
    if known := [c.name for c in records[0].channels if c.role != "target"] + list(records[0].static):
        whose = f" of {records[0].item or 'the first'}" * (len(records) > 1)
        said += f" Covariates{whose}: {listing(known, 4)}."
    print(said, file=sys.stderr)
    return records
