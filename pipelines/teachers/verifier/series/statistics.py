"""Whether a number is the statistic that its cue calls it."""

import re

import numpy as np

from tsllm.pipelines.teachers.verifier.measures import quantile, slope_of
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.cues import EVENTS, EXTREMES, Cue
from tsllm.pipelines.teachers.verifier.reading.figures import Figure
from tsllm.pipelines.teachers.verifier.reading.times.moments import Moment
from tsllm.pipelines.teachers.verifier.series.sizes import is_noise
from tsllm.pipelines.teachers.verifier.track import Steps, Track
from tsllm.pipelines.teachers.verifier.words import FALLING
from tsllm.schemas.example import Floats

_SIZES = ("std", "variance", "iqr", "range", "amplitude", "slope")
_QUANTILES = {"q1": 0.25, "median": 0.5, "q3": 0.75}
_DOWN = any_word(rf"{FALLING}|negative|down")
_OF_WHAT_IS_LEFT = any_word(r"noise|scatter|jitter|residuals?|differences|changes|detrend\w*|removing")
_ALL_BUT_A_FEW = any_word(r"remaining (?:values|readings|points|observations)|(?:excluding|ignoring|without) the")
_OF_ALL = pattern(r"\b(?:(?:than|above|below|and|but|^) ?(?:the|its)|overall|global|long-\w+|whole|total) (?:\S+ )?$")
_OF_AN_EVENT = any_word(r"cycles?|each|spikes?|dips?|phase|regime|rise|decline|drop|which|that")


def statistic_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    """None where the words leave open what was measured, so that something else must explain the number."""
    if figure.kind == "percent" and not track.is_in_percent:
        is_a_ratio = cue.name == "std" and not cue.qualified
        return figure.loosely().sizes(100 * np.divide(track.std, track.mean)) if is_a_ratio else None
    if cue.name == "shift" or (cue.name in EVENTS and figure.kind == "spread"):
        return None
    if cue.name == "spike":
        return _spike_holds(cue, figure, track, clause)
    if cue.name in EXTREMES:
        return _extreme_holds(cue, figure, track, clause)
    if cue.name in ("start", "end"):
        return _edge_holds(cue, figure, track, clause)
    return _summary_holds(cue, figure, track, clause)


def _summary_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    """A centre, a spread or a slope, of the whole series or of a time that is named."""
    text, is_a_size = clause.text, cue.name in _SIZES
    if is_a_size and _OF_WHAT_IS_LEFT.search(clause.before + text[: cue.reach]) and is_noise(figure, track):
        return True
    text = re.split(r" against | versus | compared ", text)[0] if cue.start < text.find("#") else text
    own = clause.times_in(text[: cue.start].rpartition(":")[2] + text[cue.start :]) or clause.times_in(text)
    moments = own or [moment for moment in clause.earlier_times if moment.size > 1][: 9 if text == clause.text else 1]
    scopes: list[Steps | None] = [moment.exact for moment in moments]
    is_of_all = cue.qualified or _OF_ALL.search(text[: cue.start]) or all(moment.size < 2 for moment in moments)
    for steps in [*scopes, None] if is_of_all else scopes:
        values, said = track.within(steps), figure if steps is None else figure.loosely()
        if len(values) > 1 and _measures(cue.name, said, values, track, clause):
            return True
    if not cue.qualified and all(m.kind in ("point", "stretch") and m.size > 1 for m in moments):
        return False
    if is_a_size:
        is_bounded = cue.name == "variance" or abs(figure.amount) <= 1.2 * track.range
        return is_bounded and (is_noise(figure, track) or None)
    if eras := [moment for moment in moments if moment.is_vague and len(track.over(moment.exact))]:
        levels = [level for m in eras for level in (track.over(m.exact).mean(), track.edge(m.exact[-1]).mean())]
        return figure.loosely().fits(min(levels), max(levels), track.range)
    if not moments and _ALL_BUT_A_FEW.search(clause.before + text[: cue.end]):
        return figure.loosely().names(track.ordinary.mean(), track.range)
    return None if figure.fits(track.low, track.high, track.range) else False


def _measures(name: str, figure: Figure, values: Floats, track: Track, clause: Clause) -> bool:
    if name == "mean":
        return figure.names(values.mean(), track.range)
    if name == "centre":
        has_plateaus = len(values) == len(track.seen) and track.breaks
        if has_plateaus and figure.loosely().is_among(np.array(track.plateaus), track.range):
            return True
        low, high = sorted([values.mean(), quantile(values)])
        return figure.loosely().fits(low, high, track.range, 0.08)
    if name in _QUANTILES:
        return figure.fits(*_quantiles(values, _QUANTILES[name]), track.range)
    if name == "slope":
        return _is_slope(figure, values, track, clause)
    if name == "amplitude":  # which is half the swing to some, and all of it to others
        swings = track.swings if len(values) == len(track.seen) else [float(np.ptp(values))]
        return any(figure.loosely().sizes(swing * share, 0.15) for swing in swings for share in (0.5, 1))
    truths = _spreads(name, values, track, clause.text)
    if name == "std" and _OF_WHAT_IS_LEFT.search(clause.before + clause.text):
        truths += [float(track.detrended.std()), float(np.diff(track.filled).std())]
    return any(figure.sizes(truth, 0.1) for truth in truths)


