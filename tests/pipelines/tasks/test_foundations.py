import json
import re
import statistics
from fractions import Fraction

import numpy as np
import pytest

from support import examples, manifest_of, part, text_of, walks, write_tsf

NOISE = np.random.default_rng(0).normal(size=200)
AWKWARD = {
    "constant": [0.1] * 200,
    "missing": [None] * 200,
    "single": [5.0],
    "infinite": np.where(np.arange(200) % 40 == 0, np.inf, np.roll(NOISE, 1)),
    "gappy": np.where(np.arange(200) % 13 == 0, np.nan, np.roll(NOISE, 2)),
    "huge": np.roll(NOISE, 3) * 1e20,
    "largest": np.roll(NOISE, 4) * 1e307,
    "tiny": np.roll(NOISE, 5) * 1e-9,
    "high": 1e9 + np.roll(NOISE, 6) / 100,
}


@pytest.fixture
def source(tmp_path):
    return write_tsf(tmp_path / "a.tsf", AWKWARD | walks(2, 200))


def exact_statistics(series):
    values = [Fraction(value) for value in series.values.tolist() if value == value]
    q1, median, q3 = statistics.quantiles(values, method="inclusive")
    figures = {"mean": statistics.mean(values), "std": statistics.pstdev(map(float, values)), "min": min(values)}
    return {key: float(n) for key, n in (figures | {"q1": q1, "median": median, "q3": q3, "max": max(values)}).items()}


def test_statistics_agree_with_exact_arithmetic(source, build):
    task = {"kind": "foundations", "tasks": ["statistics", "mean_std"]}
    rows = examples(build(part("a", source, task, examples=500)))
    assert {row.task for row in rows} == {"statistics", "mean_std"}
    for row in rows:
        exact, answer = exact_statistics(row.series[0]), text_of(row, "assistant")
        if row.task == "statistics":
            given = json.loads(answer)
            assert list(given) == list(exact)
        else:
            given = dict(zip(("mean", "std"), map(float, re.findall(r"is (\S+?)(?: |\.$)", answer)), strict=True))
        for key, number in given.items():
            assert number == pytest.approx(exact[key], rel=1e-4, abs=0)
            assert abs(number - exact[key]) <= exact["std"] / 1000  # a high level does not hide the spread


def test_text_and_series_say_the_same(source, build):
    rows = examples(build(part("a", source, {"kind": "foundations", "tasks": ["to_text", "from_text"]}, examples=400)))
    assert {row.task for row in rows} == {"to_text", "from_text"}
    for row in rows:
        (series,) = row.series
        if row.task == "to_text":
            numbers = np.array(text_of(row, "assistant").split(", "), dtype=float)
            np.testing.assert_allclose(numbers, series.values, rtol=0, atol=np.ptp(series.values / 1000))
        else:
            written = max(re.findall(r"(?:[-+.\de]+, )+[-+.\de]*\d", text_of(row, "user")), key=len)
            assert [float(number) for number in written.split(", ")] == series.values.tolist()
            assert text_of(row, "assistant") == "<0>"


@pytest.mark.parametrize("task", ["raw", "forecasting", "foundations"])
def test_awkward_series_are_used_or_counted_and_put_no_nan_into_an_answer(source, build, task):
    corpus = build(part("a", source, task, examples=400))
    rows = examples(corpus)
    assert {row.series[0].name for row in rows} >= AWKWARD.keys() - {"missing", "single"}
    for row in rows:
        assert not re.search(r"\b(nan|inf|infinity)\b", text_of(row, "assistant"), re.IGNORECASE)
        assert not any(np.isinf(one.values).any() for one in row.series)
        answered = [p for role, parts in row.messages if role == "assistant" for p in parts if isinstance(p, int)]
        assert all(np.isfinite(row.series[index].values).all() for index in answered)
    dropped = manifest_of(corpus)["parts"][0]["dropped"]
    assert dropped["infinite values, read as missing"] == 5
    assert dropped["too many missing values (train)"] == dropped["too short (test)"] == 1
