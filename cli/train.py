import re
from typing import Annotated, Any

import typer

from tsllm.cli.tables import print_table
from tsllm.schemas.errors import UserError


def train(
    preset: Annotated[
        str, typer.Argument(help="A YAML file, or one of tiny, nano, nano-quiz, small, paper, map4ts and map4ts-cpu.")
    ],
    corpus: Annotated[
        list[str],
        typer.Option(
            metavar="CORPUS[=WEIGHT]",
            help="A folder, a bucket or hf://datasets/OWNER/NAME. Repeatable; weight 2 shows examples twice as often.",
        ),
    ],
    out: Annotated[str, typer.Option(help="The run: a new folder, or one to resume. It then serves as a MODEL.")],
    start_from: Annotated[str | None, typer.Option("--from", metavar="MODEL", help="Fine-tune this model.")] = None,
    stage: Annotated[
        list[str] | None, typer.Option(help="Only this one of codec, align, pretrain and finetune. Repeatable.")
    ] = None,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Override the preset: stages.finetune.tokens=5M. Repeatable."),
    ] = None,
) -> None:
    """Train a model on a corpus, or resume or fine-tune one."""
    import os

    from tsllm import model
    from tsllm.schemas.checkpoint import STAGES
    from tsllm.schemas.options import parse_yaml

    overrides: dict[str, Any] = {}
    for pair in changes or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UserError(f"--set {pair}: write it as KEY=VALUE, such as stages.finetune.tokens=5M.")
        overrides.pop(key, None)  # so that the last one is also applied last
        overrides[key] = parse_yaml(value, f"--set {key}")
    history = model.train(preset, _weights(corpus), out, start_from=start_from, stages=stage or (), changes=overrides)
    # A run goes through the stages in order, so those before a step back belong to the model of --from.
    order = [STAGES.index(done.name) for done in history.stages]
    first = max((number for number in range(1, len(order)) if order[number] <= order[number - 1]), default=0)
    rows: list[list[str | int]] = [
        [done.name, done.tokens, part, f"{done.validation_before[part]['loss']:.3f}", f"{terms['loss']:.3f}"]
        for done in history.stages[first:]
        for part, terms in done.validation.items()
    ]
    if rows and os.environ.get("RANK", "0") == "0":
        print_table(["stage", "tokens", "part", "validation loss before", "after"], rows)


def _weights(corpora: list[str]) -> dict[Any, float]:
    """A corpus whose own name ends like a weight, such as `seed=1`, is taken by that name."""
    from tsllm.schemas.manifest import MANIFEST_NAME
    from tsllm.schemas.storage import locate

    weights = {}
    for given in corpora:
        found = re.fullmatch(r"(.+)=(-?\d*\.?\d+(?:e-?\d+)?)", given)
        has_weight = found and not (locate(given) / MANIFEST_NAME).exists()
        name, weight = (found[1], float(found[2])) if found and has_weight else (given, 1.0)
        if name in weights:
            raise UserError(f"--corpus {name} is given twice. To see its examples twice as often, write {name}=2.")
        weights[name] = weight
    return weights
