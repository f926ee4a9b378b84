import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.cli.forecast import TableFile, read_table
from tsllm.cli.read import SourceOptions

if TYPE_CHECKING:
    from tsllm.analysis import Scope
    from tsllm.schemas.record import Record

MOST_CHANNELS = 30  # of one record, since every pair of them is compared


class Detail(StrEnum):
    line = "line"
    brief = "brief"
    full = "full"
    list = "list"


def describe(
    file: TableFile,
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
    option: SourceOptions = None,
) -> None:
    """Describe the series of a table in words. Everything is computed, and no model is needed."""
    from tsllm.analysis import uncited, with_braces
    from tsllm.model.forecasts import require_picture, save_picture
    from tsllm.pipelines.tasks.describing.plot import MOST_PANELS, draw
    from tsllm.pipelines.tasks.describing.voice import Voice
    from tsllm.pipelines.tasks.describing.writing import Description
    from tsllm.pipelines.tasks.dice import Dice

    picture = plot_file or (f"{Path(file).stem}.description.png" if plot else None)
    if picture:
        require_picture(picture)
    records = read_table(file, option, values=values)
    panels = []
    for number, record in enumerate(records[:limit]):
        description = Description(_scope(record, last), Voice(Dice("describe"), plain=True))
        text = description.write(detail.value, most_in_full=MOST_CHANNELS)
        heading = f"{record.item or record.id}: " if len(records) > 1 else ""
        print("\n" * bool(number) + (f"## {heading[:-2]}\n\n" if heading else ""), end="")
        print(with_braces(text) if citations else uncited(text))
        panels += [(heading + one.signal.name, one.signal, marks) for one, marks in description.marks.items()]
    if len(records) > limit:
        print(f"Described the first {limit:,} of {len(records):,} items. Raise --limit for more.", file=sys.stderr)
    if picture:
        save_picture(draw(panels), picture)
        which = f", with the first {MOST_PANELS} of {len(panels):,} series" if len(panels) > MOST_PANELS else ""
        print(f"Drew {picture}{which}.", file=sys.stderr)


def _scope(record: "Record", last: int | None) -> "Scope":
    from tsllm.analysis import Scope

    channels = [channel for channel in record.channels if channel.role == "target"]
    if len(channels) > MOST_CHANNELS:
        said = f"Describing the first {MOST_CHANNELS} of {len(channels):,} columns. Choose others with --values."
        print(said, file=sys.stderr)
    start = max(record.length - last, 0) if last else 0
    return Scope.for_record(record, [record.window(channel, start) for channel in channels[:MOST_CHANNELS]])
