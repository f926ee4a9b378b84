"""Regular expressions that run over several lines."""

import re


def joined(text: str) -> str:
    """Line breaks and indentation are dropped, and other spaces count."""
    return re.sub(r"\n *", "", text)


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(joined(text), flags)


def any_word(choices: str) -> re.Pattern[str]:
    return pattern(rf"\b(?! )(?:{choices})\b")  # the look-ahead spares it the ends of words
