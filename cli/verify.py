from typing import Annotated

import typer

from tsllm.cli.stats import Corpus
from tsllm.schemas.errors import UserError


def verify(
    corpus: Corpus,
    holdout: Annotated[
        list[str] | None, typer.Option(metavar="KIND:PATH", help="Test data to search the corpus for. Repeatable.")
    ] = None,
    answers: Annotated[bool, typer.Option("--answers", help="Also recompute every cited figure.")] = False,
    plugin: Annotated[
        list[str] | None, typer.Option(metavar="MODULE", help="A module of your own functions, for --answers.")
    ] = None,
) -> None:
    """Check every shard against the manifest. Flags also search for test data and recompute answers."""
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
    if answers:
        _verify_answers(corpus, plugin or [])


def _verify_answers(corpus: str, plugins: list[str]) -> None:
    from tsllm.analysis.verification import verify_answers
    from tsllm.cli.tables import print_table

    parts = verify_answers(corpus, plugins=plugins)
    if not any(part.citations for part in parts.values()):
        print("No example cites a figure, so there is nothing to recompute.")
        return
    header = ["part", "examples", "with citations", "agree", "unclear", "not checkable", "disagree"]
    rows: list[list[str | float]] = [
        [name, part.examples, part.cited_examples, part.agree, part.unclear, part.unchecked, part.disagree]
        for name, part in parts.items()
    ]
    print_table(header, rows)
    if wrong := sum(part.disagree for part in parts.values()):
        print("\n".join(problem for part in parts.values() for problem in part.problems))
        raise UserError(f"{corpus} has citations that disagree with its series: {wrong:,}. Build those parts again.")
    print("No citation disagrees with its series.")


def _source(given: str) -> dict[str, str]:
    kind, _, path = given.partition(":")
    return {"kind": kind, "path": path} if path else {"kind": kind}
