"""Three to thirty named channels: which move together and when, which leads, and which is the odd one out."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tsllm.analysis import Undefined, format_number
from tsllm.analysis.arrays import rms
from tsllm.analysis.functions.channels import TOGETHER, correlations, joined
from tsllm.analysis.functions.relations import find_lag
from tsllm.pipelines.tasks.grounded import Deferred, Finding, Scene, Several, Topic, planting
from tsllm.pipelines.tasks.grounded import channel_names as names
from tsllm.pipelines.tasks.grounded.channel_names import Names, name_of
from tsllm.pipelines.tasks.grounded.families.dependence import has_far_value
from tsllm.pipelines.tasks.grounded.families.extremes import QUARTERS
from tsllm.pipelines.tasks.grounded.figures import Figure
from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.systems import coupled

TOPIC = Topic("channels")
_SYSTEM: dict[str, Any] = names.SYSTEM | {"least": 48}
_APART = 0.3  # the correlation up to which two series count as unrelated
_MOST_LAGGED = 8  # channels among which a leader is sought without a hint, since every pair must be compared


def _matrix(s: Scene) -> Floats:
    names.require_distinct_names(s)
    if has_far_value(s):
        raise Undefined("one far value would decide the correlations")
    return correlations(*s.signals)


def _corr(s: Scene, first: int, second: int) -> Figure:
    return s.number(f"corr(x{first + 1}, x{second + 1})", 2)


def _noise_of(s: Scene, index: int) -> Floats:
    return planting.white_part(s.signals[index].z, s.dice) * planting.log_uniform(s.dice, 0.12, 0.4)


def _grouped(s: Scene, groups: Sequence[int], opposite: bool = False) -> Scene | None:
    """Each group follows the movements of one real channel, less what it shares with the groups before."""
    sources = [s.signals[groups.index(group)].z.clip(-3.5, 3.5) for group in range(max(groups) + 1)]
    drivers = np.linalg.qr(np.array([one - one.mean() for one in sources]).T)[0].T
    drivers *= np.sign((drivers * sources).sum(axis=1, keepdims=True)) / rms(drivers[0])
    if opposite:
        drivers[1] = -drivers[0]
    shapes = [drivers[group] + _noise_of(s, index) for index, group in enumerate(groups)]
    return planting.reshaped(s, shapes, "planted groups of channels")


def _with_odd_one(s: Scene, wanted: str) -> Scene | None:
    odd = s.dice.below(len(s.series))
    return _grouped(s, [int(index == odd) for index in range(len(s.series))], opposite=not s.dice.below(3))


def _with_one_group(s: Scene, wanted: str) -> Scene | None:
    return _grouped(s, [0] * len(s.series))


def _with_groups(s: Scene, wanted: str) -> Scene | None:
    count = len(s.series)
    groups = s.dice.between(max(2, count // 4), count - 1)
    belongs = [*range(groups), *(s.dice.below(groups) for _ in range(count - groups))]
    return _grouped(s, s.dice.sample(belongs, count))


def _with_followers(s: Scene, wanted: str) -> Scene | None:
    order = s.dice.sample(range(len(s.series)), s.dice.between(3, len(s.series)))
    lags = [0, *s.dice.sample(range(s.n // 48, min(s.n // 10, 48) + 1), len(order) - 1)]
    driver = planting.fast_part(s.signals[order[0]].z).clip(-3.5, 3.5)
    shapes: list[Floats | None] = [planting.white_part(one.z, s.dice) for one in s.signals]
    for index, lag in zip(order, lags, strict=False):
        shapes[index] = np.roll(driver, lag) + _noise_of(s, index) * float(np.diff(driver).std())
    return planting.reshaped(s, shapes, "planted copies of one channel")


@TOPIC.family(answer="name", subject="system_odd_one", plant=_with_odd_one, natural=False, **_SYSTEM)
def odd_one_out(s: Scene) -> Finding | None:
    matrix = _matrix(s)
    odd = int(np.nansum(matrix, axis=1).argmin())
    rest = matrix.copy()
    rest[odd], rest[:, odd] = np.nan, np.nan
    if np.nanmin(rest) < TOGETHER or np.nanmax(matrix[odd]) > _APART:
        return None
    own = f"mean_corr(x{odd + 1})"
    evidence = {
        "weakest": _corr(s, *divmod(int(np.nanargmin(rest)), len(rest))),
        "unrelated": s.number(own, 2) if abs(s.value(own)) <= _APART else None,
        "opposite": s.number(own, 2) if s.value(own) < -_APART else None,
        "two" if len(rest) == 3 else "more": "",
    }
    return Finding(Names(s, "outsider()"), evidence, rivals=names.other_names(s, odd))


@TOPIC.family("false_premise", subject="system_together", plant=_with_one_group, **_SYSTEM)
def absent_odd_one(s: Scene) -> Finding | None:
    matrix = _matrix(s)
    first, second = divmod(int(np.nanargmin(matrix)), len(matrix))
    if np.nanmax(matrix) - np.nanmin(matrix) > 0.2:
        return None
    condition = f"corr(x{first + 1}, x{second + 1}) >= 0.75"
    pair = {"a": name_of(s, first), "b": name_of(s, second)}
    return s.verdict({"false_premise": condition}, None, weakest=_corr(s, first, second), **pair)


@TOPIC.family(answer="name", subject="system_groups", plant=_with_groups, natural=False, given=("a",), **_SYSTEM)
def moves_with(s: Scene) -> Finding | None:
    matrix, count = _matrix(s), len(s.series)
    close, doubtful = (matrix >= TOGETHER).sum(axis=1), ((np.abs(matrix) > _APART) & (matrix < TOGETHER)).any(axis=1)
    if not len(clear := np.flatnonzero(~doubtful & (close >= 1) & (close <= min(names.MOST_LISTED, count - 2)))):
        return None
    own = int(s.dice.choice(clear.tolist()))
    found, others = np.flatnonzero(matrix[own] >= TOGETHER).tolist(), [one for one in range(count) if one != own]
    nearest = max((one for one in others if one not in found), key=lambda one: abs(matrix[own, one]))
    answer = Names(s, f"companions(x{own + 1})")
    strengths = Several([_corr(s, own, one) for one in found])
    evidence = {"one" if len(found) == 1 else "several": strengths, "rest": _corr(s, own, nearest)}
    rivals = names.other_lists(s, answer, lambda: sorted(s.dice.sample(others, len(found))), joined)
    return Finding(answer, evidence | {"nearest": name_of(s, nearest)}, {"a": name_of(s, own)}, rivals=rivals)


@TOPIC.family("yes", "no", subject="system_groups", plant=_with_groups, natural=False, given=("a", "b"), **_SYSTEM)
def pair_in_step(s: Scene) -> Finding | None:
    matrix = _matrix(s)
    kinds = [np.argwhere(matrix >= TOGETHER), np.argwhere(np.abs(matrix) <= 0.2)]
    if not all(map(len, kinds)):  # with both at hand, either answer is as likely
        return None
    pairs = s.dice.choice(kinds)
    first, second = pairs[s.dice.below(len(pairs))].tolist()
    r = _corr(s, first, second)
    conditions = {"yes": f"{r.expression} >= {TOGETHER}", "no": f"abs({r.expression}) <= 0.2"}
    return s.verdict(conditions, {"a": name_of(s, first), "b": name_of(s, second)}, r=r)


@TOPIC.family(answer="name", subject="system_pair", only_forms=("open",), **_SYSTEM)
def closest_pair(s: Scene) -> Finding | None:
    """Real channels are not edited for it, so their names could tell it among options."""
    matrix = _matrix(s)
    rows, columns = np.triu_indices(len(matrix), 1)
    values = matrix[rows, columns]
    second, best = values.argsort()[-2:]
    if values[best] < TOGETHER or np.abs(np.delete(values, best)).max() > values[best] - 0.1:
        return None
    evidence = {
        "r": _corr(s, rows[best], columns[best]),
        "next": _corr(s, rows[second], columns[second]),
        "next_pair": Names(s, "", joined([s.signals[rows[second]], s.signals[columns[second]]])).as_stated(),
    }
    return Finding(Names(s, "closest_pair()"), evidence)


def _with_episode(s: Scene, wanted: str) -> Scene | None:
    """Each channel wanders on its own, except that two share their movements in one quarter."""
    first, second = s.dice.sample(range(len(s.series)), 2)
    shapes = [planting.filtered(planting.white_part(one.z, s.dice), 1 - 32 / s.n) for one in s.signals]
    copy = coupled(shapes[first], shapes[second], QUARTERS.index(wanted))
    shapes[second] = copy + planting.white_part(s.signals[second].z, s.dice) * 0.12 * rms(copy)
    return planting.reshaped(s, shapes, "shuffled and smoothed, with a planted episode of joint movement")


@TOPIC.family(
    *QUARTERS,
    subject="system_episode",
    plant=_with_episode,
    natural=False,
    given=("a", "b"),
    **_SYSTEM | {"least": 128, "most_series": 8},
)
def in_step_when(s: Scene) -> Finding | None:
    names.require_distinct_names(s)
    table = np.array([one.z for one in s.signals])
    with np.errstate(all="ignore"):
        parts = np.array([np.corrcoef(table[:, one * s.n // 4 : (one + 1) * s.n // 4]) for one in range(4)])
    ranked = np.sort(np.abs(parts), axis=0)
    if not len(pairs := np.argwhere((parts.max(axis=0) >= 0.9) & (ranked[2] <= 0.25))):
        return None
    first, second = pairs[s.dice.below(len(pairs))].tolist()
    quarter = int(parts[:, first, second].argmax())
    each = [s.number(f"corr(part(x{first + 1}, {one}, 4), part(x{second + 1}, {one}, 4))", 2) for one in (1, 2, 3, 4)]
    return s.verdict(
        {QUARTERS[quarter]: f"{each[quarter].expression} >= 0.9"},
        {"a": name_of(s, first), "b": name_of(s, second)},
        each=Several(each),
        start=s.step(quarter * s.n // 4),
        end=s.step((quarter + 1) * s.n // 4 - 1),
    )


def _followers(s: Scene, own: int) -> list[int]:
    """By their delay. There are none if any channel moves ahead of this one, or nearly with it."""
    delays = {}
    for index, other in enumerate(s.signals):
        if index != own and (found := find_lag(s.signals[own], other)) and abs(found.correlation) >= 0.5:
            if not found.clear or found.steps < max(2, s.n // 128):
                return []
            delays[index] = found.steps
    return sorted(delays, key=delays.__getitem__)


def _leader(s: Scene) -> tuple[int, list[int]]:
    """The generator's facts only say where to look."""
    names.require_distinct_names(s)
    hinted = [index for index, one in enumerate(s.series) if one.name == s.facts.get("leader")]
    for own in hinted or range(len(s.series) if len(s.series) <= _MOST_LAGGED else 0):
        if len(followers := _followers(s, own)) >= 2:
            return own, followers
    raise Undefined("no channel leads two others")


