import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from tsllm.cli.ask import DataFile, SourceKind
from tsllm.cli.forecast import read_table
from tsllm.cli.read import SourceOptions


class Detail(StrEnum):
    """How much a description says."""

    line = "line"
    brief = "brief"
    full = "full"
    list = "list"


def describe(
    file: DataFile,
    values: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The columns to describe, by default all of numbers.")
    ] = None,
    detail: Annotated[Detail, typer.Option(help="How much to say.")] = Detail.full,
    last: Annotated[int | None, typer.Option(min=2, help="Describe only this many of the latest steps.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many items of a long table to describe.")] = 20,
    citations: Annotated[bool, typer.Option("--citations", help="Show the expression behind each claim.")] = False,
    plot: Annotated[bool, typer.Option("--plot", help="Also draw the series, and mark what is said.")] = False,
    plot_file: Annotated[
        str | None, typer.Option(metavar="FILE", help="A .png, .svg or .pdf. By default, NAME.description.png.")
    ] = None,
    source: SourceKind = None,
    option: SourceOptions = None,
) -> None:
    """Describe the series in a file in words. Everything is computed, and no model is needed."""
    from tsllm.model.forecasts import require_picture, save_picture
    from tsllm.pipelines.tasks.describing.plot import MOST_PANELS, draw
    from tsllm.pipelines.tasks.describing.records import descriptions_of

    picture = plot_file or (f"{Path(file).stem}.description.png" if plot else None)
    if picture:
        require_picture(picture)
    records = read_table(file, option, source, values=values)
    text, described = descriptions_of(records, detail.value, last, limit, citations)
    print(text)
    if picture:
        panels = [
            (f"{name}: {one.signal.name}" if name else one.signal.name, one.signal, marks)
            for name, description in described
            for one, marks in description.marks.items()
        ]
        save_picture(draw(panels), picture)
        which = f", with the first {MOST_PANELS} of {len(panels):,} series" if len(panels) > MOST_PANELS else ""
        print(f"Drew {picture}{which}.", file=sys.stderr)
