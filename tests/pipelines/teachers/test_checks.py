"""What a reply may say, and what it is told when it says more."""

import re

import numpy as np
import pytest

from tsllm.analysis import Scope, uncited
from tsllm.pipelines.teachers.checks import Evidence, check_reply
from tsllm.pipelines.teachers.diagnoses import Finding, vocabulary
from tsllm.pipelines.teachers.ecg import is_momentary
from tsllm.schemas.example import Series

# It rises by 10 a day from Monday 1 January 2024.
SERIES = Series("sensor 3", 100 + 10 * np.arange(40.0), "2024-01-01T00:00:00", "D", "m/s2")


def check(reply, **evidence):
    return check_reply(reply, Evidence(Scope([SERIES]), **evidence))


@pytest.mark.parametrize(
    ("reply", "text", "checked"),
    [
        ("It peaks at {490|max(x)} on {9 February|argmax(x)}.", "It peaks at 490 on 9 February.", 2),
        ("It averages about {300|~mean(x)}.", "It averages about 300.", 1),
        ('<think>Is it 7?</think>\nIt {rises|trend(x, "up")}.', "It rises.", 1),
        ("Sensor 3 is one of the few in m/s2.", "Sensor 3 is one of the few in m/s2.", 0),
        ("1. It rises.\n2. It ends high.", "1. It rises.\n2. It ends high.", 0),
        ("**Step 1: Look.** It rises.", "**Step 1: Look.** It rises.", 0),
        ("A very active Sun drives it.", "A very active Sun drives it.", 0),
        ("It gains {390%|100 * (last(x) / first(x) - 1)}.", "It gains 390%.", 1),
        ("It may be {a holiday|world}.", "It may be a holiday.", 0),
        ("Plot the residuals, and read the residual plot.", "Plot the residuals, and read the residual plot.", 0),
    ],
)
def test_a_backed_reply_is_accepted_without_its_marks(reply, text, checked):
    verdict = check(reply)
    assert (verdict.fault, uncited(verdict.text), verdict.checked) == (None, text, checked)


