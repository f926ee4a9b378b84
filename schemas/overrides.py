"""Changes to a YAML document by dotted keys, as `--set` gives them."""

import re
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from typing import Any

from tsllm.schemas.errors import UserError, located, suggest
from tsllm.schemas.options import MAX_YAML_DEPTH, parse_yaml

_YAML_VALUE = re.compile(r"""[\[{"'].*|null|true|false|[-+]?(0|[1-9]\d*)?(\.\d+)?([eE][-+]?\d+)?""", re.DOTALL)


def parse_overrides(pairs: Iterable[str]) -> dict[str, Any]:
    """Parses `KEY=VALUE` texts. Numbers, `true`, `false`, `null` and values in brackets or quotes are read as YAML."""
    overrides: dict[str, Any] = {}
    for pair in pairs:
        key, _, value = (piece.strip() for piece in pair.partition("="))
        if not key or not value:
            raise UserError(f"--set {pair}: write it as KEY=VALUE, such as seed=1. The value `null` removes a key.")
        overrides.pop(key, None)  # so that the last one is also applied last
        overrides[key] = parse_yaml(value, f"--set {key}") if _YAML_VALUE.fullmatch(value) else value
    return overrides


def override(document: Any, key: str, value: Any, replaces: Iterable[str] = ()) -> Any:
    """A copy of `document` with `value` at `key`, or without that key if `value` is None.

    A step into a list is an entry's `name`, or else its `kind`, a pattern with `*`, or its index. Keys in `replaces`
    are removed from beside the last step. Nothing is changed in place, since YAML aliases share their values.
    """
    steps = re.sub(r"\[(\d+)\]", r".\1", key).split(".")
    with located(f"--set {key:.200}"):
        if "" in steps or len(steps) > MAX_YAML_DEPTH:
            raise UserError(f"a key is at most {MAX_YAML_DEPTH} names with dots between them.")
        return _override(document, steps, value, set(replaces))


def _override(node: Any, steps: list[str], value: Any, replaces: set[str]) -> Any:
    if not steps:
        return value
    if isinstance(node, list | tuple):
        chosen, rest = _choose(list(node), steps)
        entries = [_override(one, rest, value, replaces) if n in chosen else one for n, one in enumerate(node)]
        return [entry for entry in entries if entry is not None]
    if node is not None and not isinstance(node, Mapping):
        raise UserError(f"{node!r:.40} has no key {steps[0]!r}.")
    first, *rest = steps
    changed = dict(node or {})
    if value is None and first not in changed:
        raise UserError(f"there is no {first!r} to remove. {suggest(first, map(str, changed))}")
    changed[first] = _override(changed.get(first), rest, value, replaces)
    if rest:
        return changed
    removed = {first} if value is None else replaces - {first}
    return {name: own for name, own in changed.items() if name not in removed}


def _choose(entries: list[Any], steps: list[str]) -> tuple[set[int], list[str]]:
    """The entries that the first steps name, and the steps that are left. A name can itself hold dots."""
    names = [str(one.get("name", one.get("kind"))) if isinstance(one, Mapping) else str(one) for one in entries]
    for count in range(len(steps), 0, -1):
        pattern = ".".join(steps[:count])
        if chosen := {index for index, name in enumerate(names) if fnmatchcase(name, pattern)}:
            return chosen, steps[count:]
    if steps[0].isdecimal() and int(steps[0][:9]) < len(entries):
        return {int(steps[0])}, steps[1:]
    raise UserError(f"no entry is named {steps[0]!r}. {suggest(steps[0], names)}")
