from typing import Annotated

import typer

from tsllm.cli.stats import stats
from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError, listing


def build(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a built-in recipe: `demo` or `paper`.")],
    out: Annotated[str | None, typer.Option(help="The corpus: a new folder, or one that a build wrote.")] = None,
    beam_options: Annotated[list[str] | None, typer.Argument(help="After `--`: options for Beam.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="all cores")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List missing inputs; estimate size and cost.")] = False,
) -> None:
    """Build a corpus, or resume or update one."""
    from tsllm import pipelines

    if beam_options and not beam_options[0].startswith("--"):
        raise UserError(f"unexpected argument {beam_options[0]!r}. A build takes one recipe.")
    if dry_run:
        _print_estimate(recipe, workers)
    elif out is None:
        raise UserError("give the corpus's folder with `--out DIR`.")
    elif any(option.partition("=")[0] == "--dry_run" for option in beam_options or ()):
        pipelines.rehearse_job(recipe, out, beam_options or ())
        print("The options and the recipe make a valid Dataflow job. Nothing was read from a bucket or submitted.")
    else:
        pipelines.build(recipe, out, workers=workers, beam_options=beam_options or ())
        stats(out)


def _print_estimate(recipe: str, workers: int | None) -> None:
    from tsllm import pipelines

    found = pipelines.estimate(recipe, workers=workers)
    rows: list[list[str | float]] = [
        [name, n["examples"], n["tokens"], n["bytes"] / 1e6, n["requests"], n["teacher_tokens"], n["cost"]]
        for name, n in [*found["parts"].items(), ("total", found["total"])]
    ]
    header = ["part", "examples", "tokens", "disk, MB at most", "teacher requests", "teacher tokens", "cost"]
    columns = len(header) if found["total"]["requests"] else 4
    if found["parts"]:
        print_table(header[:columns], [row[:columns] for row in rows])
        print("These are estimates. Nothing was written, and no teacher was called.")
    for name, reason in found["missing"].items():
        print(f"missing for {name}: {reason}")
    if found["missing"]:
        raise UserError(f"inputs are missing for {listing(found['missing'])}.")
