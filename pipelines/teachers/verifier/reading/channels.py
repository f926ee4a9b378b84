"""The names by which an answer calls its channels."""

import re
from collections.abc import Callable
from functools import lru_cache

from tsllm.pipelines.teachers.verifier.patterns import NEVER
from tsllm.pipelines.teachers.verifier.reading.markup import plain

# Each entry is one quantity under its usual names.
QUANTITIES = [
    *("temperatures?|temp|thermometer", "(?:relative )?humidity|moisture", "wind(?: speeds?)?", "(?:air )?pressure"),
    *("rain(?:fall)?|precipitation", "(?:solar )?(?:radiation|irradiance)", "dew ?point", "cloud cover", "co2"),
    *("voltage", "vibration", "torque", "altitude", "salinity", "gyroscope", "heart rate", "(?:real )?gdp|output"),
    *("unemployment(?: rate)?|jobless(?:ness| rate)", "inflation|cpi", "interest rates?", "prices?", "wages?"),
    *("(?:electricity |power )?(?:demand|load|consumption)", "(?:river )?(?:volume|flow|discharge)"),
    *("revenues?|sales|turnover", "profits?", "inventory", "exports?", "imports?", "investment", "population"),
]
SYNONYMS = [re.compile(names, re.IGNORECASE) for names in QUANTITIES]
# These adjectives say which channel is meant.
_ADJECTIVES = {
    QUANTITIES[0]: r"warm(?:s|e[dr]|est|ing)|cool(?:s|e[dr]|est|ing)|(?:cold|hott|chilli)e(?:r|st)|heats",
    QUANTITIES[1]: r"(?:dri|wett|damp)e(?:r|st)|dr(?:ies|ied|ying)|(?:more|most|less|least) humid",
}


# An adjective keeps its place, and its channel goes before the words that lead up to it.
_ADJECTIVE = re.compile(
    r"((?:\b(?:get|got|becom|becam|turn|grow|grew)\w* (?:\w+ly )?)?(?:more |most |less |least )?\w+)~(\d+)"
)


@lru_cache(256)
def channel_names(*channels: str) -> Callable[[str], str]:
    """What replaces each channel's name by `&` and its index. With one channel, a plain word keeps its meaning."""
    spellings = []
    for index, channel in sorted(enumerate(channels), key=lambda item: -len(item[1])):
        if len(channels) == 1 and re.fullmatch(r"[A-Za-z]*|\d+", channel):
            continue
        name = r"[-_ ]?".join(map(re.escape, re.split(r"[-_\s]+", plain(channel).strip())))
        if not re.search(r"[^\W\d]", channel):
            name = rf"(?:channel|series|column|sensor)\s{name or NEVER}"
        elif len(channel) <= 2:
            name = rf"(?-i:{name})"
        for names in SYNONYMS:
            if list(filter(names.fullmatch, channels)) == [channel]:
                name = rf"(?:{names.pattern})"
                spellings.append(rf"(?P<a{index}>{_ADJECTIVES.get(names.pattern, NEVER)})")
        spellings.append(rf"(?P<c{index}>(?:(?:channel|series)\s)?{name}(?:'s)?(?:\s(?:channel|series))?)")
    if not spellings:
        return str
    wording = re.compile(rf"(?<!\w)(?:{'|'.join(spellings)})(?!\w)", re.IGNORECASE)

    def mark(sentence: str) -> str:
        marked = wording.sub(_mark, sentence)
        return _ADJECTIVE.sub(r"&\2 \1", marked) if "~" in marked else marked

    return mark


def _mark(found: re.Match[str]) -> str:
    """The groups are `c0` for a channel's name, and `a0` for its adjectives."""
    group = str(found.lastgroup)
    return f"&{group[1:]}" if group[0] == "c" else f"{found[0]}~{group[1:]}"
