"""The tasks `quiz` and `distracted_forecasting`."""

import re
from collections import Counter

import pytest

from tsllm import sources
from tsllm.pipelines.tasks import Dice, Drop, Kit
from tsllm.pipelines.tasks.quiz import questions
from tsllm.pipelines.tasks.quiz.claims import Claim, property_phrases
from tsllm.pipelines.tasks.quiz.task import DistractedForecasting, Quiz
from tsllm.sources.textbook.source import PROPERTIES

# Phrases that name their own value, so that a test can mark the questions.
PLAIN = {
    "one": {
        "ask": "ASK?",
        "present": "PRESENT?",
        "absent": "ABSENT?",
        "topic": "TOPIC",
        "answers": {value: {"is": value.upper(), "has": value.upper()} for value in ("up", "down", "none")},
    },
    "two": {"answers": {"more": {"is": "MORE"}, "less": {"is": "LESS"}, "none": {"is": "NONE"}}},
}
YES = re.compile(r"Yes|True|Correct|Most likely|(Definitely|Probably)$")


def examples_of(task, records):
    kit = Kit({prompt: task.wordings(prompt) for prompt in task.prompts()}, 1024)
    for record in records:
        (span,) = record.spans()
        (group,) = task.candidates(record, span)
        yield task.make(record, span, group, group.positions[-1], Dice(record.id), kit)


@pytest.fixture(scope="module")
def quiz():
    return list(examples_of(Quiz(stray_words=0.1), sources.read("textbook", count=1500)))


@pytest.fixture
def written(monkeypatch):
    monkeypatch.setattr(questions, "property_phrases", lambda: PLAIN)
    monkeypatch.setattr(questions.QuestionWriter, "_introduced", lambda self, question: question)
    return lambda *about: [questions.QuestionWriter(*about, Dice(f"{about} {n}")).write() for n in range(150)]


def side_of(text):
    return "first" if re.search(r"1|first|2|second", text)[0] in ("1", "first") else "second"


def test_the_phrases_cover_every_value_of_every_property():
    assert property_phrases().keys() == PROPERTIES.keys()
    for name, phrases in property_phrases().items():
        values = {{"more": "first", "less": "second"}.get(key, key) for key in phrases["answers"]}
        assert values == set(PROPERTIES[name].values)


@pytest.mark.parametrize("value", ["up", "down", "none"])
def test_only_the_first_option_is_true_of_a_series(written, value):
    for question, (right, *wrong) in written("one", [value], 1):
        assert not any(value.upper() in option for option in wrong)
        if re.search("UP|DOWN|NONE", right):
            assert value.upper() in right
        if any(YES.match(option) for option in (right, *wrong)):
            truths = [value.upper(), "ABSENT" if value == "none" else "PRESENT"]
            assert bool(YES.match(right)) == any(truth in question for truth in truths)


@pytest.mark.parametrize("value", ["first", "second", "none"])
def test_a_comparison_is_right_whichever_way_it_is_put(written, value):
    def holds(text):
        if not re.search("MORE|LESS", text):
            return value == "none"
        return value != "none" and (side_of(text) == value) == ("MORE" in text)

    for question, options in written("two", [value], 2):
        if re.search("MORE|LESS|NONE", options[0]) and "which" not in question.lower():
            assert [holds(option) for option in options] == [True] + [False] * (len(options) - 1)
        if any(YES.match(option) for option in options):
            assert bool(YES.match(options[0])) == holds(question)
        elif word := re.search("MORE|LESS", question):
            assert holds(f"{options[0]} {word[0]}" if re.search("1|2|first|second", options[0]) else options[0])


@pytest.mark.parametrize("values", [["up", "down"], ["none", "up"], ["down", "down"]])
def test_a_question_about_two_series_names_those_that_have_the_value(written, values):
    for question, (right, *_) in written("one", values, 2):
        if "TOPIC" in question:
            assert bool(YES.match(right)) == ((values[0] == values[1]) != ("differ" in question))
            continue
        claimed = re.search("UP|DOWN|NONE", question)[0].lower()
        holders = {side for side, value in zip(("first", "second"), values, strict=True) if value == claimed}
        if not re.search("which|both", question):
            assert bool(YES.match(right)) == (side_of(question) in holders)
        elif re.search("1|2|first|second", right):
            assert holders == {side_of(right)}
        else:
            assert len(holders) == (2 if re.match("Yes|Both", right) else 0)


def test_the_answer_is_one_of_the_listed_options_with_its_letter(quiz):
    for example in quiz:
        options, letter = example.meta["options"], example.meta["letter"]
        answer, prompt = options["ABCD".index(letter)], "".join(map(str, example.messages[0].parts))
        assert 2 <= len(set(options)) == len(options) <= 4
        assert list(example.messages[1].parts) == [f"{answer} ({letter})"] and f"\n{letter}. {answer}\n" in prompt
        assert not re.search(r"[\[\]<>{}|]", prompt)


def test_neither_a_letter_nor_a_yes_is_a_good_guess(quiz):
    pairs = [example for example in quiz if len(example.meta["options"]) == 2]
    assert 0.44 < Counter(example.meta["letter"] for example in pairs)["A"] / len(pairs) < 0.56
    plain = [one.messages[1].parts[0] for one in pairs if sorted(one.meta["options"]) == ["No", "Yes"]]
    assert 0.4 < sum(answer.startswith("Yes") for answer in plain) / len(plain) < 0.6


@pytest.mark.parametrize(
    ("claim", "statement", "question"),
    [
        (Claim("it", "does", "vary more"), "it varies more", "does it vary more"),
        (Claim("it", "does", "go up"), "it goes up", "does it go up"),
        (Claim("it", "has", "a trend"), "it has a trend", "does it have a trend"),
        (Claim("they", "is", "alike", plural=True), "they are alike", "are they alike"),
    ],
)
def test_a_claim_is_conjugated(claim, statement, question):
    assert (claim.statement, claim.question) == (statement, question)


def test_a_quiz_drops_the_series_of_other_sources():
    with pytest.raises(Drop, match="textbook"):
        next(examples_of(Quiz(), sources.read("synthetic", count=1)))


def test_the_prose_of_a_distracted_forecast_does_not_depend_on_the_values():
    task, records = (
        DistractedForecasting(sentences=(3, 3)),
        list(sources.read("synthetic", count=5, length=200, pairs=0)),
    )
    before = [example.messages[0].parts for example in examples_of(task, records)]
    for record in records:
        record.channels[0].values[:] = record.channels[0].values[::-1].copy()
    assert [example.messages[0].parts for example in examples_of(task, records)] == before
    assert all("".join(map(str, parts)).count(".") >= 3 for parts in before)
