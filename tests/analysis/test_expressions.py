import builtins
import random
import re
import time
from datetime import datetime

import numpy as np
import pytest

from tsllm.analysis import (
    Duration,
    ExpressionError,
    Range,
    Scope,
    Signal,
    Step,
    Undefined,
    check,
    format_value,
    parse,
    reference,
)
from tsllm.analysis.registry import Statistic, functions
from tsllm.schemas.example import Example, Series
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record

from support import ROOT

RNG = np.random.default_rng(0)
LOAD = RNG.normal(50, 10, 24 * 21).round(2)
LOAD[[5, 6, 7, 100]] = np.nan
HEAT = RNG.normal(size=24 * 21)
START = "2021-03-01T00:00:00"  # a Monday
HOUR, WEEKDAY = np.arange(len(LOAD)) % 24, np.arange(len(LOAD)) // 24 % 7
SEEN = ~np.isnan(LOAD)


def scope():
    series = [Series("load", LOAD, START, "h"), Series("oil temp", HEAT, START, "h")]
    return Scope(series, fields={"age": "83", "sex": "female"}, findings=["Sinus rhythm"])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("mean(x)", np.nanmean(LOAD)),
        ("std(load)", np.nanstd(LOAD)),
        ('median(channel("oil temp"))', np.median(HEAT)),
        ("quantile(x2, 0.3) + iqr(x2)", np.quantile(HEAT, 0.3) + np.quantile(HEAT, 0.75) - np.quantile(HEAT, 0.25)),
        ("count(x) + missing(x)", len(LOAD)),
        ("argmax(span(x, 200, 300))", 200 + np.argmax(LOAD[200:301])),
        ("max(span(span(x, 200, 300), 250, 260))", LOAD[250:261].max()),
        ('sum(span(x, "2021-03-03", "2021-03-04"))', LOAD[48:96].sum()),
        ('at(x, "2021-03-02 05:00") - at(x, -1)', LOAD[29] - LOAD[-1]),
        ("mean(days(x, 5, 6))", np.nanmean(LOAD[WEEKDAY >= 5])),
        ("mean(hours(x, 22, 1))", np.nanmean(LOAD[(HOUR >= 22) | (HOUR <= 1)])),
        ('min(each(x, "D", max))', np.nanmax(LOAD.reshape(-1, 24), axis=1).min()),
        ('at(each(x, "W", mean), 168)', LOAD[168:336].mean()),
        ('hour(argmax(by(x, "hour", mean)))', np.nanmean(LOAD.reshape(-1, 24), axis=0).argmax()),
        ("share(x > 60)", np.mean(LOAD[SEEN] > 60)),
        ("sum(40 < x <= 60 and x2 > 0)", np.sum((LOAD > 40) & (LOAD <= 60) & (HEAT > 0))),
        ("mean(where(x2, x > 60))", HEAT[LOAD > 60].mean()),
        ("at(diff(x) / x, 50)", (LOAD[50] - LOAD[49]) / LOAD[50]),
        ("at(smooth(x, 3), 50)", LOAD[49:52].mean()),
        ("nth_highest(x, 3)", np.sort(LOAD[SEEN])[-3]),
        ("rank(x, argmin(x))", SEEN.sum()),
        ("slope(x)", np.polyfit(np.flatnonzero(SEEN), LOAD[SEEN], 1)[0]),
        ("corr(x, x2)", np.corrcoef(LOAD[SEEN], HEAT[SEEN])[0, 1]),
        ("corr(x2, x2, 3)", np.corrcoef(HEAT[:-3], HEAT[3:])[0, 1]),
        ("gap_start(x) + longest_gap(x) + 10 * gap_count(x)", 5 + 3 + 20),
        ("round(max(x), -1) - 2 ** 3 % 5", round(np.nanmax(LOAD), -1) - 3),
        ('field("age") + 1', 84),
    ],
)
def test_values_match_numpy(expression, expected):
    assert scope().evaluate(expression) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("cycle(head(x, 5))", None),
        ("not cycle(head(x, 5))", None),
        ("cycle(head(x, 5)) and max(x) < 0", False),
        ("cycle(head(x, 5)) and max(x) > 0", None),
        ("cycle(head(x, 5)) or max(x) > 0", True),
        ("unclear(cycle(head(x, 5)))", True),
        ("cycle(x) and period(x) > 3", False),
        ('finding("sinus  RHYTHM") and field("sex") == "Female"', True),
        ('finding("sinus")', False),
        ('highest(mean, x, x2) == "load"', True),
    ],
)
def test_conditions_have_three_values(expression, expected):
    assert scope().evaluate(expression) is expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("meen(x)", "Did you mean 'mean'"),
        ("mean(lod)", "Did you mean 'load'"),
        ("mean(x3)", "has 2 series"),
        ("span(x, 1)", r"write span\(x, first, last\)"),
        ('trend(x, "sideways")', '"up" or "down" or "flat"'),
        ("at(x, 1.5)", "a whole number"),
        ("at(x, 5)", "missing"),
        ("at(x, 9999)", "no step 9999"),
        ('at(x, "March")', "not a date"),
        ("max(x) / 0", "divides by zero"),
        ("9 ** 9 ** 9 ** 9", "not a finite number"),
        ("x.values", "may hold only"),
        ("x[0]", "may hold only"),
        ("(lambda: 1)()", "may hold only"),
        ("mean(x=x)", "may hold only"),
        ('open("f")', "no function"),
        ("mean(x", "not a well-formed"),
        ("-" * 100 + "x", "levels deep"),
        ("1+" * 1000 + "1", "at most 2,000 characters"),
        ("max(" + "min(x)," * 200 + ")", "at most 100 calls"),
    ],
)
def test_a_mistake_is_named(expression, message):
    with pytest.raises(ExpressionError, match=message):
        scope().evaluate(expression)


