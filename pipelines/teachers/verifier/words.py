"""The vocabulary that several modules share."""

from tsllm.pipelines.teachers.verifier.patterns import after, any_word, joined, not_after, pattern

# Numbers and times, in the text before they are marked.
NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+"
HEDGE = joined(r"""
    (?:(?:about|around|approximately|approx|roughly|nearly|almost|near|close to|circa|some|on the order of|
    something like|somewhere (?:around|near)|maybe|perhaps|
    (?:just|slightly|a little|a bit|marginally) (?:over|under|above|below|shy of|short of|(?:more|less) than))\s+|
    [~≈]\s*)
""")
STEP_NOUN = r"(?:time[- ]?|data[- ]?)?(?:step|point|sample|observation|reading|value|measurement|period|interval)"
TIME_NOUN = r"(?:millisecond|second|minute|hour|day|week|month|quarter|year|decade)"
STEP_OR_TIME = rf"(?:{STEP_NOUN}|{TIME_NOUN})"
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}

# What may follow a marked number: the other end of "3 or 4", and the words of a unit.
OR_ANOTHER = r"(?: (?:to|or) #\d+)?"
UNIT_AFTER = r"(?: (?!to\b|and\b)[a-z/]+){0,2}?"

IS = r"(?:is|are|was|were)"
CYCLIC = r"cycl(?:es?|ic|ical|icity)|season(?:al|ality)|periodic(?:ity|ally)?"

# Moves.
HIGHER = (
    r"higher|larger|bigger|greater|taller|stronger|heavier|busier|fuller|livelier|better|warmer|hotter|wetter|damper"
)
LOWER = r"lower|smaller|weaker|lighter|quieter|leaner|slower|feebler|worse|thinner|colder|cooler|drier|dryer"
# Verbs that need another word to say which way, as in "drifts down".
_GOES = joined(r"""
    (?:go(?:es|ing)?|went|c[ao]m(?:es?|ing)|get(?:s|ting)?|got|bec[ao]m\w+|turn(?:s|ed|ing)|
    (?:end|finish|mov|trend|drift|head|step|shift|slop|edg|creep|crept|ramp|tick|inch|point|push|shoot|shot|ratchet|
        pick|wind|wound|march|tilt|lean|spiral|settl|slow|speed|dr[iy]|heat|trail|tail|di|dy|peter|grind|scal)
        (?:e|es|s|p?ed|p?ing)?|
    work\w* its way)
    (?: \w+ly| back| ever| much| far| a bit)?
""")
_ENDS_UP = r"(?:up \w+ and )?(?:&\d+ )?"
_ENDING = r"(?:e?s|ed|ing)"
_TREND_IS = after("trend: ", "trend is ", "slope is ", "change is ", "direction: ", "direction is ") + r"(?:\w+ly )?"
_OF_A_TREND = r"(?= (?:\w+ )?(?:trend|slope|drift))"
_UP = not_after(r"\bends ", r"\bend ", r"\bending ", r"\bended ", "turns ") + r"up(?:wards?)?"
_A_FALL = after(r"\ba ", "the ", "sharp ", "steep ", "steady ", "sudden ", "gradual ") + "fall"
RISING = joined(rf"""
    (?:on the )?ris(?:e|es|en|ing)(?! to prom)|rose|increas(?:e|es|ed|ing)(?!ly)|grow(?:s|n|ing|th)?(?! (?:{LOWER}))|
    grew|climb\w*|gain(?:s|ed|ing)?|upwards?|uptrend\w*|upswing|upturn|uphill|uptick|adds|added|bullish|
    (?<=to a )higher(?= level)|ascen\w+|surg(?:e|es|ed|ing)|soar\w*|jump(?:s|ed|ing)?|leap\w*|expand\w*|
    (?<!\d )expansion|doubl(?:es|ed|ing)|tripl(?:es|ed|ing)|escalat\w+|builds?(?: up|(?= \w+ly| over| through| from))|
    (?:strengthen|warm|balloon|mount|rocket|skyrocket|thriv|flourish|advanc|intensifi|ralli|appreciat|improv|boom|
        widen){_ENDING}|
    swell\w*|recover(?:s|ed|ing)?|rebound\w*|gather\w* (?:pace|momentum|strength|steam)|takes? off|on the up|
    {_GOES} (?:{_UP}|{_ENDS_UP}(?:{HIGHER}|more humid))(?! at| and down)|
    positive{_OF_A_TREND}|{_TREND_IS}(?:positive|up)
""")
FALLING = joined(rf"""
    fall(?:s|en|ing)?(?! (?:at|on|in|into|within|between|outside|inside|near|around|under|short)\b)|fell|
    {_A_FALL}|
    decreas(?:e|es|ed|ing)|(?:on the |in )?declin\w+|drop(?:s|ped|ping)?|downwards?|downtrend\w*|downswing|downturn|
    bearish|downhill|(?<=to a )lower(?= level)|descen\w+|loss|crash\w*|erosion|dips|dipp(?:ed|ing)|relax(?:es|ed)|
    shrink\w*|shr[au]nk|slid(?:e|es|ing)?|slip(?:s|ped|ping)?|sink\w*|s[au]nk|plung\w+|plummet\w*|tumbl\w+|slump\w*|
    collaps\w+|diminish\w*|dwindl\w+|erod\w+|decay\w*|halv(?:ed|ing)|(?<=ly )halves|los(?:es?|t|ing)|shed(?:s|ding)?|
    reduction|
    (?:wan|weaken|cool|eas|fad|contract|sagg?|ebb|reced|subsid|retreat|soften|lessen|abat|div|wither|worsen|narrow|
        deteriorat|deplet|depreciat|slacken){_ENDING}|
    taper\w*|{_GOES} (?:down(?:wards?)?|off|away|{_ENDS_UP}(?:{LOWER}|less humid))|
    (?:dr(?:y|ies|ied|ying)|peters?) out|negative{_OF_A_TREND}|{_TREND_IS}(?:negative|down)
""")

