"""Claims that a series has gaps, outliers, level shifts or a cycle, that it has none, and how many it has."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import NEVER, any_word, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import Clause
from tsllm.pipelines.teachers.verifier.reading.figures import Figure
from tsllm.pipelines.teachers.verifier.track import Track
from tsllm.pipelines.teachers.verifier.words import CYCLIC, PARTIAL

Range = tuple[float, float]

_MOST_SHIFTS = 9  # that a reader might count where none is clear


class Feature(NamedTuple):
    how_many: Callable[[Track], Range]  # the fewest and the most that a reasonable reader might see
    named: str  # words that assert it, unless they are negated
    denied: str = NEVER  # words that say that there is none
    hinted: str = NEVER  # words too vague to assert it, but not to deny or to count it


def _gaps(track: Track) -> Range:
    """Runs of missing values, and missing values."""
    return int(np.sum(np.diff(track.present, prepend=True) & ~track.present)), track.length - len(track.seen)


def _outliers(track: Track) -> Range:
    if track.has_outlier:
        return 1, max(int(np.sum(track.oddness >= max(0.3 * track.oddness.max(), 4))), len(track.told("spikes", "at")))
    is_far = np.abs(track.filled - track.mean) > 2 * track.std
    return 0, int(np.sum(is_far | (track.oddness > 4) & (track.noise > 0.15 * track.std))) + len(track.breaks)


def _shifts(track: Track) -> Range:
    if track.told("level_shifts", "at"):
        return len(track.breaks), len(track.breaks)
    may_shift = np.abs(track.shifts).max() > 0.6 * track.std or "turn" in track.facts or track.has_outlier
    return len(track.breaks), _MOST_SHIFTS if may_shift else 0


def _cycles(track: Track) -> Range:
    if track.period:
        return max(0.9 * track.length / track.period - 1, 1), 1.05 * track.length / track.period + 1
    is_wavy = track.crests(1).sum() > 1 and track.noise < 0.2 * track.detrended.std()
    return 0, track.length if track.may_repeat or is_wavy else 0


_VALUE = r"(?:data|values?|readings?|entr(?:y|ies)|records?|observations?|measurements?)"
_ABRUPT = r"(?:abrupt|sudden|sharp|step|level|regime|structural)"
_FEATURES = {
    "gap": Feature(
        _gaps,
        named=rf"""
            missing|gaps?(?! (?:between|is|from the|widen|narrow))|nans?|blanks?|holes?|dropouts?|unrecorded|
            (?:no|lacks?|without an?) (?:recorded )?{_VALUE}(?= at all| for| on|\W*$)|(?:not|never) recorded|
            (?:is|are) (?:absent|empty)(?= from| on| at)|lacks(?= #)|incomplete(?= {_VALUE})
        """,
        denied=rf"""
            (?:is|are|looks) (?:\w+ly )?(?:complete|gapless|unbroken)|complete {_VALUE}|
            (?:all|every) [^,]*(?:are|is) (?:present|recorded|available)|every (?:\w+ )+?has an? (?:\w+ )?{_VALUE}
        """,
    ),
    "outlier": Feature(
        _outliers,
        named=r"outliers?|anomal(?:y|ies)|spikes?",
        hinted=r"""
            anomalous|unusual|out of (?:the ordinary|line|place)|suspicious|st(?:and|ick)s? out|abnormal\w*|odd|
            surpris\w+|glitch\w*|freak|aberra\w+|extreme (?:values?|events?)|irregularities
        """,
    ),
    "shift": Feature(
        _shifts,
        named=rf"""
            {_ABRUPT}[- ](?:shift|change|break)s?|change[- ]?points?|(?:shift|change)s? in (?:the )?level|
            discontinuit\w+|new,? (?:\w+ )?(?:level|plateau|baseline)|
            (?:abruptly|suddenly|permanently) (?:shift|step)s|
            (?:sudden|abrupt) (?:drop|fall|jump|rise|increase|decrease)
        """,
        denied=r"(?:returns?|reverts?|back) to (?:its|the) (?:original|previous|old|earlier|former|initial) \w+",
        hinted=r"jumps?|shifts?|breaks",
    ),
    "cycle": Feature(
        _cycles,
        named=rf"{CYCLIC}|rhythm\w*|repeat(?:s|ing)?|recur(?:s|ring)?|repetitions?|repetitive|sinusoid\w*|sine wave",
        denied=r"""
            aperiodic|(?:pure|white|just|only) (?:random )?noise(?=\W*$)|
            (?:is|are|looks?|purely|completely|entirely) random(?=\W*$)|no (?:\w+ )?pattern
        """,
        hinted=r"oscillations?|waves?|peaks|crests|troughs|swings",
    ),
}
# Its groups have names such as `gap_denied`.
MENTION = any_word(
    "|".join(
        f"(?P<{name}_{part}>{getattr(feature, part)})"
        for name, feature in _FEATURES.items()
        for part in ("denied", "named", "hinted")
    )
)
_NONE = pattern(r"(?: \w+){0,2}(?:: (?:none|no|absent)\b| (?:is|are) (?:absent|not (?:present|evident)))")
_ONLY_SOME = any_word(r"""
    other|long(?:er)?|second|further|additional|more|else\w*|perfect\w*|strict\w*|exact\w*|beyond|by|affect\w*|rather|
    disrupt\w*|(?:in|from|to|of|about|with) (?:the|its)(?! data| series| record)|apart|aside|except|otherwise|besides|
    one|single|just|necessarily|true|fixed|not an?|than
""")
_INSISTED = pattern(r"""
    \b(?:strong|clear|pronounced|regular|distinct|obvious|highly|marked|is|are|has|have|contains?|shows?|exhibits?|
    several|some|few|many|an?)(?:ly)?,? (?:\w+,? )?$
""")
_SOME_OF_THEM = pattern(r"(?:the|only|these) #|(?:est|major|large|big|main|such|strong) \w+s\b|s (?:per|a|each) ")
_COUNT_BEFORE = pattern(r"""
    (?<!first )(?<!last )(#\d+)(?: of (?:the |its |all )?(?:#\d+|\w+))?
    (?: (?!or |and |to |of |in |at )[a-z]+){0,3} $
""")
_COUNT_AFTER = pattern(r"(?: \w+)?: (#\d+)|(?<=lacks) (#\d+)")


def feature_claims(clause: Clause) -> Iterator[Claim]:
    for found in MENTION.finditer(clause.text):
        name, part = str(found.lastgroup).split("_")
        before, rest = clause.text[: found.start()], clause.text[found.end() :]
        size = re.match(r" of .?#(\d+)", rest)
        is_a_difference = name == "gap" and size and clause.figure(size).kind != "duration"
        if is_a_difference or clause.supposes(found.start()) or re.search(r"\btoo (?:short|little|few)", before):
            continue
        ranges = map(_FEATURES[name].how_many, clause.subjects(found.start()))
        if (clause.negates(found.start()) or bool(_NONE.match(rest))) != (part == "denied"):
            if _denies_all(clause, found):
                yield clause.claim("pattern", any(fewest == 0 for fewest, _ in ranges))
        elif figure := _count(clause, found):
            clause.settled.add(figure)
            if (holds := _count_holds(clause, figure, found, list(ranges))) is not None:
                yield clause.claim("number", holds)
        elif part == "named" and (name == "gap" or _INSISTED.search(before) or (name, found[0][-1]) == ("shift", "s")):
            yield clause.claim("pattern", any(most > 0 for _, most in ranges))


def _denies_all(clause: Clause, found: re.Match[str]) -> bool:
    is_partial = clause.is_partial or ("@" in clause.text.partition("(")[0] and found.lastgroup != "shift_denied")
    has_no_seasons = found[0].startswith("season") and str(clause.evidence.record.freq).endswith("Y")
    is_some = _ONLY_SOME.search(clause.text[: found.start()]) or re.search(r"\b(?:else|other)", clause.text)
    return not (is_partial or has_no_seasons or is_some or found.lastgroup == "cycle_hinted")


def _count(clause: Clause, found: re.Match[str]) -> Figure | None:
    counted = _COUNT_BEFORE.search(clause.text[: found.start()]) or _COUNT_AFTER.match(clause.text, found.end())
    if not counted or (figure := clause.figures_in(counted[0])[0]) in clause.settled:
        return None
    if str(found.lastgroup).startswith("gap"):
        return figure if figure.kind in ("value", "duration", "percent") else None
    is_near = counted[0].count(" ") <= 3 and not re.search(r"\b(?:is|was|are|the|an?)\b", counted[0])
    is_whole = figure.kind == "value" and (figure.hedged or figure.value % 0.5 == 0)
    return figure if is_near and is_whole and (re.search(r"s\b", found[0]) or figure.value == 1) else None


def _count_holds(clause: Clause, figure: Figure, found: re.Match[str], ranges: list[Range]) -> bool | None:
    is_of_some = clause.times or PARTIAL.search(clause.text[: found.start()])
    if not str(found.lastgroup).startswith("gap"):
        is_vague = str(found.lastgroup).endswith("hinted") and not any(fewest for fewest, _ in ranges)
        is_of_some = is_of_some or _SOME_OF_THEM.search(clause.text[: found.end() + 6])
        return None if is_of_some or is_vague else any(figure.fits(fewest, most, 0) for fewest, most in ranges)
    if figure.kind == "percent":
        return any(figure.loosely().sizes(100 * most / clause.evidence.length, 0.2) for _, most in ranges)
    if is_of_some or re.search(r"consecutive|in a row|\d-|straight", clause.words.partition(":")[0]):
        return any(figure.value <= most for _, most in ranges)
    totals = [values for _, values in ranges]
    if found[0].startswith("gap"):
        totals += [runs for runs, _ in ranges]
    return any(figure.counts(count, True) for count in [*totals, sum(most for _, most in ranges)])