_LAGGED = _SYSTEM | {"subject": "system_leader", "plant": _with_followers, "least": 96, "most_series": _MOST_LAGGED}


@TOPIC.family(answer="name", natural=False, **_LAGGED)
def leading_channel(s: Scene) -> Finding | None:
    own, followers = _leader(s)
    answer = Names(s, f"forerunner({', '.join(f'x{one + 1}' for one in (own, *followers))})")

    def delay(other: int) -> str:
        lag = s.duration(f"lag(x{own + 1}, x{other + 1})")
        return f"after {lag}{' (inverted)' * (s.value(f'corr(x{own + 1}, x{other + 1}, {lag.expression})') < 0)}"

    echoes = Deferred(lambda: names.in_turn(s, followers, delay))
    return Finding(answer, {"echoes": echoes}, rivals=names.other_names(s, own))


@TOPIC.family(answer="duration", given=("a", "b"), **_LAGGED)
def follower_delay(s: Scene) -> Finding | None:
    own, followers = _leader(s)
    other = s.dice.choice(followers)
    pair = f"x{own + 1}, x{other + 1}"
    delay, aligned = s.duration(f"lag({pair})"), s.number(f"corr({pair}, lag({pair}))", 2)
    if aligned.value < max(0.7, s.value(f"corr({pair})") + 0.1):
        return None
    given = {"a": name_of(s, own), "b": name_of(s, other)}
    return Finding(delay, {"aligned": aligned, "r": _corr(s, own, other)}, given, tolerance=int(delay.value >= 8))


