"""ECG findings, with their names in English and as PTB-XL's German and Swedish reports spell them."""

import re
from dataclasses import dataclass

from tsllm.pipelines.teachers.verifier.patterns import any_word, pattern


@dataclass(frozen=True)
class Finding:
    name: str
    english: re.Pattern[str]
    foreign: re.Pattern[str]
    kind_of: tuple[str, ...]  # a record with this finding has those too
    allows: tuple[str, ...]  # and may be said to have these


def _finding(name: str, english: str, foreign: str = "(?!)", kind_of: str = "", allows: str = "") -> Finding:
    lists = (tuple(filter(None, names.split(", "))) for names in (kind_of, allows))
    return Finding(name, pattern(rf"\b(?! )(?:{english})(?!\w)"), re.compile(foreign), *lists)


_BBB = r"bundle(?:[- ]branch)?[- ]block"
_AV = r"(?:(?:av|a-v|atrio-?ventricular|heart)[- ](?:nodal )?)"
_BEAT = r"(?:complex(?:es)?|contractions?|beats?|depolari[sz]ations?)"
_EARLY = r"(?:extrasystoles?|ectop\w+)"
_ST = r"st(?:[- ]t)?(?:[- ]segments?)?"
_T = r"t[- ]waves?"
_IS = r"(?::| (?:is|are|was|were|appears?|shows?))?(?: \w+ly)?"
_LARGE = r"(?:enlargement|overload|abnormality|dilat\w+|hypertrophy)"
_PULSE = r"(?:heart |ventricular )?(?:rate|response|pulse|heartbeat|rhythm|pace)"
_BEATS = rf"(?:{_PULSE}|heart|beat(?:s|ing))(?: runs| ticks| pumps)?{_IS}(?: too| very| quite| rather)?"
_GROWN = r"(?:enlarge\w+|thicken\w+|dilat\w+|hypertroph\w+|overload\w*)"


def _grown(chamber: str) -> str:
    return rf"{_GROWN} (?:of the |wall of the )?{chamber}|{chamber}(?: wall| muscle)?(?: looks?)?{_IS} {_GROWN}"


