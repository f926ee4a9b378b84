"""ECG findings, with their names in English and as PTB-XL's German and Swedish reports spell them."""

import re
from dataclasses import dataclass

from tsllm.pipelines.teachers.verifier.patterns import NEVER, after, not_after, pattern


@dataclass(frozen=True)
class Finding:
    name: str
    english: re.Pattern[str]
    foreign: re.Pattern[str]
    kind_of: tuple[str, ...]  # a record with this finding has those too
    allows: tuple[str, ...]  # and may be said to have these


def _finding(name: str, english: str, *, foreign: str = NEVER, kind_of: str = "", allows: str = "") -> Finding:
    lists = (tuple(filter(None, names.split(", "))) for names in (kind_of, allows))
    return Finding(name, pattern(rf"\b(?! )(?:{english})(?!\w)"), re.compile(foreign), *lists)


_BBB = r"bundle(?:[- ]branch)?[- ]block"
_AV = r"(?:(?:av|a-v|atrio-?ventricular|heart)[- ](?:nodal )?)"
_BEAT = r"(?:complex(?:es)?|contractions?|beats?|depolari[sz]ations?)"
_EARLY = r"(?:extrasystoles?|ectop\w+)"
ST = r"st(?:[- ]t)?(?:[- ]segments?)?"
T_WAVE = r"t[- ]waves?"
IS_OR_SHOWS = r"(?::| (?:is|are|was|were|appears?|shows?))?(?: \w+ly)?"
_LARGE = r"(?:enlargement|overload|abnormality|dilat\w+|hypertrophy)"
PULSE = r"(?:heart |ventricular )?(?:rate|response|pulse|heartbeat|rhythm|pace)"
_BEATS = rf"(?:{PULSE}|heart|beat(?:s|ing))(?: runs| ticks| pumps)?{IS_OR_SHOWS}(?: too| very| quite| rather)?"
QRS = r"qrs(?: complex(?:es)?| duration)?"
_ATRIAL = r"(?:atrial|supraventricular)"
_ECG = r"ecg|ekg|electrocardiogram|tracing|study"
_RESTING = r"(?:resting |12-lead )*"
_WELL = r"normal|unremarkable|healthy"
# But not "no abnormal Q waves", or "no abnormality of the axis".
_NOTHING_ABNORMAL = r"""
    no(?:thing| significant| obvious)?[ ]
    (?:abnormal(?:it\w+)?(?! (?!is|are|was|were|seen|found|noted|detected|present|in\b|of\b)\w)|abnormal findings|
        (?:definite )?pathology)
    (?! (?:of|in) (?!the (?:ecg|trac|rec)))
"""
_GROWN = r"(?:enlarge\w+|thicken\w+|dilat\w+|hypertroph\w+|overload\w*)"


def _grown(chamber: str) -> str:
    return (
        rf"{_GROWN} (?:of the |wall of the )?{chamber}|{chamber}(?: wall| muscle)?(?: looks?)?{IS_OR_SHOWS} {_GROWN}"
    )


