"""The words that say what a number or a time is: a mean, a maximum, a first value."""

import re
from dataclasses import dataclass

from tsllm.pipelines.teachers.verifier.reading import Clause

RISING = (
    r"ris(?:e|es|en|ing)|rose|increas\w+|grow(?:s|n|ing|th)?|grew|climb\w*|gain(?:s|ed|ing)?|upwards?|uptrend\w*|"
    r"ascend\w*|surg(?:e|es|ed|ing)|soar\w*|jump\w*|expand\w*|doubl(?:es|ed|ing)|tripl(?:es|ed|ing)|escalat\w+|"
    r"(?:go(?:es|ing)?|went|mov\w+|trend\w*|drift\w*|head\w*|step\w*|shift\w*|slop\w+|edg\w+|creep\w*|ramp\w*|"
    r"end\w*|finish\w*) (?:up|higher)(?! at)|positive(?= (?:\w+ )?(?:trend|slope|drift))"
)
FALLING = (
    r"fall(?:s|en|ing)?(?! (?:at|on|in|into|within|between|outside|inside|near|around|under|short|#))|fell|"
    r"decreas\w+|declin\w+|drop(?:s|ped|ping)?|downwards?|downtrend\w*|descend\w*|shrink\w*|shr[au]nk|slid(?:e|es|ing)?|"
    r"slip(?:s|ped|ping)?|sink\w*|sank|plung\w+|plummet\w*|diminish\w*|dwindl\w+|erod\w+|decay\w*|halv(?:ed|ing)|"
    r"los(?:es|t|ing)|reduction|(?:go(?:es|ing)?|went|mov\w+|trend\w*|drift\w*|head\w*|step\w*|shift\w*|slop\w+|"
    r"edg\w+|creep\w*|ramp\w*|end\w*|finish\w*) (?:down|lower)|negative(?= (?:\w+ )?(?:trend|slope|drift))"
)
# The words speak of some part of the series, and do not say which steps.
LOCAL = re.compile(
    r"\b(?:then|before|after|afterwards?|thereafter|until|initial(?:ly)?|at first|later|earl(?:y|ier)|late|recent(?:ly)?|"
    r"subsequent(?:ly)?|followed|again|brief(?:ly)?|temporar\w+|sudden(?:ly)?|abrupt(?:ly)?|occasional(?:ly)?|"
    r"sometimes|at times|locally|local|each|within|during|phases?|regimes?|plateaus?|segments?|stretch(?:es)?|"
    r"portion|sections?|parts?|episodes?|mornings?|afternoons?|evenings?|midday|noon|midnight|(?:over)?nights?|"
    r"night-?time|daytime|weekends?|weekdays?|(?:mon|tues|wednes|thurs|fri|satur|sun)days?|winters?|summers?|spring|"
    r"autumn|holidays?|apart from|aside from|except|excluding|ignoring|other than|otherwise|besides|without the|"
    r"outside|remaining|rest of|surrounding|neighbou?r\w*|there(?! (?:is|are|was|were|'s))|this (?:period|point|time)|"
    r"that (?:period|point|time|day|year)|(?:first|second|third|last|final) (?:cycle|one|peak))\b"
)

_NOT_A_LEVEL = (
    r"(?![- ](?:\w+ ){0,2}?(?:change|increase|decrease|rise|fall|drop|decline|jump|growth|gain|swing|step-|difference|"
    r"gap|rate of|distance|spacing|period|cycle|amplitude|lag|deviation|absolute|squared|revert|reversion|shift|"
    r"variab|volatil|fluctuat|frequenc|\w*correlat|slope|interval|length|duration|run|share|portion|spread|stand|"
    r"varian|movement|move|error|noise|feature|component))"
)
_CUES = {
    "std": r"standard deviation|std(?: ?dev)?|stdev|sd|σ",
    "variance": r"variance",
    "iqr": r"interquartile range|iqr",
    "q1": r"(?:lower|first) quartile|25th percentile",
    "q3": r"(?:upper|third) quartile|75th percentile",
    "median": rf"median{_NOT_A_LEVEL}",
    "mean": rf"(?<!moving )(?<!rolling )(?<!above-)(?<!below-)(?:mean|averag(?:e|es|ed|ing)|avg|μ){_NOT_A_LEVEL}",
    "centre": r"cent(?:ere|re)d|cent(?:er|re)s|hover\w*|(?:fluctuat|oscillat)\w+(?= (?:around|about|#))",
    "range": r"(?:total |overall )?range|spread|peak[- ]to[- ](?:peak|trough)(?: \w+)?",
    "amplitude": r"amplitude",
    "slope": r"slope|gradient",
    "max": rf"(?:maximum|max|highest|largest|greatest|biggest|tallest|(?:record|all-time) high|top(?:s|ped|ping) out|"
    rf"best|busiest|hottest|warmest|apex|zenith|high point|ceiling){_NOT_A_LEVEL}(?: (?:peak|spike)\b)?",
    "min": rf"(?:minimum|min|lowest|smallest|deepest|(?:record|all-time) low|worst|quietest|coldest|nadir|low point)"
    rf"{_NOT_A_LEVEL}(?: (?:trough|dip)\b)?",
    "peak": r"(?<!off-)peak(?:s|ed|ing)?|crest(?:s|ed|ing)?|highs?(?= (?:of|at|near|in|is|was)\b)|as high as|maxima",
    "trough": r"troughs?|bottom(?:s|ed|ing)(?: out)?|valleys?|lows?(?= (?:of|at|near|in|is|was)\b)|as low as|minima",
    "spike": r"spik(?:e|es|ed|ing)|outliers?|anomal(?:y|ies|ous)",
    "shift": r"change[- ]?points?|(?:level|regime|mean|structural|step) (?:shift|change|break)|break ?point|"
    r"shift in (?:the )?(?:level|mean)",
    "start": r"(?<!the )(?:start|begin|open)(?:s|ed|ing|ning)?(?: (?:out|off))?(?: value| level| point)?|began",
    "end": r"(?<!the )(?:end(?:s|ed|ing)?|finish(?:es|ed|ing)?|clos(?:es|ed|ing)|conclud(?:es|ing))(?: up| value)?",
}
_ANY_CUE = re.compile("|".join(rf"\b(?P<{name}>{pattern})(?![\w-])" for name, pattern in _CUES.items()))
_BREAK = re.compile(
    rf"\b(?:than|from|by|between|above|below|against|versus|vs|compared|minus|plus|times|within|exceeds?|differs?|"
    rf"to(?! be)|lag|for example|such as|{RISING}|{FALLING})\b"
)
_TIGHT = re.compile(r"(?: (?:value|level|&\d+))?(?: of | \(|, |: | = | at | )$")
_QUALIFIED = re.compile(
    r"\b(?:local|another|second|third|next|secondary|smaller|lesser|minor|lower|higher|each|every|daily|weekly|monthly|"
    r"annual|yearly|seasonal|typical\w*|usual\w*|previous|prior|new|other|several|some|one of|among|near|close to|"
    r"relative|\w+day|solar|cyclical|average|mean|rolling|moving)\b(?:[- ]\w+){0,2}[- ]$"
)