# The more exact name comes first, and uses up its words.
FINDINGS = (
    _finding(
        "normal",
        rf"""(?<!otherwise )(?<!otherwise a )(?<!otherwise an )(?:normal|unremarkable|healthy) (?:resting |
        12-lead )*(?:ecg|ekg|electrocardiogram|tracing|
        study|recording)|(?:ecg|ekg|tracing|recording|electrocardiogram|study){_IS} (?:normal|unremarkable|healthy|
        within normal limits)|no(?:thing| significant| obvious)? (?:abnormal(?:it\w+)?(?! (?!is|are|was|were|seen|
        found|noted|detected|present|in\b|of\b)\w)|abnormal findings|(?:definite )?pathology)(?! (?:of|
        in) (?!the (?:ecg|trac|rec)))|(?:(?<=impression: )|(?<=conclusion: )|(?<=overall: ))(?:normal|
        within normal limits)""",
        r"normal(?:es|t) ekg|ekg normal",
    ),
    _finding(
        "abnormal",
        rf"""abnormal (?:resting |12-lead )*(?:ecg|ekg|electrocardiogram|tracing|study)|(?:ecg|ekg|tracing|
        recording){_IS} abnormal""",
        "pathologisch|patologisk",
    ),
    _finding("sinus bradycardia", r"sinus brady\w*|slow sinus rhythm", r"sinus ?brady", "bradycardia", "sinus rhythm"),
    _finding(
        "sinus tachycardia",
        r"sinus tachy\w*|(?:fast|rapid) sinus rhythm",
        r"sinus ?ta(?:ch|k)y",
        "tachycardia",
        "sinus rhythm",
    ),
    _finding("sinus arrhythmia", r"sinus arrhythmia", r"sinus ?arr?h?yth?mi", "", "sinus rhythm, irregular"),
    _finding("sinus rhythm", rf"sinus rhythm|nsr|rhythm{_IS} (?:\w+ )?sinus", r"sinus ?rh?yth?m"),
    _finding("atrial flutter", r"(?:atrial )?flutter", "flattern|fladder", "", "tachycardia, irregular"),
    _finding(
        "ventricular arrhythmia",
        r"(?<!supra-)ventricular (?:tachycardia|fibrillation)|v-?tach|v-?fib|vt|torsades?|asystole",
    ),
    _finding(
        "atrial fibrillation", r"(?:atrial )?fibrillation|a-?fib|af|irregularly irregular", "flimmer", "irregular"
    ),
    _finding(
        "supraventricular tachycardia",
        r"(?:supraventricular|atrial|junctional) tachycardia|p?svt|avnrt",
        r"(?:supraventrikul\S+|vorhof) ?ta(?:ch|k)y",
        "tachycardia",
    ),
    _finding(
        "supraventricular arrhythmia",
        r"supraventricular arrhythmia|junctional|(?:ectopic atrial|nodal) rhythm",
        r"supraventrikul\S+ arr|ektop|ersatzrh",
        "",
        "irregular",
    ),
    _finding(
        "bradycardia",
        rf"brady(?:cardi[ac])|slow(?:ed)? {_PULSE}|{_BEATS} (?:slow(?:ly)?|sluggish|low|reduced)",
        "brady",
    ),
    _finding(
        "tachycardia",
        rf"""tachy(?:cardi[ac])|(?:fast|rapid|racing|quick) {_PULSE}|{_BEATS} (?:fast|rapid(?:ly)?|quick(?:ly)?|
        racing|high|elevated)|
        rvr""",
        r"ta(?:ch|k)y|g kammarfrekvens",
    ),
    _finding(
        "irregular",
        rf"(?<!regularly )irregular (?:\w+ )?(?:rhythm|heartbeat)|rhythm{_IS} irregular",
        "arr?h?yth?mi|unregelm",
    ),
    _finding("pacemaker", r"(?<!natural )(?<!own )pacemaker|paced|pacing", "schrittmacher"),
    _finding(
        "atrial extra beats",
        rf"""(?:atrial|supraventricular) (?:premature {_BEAT}|{_EARLY})|premature (?:atrial|
        supraventricular) {_BEAT}|pacs?|apcs?""",
        r"supraventrikul\S+ extrasys|sves",
        "extra beats",
    ),
    _finding(
        "ventricular extra beats",
        rf"ventricular (?:premature {_BEAT}|{_EARLY})|premature ventricular {_BEAT}|pvcs?|vpcs?",
        r"(?<!supra)ventrikul\S+ extrasys|\bves\b",
        "extra beats",
    ),
    _finding("bigeminy", r"(?:bi|tri)gemin\w+", "(?:bi|tri)gemin", "extra beats"),
    _finding("extra beats", rf"(?:premature|extra|early) {_BEAT}|{_EARLY}", "extrasys", "", "irregular"),
    _finding(
        "incomplete RBBB",
        rf"(?:incomplete|partial) (?:right {_BBB}|rbbb)|irbbb",
        r"(?:unvollst|inkomplett|ofullst)\S* (?:rechts|h.ger)",
        "RBBB",
    ),
    _finding(
        "incomplete LBBB",
        rf"(?:incomplete|partial) (?:left {_BBB}|lbbb)|ilbbb",
        r"(?:unvollst|inkomplett|ofullst)\S* (?:links|v.nster)",
        "LBBB",
    ),
    _finding("complete RBBB", rf"complete (?:right {_BBB}|rbbb)|crbbb", kind_of="RBBB, wide QRS"),
    _finding("complete LBBB", rf"complete (?:left {_BBB}|lbbb)|clbbb", kind_of="LBBB, wide QRS"),
    _finding(
        "RBBB", rf"right {_BBB}|rbbb|right bundle(?: branch)?", r"rechtsschenkel|gersidigt sk", "bundle branch block"
    ),
    _finding(
        "LBBB",
        rf"left {_BBB}|lbbb|(?<!of the )left bundle(?: branch)?",
        r"linksschenkel|nstersidigt sk",
        "bundle branch block",
        "ST/T change",
    ),
    _finding(
        "bundle branch block",
        _BBB,
        r"schenkelblock|nkelblock",
        "conduction disturbance",
        "wide QRS, intraventricular delay, abnormal QRS",
    ),
    _finding(
        "LAFB",
        r"(?<!right )(?:left )?anterior (?:fascicular block|hemi-?block)|lafb|lahb",
        r"linksanterior|lahb|mre (?:hemi|fascik)",
        "fascicular block",
        "left axis",
    ),
    _finding(
        "LPFB",
        r"(?:left )?posterior (?:fascicular block|hemi-?block)|lpfb|lphb",
        r"linksposterior",
        "fascicular block",
        "right axis",
    ),
    _finding("right hemiblock", r"right \w+ (?:fascicular block|hemi-?block)"),
    _finding(
        "fascicular block",
        r"(?:bi|tri)?fascicular block|hemi-?block",
        "hemiblock|faszikul",
        "conduction disturbance",
        "intraventricular delay",
    ),
    _finding(
        "third degree block",
        rf"(?:third|3rd)[- ]degree {_AV}?block|complete {_AV}block|3avb",
        r"a-?v[- ]block iii",
        "AV block",
    ),
    _finding(
        "second degree block",
        rf"(?:second|2nd)[- ]degree {_AV}?block|(?:second|2nd)[- ]degree(?=\))|mobitz|wenckebach|2avb",
        r"a-?v[- ]block ii\b",
        "AV block",
    ),
    _finding(
        "first degree block",
        rf"(?:first|1st)[- ]degree {_AV}?(?:block|delay)|1avb",
        r"a-?v[- ]block i\b",
        "AV block, long PR",
    ),
    _finding("AV block", rf"{_AV}block", r"a-?v[- ]block", "conduction disturbance"),
    _finding(
        "long PR",
        rf"(?:prolonged|long) p-?r|p-?r(?: interval)?{_IS} (?:prolong\w+|long)",
        r"p-?[qr][- ](?:zeit|tid|verl)",
        "",
        "first degree block",
    ),
    _finding(
        "pre-excitation",
        r"wolff?[- ]parkinson\S*|wpw|pre-?excitation|delta waves?|short p-?r",
        "wpw|exzitation",
        "conduction disturbance",
        "wide QRS",
    ),
    _finding(
        "intraventricular delay",
        r"intraventricular (?:conduction )?(?:disturbance|delay|block|defect)|ivcd",
        r"intraventrikul",
        "conduction disturbance",
        "wide QRS",
    ),
    _finding(
        "conduction disturbance",
        r"conduction (?:disturbance|abnormalit|defect|delay|disease|disorder|block)\w*",
        "leitungsst|leitungsverz|ledningshinder",
    ),
    _finding(
        "wide QRS",
        rf"""(?:wide|widened|broad|prolonged) qrs|qrs(?: complex(?:es)?| duration)?{_IS} (?:wide\w*|broad\w*|
        prolong\w+)""",
        "qrs-verbreit|breddök",
    ),
    _finding(
        "long QT",
        rf"(?:long|prolonged)[- ]qtc?|qtc?(?:[- ]interval)?{_IS} (?:prolong\w+|long)",
        r"qt-verl|ngd qt",
        "ST/T change",
    ),
    _finding(
        "LVH",
        r"(?:left ventricular|lv) strain|lvh|" + _grown(r"(?:left ventric\w+|lv|main pumping chamber)"),
        r"linkshypertroph|linksbelast|nster ?kammar(?:hyper|belast)|linksventrikul\S+ hyper",
        "hypertrophy",
        "high voltage",
    ),
    _finding(
        "RVH",
        r"right (?:ventricular|heart) strain|rvh|" + _grown(r"(?:right ventric\w+|rv)"),
        r"rechtshypertroph|rechtsbelast|ger ?kammar(?:hyper|belast)",
        "hypertrophy",
    ),
    _finding(
        "left atrial enlargement",
        rf"left atrial {_LARGE}|lae|p[- ]mitrale|" + _grown("left atrium"),
        r"sinistrocardiale|p-verbreit|vorhofs?(?:ue|.)berlast",
        "atrial enlargement",
    ),
    _finding(
        "right atrial enlargement",
        rf"right atrial {_LARGE}|rae|p[- ]pulmonale|" + _grown("right atrium"),
        "dextrocardiale",
        "atrial enlargement",
    ),
    _finding(
        "atrial enlargement", rf"(?:bi-?)?atrial {_LARGE}", r"vorhofs?(?:ue|.)berlast|rmaksbelast", "", "hypertrophy"
    ),
    _finding("septal hypertrophy", r"septal hypertrophy", kind_of="hypertrophy"),
    _finding(
        "hypertrophy", r"hypertroph(?:y|ic|ied)|cardiomegaly|" + _grown("(?:heart|chamber|ventricle)s?"), "hypertro"
    ),
    _finding("ST elevation infarction", r"stemi", kind_of="infarction, ST elevation"),
    _finding(
        "infarction",
        r"infarct\w*|mi|nstemi|heart attack|scar\w*|necrosis",
        "infarkt",
        "",
        "Q waves, coronary disease, injury, abnormal QRS",
    ),
    _finding(
        "injury",
        r"(?:subendocardial|myocardial) (?:injury|damage)",
        r"myokardsch|myokardskada|innenschicht",
        "",
        "ischemia, ST/T change, ST depression",
    ),
    _finding("coronary disease", r"coronary (?:artery |heart )?disease|ischa?emic heart disease|cad", "koronar"),
    _finding(
        "ischemia",
        r"ischa?emi[ac]|(?:reduced|poor|insufficient|lack of) (?:blood|oxygen)",
        r"isch\S{1,2}mi",
        "",
        "ST/T change, coronary disease",
    ),
    _finding("aneurysm", r"aneurysm\w*", "aneurysm", "ST/T change"),
    _finding(
        "ST elevation",
        rf"{_ST}{_IS}[- ](?:elevat\w+|raised)|elevat\w+ (?:of the )?{_ST}",
        r"st-?(?:t )?(?:hebung|h.jning)",
        "ST/T change",
    ),
    _finding(
        "ST depression",
        rf"{_ST}{_IS}[- ]depress\w+|depress\w+ (?:of the )?{_ST}",
        r"st-?(?:t)? ?(?:senkung|s.nkning)",
        "ST/T change",
    ),
    _finding(
        "inverted T",
        rf"(?:inverted|negative) {_T}|(?:{_T}|t){_IS}(?: (?:low|flat) or)? inver\w+",
        r"t-negativ|negativ\S* t\b|t-inver",
        "ST/T change",
    ),
    _finding(
        "flat T",
        rf"(?:flat\w*|low(?:[- ]amplitude)?) {_T}|{_T}{_IS} (?:flat\w*|low)",
        r"flac[hk]\S* t\b|t[- ]abflach|t flach",
        "ST/T change",
    ),
    _finding("peaked T", rf"(?:peaked|tall|hyperacute) {_T}", r"spitze t|hohe t"),
    _finding(
        "ST/T change",
        rf"""(?:st/t|{_ST}|t)(?:[- ]waves?)? (?:changes?|abnormalit\w+)|abnormal (?:{_T}|t)|
        repolari[sz]ation (?:abnormalit|change|disturbance)\w*""",
        r"abnormales t|st-t|t abnorm|rep\.?st|t-ver|t-f.r",
    ),
    _finding("Q waves", r"(?<!septal )q[- ]waves?|qs complex\w*", r"q-zacke|q-v.g|\bq in", "", "abnormal QRS"),
    _finding("abnormal QRS", r"abnormal qrs|qrs abnormalit\w+", r"qrs\(t\)|r-verlust|r-reduk|r-progr|r-zack"),
    _finding("low voltage", rf"low (?:qrs )?voltages?|voltages?{_IS} low", r"niederspannung|ga qrs|low voltage"),
    _finding(
        "high voltage",
        rf"(?:high|increased|tall) (?:qrs |chest-lead )?voltages?|voltages?{_IS} high",
        "amplitudenkrit|hochspannung",
    ),
    _finding(
        "left axis",
        r"left(?:ward)?[- ]axis|axis(?: is)? deviat\w+ to the left|axis: left\w*",
        r"linkstyp|nster el-axel",
    ),
    _finding(
        "right axis",
        r"right(?:ward)?[- ]axis|axis(?: is)? deviat\w+ to the right|axis: right\w*",
        r"rechtstyp|ger el-axel",
    ),
    _finding("digitalis", r"digitalis\S*|digoxin", "digitalis|digi", "", "ST/T change, ST depression"),
    _finding(
        "electrolytes",
        r"electrolyt\w+|hyp(?:o|er)(?:kal|calc)a?emia|potassium|calcium(?![- ]channel)",
        "elektrolyt",
        "",
        "ST/T change",
    ),
    _finding("pericarditis", r"(?:peri|myo)carditis|pericardial effusion|tamponade", "karditis"),
    _finding(
        "other disease",
        r"""brugada|wellens|embol\w+|heart failure|sick sinus|dextrocardia|early repolari[sz]ation|hypothermia|
        cor pulmonale|
        \w+(?:itis|opathy|a?emia)|syndrome|toxicity|occlusion|angina|(?:sinus|cardiac) (?:pause|arrest)s?|alternans|
        (?:valv\w+|structural|congenital|lung|pulmonary)(?: heart)? disease|stenosis|regurgitation""",
    ),
)
BY_NAME = {finding.name: finding for finding in FINDINGS}

