from typing import Annotated

import typer

from tsllm.cli.stats import Corpus
from tsllm.cli.tables import print_table


def export(
    corpus: Corpus,
    out: Annotated[str, typer.Option(help="A new or empty folder.")],
    part: Annotated[list[str] | None, typer.Option(help="Only this part. Repeatable.")] = None,
    plain: Annotated[bool, typer.Option("--plain", help="Write .jsonl, not .jsonl.zst.")] = False,
    keep_gaps: Annotated[
        bool, typer.Option("--keep-gaps", help="Write missing values as null, which ChatTS cannot train on.")
    ] = False,
) -> None:
    """Write a corpus as JSON Lines in the ChatTS convention."""
    from tsllm import pipelines

    parts = pipelines.export(corpus, out, parts=part or (), compress=not plain, keep_gaps=keep_gaps)
    rows: list[list[str | int]] = [[name, done.written, done.left_out.total()] for name, done in parts.items()]
    print_table(["part", "written", "left out"], rows)
    for name, done in parts.items():
        if done.left_out:
            print(f"left out of {name}: " + "; ".join(f"{n:,} {reason}" for reason, n in done.left_out.items()))
