"""What a reply may say, and what it is told when it says more."""

import numpy as np
import pytest

from tsllm.analysis import Scope, uncited
from tsllm.pipelines.teachers.checks import Evidence, check_reply
from tsllm.pipelines.teachers.diagnoses import is_momentary, unsupported_diagnoses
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


def test_no_reply_breaks_the_checks():
    pieces = ["{", "}", "|", "~", "max(x)", "world", "490", "-", "May", "\n", "1. ", " ", "no ", "left ", "infarct"]
    pieces += ["sensor 3", '"', "\u2212", "ST ", "<think>", "</think>", "{490|max(x)}", "."]
    random = np.random.default_rng(0)
    for _ in range(1500):
        verdict = check("".join(random.choice(pieces, random.integers(1, 12))), diagnoses=["sinus rhythm"])
        assert verdict.fault or not {"{", "}"} & set(verdict.text)


INFARCT = ["old anteroseptal myocardial infarction", "left anterior fascicular block", "sinus rhythm", "female"]
BLOCKS = ["incomplete right bundle branch block", "first degree AV block", "left axis deviation", "sinus bradycardia"]
WAVES = ["ischemic in inferolateral leads", "non-specific ST depression", "ventricular premature complex"]


@pytest.mark.parametrize(
    ("statements", "text"),
    [
        (INFARCT, "A woman with an old antero-septal infarct and LAFB, in sinus rhythm."),
        (INFARCT, "The infarction involves the anterior and septal walls: the front wall and the septum."),
        (INFARCT, "The fascicular block is a conduction delay, so the ECG is abnormal."),
        (INFARCT, "The sinus node, the heart's natural pacemaker, sets the beat."),
        (
            BLOCKS,
            "**Axis:** deviated to the left. Incomplete RBBB and first-degree AV block (a prolonged PR interval).",
        ),
        (BLOCKS, "Sinus rhythm with bradycardia and a leftward axis."),
        (WAVES, "Ischaemia in the inferior and lateral leads; the ST segments are depressed; one PVC."),
        (["normal ECG"], "A normal 12-lead ECG in normal sinus rhythm, with no abnormalities."),
        (["no acute infarct"], "There is no acute infarct."),
    ],
)
def test_a_report_may_reword_its_statements(statements, text):
    assert unsupported_diagnoses(text, statements) == []


@pytest.mark.parametrize(
    ("statements", "text"),
    [
        (INFARCT, "An inferior infarct."),
        (INFARCT, "An anterior infarct."),
        (INFARCT, "An infarct of the lateral wall."),
        (INFARCT, "An infarct. It has scarred the lower wall."),
        (INFARCT, "An acute anteroseptal MI."),
        (INFARCT, "No evidence of infarction."),
        (INFARCT, "Left posterior fascicular block."),
        (INFARCT, "Atrial fibrillation."),
        (INFARCT, "Sinus tachycardia."),
        (INFARCT, "Q waves in V2."),
        (INFARCT, "The ECG is normal."),
        (INFARCT, "A man."),
        (BLOCKS, "Complete right bundle branch block."),
        (BLOCKS, "LBBB."),
        (BLOCKS, "Second-degree AV block."),
        (BLOCKS, "Axis: normal."),
        (BLOCKS, "The axis is deviated to the right."),
        (WAVES, "ST-segment elevation."),
        (WAVES, "Premature atrial complexes."),
        (WAVES, "Rhythm: sinus."),
        (WAVES, "This suggests pericarditis."),
        (BLOCKS, "The block delays the left pumping chamber."),
        (["abnormal QRS"], "The QRS complexes are unremarkable."),
        (["normal ECG"], "The voltages suggest a thickened wall."),
        (["normal ECG"], "An abnormal ECG."),
        (["left ventricular hypertrophy"], "Hypertrophy of the right ventricle."),
        (["no acute infarct"], "An acute infarct."),
    ],
)
def test_any_other_diagnosis_is_refused_down_to_its_location(statements, text):
    assert unsupported_diagnoses(text, statements)


def test_a_true_citation_does_not_cover_another_diagnosis():
    scope = Scope([SERIES], findings=INFARCT)
    reply = 'There is an {inferior infarct|finding("old anteroseptal myocardial infarction")}.'
    assert check_reply(reply, Evidence(scope, diagnoses=INFARCT)).fault == "wrong diagnosis"


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        ('It beats in {sinus rhythm|finding("sinus rhythm")}. {An infarct|finding("infarct")} is possible.', None),
        ('It may be {sinus rhythm|finding("sinus rhythm")}. There is {an infarct|finding("infarct")}.', "uncertain"),
        ('It beats in {sinus rhythm|finding("sinus rhythm")}, and the muscle is healthy.', "not cited"),
    ],
)
def test_a_report_gives_every_finding_and_keeps_an_uncertain_one_uncertain(reply, told):
    stated = ["sinus rhythm", "infarct"]
    verdict = check_reply(reply, Evidence(Scope([SERIES], findings=stated), (), stated, stated, ["infarct"]))
    assert told in verdict.problems[0] if told else verdict.fault is None


def test_only_events_are_momentary():
    assert [one for one in [*INFARCT, *BLOCKS, *WAVES] if is_momentary(one)] == ["ventricular premature complex"]
