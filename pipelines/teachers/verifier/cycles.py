"""Claims that a channel repeats, and how often."""

from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.figures import steps_in
from tsllm.pipelines.teachers.verifier.patterns import any_word, joined, pattern
from tsllm.pipelines.teachers.verifier.reading import Clause

_CYCLE = joined(r"""
    (?:cycl(?:e|es|ic|ical|icity)|season(?:al|ality)|periodic(?:ity|ally)?|rhythm|oscillation|repeating|recurring|
    repetition)
""")
_OFTEN = r"hourly|daily|diurnal|weekly|fortnightly|monthly|quarterly|annual|yearly"
_NOUNS = {"daily": "day", "diurnal": "day", "annual": "year", "annually": "year"}
_NAMED = pattern(rf"""
    \b({_OFTEN})(?= (?:(?:and|or) \w+ )?(?:{_CYCLE}|pattern)\b)|(?:{_CYCLE}|pattern)(?::| is) ({_OFTEN})\b|
    \b(?:repeat|recur)\w* (?:itself )?(?:every |each |once an? )?({_OFTEN}|annually|day|week|month|year)\b
""")
_SPAN = r"#(?P<first>\d+)(?:(?: to | or |-)#(?P<last>\d+))?"
_LENGTH_FIRST = pattern(rf"{_SPAN}[- ](?:\w+ )?(?:{_CYCLE}(?<!cycles)\b|periodicity|(?<=repeating )pattern|wave\b)")
_PERIODS = [
    pattern(rf"""
        \b(?:period(?:icity)?|cycles?(?: length| time| duration)?|season(?:ality|al length)|wavelength)(?: \w+ly)?
        (?: (?:of|is|lasts?|lasting|takes?|equals?|appears to be|seems to be|length|at|with))*:? \(?=? ?{_SPAN}
    """),
    pattern(rf"""
        \b(?:repeat|recur|cycl|peak|oscillat|pattern|spike|trough|crest|season|period|wave|return|rises and falls)\w*\b
        [^#]{{0,48}}\b(?:every|per|intervals of|spaced|separated by) {_SPAN}
    """),
    pattern(rf"\b(?:peaks|troughs|crests|maxima|cycles?)\b[^#]{{0,24}}{_SPAN} (?:apart|long)"),
    _LENGTH_FIRST,
]
_A_DURATION = pattern(r"\b(?:over|during|for|across|spans?|covers?|after|within) (?:an?|the) (?:\w+ )?$")
_ANY_CYCLE = pattern(rf"\b(?:{_CYCLE}|repeats?)\b")
_DENIED_AFTER = pattern(r"(?: \w+)?(?:: (?:none|no|absent)\b| is absent| is not (?:present|evident))")
_DENIED_IN_PART = any_word(r"""
    other|longer|second|additional|further|perfect\w*|strict\w*|exact\w*|beyond|break\w*|disrupt\w*|chang\w+|miss\w+|
    (?:in|from|to|of) the
""")
_INSISTED = pattern(r"\b(?:strong|clear|pronounced|regular|distinct|obvious|highly|marked)(?:ly)?,? (?:\w+ )?$")


def cycle_claims(clause: Clause) -> Iterator[Claim]:
    periods = list(_periods(clause))
    for at, shortest, longest in periods:
        tracks = clause.subjects(at)
        if shortest < 1.9 or longest < shortest or clause.supposes(at):
            continue
        if clause.negates(at):
            yield clause.claim("pattern", any(not shortest <= (track.period or 0) <= longest for track in tracks))
        elif longest <= clause.evidence.length / 2:
            yield clause.claim("pattern", any(track.has_cycle(shortest, longest) for track in tracks))
    if not periods and (holds := _repetition_holds(clause)) is not None:
        yield clause.claim("pattern", holds)


def _periods(clause: Clause) -> Iterator[tuple[int, float, float]]:
    """Where each is said, and the least and the most steps that it could mean."""
    text, evidence = clause.text, clause.evidence
    for wording in _PERIODS if "#" in text else ():
        for found in wording.finditer(text):
            first, last = clause.figures[int(found["first"])], clause.figures[int(found["last"] or found["first"])]
            is_a_length = last.kind == "duration" or (last.kind == "value" and wording is not _LENGTH_FIRST)
            size, slack = steps_in(last.noun, evidence), 0.1 if first.hedged else 0.04
            if size and is_a_length and not _A_DURATION.search(text[: found.start()]):
                yield found.start(), first.value * size * (1 - slack), last.value * size * (1 + slack)
    for found in _NAMED.finditer(text):
        word = found[1] or found[2] or found[3]
        size = steps_in(_NOUNS.get(word, word.removesuffix("ly")), evidence) or 0
        yield found.start(), size * 0.96, size * 1.04


def _repetition_holds(clause: Clause) -> bool | None:
    text, found = clause.text, _ANY_CYCLE.search(clause.text)
    if not found or clause.supposes(found.start()) or clause.times:
        return None
    tracks, freq, before = clause.subjects(found.start()), clause.evidence.record.freq, text[: found.start()]
    if clause.negates(found.start()) or _DENIED_AFTER.match(text, found.end()):
        has_no_seasons = found[0].startswith("season") and freq is not None and freq.unit == "Y"
        if has_no_seasons or _DENIED_IN_PART.search(before):
            return None
        return any(track.period is None for track in tracks)
    if _INSISTED.search(before) or (before.endswith(" is ") and found[0] in ("periodic", "seasonal")):
        return any(track.may_repeat for track in tracks)
    return None
