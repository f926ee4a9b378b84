"""Claims about what a record says: an ECG's findings and measurements, a case's label, a person's age and sex."""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from tsllm.pipelines.teachers.ecg import is_ecg, mean_rate, statements_of
from tsllm.pipelines.teachers.verifier.claims import Claim
from tsllm.pipelines.teachers.verifier.evidence import Evidence
from tsllm.pipelines.teachers.verifier.findings import BY_NAME, CAUSES, EVENTS, FINDINGS, HARMLESS, WALLS
from tsllm.pipelines.teachers.verifier.reading import lines_of, plain, sentences_of
from tsllm.schemas.record import Record

Stance = Literal["present", "absent", "possible", "general"]

_NEW_THOUGHT = re.compile(
    r";|\b(?:but|however|although|though|yet|whereas|while|apart from|except|aside from|other than|besides|despite|only)\b|"
    r", (?:and (?=the|there|an?\b|it\b)|with|which|the|there|an?|it|indicating|consistent|so)\b|\band (?=the \w+ (?:is|are|shows)|there|an?\b|shows)"
)
_ABSENT_BEFORE = re.compile(
    r"\b(?:no|not|without|neither|nor|absence|absent|lack\w*|free of|negative for|rather than|instead of|nothing|unlike|against|never)\b|n't\b"
)
_ABSENT_AFTER = re.compile(
    r"^(?:[\w/ -]{0,30}?)(?::? (?:is |are |was |were )?(?:absent|not (?:seen|present|evident|observed|detected|identified|noted|found)|excluded|ruled out|unlikely)|: (?:none|no|negative|normal)\b)"
)
_GENERAL = re.compile(
    r"\b(?:risks?|lead(?:s|ing)? to|progress\w*|develop\w*|predispos\w+|if|rul(?:e|ing) out|exclude|exclusion|monitor\w*|watch\w*|"
    r"screen\w*|evaluat\w+|assess\w*|check\w*|investigat\w+|work-?up|differential|causes (?:include|of)|such as|e\.g|mimic\w*|mask\w*|"
    r"obscure\w*|prevent\w*|future|complications?|consider\w*|associated with|seen in|occurs? in|common in|need for|require\w*|warrant\w*)\b"
)
_POSSIBLE = re.compile(r"\b(?:may|might|could|can|often|sometimes|commonly)\b")
_REFERENCE = re.compile(
    r"\b(?:above|below|over|under|than|exceed\w*|range|defin\w+|threshold|limit|criteri\w+|typical\w*|normally|least|target)\b[^.;]{0,24}$|[<>≤≥]\s?$"
)
_RATE = re.compile(
    r"(\d{2,3}(?:\.\d+)?)(?:(?: ?- ?| to | and )(\d{2,3}))? ?(?:bpm|beats|/ ?min|per minute|(?:times )?a minute)|\b(?:rate|hr|pulse)\b(?:[ :,(~≈]+(?:is|of|was|at|about|around|approximately|roughly))*[ :,(~≈]+(\d{2,3})\b(?! ?(?:hz|-|to))"
)
_MEASUREMENT = re.compile(
    r"(\d+(?:\.\d+)?) ?(?:ms|msec|milliseconds?|mm|mv|millivolts?|°|degrees)(?!\w)|\b(0\.\d+) ?(?:s|sec|seconds?)\b"
)
_LEAD = re.compile(r"\b(v\d{1,2}|av[a-z])\b|\bleads? (iv|vi+)\b")
_AGE = re.compile(r"\b(\d{1,3})[- ](?:years?[- ](?:old|of age)|y/?o)\b|\baged?:? (?:of )?(\d{1,3})\b")
_SEXES = {"male": r"\b(?:male|man|gentleman|boy|he|his)\b", "female": r"\b(?:female|woman|lady|girl|she|her)\b"}
_WALL = r"(?:(?:infer|anter|poster|sept|later)(?:ior|al|o)[-/ ,]*(?:and )?)+"


class Mention(NamedTuple):
    name: str
    stance: Stance
    start: int
    end: int


def record_claims(text: str, evidence: Evidence) -> Iterator[Claim]:
    record = evidence.record
    checks = [_attributes] if record.attributes else []
    if is_ecg(record):
        checks += [_findings, _measurements]
    elif evidence.labelled:
        checks.append(_labels)
    for words in _sentences(text) if checks else ():
        for check in checks:
            yield from (claim._replace(words=words) for claim in check(words.lower(), evidence))


