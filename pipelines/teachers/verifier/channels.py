"""The names by which an answer calls its channels, and those that belong to none."""

import re
from collections.abc import Callable
from functools import lru_cache

from tsllm.pipelines.teachers.verifier.evidence import Evidence, Track
from tsllm.pipelines.teachers.verifier.markup import plain
from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern

# Each entry is one quantity under its usual names.
_QUANTITIES = [
    *("temperatures?|temp|thermometer", "(?:relative )?humidity|moisture", "wind(?: speeds?)?", "(?:air )?pressure"),
    *("rain(?:fall)?|precipitation", "(?:solar )?(?:radiation|irradiance)", "dew ?point", "cloud cover", "co2"),
    *("voltage", "vibration", "torque", "altitude", "salinity", "gyroscope", "heart rate", "(?:real )?gdp|output"),
    *("unemployment(?: rate)?|jobless(?:ness| rate)", "inflation|cpi", "interest rates?", "prices?", "wages?"),
    *("(?:electricity |power )?(?:demand|load|consumption)", "(?:river )?(?:volume|flow|discharge)"),
    *("revenues?|sales|turnover", "profits?", "inventory", "exports?", "imports?", "investment", "population"),
]
_SYNONYMS = [re.compile(names, re.IGNORECASE) for names in _QUANTITIES]
_A_QUANTITY = re.compile("|".join(_QUANTITIES), re.IGNORECASE)
# These adjectives say which channel is meant.
_ADJECTIVES = {
    _QUANTITIES[0]: r"warm(?:s|e[dr]|est|ing)|cool(?:s|e[dr]|est|ing)|(?:cold|hott|chilli)e(?:r|st)|heats",
    _QUANTITIES[1]: r"(?:dri|wett|damp)e(?:r|st)|dr(?:ies|ied|ying)|(?:more|most|less|least) humid",
}
_SUBJECT = pattern(
    rf"^(?:(?:and|while|whereas|but|as) )?(?:the |both |average |mean )?({'|'.join(_QUANTITIES)})\b(?! (?:of|in)\b)"
)
# Whatever moves along with a channel must be a channel, or a word for all of them.
_COMPANION = pattern(r"""
    ^(?:the )?(?!(?:\w+ )?(?:it|they|both|one|other|series|values?|data|level|readings?|trend|mean|average|rate|air|
    economy|
    and|but|then|as|while|when|which|an?|is|are|has|there|
    \w+ly)\b)([a-z]+(?: [a-z]+)?) \w+(?: \w+)? (?:\w+ ){0,2}(?:with|alongside) (?:the )?(&|\w+)
""")
_NUMBERED = pattern(r"\b(?:channel|series|sensor|variable) (\d{1,3}|(?-i:[A-H]))\b(?![.,]\d|-)", re.IGNORECASE)
_NAMED = pattern(r"\bthe ((?:[a-z]+[ _])?[a-z]+) channel\b|\bchannel (?:named |called |')'?(\w+)")
_NO_NAME = pattern(r"""
    (?:\w+ )?(?:first|second|third|fourth|last|other|same|only|single|remaining|latter|former|given|provided|main|
    primary|target|\w+(?:ier|est|ing|ed|ile|ble)|(?:high|low|larg|small|smooth|calm)er|data|signal|input|noisy|top|
    bottom|per|one|each|the|a|of|in|for)
""")
_UNWELCOME = any_word(r"unemployment|inflation|errors?|latency|pollution|deaths?|mortality|debt|costs?")


@lru_cache(256)
def channel_names(*channels: str) -> Callable[[str], str]:
    """What replaces each channel's name by `&` and its index. With one channel, a plain word keeps its meaning."""
    spellings = []
    for index, channel in sorted(enumerate(channels), key=lambda item: -len(item[1])):
        if len(channels) == 1 and re.fullmatch(r"[A-Za-z]*|\d+", channel):
            continue
        name = r"[-_ ]?".join(map(re.escape, re.split(r"[-_\s]+", plain(channel).strip())))
        if not re.search(r"[^\W\d]", channel):
            name = rf"(?:channel|series|column|sensor)\s{name or '(?!)'}"
        elif len(channel) <= 2:
            name = rf"(?-i:{name})"
        for names in _SYNONYMS:
            if list(filter(names.fullmatch, channels)) == [channel]:
                name = rf"(?:{names.pattern})"
                spellings.append(rf"(?P<a{index}>{_ADJECTIVES.get(names.pattern, '(?!)')})")
        spellings.append(rf"(?P<c{index}>(?:(?:channel|series)\s)?{name}(?:'s)?(?:\s(?:channel|series))?)")
    if not spellings:
        return str
    wording = re.compile(rf"(?<!\w)(?:{'|'.join(spellings)})(?!\w)", re.IGNORECASE)

    def mark(sentence: str) -> str:
        def one(found: re.Match[str]) -> str:
            group = str(found.lastgroup)
            return f"&{group[1:]}" if group[0] == "c" else f"{found[0]}~{group[1:]}"

        # An adjective keeps its place, and its channel goes before the words that lead up to it.
        leading = (
            r"((?:\b(?:get|got|becom|becam|turn|grow|grew)\w* (?:\w+ly )?)?(?:more |most |less |least )?\w+)~(\d+)"
        )
        marked = wording.sub(one, sentence)
        return re.sub(leading, r"&\2 \1", marked) if "~" in marked else marked

    return mark


def names_a_stranger(words: str, marked: str, is_described: bool, evidence: Evidence) -> bool:
    """Whether a clause speaks of a channel that is not there. `is_described` if it gives a number or a movement."""
    tracks = evidence.tracks
    strangers = [found[1] or found[2] for found in _NAMED.finditer(marked)]
    strangers = [name.split()[-1] for name in strangers if not _NO_NAME.fullmatch(name)]
    for found in _NUMBERED.finditer(words):
        if (int(found[1]) if found[1].isdigit() else ord(found[1]) - ord("A") + 1) > len(tracks):
            strangers.append(rf"\b{found[1].lower()}\b")
    # Names such as OT or `value` may stand for anything.
    is_plain = all(_A_QUANTITY.fullmatch(track.name) for track in tracks)
    is_described = is_described or bool(re.match(r"(?:\w+ ){1,3}(?:series|signal|readings|data)\b", marked))
    if is_described and is_plain and (subject := _SUBJECT.match(marked)):
        strangers += [names.pattern for names in _SYNONYMS if names.fullmatch(subject[1])]
    if is_described and is_plain and (pair := _COMPANION.match(marked)) and pair[2] in ("&", tracks[0].name):
        strangers.append(pair[1])
    if not strangers:
        return False
    known = " ".join([evidence.given, *(track.name for track in tracks)]).lower().replace("_", " ")
    return not all(re.search(name, known) for name in strangers)


def is_unwelcome(track: Track) -> bool:
    """Whether it improves by falling."""
    return bool(_UNWELCOME.search(track.name.lower()))
