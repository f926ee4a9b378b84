"""In what two series are alike, and in what they differ."""

import numpy as np

from tsllm.pipelines.tasks.grounded.cycles import find_cycle
from tsllm.pipelines.tasks.grounded.dependence import find_correlation, made_base
from tsllm.pipelines.tasks.grounded.family import Finding, Topic
from tsllm.pipelines.tasks.grounded.trends import find_trend, made_direction
from tsllm.pipelines.tasks.grounded.window import MEDIAN_SIZE, Window, autocorrelation, peak, ranked, size
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("similarity")
_MEDIAN_BEND = MEDIAN_SIZE * 6**0.5  # the median size of a second difference of standard normal noise


def _either(sentence: str) -> dict[str, tuple[str, str]]:
    return {"first": ("Series 1", sentence.format(1, 2)), "second": ("Series 2", sentence.format(2, 1))}


def _made_other(facts: Facts) -> str:
    return "second" if made_base(facts) == "first" else "first"


@TOPIC.verdict(
    {
        "yes": ("The same shape", "Apart from level and scale, the two series have the same shape."),
        "no": ("Different shapes", "Even apart from level and scale, the two series have different shapes."),
    },
    subject="copies",
    made=lambda facts: "yes" if facts["pair"]["correlation"] > 0.5 else "no",
    series=2,
)
def same_shape(a: Window, b: Window) -> Finding | None:
    r = find_correlation(a, b)
    if r is None or not (r >= 0.95 or abs(r) <= 0.3):
        return None
    words = "rise and fall together at nearly every turn" if r >= 0.95 else "do not line up"
    why = f"Once both are standardised, they {words}. Their correlation is {r:z.2f}."
    return Finding("yes" if r >= 0.95 else "no", why, {"correlation": r})


@TOPIC.verdict(
    {
        "same": ("The same direction", "The two series trend in the same direction."),
        "opposite": ("Opposite directions", "The two series trend in opposite directions."),
    },
    subject="two_trends",
    made=lambda facts: "same" if made_direction(facts) == made_direction(facts["pair"]["other"]) else "opposite",
    series=2,
    least=24,
)
def same_trend(a: Window, b: Window) -> Finding | None:
    first, second = find_trend(a), find_trend(b)
    if first not in ("up", "down") or second not in ("up", "down"):
        return None
    slopes = [w.slope * w.std for w in (a, b)]
    one, other = (f"{'rises' if slope > 0 else 'falls'} by about {size(abs(slope))}" for slope in slopes)
    why = f"On average, Series 1 {one} a step, and Series 2 {other}."
    return Finding("same" if first == second else "opposite", why, {"slopes": slopes})


def _made_faster(facts: Facts) -> str:
    same = facts["seasons"][0]["period"] == facts["pair"]["other"]["seasons"][0]["period"]
    return "neither" if same else made_base(facts)


@TOPIC.verdict(
    _either("Series {} repeats more quickly than Series {}.")
    | {"neither": ("They have the same period", "The two series repeat at the same pace.")},
    subject="two_cycles",
    made=_made_faster,
    series=2,
    least=96,
)
def faster_cycle(a: Window, b: Window) -> Finding | None:
    if not (one := find_cycle(a)) or not (other := find_cycle(b)):
        return None
    first, second = one.period, other.period
    if first != second and max(first, second) < 1.4 * min(first, second):
        return None
    why = f"Series 1 repeats about every {first} steps, and Series 2 about every {second}."
    verdict = "neither" if first == second else "first" if first < second else "second"
    return Finding(verdict, why, {"periods": [first, second]})


@TOPIC.verdict(
    _either("For its size, Series {} is noisier than Series {}."),
    subject="two_noises",
    made=_made_other,
    series=2,
    least=48,
)
def noisier(a: Window, b: Window) -> Finding | None:
    bends = [np.diff(w.z, 2) for w in (a, b)]
    shares = [ranked(np.abs(bend), 0.5) / _MEDIAN_BEND for bend in bends]
    index = int(shares[1] > shares[0])
    # The bends of noise alternate, unlike those of a quick wave. A series of rare jumps has no typical bend.
    if shares[index] < max(2.5 * min(shares), 0.2) or autocorrelation(bends[index], 1) > -0.4:
        return None
    if peak(bends[1 - index]) > peak(bends[index]) or not min(shares):
        return None
    why = (
        f"The jitter from step to step amounts to about {shares[0]:.0%} of the standard deviation in Series 1, "
        f"and {shares[1]:.0%} in Series 2."
    )
    return Finding(("first", "second")[index], why, {"noise_shares": shares})


@TOPIC.verdict(
    _either("Series {} has a larger standard deviation than Series {}."),
    subject="two_spreads",
    made=_made_other,
    series=2,
)
def more_variable(a: Window, b: Window) -> Finding | None:
    if max(a.std, b.std) < 1.5 * min(a.std, b.std):
        return None
    why = f"The standard deviation is {size(a.std)} for Series 1 and {size(b.std)} for Series 2."
    return Finding("first" if a.std > b.std else "second", why, {"stds": [a.std, b.std]})
