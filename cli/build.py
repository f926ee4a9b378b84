from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.cli.recipe import Changes, Data, Only, Scale, SkipMissing, load_slice
from tsllm.cli.stats import print_shares, stats
from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError, listing

if TYPE_CHECKING:
    from tsllm.pipelines.recipe import Recipe


def build(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a built-in recipe from `tsllm recipe`.")],
    out: Annotated[str | None, typer.Option(help="The corpus: a new folder, or one that a build wrote.")] = None,
    beam_options: Annotated[list[str] | None, typer.Argument(help="After `--`: options for Beam.")] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, help="The number of local processes.", show_default="all cores")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List missing inputs, and estimate size and cost.")
    ] = False,
    only: Only = None,
    skip_missing: SkipMissing = False,
    scale: Scale = 1.0,
    changes: Changes = None,
    data: Data = None,
    replace_answers: Annotated[
        bool, typer.Option("--replace-answers", help="Allow new teacher requests that replace paid answers.")
    ] = False,
) -> None:
    """Build a corpus, or resume or update one."""
    from tsllm import pipelines

    if beam_options and not beam_options[0].startswith("--"):
        raise UserError(f"unexpected argument {beam_options[0]!r}. A build takes one recipe.")
    loaded = load_slice(recipe, only, changes, data, skip_missing=skip_missing, scale=scale)
    if dry_run:
        _print_estimate(loaded, out, workers)
    elif out is None:
        raise UserError("give the corpus's folder with `--out DIR`.")
    elif any(option.partition("=")[0] == "--dry_run" for option in beam_options or ()):
        pipelines.rehearse_job(loaded, out, beam_options or ())
        print("The options and the recipe make a valid Dataflow job. Nothing was read from a bucket or submitted.")
    else:
        pipelines.build(loaded, out, workers=workers, beam_options=beam_options or (), replace_answers=replace_answers)
        stats(out)


def _print_estimate(recipe: "Recipe", out: str | None, workers: int | None) -> None:
    from tsllm import pipelines

    found = pipelines.estimate(recipe, out=out, workers=workers)
    total = found["total"]
    columns = {"examples": "examples", "tokens": "tokens", "bytes": "disk, MB at most"}
    if total.get("cached"):
        columns["cached"] = "replies in the cache"
    if total["requests"] or total.get("cached"):
        columns |= {"requests": "teacher requests", "teacher_tokens": "teacher tokens", "cost": "cost"}
    if found["parts"]:
        named = [*found["parts"].items(), ("total", total)]
        rows: list[list[str | float]] = [[name, *(_cell(own, key) for key in columns)] for name, own in named]
        print_table(["part", *columns.values()], rows)
        for name, figures in found["parts"].items():
            print_shares(name, figures["datasets"])
        print("These are estimates. Nothing was written, and no teacher was called.")
    for name, reason in found["missing"].items():
        print(f"missing for {name}: {reason}")
    if found["missing"]:
        raise UserError(f"inputs are missing for {listing(found['missing'])}.")


def _cell(figures: dict[str, float | None], key: str) -> str | float:
    if (figure := figures.get(key, 0)) is None:
        return "unknown"  # the cost of a teacher without a price
    return figure / 1e6 if key == "bytes" else figure
