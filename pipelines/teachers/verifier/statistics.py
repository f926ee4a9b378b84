"""Whether a number is the statistic that its cue calls it."""

import numpy as np

from tsllm.pipelines.teachers.verifier.cues import EXTREMES, Cue
from tsllm.pipelines.teachers.verifier.evidence import Steps, Track, slope_of
from tsllm.pipelines.teachers.verifier.figures import Figure, steps_in
from tsllm.pipelines.teachers.verifier.patterns import FALLING, any_word
from tsllm.pipelines.teachers.verifier.reading import Clause
from tsllm.schemas.example import Floats

_SIZES = ("std", "variance", "iqr", "range", "amplitude", "slope")
_QUANTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
_DOWN = any_word(rf"{FALLING}|negative|down")
_OF_WHAT_IS_LEFT = any_word(r"noise|scatter|jitter|residuals?|differences|changes|detrend\w*|removing")
_ALL_BUT_A_FEW = any_word(r"remaining (?:values|readings|points|observations)|(?:excluding|ignoring|without) the")
_OF_AN_EVENT = any_word(r"cycles?|each|spikes?|dips?|phase|regime|rise|decline|drop|which|that")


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
    if cue.name == "shift" or (figure.kind == "percent" and cue.name in _SIZES and not track.is_in_percent):
        return None
    if cue.name in (*EXTREMES, "spike"):
        return _extreme_holds(cue, figure, track, clause) if figure.kind != "spread" else None
    if cue.name in ("start", "end"):
        return _edge_holds(cue, figure, track, clause)
    own = [moment for _, moment in clause.times]
    moments = own or [moment for moment in clause.earlier_times if moment.exact.sum() > 1]
    is_vague = cue.qualified or any(m.kind not in ("point", "stretch") or m.exact.sum() < 2 for m in moments)
    scopes: list[Steps | None] = [moment.exact for moment in moments]
    for steps in [*scopes, None] if is_vague or not own else scopes:
        values = track.within(steps)
        if len(values) > 1 and _measures(
            cue.name, figure if steps is None else figure.loosely(), values, track, clause
        ):
            return True
    if not is_vague:
        return False
    if (
        cue.name in ("mean", "median")
        and not moments
        and _ALL_BUT_A_FEW.search(clause.before + clause.text[: cue.end])
    ):
        low, high = np.quantile(track.seen, [0.35, 0.65])
        return figure.fits(low, high, track.range) or figure.loosely().names(track.seen.mean(), track.range)
    if cue.name in _SIZES:
        return (
            None if cue.name == "variance" or abs(figure.value * min(figure.factors)) <= 1.2 * track.range else False
        )
    return None if figure.fits(track.low, track.high, track.range) else False


def _measures(name: str, figure: Figure, values: Floats, track: Track, clause: Clause) -> bool:
    if name == "mean":
        return figure.names(values.mean(), track.range)
    if name == "centre":
        return figure.loosely().fits(_quantile(values, 0.25)[0], _quantile(values, 0.75)[1], track.range)
    if name in _QUANTILES:
        return figure.fits(*_quantile(values, _QUANTILES[name]), track.range)
    if name == "slope":
        return _is_slope(figure, values, track, clause)
    if name == "amplitude":  # which is half the swing to some, and all of it to others
        swings = track.swings if len(values) == len(track.seen) else [float(np.ptp(values))]
        return any(figure.loosely().sizes(swing * share, 0.15) for swing in swings for share in (0.5, 1))
    truths = _spreads(name, values, track, clause.text)
    if _OF_WHAT_IS_LEFT.search(clause.before + clause.text):
        return figure.value <= 2 * max(truths)
    return any(figure.sizes(truth, 0.1) for truth in truths)


