"""Whether a number is the statistic that its cue calls it."""

from collections.abc import Sequence

import numpy as np

from tsllm.pipelines.teachers.verifier.cues import Cue
from tsllm.pipelines.teachers.verifier.evidence import Steps, Track, slope_of
from tsllm.pipelines.teachers.verifier.figures import Figure, steps_in
from tsllm.pipelines.teachers.verifier.reading import Clause
from tsllm.schemas.example import Floats

_SIZES = ("std", "variance", "iqr", "range", "amplitude", "slope")


def notable_values(track: Track) -> list[float]:
    """What a number may well be where no word says what it is."""
    seen, half = track.seen, len(track.seen) // 2
    levels = [seen.mean(), np.median(seen), seen[:half].mean(), seen[half:].mean(), *np.quantile(seen, [0.25, 0.75])]
    sizes = [seen.std(), seen.std(ddof=1), seen.var(), track.range, track.range / 2, abs(seen[-1] - seen[0])]
    told = [abs(event["size"]) for name in ("spikes", "level_shifts") for event in track.facts.get(name, ())]
    counts = [track.length, track.facts.get("period", 0), track.facts.get("amplitude", 0)]
    return [float(value) for value in (*levels, *sizes, *told, *counts, track.slope)]


def statistic_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    """None where the words leave open what was measured."""
    if figure.kind == "percent" and cue.name in _SIZES and track.unit not in ("%", "percent"):
        return None
    own = [moment for _, moment in clause.times]
    if cue.name in ("max", "min", "peak", "trough", "spike"):
        return _extreme_holds(cue, figure, track, clause)
    if cue.name in ("start", "end"):
        return _edge_holds(cue, figure, track, clause)
    if cue.name == "shift":
        return None
    scopes: list[Steps | None] = [moment.exact for moment in own or clause.earlier_times]
    is_vague = cue.qualified or any(
        m.kind != "stretch" and m.exact.sum() != track.length for m in own or clause.earlier_times
    )
    is_vague |= any(moment.kind == "unknown" for moment in own)
    if not own or is_vague or cue.name == "centre":
        scopes.append(None)
    for steps in scopes:
        values = track.within(steps)
        said = figure if steps is None else figure.loosely()
        if len(values) > 1 and _measures(cue.name, said, values, track, clause):
            return True
    if not is_vague:
        return False
    return None if cue.name in _SIZES or figure.fits(track.low, track.high, track.range) else False


def _measures(name: str, figure: Figure, values: Floats, track: Track, clause: Clause) -> bool:
    if name == "mean":
        return figure.names(values.mean(), track.range)
    if name == "centre":
        return figure.loosely().fits(*np.quantile(values, [0.2, 0.8]), track.range)
    if name in ("median", "q1", "q3"):
        return figure.fits(*_quantile(values, {"q1": 0.25, "median": 0.5, "q3": 0.75}[name]), track.range)
    if name == "slope":
        nouns = [noun for noun in ("hour", "day", "week", "month", "year", "decade") if noun in clause.text]
        sizes = [1.0, *(steps_in(noun, clause.evidence) or 1.0 for noun in nouns)]
        slopes = (track.slope, slope_of(values), (values[-1] - values[0]) / (len(values) - 1))
        is_signed = figure.value < 0 or not any(word in clause.sentence for word in ("down", "neg", "dec", "fall"))
        if abs(figure.value) * len(values) < 0.5 * values.std() and abs(track.drift) < 0.5:
            return True
        fitting = [slope for slope in slopes for size in sizes if figure.loosely().sizes(slope * size, 0.25)]
        return any(not is_signed or slope * figure.value >= 0 for slope in fitting)
    if name == "amplitude":
        swings = (
            np.ptp(values),
            np.ptp(track.detrended),
            2.83 * track.detrended.std(),
            2 * track.facts.get("amplitude", 0),
        )
        return any(figure.loosely().sizes(swing * share, 0.25) for swing in swings for share in (0.5, 1))
    truths: Sequence[float] = {
        "std": (values.std(), values.std(ddof=1), *([track.detrended.std()] if "trend" in clause.sentence else [])),
        "variance": (values.var(), values.var(ddof=1)),
        "iqr": np.subtract(_quantile(values, 0.75), _quantile(values, 0.25)[::-1]).tolist()
        + [np.ptp(np.quantile(values, [0.25, 0.75]))],
        "range": (np.ptp(values), *([values.std()] if "spread" in clause.text else [])),
    }[name]
    if "noise" in clause.sentence or "residual" in clause.sentence:
        return figure.value <= 1.2 * max(truths)
    return any(figure.sizes(truth, 0.1) for truth in truths)


def _quantile(values: Floats, share: float) -> tuple[float, float]:
    """Textbooks differ, but all give a number between these."""
    ordered, rank = np.sort(values), share * (len(values) - 1)
    return float(ordered[int(rank)]), float(ordered[int(np.ceil(rank))])


def _extreme_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    sign = -1 if cue.name in ("min", "trough") else 1
    if figure.kind != "value" and figure.kind != "percent":
        return None
    moments = [moment for _, moment in clause.times] or clause.earlier_times
    points = [m for at, m in clause.times if m.kind == "point" and (cue.start < at < cue.reach or at < cue.start == 0)]
    if figure.names(track.high if sign > 0 else track.low, track.range) and cue.name != "spike":
        return True  # `positions` judges the time
    if cue.name in ("max", "min") and not cue.qualified and not any(m.kind == "unknown" for m in moments):
        scopes = [m for m in moments if not any(m is point for point in points)]
        parts = [track.within(steps) for moment in scopes for steps in (moment.exact, moment.steps)]
        return any(figure.names(sign * (sign * part).max(), track.range) for part in parts if len(part))
    steps = np.logical_or.reduce([point.steps for point in points]) if points else None
    if steps is None and not cue.qualified and not moments:
        odd = (track.oddness > 2.5) | track.crests(1) | track.crests(-1) if cue.name == "spike" else track.crests(sign)
        steps = odd
    soft = figure.loosely() if figure.is_round and cue.qualified else figure
    if any(soft.names(value, track.range) for value in track.within(steps).tolist()):
        return True
    if cue.name == "spike":  # it may be the spike's height, or a count
        sizes = [abs(spike["size"]) for spike in track.facts.get("spikes", ())]
        return None if any(figure.sizes(size) for size in sizes) or figure.value in range(6) else False
    return False


def _edge_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    edge, is_end = track.edge(cue.name == "end"), cue.name == "end"
    if figure.names(edge[-1 if is_end else 0], track.range):
        return True
    if figure.is_round and figure.loosely().fits(*np.quantile(edge, [0.25, 0.75]), track.range):
        return True
    subject = clause.before + clause.text[: cue.start]
    is_of_a_part = any(
        word in subject for word in ("cycle", "each", "spike", "dip", "phase", "regime", "which", "that ")
    )
    stretches = [m for m in clause.earlier_times + [m for _, m in clause.times] if not m.steps[-1 if is_end else 0]]
    return None if is_of_a_part or stretches else False