def _two_channels(s: Scene) -> tuple[int, int, dict[str, Any]]:
    names.require_distinct_names(s)
    first, second = s.dice.sample(range(len(s.series)), 2)
    return first, second, {"a": name_of(s, first), "b": name_of(s, second)}


@TOPIC.family(subject="system_groups", given=("a", "b", "extreme"), **_SYSTEM | {"least": 16})
def reading_at_extreme(s: Scene) -> Finding | None:
    for _ in range(6):
        first, second, given = _two_channels(s)
        extreme, sign, word = s.dice.choice((("max", 1, "highest"), ("min", -1, "lowest")))
        own, other = s.signals[first], s.signals[second]
        runner_up, top = np.sort(sign * own.values)[-2:]
        if top - runner_up >= 0.03 * own.range:
            at = f"arg{extreme}(x{first + 1})"
            evidence = {"at": s.time(at), "own": s.level(f"{extreme}(x{first + 1})", first)}
            answer = s.level(f"at(x{second + 1}, {at})", second)
            return Finding(answer, evidence, given | {"extreme": word}, tolerance=0.03 * other.range)
    return None


@TOPIC.family(subject="system_groups", given=("a", "b", "limit"), **_SYSTEM)
def mean_while_high(s: Scene) -> Finding | None:
    first, second, given = _two_channels(s)
    own, a, b = s.signals[first], f"x{first + 1}", f"x{second + 1}"
    limit = format_number(own.level(planting.uniform(s.dice, 0, 1)), 10 * own.range)
    if not 0.1 <= s.value(f"share({a} > {limit})") <= 0.7 or s.value(f"sum({a} == {limit})"):
        return None
    evidence = {
        "count": s.number(f"sum({a} > {limit})"),
        "total": s.level(f"sum(where({b}, {a} > {limit}))", second),
        "otherwise": s.level(f"mean(where({b}, {a} <= {limit}))", second),
    }
    answer = s.level(f"mean(where({b}, {a} > {limit}))", second)
    given |= {"limit": s.level(limit, first).as_stated()}
    return Finding(answer, evidence, given, tolerance=0.03 * s.signals[second].range)