# The more exact name comes first, and uses up its words.
FINDINGS = (
    _finding(
        "normal",
        rf"""
            {not_after("otherwise ", "otherwise a ", "otherwise an ")}(?:{_WELL}) {_RESTING}(?:{_ECG}|recording)|
            (?:{_ECG}|recording){IS_OR_SHOWS} (?:{_WELL}|within normal limits)|{_NOTHING_ABNORMAL}|
            {after("impression: ", "conclusion: ", "overall: ")}(?:normal|within normal limits)
        """,
        foreign=r"normal(?:es|t) ekg|ekg normal",
    ),
    _finding(
        "abnormal",
        rf"abnormal {_RESTING}(?:{_ECG})|(?:ecg|ekg|tracing|recording){IS_OR_SHOWS} abnormal",
        foreign="pathologisch|patologisk",
    ),
    _finding(
        "sinus bradycardia",
        r"sinus brady\w*|slow sinus rhythm",
        foreign=r"sinus ?brady",
        kind_of="bradycardia",
        allows="sinus rhythm",
    ),
    _finding(
        "sinus tachycardia",
        r"sinus tachy\w*|(?:fast|rapid) sinus rhythm",
        foreign=r"sinus ?ta(?:ch|k)y",
        kind_of="tachycardia",
        allows="sinus rhythm",
    ),
    _finding(
        "sinus arrhythmia", r"sinus arrhythmia", foreign=r"sinus ?arr?h?yth?mi", allows="sinus rhythm, irregular"
    ),
    _finding("sinus rhythm", rf"sinus rhythm|nsr|rhythm{IS_OR_SHOWS} (?:\w+ )?sinus", foreign=r"sinus ?rh?yth?m"),
    _finding("atrial flutter", r"(?:atrial )?flutter", foreign="flattern|fladder", allows="tachycardia, irregular"),
    _finding(
        "ventricular arrhythmia",
        r"(?<!supra-)ventricular (?:tachycardia|fibrillation)|v-?tach|v-?fib|vt|torsades?|asystole",
    ),
    _finding(
        "atrial fibrillation",
        r"(?:atrial )?fibrillation|a-?fib|af|irregularly irregular",
        foreign="flimmer",
        kind_of="irregular",
    ),
    _finding(
        "supraventricular tachycardia",
        r"(?:supraventricular|atrial|junctional) tachycardia|p?svt|avnrt",
        foreign=r"(?:supraventrikul\S+|vorhof) ?ta(?:ch|k)y",
        kind_of="tachycardia",
    ),
    _finding(
        "supraventricular arrhythmia",
        r"supraventricular arrhythmia|junctional|(?:ectopic atrial|nodal) rhythm",
        foreign=r"supraventrikul\S+ arr|ektop|ersatzrh",
        allows="irregular",
    ),
    _finding(
        "bradycardia",
        rf"bradycardi[ac]|slow(?:ed)? {PULSE}|{_BEATS} (?:slow(?:ly)?|sluggish|low|reduced)",
        foreign="brady",
    ),
    _finding(
        "tachycardia",
        rf"""
            tachycardi[ac]|rvr|(?:fast|rapid|racing|quick) {PULSE}|
            {_BEATS} (?:fast|rapid(?:ly)?|quick(?:ly)?|racing|high|elevated)
        """,
        foreign=r"ta(?:ch|k)y|g kammarfrekvens",
    ),
    _finding(
        "irregular",
        rf"(?<!regularly )irregular (?:\w+ )?(?:rhythm|heartbeat)|rhythm{IS_OR_SHOWS} irregular",
        foreign="arr?h?yth?mi|unregelm",
    ),
    _finding("pacemaker", r"(?<!natural )(?<!own )pacemaker|paced|pacing", foreign="schrittmacher"),
    _finding(
        "atrial extra beats",
        rf"{_ATRIAL} (?:premature {_BEAT}|{_EARLY})|premature {_ATRIAL} {_BEAT}|pacs?|apcs?",
        foreign=r"supraventrikul\S+ extrasys|sves",
        kind_of="extra beats",
    ),
    _finding(
        "ventricular extra beats",
        rf"ventricular (?:premature {_BEAT}|{_EARLY})|premature ventricular {_BEAT}|pvcs?|vpcs?",
        foreign=r"(?<!supra)ventrikul\S+ extrasys|\bves\b",
        kind_of="extra beats",
    ),
    _finding("bigeminy", r"(?:bi|tri)gemin\w+", foreign="(?:bi|tri)gemin", kind_of="extra beats"),
    _finding("extra beats", rf"(?:premature|extra|early) {_BEAT}|{_EARLY}", foreign="extrasys", allows="irregular"),
    _finding(
        "incomplete RBBB",
        rf"(?:incomplete|partial) (?:right {_BBB}|rbbb)|irbbb",
        foreign=r"(?:unvollst|inkomplett|ofullst)\S* (?:rechts|h.ger)",
        kind_of="RBBB",
    ),
    _finding(
        "incomplete LBBB",
        rf"(?:incomplete|partial) (?:left {_BBB}|lbbb)|ilbbb",
        foreign=r"(?:unvollst|inkomplett|ofullst)\S* (?:links|v.nster)",
        kind_of="LBBB",
    ),
    _finding("complete RBBB", rf"complete (?:right {_BBB}|rbbb)|crbbb", kind_of="RBBB, wide QRS"),
    _finding("complete LBBB", rf"complete (?:left {_BBB}|lbbb)|clbbb", kind_of="LBBB, wide QRS"),
    _finding(
        "RBBB",
        rf"right {_BBB}|rbbb|right bundle(?: branch)?",
        foreign=r"rechtsschenkel|gersidigt sk",
        kind_of="bundle branch block",
    ),
    _finding(
        "LBBB",
        rf"left {_BBB}|lbbb|(?<!of the )left bundle(?: branch)?",
        foreign=r"linksschenkel|nstersidigt sk",
        kind_of="bundle branch block",
        allows="ST/T change",
    ),
    _finding(
        "bundle branch block",
        _BBB,
        foreign="nkelblock",
        kind_of="conduction disturbance",
        allows="wide QRS, intraventricular delay, abnormal QRS",
    ),
    _finding(
        "LAFB",
        r"(?<!right )(?:left )?anterior (?:fascicular block|hemi-?block)|lafb|lahb",
        foreign=r"linksanterior|lahb|mre (?:hemi|fascik)",
        kind_of="fascicular block",
        allows="left axis",
    ),
    _finding(
        "LPFB",
        r"(?:left )?posterior (?:fascicular block|hemi-?block)|lpfb|lphb",
        foreign=r"linksposterior",
        kind_of="fascicular block",
        allows="right axis",
    ),
    _finding("right hemiblock", r"right \w+ (?:fascicular block|hemi-?block)"),
    _finding(
        "fascicular block",
        r"(?:bi|tri)?fascicular block|hemi-?block",
        foreign="hemiblock|faszikul",
        kind_of="conduction disturbance",
        allows="intraventricular delay",
    ),
    _finding(
        "third degree block",
        rf"(?:third|3rd)[- ]degree {_AV}?block|complete {_AV}block|3avb",
        foreign=r"a-?v[- ]block iii",
        kind_of="AV block",
    ),
    _finding(
        "second degree block",
        rf"(?:second|2nd)[- ]degree {_AV}?block|(?:second|2nd)[- ]degree(?=\))|mobitz|wenckebach|2avb",
        foreign=r"a-?v[- ]block ii\b",
        kind_of="AV block",
    ),
    _finding(
        "first degree block",
        rf"(?:first|1st)[- ]degree {_AV}?(?:block|delay)|1avb",
        foreign=r"a-?v[- ]block i\b",
        kind_of="AV block, long PR",
    ),
    _finding("AV block", rf"{_AV}block", foreign=r"a-?v[- ]block", kind_of="conduction disturbance"),
    _finding(
        "long PR",
        rf"(?:prolonged|long) p-?r|p-?r(?: interval)?{IS_OR_SHOWS} (?:prolong\w+|long)",
        foreign=r"p-?[qr][- ](?:zeit|tid|verl)",
        allows="first degree block",
    ),
    _finding(
        "pre-excitation",
        r"wolff?[- ]parkinson\S*|wpw|pre-?excitation|delta waves?|short p-?r",
        foreign="wpw|exzitation",
        kind_of="conduction disturbance",
        allows="wide QRS",
    ),
    _finding(
        "intraventricular delay",
        r"intraventricular (?:conduction )?(?:disturbance|delay|block|defect)|ivcd",
        foreign=r"intraventrikul",
        kind_of="conduction disturbance",
        allows="wide QRS",
    ),
    _finding(
        "conduction disturbance",
        r"conduction (?:disturbance|abnormalit|defect|delay|disease|disorder|block)\w*",
        foreign="leitungsst|leitungsverz|ledningshinder",
    ),
    _finding(
        "wide QRS",
        rf"(?:wide|widened|broad|prolonged) qrs|{QRS}{IS_OR_SHOWS} (?:wide\w*|broad\w*|prolong\w+)",
        foreign="qrs-verbreit|breddök",
    ),
    _finding(
        "long QT",
        rf"(?:long|prolonged)[- ]qtc?|qtc?(?:[- ]interval)?{IS_OR_SHOWS} (?:prolong\w+|long)",
        foreign=r"qt-verl|ngd qt",
        kind_of="ST/T change",
    ),
    _finding(
        "LVH",
        r"(?:left ventricular|lv) strain|lvh|" + _grown(r"(?:left ventric\w+|lv|main pumping chamber)"),
        foreign=r"linkshypertroph|linksbelast|nster ?kammar(?:hyper|belast)|linksventrikul\S+ hyper",
        kind_of="hypertrophy",
        allows="high voltage",
    ),
    _finding(
        "RVH",
        r"right (?:ventricular|heart) strain|rvh|" + _grown(r"(?:right ventric\w+|rv)"),
        foreign=r"rechtshypertroph|rechtsbelast|ger ?kammar(?:hyper|belast)",
        kind_of="hypertrophy",
    ),
    _finding(
        "left atrial enlargement",
        rf"left atrial {_LARGE}|lae|p[- ]mitrale|" + _grown("left atrium"),
        foreign=r"sinistrocardiale|p-verbreit|vorhofs?(?:ue|.)berlast",
        kind_of="atrial enlargement",
    ),
    _finding(
        "right atrial enlargement",
        rf"right atrial {_LARGE}|rae|p[- ]pulmonale|" + _grown("right atrium"),
        foreign="dextrocardiale",
        kind_of="atrial enlargement",
    ),
    _finding(
        "atrial enlargement",
        rf"(?:bi-?)?atrial {_LARGE}",
        foreign=r"vorhofs?(?:ue|.)berlast|rmaksbelast",
        allows="hypertrophy",
    ),
    _finding("septal hypertrophy", r"septal hypertrophy", kind_of="hypertrophy"),
    _finding(
        "hypertrophy",
        r"hypertroph(?:y|ic|ied)|cardiomegaly|" + _grown("(?:heart|chamber|ventricle)s?"),
        foreign="hypertro",
    ),
    _finding("ST elevation infarction", r"stemi", kind_of="infarction, ST elevation"),
    _finding(
        "infarction",
        r"infarct\w*|mi|nstemi|heart attack|scar\w*|necrosis",
        foreign="infarkt",
        allows="Q waves, coronary disease, injury, abnormal QRS",
    ),
    _finding(
        "injury",
        r"(?:subendocardial|myocardial) (?:injury|damage)",
        foreign=r"myokardsch|myokardskada|innenschicht",
        allows="ischemia, ST/T change, ST depression",
    ),
    _finding(
        "coronary disease", r"coronary (?:artery |heart )?disease|ischa?emic heart disease|cad", foreign="koronar"
    ),
    _finding(
        "ischemia",
        r"ischa?emi[ac]|(?:reduced|poor|insufficient|lack of) (?:blood|oxygen)",
        foreign=r"isch\S{1,2}mi",
        allows="ST/T change, coronary disease",
    ),
    _finding("aneurysm", r"aneurysm\w*", foreign="aneurysm", kind_of="ST/T change"),
    _finding(
        "ST elevation",
        rf"{ST}{IS_OR_SHOWS}[- ](?:elevat\w+|raised)|elevat\w+ (?:of the )?{ST}",
        foreign=r"st-?(?:t )?(?:hebung|h.jning)",
        kind_of="ST/T change",
    ),
    _finding(
        "ST depression",
        rf"{ST}{IS_OR_SHOWS}[- ]depress\w+|depress\w+ (?:of the )?{ST}",
        foreign=r"st-?(?:t)? ?(?:senkung|s.nkning)",
        kind_of="ST/T change",
    ),
    _finding(
        "inverted T",
        rf"(?:inverted|negative) {T_WAVE}|(?:{T_WAVE}|t){IS_OR_SHOWS}(?: (?:low|flat) or)? inver\w+",
        foreign=r"t-negativ|negativ\S* t\b|t-inver",
        kind_of="ST/T change",
    ),
    _finding(
        "flat T",
        rf"(?:flat\w*|low(?:[- ]amplitude)?) {T_WAVE}|{T_WAVE}{IS_OR_SHOWS} (?:flat\w*|low)",
        foreign=r"flac[hk]\S* t\b|t[- ]abflach|t flach",
        kind_of="ST/T change",
    ),
    _finding("peaked T", rf"(?:peaked|tall|hyperacute) {T_WAVE}", foreign=r"spitze t|hohe t"),
    _finding(
        "ST/T change",
        rf"""
            (?:st/t|{ST}|t)(?:[- ]waves?)? (?:changes?|abnormalit\w+)|abnormal (?:{T_WAVE}|t)|
            repolari[sz]ation (?:abnormalit|change|disturbance)\w*
        """,
        foreign=r"abnormales t|st-t|t abnorm|rep\.?st|t-ver|t-f.r",
    ),
    _finding(
        "Q waves", r"(?<!septal )q[- ]waves?|qs complex\w*", foreign=r"q-zacke|q-v.g|\bq in", allows="abnormal QRS"
    ),
    _finding("abnormal QRS", r"abnormal qrs|qrs abnormalit\w+", foreign=r"qrs\(t\)|r-verlust|r-reduk|r-progr|r-zack"),
    _finding(
        "low voltage",
        rf"low (?:qrs )?voltages?|voltages?{IS_OR_SHOWS} low",
        foreign=r"niederspannung|ga qrs|low voltage",
    ),
    _finding(
        "high voltage",
        rf"(?:high|increased|tall) (?:qrs |chest-lead )?voltages?|voltages?{IS_OR_SHOWS} high",
        foreign="amplitudenkrit|hochspannung",
    ),
    _finding(
        "left axis",
        r"left(?:ward)?[- ]axis|axis(?: is)? deviat\w+ to the left|axis: left\w*",
        foreign=r"linkstyp|nster el-axel",
    ),
    _finding(
        "right axis",
        r"right(?:ward)?[- ]axis|axis(?: is)? deviat\w+ to the right|axis: right\w*",
        foreign=r"rechtstyp|ger el-axel",
    ),
    _finding("digitalis", r"digitalis\S*|digoxin", foreign="digi", allows="ST/T change, ST depression"),
    _finding(
        "electrolytes",
        r"electrolyt\w+|hyp(?:o|er)(?:kal|calc)a?emia|potassium|calcium(?![- ]channel)",
        foreign="elektrolyt",
        allows="ST/T change",
    ),
    _finding("pericarditis", r"(?:peri|myo)carditis|pericardial effusion|tamponade", foreign="karditis"),
    _finding(
        "other disease",
        r"""
            brugada|wellens|embol\w+|heart failure|sick sinus|dextrocardia|early repolari[sz]ation|hypothermia|
            cor pulmonale|\w+(?:itis|opathy|a?emia)|syndrome|toxicity|occlusion|angina|alternans|stenosis|
            regurgitation|(?:sinus|cardiac) (?:pause|arrest)s?|
            (?:valv\w+|structural|congenital|lung|pulmonary)(?: heart)? disease
        """,
    ),
)
BY_NAME = {finding.name: finding for finding in FINDINGS}
