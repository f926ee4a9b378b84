import json
from dataclasses import asdict
from typing import Annotated, Any

import typer


def sources(
    kind: Annotated[str | None, typer.Argument(help="Show this kind alone, with its options.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """List the source kinds, with their licences and how to get the data."""
    from tsllm.sources import SOURCES, source_class
    from tsllm.sources.fetching import how_to_get

    entries: dict[str, dict[str, Any]] = {}
    for name in [kind] if kind else SOURCES:
        reader = source_class(name)
        entries[name] = asdict(reader.about) | {"get": how_to_get(name), "options": sorted(reader.model_fields)}
    if as_json:
        print(json.dumps(entries, ensure_ascii=False))
        return
    passing_on = {"open": "allowed", "restricted": "not allowed", "unknown": "check the licence"}
    for name, entry in entries.items():
        lines = {
            "licence": entry["licence"],
            "passing it on": passing_on[entry["terms"]],
            "cite": entry["citation"],
            "page": entry["url"],
            "data": entry["get"],
        }
        print(f"{name}: {entry['summary']}")
        print("".join(f"    {key}: {value}\n" for key, value in lines.items() if value), end="")
    if kind:
        print("Options:")
        for name, option in source_class(kind).model_fields.items():
            print(f"    {name}: {option.description or ''}")
