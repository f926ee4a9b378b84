"""Regular expressions that run over several lines, and the words that many checks look for."""

import re


def joined(text: str) -> str:
    """Line breaks and indentation are dropped, and other spaces count."""
    return re.sub(r"\n *", "", text)


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(joined(text), flags)


def any_word(choices: str) -> re.Pattern[str]:
    return pattern(rf"\b(?:{choices})\b")


_GOES = joined(r"""
    (?:go(?:es|ing)?|went|c[ao]mes?|
    mov\w+|trend\w*|drift\w*|head\w*|step\w*|shift\w*|slop\w+|edg\w+|creep\w*|ramp\w*|tick\w*|
    inch\w*|get(?:s|ting)?|becom\w+|end\w*|finish\w*|point\w*|push\w*|shoots?|work\w* its way)(?: \w+ly)?
""")
_TREND_IS = r"(?:(?<=trend: )|(?<=trend is )|(?<=slope is )|(?<=change is )|(?<=direction: )|(?<=direction is ))"
RISING = joined(rf"""
    ris(?:e|es|en|ing)(?! to prom)|rose|increas(?:e|es|ed|ing)|grow(?:s|n|ing|th)?|grew|climb\w*|gain(?:s|ed|ing)?|
    upwards?|uptrend\w*|upswing|upturn|uphill|
    (?<=to a )higher(?= level)|ascen\w+|surg(?:e|es|ed|ing)|soar\w*|jump\w*|leap\w*|expand\w*|
    doubl(?:es|ed|ing)|tripl(?:es|ed|ing)|escalat\w+|builds?(?: up)?(?= \w+ly| over| through| from)|
    strengthen(?:s|ed|ing)|warm(?:s|ed|ing)|swell\w*|boom(?:s|ed|ing)|improv(?:es|ed|ing)|
    {_GOES} (?:up|higher|larger|bigger|warmer|hotter)(?! at| and down)|
    positive(?= (?:\w+ )?(?:trend|slope|drift))|{_TREND_IS}(?:\w+ly )?(?:positive|up)
""")
FALLING = joined(rf"""
    fall(?:s|en|ing)?(?! (?:at|on|in|into|within|between|outside|inside|near|around|under|short)\b)|fell|
    decreas(?:e|es|ed|ing)|declin\w+|drop(?:s|ped|ping)?|downwards?|downtrend\w*|downswing|downturn|
    downhill|(?<=to a )lower(?= level)|descen\w+|
    shrink\w*|shr[au]nk|slid(?:e|es|ing)?|slip(?:s|ped|ping)?|sink\w*|sank|plung\w+|plummet\w*|tumbl\w+|slump\w*|
    collaps\w+|diminish\w*|dwindl\w+|erod\w+|decay\w*|halv(?:ed|ing)|los(?:es?|t|ing)|sheds?|
    reduction|wan(?:es|ed|ing)|
    weaken(?:s|ed|ing)|cool(?:s|ed|ing)|eas(?:es|ed|ing)|taper\w*|fad(?:es|ed|ing)|contract(?:s|ed|ing)|sag(?:s|ged)|
    {_GOES} (?:down|lower|smaller|colder|cooler)|
    negative(?= (?:\w+ )?(?:trend|slope|drift))|{_TREND_IS}(?:\w+ly )?(?:negative|down)
""")

# The words speak of some part of the series, and do not say which steps.
_PART = r"""
    (?:before|after|until|since)(?! \w+ing\b| (?:day|week|month|year)\b)|afterwards?|thereafter|
    initial(?:ly)?|at first|later|earl(?:y|ier)|late|
    recent(?:ly)?|subsequent(?:ly)?|local(?:ly)?|each|during(?! @| (?:the|this) (?:period|window|sample|obs))|
    phases?|regimes?|plateaus?|segments?|stretch(?:es)?|portion|sections?|parts?|episodes?|mornings?|afternoons?|
    evenings?|midday|noon|midnight|(?:over)?nights?|night-?time|daytime|weekends?|weekdays?|winters?|summers?|spring|
    autumn|holidays?|apart from|aside from|except|excluding|ignoring|
    other than|otherwise|besides|without the|outside|remaining|rest of|surrounding|neighbou?r\w*|
    (?:this|that) (?:point|time|day|year)|that period|(?:first|second|third|last|final) (?:cycle|one|peak)|
    within (?:a|the) (?:day|week|year|cycle)|every (?:day|week|year|cycle)|(?:peak|quiet|busy) (?:hours|days|years)
"""
PARTIAL = any_word(_PART)
# And these of one event among others.
LOCAL = any_word(rf"""
    {_PART}|then|before|after|followed|again|back|brief(?:ly)?|temporar\w+|sudden(?:ly)?|abrupt(?:ly)?|
    occasional(?:ly)?|sometimes|at times|eventually
""")
