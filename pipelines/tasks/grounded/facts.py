"""What can safely be said about a window, for tasks that describe series. A shape that is not clear is left out."""

from typing import Any

from tsllm.pipelines.tasks.grounded.old.anomalies import find_events
from tsllm.pipelines.tasks.grounded.old.changes import find_levels, find_spread_change
from tsllm.pipelines.tasks.grounded.old.cycles import find_amplitude, find_cycle
from tsllm.pipelines.tasks.grounded.old.extremes import extreme_at
from tsllm.pipelines.tasks.grounded.old.trends import find_trend, find_turn
from tsllm.pipelines.tasks.grounded.window import LARGEST, Window, counted, reading, size
from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.signals import Facts

_TRENDS = {"up": "It trends upward.", "down": "It trends downward.", "none": "It has no clear trend."}
_SPREADS = {"up": "It becomes more volatile.", "down": "It becomes calmer.", "none": "Its spread stays the same."}


def window_facts(values: Floats) -> Facts:
    """Ready for JSON. Steps count from 0, `first` and `last` skip gaps, and shapes need a window without gaps."""
    w = Window(values)
    facts: Facts = {"length": w.n, "missing": w.missing}
    if len(w.seen) and w.largest <= LARGEST:
        facts |= {"mean": w.mean, "std": w.std, "min": w.low, "max": w.high}
        facts |= {"min_at": extreme_at(w, -1), "max_at": extreme_at(w, 1)}
        facts |= {"first": float(w.seen[0]), "last": float(w.seen[-1])}
    if w.whole and w.n >= 16:
        facts |= {name: fact for name, fact in _shapes(w).items() if fact}
    return dict(rounded(facts))


def _shapes(w: Window) -> Facts:
    facts: Facts = {"trend": find_trend(w)}
    if cycle := find_cycle(w):
        facts |= {"period": cycle.period, "amplitude": find_amplitude(w, cycle)}
    if w.n >= 32 and (turn := find_turn(w)):
        facts["turn"] = {"at": turn.at, "kind": turn.kind}
    if w.n >= 32 and (levels := find_levels(w)):
        sizes = [after - before for before, after in zip(levels.means, levels.means[1:], strict=False)]
        facts["level_shifts"] = [{"at": at, "size": change} for at, change in zip(levels.at, sizes, strict=True)]
    if w.n >= 48 and (events := find_events(w)):
        facts["spikes"] = [{"at": e.first, "size": e.size} for e in events.found if e.kind in ("spike", "dip")]
    if w.n >= 64:
        facts["spread"] = find_spread_change(w)
    return facts


def rounded(fact: Any) -> Any:
    """To twelve digits, since the last bits of a sum differ between processors."""
    if isinstance(fact, float):
        return float(f"{fact:.12g}")
    if isinstance(fact, dict):
        return {name: rounded(value) for name, value in fact.items()}
    return [rounded(value) for value in fact] if isinstance(fact, list | tuple) else fact


def describe(facts: Facts) -> list[str]:
    """The facts of `window_facts` as sentences."""
    said = [f"The series has {counted(facts['length'], 'step')}."]
    if facts["missing"]:
        said.append(f"It lacks {counted(facts['missing'], 'value')}.")
    if "mean" not in facts:
        return said
    spread = facts["max"] - facts["min"]
    mean, low, high, first, last = (reading(facts[name], spread) for name in ("mean", "min", "max", "first", "last"))
    if not facts["std"]:
        return [*said, f"Every value is {mean}."]
    said += [
        f"Its mean is {mean} and its standard deviation is {size(facts['std'])}.",
        f"Its lowest value is {low}, at step {facts['min_at']}, and its highest is {high}, at step {facts['max_at']}.",
        f"It starts at {first} and ends at {last}.",
    ]
    if "trend" in facts:
        said.append(_TRENDS[facts["trend"]])
    if turn := facts.get("turn"):
        there, back = ("rises", "falls") if turn["kind"] == "peak" else ("falls", "rises")
        said.append(f"It {there} until about step {turn['at']}, and then {back}.")
    if "period" in facts:
        swing = f", with an amplitude of about {size(facts['amplitude'])}" if "amplitude" in facts else ""
        said.append(f"It repeats about every {facts['period']} steps{swing}.")
    for shift in facts.get("level_shifts", ()):
        verb = "jumps" if shift["size"] > 0 else "drops"
        said.append(f"Its level {verb} by about {size(abs(shift['size']))} at step {shift['at']}.")
    for spike in facts.get("spikes", ()):
        way = "upward" if spike["size"] > 0 else "downward"
        said.append(f"It spikes {way} by about {size(abs(spike['size']))} at step {spike['at']}.")
    if "spread" in facts:
        said.append(_SPREADS[facts["spread"]])
    return said
