"""Claims that a channel repeats, and how often."""

import re
from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.words import CYCLIC

_CYCLE = rf"(?:{CYCLIC}|rhythm|oscillation|repeating|recurring|repetition)"
_OFTEN = r"hourly|daily|diurnal|weekly|fortnightly|monthly|quarterly|annual|yearly"
_NOUNS = {"daily": "day", "diurnal": "day", "annual": "year", "annually": "year"}
_NAMED = pattern(rf"""
    \b({_OFTEN})(?= (?:(?:and|or) \w+ )?(?:{_CYCLE}|pattern)\b)|(?:{_CYCLE}|pattern)(?::| is) ({_OFTEN})\b|
    \b(?:repeat|recur)\w* (?:itself )?(?:every |each |once an? )?({_OFTEN}|annually|day|week|month|year)\b
""")
_SPAN = r"#(?P<first>\d+)(?:(?: to | or |-)#(?P<last>\d+))?"
_LENGTH_FIRST = pattern(rf"{_SPAN}[- ](?:\w+ )?(?:{_CYCLE}(?<!cycles)\b|(?<=repeating )pattern|wave\b)")
_PERIODS = [
    pattern(rf"""
        \b(?:period(?:icity)?|cycles?(?: length| time| duration)?|season(?:ality|al length)|wavelength)(?: \w+ly)?
        (?: (?:of|is|lasts?|lasting|takes?|equals?|appears to be|seems to be|length|at|with))*:? \(?=? ?{_SPAN}
    """),
    pattern(rf"""
        (?<!#\d )(?<!#\d\d )
        \b(?:every|once|(?:cycle|peak) per|intervals of|spaced|spacing[^#]*?|(?:rhythm|repeats?)(?: of)?) \(?{_SPAN}
    """),
    pattern(rf"\b(?:peaks|troughs|crests|maxima|cycles?)\b[^#]{{0,24}}{_SPAN} (?:apart|long)"),
    _LENGTH_FIRST,
]
_FREQUENCY = pattern(r"#(\d+) (?:(?:\w+ )?(?:cycles|peaks) (?:per|a|each|every|/) ?(\w+)|hz)")
_A_GUESS = pattern(
    r"part of|probabl|likely|perhaps|possibl|suggest|reflect|consistent|longer|also|any|and|typical|not\b|n't"
)
_A_DURATION = pattern(r"\b(?:over|during|for|across|spans?|covers?|after|within) (?:an?|the) (?:\w+ )?$")


def cycle_claims(clause: Clause) -> Iterator[Claim]:
    """Any other length of time is left to `duration_holds`."""
    for at, shortest, longest in _periods(clause):
        tracks = clause.subjects(at)
        if not 0 < shortest <= longest or clause.supposes(at):
            continue
        if clause.negates(at):
            yield clause.claim("pattern", any(not shortest <= (track.period or 0) <= longest for track in tracks))
        elif shortest < 1.9 or longest > clause.evidence.length / 2:
            # These values cannot show it, so it may only be guessed at.
            is_claimed = shortest > 2 and all(t.period for t in tracks) and not _A_GUESS.search(clause.sentence)
            if is_claimed or re.search(r"\brepeat|\bcycle is", clause.text):
                yield clause.claim("pattern", False)
        else:
            yield clause.claim("pattern", any(track.has_cycle(shortest, longest) for track in tracks))


def _periods(clause: Clause) -> Iterator[tuple[int, float, float]]:
    """Where each is said, and the least and the most steps that it could mean."""
    if "#" in clause.text:
        yield from _periods_in_numbers(clause)
    for found in _NAMED.finditer(clause.text):
        word = found[1] or found[2] or found[3]
        size = clause.evidence.steps_in(_NOUNS.get(word, word.removesuffix("ly"))) or 0
        yield found.start(), size * 0.96, size * 1.04


def _periods_in_numbers(clause: Clause) -> Iterator[tuple[int, float, float]]:
    text, evidence = clause.text, clause.evidence
    for wording in _PERIODS:
        for found in wording.finditer(text):
            first, last = clause.figures[int(found["first"])], clause.figures[int(found["last"] or found["first"])]
            is_bare = last.kind == "value" and not last.unit and last.value <= evidence.length
            is_a_length = last.kind == "duration" or (is_bare and wording is not _LENGTH_FIRST)
            size, slack = evidence.steps_in(last.noun), 0.1 if first.hedged else 0.04
            if size and is_a_length and not _A_DURATION.search(text[: found.start()]):
                clause.settled.update((first, last))
                yield found.start(), first.value * size * (1 - slack), last.value * size * (1 + slack)
    for found in _FREQUENCY.finditer(text):
        figure, size = clause.figure(found), evidence.steps_in(found[2] or "second")
        if size and (per_step := figure.value / size) > 0:
            clause.settled.add(figure)
            yield found.start(), 0.9 / per_step, 1.1 / per_step
