"""Where a series is heading."""

from typing import NamedTuple

import numpy as np

from tsllm.pipelines.tasks.grounded.old.family import Finding, Topic, amount, direction
from tsllm.pipelines.tasks.grounded.window import Window, part_means, peak, rms, size
from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("trend")
_SHAPES = {"linear": "straight", "quadratic": "faster", "exponential": "faster", "saturating": "slower"}


class Turn(NamedTuple):
    at: int
    start: float
    corner: float
    end: float

    @property
    def kind(self) -> str:
        return "peak" if self.corner > self.start else "valley"


def find_trend(w: Window) -> str | None:
    r = w.correlation_with_time
    if abs(r) >= 0.6:
        eighths = part_means(w.z, 8) * np.sign(r)
        moves, total = eighths[1:] - eighths[:-1], eighths[-1] - eighths[0]
        setback = (np.maximum.accumulate(eighths) - eighths).max()
        # One large move is a change of level, not a trend.
        return direction(r) if setback <= 0.2 * total and moves.max() <= 0.45 * total else None
    flat = abs(r) <= min(w.band(2), 0.2) and np.ptp(part_means(w.z, 4)) <= 0.75 and peak(w.z) <= 5
    return "none" if flat else None


def _is_straight(w: Window) -> bool:
    rise = abs(w.slope) * w.n
    return abs(w.correlation_with_time) >= 0.9 and peak(part_means(w.residual, 8)) <= 0.04 * rise


def find_turn(w: Window) -> Turn | None:
    """The best two straight lines that meet, where they run in opposite directions and leave little."""
    n = w.n
    corners = np.arange(1.0, n - 1)
    # For a line that bends at each corner: its product with the residual, and its own size beside the plain line.
    products = w.residual.cumsum().cumsum()[:-2]
    rest = n - 1 - corners
    sizes = corners * (corners + 1) * rest * (rest + 1) * (2 * corners * rest + n + 1) / (6 * (n**3 - n))
    best = int((products**2 / sizes).argmax())
    at = best + 1
    bend = np.maximum(w.time - w.time[at], 0)
    bend -= bend.sum() / n + w.time * (bend @ w.time * 12 / (n**3 - n))
    left = w.residual - bend * (products[best] / sizes[best])
    start, corner, end = (w.z - left)[[0, at, -1]].tolist()
    rise, fall = corner - start, end - corner
    if rise * fall >= 0 or min(abs(rise), abs(fall)) < 0.7 or not 0.15 * n <= at <= 0.85 * n:
        return None
    if rms(left) > 0.35 or peak(part_means(left, 12)) > 0.25:
        return None
    return Turn(at, w.level(start), w.level(corner), w.level(end))


def _steepens(moves: Floats) -> bool:
    """Seven moves from one eighth to the next, which grow throughout. One late jump is no curve."""
    total, largest = float(moves.sum()), float(moves.max())
    slackens = float((np.maximum.accumulate(moves) - moves).max())
    steady = slackens <= 0.3 * largest and largest <= 0.45 * total and moves.min() >= -0.05 * total
    return bool(steady and moves[:3].sum() <= 0.27 * total and moves[5:].sum() >= 0.42 * total)


def _quarter_means(w: Window) -> list[float]:
    return [w.level(z) for z in part_means(w.z, 4).tolist()]


def made_direction(facts: Facts) -> str:
    return direction(facts["trend"]["change"] if "trend" in facts else 0)


@TOPIC.verdict(
    {
        "up": ("Upward", "The series trends upward."),
        "down": ("Downward", "The series trends downward."),
        "none": ("No clear trend", "The series has no clear trend."),
    },
    subject="trend_or_not",
    made=made_direction,
    least=48,
)
def trend_direction(w: Window) -> Finding | None:
    if (trend := find_trend(w)) is None:
        return None
    means, r = _quarter_means(w), w.correlation_with_time
    why = f"The four quarters have means of {w.numbers(means)}"
    if trend == "none":
        why += f", which differ little beside the standard deviation of {size(w.std)}"
    why += f". The correlation of the values with time is {r:z.2f}."
    return Finding(trend, why, {"quarter_means": means, "correlation_with_time": r})


@TOPIC.verdict(
    {
        "straight": ("A straight line", "The trend follows a straight line."),
        "faster": ("A curve that steepens", "The trend grows steeper as it goes."),
        "slower": ("A curve that flattens", "The trend flattens as it goes."),
        "reverses": ("A reversal", "The trend reverses its direction."),
    },
    subject="curve",
    made=lambda facts: _SHAPES.get(facts["trend"]["kind"], "reverses"),
    least=32,
)
def trend_shape(w: Window) -> Finding | None:
    eighths = part_means(w.z, 8)
    early, late = float(eighths[2] - eighths[0]), float(eighths[7] - eighths[5])
    moves = (eighths[1:] - eighths[:-1]) * np.sign(eighths[-1] - eighths[0])
    smooth = rms(eighths) >= 0.93
    if _is_straight(w):
        shape = "straight"
    elif smooth and _steepens(moves):
        shape = "faster"
    elif smooth and _steepens(moves[::-1]):
        shape = "slower"
    elif early * late < 0 and find_turn(w):
        shape = "reverses"
    else:
        return None
    first, last = (move * 4 / w.n * w.std for move in (early, late))
    why = f"Early on, the level changes by about {size(first)} a step, and towards the end by about {size(last)}."
    return Finding(shape, why, {"early_slope": first, "late_slope": last})


@TOPIC.number(
    "The trend has a slope of about {answer} per step.",
    subject="line",
    least=24,
)
def trend_slope(w: Window) -> Finding | None:
    if not _is_straight(w):
        return None
    slope, (start, end) = w.slope * w.std, (w.level(w.slope * t) for t in w.time[[0, -1]])
    why = (
        f"The line that fits best runs from {w.number(start)} at step 0 to {w.number(end)} at step {w.n - 1}, "
        f"a change of {w.number(end - start)} in {w.n - 1} steps."
    )
    return amount(size(slope), 0.1 * abs(slope), why, {"slope": slope, "line_start": start, "line_end": end})


def _turn_in_words(w: Window, turn: Turn) -> tuple[str, Facts]:
    start, corner, end = (w.rough(level) for level in turn[1:])
    there, back = ("climbs", "sinks") if turn.kind == "peak" else ("sinks", "climbs")
    why = f"The level {there} from about {start} to {corner} near step {turn.at}, and then {back} to {end}."
    return why, turn._asdict()


@TOPIC.verdict(
    {
        "peak": ("A rise, then a fall", "The series first rises and then falls."),
        "valley": ("A fall, then a rise", "The series first falls and then rises."),
    },
    subject="turn",
    made=lambda facts: "peak" if facts["trend"]["change"] > 0 else "valley",
    least=32,
)
def turn_direction(w: Window) -> Finding | None:
    turn = find_turn(w)
    return Finding(turn.kind, *_turn_in_words(w, turn)) if turn else None


@TOPIC.number(
    "The trend turns at about step {answer}.",
    subject="turn",
    made=lambda facts: facts["trend"]["at"],
    least=32,
    options=True,
)
def turning_point(w: Window) -> Finding | None:
    turn = find_turn(w)
    return amount(turn.at, max(w.n // 25, 2), *_turn_in_words(w, turn)) if turn else None
