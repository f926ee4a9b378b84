"""Brief departures from what a series does otherwise."""

from typing import Any

import numpy as np

from tsllm.analysis.functions.spikes import find_spikes
from tsllm.pipelines.tasks.grounded import Finding, Prior, Scene, Several, Topic, planting
from tsllm.pipelines.tasks.grounded.families.extremes import QUARTERS, quarter_figures
from tsllm.pipelines.tasks.grounded.steadiness import keeps_its_rhythm
from tsllm.pipelines.tasks.planting import plant, plant_spike

TOPIC = Topic("anomalies")
_PLANTED: dict[str, Any] = {"backgrounds": (planting.as_it_is, planting.levelled)}
_KINDS = {"spike": "a spike", "dip": "a sudden dip", "burst": "a burst of noise", "frozen": "a frozen stretch"}
# How far each value lies beyond the nearer of its neighbours: the smaller of two moves, where they are opposed.
_MOVES = ("diff(x)", "(diff(x) - diff(diff(x)))")
_PROTRUSIONS = "(abs({0}) + abs({1}) - abs({0} + {1})) / 2".format(*_MOVES)
_NEIGHBOURS = "mean(at(x, spike_at(x) - 1), at(x, spike_at(x) + 1))"


def _spike_prior(n: int) -> Prior:
    return Prior(0.05 * n, 0.95 * n)


