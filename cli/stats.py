import json
from collections.abc import Mapping
from typing import Annotated, Any

import typer
from rich import filesize

from tsllm.cli.tables import print_table

Corpus = Annotated[str, typer.Argument(help="The folder that a build wrote.")]
_SHOWN_DATASETS = 8
_TOKENS = ("total_tokens", "text_tokens", "series_tokens", "response_tokens")


def stats(corpus: Corpus, as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False) -> None:
    """Print a corpus's examples and tokens, and what was dropped."""
    from tsllm import pipelines
    from tsllm.schemas.corpus_format import SPLITS

    figures = pipelines.stats(corpus)
    if as_json:
        print(json.dumps(figures))
        return
    parts, total = figures["parts"], figures["total"]
    rows = [
        [name, *(part["splits"].get(split, {}).get("examples", 0) for split in SPLITS), *(part[k] for k in _TOKENS)]
        for name, part in parts.items()
    ]
    _, *columns = zip(*rows, strict=True)
    rows.append(["total", *map(sum, columns)])
    print_table(["part", *SPLITS, "tokens", "text", "series", "response"], rows)
    print(f"{total['examples']:,} examples in {total['shards']:,} shards, {filesize.decimal(total['bytes'])}")
    for name, part in parts.items():
        print_shares(name, {dataset: share["examples"] for dataset, share in part["datasets"].items()})
        if part["dropped"]:
            print(f"{name}, dropped: " + "; ".join(f"{reason}: {n:,}" for reason, n in part["dropped"].items()))
        for notice in part["notices"]:
            print(f"{name}: {notice}")
        for teacher, work in part["teachers"].items():
            print(f"{name}, teacher {teacher}: {_teaching(work)}")


def print_shares(part: str, examples: Mapping[str, float]) -> None:
    """The largest datasets of a part that has several, with their shares of its examples."""
    total = sum(examples.values())
    if len(examples) > 1 and total:
        ranked = sorted(examples.items(), key=lambda item: (-item[1], item[0]))
        shares = [f"{dataset} {count / total:.1%}" for dataset, count in ranked[:_SHOWN_DATASETS]]
        if rest := ranked[_SHOWN_DATASETS:]:
            shares.append(f"{len(rest):,} more {sum(count for _, count in rest) / total:.1%}")
        print(f"{part}, datasets: {', '.join(shares)}")


def _teaching(work: dict[str, Any]) -> str:
    cost = f"{work['cost']:,.2f}" if work["cost"] else "unknown"
    usage = f"{work['prompt_tokens'] + work['completion_tokens']:,} tokens, cost {cost}"
    if not work["accepted"] and not work["rejected"]:  # a judge writes no answer
        return f"{work['replies']:,} replies; {usage}"
    rejected = "".join(f"; {count:,} rejected: {reason}" for reason, count in work["rejected"].items())
    return (
        f"{work['accepted']:,} of {work['replies']:,} replies accepted, {work['repaired']:,} of them after a repair "
        f"and {work['unchecked'] / max(work['accepted'], 1):.0%} with no checked claim; "
        f"{work['citations']:,} citations checked, {work['unverifiable']:,} figures unverifiable; {usage}{rejected}"
    )
