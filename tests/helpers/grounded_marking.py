"""Marks a grounded example by its text, as a reader would. From `meta` it takes only the family and the form."""

import re
import statistics

import numpy as np

import grounded_truth as truth

NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?"
_OPTION = re.compile(r"^\(?([A-D])[.):] (.+)$", re.MULTILINE)
_CLAIM = re.compile(r'(?:True or false\? |Claim: |: "|as true or false.*\n)([^"\n]+)')
_FRAME = re.compile(r"^.*(?:<\d>|\d+ steps[ ,.]|Steps 0 to).*$", re.MULTILINE)
_STATES_NUMBERS = {"autocorrelation_value", "value_at", "share_above"}
_PAIRS = re.compile(r"same_|faster_|noisier|more_|correlation_|leader|lag|granger_")


def _text(message):
    return "".join(part if isinstance(part, str) else f"<{part}>" for part in message.parts)


def _numbers(text):
    return [float(number) for number in re.findall(rf"(?<![\w.]){NUMBER}", text.replace("Lag-", "Lag "))]


def mistakes(example):
    """What is wrong with the example's answers, in words."""
    texts = [_text(message) for message in example.messages]
    turns = [example.meta, *example.meta["follow_ups"]]
    assert len(texts) == 2 * len(turns)
    found = []
    for turn, question, reply in zip(turns, texts[::2], texts[1::2], strict=True):
        series = [one.values for one in example.series]
        if len(series) == 2 and not _PAIRS.match(turn["family"]):
            series = [series[int(re.search(r"Series (\d)", question)[1]) - 1]]
        wrong = [*_mark(turn["family"], turn["form"], series, question, reply), *_evidence(series, reply)]
        found += [f"{example.id} {turn['family']}: {why}\n{question}\n{reply}" for why in wrong]
    return found


def _mark(family, form, series, question, reply):
    given = []
    if family.startswith("range_") or family in _STATES_NUMBERS:
        given = _numbers(re.sub(r"Series \d", "", _FRAME.sub("", question)))
        given = given[-2:] if family.startswith("range_") else given[-1:]
    expected = getattr(truth, family)(*series, *given)

    def is_right(words, leeway=0.0):
        if isinstance(expected, str):
            return bool(re.search(expected, words, re.IGNORECASE))
        numbers = _numbers(words)
        return abs(numbers[0 if "%" in words else -1] - expected[0]) <= expected[1] + leeway

    *explanation, last = reply.split("\nAnswer: ")
    conclusion = re.split(r"(?<=\.) (?=[A-Z])", (explanation or [last])[0])[-1]
    if (explanation or form == "open") and not is_right(conclusion):
        yield f"the conclusion should be {expected}"
    if form == "numeric" and not (re.fullmatch(NUMBER, last) and is_right(last)):
        yield f"the number should be {expected}"
    if form == "true_false" and last != str(is_right(_CLAIM.search(question)[1])):
        yield f"the truth is {expected}"
    if form == "choice":
        right = [f"{words} ({letter})" for letter, words in _OPTION.findall(question) if is_right(words)]
        if right != [last]:
            yield f"the right options are {right}, by {expected}"


def _evidence(series, reply):
    """The figures that explanations cite most often."""
    x = series[0]
    spread = np.ptp(truth.seen(x))
    quarters = truth.pieces(x, 4)
    rules = {
        r"quarters have means of (.*?)(?:\. |, and|, which)": lambda: [(q.mean(), spread / 199) for q in quarters],
        r"standard deviations of (.*?)\. ": lambda: [
            (statistics.pstdev(q), 0.0051 * q.std() + 1e-6 * spread) for q in quarters
        ],
        r"correlation of the values with time is (\S+)": lambda: [truth.correlation_value(x, np.arange(len(x)))],
        r"Their correlation is (-?\d\S+)": lambda: [truth.correlation_value(*series)],
        r"(?:lag 1|neighbouring values) is (-?\d\S+)": lambda: [truth.autocorrelation_value(x, 1)],
        r"The (?:maximum|highest value), (\S+),": lambda: [truth.maximum(x)],
        r"[Tt]he (?:minimum|lowest value), (\S+),": lambda: [truth.minimum(x)],
        r"Of the (\d+) values": lambda: [(len(truth.seen(x)), 0)],
    }
    for pattern, rule in rules.items():
        if match := re.search(pattern, reply):
            for number, (value, error) in zip(_numbers(match[1]), rule(), strict=True):
                if abs(number - value) > error + 1e-12 * abs(value):
                    yield f"{match[0]!r} should have {value}"
    for pattern in (
        rf"At step (?P<at>\d+) the value is (?P<it>{NUMBER})",
        rf"(?P<it>{NUMBER}),? (?:is )?at step (?P<at>\d+)[ ,.]",
    ):
        for match in re.finditer(pattern, reply):
            value, error = truth.value_at(x, match["at"])
            if "line that fits" not in reply and "missing" not in reply and abs(float(match["it"]) - value) > error:
                yield f"{match[0]!r} should have {value}"
