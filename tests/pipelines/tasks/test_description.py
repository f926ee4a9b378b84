import re
from collections import Counter
from datetime import datetime

import numpy as np
import pytest

from tsllm.analysis import Scope, check, check_example, find_figures, split_citations, uncited
from tsllm.analysis.segments import find_outline
from tsllm.pipelines.tasks import Dice
from tsllm.pipelines.tasks.describing import describe
from tsllm.pipelines.tasks.describing.task import Description
from tsllm.pipelines.tasks.describing.voice import phrase_book
from tsllm.schemas.example import Series
from tsllm.schemas.frequency import Frequency
from tsllm.templates.phrases import shared_names

from labelled_support import made, record_of
from support import text_of

T = np.arange(24 * 28)
NOISE = np.random.default_rng(0).normal(size=(4, len(T)))
DAILY = 10 * np.sin(2 * np.pi * (T - 8) / 24)  # highest at 14:00
START = "2021-03-01T00:00:00"
DETAILS = ("line", "brief", "full", "list")


def scope_of(*columns, name="load", start=START, freq="h"):
    names = [name] if len(columns) == 1 else ["inflow", "pressure", "outflow", "noise"]
    return Scope(
        [Series(n, np.array(one, dtype=float), start, freq, "kW") for n, one in zip(names, columns, strict=False)]
    )


def assert_fully_cited(marked, scope):
    text, citations = split_citations(marked)
    for one in citations:
        assert check(one.literal, one.expression, scope).verdict, (one, text)
    for start, stop in find_figures(text):
        assert any(one.start <= start and stop <= one.stop for one in citations), (text[start:stop], text)
    assert (
        text[0].upper() == text[0] and text.endswith(".") and not re.search(r"  |[{}<>|\[\]]| [,.]|\. [a-z]", text)
    ), text


