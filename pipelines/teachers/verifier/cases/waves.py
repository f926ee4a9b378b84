"""Claims about a wave or an interval of an ECG that name no finding."""

from collections.abc import Iterator

from tsllm.pipelines.teachers.verifier.cases.findings import IS_OR_SHOWS, PULSE, QRS, ST, T_WAVE
from tsllm.pipelines.teachers.verifier.cases.stance import stance_of
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.patterns import any_word

_IS_NORMAL = any_word(r"""
    normal\w*|unremarkable|upright|narrow|isoelectric|flat st|preced\w+|follow\w*|regular\w*|intact|preserved|within|
    usual|expected|healthy|good|clear|consistent|uniform|appropriate\w*|before|each|every|sharp|distinct|identifi\w+|
    well|acceptable|adequate|physiolog\w+|typical|represent\w*|reflect\w*|measur\w+|fine|present|visible|no|none|not|
    nothing|free
""")
# Whatever else is said of a part of the tracing, other than that it is normal, needs one of these findings.
_PARTS = [
    (any_word(r"qtc?|u[- ]waves?"), {"long QT", "electrolytes", "digitalis"}),
    (any_word(r"p-?[rq]"), {"AV block", "long PR", "pre-excitation", "atrial fibrillation"}),
    (any_word(rf"{ST}|{T_WAVE}|j[- ]point"), {"ST/T change", "ST depression", "peaked T", "bundle branch block"}),
    (
        any_word(r"qrs|[rs][- ]waves?"),
        {"abnormal QRS", "wide QRS", "high voltage", "low voltage", "left axis", "right axis", "irregular"},
    ),
    (any_word(r"p[- ]waves?"), {"irregular", "atrial enlargement", "AV block", "supraventricular tachycardia"}),
    (any_word(r"axis"), {"left axis", "right axis"}),
    (any_word(r"voltages?"), {"high voltage", "low voltage"}),
    (any_word(r"block|(?:dropped|skipped) beats?|pauses?"), {"conduction disturbance", "irregular"}),
]

_NORMAL = rf"{IS_OR_SHOWS} (?:normal|within (?:the )?normal|unremarkable)"
# To call these normal is to deny a finding.
_DENIALS = [
    (any_word(rf"normal {PULSE}(?<!rhythm)|(?:rate|pulse|pace){_NORMAL}"), {"bradycardia", "tachycardia"}),
    (
        any_word(rf"regular (?:\w+ )?(?:rhythm|heartbeat)|rhythm{IS_OR_SHOWS} regular|beats regularly"),
        {"atrial fibrillation"},
    ),
    (any_word(rf"normal conduction|(?<!av )conduction{_NORMAL}"), {"conduction disturbance"}),
    (any_word(rf"normal p-?r|p-?r(?: interval)?{_NORMAL}"), {"long PR"}),
    (any_word(rf"narrow qrs|normal qrs duration|{QRS}{IS_OR_SHOWS} narrow"), {"wide QRS"}),
    (any_word(rf"normal qtc?|qtc?(?: interval)?{_NORMAL}"), {"long QT"}),
    (any_word(rf"normal {ST}|{ST}{_NORMAL}"), {"ST depression", "ST elevation"}),
    (any_word(rf"normal {T_WAVE}|{T_WAVE}{_NORMAL}"), {"inverted T", "flat T"}),
    (any_word(rf"normal (?:\w+ )?axis|axis{_NORMAL}"), {"fascicular block"}),
]


def unnamed_claims(sentence: str, rest: str, allowed: set[str]) -> Iterator[Claim]:
    """`rest` is the sentence with the names of findings blanked out."""
    if sentence.endswith(":"):
        return  # a heading
    for words, grounds in _PARTS:
        found = words.search(rest)
        is_asserted = found and stance_of(sentence, *found.span()) == "present"
        if found and is_asserted and not _IS_NORMAL.search(rest[max(found.start() - 60, 0) :].replace("normal _", "")):
            yield Claim("diagnosis", not allowed.isdisjoint(grounds), sentence)


def normality_claims(sentence: str, stated: set[str]) -> Iterator[Claim]:
    for words, denied in _DENIALS:
        if (found := words.search(sentence)) and stance_of(sentence, *found.span()) == "present":
            yield Claim("diagnosis", stated.isdisjoint(denied), sentence)
