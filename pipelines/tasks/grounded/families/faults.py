"""A fault in a system of named channels: where and when it shows first, and how it spreads."""

from itertools import pairwise
from typing import Any

import numpy as np

from tsllm.analysis import Undefined
from tsllm.analysis.arrays import rms
from tsllm.analysis.functions.channels import disturbed, disturbed_in_order, find_disturbance, in_order, onset
from tsllm.pipelines.tasks.grounded import Deferred, Finding, Prior, Scene, Topic, planting
from tsllm.pipelines.tasks.grounded import channel_names as names
from tsllm.pipelines.tasks.grounded.channel_names import Names, name_of
from tsllm.schemas.example import Floats
from tsllm.templates.phrases import in_words

TOPIC = Topic("faults")
_EDIT = "slow movement and bursts removed; planted fault"


def _onset_prior(n: int) -> Prior:
    return Prior(int(0.15 * n), int(0.4 * n))


def _steady(z: Floats) -> Floats:
    """A channel's own cycles and noise, without its slow movement, its bursts and its far values."""
    rest = planting.fast_part(z)
    rest -= planting.smoothed(rest, len(z) // 10)
    rest /= np.sqrt(planting.smoothed(rest * rest, len(z) // 10).clip(0) + 0.02 * rms(rest) ** 2 + 1e-12)
    for _ in range(4):
        rest = rest.clip(-2.5, 2.5)
        rest -= rest.mean()
        rest /= rms(rest) or 1
    return rest


def _with_fault(s: Scene, wanted: str) -> Scene | None:
    dice, shapes = s.dice, [_steady(one.z) for one in s.signals]
    reached = dice.sample(range(len(shapes)), dice.between(2, min(len(shapes), 6)))
    lasts = dice.choice((s.n, int(planting.uniform(dice, 0.08, 0.18) * s.n)))
    at, longest = planting.drawn(dice, _onset_prior(s.n)), int(0.4 * s.n / len(reached))
    for index in reached:
        shapes[index][at : at + lasts] += dice.choice((1, 1, -1)) * planting.log_uniform(dice, 4, 12)
        at += dice.between(max(longest // 3, 3), longest)
    edited = planting.reshaped(s, shapes, _EDIT)
    # The background may hide a planted change, or have one of its own.
    is_plain = edited and all(disturbed(one) is (index in reached) for index, one in enumerate(edited.signals))
    return edited if is_plain else None


_FAULT = names.SYSTEM | {"subject": "system_fault", "plant": _with_fault, "natural": False, "least": 96}


def _reached(s: Scene) -> list[int]:
    """The disturbed channels, by their onsets, which must lie far enough apart to have one order."""
    names.require_distinct_names(s)
    if "fault" not in s.facts and _EDIT not in (s.planted or ""):
        raise Undefined("other series trend and swing in ways that could be taken for a fault")
    found = disturbed_in_order(s.signals)
    if s.facts.get("fault") and len(found) != len(s.facts["fault"]["affected"]):
        raise Undefined("the generator's fault is too faint to be found in some channel")
    if any(onset(later) - onset(one) < 3 for one, later in pairwise(found)):
        raise Undefined("two onsets are too close")
    return [s.signals.index(one) for one in found]


def _stated(s: Scene) -> dict[str, Any]:
    return {"channels": len(s.series)}


def _no_fault(s: Scene) -> Finding | None:
    return s.verdict({"false_premise": "disturbed_count() == 0"}, _stated(s), none="")


def _change(s: Scene, index: int) -> dict[str, Any]:
    x, found = f"x{index + 1}", find_disturbance(s.signals[index])
    before = s.level(f"mean(head({x}, onset({x})))", index)
    during = s.level(f"mean(disturbance({x}))", index)
    rises = during.value > before.value
    verbs = (("dips", "spikes"), ("drops", "jumps"))[found.stop - found.start > 2]
    return {"at": s.time(f"onset({x})"), "before": before, "during": during, "moves": verbs[rises]}


def _timeline(s: Scene, reached: list[int]) -> Deferred:
    def arrival(index: int) -> str:
        return f"{s.time(f'onset(x{index + 1})'):at}"

    return Deferred(lambda: names.in_turn(s, reached, arrival) if reached else None)


@TOPIC.family(answer="name", **_FAULT)
def fault_origin(s: Scene) -> Finding | None:
    if not (reached := _reached(s)):
        return _no_fault(s)
    evidence = _change(s, reached[0]) | {"later": _timeline(s, reached[1:]), "alone": None if reached[1:] else ""}
    return Finding(Names(s, "disturbed_order(1)"), evidence, _stated(s), rivals=names.other_names(s, reached[0]))


@TOPIC.family(answer="time", prior=_onset_prior, **_FAULT)
def fault_onset(s: Scene) -> Finding | None:
    if not (reached := _reached(s)):
        return _no_fault(s)
    evidence = _change(s, reached[0]) | {"origin": name_of(s, reached[0])}
    return Finding(evidence["at"], evidence, _stated(s), tolerance=max(2, s.n // 100))


@TOPIC.family(answer="name", **_FAULT)
def fault_path(s: Scene) -> Finding | None:
    if not (reached := _reached(s)):
        return _no_fault(s)
    if len(reached) == 1 and not s.earlier:
        evidence = {"origin": name_of(s, reached[0])} | _change(s, reached[0])
        return s.verdict({"contained": "disturbed_count() == 1"}, _stated(s), **evidence)
    if not 2 <= len(reached) <= names.MOST_LISTED:
        return None
    answer = Names(s, "disturbed_order()")
    rivals = names.other_lists(s, answer, lambda: s.dice.sample(reached, len(reached)), in_order)
    return Finding(answer, {"timeline": _timeline(s, reached)}, _stated(s), rivals=rivals)


@TOPIC.family(**_FAULT)
def fault_reach(s: Scene) -> Finding | None:
    reached = _reached(s)
    listed = Deferred(lambda: in_words([format(name_of(s, one)) for one in sorted(reached)]) if reached else None)
    is_partial = 0 < len(reached) < len(s.series)
    evidence: dict[str, Any] = {
        "names": listed if is_partial else None,
        "none": None if reached else "",
    }
    if len(reached) == len(s.series):
        evidence |= _change(s, reached[0]) | {"origin": name_of(s, reached[0])}
    return Finding(s.number("disturbed_count()"), evidence, _stated(s))


@TOPIC.family(answer="duration", given=("a",), **_FAULT)
def fault_delay(s: Scene) -> Finding | None:
    if len(reached := _reached(s)) < 2:
        return None
    first, later = reached[0], s.dice.choice(reached[1:])
    start, arrival = s.time(f"onset(x{first + 1})"), s.time(f"onset(x{later + 1})")
    answer = s.duration(f"{arrival.expression} - {start.expression}")
    evidence = {"origin": name_of(s, first), "start": start, "arrival": arrival}
    return Finding(answer, evidence, {"a": name_of(s, later)}, tolerance=max(2, s.n // 100))


@TOPIC.family("yes", "no", given=("a",), **_FAULT)
def fault_reaches(s: Scene) -> Finding | None:
    reached = _reached(s)
    spared = [index for index in range(len(s.series)) if index not in reached]
    if len(reached) < 2 or not spared:  # with both at hand, either answer is as likely
        return None
    own = s.dice.choice(s.dice.choice((reached[1:], spared)))
    x = f"x{own + 1}"
    evidence = {"origin": name_of(s, reached[0]), "start": s.time(f"onset(x{reached[0] + 1})")}
    if own in reached:
        evidence |= _change(s, own)
    else:
        at = f"onset(x{reached[0] + 1})"
        evidence |= {
            "before": s.level(f"mean(head({x}, {at}))", own),
            "after": s.level(f"mean(span({x}, {at}, -1))", own),
        }
    return s.verdict({"yes": f"disturbed({x})", "no": f"not disturbed({x})"}, {"a": name_of(s, own)}, **evidence)
