import json
from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.cli import forecast as shared
from tsllm.cli.forecast import read_table, split_names, tally
from tsllm.cli.read import SourceOptions
from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError, file_errors

if TYPE_CHECKING:
    from tsllm.evaluation import Backtest

_FORMATS = {"mae": "#,.4g", "rmse": "#,.4g", "mase": ".3f", "crps": "#.3g", "coverage": ".0%"}


def backtest(
    file: shared.TableFile,
    model: Annotated[list[str], typer.Option(metavar="A,B", help=f"The models to compare: {shared.MODELS}")],
    horizon: shared.Horizon,
    windows: Annotated[int, typer.Option(min=1, help="How many origins in each series.")] = 4,
    step: Annotated[int | None, typer.Option(min=1, help="The steps between origins, by default the horizon.")] = None,
    values: shared.Values = None,
    covariates: shared.Covariates = None,
    static: shared.Static = None,
    categorical: shared.Categorical = None,
    calendar: shared.Calendar = None,
    mode: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help=f"The modes, by default none and auto: {shared.MODES}")
    ] = None,
    ridge: shared.Ridge = None,
    pool: shared.Pool = False,
    context: shared.Context = 1024,
    season: shared.Season = None,
    allow_negative: shared.AllowNegative = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    plot: shared.Plot = None,
    out: Annotated[str | None, typer.Option(metavar="FILE", help="Also write every forecast as CSV.")] = None,
    option: SourceOptions = None,
) -> None:
    """Compare models on the end of a table's own history, with and without its covariates."""
    from tsllm import evaluation
    from tsllm.model.forecasts import require_picture, require_place
    from tsllm.schemas.storage import locate

    if plot:
        require_picture(plot)
    if out:
        require_place(out)
        if locate(out) == locate(file):
            raise UserError(f"--out {out} is the table itself. Name another file.")
    result = evaluation.backtest(
        read_table(file, option, values=values, covariates=covariates, static=static, categorical=categorical),
        split_names(model),
        horizon,
        windows=windows,
        step=step,
        modes=split_names(mode),
        calendar=split_names(calendar),
        ridge=ridge,
        pool=pool,
        context=context,
        season=season,
        allow_negative=allow_negative,
    )
    if as_json:
        print(json.dumps(result.to_json()))
    else:
        print_scores(result)
    if out:
        with file_errors(f"write {out}"), locate(out).open("w", encoding="utf-8", newline="") as text:
            result.write_csv(text)
    if plot:
        evaluation.plot_backtest(result, plot)


def print_scores(result: "Backtest") -> None:
    """Prints a backtest's table, without the columns that are empty."""
    columns: dict[str, list[str]] = {
        "model": [score.model for score in result.scores],
        "mode": [score.mode for score in result.scores],
        **{
            name: [_figure(score.metrics[name], form) if name in score.metrics else "" for score in result.scores]
            for name, form in _FORMATS.items()
        },
        "mae against none": ["" if score.change is None else f"{score.change:+.1%}" for score in result.scores],
        "95% interval": [
            "{:+.1%} to {:+.1%}".format(*score.change_interval) if score.change_interval else ""
            for score in result.scores
        ],
        "chosen": ["" if list(score.chosen) == [score.mode] else tally(score.chosen) for score in result.scores],
    }
    columns = {title: cells for title, cells in columns.items() if any(cells)}
    print_table(list(columns), list(zip(*columns.values(), strict=True)))
    forecasts = result.scores[0].forecasts
    print(f"\n{len(forecasts):,} windows in {result.series:,} series, with a horizon of {len(forecasts[0].values)}.")
    for note in result.notes:
        print(note)


def _figure(value: float, form: str) -> str:
    return f"{value:,.0f}" if value >= 1000 else format(value, form)
