from typing import Annotated

import typer

from tsllm.cli.stats import stats
from tsllm.schemas.errors import UserError


def build(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or the built-in recipe `demo`.")],
    out: Annotated[str, typer.Option(help="The corpus: a new folder, or one that a build wrote.")],
    beam_options: Annotated[list[str] | None, typer.Argument(help="After `--`: options for Beam.")] = None,
    workers: Annotated[int | None, typer.Option(min=1, help="Processes.", show_default="all cores")] = None,
) -> None:
    """Build a corpus, or resume or update one."""
    from tsllm import pipelines

    if beam_options and not beam_options[0].startswith("--"):
        raise UserError(f"unexpected argument {beam_options[0]!r}. A build takes one recipe.")
    pipelines.build(recipe, out, workers=workers, beam_options=beam_options or ())
    stats(out)
