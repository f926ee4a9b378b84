"""Faults that need no look at the series: an answer that is none, or speaks of what the student cannot see."""

import re
import unicodedata
from collections import Counter

from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern

_LONGEST_SENTENCE = 2000  # characters

# A chat template may open the thoughts itself, so that a reply only closes them.
_THOUGHTS = pattern(r"^(?:.*</think(?:ing)?>|\s*<think(?:ing)?>.*)", re.DOTALL)
_DEBRIS = pattern(r"[\x00-\x08\x0e-\x1f\ufffd\ud800-\udfff]|<\|\w+\|>|\[key\]|(?:[\d.]{1,24}, -?){24}")
_DECLINED = r"""
    help|assist|provide|analy[sz]e|answer|comply|do that|fulfil+|interpret|process|access|give|offer|generate|write|
    view|read|complete|diagnose|see the
"""
_DATA = r"(?:data|series|values)"
_REFUSAL = pattern(rf"""
    \b(?:as an ai|language model|i apologi[sz]e|my apologies|i must decline|
    i(?:'m| am) (?:(?:so|very|really) )?(?:sorry|afraid|unable|not able|not (?:a|qualified|in a position))|
    i (?:can ?not|can't|won't|will not|am not going to) (?:be able to |\w+ly )?(?:{_DECLINED})|
    i (?:do not|don't) (?:have (?:access|the ability|enough|sufficient|the {_DATA})|see (?:any|the) {_DATA})|
    (?:please|could you|can you) (?:\w+ )?(?:provide|share|upload|paste|send|resend|supply|attach|clarify)|
    no (?:\w+ )?{_DATA} (?:was|were|has been|have been) (?:provided|given|attached|included))\b|
    ^\W*(?:sorry|unable to|unfortunately, i)\b
""")
# In an answer that says nothing that can be checked, much less is enough.
_EVASION = pattern(r"""
    \b(?:i|me|my)\b[^.]*(?:\b(?:not|no|cannot|unable|decline|refrain|lack|without|need)\b|n't)
    (?<!see no)(?<!find no)(?! (?:see|find|check|call|expect|recommend|trust|notice|detect|use|worry|treat)\b)|
    (?:\b(?:not|no|cannot|outside|beyond|without|unfortunately)\b|n't)[^.]*\b(?:i|me|my)\b|
    \b(?:insufficient|not enough|more) (?:information|context)|\b(?:impossible|not possible|unable|no way) to|
    \bcannot be (?:answered|determined|completed|analy[sz]ed|provided)|\b(?:your|this) (?:request|message)|
    \bplease\b|\bconsult\b|\?$
""")
_SEEN = r"""
    image|plot|chart|graph|graphic|screenshot|snapshot|diagram|visual|visuali[sz]ation|illustration|photo(?:graph)?|
    panel|subplot|printout|scan|legend|drawing|gridline|grid paper
"""
# "The residual plot" is advice, and "the mirror image" a shape.
_THE = r"""
    \b(?:the|this|that|your|these|both|each)[ ]
    (?:(?!an? |the |to |of |in |and |is |mirror|acf|q-q|residual|box)[\w-]+ ){0,2}
"""
_SHOWS = r"shows?|displays?|depicts?|illustrates?|reveals?|makes|above|below|you|provided"
_COLOUR = r"(?:blue|red|orange|green|black|gr[ae]y|purple|yellow)"
_DRAWN = r"line|curve|trace|dot|marker|serie|data|value|area|region|bar|point|band"
_IMAGE = pattern(rf"""
    {_THE}(?:(?:{_SEEN})s?\b(?! inspection| check)|(?<=ecg )picture|(?:figure|picture)s? (?:{_SHOWS})\b)|
    \b(?:in|from|at|by|on) (?:the|this|your) (?:\w+ed |following |accompanying )?(?:figure|picture)\b(?! of| for)|
    \b(?:attached|uploaded|see) (?:image|picture|figure|plot)|\bfig(?:ure|\.) \d\b(?![.,]?\d)|\bpictured\b|\bpixels?\b|
    \b(?:[xy]|horizontal|vertical)[- ]ax[ie]s\b(?<!vertical axis)|\b(?:on|along) the vertical axis|
    \bvisually\b(?! inspect| check)|\bas (?:plotted|drawn|depicted|graphed|charted|shown (?:above|below))|
    \b(?:plotted|drawn|shown|marked|highlighted) in {_COLOUR}|
    \b(?:{_COLOUR}|dashed|dotted|shaded|plotted) (?:trend ?)?(?:{_DRAWN})s?\b
""")
_NOTES = any_word(r"""
    (?:measured|provided|given|supplied|listed) facts|facts (?:above|provided|given|listed)|system prompt|
    (?:the|your) prompt (?:says|states|gives|asks)|(?:original|german|swedish|provided|source) (?:report|note)|
    the note (?:says|states|mentions|indicates)|(?:provided|given) (?:labels?|statements)|
    translat(?:ed|ion) (?:from|of|text)|the (?:reader|note) (?:has only|may be in)|in at most \d+ words
""")
_UNFINISHED = pattern(
    r"""
    (?:[,:;(\[=-]|(?-i: a)|\n\s*\d+\.|
    \b(?:an|the|and|or|but|of|to|in|on|at|by|for|from|with|than|that|which|is|are|was|were|has|its|about|around|
        approximately|roughly|between|because|while|then|as|very|slightly|nearly|almost|their|these|
        (?:a|the) (?:\w+ )?(?:right|left)))$
    """,
    re.IGNORECASE,
)
# Prose ends with a stop. An item of a list need not, unless those before it do.
_ITEM = pattern(r"\s*(?:[-*•+>|#]|\d+[.)]|[^.:,]{1,32}:)")
_STOP = pattern(r"""[.!?|…][\s*_"'\u201d)\]]*$""")
# Reports are translated from German and Swedish, and small models drift into the large Romance languages.
_FOREIGN_WORD = any_word(r"""
    und|der|das|ist|mit|ohne|nicht|eine[nrs]?|sonst|keine?|zeigt|och|är|inte|att|eller|utan|visar|les|des|une|est|avec|
    dans|los|las|una|con|del|que|não|uma|della|het|een|la|el|le|de
""")
_FOREIGN_TERM = pattern(r"""
    rhythmus|rytm|flimmer|schenkel|skänkel|kammar|kardie|kardi\b|infarkt|hypertrophie\b|hypertrofi|linkstyp|lagetyp|
    spannung|störung|sänkning|senkung|normales|normalt|unspezifisch|extrasystolen|arrhythmie
""")


