"""Whether a series repeats, how often, and in what shape."""

from typing import NamedTuple

import numpy as np

from tsllm.pipelines.tasks.grounded.old.family import Finding, Topic, amount, direction
from tsllm.pipelines.tasks.grounded.window import Window, autocorrelation, correlation, fft_size, mean, peak, rms, size
from tsllm.schemas.example import Floats
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("seasonality")


class Cycle(NamedTuple):
    period: int
    likeness: float
    profile: Floats  # the average cycle, in units of `z`
    level: Floats  # the series without its drift
    left: Floats  # and without the profile

    @property
    def regular(self) -> bool:
        """Every cycle is near the average one, and there are enough to average the noise away."""
        cycles = len(self.left) / self.period
        return rms(self.left) <= min(0.35, 0.12 * cycles**0.5) * rms(self.profile) and self.period >= 6


def find_cycle(w: Window) -> Cycle | None:
    """The shortest lag at which the series is like itself again, if that happens at least four times."""
    if w.n < 16 or rms(w.residual) < 0.25:
        return None
    likeness = w.likeness
    dip = int((likeness < 0).argmax())
    rise = dip + int((likeness[dip:] >= 0.6).argmax())
    period = rise + int(likeness[rise : int(1.3 * rise) + 2].argmax())
    if not dip or not 4 <= period <= w.n // 4 or likeness[period] < 0.7:
        return None
    # With a second period on either side, "the period" would be ambiguous.
    shorter = likeness[: period // 2 + 1]
    if (shorter - np.minimum.accumulate(shorter)).max() > 0.25:
        return None
    if likeness[dip : w.n // 2].max() > likeness[period] + 0.12:
        return None
    # A later return fixes the period more finely than the first.
    times = min(int(0.7 * w.n / period - 0.34), 8)
    first = times * period - period // 3
    later = first + int(likeness[first : times * period + period // 3 + 1].argmax())
    rough, period = period, round(later / times)
    if likeness[later] < 0.6 or abs(later / times - period) > 0.025 * period or abs(rough - period) > period // 25:
        return None
    near = (period - 1, period, period + 1) if period >= 40 else (period,)
    return min((_fold(w, candidate) for candidate in near), key=lambda cycle: rms(cycle.left))


def _fold(w: Window, period: int) -> Cycle:
    level = w.z - mean(w.z[period:] - w.z[:-period]) / period * w.time
    phases = np.arange(w.n) % period
    profile = np.bincount(phases, level) / np.bincount(phases)
    return Cycle(period, float(w.likeness[period]), profile - mean(profile), level, level - profile[phases])


def echo(w: Window) -> float:
    """How like itself the series becomes again, after it has first stopped being so."""
    likeness = w.likeness[: w.n // 2]
    dip = int((likeness < 0).argmax())
    return float((likeness[dip:] * (1 - np.arange(dip, w.n // 2) / w.n)).max()) if dip else 1.0


def has_no_cycle(w: Window) -> bool:
    """Neither an echo, nor a frequency that stands out once each value's memory of the last is removed."""
    if rms(w.residual) < 0.01 or echo(w) > min(w.band(3.4, 0.2), 0.3):
        return False
    shocks = w.residual[1:] - autocorrelation(w.residual, 1) * w.residual[:-1]
    if any(abs(autocorrelation(shocks, lag)) > w.band(3) for lag in (1, 2)):
        return False  # more structure is left, under which a cycle could hide
    power = np.abs(np.fft.rfft(shocks, fft_size(len(shocks)))[1:]) ** 2
    return bool(power.max() <= (np.log(len(power)) + 4.5) * mean(power))


def find_amplitude(w: Window, cycle: Cycle) -> float | None:
    return float(np.ptp(cycle.profile)) / 2 * w.std if cycle.regular else None


def _repeats(cycle: Cycle) -> tuple[str, Facts]:
    why = (
        f"Apart from any drift, the series looks much the same {cycle.period} steps later (a correlation of "
        f"{cycle.likeness:.2f}), and no shorter distance brings its pattern back."
    )
    return why, {"period": cycle.period, "likeness": cycle.likeness}


def _season(facts: Facts) -> Facts:
    return dict(facts["seasons"][0])


@TOPIC.verdict(
    {
        "yes": ("A repeating cycle", "The series repeats in a regular cycle."),
        "no": ("No repeating cycle", "The series has no regular cycle."),
    },
    subject="cycle_or_not",
    made=lambda facts: "yes" if "seasons" in facts else "no",
    least=96,
)
def has_cycle(w: Window) -> Finding | None:
    if cycle := find_cycle(w):
        return Finding("yes", *_repeats(cycle))
    # One spike or jump would drown a cycle in the sums.
    moves = np.diff(w.residual)
    if not has_no_cycle(w) or peak(moves) > 5 * rms(moves):
        return None
    best = echo(w)
    why = (
        "Apart from any drift, no pattern comes back: beyond the nearest steps, the autocorrelation never exceeds "
        f"{best:z.2f}, and no frequency stands out."
    )
    return Finding("no", why, {"echo": best})


@TOPIC.number(
    "One cycle lasts about {answer} steps.",
    subject="cycle",
    made=lambda facts: _season(facts)["period"],
    least=24,
    options=True,
)
def period(w: Window) -> Finding | None:
    cycle = find_cycle(w)
    return amount(cycle.period, cycle.period // 25, *_repeats(cycle)) if cycle else None


@TOPIC.number("The series covers about {answer} cycles.", subject="cycle", least=24)
def cycle_count(w: Window) -> Finding | None:
    if not (cycle := find_cycle(w)):
        return None
    count = w.n / cycle.period
    why = f"One cycle takes about {cycle.period} steps, so the count is {w.n} divided by {cycle.period}."
    return amount(f"{count:.1f}".removesuffix(".0"), max(0.5, 0.04 * count), why, {"period": cycle.period})


@TOPIC.number(
    "The cycle has an amplitude of about {answer}.",
    subject="cycle",
    made=lambda facts: _season(facts)["amplitude"],
    least=32,
)
def amplitude(w: Window) -> Finding | None:
    cycle = find_cycle(w)
    if not cycle or (half := find_amplitude(w, cycle)) is None:
        return None
    why = (
        f"Averaged over its cycles of {cycle.period} steps, the series spans {size(2 * half)} from trough to crest. "
        "The amplitude is half of that."
    )
    return amount(size(half), 0.15 * half, why, {"period": cycle.period, "amplitude": half})


@TOPIC.verdict(
    {
        "sine": ("A sine wave", "The cycle is shaped like a sine wave."),
        "square": ("A square wave", "The cycle is shaped like a square wave."),
        "sawtooth": ("A sawtooth wave", "The cycle is shaped like a sawtooth wave."),
    },
    subject="cycle",
    made=lambda facts: _season(facts)["shape"],
    least=40,
)
def wave_shape(w: Window) -> Finding | None:
    cycle = find_cycle(w)
    if not cycle or not cycle.regular or cycle.period < 8:
        return None
    profile, period = cycle.profile, cycle.period
    twice = np.concatenate([profile, profile])
    moves = np.abs(twice[1 : period + 1] - profile)
    jump = int(moves.argmax()) + 1
    from_jump = twice[jump : jump + period]
    sine = 2 * abs(np.fft.rfft(profile)[1]) ** 2 / period / float(profile @ profile)
    if (fit := float(sine)) >= 0.99:
        shape, words = "sine", "swings smoothly up and down, with no jump"
    elif (fit := correlation(from_jump, np.arange(period, dtype=np.float64)) ** 2) >= 0.95:
        shape, words = "sawtooth", "moves steadily one way and then jumps back"
    elif (fit := max(_two_levels(from_jump, half) for half in {period // 2, (period + 1) // 2})) >= 0.95:
        shape, words = "square", "holds one level for half of the time, and then jumps to another"
    else:
        return None
    return Finding(shape, f"In each cycle of {period} steps, the series {words}.", {"period": period, "fit": fit})


def _two_levels(profile: Floats, first: int) -> float:
    return correlation(profile, (np.arange(len(profile)) < first).astype(np.float64)) ** 2


@TOPIC.verdict(
    {
        "up": ("The swings grow", "The swings of the cycle grow over time."),
        "down": ("The swings shrink", "The swings of the cycle shrink over time."),
        "none": ("The swings keep their size", "The swings of the cycle keep their size."),
    },
    subject="swell",
    made=lambda facts: direction(_season(facts)["growth"] - 1),
    least=48,
)
def amplitude_change(w: Window) -> Finding | None:
    cycle = find_cycle(w)
    if not cycle or peak(cycle.left) > np.ptp(cycle.profile):  # an outlier would pass for a swing
        return None
    count = w.n // cycle.period
    cycles = cycle.level[: count * cycle.period].reshape(count, -1)
    spreads = cycles.std(axis=1)
    first, last = (float(np.ptp(end)) * w.std for end in (cycles[0], cycle.level[-cycle.period :]))
    steadily = correlation(spreads, np.arange(count, dtype=np.float64))
    if abs(steadily) >= 0.9 and max(first, last) >= 1.8 * min(first, last) and (last - first) * steadily > 0:
        change = direction(steadily)
    elif spreads.max() <= 1.3 * spreads.min() and max(first, last) <= 1.2 * min(first, last):
        change = "none"
    else:
        return None
    why = (
        f"From trough to crest, the first full cycle spans about {size(first)} and the last about {size(last)}. "
        f"Those in between {'are much the same' if change == 'none' else 'lead gradually from one to the other'}."
    )
    return Finding(change, why, {"period": cycle.period, "first_swing": first, "last_swing": last})
