from typing import Annotated

import typer


def fetch(
    kind: Annotated[str, typer.Argument(help="A kind from `tsllm sources`.")],
    out: Annotated[str | None, typer.Option(metavar="DIR", help="The folder to fill.  [default: data/KIND]")] = None,
    only: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A subset or a file, in which * stands for any text. Repeatable."),
    ] = None,
    show: Annotated[
        bool, typer.Option("--list", help="Show the subsets and their sizes, and download nothing.")
    ] = False,
    mirror: Annotated[
        str | None, typer.Option(metavar="URL", help="Fetch https://HOST/PATH from URL/HOST/PATH instead.")
    ] = None,
) -> None:
    """Download a dataset that needs no account, or say where to get it. A rerun resumes. Prints the folder."""
    from rich.filesize import decimal

    from tsllm.cli.tables import print_table
    from tsllm.sources import fetching

    if not show:
        print(fetching.fetch(kind, out, only or (), mirror=mirror))
        return
    rows: list[list[str | int]] = [
        [name, files, decimal(size) if size else "not listed", "yes" if by_default else "no"]
        for name, files, size, by_default in fetching.subsets(kind, only or (), mirror=mirror)
    ]
    print_table(["subset", "files", "size", "by default"], rows)