HARMLESS = {"normal", "sinus rhythm"}
# What a report may offer as a possible cause of any abnormality.
CAUSES = {"ischemia", "coronary disease", "electrolytes", "digitalis", "hypertrophy", "pericarditis", "other disease"}
# These happen at one moment of a recording.
EVENTS = {"extra beats", "supraventricular tachycardia"}
WALLS = ("infer|diaphragm|lower|bottom", "anter|vorderwand|front", "lateral|side", "sept", "poster|back")
# Whatever else is said of a part of the tracing, other than that it is normal, needs one of these findings.
PARTS = [
    (any_word(r"qtc?|u[- ]waves?"), {"long QT", "electrolytes", "digitalis"}),
    (any_word(r"p-?[rq]"), {"AV block", "long PR", "pre-excitation", "atrial fibrillation"}),
    (any_word(rf"{_ST}|{_T}|j[- ]point"), {"ST/T change", "ST depression", "peaked T", "bundle branch block"}),
    (
        any_word(r"qrs|[rs][- ]waves?"),
        {"abnormal QRS", "wide QRS", "high voltage", "low voltage", "left axis", "right axis", "irregular"},
    ),
    (any_word(r"p[- ]waves?"), {"irregular", "atrial enlargement", "AV block", "supraventricular tachycardia"}),
    (any_word(r"axis"), {"left axis", "right axis"}),
    (any_word(r"voltages?"), {"high voltage", "low voltage"}),
    (any_word(r"block|(?:dropped|skipped) beats?|pauses?"), {"conduction disturbance", "irregular"}),
]

