"""The words that say what a number or a time is: a mean, a maximum, a first value."""

import re
from dataclasses import dataclass

from tsllm.pipelines.teachers.verifier.patterns import after, any_word, not_after, pattern
from tsllm.pipelines.teachers.verifier.reading.clauses import MARK, Clause
from tsllm.pipelines.teachers.verifier.words import FALLING, PARTIAL, RISING

EXTREMES = ("max", "min", "peak", "trough")
EVENTS = (*EXTREMES, "spike", "shift")  # these happen at some time

# "The largest change" and "the mean error" are no level.
_SOMETHING_ELSE = r"""
    change|increase|decrease|rise\b|fall\b|drop\b|decline\b|jump\b|growth|gain\b|swing|step-|difference|gap|rate of|
    distance|spacing|period\b|cycles?\b|amplitude|lag|deviation|absolute|squared|revert|reversion|shift|variab|volatil|
    fluctuation|frequenc|\w*correlat|slope|interval|length|duration|run\b|share|portion|spread|standard|varian|error|
    noise|feature|component|departure|dip\b|move|surprise|event|problem|issue|risk|challenge|source|driver|contribut|
    chunk|ratio|(?:mean|average)\b
"""
_OF_A_LEVEL = rf"(?![- ](?:(?!of )[\w#-]+ ){{0,2}}?(?:{_SOMETHING_ELSE}))"
_A_SIZE = r"swing|change|deviation|spread|cycle|peak|trough|high|low|range|variation|error|gap|step|move|fluctuation"
_OF_A_TIME = r"(?= (?:\w+ )?(?:hour|day|week|month|quarter|year|value|reading|result|sales)\b| (?:\w+ )?[@#]|\W*$|:)"
_AS_A_NOUN = r"(?= (?:of|at|near|in|is|was)\b| #)"
_ONE_NUMBER = r" #\d+\b(?! to)"
_CUES = {
    "std": r"standard deviation|std(?: ?dev)?|stdev|sd|\u03c3",
    "variance": r"variance",
    "iqr": r"interquartile range|iqr",
    "q1": r"(?:lower|first) quartile|25th percentile|q1",
    "q3": r"(?:upper|third) quartile|75th percentile|q3",
    "median": rf"(?:median|middle value|50th percentile){_OF_A_LEVEL}",
    "mean": rf"(?<!moving )(?<!rolling )(?<!above-)(?<!below-)(?:mean|averag(?:e|es|ed|ing)|avg|μ){_OF_A_LEVEL}",
    "centre": rf"""
        (?<=the )level(?= (?:is|was|sits|stays) #)|
        cent(?:ere|re)d|cent(?:er|re)s?|hover\w*|cluster\w*|baseline|(?<=a )level(?= of)|
        (?:typical|ordinary|usual|normal) (?!{_A_SIZE})[\w&]+(?= (?:\w+s|of|is|was)\b|:| #)|
        {after("is ", "was ")}(?:typically|usually|generally|mostly)(?={_ONE_NUMBER})|
        (?:fluctuat|oscillat|var|wander|mov|sit|stay|idl|hold|settl|rest|run|bounc)\w*
            (?=(?: \w+ly| steady| flat)?(?: at)?{_ONE_NUMBER})
    """,
    "range": r"""
        (?:total |overall )?range|spread|gap between (?:them|the #\d+)|
        (?:peak|trough)[- ]to[- ](?:peak|trough|crest)(?: (?!spac|dist|inter|time)\w+|(?! ))|
        (?:gap|difference|distance) between (?:the |its )?(?:\w+ly )?(?:high|max|larg|low|min|small)\w*
            [ ]and (?:the |its )?\w+
    """,
    "amplitude": r"amplitude",
    "slope": r"slope|gradient",
    "max": rf"""
        (?:maximum|max(?:es out)?|highest|largest|greatest|biggest|tallest|(?:record|all-time|overall) (?:high|peak)|
        top(?:s|ped|ping) (?:out|off)|(?:top|record) (?:value|reading|year|day|of(?= #))|
        (?<=its )(?:top|record)|(?<=the )record(?= was set| is set| came)|(?<=a )record(?= #)|record(?= of @)|
        culminat\w+|(?:best|strongest|heaviest|fullest|most (?:active|intense|abundant|strongly)){_OF_A_TIME}|
        busiest|hottest|warmest|wettest|dampest|most humid|apex|zenith|pinnacle|summit|high[- ](?:point|water mark)|
        ceiling){_OF_A_LEVEL}(?: (?:\w+ )?(?:peak|spike)\b)?
    """,
    "min": rf"""
        (?:minimum|min|lowest|smallest|deepest|(?:record|all-time|overall) low|
        (?:worst|weakest|slowest|lightest|leanest|poorest|least \w+){_OF_A_TIME}|quietest|coldest|fewest|
        chilliest|coolest|driest|nadir|low point|floor){_OF_A_LEVEL}(?: (?:trough|dip)\b)?
    """,
    "peak": rf"""
        (?<!off-)(?<!-to-)peak(?:s|ed|ing)?|humps?|crest(?:s|ed|ing)?|highs?{_AS_A_NOUN}|(?<=@\d )high(?=\W*$)|maxima
    """,
    "trough": rf"troughs?|bottom(?:s|ed|ing)?(?: out)?|valleys?|lows?{_AS_A_NOUN}|(?<=@\d )low(?=\W*$)|minima",
    "spike": r"spik(?:e|es|ed|ing)|outliers?|anomal(?:y|ies|ous)",
    "shift": r"""
        change[- ]?points?|(?:level|regime|mean|structural|step) (?:shift|change|break)|break ?point|
        shift in (?:the )?(?:level|mean)|(?<=the )(?:shift|break|transition)|(?<=level )(?:changes|shifts)|
        (?:change|drop|jump) in level|discontinuity
    """,
    "start": r"(?<!the )(?:start|begin|open)(?:s|ed|ing|ning)?(?: (?:out|off|value|level|point))?|began|kicks off",
    "end": r"(?<!the )(?:end(?:s|ed|ing)?|finish(?:es|ed|ing)?|clos(?:es|ed|ing)|conclud(?:es|ing))(?: up| value)?",
}
_ANY_CUE = pattern(r"\b(?! )(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _CUES.items()) + r")(?![\w-])")
_LISTED = pattern(r"(?:,? and | ?/ ?|, )(?:the )?")
# Between a cue and a number, these say that the one is not the other.
_BREAK = any_word(rf"""
    than|from|by|between|above|below|against|versus|vs|compared|minus|plus|times|within|exceeds?|differs?|lag|
    {not_after("comes ", "out ", "amounts ", "equal ")}to(?! be)|for example|such as|{RISING}|{FALLING}
""")
_REFERRED_TO = pattern(r"\b(?:above|below|than|from|around|about|to) (?:the|its) (?:\w+ )?$")
_A_SHARE = pattern(r"\b(?:half|twice|double|third|quarter|times)(?: of)? (?:the|its) $|#\d+(?: of)? (?:the|its) $")
_TIGHT = pattern(r"(?: (?:value|level|&\d+))?(?: of | \(|, |: | = | at | )$")
_EDGE_LINK = pattern(r"(?: (?:the \w+|(?:in|at|on) @\d+|at|with|on|of|is|was|from|a value|a level|&\d+))*:? ")
_NAMED_AFTER = pattern(r"#(\d+)(?=(?: [a-z]+){0,2}(?: on | (?:is|was|marks|being) (?:the|its) (?:\w+ )?| \()$)")
_ONE_OF_MANY = pattern(r"""
    \b(?:local|another|second|third|next|secondary|smaller|lesser|minor|lower|higher|each|every|daily|weekly|monthly|
        annual|yearly|seasonal|cycle|wave|typical\w*|usual\w*|previous|prior|new|other|several|some|one of|among|near|
        close to|relative|solar|cyclical|average|mean|rolling|moving)\b(?:[- ]\w+){0,2}[- ]$|
    (?:its|from|through) @\d+ $
""")
_PLURAL = pattern(r"""
    humps|\w+est (?:\w+ )?(?:are|were)|maxima|minima|highs|lows|troughs|valleys|
    peaks(?! (?:at|in|on|near|out|@|#|&|\w+ly|early|late))
""")
_OF_ALL = any_word(r"all-time|record (?:high|low)|overall|global|absolute")
_ATTACHED = pattern(r"(?: [a-z]+){0,2}? (?:in|during|for|at|on|over|each|every|when|if)\b[^,]*| (?:\w+ )?\w+\W*$")
_ELLIPSIS = pattern(r"""
    (?:and|while|whereas|but)[ ]
    (?:(?:the )?[@&]\d+ (?:at |is |only )?#(\d+)(?: units)?(?:, .*)?|#(\d+)(?: [@&\w]+){0,4})\W*
""")