def _with_anomaly(s: Scene, wanted: str) -> Scene | None:
    """`wanted` is a kind, a quarter, "yes" or "no"."""
    if wanted == "no":
        return s
    kind = wanted if wanted in _KINDS else s.dice.choice(list(_KINDS))
    length = 1 if kind in ("spike", "dip") else s.dice.between(max(s.n // 14, 12), max(s.n // 7, 13))
    quarter = QUARTERS.index(wanted) if wanted in QUARTERS else s.dice.below(4)
    at = round((quarter / 4 + 0.04) * s.n + planting.uniform(s.dice, 0, max(0.17 * s.n - length, 0)))
    if length == 1:
        return planting.with_spikes(s, [at], "up" if kind == "spike" else "down")
    change = s.x.values[at] - s.x.values[at : at + length]
    if kind == "burst":
        size = float(np.abs(np.diff(s.x.values)).mean()) * planting.log_uniform(s.dice, 5, 10)
        change = size * planting.generator(s.dice).normal(size=length).clip(-1.6, 1.6)
    if (values := plant(s.x.values, change, at)) is None:
        return None
    if kind == "frozen":
        values[at : at + length] = values[at]  # exactly, whatever the sums rounded to
    return planting.replaced(s, [values], f"planted {kind}")


def _with_spike(s: Scene, wanted: str) -> Scene | None:
    return planting.with_spikes(s, [planting.drawn(s.dice, _spike_prior(s.n))])


def _with_spikes(s: Scene, wanted: str) -> Scene | None:
    return planting.with_spikes(s, planting.places(s, int(wanted)))


def calm(s: Scene, verdict: str) -> Finding | None:
    """That verdict, if the series is plainly free of anomalies."""
    tallest = Several([s.size(f"nth_highest({_PROTRUSIONS}, {rank})") for rank in (1, 2, 3)])
    finding = s.verdict({verdict: "not anomaly(x)"}, tallest=tallest)
    return finding if finding and keeps_its_rhythm(s.x) else None


def _spike_figures(s: Scene) -> dict[str, Any]:
    return {
        "spike": s.time("spike_at(x)"),
        "value": s.level("at(x, spike_at(x))"),
        "expected": s.level(_NEIGHBOURS),
        "size": s.size(f"abs(at(x, spike_at(x)) - {_NEIGHBOURS})"),
        "side": "above" if s.value("spike_size(x)") > 0 else "below",
        "moves": "jumps" if s.value("spike_size(x)") > 0 else "drops",
        "sigmas": s.number("abs(spike_size(x)) / noise(x)"),
        "noise": s.size("noise(x)"),
    }


def _event(s: Scene) -> tuple[str, dict[str, Any]] | None:
    """The kind of the series' one anomaly, and its figures."""
    if not s.holds("anomaly(x)"):
        return None
    kind = next(kind for kind in _KINDS if s.holds(f'anomaly(x, "{kind}")'))
    start, end = s.time("anomaly_start(x)"), s.time("anomaly_end(x)")
    figures = {"at": start, "event": _KINDS[kind]}
    if kind in ("spike", "dip"):
        return kind, figures | _spike_figures(s)
    return kind, figures | {
        kind: start,
        "until": end,
        "value": s.level("at(x, anomaly_start(x))"),
        "inside": s.size("mean(abs(diff(span(x, anomaly_start(x), anomaly_end(x)))))"),
        "outside": s.size("mean(abs(diff(span(x, 0, anomaly_start(x) - 1))))"),
    }


@TOPIC.family("no", "yes", subject="anomaly_or_not", plant=_with_anomaly, least=96, **_PLANTED)
def has_anomaly(s: Scene) -> Finding | None:
    if event := _event(s):
        return Finding("yes", event[1], condition="anomaly(x)")
    if len(spikes := find_spikes(s.x)) == 1 and not spikes[0].clear:
        otherwise_calm = (
            'spread(x, "flat") and unbroken(x) and max(abs(diff(x))) <= 7 * noise(x) and run(diff(x) == 0) < 5'
        )
        return s.verdict({"weak": f"unclear(spike(x)) and {otherwise_calm}"}, **_spike_figures(s))
    return calm(s, "no")


def _with_outlier(s: Scene, wanted: str) -> Scene | None:
    """Graded, so that many lie only just beyond three standard deviations."""
    step = planting.drawn(s.dice, _spike_prior(s.n))
    distance = planting.sign_of(s.dice, "") * planting.log_uniform(s.dice, 3.2, 7) * s.x.std
    values = plant_spike(s.x.values, step, s.x.mean + distance - s.x.values[step])
    return None if values is None else planting.replaced(s, [values], "planted outlier")


@TOPIC.family("no", "yes", plant=_with_outlier, backgrounds=(planting.shuffled,), given=("step",), least=48, most=256)
def is_outlier(s: Scene) -> Finding | None:
    """About the farthest value or an ordinary one, of a series that is noise around one level."""
    scores = np.abs(s.x.z)
    runner_up, farthest = np.sort(scores)[-2:]
    if abs(s.value("autocorr(x)")) > 0.25 or 3 < farthest < 1.15 * runner_up:
        return None
    if not (ordinary := np.flatnonzero((scores >= 0.2) & (scores <= 1.3)).tolist()):
        return None
    step = int(scores.argmax()) if s.dice.below(2) else s.dice.choice(ordinary)
    score = f"abs(at(x, {step}) - mean(x)) / std(x)"
    return s.verdict(
        {"yes": f"{score} >= 3.05", "no": f"{score} <= 1.3", "weak": f"2.4 <= {score} <= 2.9"},
        {"step": s.step(step)},
        value=s.level(f"at(x, {step})"),
        level=s.level("mean(x)"),
        std=s.size("std(x)"),
        score=s.number(score, 1),
        side="above" if s.x.z[step] > 0 else "below",
    )


@TOPIC.family(*_KINDS, subject="anomaly", plant=_with_anomaly, least=96, **_PLANTED)
def anomaly_kind(s: Scene) -> Finding | None:
    event = _event(s)
    return Finding(*event, condition=f'anomaly(x, "{event[0]}")') if event else None


@TOPIC.family(*QUARTERS, subject="anomaly", plant=_with_anomaly, dates=False, least=96, **_PLANTED)
def anomaly_quarter(s: Scene) -> Finding | None:
    if not (event := _event(s)):
        return None
    index, bounds = quarter_figures(s, event[1]["at"].value)
    first, last = bounds["quarter_start"].value + s.n // 50, bounds["quarter_end"].value - s.n // 50
    condition = f"anomaly_start(x) >= {first} and anomaly_end(x) <= {last}"
    return s.verdict({QUARTERS[index]: condition}, **event[1], **bounds)


@TOPIC.family(answer="time", subject="spike", plant=_with_spike, prior=_spike_prior, least=32, **_PLANTED)
def spike_position(s: Scene) -> Finding | None:
    if not s.holds("plain_spikes(x) == 1"):
        return None
    return Finding(s.time("spike_at(x)"), _spike_figures(s), tolerance=max(s.n // 100, 1))


@TOPIC.family(subject="spike", plant=_with_spike, least=32, **_PLANTED)
def spike_size(s: Scene) -> Finding | None:
    if not s.holds("plain_spikes(x) == 1"):
        return None
    evidence = _spike_figures(s)
    answer = evidence["value"] - evidence["expected"]
    if abs(answer.value / s.value("spike_size(x)") - 1) > 0.2:  # against its usual cycle, it would have another size
        return None
    return Finding(answer, evidence, tolerance=0.1 * abs(answer.value) + s.value("noise(x)"))


@TOPIC.family("1", "2", "3", "4", subject="spikes", plant=_with_spikes, least=96, **_PLANTED)
def spike_count(s: Scene) -> Finding | None:
    spikes = find_spikes(s.x)
    if not s.holds("plain_spikes(x) <= 4"):
        return None
    ranks = sorted(range(1, len(spikes) + 1), key=lambda rank: spikes[rank - 1].index)
    neighbours = "(at(x, spike_at(x, {0}) - 1) + at(x, spike_at(x, {0}) + 1)) / 2"
    evidence = {
        "around": Several([s.level(neighbours.format(rank)) for rank in ranks]),
        "ats": Several([s.time(f"spike_at(x, {rank})") for rank in ranks]),
        "reached": Several([s.level(f"at(x, spike_at(x, {rank}))") for rank in ranks]),
        "noise": s.size("noise(x)"),
    }
    return Finding(str(len(spikes)), evidence, condition=f"spike_count(x) == {len(spikes)}")
