"""Questions that assume something untrue, or that the data cannot answer. The honest reply says so."""

from tsllm.pipelines.tasks.grounded import Finding, Scene, Topic
from tsllm.pipelines.tasks.grounded.families.anomalies import calm
from tsllm.pipelines.tasks.grounded.families.changes import unbroken
from tsllm.pipelines.tasks.grounded.families.gaps import complete_figures
from tsllm.pipelines.tasks.grounded.families.trend import line_figures

TOPIC = Topic("limits")
_ELSEWHERE = (
    *("oil price", "exchange rate", "unemployment rate", "rainfall", "outdoor temperature", "advertising budget"),
    *("wind speed", "interest rate", "staffing level", "humidity", "inflation rate", "maintenance schedule"),
    *("pollen count", "tourist footfall", "freight volume", "river discharge", "share index", "vaccination rate"),
)


@TOPIC.family("false_premise", least=48)
def absent_spike(s: Scene) -> Finding | None:
    return calm(s, "false_premise")


@TOPIC.family("false_premise", least=96)
def absent_shift(s: Scene) -> Finding | None:
    return unbroken(s, "false_premise")


@TOPIC.family("false_premise", least=96)
def absent_cycle(s: Scene) -> Finding | None:
    return s.verdict({"false_premise": "aperiodic(x)"}, echo=s.number("echo(x)", 2))


@TOPIC.family("false_premise", least=16)
def absent_gap(s: Scene) -> Finding | None:
    return s.verdict({"false_premise": "missing(x) == 0"}, **complete_figures(s))


@TOPIC.family("false_premise", given=("claimed",), least=32)
def wrong_direction(s: Scene) -> Finding | None:
    actual, claimed = ("up", "down") if s.value("slope(x)") > 0 else ("down", "up")
    conditions, given = (
        {"false_premise": f'trend(x, "{actual}") and abs(slope(x)) * length(x) >= 1.5 * std(x)'},
        {"claimed": f"{claimed}ward"},
    )
    return s.verdict(conditions, given, actual=f"{actual}ward", means=s.quarters("mean"), **line_figures(s))


@TOPIC.family("not_in_data", given=("step",), most=512)
def outside_window(s: Scene) -> Finding | None:
    step = s.n + s.dice.log_between(1, s.n - 1)
    conditions, given = {"not_in_data": f"length(x) <= {step}"}, {"step": s.step(step)}
    return s.verdict(conditions, given, closing=s.level("last(x)"), **complete_figures(s))


@TOPIC.family("not_in_data", given=("extreme", "at"), least=16)
def unknown_cause(s: Scene) -> Finding | None:
    extreme, word = s.dice.choice((("max", "peak"), ("min", "low")))
    conditions = {"not_in_data": f"abs({extreme}(x) - mean(x)) >= 2.5 * std(x)"}
    given = {"extreme": word, "at": s.time(f"arg{extreme}(x)")}
    return s.verdict(conditions, given, value=s.level(f"{extreme}(x)"), level=s.level("mean(x)"))


@TOPIC.family("not_in_data", given=("other",), least=16)
def absent_channel(s: Scene) -> Finding | None:
    other, name = s.dice.choice(_ELSEWHERE), s.series[0].name.lower()
    if s.index is not None or any(word[:4] in name for word in other.split()):
        return None
    return s.verdict({"not_in_data": "count(x) > 0"}, {"other": other})
