"""Brief departures from what a series does otherwise."""

from typing import NamedTuple

import numpy as np

from tsllm.pipelines.tasks.grounded.old.cycles import find_cycle
from tsllm.pipelines.tasks.grounded.old.family import Finding, Topic, amount, in_quarters
from tsllm.pipelines.tasks.grounded.window import (
    QUARTERS,
    Window,
    autocorrelation,
    in_words,
    kurtosis_of,
    mean,
    part_means,
    peak,
    quarter_in_words,
    quarter_of,
    ranked,
    rms,
    runs,
    size,
)
from tsllm.sources.synthetic.signals import Facts

TOPIC = Topic("anomalies")


class Event(NamedTuple):
    kind: str  # spike, dip, burst or frozen
    first: int
    last: int
    size: float  # how far a spike lies from its nearer neighbour, or a burst's mean step


class Events(NamedTuple):
    found: list[Event]
    step: float  # three quarters of all steps are no larger


def find_events(w: Window) -> Events | None:
    """Spikes, one burst or one frozen stretch, provided that they account for every unusual step."""
    sizes = np.abs(w.z[1:] - w.z[:-1])
    usual = ranked(sizes, 0.75)
    if not usual:
        return None
    large = (sizes > 4 * usual).nonzero()[0].tolist()
    ties = runs(sizes == 0)
    start, length = max(ties, key=lambda run: run[1], default=(0, 0))
    found: list[Event] | None
    if length >= 4:
        alone = sum(run[1] for run in ties) - length <= w.n / 25 and set(large) <= {start + length}
        frozen = alone and max(10, w.n / 16) <= length <= w.n / 5
        found = [Event("frozen", start, start + length, 0.0)] if frozen else None
    else:
        found = _spikes(w, large, usual)
        found = _burst(w, large, usual) if found is None else found
    return None if found is None else Events(found, usual * w.std)


def _spikes(w: Window, large: list[int], usual: float) -> list[Event] | None:
    """Each is a large step out and a large step back."""
    steps = large[1::2]
    if [step - 1 for step in steps] != large[::2] or len(steps) > 4:
        return None
    rest, found = np.ptp(np.delete(w.z, steps)) if steps else 0, []
    for step in steps:
        before, value, after = w.z[step - 1 : step + 2].tolist()
        excess = value - sorted((before, value, after))[1]
        if abs(excess) < max(5 * usual, 0.6 * rest) or abs(after - before) > 4 * usual or not 2 <= step < w.n - 2:
            return None
        found.append(Event("spike" if excess > 0 else "dip", step, step, excess * w.std))
    return found