def _spreads(name: str, values: Floats, track: Track, words: str) -> list[float]:
    """By each of the usual definitions."""
    if name == "iqr":
        (first, other_first), (third, other_third) = _quantiles(values, 0.25), _quantiles(values, 0.75)
        return [third - other_first, other_third - first, float(np.ptp(np.quantile(values, [0.25, 0.75])))]
    variance = float(values.var())
    variances = [variance, variance * len(values) / (len(values) - 1)]
    if name == "variance":
        return variances
    if name == "std":
        return [one**0.5 for one in variances] + ([float(track.detrended.std())] if "the trend" in words else [])
    others = track.swings if re.search(r"peak|crest|ly ", words) else [variance**0.5] if "spread" in words else []
    return [float(np.ptp(values)), *others]


def _is_slope(figure: Figure, values: Floats, track: Track, clause: Clause) -> bool:
    if abs(figure.value) * len(values) < 0.5 * values.std() and abs(track.drift) < 0.5:
        return True
    nouns = [noun for noun in ("hour", "day", "week", "month", "year", "decade") if noun in clause.text]
    sizes = [1.0, *(clause.evidence.steps_in(noun) or 1.0 for noun in nouns)]
    sign = -1 if figure.value < 0 or _DOWN.search(clause.text) else 1
    slopes = (track.slope, slope_of(values), (values[-1] - values[0]) / (len(values) - 1))
    return any(sign * slope >= 0 and figure.loosely().sizes(slope * size, 0.25) for slope in slopes for size in sizes)


def _quantiles(values: Floats, share: float) -> tuple[float, float]:
    """Textbooks differ, but all give a number between these."""
    ordered, rank = np.sort(values), share * (len(values) - 1)
    return float(ordered[int(rank)]), float(ordered[int(np.ceil(rank))])


def _points_of(cue: Cue, clause: Clause) -> list[Moment]:
    """When its event is said to happen."""
    if before := re.search(r"@\d+ $", clause.text[: cue.start]):  # "the 1968 peak"
        return clause.times_in(before[0])
    return [m for at, m in clause.times if m.kind == "point" and cue.start < at < cue.reach and not m.recurs]


def _is_at(cue: Cue, figure: Figure, track: Track, steps: Steps | None) -> bool:
    return (figure.as_meant() if cue.qualified else figure).is_among(track.within(steps), track.range)


def _spike_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    if points := _points_of(cue, clause):
        steps = np.logical_or.reduce([point.steps for point in points])
    else:
        steps = (track.oddness > 2.5) | track.crests(1) | track.crests(-1)
    if _is_at(cue, figure, track, steps):
        return True
    is_its_height = any(figure.sizes(size) for size in track.told("spikes", "size"))
    return None if is_its_height or figure.value in range(6) else False  # or a count of them


def _extreme_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool:
    sign, points = cue.sign, _points_of(cue, clause)
    own, other = (track.high, track.low) if sign > 0 else (track.low, track.high)
    if not figure.bound and figure.names(other, 0) and track.range > 8 * figure.slack(0) * figure.factors[0]:
        return False
    if figure.names(own, track.range):
        return not points or any(figure.as_meant().is_among(track.within(p.steps), track.range) for p in points)

    # It is not the extreme of the whole series, so it must be that of a part, or one peak among others.
    moments = [moment for _, moment in clause.times] or clause.earlier_times
    if cue.name in ("max", "min") and not cue.qualified and not any(m.kind == "unknown" for m in moments):
        if re.search(r"all-time|overall|global", clause.text):
            return False
        parts = [track.within(steps) for m in moments if m not in points for steps in (m.exact, m.steps)]
        return any(figure.names(sign * (sign * part).max(), track.range) for part in parts if len(part))
    if points:
        return _is_at(cue, figure, track, np.logical_or.reduce([point.steps for point in points]))
    if not cue.qualified and len(clause.times) == 1 and not track.period:
        return _is_at(cue, figure, track, moments[0].steps[: track.length] & track.crests(sign))
    if moments or (cue.qualified and not track.period):
        return _is_at(cue, figure, track, None)
    is_the_only_one = not track.period and clause.names_one_event(cue.start)
    return not is_the_only_one and _is_at(cue, figure, track, track.crests(sign))


def _edge_holds(cue: Cue, figure: Figure, track: Track, clause: Clause) -> bool | None:
    edge, index = track.edge(cue.name == "end"), -1 if cue.name == "end" else 0
    if figure.names(edge[index], track.range):
        return True
    nearest = edge[-3:] if index else edge[:3]
    if figure.is_round and figure.loosely().is_among(np.append(nearest, edge.mean()), track.range):
        return True
    elsewhere = [m for m in clause.earlier_times + [m for _, m in clause.times] if not m.steps[index]]
    return None if elsewhere or _OF_AN_EVENT.search(clause.before + clause.text[: cue.start]) else False