@dataclass(frozen=True)
class Cue:
    name: str
    start: int
    end: int
    reach: int  # where the next one begins
    figure: int | None  # the number that it describes
    qualified: bool  # as in "a local maximum" or "the weekend mean"


def cues_of(clause: Clause) -> list[Cue]:
    text = clause.text
    found = list(_ANY_CUE.finditer(text))
    if not found:
        return _inherited(clause)
    cues: list[Cue] = []
    waiting: list[re.Match[str]] = []  # as in "min and max are 1 and 5"
    for own, following in zip(found, [*found[1:], None], strict=True):
        reach = following.start() if following else len(text)
        waiting.append(own)
        if following and re.fullmatch(r"(?:,? and | ?/ ?|, )(?:the )?", text[own.end() : reach]):
            continue
        marks = [m for m in re.finditer(r"#(\d+)", text[:reach]) if m.start() >= own.end()]
        marks = [mark for mark in marks if clause.figures[int(mark[1])].kind != "duration"]
        if not marks or not _leads_to(text, own, marks[0].start()) or len(marks) < len(waiting):
            marks = list(
                re.finditer(
                    r"#(\d+)(?=(?: [a-z]+){0,2} (?:on |(?:is|was|marks|being) (?:the|its) (?:\w+ )?|\()$)",
                    text[: own.start()],
                )
            )
        for index, one in enumerate(waiting):
            figure = int(marks[index][1]) if len(marks) >= len(waiting) else None
            is_plural = re.fullmatch(r"(?:maxima|minima|highs|lows|troughs|valleys)", one[0]) or (
                one[0] == "peaks" and not re.match(r" (?:at|in|on|near|@|#)", text[one.end() :])
            )
            qualified = bool(
                is_plural
                or _QUALIFIED.search(text[: one.start()])
                or LOCAL.search(clause.heading + clause.before + text)
            )
            cues.append(Cue(str(one.lastgroup), one.start(), one.end(), reach, figure, qualified))
        waiting = []
    return cues


def _leads_to(text: str, cue: re.Match[str], figure_at: int) -> bool:
    """Whether the words between a cue and a number say that the one is the other."""
    gap = text[cue.end() : figure_at]
    if cue.lastgroup in ("start", "end"):
        return bool(
            re.fullmatch(
                r"(?: (?:the \w+|in @\d+|at @\d+|on @\d+|at|with|of|is|was|from|a value|a level|&\d+))*:? ", gap
            )
        )
    if re.search(r"\b(?:above|below|than|from|around|about|to|of) (?:the|its) (?:\w+ )?$", text[: cue.start()]):
        return bool(_TIGHT.match(gap))
    if cue.lastgroup in ("spike", "peak") and re.search(r"\bto $", gap) and "from" not in text[: cue.start()] + gap:
        return True
    return not _BREAK.search(gap) and len(gap.split()) <= 12


def _inherited(clause: Clause) -> list[Cue]:
    """As in "the first half averages 12 and the second half 15"."""
    short = re.fullmatch(
        r"(?:and|while|whereas|but) (?:[@&]\d+ (?:at |is )?#(\d+)|#(\d+) (?:in|for) [@&]\d+)\W*", clause.text
    )
    earlier = list(_ANY_CUE.finditer(clause.before))
    if not short or not earlier or earlier[-1].lastgroup not in ("mean", "median", "std"):
        return []
    return [Cue(str(earlier[-1].lastgroup), 0, 0, len(clause.text), int(short[1] or short[2]), False)]