def _spreads(name: str, values: Floats, track: Track, words: str) -> list[float]:
    """By each of the usual definitions."""
    if name == "iqr":
        (first, other_first), (third, other_third) = _quantile(values, 0.25), _quantile(values, 0.75)
        return [third - other_first, other_third - first, float(np.ptp(np.quantile(values, [0.25, 0.75])))]
    variance = float(values.var())
    variances = [variance, variance * len(values) / (len(values) - 1)]
    if name == "variance":
        return variances
    if name == "std":
        return [one**0.5 for one in variances] + ([float(track.detrended.std())] if "the trend" in words else [])
    others = track.swings if "peak" in words else [variance**0.5] if "spread" in words else []
    return [float(np.ptp(values)), *others]


def _is_slope(figure: Figure, values: Floats, track: Track, clause: Clause) -> bool:
    if abs(figure.value) * len(values) < 0.5 * values.std() and abs(track.drift) < 0.5:
        return True
    nouns = [noun for noun in ("hour", "day", "week", "month", "year", "decade") if noun in clause.text]
    sizes = [1.0, *(steps_in(noun, clause.evidence) or 1.0 for noun in nouns)]
    sign = -1 if figure.value < 0 or _DOWN.search(clause.text) else 1
    slopes = (track.slope, slope_of(values), (values[-1] - values[0]) / (len(values) - 1))
    return any(sign * slope >= 0 and figure.loosely().sizes(slope * size, 0.25) for slope in slopes for size in sizes)


def _quantile(values: Floats, share: float) -> tuple[float, float]:
    """Textbooks differ, but all give a number between these."""
    ordered, rank = np.sort(values), share * (len(values) - 1)
    return float(ordered[int(rank)]), float(ordered[int(np.ceil(rank))])


def _extreme_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    sign = -1 if cue.name in ("min", "trough") else 1
    points = [m for at, m in clause.times if m.kind == "point" and cue.start < at < cue.reach and not m.recurs]
    if figure.names(track.high if sign > 0 else track.low, track.range) and cue.name != "spike":
        said = figure.loosely() if figure.is_round else figure
        return not points or any(said.is_among(track.within(point.steps), track.range) for point in points)
    moments = [moment for _, moment in clause.times] or clause.earlier_times
    if cue.name in ("max", "min") and not cue.qualified and not any(m.kind == "unknown" for m in moments):
        scopes = [moment for moment in moments if moment not in points]
        parts = [track.within(steps) for moment in scopes for steps in (moment.exact, moment.steps)]
        return any(figure.names(sign * (sign * part).max(), track.range) for part in parts if len(part))
    steps = np.logical_or.reduce([point.steps for point in points]) if points else None
    if steps is None and cue.name != "spike" and not cue.qualified and len(clause.times) == 1 and not track.period:
        steps = moments[0].steps[: track.length] & track.crests(sign)
    elif steps is None and cue.name == "spike":
        steps = (track.oddness > 2.5) | track.crests(1) | track.crests(-1)
    elif steps is None and not cue.qualified and not moments:
        if not track.period and clause.names_one_event(cue.start):
            return False
        steps = track.crests(sign)
    soft = figure.loosely() if figure.is_round and cue.qualified else figure
    if soft.is_among(track.within(steps), track.range):
        return True
    if cue.name == "spike":  # it may be the spike's height, or a count
        sizes = [abs(spike["size"]) for spike in track.facts.get("spikes", ())]
        return None if any(figure.sizes(size) for size in sizes) or figure.value in range(6) else False
    return False


def _edge_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    edge, index = track.edge(cue.name == "end"), -1 if cue.name == "end" else 0
    if figure.names(edge[index], track.range):
        return True
    nearest = edge[-3:] if index else edge[:3]
    if figure.is_round and figure.loosely().is_among(np.append(nearest, edge.mean()), track.range):
        return True
    elsewhere = [m for m in clause.earlier_times + [m for _, m in clause.times] if not m.steps[index]]
    return None if elsewhere or _OF_AN_EVENT.search(clause.before + clause.text[: cue.start]) else False
