"""Faults that need no look at the series: an answer that is none, or speaks of what the student cannot see."""

import re
import unicodedata
from collections import Counter

_THOUGHTS = re.compile(r"^\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|$)", re.DOTALL)
_REFUSAL = re.compile(
    r"\b(?:as an ai|language model|i(?:'m| am) (?:(?:so|very|really) )?(?:sorry|afraid|unable|not able|not (?:a|qualified))|"
    r"i apologi[sz]e|i (?:can ?not|can't|won't|will not|must decline to|am not going to) (?:\w+ly )?(?:help|assist|provide|"
    r"analy[sz]e|answer|comply|do that|fulfil+|interpret|process|access|give|offer|generate|write|view|read|complete|diagnose)|"
    r"i (?:do not|don't) (?:have (?:access|the ability|enough|sufficient|the (?:data|series|values))|see (?:any|the) (?:data|series|values))|"
    r"(?:please|could you|can you) (?:please )?(?:provide|share|upload|paste|send|supply|attach)|i must decline|"
    r"no (?:data|series|values) (?:was|were|has been|have been) (?:provided|given|attached))\b|^\W*(?:sorry|unable to|unfortunately, i)\b"
)
_PICTURE = r"(?:image|picture|plot|chart|graph|figure|screenshot|diagram|visuali[sz]ation|photo|panel|subplot)s?"
_IMAGE = re.compile(
    rf"\b(?:the|this|that|your|these|both) (?:(?:attached|provided|given|above|uploaded|supplied|line|ecg|top|bottom|upper|lower|"
    rf"first|second|time[- ]series) )*(?:(?!figure|picture){_PICTURE}\b|(?:figure|picture)s? (?:shows?|displays?|depicts?|illustrates?|above|below|you)\b)|"
    rf"\b(?:in|from|at) (?:the|this) (?:\w+ed )?(?:figure|picture)\b(?! of| for)|\b(?:attached|uploaded) {_PICTURE}|"
    r"\b(?:blue|red|orange|green|black|dashed|plotted) (?:line|curve|trace|dots?|markers?|series|data|values)|\b(?:[xy]|horizontal(?! axis deviation)(?= axis (?:shows|is the|repr)))[- ]axis|\bas plotted|\bpictured\b"
)
_NOTES = re.compile(
    r"\b(?:(?:measured|provided|given|supplied|listed) facts|facts (?:above|provided|given|listed)|(?:the|your) (?:system )?prompt(?= (?:says|states|gives|asks))|"
    r"(?:original|german|swedish|provided|source) (?:report|note)|(?:provided|given) (?:labels?|statements)|translat(?:ed|ion) (?:from|of))\b"
)
_UNFINISHED = re.compile(
    r"(?:[,:;(\[=-]|\b(?:an|the|and|or|but|of|to|in|on|at|by|for|from|with|than|that|which|is|are|was|were|has|its|"
    r"about|around|approximately|roughly|between|because|while|then|as)|(?-i: a)|\n\s*\d+\.)$",
    re.IGNORECASE,
)
# Reports are translated from German and Swedish, and small models drift into the large Romance languages.
_FOREIGN = re.compile(
    r"\b(?:und|der|das|ist|mit|ohne|nicht|eine[nrs]?|sonst|keine?|zeigt|och|är|inte|att|eller|utan|visar|les|des|une|est|"
    r"avec|dans|los|las|una|con|del|que|não|uma|della|het|een)\b|\b\w*(?:rhythmus|rytm|flimmer|schenkel|skänkel|kammar|"
    r"kardie|kardi\b|infarkt|hypertrophie|hypertrofi|linkstyp|lagetyp|spannung|störung|sänkning|senkung|normales|normalt|"
    r"unspezifisch|extrasystolen|arrhythmie)\w*"
)


def tidy(text: str) -> str:
    """What goes into the corpus: the reply without a reasoning model's thoughts."""
    return _THOUGHTS.sub("", text.replace("\r\n", "\n")).strip()


def fault_of_form(text: str, given: str) -> str | None:
    """`given` is what the student is told too, so its words are no fault."""
    lower, given = text.lower().replace("\u2019", "'"), given.lower()
    if not re.search(r"\w", text):
        return "empty"
    if re.search(r"[\x00-\x08\ufffd\ud800-\udfff]|<\|\w+\|>", text) or _repeats(lower):
        return "garbled"
    if _REFUSAL.search(lower):
        return "refusal"
    if _IMAGE.search(lower):
        return "speaks of an image"
    if _NOTES.search(lower):
        return "speaks of the teacher's notes"
    if _UNFINISHED.search(text.rstrip("*_ ")) or text.count("```") % 2:
        return "truncated"
    return "not in English" if _is_foreign(lower, given) else None


def _repeats(text: str) -> bool:
    """A model that is stuck says one thing again and again, or recites the series."""
    words = text.split()
    phrases = Counter(zip(*(words[start:] for start in range(8)), strict=False))
    return max(phrases.values(), default=0) >= 4 or bool(re.search(r"(?:[\d.]+, -?){24}", text))


def _is_foreign(text: str, given: str) -> bool:
    other_script = [c for c in text if c > "\u03ff" and c.isalpha() and c not in given]
    if sum(not unicodedata.name(c, "").startswith(("LATIN", "MATHEMATICAL")) for c in other_script) >= 2:
        return True
    words = {word for word in _FOREIGN.findall(text) if not re.search(rf"\b{word}\b", given)}
    return len(words) >= 2 or any(len(word) > 6 for word in words)
