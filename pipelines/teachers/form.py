"""Faults that need no look at the series: a reply that is no answer, or speaks of what the student cannot see."""

import re
import unicodedata
from collections import Counter

# A chat template may open the thoughts itself, so that a reply only closes them.
_THOUGHTS = re.compile(r"\A(?:.*</think(?:ing)?>|\s*<think(?:ing)?>.*)", re.DOTALL)
_DEBRIS = re.compile(r"[\x00-\x08\x0e-\x1f\ufdd0-\ufdef\ufffd\ud800-\udfff]|<\|\w+\|>|\[key\]")
_REFUSAL = re.compile(
    r"""\b(?:as\ an\ ai|language\ model|i\ apologi[sz]e|i\ must\ decline|i(?:'m|\ am)\ (?:sorry|unable|not\ able)
    |i\ (?:cannot|can't|won't)\ (?:help|assist|provide|analy[sz]e|answer|comply|access|view)
    |(?:please|could\ you|can\ you)\ (?:provide|share|upload|paste|send|attach))\b""",
    re.VERBOSE,
)
# "Plot the residuals" and "the residual plot" are advice, so only what points at a given picture counts.
_IMAGE = re.compile(
    r"""\b(?:the|this|your)\ (?:attached\ |provided\ |given\ )?(?:image|plot|chart|graph|picture|panel)s?\b
    |\bas\ (?:plotted|pictured)\b|\b[xy]-axis\b""",
    re.VERBOSE,
)
_NOTES = re.compile(
    r"""\b(?:provided|given|supplied|listed)\ (?:facts|measurements|labels?|statements|findings)\b
    |\b(?:facts|measurements|labels?|statements|findings)\ (?:above|provided|given|listed)\b
    |\bthe\ (?:system\ )?prompt\b|\bthe\ notes?\ (?:says?|states?|mentions?)\b""",
    re.VERBOSE,
)
_FOREIGN_WORDS = frozenset(
    """und der das ist mit ohne nicht eine keine zeigt och är inte att eller utan visar les des une est avec dans
    los las una con del que não uma della het een""".split()  # noqa: SIM905
)
_LIST_ITEM = re.compile(r"\s*(?:[-*•+>|]|\d+[.)]|[^.:,]{1,32}:)")
_STOP = re.compile(r"""[.!?|…][\s*_"'\u201d)\]]*$""")
_DANGLING = re.compile(r"(?:[,:;(\[=-]|\b(?:an?|the|and|or|but|of|to|in|on|at|by|from|with|than|is|are|about))$")


def without_thoughts(reply: str) -> str:
    """The reply without a reasoning model's `<think>` text."""
    return _THOUGHTS.sub("", reply.replace("\r\n", "\n")).strip()


def fault_of_form(text: str, names: str = "") -> tuple[str, str | None] | None:
    """The reason to reject a text, and what to ask of a repair, if one could help. Words in `names` are no fault."""
    lower = text.lower().replace("\u2019", "'")
    if not re.search(r"\w", text):
        return "no answer", None
    if _DEBRIS.search(text) or _repeats(lower):
        return "garbled", None
    if _REFUSAL.search(lower):
        return "refusal", None
    if _is_foreign(lower, names.lower()):
        return "not in English", "Write in English."
    if _is_cut_short(text):
        return "truncated", "The reply ends in mid-sentence."
    if found := _IMAGE.search(lower):
        return "speaks of an image", f'"{found[0]}": the reader sees no picture.'
    if found := _NOTES.search(lower):
        return "speaks of the teacher's notes", f'"{found[0]}": the reader sees only the series.'
    return None


def _is_cut_short(text: str) -> bool:
    """Prose ends with a stop. An item of a list, or a few words, need not."""
    last = text.rstrip().rpartition("\n")[2]
    if _STOP.search(last[-40:]):
        return False
    return bool(_DANGLING.search(last[-40:].rstrip("*_ "))) or (not _LIST_ITEM.match(last) and len(last.split()) > 4)


def _repeats(text: str) -> bool:
    """A model that is stuck says one thing again and again, until that is most of its reply."""
    words = text.split()
    phrases = Counter(zip(*(words[start:] for start in range(8)), strict=False))
    return max(phrases.values(), default=0) >= 4 and len(phrases) < phrases.total() / 2


def _is_foreign(text: str, names: str) -> bool:
    letters = [] if text.isascii() else [c for c in text if c > "\u03ff" and c.isalpha() and c not in names]
    if sum(not unicodedata.name(c, "").startswith(("LATIN", "MATHEMATICAL")) for c in letters) >= 2:
        return True
    return len(_FOREIGN_WORDS.intersection(text.split()).difference(names.split())) >= 2