def _sentences(text: str) -> Iterator[str]:
    return (sentence for line in lines_of(plain(text)) for sentence in sentences_of(line))


def _stance(sentence: str, start: int, end: int) -> Stance:
    before, after = _NEW_THOUGHT.split(sentence[:start])[-1], _NEW_THOUGHT.split(sentence[end:])[0]
    if _GENERAL.search(sentence[:start].split(";")[-1]) or re.match(r" (?:cannot|can't|should|must) be ", after):
        return "general"
    if _ABSENT_BEFORE.search(before.split(":")[-1]) or _ABSENT_AFTER.match(after):
        return "absent"
    if re.match(r"[\w/ -]{0,24}:", after):
        return "general"  # a heading
    return "possible" if _POSSIBLE.search(sentence[:start]) else "present"


def _mentions(sentence: str) -> Iterator[Mention]:
    rest = sentence
    for finding in FINDINGS:
        for found in finding.english.finditer(rest):
            yield Mention(finding.name, _stance(sentence, *found.span()), *found.span())
            rest = rest[: found.start()] + "_" * len(found[0]) + rest[found.end() :]


def _closure(names: Iterable[str], *, allowed: bool) -> set[str]:
    found, new = set[str](), set(names)
    while new:
        found |= new
        new = {other for name in new for other in BY_NAME[name].kind_of + BY_NAME[name].allows * allowed} - found
    return found


def tells_of_events(text: str) -> bool:
    """Whether it names something that happens at one moment of a recording."""
    lower = text.lower()
    names = {mention.name for mention in _mentions(lower)} | {f.name for f in FINDINGS if f.foreign.search(lower)}
    return not EVENTS.isdisjoint(_closure(names, allowed=False))


def _recorded_findings(record: Record) -> tuple[set[str], set[str]]:
    """Those that the record's labels state, and all that its labels or its report give ground for."""
    stated = {mention.name for words in statements_of(record) for mention in _mentions(words.lower())}
    report = " ".join([record.report or "", record.facts.get("heart_axis", "")]).lower()
    reported = {m.name for words in _sentences(report) for m in _mentions(words) if m.stance != "absent"}
    reported |= {finding.name for finding in FINDINGS if finding.foreign.search(report)}
    reported |= {
        name for name, key in [("extra beats", "extra_beats"), ("pacemaker", "pacemaker")] if record.facts.get(key)
    }
    if "normal" not in stated:
        # A machine's "normal ECG" does not outweigh a cardiologist's diagnosis.
        reported = reported - {"normal"} | {"abnormal"} if stated - HARMLESS else reported
    return _closure(stated, allowed=False), _closure(stated | reported, allowed=True)


def _findings(sentence: str, evidence: Evidence) -> Iterator[Claim]:
    mentions = list(_mentions(sentence))
    if not mentions:
        return
    record, rates = evidence.record, evidence.heart_rates
    stated, allowed = _recorded_findings(record)
    if rates:
        by_rate = {"bradycardia": mean_rate(rates) < 60, "tachycardia": mean_rate(rates) > 100}
        names = [name for name, holds in by_rate.items() if holds]
        allowed |= {*names, *(f"sinus {name}" for name in names if "sinus rhythm" in allowed)}
    for name, stance, start, end in mentions:
        if stance == "absent":
            is_narrowed = re.search(
                r"\b(?:other|further|additional|acute|new|significant|higher|advanced)\b", sentence[:start][-40:]
            )
            if not is_narrowed:
                yield Claim("diagnosis", name not in stated, sentence)
        elif name == "normal" and re.search(
            r"\botherwise\b|\b(?:apart|aside) from\b|\bother than\b|\bexcept\b", sentence
        ):
            continue
        elif stance == "present" or (stance == "possible" and not (name in CAUSES and allowed - HARMLESS)):
            yield Claim("diagnosis", name in allowed, sentence)
            if name in ("infarction", "ischemia", "injury"):
                yield from _place_and_age(sentence[:start], sentence[end:], record)


