from typing import Annotated, Literal

import typer

from tsllm.cli.stats import Corpus
from tsllm.cli.tables import print_table


def export(
    corpus: Corpus,
    out: Annotated[str, typer.Option(help="A new or empty folder.")],
    format: Annotated[
        Literal["chatts", "messages", "prompts"],
        typer.Option(help="ChatTS's JSON Lines, whole conversations, or questions with answers that `reward` checks."),
    ] = "chatts",
    part: Annotated[list[str] | None, typer.Option(help="Only this part. Repeatable.")] = None,
    series: Annotated[
        Literal["numbers", "plot"], typer.Option(help="How `messages` and `prompts` show a series.")
    ] = "numbers",
    decimals: Annotated[
        int | None, typer.Option(help="Decimal places. By default, enough to show how each series varies.")
    ] = None,
    max_points: Annotated[
        int | None, typer.Option(help="Leave out examples with more numbers than this.", show_default="2048")
    ] = None,
    plain: Annotated[bool, typer.Option("--plain", help="For `chatts`: write .jsonl, not .jsonl.zst.")] = False,
    keep_gaps: Annotated[
        bool, typer.Option("--keep-gaps", help="For `chatts`: write missing values as null, which it cannot train on.")
    ] = False,
) -> None:
    """Write a corpus for another trainer: ChatTS, or any that takes conversations of text or images."""
    from tsllm import pipelines

    parts = pipelines.export(
        corpus,
        out,
        format=format,
        parts=part or (),
        series=series,
        decimals=decimals,
        max_points=max_points,
        compress=not plain,
        keep_gaps=keep_gaps,
    )
    rows: list[list[str | int]] = [[name, done.written, done.left_out.total()] for name, done in parts.items()]
    print_table(["part", "written", "left out"], rows)
    for name, done in parts.items():
        for title, counts in ((f"left out of {name}", done.left_out), (f"written for {name}", done.shortened)):
            if counts:
                print(f"{title}: " + "; ".join(f"{n:,} {reason}" for reason, n in counts.items()))
