"""Tables on stdout."""

from collections.abc import Sequence


def print_table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    """Numbers stand on the right, and are never shortened to fit the terminal."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title, cell in zip(header, rows[0], strict=True):
        table.add_column(title, justify="left" if isinstance(cell, str) else "right")
    for row in rows:
        table.add_row(
            *(
                cell if isinstance(cell, str) else format(cell, "," if isinstance(cell, int) else ",.2f")
                for cell in row
            )
        )
    Console(width=10_000, markup=False, emoji=False, highlight=False).print(table)
