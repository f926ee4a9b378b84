import numpy as np
import pytest

from tsllm.analysis import (
    Clock,
    Duration,
    ExpressionError,
    Scope,
    Step,
    check,
    check_example,
    cite,
    find_figures,
    format_duration,
    format_number,
    format_percent,
    format_time,
    record_citations,
    strip_marks,
)
from tsllm.analysis.literals import agrees
from tsllm.schemas.example import Example, Message, Series

VALUES = np.array([8678.4, 8100, 140, 9900, 10500, -18.49, 8000, 8200] * 6)
VALUES[41] = 1_234_567
SERIES = [Series("births", VALUES, "1974-11-27T00:00:00", "h")]


@pytest.mark.parametrize(
    ("expression", "right", "wrong"),
    [
        ("first(x)", ["8,678", "8678.4", "8,700", "about 8.7k", "9,000"], ["8,679", "8678.5", "10,000", "8,600"]),
        ("~first(x)", ["8,400", "9,100"], ["8,200", "9,200"]),
        ("at(x, 2)", ["140", "$140"], ["100", "150", "-140"]),
        ("min(x)", ["-18.5", "\u221218.49", "a drop of 18"], ["18.5", "-18.4"]),
        ("max(x)", ["1.2 million", "1.23e6", "1.2M"], ["1.3 million", "1.2 billion"]),
        ("count(x)", ["48", "forty-eight", "four dozen"], ["50", "47", "forty"]),
        ("100 * at(x, 1) / 10000", ["81%", "80 percent"], ["82%", "0.81"]),
        ("count(x) / 23", ["twice", "double", "two"], ["triple", "2.0"]),
        ("share(x > 8150)", ["half", "0.5"], ["a third", "0.6"]),
        ("length(x)", ["48 steps", "two days", "48-hour", "1 day 24 hours"], ["48 days", "a day", "3 days", "a week"]),
        ("duration(x, 24)", ["daily", "every day", "one day"], ["weekly", "half a day"]),
        (
            "argmax(x)",
            [
                "step 41",
                "41",
                "the 42nd",
                "17:00 on Thursday 28 November",
                "Nov 28, 1974",
                "5 pm",
                "1974-11-28",
                "Q4 1974",
            ],
            [
                "step 28",
                "42",
                "Friday 28 November",
                "27 November",
                "5 am",
                "1974-11-27",
                "November 1975",
                "the 9,125th",
            ],
        ),
        ("~argmax(x)", ["19:00"], ["21:00"]),
        ("within(span(x, 3, 4))", ["9,900 and 10,500", "9900\u201310500"], ["10,200-10,500", "9,900 to 10,621"]),
        ("weekday(argmax(x))", ["on Thursdays"], ["Friday", "Thursday 5 May"]),
        ("max(days(x, 3)) > 0", ["on Thursdays"], ["on Sundays", "on Wednesdays"]),
        ("max(span(x, 2, 30)) > 0", ["from 27 November to 28 November"], ["from 27 November to 2 December"]),
        ("cycle(x, 24) or count(x) > 0", ["a daily cycle"], ["a weekly cycle"]),
        ("change(span(x, 2, 3))", ["a rise of 9,760"], ["a fall of 9,760"]),
        ("min(x) > -20", ["never below -20", "stays above its floor"], ["never below -10", "rose by 50"]),
        ("length(x) > 24", ["more than one day"], ["more than two days"]),
        ("max(x) < 0", [], ["always negative"]),
        ("31", [], ["31"]),
        ("x", [], ["8,678"]),
        ("mean(x)", [], ["high", "3 May"]),
    ],
)
def test_a_literal_is_held_to_its_own_rounding(expression, right, wrong):
    verdicts = {literal: check(literal, expression, Scope(SERIES)).verdict for literal in right + wrong}
    assert verdicts == dict.fromkeys(right, True) | dict.fromkeys(wrong, False)