@pytest.mark.parametrize(
    ("values", "claims", "words"),
    [
        (DAILY + 0.1 * NOISE[0], ["cycle(x, 24)"], ["14:00", "02:00"]),
        (DAILY - 12 * (T // 24 % 7 >= 5) + NOISE[0], ["cycle(x, 24)", "cycle(x, 168)"], ["eekend"]),
        (DAILY * (1 + T / 300) + NOISE[0], ["24, range), 7)) > "], ["swings"]),
        (np.append(50 + 8 * (T[1:] >= 300) + NOISE[0, 1:], 40), ["last(x)"], ["40 kW"]),
        (np.append(np.abs(T[1:] - 300) / 10 + 3 * NOISE[0, 1:], 44), ["last(x)"], ["reading itself is 44 kW"]),
        ((100 + DAILY)[:42], ["residuals(x), 24)"], ["110"]),
        (50 + 8 * (T >= 300) + NOISE[0], ['shift(x, 300, "up")'], ["12:00", "(49.9|50) kW", "58 kW"]),
        (NOISE[0] + 30 * (T == 100), ['spike(x, "up")', 'trend(x, "flat")'], ["04:00"]),
        (np.exp(T / 200), ['trend(x, "up")', 'curve(x, "faster")'], ["kW"]),
        (np.where((T >= 48) & (T < 120), np.nan, NOISE[0]), ["gap_start(x)"], ["72|3 days|23:00"]),
        (NOISE[0] * (1 + 4 * (T >= 336)), ['spread(x, "up")'], []),
        (np.where((T > 99) & (T < 200), 0.5, NOISE[0]), ["range(span(x, 100, 199)) == 0"], ["0.5 kW"]),
        (
            np.sin(2 * np.pi * T / 12) + 0.3 * DAILY / 10 + NOISE[0] / 9,
            ["cycle(x, "],
            ["12 hours|twin-peaked"],
        ),
        (DAILY * np.where(T // 24 % 5 == 3, 0.2, 1) + NOISE[0] / 3, [">= 1.5 * min(each("], ["size"]),
        (np.where(T == 50, -4.0, 0), ["min(x)"], ["-4 kW", "02:00"]),
        (5 * (NOISE[0] > 1.5) * np.abs(NOISE[1]), ["share(x == median(x))"], ["0 kW"]),
    ],
)
def test_a_full_description_says_what_is_there(values, claims, words):
    scope = scope_of(values)
    for seed in range(8):
        text, citations = split_citations(describe(scope, Dice(str(seed)), "full"))
        assert all(any(claim in one.expression for one in citations) for claim in claims), text
        assert all(re.search(pattern, text) for pattern in words), text


def test_relations_name_the_leader_and_the_outsider():
    walk = NOISE[0].cumsum()
    scope = scope_of(walk[6:], walk[:-6], -walk[6:] + NOISE[1, 6:], NOISE[2, 6:])
    text, citations = split_citations(describe(scope, Dice("a"), "full"))
    expressions = [one.expression for one in citations]
    assert "leads(x, x2)" in expressions and "6 hours" in text
    assert 'correlated(x, x3, "negative")' in expressions and re.search(
        r"\. Noise (is largely|shows little|mostly)", text
    )


def random_values(rng):
    n = int(rng.choice([1, 2, 3, 5, 9, 16, 30, 70, 200, 500]))
    t = np.arange(n)
    pieces = [
        rng.normal(size=n) * rng.uniform(),
        rng.normal(size=n).cumsum() / 3,
        3 * np.sin(2 * np.pi * t / rng.choice([4, 7, 12, 24, 31.4])),
        5.0 * (t > rng.integers(n)),
        12.0 * (rng.random(n) < 2 / n),
        6 * (t / n) ** rng.choice([0.4, 1, 3]),
    ]
    values = sum((rng.choice([-1, 0, 0, 1]) * piece for piece in pieces), np.zeros(n))
    values = [values, values + 100, values.round().clip(0), 1.0 * (values > 0)][rng.integers(4)]
    values = values * rng.choice([1, 1, 1, 1e-12, 3e4, 1e9, 1e300])
    if not rng.integers(4):
        values[rng.random(n) < rng.choice([0.02, 0.2, 0.9])] = np.nan
        values[(at := rng.integers(n)) : at + rng.integers(n // 3 + 1)] = np.nan
    return values


@pytest.mark.filterwarnings("error")
def test_any_series_gets_a_description_in_which_every_figure_is_cited_and_right():
    rng = np.random.default_rng(0)
    for seed in range(400):
        freq = [None, "10ms", "15min", "h", "D", "B", "W-MON", "MS", "QS-JAN", "YS-JAN"][rng.integers(10)]
        values = random_values(rng)
        columns = [values] if seed % 5 else [values, np.roll(values, 3), rng.normal(size=len(values))]
        scope = scope_of(*columns, start=START if seed % 3 else None, freq=freq)
        assert_fully_cited(describe(scope, Dice(str(seed)), DETAILS[seed % 4], held_out=True), scope)


def test_a_name_stays_text_and_keeps_its_case():
    for name in ("a{1|max(x)}[b|c]<about>", "aVR", "cpu_load"):
        text, citations = split_citations(describe(scope_of(DAILY, name=name), Dice("a"), "brief"))
        assert name in text and all(one.literal != "1" for one in citations)


def test_wording_varies_and_the_same_dice_give_the_same_text():
    scope = scope_of(DAILY + T / 30 + NOISE[0])
    texts = [uncited(describe(scope, Dice(str(seed)), "brief")) for seed in range(40)]
    assert len({re.sub(r"\d", "", text) for text in texts}) == 40
    assert uncited(describe(scope_of(DAILY + T / 30 + NOISE[0]), Dice("0"), "brief")) == texts[0]


def test_every_phrase_is_well_formed():
    book = phrase_book(True)
    assert {name for phrases in book.values() for phrase in phrases for name in shared_names(phrase)} <= set(book)
    assert all(phrase_book(False)[key] for key in book)


def dated_record(**fields):
    columns = NOISE[0].cumsum(), DAILY + NOISE[1]
    return record_of(*columns, start=datetime(2021, 3, 1), freq=Frequency(1, "h"), **fields)


def test_held_out_phrasings_never_reach_training():
    requests = {"train": "", "test": ""}
    for split, example in made(Description(length=24, forms=["line"]), dated_record(cuts=(300, 300)), 60):
        requests[split] += text_of(example, "user")
    assert "down to a single line" in requests["test"] and "down to a single line" not in requests["train"]


def test_a_prompt_gives_the_start_from_which_the_answers_dates_follow():
    found = [example for _, example in made(Description(forms=["brief", "full"]), dated_record(), 40)]
    assert {len(example.series) for example in found} == {1, 2}
    for example in found:
        assert example.series[0].start[:10] in text_of(example, "user") and "hour" in text_of(example, "user")
        assert all(result.verdict for _, result in check_example(example))


def test_uneven_dates_give_way_to_steps():
    times = np.datetime64("2021-03-01", "us") + (T**2).astype("timedelta64[h]")
    for _, example in made(Description(forms=["full"]), dated_record(times=times), 15):
        assert not re.search(r"\d:\d\d|20\d\d", text_of(example, "assistant"))
        assert all(result.verdict for _, result in check_example(example))


def test_one_caption_fits_and_its_place_gives_nothing_away():
    found = [
        example for _, example in made(Description(length=48, forms=["matching"]), record_of(NOISE[0].cumsum()), 60)
    ]
    assert len(found) > 45 and {len(example.series) > 1 for example in found} == {True, False}
    for example in found:
        assert [result.verdict for _, result in check_example(example)] == [True]
        assert text_of(example, "assistant") == f"{example.meta['answer']} ({example.meta['letter']})"
        assert len(set(example.meta["options"])) == len(example.meta["options"])
    chance = sum(1 / len(example.meta["options"]) for example in found)
    assert abs(Counter(example.meta["letter"] for example in found)["A"] - chance) < 11


def test_a_series_without_a_simple_course_is_said_to_wander_and_is_still_used():
    episodes = np.convolve(NOISE[0], np.hanning(45), "same")  # many irregular swings, and no cycle
    assert find_outline(scope_of(episodes).signals[0]) is None
    found = list(made(Description(length=len(T), forms=["brief"]), record_of(episodes), 3))
    assert len(found) == 3
    for _, example in found:
        assert re.search("irregular|uneven", text_of(example, "assistant"))
        assert {"max(x)", "min(x)"} <= {entry["expression"] for entry in example.meta["citations"]}


def test_a_spike_on_a_cycle_is_no_move_of_its_level():
    signal = scope_of(np.tile([5.0, 5, 5, 5, 5, 3, 3], 20) + T[:140] / 70 + 9 * (T[:140] == 72), freq="D").signals[0]
    assert [move.way for move in find_outline(signal, 7).moves] == ["up"]


@pytest.mark.parametrize(
    ("knots", "levels", "ways"),
    [
        ([0, 671], [0, 10], ["up"]),
        ([0, 300, 301, 671], [0, 0, 10, 10], ["flat", "up", "flat"]),
        ([0, 200, 450, 671], [0, 10, 10, 2], ["up", "flat", "down"]),
        ([0, 150, 671], [10, 2, 0], ["down", "down"]),  # a gentle slope is no plateau
    ],
)
@pytest.mark.parametrize(("extra", "period"), [(0 * T, 0), (NOISE[0] / 4, 0), (DAILY / 20, 24)])
def test_an_outline_finds_the_moves_and_their_turns(knots, levels, ways, extra, period):
    outline = find_outline(scope_of(np.interp(T, knots, levels) + extra).signals[0], period)
    assert [move.way for move in outline.moves] == ways
    assert np.allclose([move.last.index for move in outline.moves], knots[1:], atol=20)