def _place_and_age(before: str, after: str, record: Record) -> Iterator[Claim]:
    known = " ".join([*statements_of(record), record.report or ""]).lower()
    known = re.sub(r"\w*(?:anter|poster)\w+ (?:fascicular|hemi)", "", known)
    said = re.search(rf"\b{_WALL}(?:wall |myocardial |subendocardial )*$", before)
    said = said or re.match(rf" (?:in|of|involving|affecting) (?:the )?{_WALL}", after)
    for stem in WALLS.values() if said else ():
        if said and re.search(stem, said[0]):
            yield Claim("diagnosis", bool(re.search(stem, known)), before)
    if re.search(r"\b(?:acute|recent|evolving|fresh|ongoing)(?: [\w-]+){0,3} $", before):
        stages = " ".join(record.facts.get("infarction_stages", ()))
        yield Claim(
            "diagnosis", bool(re.search(r"acute|recent|akut|frisch|f.rsk|Stadium I\b", known + stages)), before
        )


def _measurements(sentence: str, evidence: Evidence) -> Iterator[Claim]:
    """An interval or an amplitude that the record does not give was made up, since no teacher is told one."""
    record, rates = evidence.record, evidence.heart_rates
    reported = set(re.findall(r"\d+(?:\.\d+)?", record.report or ""))
    for found in _RATE.finditer(sentence):
        low, high = float(found[1] or found[3]), float(found[2] or found[1] or found[3])
        if _REFERENCE.search(sentence[: found.start()]) or (low, high) == (60, 100) or found[1] in reported:
            continue
        slack = max(3, 0.06 * high)
        yield Claim("number", bool(rates) and low - slack <= mean_rate(rates) <= high + slack, sentence)
    for found in _MEASUREMENT.finditer(sentence) if not evidence.tracks else ():
        if not _REFERENCE.search(sentence[: found.start()]) and "every" not in sentence[: found.start()][-8:]:
            yield Claim("number", (found[1] or found[2]) in reported, sentence)
    leads = {channel.name.lower() for channel in record.channels}
    for found in _LEAD.finditer(sentence):
        if found[0] not in ("avb", "avg"):
            yield Claim("channel", (found[1] or found[2]) in leads, sentence)


def _attributes(sentence: str, evidence: Evidence) -> Iterator[Claim]:
    attributes = evidence.record.attributes
    age, sex = attributes.get("age", ""), attributes.get("sex", "").lower()
    for found in _AGE.finditer(sentence) if "sex" in attributes or age else ():
        if not _REFERENCE.search(sentence[: found.start()]):
            yield Claim("attribute", (found[1] or found[2]) in re.findall(r"\d+", age), sentence)
    for name, pattern in _SEXES.items() if sex in _SEXES else ():
        if re.search(pattern, sentence):
            yield Claim("attribute", name == sex, sentence)
    for key, unit in (("height", "cm"), ("weight", "kg")):
        for number in re.findall(rf"(\d+(?:\.\d+)?) ?{unit}\b(?!/)", sentence) if sex or age else ():
            yield Claim(
                "attribute",
                float(number) in map(float, re.findall(r"\d+(?:\.\d+)?", attributes.get(key, ""))),
                sentence,
            )


def _labels(sentence: str, evidence: Evidence) -> Iterator[Claim]:
    """Another class of the dataset is a wrong label, unless the record's own text names it too."""
    record, rest = evidence.record, sentence
    told = " ".join([record.report or "", *(text for _, text in record.texts)]).lower()
    for label in sorted({*record.classes, *record.labels}, key=lambda label: (-len(label), label)):
        words = r"[-_ ]".join(map(re.escape, re.split(r"[-_\s]+", label.lower())))
        is_a_word = re.search(r"[^\W\d]{3}", label)
        for found in re.finditer(
            rf"(?<!\w){words}(?!\w)" if is_a_word else rf"\b(?:class|label\w*|category):? '?{words}(?!\w|\.\d)", rest
        ):
            stance = _stance(sentence, *found.span())
            if stance == "absent":
                yield Claim("label", label not in record.labels, sentence)
            elif stance == "present" and not re.search(
                r"\b(?:than|from|to|versus|vs|or)\b[\w ]{0,12}$", sentence[: found.start()]
            ):
                yield Claim("label", label in record.labels or bool(is_a_word and found[0] in told), sentence)
            rest = rest[: found.start()] + "_" * len(found[0]) + rest[found.end() :]
