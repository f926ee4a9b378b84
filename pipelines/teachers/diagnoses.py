"""A short lexicon of ECG diagnoses. A report may name only those that its record's statements name.

The same lexicon reads the report and the statements, so it needs no table of a dataset's codes.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_ABBREVIATIONS = {
    "MI": "myocardial infarction",
    "STEMI": "acute infarction with ST elevation",
    "NSTEMI": "acute infarction",
    "LVH": "left ventricular hypertrophy",
    "RVH": "right ventricular hypertrophy",
    "LAE": "left atrial enlargement",
    "RAE": "right atrial enlargement",
    "LBBB": "left bundle branch block",
    "RBBB": "right bundle branch block",
    "IRBBB": "incomplete right bundle branch block",
    "LAFB": "left anterior fascicular block",
    "LPFB": "left posterior fascicular block",
    "LAD": "left axis deviation",
    "RAD": "right axis deviation",
    "AF": "atrial fibrillation",
    "AFib": "atrial fibrillation",
    "SVT": "supraventricular tachycardia",
    "VT": "ventricular tachycardia",
    "PVC": "ventricular premature complex",
    "PAC": "atrial premature complex",
    "NSR": "sinus rhythm",
}
_ABBREVIATION = re.compile(rf"\b({'|'.join(_ABBREVIATIONS)})s?\b")


def _either_order(subject: str, state: str) -> str:
    """As in "ST depression", "the ST segments are depressed" and "depressed ST segments"."""
    between = r"(?:[ :/]+(?:segments?|waves?|intervals?|complex(?:es)?|is|are|was|appears?|shows?|t|\w+ly))*[ :]+"
    return rf"\b(?:{subject}){between}(?:{state})|\b(?:{state})\w*(?: (?:amplitude|of|the|in))* (?:{subject})\b"


class Diagnosis(NamedTuple):
    """`details` names the kinds of qualifier that change its meaning, and `implies` what else may then be said."""

    pattern: str
    details: str = ""
    implies: str = ""


_CHANGE = "chang|abnormal|alter"
_LEXICON = {
    "infarction": Diagnosis(r"infarct\w*|heart attacks?", "wall age"),
    "ischemia": Diagnosis(r"ischa?emi\w+", "wall"),
    "injury": Diagnosis(r"(?:subendocardial|subepicardial|myocardial) injury|injury pattern", "wall"),
    "hypertrophy": Diagnosis(r"hypertroph\w+|thicken\w+", "side chamber wall"),
    "enlargement": Diagnosis(r"enlarge\w+|overload|dilat\w+|(?<=atrial )abnormality", "side chamber"),
    "bundle block": Diagnosis(r"bundle(?: branch)? block", "side extent", "conduction wide_qrs"),
    "fascicular block": Diagnosis(r"fascicular block|hemi ?block", "side wall", "conduction"),
    "av block": Diagnosis(r"(?:av|a v|atrioventricular|heart) block|mobitz|wenckebach", "degree extent", "conduction"),
    "conduction": Diagnosis(r"conduction (?:disturbance|defect|delay|abnormalit|disorder)"),
    "pre-excitation": Diagnosis(r"wolff? parkinson|\bwpw|pre ?excitation|delta wave", "", "conduction"),
    "sinus": Diagnosis(r"\bsinus\b(?! node)"),
    "fibrillation": Diagnosis(r"fibrillation", "chamber", "arrhythmia"),
    "flutter": Diagnosis(r"flutter", "chamber", "arrhythmia"),
    "tachycardia": Diagnosis(r"tachycardi\w+", "chamber"),
    "bradycardia": Diagnosis(r"bradycardi\w+", "chamber"),
    "arrhythmia": Diagnosis(r"arrhythmia", "chamber"),
    "extra beats": Diagnosis(
        r"(?:premature|ectopic)(?: \w+)? (?:complex|beat|contraction)\w*|extrasystol\w+|ectopy", "chamber"
    ),
    "bigeminy": Diagnosis(r"bigemin\w+", "", "extra_beats"),
    "trigeminy": Diagnosis(r"trigemin\w+", "", "extra_beats"),
    "pacemaker": Diagnosis(r"(?<!natural )(?<!normal )(?<!own )(?<!'s )pacemaker|paced (?:rhythm|beat)|pacing spike"),
    "long qt": Diagnosis(_either_order("qtc?", "long|prolong")),
    "long pr": Diagnosis(_either_order("pr", "long|prolong"), "", "conduction"),
    "short interval": Diagnosis(_either_order("qtc?|pr", "short")),
    "st elevation": Diagnosis(_either_order("st", "elevat|raised"), "wall", "st_change"),
    "st depression": Diagnosis(_either_order("st", "depress"), "wall", "st_change"),
    "st change": Diagnosis(_either_order("st", _CHANGE), "wall"),
    "inverted t": Diagnosis(_either_order("t", "inver|negative"), "wall", "t_change"),
    "flat t": Diagnosis(_either_order("t", "flat|low"), "wall", "t_change"),
    "tall t": Diagnosis(_either_order("t", "tall|peaked|hyperacute"), "wall", "t_change"),
    "t change": Diagnosis(_either_order("t", _CHANGE), "wall"),
    "q waves": Diagnosis(r"\bq waves?", "wall", "qrs_change"),
    "qrs change": Diagnosis(_either_order("qrs", _CHANGE)),
    "wide qrs": Diagnosis(_either_order("qrs", "wide|broad|prolong")),
    "low voltage": Diagnosis(_either_order("(?:qrs )?voltages?", "low|reduced")),
    "high voltage": Diagnosis(_either_order("(?:qrs )?voltages?", "high|increased|criteria")),
    "axis": Diagnosis(r"\baxis\b", "side axis"),
    "digitalis": Diagnosis(r"digitalis|digoxin", "", "st_change t_change"),
    "electrolytes": Diagnosis(r"electrolyt\w+"),
    "aneurysm": Diagnosis(r"aneurysm"),
    "normal": Diagnosis(
        _either_order(
            "ecg|ekg|electrocardiogram|tracing|recording|study|st|t|qrs|qtc?|pr",
            r"(?:normal|unremarkable)\b(?! sinus)",
        )
        + r"|normal (?:resting )?(?:12 lead )?(?:ecg|electrocardiogram)|no (?:significant )?abnormalit",
        implies="sinus",
    ),
    "abnormal": Diagnosis(_either_order("ecg|ekg|electrocardiogram|tracing|study", r"abnormal\b")),
    "normal rate": Diagnosis(_either_order("(?:resting |heart )*rate", r"normal\b")),
    "male": Diagnosis(r"\b(?:man|male|gentleman)\b"),
    "female": Diagnosis(r"\b(?:woman|female|lady)\b"),
}
_PATTERNS = {name: re.compile(diagnosis.pattern) for name, diagnosis in _LEXICON.items()}
_HARMLESS = {"normal", "sinus", "axis", "normal rate", "male", "female"}
_MOMENTARY = {"extra beats", "bigeminy", "trigeminy"}

# A report may use these words only if a statement does, word for word.
_OTHER_TERMS = re.compile(
    r"(?:peri|myo|endo)carditis|cardiomyopathy|brugada|embolism|hypertension|hyp(?:er|o)(?:kal|calc)a?emia|effusion"
    r"|heart failure|coronary|junctional|idioventricular|escape rhythm|asystole|torsade|dextrocardia|\bstrain\b"
    r"|early repolari[sz]ation|r(?: wave)? progression|\bu waves?|sinoatrial block|bifascicular|sick sinus"
    r"|\b(?:v[1-6]|av[rlf])\b|\bleads? i{1,3}\b"
)

_WALL_STEMS = {"infer": "inferior", "anter": "anterior", "poster": "posterior", "later": "lateral", "sept": "septal"}
_LAY_WALLS = {"lower": "inferior", "bottom": "inferior", "front": "anterior", "back": "posterior"}
_WALL = r"(?:(?:infero|antero|postero|septo) ?)*(?:inferior|anterior|posterior|lateral|septal|septum|apical)"
_WALLS = rf"{_WALL}(?:(?:,? and |, |/| ){_WALL})*"
_ANY_WALL = re.compile(rf"\b{_WALL}|\b({'|'.join(_LAY_WALLS)}) (?:wall|of the heart)")
_ANY_SIDE = re.compile(r"\b(left|right) (?:\w+ )?(?:ventric\w+|atri\w+|chamber|side|bundle|branch)")
_QUALIFIERS = {
    "side": {"left": r"left(?:ward)?", "right": r"right(?:ward)?"},
    "chamber": {
        "atrial": r"atrial|atri(?:um|a)|supraventricular",
        "ventricular": r"ventricular|ventricles?",
        "sinus": "sinus",
    },
    "extent": {"complete": "complete", "incomplete": "incomplete|partial"},
    "degree": {"first": "first|1st", "second": "second|2nd|mobitz|wenckebach", "third": "third|3rd"},
    "age": {"old": "old|prior|previous|healed|past|remote", "acute": "acute|recent|evolving|fresh|ongoing"},
    "axis": {word: word for word in ("normal", "horizontal", "vertical", "sagittal", "extreme")},
}
_QUALIFIER = "|".join(words for kind in _QUALIFIERS.values() for words in kind.values())
_FILLER = r"myocardial|wall|degree|subendocardial|electrical|cardiac|heart|qrs|frontal|plane|possible|non ?specific"
_BEFORE = re.compile(rf"(?:\b(?:{_WALLS}|{_QUALIFIER}|{_FILLER}) )*$")
_LINK = r"is|are|was|in|of|to|the|an?|involv\w+|affect\w+|deviat\w+|shift\w+|towards?|shows|changes|\w+ly"
_AFTER = re.compile(rf"(?:(?::| \(| (?:{_LINK})\b)+ ?(?:{_WALLS}|(?:left |right )?(?:{_QUALIFIER}))\b)?")
_DENIAL = re.compile(r"\b(?:no|not|without|absence of|free of)(?: (?:an?|any|signs?|evidence|of|show|in|\w+ly))* $")


class Mention(NamedTuple):
    name: str
    words: str
    qualifiers: frozenset[str]
    walls: frozenset[str]
    is_denied: bool = False


def unsupported_diagnoses(text: str, statements: Sequence[str]) -> list[str]:
    """The words in `text` that name a diagnosis, a place or a lead that no statement supports, or that deny one."""
    stated = [mention for statement in statements for mention in _stated(statement)]
    if {mention.name for mention in stated} - _HARMLESS:
        stated.append(Mention("abnormal", "", frozenset(), frozenset()))
    text, recorded = _normalised(text), _normalised("; ".join(statements))
    wrong = [mention.words for mention in _mentions(text) if not _is_supported(mention, stated)]
    wrong += [term for term in _OTHER_TERMS.findall(text) if term not in recorded]
    sides = {found[1] for found in re.finditer(r"\b(left|right)\b(?! axis)", recorded)}
    wrong += [found[0] for found in _ANY_SIDE.finditer(text) if found[1] not in sides]
    walls = _walls_in(recorded)
    return list(dict.fromkeys(wrong + [found[0] for found in _ANY_WALL.finditer(text) if _walls_in(found[0]) - walls]))


def is_momentary(statement: str) -> bool:
    """Whether it names something that happens at one moment of a recording, such as a premature beat."""
    is_paroxysm = bool(re.search(r"paroxysm|ventricular tachycardia", _normalised(statement)))
    return is_paroxysm or any(mention.name in _MOMENTARY for mention in _stated(statement))


def _normalised(text: str) -> str:
    text = _ABBREVIATION.sub(lambda found: _ABBREVIATIONS[found[1]], text.replace("\u2019", "'"))
    return re.sub(r"[ \t\u2010-\u2013-]+", " ", re.sub(r"[*_`]", "", text.lower()))


def _mentions(text: str) -> Iterator[Mention]:
    for name, pattern in _PATTERNS.items():
        kinds = _LEXICON[name].details.split()
        for found in pattern.finditer(text):
            before, after = text[max(found.start() - 120, 0) : found.start()], _AFTER.match(text, found.end())
            lead_in = _BEFORE.search(before)
            assert lead_in is not None and after is not None  # both may match nothing
            words = lead_in[0] + found[0] + (after[0] if kinds else "")
            qualifiers = {
                qualifier
                for kind in kinds
                for qualifier, spelling in _QUALIFIERS.get(kind, {}).items()
                if re.search(rf"\b(?:{spelling})\b", words)
            }
            walls = _walls_in(words) if "wall" in kinds else frozenset()
            denial = _DENIAL.search(before[: lead_in.start()])
            yield Mention(name, (denial[0] if denial else "") + words, frozenset(qualifiers), walls, bool(denial))


def _walls_in(words: str) -> frozenset[str]:
    walls = set()
    for found in _ANY_WALL.finditer(words):
        named = [_LAY_WALLS[found[1]]] if found[1] else [w for stem, w in _WALL_STEMS.items() if stem in found[0]]
        walls.update(named or [found[0]])
    return frozenset(walls)


@lru_cache(maxsize=1024)
def _stated(statement: str) -> tuple[Mention, ...]:
    """What a statement names, and what that implies."""
    mentions = list(_mentions(_normalised(statement)))
    for mention in [mention for mention in mentions if not mention.is_denied]:
        implied = (name.replace("_", " ") for name in _LEXICON[mention.name].implies.split())
        mentions += [mention._replace(name=name) for name in implied]
        if mention.name == "av block" and "first" in mention.qualifiers:
            mentions.append(mention._replace(name="long pr"))
        if mention.name == "av block" and "third" in mention.qualifiers:
            mentions.append(mention._replace(qualifiers=mention.qualifiers | {"complete"}))
    return tuple(mentions)


def _is_supported(mention: Mention, stated: Iterable[Mention]) -> bool:
    """Its walls must be exactly those of one or more statements: an anteroseptal infarct is no anterior one."""
    if mention.name == "axis" and not mention.qualifiers:
        return True
    matches = [
        one
        for one in stated
        if (one.name, one.is_denied) == (mention.name, mention.is_denied) and mention.qualifiers <= one.qualifiers
    ]
    covered = frozenset[str]().union(*(one.walls for one in matches if one.walls <= mention.walls))
    return bool(matches) and covered == mention.walls
