"""Whether a series repeats, how often, and in what shape."""

from typing import Any

import numpy as np

from tsllm.pipelines.tasks.grounded import Finding, Prior, Scene, Topic, planting

TOPIC = Topic("seasonality")
_SHAPES = ("sine", "square", "sawtooth")
_PLANTED: dict[str, Any] = {"backgrounds": (planting.shuffled,)}
_MATCH = "corr(residuals(x), residuals(x), round({}))"


def period_prior(n: int) -> Prior:
    return Prior(8, n // 5, log=True)


def _with_wave(s: Scene, shape: str, low: float, high: float, growth: float = 1) -> Scene | None:
    wave = planting.wave(s.n, planting.drawn(s.dice, period_prior(s.n)), shape, s.dice)
    envelope = np.linspace(1, growth, s.n) / min(growth, 1)
    return planting.added(s, wave * envelope * planting.log_uniform(s.dice, low, high), "planted cycle")


def _with_cycle(s: Scene, wanted: str) -> Scene | None:
    return s if wanted == "no" else _with_wave(s, s.dice.choice(_SHAPES), 1.5, 8)


def _with_plain_cycle(s: Scene, wanted: str) -> Scene | None:
    return _with_wave(s, wanted or s.dice.choice(_SHAPES), 7, 25)


def _with_swell(s: Scene, wanted: str) -> Scene | None:
    growth = 1 if wanted == "none" else planting.uniform(s.dice, 2.5, 5) ** planting.sign_of(s.dice, wanted)
    return _with_wave(s, "sine", 12, 30, growth)


def _has_one_period(s: Scene) -> bool:
    """A period between two whole numbers of steps may be a blend of two cycles, unless the match is close."""
    return s.value("main_period(x)").is_integer() or s.holds(f"{_MATCH.format('main_period(x)')} >= 0.7")


def _cycle_figures(s: Scene, period: str) -> dict[str, Any]:
    return {
        "period": s.duration(period),
        "match": s.number(_MATCH.format(period), 2),
        "cycles": s.number(f"length(x) / {period}"),
    }


@TOPIC.family("no", "yes", subject="cycle_or_not", plant=_with_cycle, least=96, **_PLANTED)
def has_cycle(s: Scene) -> Finding | None:
    match = _MATCH.format("period(x)")
    conditions = {
        "yes": "plain_cycle(x)",
        "no": "aperiodic(x)",
        "weak": f"unclear(cycle(x)) and period(x) >= 4 and 0.15 <= {match} <= 0.4",
    }
    return s.verdict(conditions, echo=s.number("echo(x)", 2), **_cycle_figures(s, "period(x)"))


@TOPIC.family(answer="duration", subject="cycle", plant=_with_cycle, prior=period_prior, least=24, **_PLANTED)
def period(s: Scene) -> Finding | None:
    if not _has_one_period(s):
        return None
    answer = s.duration("main_period(x)")
    return Finding(answer, _cycle_figures(s, "main_period(x)"), tolerance=max(answer.value / 25, 0.5))


@TOPIC.family(subject="cycle", plant=_with_cycle, least=24, **_PLANTED)
def cycle_count(s: Scene) -> Finding | None:
    if not _has_one_period(s):
        return None
    steps = s.number("main_period(x)", 1)
    answer = s.number(f"length(x) / {steps.as_printed}", 1)
    return Finding(answer, {"steps": steps}, tolerance=max(0.5, 0.04 * answer.value))


@TOPIC.family(subject="cycle", plant=_with_plain_cycle, least=32, **_PLANTED)
def amplitude(s: Scene) -> Finding | None:
    if not s.holds('regular(x) and swings(x, "flat")'):
        return None
    answer = s.size("average_swing(x) / 2")
    evidence = {"period": s.duration("main_period(x)"), "swing": answer + answer}
    return Finding(answer, evidence, tolerance=0.15 * answer.value)


@TOPIC.family(*_SHAPES, subject="cycle", plant=_with_plain_cycle, least=48, **_PLANTED)
def wave_shape(s: Scene) -> Finding | None:
    return s.verdict({shape: f'waveform(x, "{shape}")' for shape in _SHAPES}, period=s.duration("main_period(x)"))


@TOPIC.family("none", "up", "down", subject="swell", plant=_with_swell, least=64, **_PLANTED)
def amplitude_change(s: Scene) -> Finding | None:
    conditions = {"up": 'swings(x, "up")', "down": 'swings(x, "down")', "none": 'swings(x, "flat")'}
    return s.verdict(conditions, first_swing=s.size('swing(x, "first")'), last_swing=s.size('swing(x, "last")'))