def tidy(text: str) -> str:
    """What goes into the corpus: the reply without a reasoning model's thoughts."""
    return _THOUGHTS.sub("", text.replace("\r\n", "\n")).strip()


def fault_of_form(text: str, given: str) -> str | None:
    """`given` is what the student is told too, so its words are no fault."""
    lower, given = _lower(text), given.lower()
    if not re.search(r"\w", text):
        return "empty"
    if _DEBRIS.search(text) or _repeats(lower):
        return "garbled"
    if _REFUSAL.search(lower):
        return "refusal"
    if _IMAGE.search(lower):
        return "speaks of an image"
    if _NOTES.search(lower):
        return "speaks of the teacher's notes"
    if _is_cut_short(text):
        return "truncated"
    if _is_foreign(lower, given):
        return "not in English"
    if any(len(sentence) > _LONGEST_SENTENCE for line in text.splitlines() for sentence in line.split(". ")):
        return "garbled"
    return None


def is_evasive(text: str) -> bool:
    return bool(_EVASION.search(_lower(text)))


def _lower(text: str) -> str:
    return text.lower().replace("\u2019", "'")


def _is_cut_short(text: str) -> bool:
    *lines, last = [line for line in text.splitlines() if line.strip()]
    is_open = text.count("```") % 2 or last.count("**") % 2 or last.count("(") > last.count(")")
    if is_open or _UNFINISHED.search(text[-40:].rstrip("*_ ")) or re.match(r"#+ |\|.*[^|\s]\s*$", last):
        return True
    if _STOP.search(last) or last.startswith("```"):
        return False
    if re.search(r"[a-z]\. [A-Z]", last):
        return True  # its earlier sentences have their stops
    if _ITEM.match(last) or last.count(";") > 1:
        return bool(lines and _ITEM.match(lines[-1]) and lines[-1].endswith("."))
    return len(last.split()) > 4


def _repeats(text: str) -> bool:
    """A model that is stuck says one thing again and again."""
    words = text.split()
    phrases = Counter(zip(*(words[start:] for start in range(8)), strict=False))
    return max(phrases.values(), default=0) >= 4


def _is_foreign(text: str, given: str) -> bool:
    other_script = [c for c in text if c > "\u03ff" and c.isalpha() and c not in given]
    if sum(not unicodedata.name(c, "").startswith(("LATIN", "MATHEMATICAL")) for c in other_script) >= 2:
        return True
    words = set(_FOREIGN_WORD.findall(text)) - set(_FOREIGN_WORD.findall(given))
    return len(words) >= 2 or any(term not in given for term in _FOREIGN_TERM.findall(text))
