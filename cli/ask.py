from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.cli.read import SourceOptions, parse_options
from tsllm.schemas.errors import UserError, suggest

if TYPE_CHECKING:
    from tsllm.schemas.record import Record
    from tsllm.templates.wordings import Wording

ModelName = Annotated[str, typer.Argument(help="nano, a folder that `tsllm train` wrote, or such a model on the Hub.")]
DataFile = Annotated[str, typer.Argument(help="A table, a WFDB record (.hea), or what --source reads.")]
SourceKind = Annotated[
    str | None, typer.Option("--source", metavar="KIND", help="From `tsllm sources`. By default, table or wfdb.")
]
Item = Annotated[str | None, typer.Option(help="Only this item of the file: the cells of its ids, joined by /.")]
TaskName = Annotated[
    str | None,
    typer.Option(
        help="Whose prompt to use: grounded_qa, open_qa, qa, event_qa, report, description, anomaly or "
        "classification. By default, one that the model was trained on."
    ),
]
Template = Annotated[str | None, typer.Option(metavar="FILE", help="A template in place of the one trained with.")]
Last = Annotated[int | None, typer.Option(min=1, help="Show only this many steps: the latest, or around a time.")]
MaxTokens = Annotated[int, typer.Option(min=1, help="The longest reply.")]
Temperature = Annotated[float, typer.Option(min=0, help="0 takes the likeliest word.")]


def ask(
    model: ModelName,
    file: DataFile,
    question: Annotated[str, typer.Argument(help="Leave it out for a report or a description.")] = "",
    choice: Annotated[list[str] | None, typer.Option(help="An answer to choose from. Repeatable.")] = None,
    task: TaskName = None,
    template: Template = None,
    source: SourceKind = None,
    item: Item = None,
    last: Last = None,
    max_tokens: MaxTokens = 256,
    temperature: Temperature = 0.0,
    option: SourceOptions = None,
) -> None:
    """Ask a question about the series in a file. A file of several items gets an answer for each."""
    from tsllm.model.extras import require_extra

    require_extra("train")
    records, wording = read_items(file, source, item, option), read_wording(template)
    from tsllm.model.loading import load_finetuned

    text = load_finetuned(model).ask(
        records,
        question,
        choices=choice or (),
        task=task,
        wording=wording,
        last=last,
        max_tokens=max_tokens,
        temperature=temperature,
    )
    print(text)


def read_items(file: str, source: str | None, item: str | None, option: list[str] | None) -> list["Record"]:
    """Reads the records of a file, or only those of `item`."""
    from tsllm import sources
    from tsllm.model.forecasts import item_of

    options = parse_options(option)
    records = sources.load(options.pop("path", file), source, **options)
    if item is None:
        return records
    if not (chosen := [record for record in records if item_of(record) == item]):
        raise UserError(f"{file} has no item {item!r}. {suggest(item, map(item_of, records))}")
    return chosen


def read_wording(template: str | None) -> "Wording | None":
    """The first wording of a user's template."""
    from tsllm.schemas.storage import locate, read_text
    from tsllm.templates.wordings import parse_wordings

    return parse_wordings(read_text(locate(template)), template)[0] if template else None