def _burst(w: Window, large: list[int], usual: float) -> list[Event] | None:
    first, last = large[0] + 1, large[-1]
    if len(large) < max(5, 0.3 * (last - first)) or not 8 <= last - first <= w.n / 5:
        return None
    flanks = w.z[max(first - w.n // 12, 0) : first], w.z[last + 1 : last + 1 + w.n // 12]
    if min(map(len, flanks)) < 3 or ranked(np.abs(np.concatenate([*map(np.diff, flanks)])), 0.5) > 1.3 * usual:
        return None
    # Noise keeps changing direction and goes to both sides, unlike one excursion or a row of spikes.
    moves, beyond = np.diff(w.z[first - 1 : last + 2]), w.z[first : last + 1] - mean(np.concatenate(flanks))
    turns = np.count_nonzero(moves[1:] * moves[:-1] < 0)
    if turns < 0.35 * len(moves) or min(beyond.max(), -beyond.min()) < 0.2 * peak(beyond):
        return None
    return [Event("burst", first, last, mean(np.abs(moves)) * w.std)]


def _is_regular(w: Window) -> bool:
    """A line, perhaps with a cycle, explains all but even noise. A slow bump has no large step, but fails this."""
    cycle = find_cycle(w)
    left = cycle.left if cycle else w.residual
    if peak(left) <= 0.2:
        return True
    if abs(autocorrelation(left, 1)) > w.band(3.2, 0.15) or kurtosis_of(left) > 3 + w.band(12, 0.6):
        return False
    spread, sizes = rms(left), part_means(np.abs(left), 8)
    even = sizes.max() <= (1 + w.band(20, 0.6)) * sizes.min()
    return bool(even and peak(left) <= 4.5 * spread and peak(part_means(left, 16)) <= w.band(14, 0.5) * spread)


def _one_event(w: Window) -> tuple[Event, str, Facts] | None:
    events = find_events(w)
    return _in_words(w, events) if events and len(events.found) == 1 else None


def _in_words(w: Window, events: Events) -> tuple[Event, str, Facts]:
    event, step = events.found[0], size(events.step)
    value = float(w.values[event.first])
    match event.kind:
        case "frozen":
            why = (
                f"From step {event.first} to step {event.last} the value does not move from {w.number(value)}, "
                "though it keeps changing elsewhere."
            )
        case "burst":
            why = (
                f"From about step {event.first} to step {event.last}, neighbouring values differ by "
                f"{size(event.size)} on average. Elsewhere they mostly differ by less than {step}."
            )
        case _:
            why = (
                f"At step {event.first} the value is {w.number(value)}, which is {size(abs(event.size))} "
                f"{'above' if event.size > 0 else 'below'} its nearer neighbour, and it comes straight back. "
                f"Elsewhere, neighbours mostly differ by less than {step}."
            )
    return event, why, {"anomaly": event._asdict(), "usual_step": events.step}


def _made_kind(facts: Facts) -> str:
    if "spikes" in facts:
        return "spike" if facts["spikes"][0]["size"] > 0 else "dip"
    return "burst" if "burst" in facts else "frozen" if "frozen" in facts else "none"


@TOPIC.verdict(
    {
        "yes": ("It has an anomaly", "The series contains an anomaly."),
        "no": ("It has no anomaly", "The series is free of anomalies."),
    },
    subject="anomaly_or_not",
    made=lambda facts: "no" if _made_kind(facts) == "none" else "yes",
    least=96,
)
def has_anomaly(w: Window) -> Finding | None:
    events = find_events(w)
    if events and len(events.found) == 1:
        return Finding("yes", *_in_words(w, events)[1:])
    if not events or events.found or not _is_regular(w):
        return None
    largest = peak(np.diff(w.values))
    why = (
        f"Neighbouring values mostly differ by less than {size(events.step)}, and never by more than {size(largest)}. "
        "No stretch is frozen, noisier than the rest or out of pattern."
    )
    return Finding("no", why, {"usual_step": events.step, "largest_step": largest})


@TOPIC.verdict(
    {
        "spike": ("A single upward spike", "The anomaly is a single upward spike."),
        "dip": ("A single downward spike", "The anomaly is a single downward spike."),
        "burst": ("A burst of noise", "The anomaly is a burst of noise."),
        "frozen": ("A frozen stretch", "The anomaly is a stretch in which the value is frozen."),
    },
    subject="anomaly",
    made=_made_kind,
    least=96,
)
def anomaly_kind(w: Window) -> Finding | None:
    found = _one_event(w)
    return Finding(found[0].kind, *found[1:]) if found else None


@TOPIC.verdict(in_quarters("The anomaly lies in the {} of the series."), subject="anomaly", least=96)
def anomaly_quarter(w: Window) -> Finding | None:
    if not (found := _one_event(w)):
        return None
    event, why, facts = found
    margin = w.n // 50
    index = quarter_of(w.n, max(event.first - margin, 0))
    if index != quarter_of(w.n, min(event.last + margin, w.n - 1)):
        return None
    return Finding(QUARTERS[index], f"{why} {quarter_in_words(w.n, index)}", facts)


@TOPIC.number(
    "The spike is at step {answer}.",
    subject="spike",
    made=lambda facts: facts["spikes"][0]["at"],
    least=48,
    options=True,
)
def spike_position(w: Window) -> Finding | None:
    found = _one_event(w)
    if not found or found[0].kind not in ("spike", "dip"):
        return None
    return amount(found[0].first, max(w.n // 100, 1), *found[1:])


@TOPIC.verdict(
    {
        "1": ("One spike", "The series has exactly one spike."),
        "2": ("Two spikes", "The series has exactly two spikes."),
        "3": ("Three spikes", "The series has exactly three spikes."),
        "4": ("Four spikes", "The series has exactly four spikes."),
    },
    subject="spikes",
    made=lambda facts: str(len(facts["spikes"])),
    least=96,
)
def spike_count(w: Window) -> Finding | None:
    events = find_events(w)
    if not events or not events.found or events.found[0].kind not in ("spike", "dip"):
        return None
    steps = [event.first for event in events.found]
    why = (
        f"The value leaps away and straight back at step{'s' * (len(steps) > 1)} {in_words(steps)}. "
        f"Elsewhere, neighbours mostly differ by less than {size(events.step)}."
    )
    return Finding(str(len(steps)), why, {"spikes_at": steps, "usual_step": events.step})
