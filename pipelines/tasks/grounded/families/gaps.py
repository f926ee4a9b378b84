"""Missing values. A gap is a run of them."""

from typing import Any

import numpy as np

from tsllm.analysis.functions.times import find_gaps
from tsllm.pipelines.tasks.grounded import Deferred, Finding, Scene, Several, Topic, planting
from tsllm.pipelines.tasks.grounded.figures import Figure
from tsllm.templates.phrases import in_words

TOPIC = Topic("gaps")
_MOST_LISTED = 4


def _with_gaps(s: Scene, wanted: str) -> Scene | None:
    if s.x.missing or wanted == "no":
        return None
    values = s.x.values.copy()
    for at in planting.places(s, int(wanted) if wanted.isdigit() else s.dice.between(1, _MOST_LISTED)):
        values[at : at + s.dice.log_between(max(s.n // 100, 1), max(s.n // 11, 1))] = np.nan
    return planting.replaced(s, [values], "planted gap")


_DETAILS: dict[str, Any] = {"plant": _with_gaps, "gaps": True}


def complete_figures(s: Scene) -> dict[str, Any]:
    return {"start": s.step(0), "end": s.step(s.n - 1)}


def _gap_figures(s: Scene) -> dict[str, Any]:
    gaps = find_gaps(s.x)

    def where(start: int, length: int) -> str:
        if gaps[0][1] == 1:  # every gap is a single value
            return f"{s.step(start):at}"
        place = f"{s.step(start):at}" if length == 1 else f"from {s.step(start)}"
        return f"for {s.duration(f'duration(x, {length})')} {place}"

    def sizes() -> list[Figure]:
        return [s.number(f"missing(span(x, {start}, {start + length - 1}))") for start, length in sorted(gaps)]

    few, is_tied = len(gaps) <= _MOST_LISTED, len(gaps) > 1 and gaps[0][1] == gaps[1][1]
    return {
        "gaps": Deferred(lambda: in_words([where(*gap) for gap in sorted(gaps)]) if few else None),
        "many": None if few else s.number("gap_count(x)"),
        "tied" if is_tied else "longest": Deferred(lambda: where(*gaps[0])),
        "longest_start": None if is_tied else s.time("gap_start(x)"),
        "starts": Deferred(lambda: Several([s.step(start) for start, _ in sorted(gaps)])),
        "sizes": Deferred(lambda: Several(sizes())),
        "terms": Deferred(lambda: " + ".join(map(format, sizes()))),
        "first_gap": s.time("first_gap(x)"),
        "missing": s.number("missing(x)"),
        "share": s.percent("100 * missing(x) / length(x)"),
    }


@TOPIC.family("no", "yes", subject="gaps_or_not", least=16, **_DETAILS)
def has_gaps(s: Scene) -> Finding:
    if s.x.missing:
        return Finding("yes", _gap_figures(s), condition="missing(x) > 0")
    return Finding("no", complete_figures(s), condition="missing(x) == 0")


@TOPIC.family("1", "2", "3", "4", subject="gaps", least=32, **_DETAILS)
def gap_count(s: Scene) -> Finding | None:
    if not 1 <= (count := len(find_gaps(s.x))) <= _MOST_LISTED:
        return None
    return Finding(str(count), _gap_figures(s), condition=f"gap_count(x) == {count}")


@TOPIC.family(subject="gaps", least=16, **_DETAILS)
def missing_count(s: Scene) -> Finding | None:
    if not s.x.missing:
        return None
    can_add = 2 <= len(find_gaps(s.x)) <= _MOST_LISTED
    return Finding(s.number("missing(x)"), _gap_figures(s), tolerance=s.x.missing // 10, obvious=not can_add)


@TOPIC.family(answer="duration", subject="gaps", least=16, **_DETAILS)
def longest_gap(s: Scene) -> Finding | None:
    if not s.x.missing:
        return None
    answer = s.duration("longest_gap(x)")
    return Finding(answer, _gap_figures(s), tolerance=answer.value // 10, obvious=len(find_gaps(s.x)) == 1)


@TOPIC.family(answer="time", subject="gaps", least=16, **_DETAILS)
def first_gap_position(s: Scene) -> Finding | None:
    return Finding(s.time("first_gap(x)"), _gap_figures(s), tolerance=max(s.n // 100, 1)) if s.x.missing else None
