"""Marks a grounded example against `grounded_truth`, and checks that its text says what its `meta` does."""

import re
from decimal import Decimal

import pandas as pd

import grounded_truth as truth

NUMBER = r"-?\d+(?:\.\d+)?(?:e[+-]\d+)?"
_TERM = rf"\(?({NUMBER})\)?"
_UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}
_UNIT_SECONDS |= {"month": 2629800, "quarter": 7889400, "year": 31557600}


def _text(message):
    return "".join(part if isinstance(part, str) else f"<{part}>" for part in message.parts)


def mistakes(example):
    """What is wrong with the example's answers, in words. Families that `grounded_truth` lacks are passed over."""
    texts = [_text(message) for message in example.messages[2 * example.meta.get("shots", 0) :]]
    turns = [example.meta, *example.meta["follow_ups"]]
    assert len(texts) == 2 * len(turns)
    found = []
    for turn, question, reply in zip(turns, texts[::2], texts[1::2], strict=True):
        wrong = list(_sums(reply))
        if hasattr(truth, turn["family"]):
            wrong += _mark(turn, [example.series[index] for index in turn["series"]], question, reply)
        found += [f"{example.id} {turn['family']}: {why}\n{question}\n{reply}" for why in wrong]
    return found


def _mark(turn, series, question, reply):
    form, kind, given = turn["form"], turn["answer_kind"], turn["given"]
    expected = getattr(truth, turn["family"])(*(one.values for one in series), *given.values())

    def is_right(value):
        if kind == "verdict":
            return value in ([expected] if isinstance(expected, str) else expected)
        return abs(value - expected[0]) <= expected[1]

    if not is_right(turn["value"]):
        yield f"{turn['value']} should be {expected}"
    if "follows" not in turn:
        for name in given.keys() & {"first", "last", "step", "at"}:
            if not _names_step(question, given[name], series[0]):
                yield f"the question does not name step {given[name]}"

    last = reply.rpartition("\nAnswer: ")[2]
    if form == "true_false" and last != str(turn["claim"] == turn["value"]):
        yield f"the truth is {expected}"
    if form == "true_false" and last == "False" and kind != "verdict" and is_right(turn["claim"]):
        yield "the claim is right too"
    if form == "choice":
        listed = re.search(rf"(?m)^\(?{turn['letter']}[.):] (.*)|^- (.*) \({turn['letter']}\)", question)
        if last != f"{turn['answer']} ({turn['letter']})" or turn["answer"] not in listed.groups():
            yield f"the option should be {turn['answer']}"
    if form == "short" and last != turn["answer"]:
        yield f"the reply should be {turn['answer']}"
    if form == "numeric" and not (re.fullmatch(NUMBER, last) and float(last) == turn["value"]):
        yield f"the number should be {turn['value']}"
    if form in ("open", "choice") and kind != "verdict" and turn.get("follows") != "why":
        says = {"time": _names_step, "duration": _names_duration, "number": _names_number}[kind]
        if not says(turn["answer"], turn["value"], series[0]) or turn["answer"] not in reply:
            yield f"the reply does not say {turn['value']}"


def _names_number(text, value, series):
    return value in map(float, re.findall(NUMBER, text))


def _names_step(text, step, series):
    """By its number, or by its date as pandas counts it."""
    if re.search(rf"step {step}\b", text) or not (series.start and series.freq):
        return f"step {step}" in text
    time = pd.Timestamp(series.start) + step * pd.tseries.frequencies.to_offset(series.freq)
    month = rf"{time:%b}\w*"
    if re.search(r"[MQY][SE]", series.freq):
        dates = [f"{month} {time.year}", f"{time:%Y-%m}", f"Q{time.quarter} {time.year}"]
        return bool(re.search(str(time.year) if "Y" in series.freq[:2] else "|".join(dates), text))
    clock = "" if re.search("[DWB]", series.freq) else f"{time:%H:%M}"
    return bool(re.search(rf"\b{time.day} {month}|{month} {time.day}\b|{time:%Y-%m-%d}", text)) and clock in text


def _names_duration(text, steps, series):
    count, unit = re.match(rf"({NUMBER}) (?:business )?([a-z]+?)s?$", text).groups()
    if unit == "step" or "B" in series.freq:
        return unit != "step" or float(count) == steps
    start = pd.Timestamp("2001-01-01") + pd.tseries.frequencies.to_offset(series.freq)
    step = (start + 48 * pd.tseries.frequencies.to_offset(series.freq) - start).total_seconds() / 48
    return abs(float(count) * _UNIT_SECONDS[unit] / step - steps) <= max(0.06 * steps, 0.6)


def _sums(reply):
    """Worked sums must add up as they are printed."""
    for terms, result in re.findall(rf"((?:\(?{NUMBER}\)? [-+] )+\(?{NUMBER}\)?) = ({NUMBER})", reply):
        signed = re.findall(rf"([-+]) {_TERM}", f"+ {terms}")
        if sum(Decimal(term) * (1 if sign == "+" else -1) for sign, term in signed) != Decimal(result):
            yield f"{terms} is not {result}"
    for total, count, result in re.findall(rf"({NUMBER}) / ({NUMBER}), or \w+ ({NUMBER})", reply):
        last_digit = 10.0 ** Decimal(result).normalize().as_tuple().exponent
        if abs(float(total) / float(count) - float(result)) > max(last_digit, 0.01 * abs(float(result))):
            yield f"{total} / {count} is not {result}"
