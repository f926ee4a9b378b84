"""How the channels of a description move with each other."""

from collections.abc import Sequence
from itertools import combinations

from tsllm.analysis import Undefined, cite
from tsllm.analysis.functions.relations import corr, correlated, find_lag
from tsllm.analysis.functions.trend import find_trend
from tsllm.pipelines.tasks.describing.voice import Statement, Subject

Pair = tuple[Subject, Subject]
_MOST_LAGS = 45  # pairs that are searched for a lead: all those of ten channels


def relations(subjects: Sequence[Subject]) -> list[Statement]:
    """The closest pair, the most opposed one, a lead, and a channel that goes its own way."""
    shaped = [one for one in subjects if one.signal.has_shape(12)]
    found = {pair: r for pair in combinations(shaped, 2) if (r := _correlation(pair)) is not None}
    if not found:
        return []
    ranked = sorted(found, key=lambda pair: -found[pair])
    statements = _lead(sorted(found, key=lambda pair: -abs(found[pair]))[:_MOST_LAGS])
    led = {fields["pair"] for one in statements for _, fields in one.sentences}
    weakest = ranked[-1]
    together = found[weakest] >= 0.6 and correlated(weakest[0].signal, weakest[1].signal)
    if len(shaped) > 2 and together and len(shaped) == len(subjects) and not led:
        fields = _fields(ranked[-1], found[ranked[-1]], "positive")
        return [
            Statement(
                "relations",
                9.0,
                [("all_together", fields), ("closest", _fields(ranked[0], found[ranked[0]], "positive"))],
            )
        ]
    for pair, sign in ((ranked[0], "positive"), (ranked[-1], "negative")):
        if pair not in led and correlated(
            pair[0].signal, pair[1].signal, "positive" if sign == "positive" else "negative"
        ):
            fields = _fields(pair, found[pair], sign)
            sentences = [("negative_pair" if sign == "negative" else "closest" if len(shaped) > 2 else sign, fields)]
            if all(find_trend(one.signal).direction in ("up", "down") for one in pair):
                sentences += _shared_trend(pair)
            statements.append(Statement("relations", 8.0 + abs(found[pair]), sentences))
    second = next((pair for pair in ranked if not set(pair) & set(ranked[0])), None)
    if second and second not in led and found[second] >= 0.7 and correlated(second[0].signal, second[1].signal):
        statements.append(Statement("relations", 6.0, [("another_pair", _fields(second, found[second], "positive"))]))
    for one in shaped if len(shaped) > 2 and statements else ():
        own = [pair for pair in found if one in pair]
        if one not in {member for pair in led for member in pair} and max(abs(found[pair]) for pair in own) < 0.25:
            others = ", ".join(f"abs(corr({a.x}, {b.x}))" for a, b in own)
            claim = one.claim(f"max({others}) < 0.25")
            statements.append(Statement("relations", 5.0, [("apart", {"a": one.title(False), "claim": claim})]))
            break
    if not statements:
        pair = max(found, key=lambda pair: abs(found[pair]))
        fields = _fields(pair, found[pair], "")
        grade = "unrelated" if abs(found[pair]) < 0.2 else "loose" if abs(found[pair]) < 0.45 else "doubtful"
        statements.append(Statement("relations", 7.0, [(grade if len(subjects) == 2 else f"all_{grade}", fields)]))
    return statements


def _correlation(pair: Pair) -> float | None:
    try:
        return corr(pair[0].signal, pair[1].signal)
    except Undefined:
        return None


def _fields(pair: Pair, r: float, sign: str) -> dict[str, object]:
    a, b = pair
    expression = f"corr({a.x}, {b.x})"
    grade = "close" if abs(r) >= 0.85 else "fair" if abs(r) >= 0.55 else "slight"
    claim = f'correlated({a.x}, {b.x}, "{sign}")' if sign else f"abs({expression}) < {0.2 if abs(r) < 0.2 else 1}"
    figure = cite(f"{r:z.3f}" if 0.995 <= abs(r) < 0.9995 else f"{r:z.2f}", expression)
    return {"a": a.title(False), "b": b.title(False), "r": figure, "claim": a.claim(claim, grade), "pair": pair}


def _shared_trend(pair: Pair) -> list[tuple[str, dict[str, object]]]:
    """Two trends correlate whatever else they do, so their changes are the better test."""
    a, b = pair
    changes = f"corr(diff({a.x}), diff({b.x}))"
    try:
        r = a.scope.evaluate(changes)
    except Undefined:
        return []
    return [("shared_trend", {"r": cite(f"{r:z.2f}", changes)})] if abs(r) < 0.3 else []


def _lead(pairs: Sequence[Pair]) -> list[Statement]:
    found = [
        (lag, pair) for pair in pairs if (lag := find_lag(pair[0].signal, pair[1].signal)) and lag.clear and lag.steps
    ]
    found = [
        (lag, pair) for lag, pair in found if abs(lag.correlation) >= abs(corr(pair[0].signal, pair[1].signal)) + 0.03
    ]
    if not found:
        return []
    lag, pair = max(found, key=lambda one: abs(one[0].correlation))
    a, b = pair if lag.steps > 0 else pair[::-1]
    fields = {
        "a": a.title(False),
        "b": b.title(False),
        "claim": a.claim(f"leads({a.x}, {b.x})"),
        "lag": a.duration(f"lag({a.x}, {b.x})"),
        "r": cite(f"{lag.correlation:z.2f}", f"corr({a.x}, {b.x}, {abs(lag.steps)})"),
        "pair": pair,
    }
    return [Statement("relations", 9.5, [("lead" if lag.correlation > 0 else "inverse_lead", fields)])]