def test_a_failed_check_gives_the_true_value():
    assert check("noon", "argmax(x)", Scope(SERIES)).reason == "it is step 41 (17:00 on Thursday 28 November 1974)"
    assert check("578", "at(x, 1) - first(x)", Scope(SERIES), before="It fell by ").verdict
    assert not check("578", "at(x, 1) - first(x)", Scope(SERIES), before="It rose by ").verdict
    assert not check("578", "at(x, 1) - first(x)", Scope(SERIES), before="It fell, and then it rose by ").verdict
    assert check("soon 9,000", "forecast", Scope(SERIES)).verdict is None


def test_whatever_is_formatted_agrees_with_its_value_and_a_changed_value_does_not():
    rng = np.random.default_rng(0)
    for _ in range(3000):
        value = float(rng.normal() * 10.0 ** rng.integers(-20, 20))
        spread = abs(value) * 10 ** rng.uniform(-4, 1)
        text = format_number(value, spread, commas=bool(rng.integers(2)))
        assert agrees(text, value) and not agrees(text, value + 1.2 * max(spread, abs(value))), (value, text)
        assert agrees(format_percent(value), value)

        freq = rng.choice(["10ms", "s", "5min", "7min", "h", "3h", "D", "B", "W-MON", "MS", "QS-JAN", "YS-JAN"])
        clock, steps = Clock("2001-01-01T00:00:00", str(freq)), int(rng.integers(1, 900))
        for length in (steps, steps * 1.013):
            words = format_duration(Duration(length, clock))
            assert agrees(words, Duration(length, clock)), (length, freq, words)
            assert not agrees(words, Duration(1.4 * length + 1, clock)), (length, freq, words)
        words = format_time(Step(steps, clock), int(rng.integers(4)), weekday=bool(rng.integers(2)))
        assert agrees(words, Step(steps, clock)) and not agrees(words, Step(steps + 1, clock)), (steps, freq, words)


def test_numbers_keep_three_digits_of_the_range():
    cases = [(8678.4, 3000), (0.123456, 0.5), (1_000_003.14159, 3), (140.0, 50_000), (-0.0001, 5), (12_345, 1e6)]
    assert [format_number(*case) for case in cases] == ["8680", "0.123", "1000003.14", "140", "0", "12345"]


def test_marks_are_stripped_and_their_places_kept():
    text, citations = strip_marks("It {rises|trend(x, 'up')} to {9|max(x)}.")
    assert text == "It rises to 9."
    assert [(text[one.start : one.stop], one.expression) for one in citations] == [
        ("rises", "trend(x, 'up')"),
        ("9", "max(x)"),
    ]
    for reply in ("{9|max(x)", "{a {9|max(x)}|world}", "{9}"):
        with pytest.raises(ExpressionError, match="brace"):
            strip_marks(reply)


def test_a_users_braces_stay_text_and_a_changed_answer_is_caught():
    answer = f"{{1|max(x)}} has {cite(48, 'count(x)')} values."
    example = record_citations(Example([Message("user", [0]), Message("assistant", [answer])], SERIES))
    assert example.messages[1].parts == ["{1|max(x)} has 48 values."]
    assert [result.verdict for _, result in check_example(example)] == [True]
    example.messages[1] = Message("assistant", ["{1|max(x)} has 49 values."])
    assert [result.verdict for _, result in check_example(example)] == [False]


def test_figures_are_found_and_ordinary_prose_is_not():
    text = "One of V1's peaks, in the second half, may vary from one day to the next: twice on Friday 3 May, by 4.5%."
    assert [text[start:stop] for start, stop in find_figures(text)] == ["twice", "Friday", "3", "May", "4.5"]


def test_quarters_are_a_unit_of_time_as_well_as_a_fraction():
    scope = Scope([Series("sales", np.arange(4.0), "2020-01-01T00:00:00", "QS-JAN")])
    cases = [
        ("four-quarter", "length(x)"),
        ("three quarters", "length(x) - 1"),
        ("three quarters", "share(x > 0)"),
        ("over four quarters", "length(x) == 4"),
    ]
    assert all(check(*case, scope).verdict for case in cases)
    assert not check("two quarters", "length(x)", scope).verdict