def test_a_channel_may_share_its_name_with_a_function_or_a_position():
    names = ["max", "x1", "max temp"]
    own = Scope([Series(name, np.arange(4.0) + 10 * number) for number, name in enumerate(names)])
    assert own.evaluate("max(each(max, 2, max))") == 3
    assert [own.evaluate(f"min({own.name_of(index)})") for index in range(3)] == [0, 10, 20]


def test_uneven_dates_survive_in_meta():
    times = np.array(["2020-01-01", "2020-01-02", "2020-01-06", "2020-02-01"], dtype="datetime64[us]")
    channel = Channel("a", np.array([1.0, 2, 9, 3]))
    record = Record("r", "d", [channel], "train", start=datetime(2020, 1, 1), freq=Frequency(1, "D"), times=times)
    series = [record.window(channel, 1)]
    stored = Scope.of(Example([], series, meta=Scope.for_record(record, series).meta()))
    assert stored.evaluate("argmax(x)").time == datetime(2020, 1, 6)
    with pytest.raises(Undefined, match="no dates"):
        Scope([Series("a", channel.values)]).evaluate("days(x, 0)")


AWKWARD = [
    [],
    [3.0],
    [np.nan] * 20,
    [7.0] * 40,
    [0.0] * 39 + [1.0],
    [1.0, 2.0] * 20,
    [1e308, -1e308] * 20,
    list(1e-300 * RNG.normal(size=40)),
    [*RNG.normal(size=30), *[np.nan] * 10],
    list(np.arange(50.0)),
    list(np.sin(np.arange(100.0)) + 5 * (np.arange(100) == 40)),
]
WORDS = ["0", "1", "2", "-1", "7", "30", "0.5", "-3.5", "1e300", "10**9", "None", '"2021-03"', '"9999"', '""', "True"]


def random_expression(rng, depth, wanted=None):
    """Mostly well typed, so that it gets past the parser and into the functions."""
    kinds = wanted if wanted and rng.random() < 0.93 else (rng.choice([Signal, float, bool]),)
    kind = rng.choice(kinds)
    if isinstance(kind, str):
        return f'"{kind}"'
    if kind == Statistic:
        return rng.choice(["mean", "max", "argmax", "period", "diff", "cycle", "span"])
    if not depth or (wanted and rng.random() < 0.7):
        return rng.choice(["x", "x2"] if kind is Signal else WORDS)
    if rng.random() < 0.2:
        sign = rng.choice(["+", "-", "*", "/", "//", "%", "**", "<", "==", "and", "or"])
        return f"({random_expression(rng, depth - 1, kinds)} {sign} {random_expression(rng, depth - 1)})"
    entry = rng.choice(sorted(functions().values(), key=lambda entry: entry.name))
    taken = [one for one in entry.parameters if not one.optional or rng.random() < 0.5]
    return f"{entry.name}({', '.join(random_expression(rng, depth - 1, one.kinds) for one in taken)})"


def mutated(rng, text):
    pieces = [*"()[]{}\"'\\,.:;=!@#\n\0~ ", "\ud800", "\u00b5", "__import__", "lambda", "if", "0x", "1e", "9" * 400]
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice(pieces) * rng.choice([1, 1, 1, 300]) + text[at + rng.randint(0, 2) :]
    return text


@pytest.mark.filterwarnings("error")
def test_any_input_gives_a_value_or_a_clear_error_and_runs_nothing(monkeypatch):
    rng, values, slowest = random.Random(0), 0, 0.0
    functions()
    for name in ("eval", "exec", "open"):
        monkeypatch.setattr(builtins, name, lambda *_, name=name, **__: pytest.fail(f"{name} was called"))
    for number in range(6000):
        start, freq = rng.choice(
            [(None, None), (START, "h"), (START, "MS"), ("9999-12-20T00:00:00", "D"), (START, "B")]
        )
        own = Scope([Series(name, np.array(rng.choice(AWKWARD)), start, freq) for name in "ab"])
        text = random_expression(rng, 3)
        text = mutated(rng, text) if number % 4 == 0 else text
        began = time.process_time()
        try:
            value = parse(text).evaluate(own)
        except ExpressionError as error:
            assert 0 < len(str(error)) < 600 and "\n" not in str(error), text
        else:
            assert value is None or isinstance(value, bool | int | float | str | Step | Duration | Range | Signal), (
                text
            )
            assert format_value(value)
            values += 1
        assert check(mutated(rng, "5 May 2021, 3.5 days"), text, own).verdict in (True, False, None)
        slowest = max(slowest, time.process_time() - began)
    assert values > 1000 and slowest < 5


def function_table():
    rows = ["| group | functions |", "|---|---|"]
    for section in reference().split("### ")[1:]:
        signatures = ", ".join(re.findall(r"^- (`.*?`):", section, re.MULTILINE)).replace(" | ", r"\|")
        rows.append(f"| {section.split()[0]} | {signatures} |")
    return "\n".join(rows) + "\n"


def test_the_manual_lists_every_function():
    table = function_table()
    assert table.count("`") == 2 * len(functions())
    assert table in (ROOT / "docs/reference/expressions.md").read_text("utf-8"), f"Put this in the manual:\n{table}"
