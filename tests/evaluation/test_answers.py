import math
import random

import pytest

from tsllm.evaluation import answers
from tsllm.evaluation.queries import Question
from tsllm.schemas.example import Example

LETTERED = Question(Example([], []), ["Stationary", "Not stationary", "A random walk"], lettered=True)
CLASSES = Question(Example([], []), ["-1", "1", "10"])


@pytest.mark.parametrize(
    ("reply", "option"),
    [
        ("Not stationary (B)", "Not stationary"),
        ("B", "Not stationary"),
        ("**B.**", "Not stationary"),
        ("B) Not stationary", "Not stationary"),
        ("It is not stationary.", "Not stationary"),
        ("A random walk", "A random walk"),
        ("C. A random walk", "A random walk"),
        ("Stationary (A) is tempting, but no.\n**Answer:** (C)", "A random walk"),
        ("<think>Answer: A</think>The answer is option B", "Not stationary"),
        ("A) Stationary B) Not stationary C) A random walk", None),
        ("Stationary (B)", None),
        ("A hard question.", None),
        ("D", None),
        ("", None),
    ],
)
def test_a_reply_names_one_option_or_none(reply, option):
    assert answers.chosen(reply, LETTERED) == option


@pytest.mark.parametrize(
    ("reply", "label"), [("-1", "-1"), ("Class: 1.", "1"), ("It is 10", "10"), ("1 or -1", None), ("1.5", None)]
)
def test_a_class_is_not_found_inside_another_number(reply, label):
    assert answers.chosen(reply, CLASSES) == label


def test_an_answer_set_ignores_order_and_case_but_not_members():
    expected = answers.members("pr interval; q waves in leads I, II")
    assert answers.members("Answer: Q waves in leads I, II;PR interval.") == expected
    assert answers.members("pr interval") != expected
    assert answers.members(" ") is None


@pytest.mark.parametrize(
    ("reply", "number"), [("Of 30 steps.\nAnswer: -1,204.5", -1204.5), ("3e-05.", 3e-5), ("3 or 4", None), ("", None)]
)
def test_a_reply_gives_one_number_or_none(reply, number):
    assert answers.number(reply) == number


PIECES = [
    *"AB(). :;-+1e,*\n\0\N{MINUS SIGN}\u0663\u0130",
    "Answer:",
    "</think>",
    "Not stationary",
    "option ",
    "9" * 400,
]


def check_readings(reply):
    assert answers.chosen(reply, LETTERED) in (None, *LETTERED.options)
    assert answers.chosen(reply, CLASSES) in (None, *CLASSES.options)
    assert all(answers.members(reply) or ["none"])
    assert all(map(math.isfinite, answers.numbers(reply)))
    return answers.chosen(reply, LETTERED), answers.number(reply)


def test_any_reply_gives_an_option_a_finite_number_or_nothing():
    dice = random.Random(0)
    readings = [check_readings("".join(dice.choices(PIECES, k=dice.randint(0, 8)))) for _ in range(3000)]
    for kind in zip(*readings, strict=True):
        assert 100 < kind.count(None) < 2900


@pytest.mark.parametrize("piece", [*"1,. (", "1.", "1,000", "(A", "answer", "-1e"])
def test_a_reply_that_repeats_itself_without_end_is_read(piece):
    """At this length, a pattern that backtracks would not finish."""
    assert check_readings(piece * 100_000)[0] is None
