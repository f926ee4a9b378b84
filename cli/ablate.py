from typing import TYPE_CHECKING, Annotated, Any

import typer

from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError, listing, suggest

if TYPE_CHECKING:
    from tsllm.evaluation.ablation.plan import Plan
    from tsllm.evaluation.ablation.results import Ablation, Interval

_FILE = "A YAML file, or one of additions, corpora, wording, paper-table-4 and paper-table-5."


def ablate(
    file: Annotated[str, typer.Argument(help=_FILE)],
    out: Annotated[str | None, typer.Option(help="A new folder, or one to resume.")] = None,
    seeds: Annotated[int | None, typer.Option(min=1, help="How many seeds.", show_default="the file's")] = None,
    only: Annotated[list[str] | None, typer.Option(metavar="VARIANT", help="Only these: A,B. Repeatable.")] = None,
    scale: Annotated[float, typer.Option(metavar="F", help="Multiply the budgets and the corpora's sizes.")] = 1.0,
    limit: Annotated[int | None, typer.Option(min=1, help="Score only this many cases of each benchmark.")] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override the preset of all variants. Repeatable."),
    ] = None,
    data: Annotated[str | None, typer.Option(metavar="ROOT", help="Where the folder `data/` is.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes of a build.", show_default="all cores")] = None,
    gpus: Annotated[int, typer.Option(min=1, help="Train each run on so many GPUs of this machine.")] = 1,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the runs and the missing inputs.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Print a built-in file, to save and edit.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Train variants on several seeds at equal tokens, and compare their scores."""
    from tsllm.evaluation.ablation import running
    from tsllm.evaluation.ablation.plan import load_plan
    from tsllm.evaluation.ablation.settings import builtin_ablations
    from tsllm.schemas.overrides import parse_overrides

    options: dict[str, Any] = {"seeds": seeds, "scale": scale, "limit": limit, "data": data}
    options["only"] = [name.strip() for given in only or () for name in given.split(",")]
    options["changes"] = parse_overrides(changes or ())
    if show:
        if file not in (builtin := builtin_ablations()):
            raise UserError(f"no built-in ablation is named {file!r}. {suggest(file, builtin)}")
        print(builtin[file], end="")
    elif dry_run:
        plan = load_plan(file, **options)
        _print_plan(plan)
        running.check_inputs(plan)
    elif out is None:
        raise UserError("give the ablation's folder with `--out DIR`.")
    else:
        result = running.ablate(file, out, workers=workers, gpus=gpus, **options)
        if as_json:
            print(result.model_dump_json())
        else:
            _print_result(result)


def _print_plan(plan: "Plan") -> None:
    rows: list[list[str | int]] = [
        [one.name, one.training.corpus, len(plan.seeds), one.training.tokens, getattr(one.adaptation, "tokens", 0)]
        for one in plan.variants
    ]
    print_table(["variant", "corpus", "seeds", "tokens of a run", "of its adaptation"], rows)
    print(f"Runs: {len(rows) * len(plan.seeds)}. Scores: {listing((score.name for score in plan.scores), 20)}.")


def _print_result(result: "Ablation") -> None:
    def span(interval: "Interval | None", sign: str = "") -> str:
        return f"{interval[0]:{sign}.4f} to {interval[1]:{sign}.4f}" if interval else ""

    baseline = result.runs[0].variant
    rows = [
        [
            *((one.score, one.metric) if one.variant == baseline else ("", "")),
            one.variant,
            f"{one.mean:.4f}",
            span(one.interval),
            "" if one.difference is None else f"{one.difference:+.4f}",
            span(one.difference_interval, "+") + " *" * one.is_clear,
        ]
        for one in result.comparisons
    ]
    print_table(["score", "metric", "variant", "mean", "95% interval", "difference", "95% interval"], rows)
    seeds, tokens = len(result.comparisons[0].values), [run.tokens for run in result.runs]
    print(f"\nSeeds: {seeds}. Training tokens of a run: {min(tokens):,} to {max(tokens):,}.")
    if seeds > 1:
        print(f"The intervals cover the seeds. * marks a difference from {baseline} whose interval leaves out 0.")
    else:
        print("One seed gives no interval, so any difference may be chance.")
    for variant, overlaps in {run.variant: run.overlaps for run in result.runs if run.overlaps}.items():
        print(f"Overlap: {variant} was trained on data of {listing(overlaps)}. Its result.json has the matches.")
    print("Written:", *result.files, sep="\n  ")
