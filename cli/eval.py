from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tsllm.cli.read import parse_options
from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError

if TYPE_CHECKING:
    from tsllm.evaluation import Result
    from tsllm.evaluation.paper import PaperReport

_BENCHMARKS = (
    "gift_eval, long_horizon, context_is_key, time_series_exam, truce, ecg_qa, ucr, uea, msl, smap, psm, smd, swat "
    "or corpus; or paper, for all of the paper's tables."
)
_MODELS = (
    "A trained model; timesfm, auto_ets, auto_arima, naive, seasonal_naive, ridge, majority or nearest_neighbour; "
    "or an LLM, as openai:NAME, gemini:NAME or a teacher's YAML file. Repeat it, or use commas, to compare several."
)
_OWN_FLAGS = ("benchmark", "data", "model", "models", "limit", "blind", "corpus", "out", "plots", "progress")


def eval(
    benchmark: Annotated[str, typer.Argument(help=_BENCHMARKS)],
    data: Annotated[str, typer.Option(help="The benchmark's file or folder. For paper, the folder that holds all.")],
    model: Annotated[list[str], typer.Option(help=_MODELS)],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object for each model.")] = False,
    shots: Annotated[int | None, typer.Option(help="Answered examples to show before each case.")] = None,
    split: Annotated[str | None, typer.Option(help="validation, to tune without scoring the test data.")] = None,
    limit: Annotated[int | None, typer.Option(help="Score only this many cases, spread evenly.")] = None,
    blind: Annotated[bool, typer.Option("--blind", help="Swap the series between questions.")] = False,
    corpus: Annotated[str | None, typer.Option(help="The model's corpus, to search it for the test data.")] = None,
    out: Annotated[str | None, typer.Option(help="A folder for the result, the predictions and plots.")] = None,
    option: Annotated[
        list[str] | None,
        typer.Option("--option", "-o", metavar="KEY=VALUE", help="An option of the benchmark or its source."),
    ] = None,
) -> None:
    """Score one model or several on a benchmark."""
    from tsllm import evaluation

    models = [name for given in model for name in _names_in(given)]
    flags: dict[str, Any] = {
        key: value for key, value in {"shots": shots, "split": split}.items() if value is not None
    }
    if benchmark == "paper":
        if split or blind or corpus or option:
            raise UserError("`eval paper` keeps the paper's settings. It takes --shots, --limit, --out and --json.")
        report = evaluation.evaluate_paper(data, models, limit=limit, out=out, **flags)
        return print(report.model_dump_json()) if as_json else _print_paper(report)
    options: dict[str, Any] = parse_options(option) | flags
    if taken := [key for key in options if key in _OWN_FLAGS]:
        raise UserError(f"--option {taken[0]}: that is no option of a benchmark. See `tsllm eval --help`.")
    options |= {"limit": limit, "blind": blind, "corpus": corpus, "out": out, "plots": out is not None or not as_json}
    if len(models) == 1:
        results = [evaluation.evaluate(benchmark, data, models[0], **options)]
    else:
        results = evaluation.compare(benchmark, data, models, **options)
    return print(*(result.model_dump_json() for result in results), sep="\n") if as_json else _print(results)


def _names_in(given: str) -> list[str]:
    """A folder's own name may have a comma."""
    from tsllm.schemas.storage import locate

    names = [name.strip() for name in given.split(",")]
    if not all(names):
        raise UserError(f"--model {given!r}: a name is missing.")
    return [given] if len(names) > 1 and "://" not in given and locate(given).exists() else names


def _print(results: Sequence["Result"]) -> None:
    """A table for each headline metric, with the baselines beside the models."""
    from tsllm.evaluation.benchmarks import benchmark_class

    benchmark = benchmark_class(results[0].benchmark)
    has_unparsable = any(result.metrics["unparsable"] for result in results)
    for name in (*benchmark.headline, *["unparsable"] * has_unparsable):
        # A corpus's metrics each apply to some of its parts, so a row for all would mislead.
        _print_metric(name, results, with_whole=not benchmark.is_mixed)
    for result in results:
        if len(results) > 1:
            print(f"== {result.model}")
        for name in () if benchmark.is_mixed else benchmark.headline:
            if name != "coverage" and (left_out := result.samples - result.counts.get(name, 0)):
                print(f"Left out of {name}: {left_out:,} of {result.samples:,} cases, which give it no divisor.")
        for reason, count in result.dropped.items():
            print(f"Not scored: {count:,} {reason}")
        if result.training_tokens is not None:
            print(f"Training tokens, over all stages: {result.training_tokens:,}")
        verdict = {True: "yes", False: "no", None: "not known"}[result.overlap.found]
        print(f"Overlap with the test data: {verdict}. {result.overlap.basis}", *result.overlap.matches, sep="\n  ")
        print("Written:", *result.files, sep="\n  ")


def _number(value: float) -> str:
    """Four decimals, or an exponent where a figure would stretch its column, as a perplexity's upper bound can."""
    return f"{value:.4f}" if abs(value) < 1e9 else f"{value:.4e}"


def _print_metric(name: str, results: Sequence["Result"], with_whole: bool) -> None:
    def figure(by: Mapping[str, Mapping[str, float]], group: str, metric: str = name) -> str:
        return _number(by[group][metric]) if metric in by.get(group, {}) else ""

    def interval(result: "Result", group: str) -> str:
        bounds = {"all": result.intervals, **result.intervals_by}.get(group, {}).get(name)
        return " to ".join(map(_number, bounds)) if bounds else ""

    counts = {
        group: own[name]
        for result in results
        for group, own in {"all": result.counts, **result.counts_by}.items()
        if name in own and (with_whole if group == "all" else not name.startswith("median_"))
    }
    if not counts:
        return
    columns: dict[str, list[str]] = {}
    for result in results:
        for other, scores in result.baselines.items():
            if name in scores.metrics and other not in (one.model for one in results):
                columns[other] = [figure({"all": scores.metrics, **scores.by}, group) for group in counts]
        if name == "accuracy" and result.metrics.get("chance"):
            columns["chance"] = [figure(result.by, group, "chance") for group in counts]
    shown = [result for result in results if name in result.metrics]
    rows: list[list[str | int]] = [[group, count] for group, count in counts.items()]
    for index, (row, group) in enumerate(zip(rows, counts, strict=True)):
        for result in shown:
            row += [figure({"all": result.metrics, **result.by}, group), interval(result, group)]
        row += [cells[index] for cells in columns.values()]
    print_table([name, "samples", *(title for one in shown for title in (one.model, "95% interval")), *columns], rows)
    print()


def _print_paper(report: "PaperReport") -> None:
    for table in report.tables:
        state = "" if table.is_whole else " (sample)" if table.rows else " (skipped)"
        print(f"Table {table.number}: {table.title}{state}")
        rows: list[list[str | int]] = [
            [
                row.label,
                row.shots,
                *("" if figure is None else f"{figure:#.3g}".rstrip(".") for figure in row.measured.values()),
                str(row.paper),
                f"{row.rival_figure} ({row.rival})",
            ]
            for row in table.rows
        ]
        if rows:
            print_table(["", "shots", *table.rows[0].measured, "published TsLLM", "best other published"], rows)
        print(*table.notes, "", sep="\n")
    if report.files:
        print("Written:", *report.files, sep="\n  ")