@dataclass(frozen=True)
class Cue:
    name: str
    start: int
    end: int
    reach: int  # where the next one begins
    figure: int | None  # the number that it describes
    qualified: bool  # as in "a local maximum" or "the weekend mean"

    @property
    def sign(self) -> int:
        """Of an extreme."""
        return -1 if self.name in ("min", "trough") else 1


def cues_of(clause: Clause) -> list[Cue]:
    text, found = clause.text, list(_ANY_CUE.finditer(clause.text))
    if not found:
        return _inherited(clause)
    cues: list[Cue] = []
    listed: list[re.Match[str]] = []  # as in "min and max are 1 and 5"
    for last, following in zip(found, [*found[1:], None], strict=True):
        reach = following.start() if following else len(text)
        listed.append(last)
        if following and _LISTED.fullmatch(text[last.end() : reach]):
            continue
        figures = _figures_of(clause, last, reach)
        for index, cue in enumerate(listed):
            figure = figures[index] if len(figures) >= len(listed) else None
            cues.append(Cue(str(cue.lastgroup), *cue.span(), reach, figure, _is_qualified(clause, cue, reach)))
        listed = []
    return cues


def _figures_of(clause: Clause, cue: re.Match[str], reach: int) -> list[int]:
    marks = [m for m in MARK.finditer(clause.text, cue.end(), reach) if _is_measured(clause, m)]
    if not marks or not _leads_to(clause, cue, marks[0]):
        before = clause.text[: cue.start()]
        marks = [] if _BREAK.search(before) else list(_NAMED_AFTER.finditer(before))
    return [int(mark[1]) for mark in marks]


