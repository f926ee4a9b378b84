from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tsllm.cli.read import parse_options
from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError

if TYPE_CHECKING:
    from tsllm.evaluation import Result

_BENCHMARKS = (
    "gift_eval, long_horizon, context_is_key, time_series_exam, truce, ecg_qa, ucr, uea, msl, smap, psm, smd, swat "
    "or corpus."
)
_MODELS = (
    "A trained model; timesfm, auto_ets, auto_arima, naive, seasonal_naive, ridge, majority or nearest_neighbour; "
    "or an LLM, as openai:NAME, gemini:NAME or a teacher's YAML file."
)
_OWN_FLAGS = ("benchmark", "data", "model", "limit", "blind", "corpus", "out", "plots", "progress")


def eval(
    benchmark: Annotated[str, typer.Argument(help=_BENCHMARKS)],
    data: Annotated[str, typer.Option(help="The benchmark's file or folder.")],
    model: Annotated[str, typer.Option(help=_MODELS)],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    shots: Annotated[int | None, typer.Option(help="Answered examples to show before each case.")] = None,
    split: Annotated[str | None, typer.Option(help="validation, to tune without scoring the test data.")] = None,
    limit: Annotated[int | None, typer.Option(help="Score only this many cases, spread evenly.")] = None,
    blind: Annotated[bool, typer.Option("--blind", help="Swap the series between questions.")] = False,
    corpus: Annotated[str | None, typer.Option(help="The model's corpus, to search it for the test data.")] = None,
    out: Annotated[str | None, typer.Option(help="A folder for the result, plots and leaderboard file.")] = None,
    option: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", metavar="KEY=VALUE", help="An option of the benchmark or its source."),
    ] = None,
) -> None:
    """Score a model on a benchmark."""
    from tsllm.evaluation import evaluate

    flags = {key: value for key, value in {"shots": shots, "split": split}.items() if value is not None}
    options: dict[str, Any] = parse_options(option) | flags
    if taken := [key for key in options if key in _OWN_FLAGS]:
        raise UserError(f"--option {taken[0]}: that is no option of a benchmark. See `tsllm eval --help`.")
    plots = out is not None or not as_json
    result = evaluate(benchmark, data, model, limit=limit, blind=blind, corpus=corpus, out=out, plots=plots, **options)
    if as_json:
        print(result.model_dump_json())
    else:
        _print(result)


def _print(result: "Result") -> None:
    """A table for each headline metric, with the baselines beside the model."""
    from tsllm.evaluation.benchmarks import benchmark_class

    def figure(metrics: Mapping[str, float], name: str) -> str:
        return f"{metrics[name]:.4f}" if name in metrics else ""

    benchmark = benchmark_class(result.benchmark)
    # A corpus's metrics each apply to some of its parts, so a row for all would mislead.
    groups = ({} if benchmark.is_mixed else {"all": result.metrics}) | result.by
    counts = {"all": result.counts, **result.counts_by}
    intervals = {"all": result.intervals, **result.intervals_by}
    for name in (*benchmark.headline, *["unparsable"] * bool(result.metrics["unparsable"])):
        others = {n: {"all": s.metrics, **s.by} for n, s in result.baselines.items() if name in s.metrics}
        if name == "accuracy" and "chance" in result.metrics:
            others["chance"] = {group: {name: own["chance"]} for group, own in groups.items() if "chance" in own}
        rows: list[list[str | int]] = [
            [
                group,
                counts[group][name],
                figure(metrics, name),
                "{:.4f} to {:.4f}".format(*bounds) if (bounds := intervals.get(group, {}).get(name)) else "",
                *(figure(own.get(group, {}), name) for own in others.values()),
            ]
            for group, metrics in groups.items()
            if name in metrics and (group == "all" or not name.startswith("median_"))
        ]
        if rows:
            print_table([name, "samples", result.model, "95% interval", *others], rows)
            print()
    for name in () if benchmark.is_mixed else benchmark.headline:
        if left_out := result.samples - result.counts.get(name, 0):
            print(f"Left out of {name}: {left_out:,} of {result.samples:,} cases, which give it nothing to divide by.")
    for reason, count in result.dropped.items():
        print(f"Not scored: {count:,} {reason}")
    if result.training_tokens is not None:
        print(f"Training tokens: {result.training_tokens:,}")
    verdict = {True: "yes", False: "no", None: "not known"}[result.overlap.found]
    print(f"Overlap with the test data: {verdict}. {result.overlap.basis}", *result.overlap.matches, sep="\n  ")
    print("Written:", *result.files, sep="\n  ")
