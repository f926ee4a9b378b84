import json
import re
from typing import TYPE_CHECKING, Annotated

import typer

from tsllm.cli.recipe import Changes, Data, load_slice

if TYPE_CHECKING:
    from tsllm.pipelines.engine.preview import Preview
    from tsllm.schemas.example import Series

_SHOWN_VALUES = 4
# The rows of a series after its first two, and the list of functions. `--json` prints the whole prompt.
_LONG_LISTS = re.compile(
    r"^((?:step \d.*\n){2}|(?:\w+\(.*\): .*\n){2})(?:step \d.*\n|\w+\(.*\): .*\n){2,}", re.MULTILINE
)


def preview(
    recipe: Annotated[str, typer.Argument(help="A YAML file, or a built-in recipe.")],
    examples: Annotated[int, typer.Option("--examples", "-n", help="How many examples of each part.")] = 3,
    part: Annotated[list[str] | None, typer.Option(help="Only this part. Repeatable.")] = None,
    ask: Annotated[bool, typer.Option("--ask", help="Have the teachers answer. This may cost money.")] = False,
    out: Annotated[str | None, typer.Option(help="Keep the replies for the build of this corpus.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print a JSON object for each example.")] = False,
    changes: Changes = None,
    data: Data = None,
) -> None:
    """Show a few examples of each part without building. Teachers are called only with --ask."""
    from tsllm import pipelines

    loaded = load_slice(recipe, None, changes, data)
    previews = pipelines.preview(loaded, examples=examples, parts=part or (), ask=ask, out=out)
    for one in previews:
        print(_as_json(one) if as_json else _printable("\n".join(_lines(one, ask))))
    if not ask and not as_json and any(one.teacher for one in previews):
        print("No teacher was called. Add --ask to see their answers to these examples.")


def _lines(one: "Preview", asked: bool) -> list[str]:
    example = one.example
    lines = [f"== {one.part}, {one.split}" + (f": {example.task}, {example.dataset}" if example else ": dropped")]
    if one.teacher_prompt and one.estimate and not asked:
        cost = "unknown" if one.estimate["cost"] is None else f"{one.estimate['cost']:.2g}"
        lines.append(f"-- to teacher {one.teacher} (about {one.estimate['teacher_tokens']:,} tokens, cost {cost})")
        lines.append(_LONG_LISTS.sub(r"\1...\n", one.teacher_prompt))
    for rejection in one.rejected:
        sentence = f": {rejection['sentence']}" if rejection["sentence"] else ""
        lines += [f"-- rejected from teacher {one.teacher} ({rejection['reason']}{sentence})", rejection["reply"]]
    for role, parts in example.messages if example else ():
        assert example is not None
        lines += [f"-- {role}", "".join(p if isinstance(p, str) else _sketch(example.series[p]) for p in parts)]
    return [*lines, ""]


def _sketch(series: "Series") -> str:
    first = ", ".join(f"{value:g}" for value in series.values[:_SHOWN_VALUES])
    return f"<{len(series.values):,} values: {first}{', ...' if len(series.values) > _SHOWN_VALUES else ''}>"


def _printable(text: str) -> str:
    """A file's or a teacher's text must not steer the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def _as_json(one: "Preview") -> str:
    content = {name: value for name, value in vars(one).items() if value and name != "example"}
    if example := one.example:
        content |= {"id": example.id, "dataset": example.dataset, "task": example.task, "meta": example.meta}
        content["messages"] = [{"role": role, "parts": list(parts)} for role, parts in example.messages]
        content["series"] = [series.to_json() for series in example.series]
    return json.dumps(content, default=str)
