from typing import Annotated

import typer

from tsllm.cli.read import SourceOptions, parse_options


def inspect(
    path: Annotated[str, typer.Argument(help="A table, or a folder of them.")],
    option: SourceOptions = None,
    limit: Annotated[int, typer.Option(min=1, help="How many files, and how many series of each, to show.")] = 12,
) -> None:
    """Show how a table is read: the inferred options, its first rows, and each series' range and gaps."""
    from tsllm.sources.table.inspection import inspection
    from tsllm.sources.table.source import Table

    for line in inspection(Table.parse({"path": path} | parse_options(option), "source table"), limit):
        print(line)
