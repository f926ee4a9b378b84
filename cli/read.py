import sys
from collections import Counter
from itertools import islice
from typing import Annotated, Any

import typer

from tsllm.schemas.errors import UserError

SourceOptions = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="KEY=VALUE", help="An option of the source, as in a recipe. Repeatable."),
]


def read(
    kind: Annotated[str, typer.Argument(help="A kind from `tsllm sources`.")],
    path: Annotated[str | None, typer.Argument(help="A file, a folder or a URL.")] = None,
    option: SourceOptions = None,
    limit: Annotated[int | None, typer.Option(min=0, help="Stop after this many records.")] = None,
) -> None:
    """Print what a source reads, one JSON object for each record. What it leaves out is counted on stderr."""
    from pydantic_core import PydanticSerializationError, to_json  # five times as fast as `json` with numbers

    from tsllm.sources import source_class

    options, dropped = ({} if path is None else {"path": path}) | parse_options(option), Counter[str]()
    for record in islice(source_class(kind).parse(options, f"source {kind}").records(dropped), limit):
        dropped.update(record.dropped)
        try:
            print(to_json(record.to_json()).decode())
        except PydanticSerializationError as error:
            raise UserError(f"The record {record.id!r} cannot be written as JSON: {error}") from error
    for reason, count in (+dropped).items():
        print(f"Left out {reason}: {count:,}", file=sys.stderr)


def parse_options(pairs: list[str] | None) -> dict[str, Any]:
    """Parses the `-o KEY=VALUE` flags.

    A value in brackets, braces or single quotes is YAML. Any other is text, which the option converts.
    """
    from tsllm.schemas.options import parse_yaml

    options = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals or key == "kind":
            raise UserError(f"--option {pair}: write it as KEY=VALUE, such as time=date.")
        options[key] = parse_yaml(value, f"--option {key}") if value.startswith(("[", "{", "'")) else value
    return options