@pytest.mark.parametrize(
    ("reply", "fault", "told"),
    [
        ("It peaks at {480|max(x)}.", "false citation", "490"),
        ("It peaks on {8 February|argmax(x)}.", "false citation", "9 February"),
        ('It {falls|trend(x, "down")}.', "false citation", "false"),
        ("It tops out around the {9,125th|time(x, 9125)} sample.", "malformed citation", "9125"),
        ("It is step {31|31}.", "malformed citation", "must read the series"),
        ("It is {31|31+0*mean(x)}.", "malformed citation", "cancels out"),
        ("It is {31|31 + max(x) - max(x)}.", "malformed citation", "cancels out"),
        ("It is {31|max(31 * x / x)}.", "malformed citation", "cancels out"),
        ("It is {31|~31 + mean(x) / 1e12}.", "malformed citation", "cancels out"),
        ("It is lowest on Sun.", "uncited figure", "Sun"),
        ("It is {490|__import__('os')}.", "malformed citation", "__import__"),
        ("It is {490|max(x).", "malformed citation", "brace"),
        ("It peaks at 490.", "uncited figure", "490"),
        ("It lasts forty days.", "uncited figure", "forty"),
        ("It peaks in February.", "uncited figure", "February"),
        ("It peaks at {490|max(x)} million.", "uncited figure", "million"),
        ("It starts at -{100|first(x)}.", "uncited figure", "-100"),
        ("It peaks at {490|max(x)}0.", "uncited figure", "4900"),
        ("Sensor 31 rises.", "uncited figure", "31"),
        ("It rises.\n39. That is the peak.", "uncited figure", "39"),
        ("It peaks at {9,000|world}.", "unverifiable figure", "world"),
        ("The plot shows a rise.", "speaks of an image", "the plot"),
        ("The provided measurements show a rise.", "speaks of the teacher's notes", "provided"),
        ("Die Reihe steigt und ist nicht flach.", "not in English", "English"),
        ("It rises from the start and then goes on to", "truncated", "mid-sentence"),
        ("I'm sorry, I can't help with that.", "refusal", None),
        ("<think>It rises", "no answer", None),
        ("It rises and it rises again and again and again. " * 9, "garbled", None),
        ("It is \ufdd0high\ufdd1max(x)\ufdd2.", "garbled", None),
        ("{490|max(x)} " * 501, "garbled", None),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_reply_is_rejected_and_told_why(reply, fault, told):
    verdict = check(reply)
    assert verdict.fault == fault
    assert told.lower() in verdict.problems[0].lower() if told else not verdict.problems


def test_every_problem_is_reported_at_once():
    assert len(check("From {90|first(x)} it goes to {480|max(x)} in 40 days.").problems) == 3


def test_a_mark_is_allowed_only_where_the_question_invites_it_and_is_counted():
    reply = "After {490|last(x)} it should reach {500 on 10 February|forecast}."
    verdict = check(reply, marks=("forecast",))
    assert (verdict.fault, verdict.checked, verdict.unverifiable) == (None, 1, 1)
    assert check(reply, marks=("advice", "world")).fault == "unverifiable figure"


def test_an_unclear_condition_is_accepted_but_not_counted_as_checked():
    short = Series("a", np.array([1.0, 3.0, 2.0]))
    verdict = check_reply('It {rises|trend(x, "up")}.', Evidence(Scope([short])))
    assert (verdict.fault, verdict.checked) == (None, 0)


def test_an_unclear_cycle_is_refused_where_the_series_has_none_at_all():
    scope = Scope([Series("a", np.random.default_rng(0).normal(size=100))])
    assert (scope.evaluate("cycle(x)"), scope.evaluate("cycle(x, 40)")) == (False, None)
    assert check_reply("It {repeats|cycle(x, 40)}.", Evidence(scope)).fault == "false citation"


def test_no_reply_breaks_the_checks():
    pieces = ["{", "}", "|", "~", "max(x)", "world", "490", "-", "May", "\n", "1. ", " ", "no ", "left ", "infarct"]
    pieces += ["sensor 3", '"', "\u2212", "ST ", "<think>", "</think>", "{490|max(x)}", ".", 'finding("no infarct")']
    random = np.random.default_rng(0)
    for _ in range(1500):
        verdict = check("".join(random.choice(pieces, random.integers(1, 12))), findings=[Finding("no infarct")])
        assert verdict.fault or not {"{", "}"} & set(verdict.text)


FINDINGS = {
    "SR": Finding("sinus rhythm", required=True),
    "MI": Finding("old anteroseptal myocardial infarction", uncertain=True),
    "AXIS": Finding("extreme left axis deviation"),
    "BLOCK": Finding("incomplete right bundle branch block"),
    "ISC": Finding("ischemic in inferolateral leads"),
    "OWN": Finding("no acute infarct"),
}


def check_ecg(reply, opening="The ECG shows {sinus rhythm|SR}. "):
    for code, finding in FINDINGS.items():
        opening, reply = (one.replace(f"|{code}}}", f'|finding("{finding.statement}")}}') for one in (opening, reply))
    statements, fields = [one.statement for one in FINDINGS.values()], {"sex": "female", "weight": "60 kg", "age": 70}
    scope = Scope([SERIES], findings=statements, fields=fields)
    return check_reply(opening + reply, Evidence(scope, findings=list(FINDINGS.values())))


@pytest.mark.parametrize(
    "reply",
    [
        'The patient is a {70|field("age")}-year-old woman with a weight of {60|field("weight")} kg.',
        "There is {a possible old anteroseptal infarct|MI}. This finding remains uncertain.",
        "There is a possible {old anteroseptal infarction|MI}.",
        "{Sinus rhythm|SR} means {a heartbeat set by the heart\u2019s natural pacemaker|SR}.",
        "\n- **Axis:** {Extreme left axis deviation|AXIS}\n- Impression: sinus rhythm",
        "There is {inferolateral ischaemia|ISC}. Comparison with any earlier ECGs may be helpful.",
        "There is {no acute infarct|OWN}.",
    ],
)
def test_an_ecg_report_may_name_and_explain_its_findings(reply):
    assert check_ecg(reply).problems == ()


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ("There are early beats from the upper chambers.", '"upper"'),
        ("The ST segments sag.", '"sag"'),
        ("There is no {extreme left axis deviation|AXIS}.", '"no"'),
        ("The patient is a man.", '"man"'),
        ("The rhythm \u2191.", "\u2191"),
        ("There is {a pause|max(x) > 0}.", '"pause"'),
        ('There is {flutter|finding("sinus rhythm") or max(x) > 0}.', '"flutter"'),
        ("\nAxis: present.", '"axis"'),
        ("It could be {inferolateral ischemia|ISC}.", '"could"'),
        ("There is {inferolateral ischemia|ISC} or {extreme left axis deviation|AXIS}.", '"or"'),
        ("This remains uncertain.", '"uncertain"'),
        ("There is {mild left axis deviation|AXIS}.", "not a wording"),
        ("There is {right bundle branch block|BLOCK}.", "not a wording"),
        ("There is {incomplete left bundle branch block|BLOCK}.", "not a wording"),
        ("There is {inferior ischemia|ISC}.", "not a wording"),
        ("There is {a possible acute anteroseptal infarct|MI}.", "not a wording"),
        ("There is {an acute infarct|OWN}.", "not a wording"),
        ("There is {an old anteroseptal infarct|MI}.", "is uncertain"),
        ("There is possible {inferolateral ischemia|ISC}.", "not uncertain"),
        ("{Inferolateral ischemia|ISC} means {a heartbeat set by the heart's natural pacemaker|SR}.", "must follow"),
    ],
)
def test_an_ecg_report_may_say_nothing_else(reply, told):
    verdict = check_ecg(reply)
    assert verdict.fault == "wrong diagnosis" and told in verdict.problems[0]


def test_a_required_finding_must_be_named():
    assert "not cited" in check_ecg("This is an ECG.", opening="").problems[0]


def test_no_word_outside_a_citation_denies():
    words = {
        word for kind in ("neutral", "advice", "labels") for word in re.findall(r"\w+", vocabulary()[kind].lower())
    }
    assert not words & {"no", "not", "without", "none", "never", "absent", "normal", "only"}


def test_only_events_are_momentary():
    events = ["ventricular premature complex", "bigeminal pattern", "trigeminy", "PVCs", "paroxysmal tachycardia"]
    lasting = [*(one.statement for one in FINDINGS.values()), "normal functioning artificial pacemaker"]
    assert [one for one in [*lasting, *events] if is_momentary(one)] == events
