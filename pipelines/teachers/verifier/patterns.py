"""Helpers for regular expressions, which may run over several lines."""

import re

NEVER = "(?!)"


def joined(text: str) -> str:
    """Line breaks and indentation are dropped, and other spaces count."""
    return re.sub(r"\n *", "", text)


def pattern(text: str, flags: int = 0) -> re.Pattern[str]:
    return re.compile(joined(text), flags)


def any_word(choices: str) -> re.Pattern[str]:
    return pattern(rf"\b(?! )(?:{choices})\b")  # the look-ahead spares it the ends of words


def after(*texts: str) -> str:
    """Matches where one of these has just ended. A single look-behind cannot hold texts of different lengths."""
    return f"(?:{'|'.join(f'(?<={text})' for text in texts)})"


def not_after(*texts: str) -> str:
    return "".join(f"(?<!{text})" for text in texts)


def blanked(text: str, start: int, end: int) -> str:
    """So that no other pattern finds these words, and all others keep their places."""
    return text[:start] + "_" * (end - start) + text[end:]
