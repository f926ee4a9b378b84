"""In what two series are alike, and in what they differ."""

import numpy as np

from tsllm.pipelines.tasks.grounded import Deferred, Finding, Scene, Topic, planting
from tsllm.pipelines.tasks.grounded.families.dependence import has_far_value

TOPIC = Topic("similarity")


def _with_likeness(s: Scene, wanted: str) -> Scene | None:
    return planting.blended(s, planting.uniform(s.dice, *((0.97, 0.998) if wanted == "yes" else (-0.25, 0.25))))


def _with_trends(s: Scene, wanted: str) -> Scene | None:
    first = s.dice.choice((1, -1))
    rises = [sign * planting.log_uniform(s.dice, 3, 12) for sign in (first, first if wanted == "same" else -first)]
    shapes = [signal.z + np.linspace(0, rise, s.n) for signal, rise in zip(s.signals, rises, strict=True)]
    return planting.reshaped(s, shapes, "planted trend")


def _with_cycles(s: Scene, wanted: str) -> Scene | None:
    short = s.dice.log_between(6, s.n // 14)
    long = short if wanted == "neither" else round(short * planting.uniform(s.dice, 1.6, 2.8))
    shapes = [
        signal.z + planting.log_uniform(s.dice, 2.5, 10) * planting.wave(s.n, period, "sine", s.dice)
        for signal, period in zip(s.signals, (short, long) if wanted == "first" else (long, short), strict=True)
    ]
    return planting.reshaped(s, shapes, "planted cycle")


def _with_noise(s: Scene, wanted: str) -> Scene | None:
    """Both series keep their standard deviation, so the raw scale cannot tell which one got the noise."""
    shapes = []
    for name, signal in zip(("first", "second"), s.signals, strict=True):
        smooth = planting.smoothed(signal.z, 7)
        share = planting.log_uniform(s.dice, *((0.35, 1) if name == wanted else (0.03, 0.1)))
        shapes.append(smooth + share * smooth.std() * planting.white_part(signal.z, s.dice))
    return planting.reshaped(s, shapes, "smoothed, with planted noise")


@TOPIC.family("no", "yes", subject="copies", plant=_with_likeness, series=2, least=16)
def same_shape(s: Scene) -> Finding | None:
    conditions = {"yes": "corr(x1, x2) >= 0.95", "no": "abs(corr(x1, x2)) <= 0.3"}
    return None if has_far_value(s) else s.verdict(conditions, r=s.number("corr(x1, x2)", 2))


@TOPIC.family(
    "same", "opposite", subject="two_trends", plant=_with_trends, backgrounds=(planting.levelled,), series=2, least=32
)
def same_trend(s: Scene) -> Finding | None:
    both = " and ".join(f'(trend({name}, "up") or trend({name}, "down"))' for name in ("x1", "x2"))
    figures: dict[str, object] = {}
    for of, name in enumerate(("x1", "x2")):
        figures[f"start_{of + 1}"] = s.level(f"mean(part({name}, 1, 4))", of)
        figures[f"end_{of + 1}"] = s.level(f"mean(part({name}, 4, 4))", of)
        figures[f"way_{of + 1}"] = Deferred(lambda name=name: "up" if s.value(f"slope({name})") > 0 else "down")  # type: ignore[misc]
    conditions = {"same": f"slope(x1) / slope(x2) > 0 and {both}", "opposite": f"slope(x1) / slope(x2) < 0 and {both}"}
    return s.verdict(conditions, None, **figures)


@TOPIC.family(
    *("first", "second", "neither"),
    subject="two_cycles",
    plant=_with_cycles,
    backgrounds=(planting.shuffled,),
    series=2,
    least=96,
)
def faster_cycle(s: Scene) -> Finding | None:
    conditions = {
        "first": "main_period(x2) >= 1.4 * main_period(x1)",
        "second": "main_period(x1) >= 1.4 * main_period(x2)",
        "neither": "near(main_period(x1) / main_period(x2), 1, 0.005)",
    }
    return s.verdict(conditions, period_1=s.duration("main_period(x1)"), period_2=s.duration("main_period(x2)"))


@TOPIC.family("first", "second", subject="two_noises", plant=_with_noise, natural=False, series=2, least=48)
def noisier(s: Scene) -> Finding | None:
    # The second differences of noise alternate, unlike those of a quick wave.
    rougher = "roughness({0}) >= max(2.2 * roughness({1}), 0.2) and autocorr(diff(diff({0}))) <= -0.4"
    conditions = {
        "first": rougher.format("x1", "x2"),
        "second": rougher.format("x2", "x1"),
        "close": "roughness(x1) >= 0.1 and near(roughness(x2) / roughness(x1), 1, 0.1)",
    }
    return s.verdict(conditions, share_1=s.percent("100 * roughness(x1)"), share_2=s.percent("100 * roughness(x2)"))


@TOPIC.family("first", "second", subject="two_spreads", plant=planting.swapped, series=2, least=16)
def more_variable(s: Scene) -> Finding | None:
    conditions = {
        "first": "std(x1) >= 1.4 * std(x2)",
        "second": "std(x2) >= 1.4 * std(x1)",
        "close": "near(std(x1) / std(x2), 1, 0.05)",
    }
    return s.verdict(conditions, std_1=s.size("std(x1)"), std_2=s.size("std(x2)", 1))
