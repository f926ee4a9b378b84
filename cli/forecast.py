import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.cli.read import SourceOptions, parse_options

if TYPE_CHECKING:
    from tsllm.model import TsLLM

MODEL_HELP = "A folder that `tsllm train` wrote, or such a model on the Hub."
TableFile = Annotated[str, typer.Argument(help="A table, as the `table` source reads it.")]


def forecast(
    file: TableFile,
    model: Annotated[str, typer.Option(help=MODEL_HELP)],
    horizon: Annotated[int, typer.Option(min=1, help="How many steps ahead.")],
    covariates: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns known ahead, in last rows that leave the target empty.")
    ] = None,
    context: Annotated[int, typer.Option(min=1, help="How many past steps the model sees.")] = 1024,
    plot: Annotated[str | None, typer.Option(metavar="FILE", help="Also draw a .png, .svg or .pdf.")] = None,
    option: SourceOptions = None,
) -> None:
    """Forecast every series of a table, and print CSV with dates and quantiles."""
    from tsllm import sources
    from tsllm.model import forecasts

    if plot:
        forecasts.require_picture(plot)
    options = {"path": file} | parse_options(option)
    if covariates:
        options["covariates"] = [name.strip() for name in covariates.split(",")]
    records = list(sources.read("table", **options))
    results = load_model(model).forecast(records, horizon, context=context)
    forecasts.write_csv(results, sys.stdout)
    if plot:
        forecasts.plot(results, plot)
        if len(results) > forecasts.MOST_PANELS:
            print(f"{plot} shows the first {forecasts.MOST_PANELS} of {len(results):,} series.", file=sys.stderr)


def load_model(name: str) -> "TsLLM":
    from tsllm.model import TsLLM

    model = TsLLM.from_pretrained(name)
    if not any(stage.name == "finetune" and stage.finished and stage.steps for stage in model.history.stages):
        print(f"{name} has not finished the stage `finetune`, which teaches it to answer.", file=sys.stderr)
    return model
