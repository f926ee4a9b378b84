"""Regular expressions that run over several lines, and the words that many checks look for."""

import re


def joined(text: str) -> str:
    """Line breaks and indentation are dropped, and other spaces count."""
    return re.sub(r"\n *", "", text)


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(joined(text), flags)


def any_word(choices: str) -> re.Pattern[str]:
    return pattern(rf"\b(?! )(?:{choices})\b")  # the look-ahead spares it the ends of words


_GOES = joined(r"""
    (?:go(?:es|ing)?|went|c[ao]m(?:es?|ing)|get(?:s|ting)?|got|bec[ao]m\w+|turn(?:s|ed|ing)|
    (?:end|finish|mov|trend|drift|head|step|shift|slop|edg|creep|crept|ramp|tick|inch|point|push|shoot|shot|ratchet|
    pick|wind|
    wound|march|tilt|lean|spiral|settl|slow|speed|dr[iy]|heat|trail|tail|di|dy|peter|grind|scal)(?:e|es|s|p?ed|p?ing)?|
    work\w* its way)(?: \w+ly| back| ever| much| far| a bit)?
""")
_TREND_IS = r"(?:(?<=trend: )|(?<=trend is )|(?<=slope is )|(?<=change is )|(?<=direction: )|(?<=direction is ))"
HIGHER = (
    r"higher|larger|bigger|greater|taller|stronger|heavier|busier|fuller|livelier|better|warmer|hotter|wetter|damper"
)
LOWER = r"lower|smaller|weaker|lighter|quieter|leaner|slower|feebler|worse|thinner|colder|cooler|drier|dryer"
RISING = joined(rf"""
    (?:on the )?ris(?:e|es|en|ing)(?! to prom)|rose|increas(?:e|es|ed|ing)(?!ly)|grow(?:s|n|ing|th)?(?! (?:{LOWER}))|
    grew|climb\w*|
    gain(?:s|ed|ing)?|upwards?|uptrend\w*|upswing|upturn|uphill|uptick|adds|added|bullish|
    (?<=to a )higher(?= level)|ascen\w+|surg(?:e|es|ed|ing)|soar\w*|jump(?:s|ed|ing)?|leap\w*|expand\w*|
    (?<!\d )expansion|
    doubl(?:es|ed|ing)|tripl(?:es|ed|ing)|escalat\w+|builds?(?: up|(?= \w+ly| over| through| from))|
    (?:strengthen|warm|balloon|mount|rocket|skyrocket|thriv|flourish|advanc|intensifi|ralli|appreciat|improv|boom|
    widen)
    (?:e?s|ed|ing)|swell\w*|recover(?:s|ed|ing)?|rebound\w*|gather\w* (?:pace|momentum|strength|steam)|takes? off|
    on the up|
    {_GOES} (?:(?<!\bends )(?<!\bend )(?<!\bending )(?<!\bended )(?<!turns )up(?:wards?)?|
    (?:up \w+ and )?(?:&\d+ )?(?:{HIGHER}|more humid))(?! at| and down)|
    positive(?= (?:\w+ )?(?:trend|slope|drift))|{_TREND_IS}(?:\w+ly )?(?:positive|up)
""")
FALLING = joined(rf"""
    fall(?:s|en|ing)?(?! (?:at|on|in|into|within|between|outside|inside|near|around|under|short)\b)|fell|
    (?:(?<=\ba )|(?<=the )|(?<=sharp )|(?<=steep )|(?<=steady )|(?<=sudden )|(?<=gradual ))fall|
    decreas(?:e|es|ed|ing)|(?:on the |in )?declin\w+|drop(?:s|ped|ping)?|downwards?|downtrend\w*|downswing|downturn|
    bearish|
    downhill|(?<=to a )lower(?= level)|descen\w+|loss|crash\w*|erosion|dips|dipp(?:ed|ing)|relax(?:es|ed)|
    shrink\w*|shr[au]nk|slid(?:e|es|ing)?|slip(?:s|ped|ping)?|sink\w*|s[au]nk|plung\w+|plummet\w*|tumbl\w+|slump\w*|
    collaps\w+|diminish\w*|dwindl\w+|erod\w+|decay\w*|halv(?:ed|ing)|(?<=ly )halves|los(?:es?|t|ing)|shed(?:s|ding)?|
    reduction|
    (?:wan|weaken|cool|eas|fad|contract|sagg?|ebb|reced|subsid|retreat|soften|lessen|abat|div|wither|worsen|narrow|
    deteriorat|deplet|depreciat|slacken)(?:e?s|ed|ing)|taper\w*|
    {_GOES} (?:down(?:wards?)?|off|away|(?:up \w+ and )?(?:&\d+ )?(?:{LOWER}|less humid))|(?:dr(?:y|ies|ied|ying)|
    peters?) out|
    negative(?= (?:\w+ )?(?:trend|slope|drift))|{_TREND_IS}(?:\w+ly )?(?:negative|down)
""")

# The words speak of some part of the series, and do not say which steps.
_PART = r"""
    (?:before|after|until|since)(?! \w+ing\b| (?:day|week|month|year|it|its)\b)|afterwards?|thereafter|
    initial(?:ly)?|at first|later|earl(?:y|ier)|late|
    recent(?:ly)?|subsequent(?:ly)?|local(?:ly)?|each|during(?! @| (?:the|this) (?:period|window|sample|obs|week|
    \w+ period))|
    phases?|regimes?|plateaus?|segments?|stretch(?:es)?|portion|sections?|parts?|episodes?|winters?|summers?|spring|
    autumn|holidays?|apart from|aside from|leaving|except|excluding|ignoring|
    other than|otherwise|besides|without the|outside|remaining|rest of|surrounding|neighbou?r\w*|
    (?:this|that) (?:point|time|day|year)|that period|(?:first|second|third|last|final) (?:cycle|one|peak)|
    within (?:a|the) (?:day|week|year|cycle)|every (?:day|week|year|cycle)|(?:peak|quiet|busy) (?:hours|days|years)
"""
PARTIAL = any_word(_PART)
# And these of one event among others.
LOCAL = any_word(rf"""
    {_PART}|then|before|after(?! (?:day|week|month|year|opening|starting)\b)|followed|again|back|brief(?:ly)?|
    temporar\w+|sudden(?:ly)?|abrupt(?:ly)?|
    occasional(?:ly)?|sometimes|at times|eventually
""")