_NORMAL = rf"{_IS} (?:normal|within (?:the )?normal|unremarkable)"
# To call these normal is to deny a finding.
DENIALS = [
    (any_word(rf"normal {_PULSE}(?<!rhythm)|(?:rate|pulse|pace){_NORMAL}"), {"bradycardia", "tachycardia"}),
    (any_word(rf"regular (?:\w+ )?(?:rhythm|heartbeat)|rhythm{_IS} regular|beats regularly"), {"atrial fibrillation"}),
    (any_word(rf"normal conduction|(?<!av )conduction{_NORMAL}"), {"conduction disturbance"}),
    (any_word(rf"normal p-?r|p-?r(?: interval)?{_NORMAL}"), {"long PR"}),
    (any_word(rf"narrow qrs|normal qrs duration|qrs(?: complex(?:es)?| duration)?{_IS} narrow"), {"wide QRS"}),
    (any_word(rf"normal qtc?|qtc?(?: interval)?{_NORMAL}"), {"long QT"}),
    (any_word(rf"normal {_ST}|{_ST}{_NORMAL}"), {"ST depression", "ST elevation"}),
    (any_word(rf"normal {_T}|{_T}{_NORMAL}"), {"inverted T", "flat T"}),
    (any_word(rf"normal (?:\w+ )?axis|axis{_NORMAL}"), {"fascicular block"}),
]