# These say that what moves, or stays as it is, is something other than the level.
SPREAD = any_word(r"varia(?:nce|bility|tion)s?|volatility|amplitudes?|spread|noise|swings|fluctuations|oscillations?")
NOT_THE_LEVEL = any_word(r"""
    \w*correlation|acf|frequency|risk|uncertainty|gap|difference|rate of|pace|range|deviation|due to|caused|driven|
    reflect\w*|factors?|explain\w*(?! why)|such as|periods of|intervals|spacing|skew\w*|accuracy|errors?|memory|tail|
    link
""")
# And these that a comparison is of the spread.
VARIES = any_word(r"varia\w+|varies|volatil\w+|deviation|spread|range|fluctuat\w+|swings?|amplitude|nois\w+|smoother")

# Of most values, and not of all.
TYPICAL = any_word(r"""
    most\w*|typical\w*|usual\w*|general\w*|normal\w*|main\w*|often|half|bulk|majority|core|middle|central|quartiles?|
    interquartile|iqr|many|some|baseline|largely|thirds|#\d+ of
""")
# After a share, as in "60% of the values are".
OF_THE_VALUES = pattern(r" (?:(?:of |the |all )+(?:\w+ ){1,2}(?:are|were|lie|fall|sit|stay|exceed|have|#)|are|lie)")

# Of some part of the series, without saying which steps.
_PART = r"""
    (?:before|after|until|since)(?! \w+ing\b| (?:day|week|month|year|it|its)\b)|afterwards?|thereafter|
    initial(?:ly)?|at first|later|earl(?:y|ier)|late|recent(?:ly)?|subsequent(?:ly)?|local(?:ly)?|each|
    during(?! @| (?:the|this) (?:period|window|sample|obs|week|\w+ period))|
    phases?|regimes?|plateaus?|segments?|stretch(?:es)?|portion|sections?|parts?|episodes?|
    winters?|summers?|spring|autumn|holidays?|
    apart from|aside from|leaving|except|excluding|ignoring|other than|otherwise|besides|without the|outside|
    remaining|rest of|surrounding|neighbou?r\w*|
    (?:this|that) (?:point|time|day|year)|that period|(?:first|second|third|last|final) (?:cycle|one|peak)|
    within (?:a|the) (?:day|week|year|cycle)|every (?:day|week|year|cycle)|(?:peak|quiet|busy) (?:hours|days|years)
"""
PARTIAL = any_word(_PART)
# Of that, or of one event among others.
LOCAL = any_word(rf"""
    {_PART}|then|before|after(?! (?:day|week|month|year|opening|starting)\b)|followed|again|back|brief(?:ly)?|
    temporar\w+|sudden(?:ly)?|abrupt(?:ly)?|occasional(?:ly)?|sometimes|at times|eventually
""")