def _is_measured(clause: Clause, mark: re.Match[str]) -> bool:
    return clause.figure(mark).kind not in ("duration", "ratio") and clause.figure(mark) not in clause.settled


def _leads_to(clause: Clause, cue: re.Match[str], mark: re.Match[str]) -> bool:
    """Whether the words between a cue and a number say that the one is the other."""
    before, gap = clause.text[: cue.start()], clause.text[cue.end() : mark.start()]
    if cue.lastgroup in ("start", "end"):
        return bool(_EDGE_LINK.fullmatch(gap))
    if gap.endswith(" the ") or _A_SHARE.search(before):
        return False
    figure = clause.figure(mark)
    if (cue.lastgroup == "centre" and figure.bound) or (cue.lastgroup == "mean" and figure.kind == "spread"):
        return False
    if _REFERRED_TO.search(before):
        return bool(_TIGHT.match(gap))
    goes_to = (
        gap.endswith(" to ") and "from" not in before + gap and (len(gap.split()) <= 4 or cue.lastgroup == "spike")
    )
    if goes_to and cue.lastgroup in (*EXTREMES, "spike"):
        return True
    return not _BREAK.search(gap) and len(gap.split()) <= 12


def _is_qualified(clause: Clause, cue: re.Match[str], reach: int) -> bool:
    text = clause.text
    if _OF_ALL.search(text[: cue.end()][-32:]):
        return False
    if cue.lastgroup in EXTREMES and (_PLURAL.match(text, cue.start()) or _ONE_OF_MANY.search(text[: cue.start()])):
        return True
    # After the number, only a phrase such as "in winter" can narrow it.
    if mark := MARK.search(text, cue.end(), reach):
        reach = (_ATTACHED.match(text, mark.end()) or mark).end()
    return bool(PARTIAL.search(re.sub(r"est \w+\W*$", "", clause.heading + clause.before + text[:reach])))


def _inherited(clause: Clause) -> list[Cue]:
    """As in "the first half averages 12 and the second half 15"."""
    short, earlier = _ELLIPSIS.fullmatch(clause.text), list(_ANY_CUE.finditer(clause.before))
    if not short or not earlier or earlier[-1].lastgroup not in ("mean", "median", "std", "centre"):
        return []
    is_vague = not re.search(r"[@&]", clause.text)
    return [Cue(str(earlier[-1].lastgroup), 0, 0, len(clause.text), int(short[1] or short[2]), is_vague)]
