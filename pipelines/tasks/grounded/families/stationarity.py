"""Whether the level and the spread stay as they are."""

from tsllm.pipelines.tasks.grounded import Deferred, Finding, Scene, Several, Topic, planting
from tsllm.pipelines.tasks.grounded.families.changes import with_shifts, with_spread_change
from tsllm.pipelines.tasks.grounded.families.trend import with_trend
from tsllm.pipelines.tasks.grounded.steadiness import keeps_its_level, keeps_its_rhythm

TOPIC = Topic("stationarity")


def _with_drift(s: Scene, wanted: str) -> Scene | None:
    if wanted in ("yes", "neither"):
        return s
    if wanted == "spread" or (wanted == "no" and not s.dice.below(3)):
        return with_spread_change(s, "")
    return s.dice.choice((with_trend, with_shifts))(s, "")


@TOPIC.family("yes", "no", subject="stationary_or_not", plant=_with_drift, backgrounds=(planting.shuffled,), least=112)
def is_stationary(s: Scene) -> Finding | None:
    return s.verdict(
        {"no": "not stationary(x)"} | ({"yes": "stationary(x)"} if keeps_its_level(s.x) else {}),
        means=s.quarters("mean"),
        stds=s.quarters("std"),
        what=Deferred(lambda: "level" if s.holds('drifts(x, "level")') else "spread"),
    )


@TOPIC.family(
    *("neither", "level", "spread"),
    subject="drift",
    plant=_with_drift,
    backgrounds=(planting.levelled, planting.shuffled),
    least=96,
)
def what_drifts(s: Scene) -> Finding | None:
    conditions = {"level": 'drifts(x, "level") and not drifts(x, "spread")'}
    if keeps_its_level(s.x):
        conditions["spread"] = 'drifts(x, "spread") and not drifts(x, "level")'
        if keeps_its_rhythm(s.x):
            conditions["neither"] = 'not drifts(x, "level") and not drifts(x, "spread")'
    moves = Several([s.size(f"mean(abs(diff(part(x, {part}, 4))))") for part in (1, 2, 3, 4)])
    return s.verdict(conditions, means=s.quarters("mean"), stds=s.quarters("std"), moves=moves)
