from typing import Annotated

import typer

from tsllm.cli.stats import Corpus
from tsllm.schemas.errors import UserError


def verify(
    corpus: Corpus,
    holdout: Annotated[
        list[str] | None, typer.Option(metavar="KIND:PATH", help="Test data to search the corpus for. Repeatable.")
    ] = None,
) -> None:
    """Check every shard against the manifest, and look for test data in the training split."""
    from tsllm import pipelines

    sources = [_source(given) for given in holdout or []]
    if problems := pipelines.verify(corpus):
        print("\n".join(problems))
        raise UserError(f"{corpus} is not whole. Move any foreign file away; `tsllm build` then restores the rest.")
    print(f"{corpus} is whole: every shard matches the manifest.")
    if sources and (finds := pipelines.audit(corpus, sources)):
        print("\n".join(finds))
        raise UserError(f"{corpus} holds test data. Add it to the recipe's `holdout`, and build again.")
    if sources:
        print("No training or validation example overlaps the held-out data.")


def _source(given: str) -> dict[str, str]:
    kind, _, path = given.partition(":")
    return {"kind": kind, "path": path} if path else {"kind": kind}
