"""The numbers in an answer, with the precision that their wording claims."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import HEDGE, NUMBER, STEP_OR_TIME
from tsllm.schemas.example import Floats

_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6, "b": 1e9, "bn": 1e9, "billion": 1e9, "trillion": 1e12}
_PREFIXES = {"µ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "": 1.0, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12}
_ABOVE = r"""
    above|over|(?:more|greater|higher) than|exceed(?:s|ed|ing)?|surpass(?:es|ed|ing)?|at least|[>≥]|beyond|
    (?<!the )past|(?:cross|pass)(?:es|ed|ing)|(?:north|upwards?|in excess) of|(?<=all )top|tops|topp(?:ed|ing)
"""
_BOUND = rf"(?<!\w)(?:(?P<above>{_ABOVE})|(?P<below>below|beneath|under|(?:less|lower|fewer) than|at most|[<≤]))\s*"
_AMOUNT = rf"""
    (?<![\w@&#.])(?P<sign>[-+±]?)(?P<digits>{NUMBER})(?:e(?P<power>[-+]?\d{{1,3}}))?
    (?:(?P<scale>k|m|bn?|\s(?:thousand|million|billion|trillion|bn))\b)?
"""
_PERCENT = r"\s?(?P<percent>%|per ?cent\b(?! point))"
_RATIO = r"[- ]?(?P<ratio>times\b|fold\b|[x\u00d7](?!\w)|(?:standard deviations?|sigmas?|sds?|\u03c3)\b)"
_TENS = r"(?<=\d0)(?P<tens>'?s\b)"
_DURATION = rf"""
    [- ]?(?:(?:hourly|daily|weekly|monthly|quarterly|annual|yearly|consecutive|straight|total|full)\s)?
    (?P<noun>{STEP_OR_TIME}|ms|sec|hr|h|s)s?\b
"""
_UNIT = r"\s?(?P<unit>°\s?[CF]?|degrees?\b|units?\b|(?-i:[µumckMGT]?(?:Wh?|V|A|Pa|Hz|g|m|l|L|B)\b))"
_FIGURE = pattern(
    rf"(?:{_BOUND})??(?:(?<!\w)(?P<hedge>{HEDGE}+))?{_AMOUNT}(?:{_PERCENT}|{_RATIO}|{_TENS}|{_DURATION}|{_UNIT}|(?!\w))",
    re.IGNORECASE,
)
_A_RATIO = re.compile(r"(?i)\b(?:ratio\b[^\d,]*(?:is|of|:|=)|factor of) $")

FigureKind = Literal["value", "percent", "duration", "spread", "ratio"]


@dataclass(frozen=True, eq=False)
class Figure:
    value: float
    last_digit: float  # the worth of the last digit that is written
    last_nonzero: float  # and of the last that is not a trailing zero of a whole number
    hedged: bool = False
    bound: int = 0  # 1 for "above", -1 for "below"
    kind: FigureKind = "value"
    noun: str = ""  # of a duration
    factors: tuple[float, ...] = (1.0,)  # "5.2 GW" is 5200 in a series of MW
    unit: str = ""
    is_near: bool = False  # "near 5" is a place, and no distance

    @property
    def is_round(self) -> bool:
        return self.hedged or self.last_nonzero > self.last_digit

    def slack(self, spread: float, share: float = 0.05) -> float:
        """Rounding is always allowed. "About" allows `share` of the value, but no more of the series' `spread`."""
        size = abs(self.value)
        digit = self.last_digit * (1 if size >= 20 * self.last_digit else 0.55)
        rounding = max(digit, min(self.last_nonzero / 2, 0.06 * size))
        if not self.hedged:
            return rounding
        return max(rounding, share * min(max(size, 0.4 * spread if share <= 0.05 else 0), spread or math.inf))

    def fits(self, low: float, high: float, spread: float, share: float = 0.05) -> bool:
        """Whether it could name a number from `low` to `high`."""
        for factor in self.factors:
            value, slack = self.value * factor, self.slack(spread / factor, share) * factor * (1 + 1e-9)
            if (self.bound > 0 or low - slack <= value) and (self.bound < 0 or value <= high + slack):
                return True
        return False

    def names(self, truth: float, spread: float, share: float = 0.05) -> bool:
        return self.fits(truth, truth, spread, share)

    def is_among(self, values: Floats, spread: float) -> bool:
        if self.bound or not len(values):
            return bool(len(values)) and self.fits(values.min(), values.max(), spread)
        return any(self.names(values[np.abs(values - self.value * f).argmin()], spread) for f in self.factors)

    def is_exactly(self, truths: Floats) -> bool:
        """A match to two digits or more is no accident, even where the words seem to say that it is something else."""
        distance = np.abs(np.abs(truths) - abs(self.amount)).min() / self.factors[0]
        return bool(distance <= 0.6 * self.last_digit and abs(self.value) >= 10 * self.last_digit)

    def counts(self, count: float, is_exact: bool) -> bool:
        if self.bound:
            return -0.05 * count <= self.bound * (count - self.value) <= 0.4 * self.value
        if self.hedged:
            return abs(self.value - count) <= max(0.12 * count, min(count / 4, 1))
        return abs(self.value - count) <= (0 if is_exact else max(0.04 * count, min(count / 3, 1)))

    def count_beyond(self, values: Floats) -> int:
        """How many are on the side of it that its `bound` names."""
        return int(np.sum(self.bound * (values - self.amount) > 0))

    def is_within(self, track: Track) -> bool:
        return self.loosely().fits(track.low, track.high, track.range)

    def sizes(self, truth: float, share: float = 0.12) -> bool:
        """For a spread or a change, whose sign the words carry."""
        return replace(self, value=abs(self.value)).names(abs(truth), 0, share)

    def loosely(self) -> Self:
        return self if self.hedged else replace(self, hedged=True)

    def as_meant(self) -> Self:
        """A round number says "about" by itself."""
        return self.loosely() if self.is_round else self

    @property
    def amount(self) -> float:
        """In the series' units."""
        return self.value * (1 if self.kind == "percent" else self.factors[0])


def mark_figures(text: str, evidence: Evidence, figures: list[Figure]) -> str:
    """Replaces each number, with its hedge and unit, by `#` and its index in `figures`."""
    units = [track.unit for track in evidence.tracks if track.unit]

    def mark(found: re.Match[str]) -> str:
        figures.append(_figure(found, units))
        return f"#{len(figures) - 1}"

    marked = _FIGURE.sub(mark, text)
    for found in re.finditer(r"#(\d+) (?:to|or) #(\d+)|between #(\d+) and #(\d+)", marked):
        first, last = (int(index) for index in found.groups() if index)
        # In "10 to 12 years" and "3 to 4 million", the first number shares the second's unit.
        own, shared = figures[first], figures[last]
        if own.kind == "value" and own.factors == (1.0,) and abs(own.value) < 50 * abs(shared.value):
            figures[first] = replace(own, kind=shared.kind, noun=shared.noun, factors=shared.factors)
    return marked


def _figure(found: re.Match[str], units: list[str]) -> Figure:
    digits, power = found["digits"].replace(",", ""), 10.0 ** max(min(int(found["power"] or 0), 200), -200)
    whole, _, decimals = digits.partition(".")
    last_digit = 10.0 ** -min(len(decimals), 100) * power
    zeros = 0 if decimals or not whole.strip("0") else min(len(whole) - len(whole.rstrip("0")), 100)
    noun = (found["noun"] or "").lower()
    kind: FigureKind = (
        "percent" if found["percent"] else "ratio" if found["ratio"] else "duration" if noun else "value"
    )
    if kind == "value" and (found["sign"] == "±" or _A_RATIO.search(found.string[: found.start()][-48:])):
        kind = "spread" if found["sign"] == "±" else "ratio"
    if found["tens"]:  # "in the 50s"
        return Figure(float(digits) + 10.0**zeros / 2, 10.0**zeros, 10.0**zeros)
    bound = 1 if found["above"] else -1 if found["below"] else 0
    value = float(digits) * power * (-1 if found["sign"] == "-" else 1)
    factors = (1.0, 0.01) if found["percent"] else _factors(found["scale"], found["unit"], units)
    if noun and (found["above"] or "").lower() == "over":
        bound = 0  # "over 20 years" is mostly "during"
    hedge = (found["hedge"] or "").lower()
    return Figure(
        value=value,
        last_digit=last_digit,
        last_nonzero=last_digit * 10.0**zeros,
        hedged=bool(hedge or (noun and found["above"])),
        bound=bound,
        kind=kind,
        noun=noun,
        factors=factors,
        unit=found["unit"] or "",
        is_near=hedge.startswith(("near ", "close")),
    )


def _factors(scale: str | None, unit: str | None, units: list[str]) -> tuple[float, ...]:
    if scale:
        own = [size for name, size in _SCALES.items() if len(name) > 2 and any(name in u.lower() for u in units)]
        metres = [1.0] if scale == "m" else []
        return (*(_SCALES[scale.strip().lower()] / size for size in own or [1.0]), *metres)
    if not unit or unit in units:
        return (1.0,)
    for own_unit in units:
        for written, size in _PREFIXES.items():
            base = unit.removeprefix(written)
            if base and own_unit.endswith(base) and own_unit.removesuffix(base) in _PREFIXES:
                return (size / _PREFIXES[own_unit.removesuffix(base)],)
    return (1.0,)
