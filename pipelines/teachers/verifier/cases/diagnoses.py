"""Claims that an ECG has a finding, or lacks it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from tsllm.pipelines.teachers.ecg import mean_rate, statements_of
from tsllm.pipelines.teachers.verifier.cases.findings import BY_NAME, FINDINGS
from tsllm.pipelines.teachers.verifier.cases.measurements import NORMAL_RATES, lead_claims, measurement_claims
from tsllm.pipelines.teachers.verifier.cases.stance import Stance, stance_of
from tsllm.pipelines.teachers.verifier.cases.waves import normality_claims, unnamed_claims
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.patterns import any_word, blanked, pattern
from tsllm.pipelines.teachers.verifier.reading.markup import sentences_in
from tsllm.schemas.record import Record

_HARMLESS = {"normal", "sinus rhythm"}
# What a report may offer as a possible cause of any abnormality.
_CAUSES = {"ischemia", "coronary disease", "electrolytes", "digitalis", "hypertrophy", "pericarditis", "other disease"}
# These happen at one moment of a recording.
_MOMENTARY = {"extra beats", "supraventricular tachycardia"}
_WALLS = ("infer|diaphragm|lower|bottom", "anter|vorderwand|front", "lateral|side", "sept", "poster|back")

_NARROWED = any_word(r"other|further|additional|acute|new|significant|higher|advanced")
_EXCEPT = any_word(r"(?:apart|aside) from|other than|except|otherwise(?! normal)")
_WALL = r"(?:(?:(?:infer|anter|poster|sept|later)(?:ior|al|o|um)|lower|bottom|front|back|side)[-/ ,]*(?:and )?)+"
_WALL_BEFORE = pattern(rf"\b{_WALL}(?:wall |myocardial |subendocardial )*$")
_WALL_AFTER = pattern(
    rf"(?: \w+)?(?: (?:in|of|on|at|involving|affecting) (?:the |its )?(?:heart's )?|: | \(){_WALL}(?! ?(?:fasc|hemi))"
)
_ACUTE = pattern(r"\b(?:acute|recent|evolving|fresh|ongoing)(?: [\w-]+){0,3} $")
_RECORDED_AS_ACUTE = pattern(r"acute|recent|akut|frisch|f.rsk|stadium i\b")
_FOREIGN_DENIAL = pattern(r"\b(?:kein\w*|ohne|inge[nt]|inga|utan) (?:\w+ ){0,2}\w*$")


class Mention(NamedTuple):
    name: str
    stance: Stance
    start: int
    end: int


def ecg_claims(sentences: Sequence[str], evidence: Evidence) -> Iterator[Claim]:
    stated, allowed = _recorded_findings(evidence.record, evidence.heart_rates)
    for sentence in sentences:
        yield from _finding_claims(sentence, stated, allowed, evidence.record)
        if not evidence.tracks:  # or the checks on the series judge every number
            yield from measurement_claims(sentence, evidence)
        yield from lead_claims(sentence, evidence.record)


def tells_of_events(text: str) -> bool:
    """Whether it names something that happens at one moment of a recording."""
    return not _MOMENTARY.isdisjoint(_closure(_reported(text), allowed=False))


def _mentions(sentence: str) -> Iterator[Mention]:
    rest = sentence
    for finding in FINDINGS:
        for found in finding.english.finditer(rest):
            yield Mention(finding.name, stance_of(sentence, *found.span()), *found.span())
            rest = blanked(rest, *found.span())


@lru_cache(1024)
def _named(statement: str) -> list[str]:
    return [mention.name for mention in _mentions(statement)]


@lru_cache(1024)
def _reported(text: str) -> frozenset[str]:
    """The findings that a text in any of the three languages does not deny."""
    names = {m.name for sentence in sentences_in(text) for m in _mentions(sentence.lower()) if m.stance != "absent"}
    text = text.lower()
    for finding in FINDINGS:
        if any(not _FOREIGN_DENIAL.search(text[: found.start()]) for found in finding.foreign.finditer(text)):
            names.add(finding.name)
    return frozenset(names)


def _closure(names: Iterable[str], *, allowed: bool) -> set[str]:
    found, new = set[str](), set(names)
    while new:
        found |= new
        new = {other for name in new for other in BY_NAME[name].kind_of + BY_NAME[name].allows * allowed} - found
    return found


def _recorded_findings(record: Record, rates: Sequence[float]) -> tuple[set[str], set[str]]:
    """Those that may not be denied, and all that the labels, the report or the heart rate give ground for."""
    stated = {name for words in statements_of(record) for name in _named(words.lower())}
    reported = set(_reported(f"{record.report or ''}\n{record.facts.get('heart_axis', '')}"))
    reported |= {name for name in ("extra beats", "pacemaker") if record.facts.get(name.replace(" ", "_"))}
    if "normal" not in stated and stated - _HARMLESS:
        reported.discard("normal")  # a machine's "normal ECG" does not outweigh a cardiologist's diagnosis
        reported.add("abnormal")
    if rates and not NORMAL_RATES[0] <= round(rate := mean_rate(rates)) <= NORMAL_RATES[1]:
        name = "bradycardia" if rate < NORMAL_RATES[0] else "tachycardia"
        reported.add(f"sinus {name}" if "sinus rhythm" in _closure(stated | reported, allowed=True) else name)
        if not 0.9 * NORMAL_RATES[0] <= rate <= 1.1 * NORMAL_RATES[1]:
            stated.add(name)
    return _closure(stated, allowed=False), _closure(stated | reported, allowed=True)


def _finding_claims(sentence: str, stated: set[str], allowed: set[str], record: Record) -> Iterator[Claim]:
    is_otherwise, rest = "otherwise" in sentence or bool(_EXCEPT.search(sentence)), sentence
    for name, stance, start, end in _mentions(sentence):
        rest = blanked(rest, start, end)
        if stance == "absent":
            if not _NARROWED.search(sentence[:start][-40:]) and not _EXCEPT.search(sentence):
                yield Claim("diagnosis", name not in stated, sentence)
            continue
        is_a_guess_at_a_cause = stance == "possible" and name in _CAUSES and allowed - _HARMLESS
        if stance == "general" or is_a_guess_at_a_cause or (name == "normal" and is_otherwise):
            continue
        yield Claim("diagnosis", name in allowed, sentence)
        if name in ("infarction", "ischemia", "injury"):
            yield Claim("diagnosis", _place_and_age_hold(sentence[:start], sentence[end:], record), sentence)
        if name.startswith(("ST", "inverted", "flat", "Q waves")) and (named := _chest_leads(record.report or "")):
            yield Claim("channel", not (said := _chest_leads(sentence[end:][:40])) or bool(said & named), sentence)
    yield from unnamed_claims(sentence, rest, allowed)
    if not is_otherwise:
        yield from normality_claims(sentence, stated)


def _chest_leads(text: str) -> set[int]:
    """As in "V2-V4" and "v5,6"."""
    leads: set[int] = set()
    for run in re.findall(r"\bv ?[1-6](?:(?:[-,/ ]|and|to)*v?[1-6]\b)*", text.lower()):
        numbers = [int(digit) for digit in re.findall(r"\d", run)]
        leads |= set(range(min(numbers), max(numbers) + 1))
    return leads


def _place_and_age_hold(before: str, after: str, record: Record) -> bool:
    known = " ".join([*statements_of(record), record.report or "", *record.facts.get("infarction_stages", ())]).lower()
    known = re.sub(r"\w*(?:anter|poster)\w+ (?:fascicular|hemi)", "", known)
    said = _WALL_BEFORE.search(before) or _WALL_AFTER.match(after)
    if said and any(re.search(wall, said[0]) and not re.search(wall, known) for wall in _WALLS):
        return False
    is_acute = _ACUTE.search(before) or re.match(r"[ ,(]*(?:of |is |that is )?(?:acute|recent)", after)
    return not is_acute or bool(_RECORDED_AS_ACUTE.search(known))
