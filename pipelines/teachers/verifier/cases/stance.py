"""Whether a sentence asserts a finding or a label, denies it, or only talks about it."""

import re
from typing import Literal

from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern
from tsllm.pipelines.teachers.verifier.words import IS

Stance = Literal["present", "absent", "possible", "general"]

_NEW_THOUGHT = pattern(r"""
    [;:]|
    \b(?:but|however|although|though|yet|whereas|while|apart from|except|aside from|other than|besides|despite|only)\b|
    , (?:and (?=the|an?\b|it\b)|with|which|the|there|an?|it|indicating|consistent|so|some)\b|
    \band (?=the \w+ (?:\w+ )?(?:is|are|shows)|there|an?\b|shows|some)
""")
_ABSENT_BEFORE = pattern(r"""
    \b(?:no|not|without|neither(?! \w+s the)|nor|absence|absent|lack\w*|free of|negative for|rather than|instead of|
        nothing|unlike|against|never|rules out)\b|
    n't\b
""")
_NOT_FOUND = r"not (?:seen|present|evident|observed|detected|identified|noted|found)|excluded|ruled out|unlikely"
_ABSENT_AFTER = pattern(
    rf"[\w/ -]{{0,30}}?(?::? (?:{IS} )?(?:absent|{_NOT_FOUND})|: (?:none|no|not|negative|normal)\b)"
)
_GENERAL_BEFORE = any_word(r"""
    risks?|lead(?:s|ing)? to|progress\w*|develop\w*|predispos\w+|if|(?:rule|ruling) out|exclude|exclusion|
    (?:monitor|watch|screen|evaluat|assess|check|investigat|test|look|work-?up)\w* (?:\w+ )?for|differential|
    causes (?:include|of)|such as|e\.g|mimic\w*|mask\w*|obscure\w*|prevent\w*|future|complications?|consider(?:ation)?|
    (?:is|are|be|often|commonly) (?:associated with|seen in|caused by)|need for|require\w*|warrant\w*|benefit
""")
_GENERAL_AFTER = pattern(r"""
    [\w -]{0,20}? (?:(?:cannot|can't|should|must|may|could) be (?:\w+ed|ruled)\b|less likely|
    (?:is|are) not (?:indicated|needed|required))|[\w/ -]{0,24}:$
""")
_POSSIBLE = any_word(r"may|might|could|can|often|sometimes|commonly")
_REFERENCE = pattern(r"""
    \b(?:above|below|over|under|than|exceed\w*|range|defin\w+|threshold|limit|criteri\w+|typical\w*|normally|least|
    target)\b[^.;]{0,24}$|[<>≤≥]\s?$
""")


def stance_of(sentence: str, start: int, end: int) -> Stance:
    """Towards the words from `start` to `end`."""
    statement = sentence[:start].replace(":", ";").split(";")[-1]
    if _GENERAL_BEFORE.search(statement) or _GENERAL_AFTER.match(sentence, end):
        return "general"
    thought = _NEW_THOUGHT.split(statement)[-1]
    # A denial runs on past a comma only in a list such as "no A, B or C".
    is_a_list = re.search(r"\b(?:or|nor|and)\b", thought.rpartition(",")[2] + sentence[start:])
    if _ABSENT_BEFORE.search(thought if is_a_list else thought.rpartition(",")[2]):
        return "absent"
    after = _ABSENT_AFTER.match(sentence, end)
    if after and not statement.endswith(" of the ") and not _NEW_THOUGHT.search(after[0].replace(":", "")):
        return "absent"
    return "possible" if _POSSIBLE.search(statement) else "present"


def is_reference(before: str) -> bool:
    """Whether a number after these words is a limit from a textbook, and no measurement."""
    return bool(_REFERENCE.search(before))
