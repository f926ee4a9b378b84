"""Tables on stdout."""

from collections.abc import Sequence

import typer
from rich.cells import cell_len

_GAP = "   "


def print_table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    """Prints rows as a table. Numbers stand on the right, and are never shortened to fit the terminal."""
    lines = [list(header), *([_text(cell) for cell in row] for row in rows)]
    for column, first in enumerate(rows[0]):
        width = max(cell_len(line[column]) for line in lines)
        for line in lines:
            padding = " " * (width - cell_len(line[column]))
            line[column] = line[column] + padding if isinstance(first, str) else padding + line[column]
    titles, *body = (_GAP.join(line) for line in lines)
    typer.secho(titles, bold=True)
    print("─" * cell_len(titles), *body, sep="\n")


def _text(cell: str | float) -> str:
    if isinstance(cell, str):
        return cell
    return format(cell, "," if isinstance(cell, int) else ",.2f")
