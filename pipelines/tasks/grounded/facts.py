"""A window's statistics and clear shapes as plain data, for uses other than questions."""

from typing import Any

from tsllm.analysis import Scope, Undefined, format_number
from tsllm.schemas.example import Floats, Series

_STATISTICS = {
    **{name: f"{name}(x)" for name in ("mean", "std", "min", "max", "first", "last")},
    "min_at": "argmin(x)",
    "max_at": "argmax(x)",
    "period": "main_period(x)",
}
_DIRECTIONS = {"up": "up", "down": "down", "flat": "none"}
_SENTENCES = {
    "trend": {"up": "It trends upward.", "down": "It trends downward.", "none": "It has no clear trend."},
    "spread": {"up": "It becomes more volatile.", "down": "It becomes calmer.", "none": "Its spread stays the same."},
}


def window_facts(values: Floats) -> dict[str, Any]:
    """Ready for JSON. Steps count from 0, and a fact that is not clear is left out."""
    scope = Scope([Series("x", values)])

    def measure(expression: str) -> Any:
        try:
            return scope.evaluate(expression)
        except Undefined:
            return None

    def events(kind: str, count: int | None) -> list[dict[str, Any]]:
        ranks = range(1, (count or 0) + 1)
        found = [{"at": int(measure(f"{kind}_at(x, {k})")), "size": measure(f"{kind}_size(x, {k})")} for k in ranks]
        return sorted(found, key=lambda event: event["at"])

    facts = {"length": len(values), "missing": measure("missing(x)")}
    for name, expression in _STATISTICS.items():
        if (value := measure(expression)) is not None:
            facts[name] = round(value) if name in ("min_at", "max_at", "period") else value
    for name in _SENTENCES:
        for way, word in _DIRECTIONS.items():
            if measure(f'{name}(x, "{way}")'):
                facts[name] = word
    if measure("regular(x)"):
        facts["amplitude"] = measure("average_swing(x) / 2")
    for kind in ("peak", "valley"):
        if measure(f'turn(x, "{kind}")'):
            facts["turn"] = {"at": int(measure("turning_point(x)")), "kind": kind}
    lists = {
        "level_shifts": events("shift", measure("shift_count(x)")),
        "spikes": events("spike", measure("plain_spikes(x)")),
    }
    return facts | {name: found for name, found in lists.items() if found}


def describe(facts: dict[str, Any]) -> list[str]:
    """The facts of `window_facts` as fixed sentences. `tsllm.pipelines.tasks.describing` writes richer text."""
    said = [f"The series has a length of {facts['length']}."]
    if facts["missing"]:
        said.append(f"It lacks {facts['missing']} of its values.")
    if "mean" not in facts:
        return said
    names = ("mean", "std", "min", "max", "first", "last")
    mean, std, low, high, first, last = (format_number(facts[name], facts["max"] - facts["min"]) for name in names)
    said += [
        f"Its mean is {mean} and its standard deviation is {std}.",
        f"Its lowest value is {low}, at step {facts['min_at']}, and its highest is {high}, at step {facts['max_at']}.",
        f"It starts at {first} and ends at {last}.",
        *(sentences[facts[name]] for name, sentences in _SENTENCES.items() if name in facts),
    ]
    if turn := facts.get("turn"):
        said.append(f"Its trend turns at a {turn['kind']} near step {turn['at']}.")
    if "period" in facts:
        said.append(f"It repeats about every {facts['period']} steps.")
    for name, words in (("level_shifts", "Its level changes"), ("spikes", "It spikes")):
        said += [f"{words} by about {format_number(one['size'])} at step {one['at']}." for one in facts.get(name, ())]
    return said
