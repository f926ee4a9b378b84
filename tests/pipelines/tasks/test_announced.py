import re
from datetime import datetime, timedelta

import numpy as np
import pytest

from tsllm.analysis import check_example
from tsllm.pipelines.tasks.announced import AnnouncedForecasting
from tsllm.pipelines.tasks.announced.events import EVENTS
from tsllm.schemas.frequency import Frequency
from tsllm.templates.phrasebook import phrasebook
from tsllm.templates.phrases import Composer

from labelled_support import made, record_of, source_values, waves
from support import examples, part, text_of, walks, write_tsf

MONDAY = datetime(2021, 3, 1)
UP = r"\b(higher|above|rise|go up|climb|increase|jump|raise|lift|boost(?! mode)|step up|uplift|high|Add)\b"
DOWN = r"\b(lower|below|fall|go down|drop|decrease|sink|reduce|cut|depress|step down|reduction|low|dip|Subtract)\b"


def daily(values, **fields):
    return record_of(values, start=MONDAY, freq=Frequency(1, "D"), **fields)


def announced(record, count=60, **options):
    return [example for _, example in made(AnnouncedForecasting(**options), record, count)]


def as_given(values, given, factor=1):
    """The values after the change that `given` states."""
    size = float(given["amount"].rstrip("%")) * (1 if given["rises"] else -1) * factor
    return values + (np.abs(values) * size / 100 if "%" in given["amount"] else size)


@pytest.mark.parametrize("kind", EVENTS)
def test_the_series_are_the_source_with_the_event_that_is_given(kind):
    record = daily(50 + waves(900, 1)[:, 0])
    found = announced(record, events=kind)
    assert len(found) > 30
    for example in found:
        history, target, given = example.series[0], example.series[-1], example.meta["given"]
        source = np.concatenate([source_values(record, history), source_values(record, target)])
        steps = np.arange(len(source)) - len(history.values) + 1
        during = (given.get("step", 1) <= steps) & (steps <= given.get("last_step", 0))
        match kind:
            case "bound":
                limit = np.minimum if given["upper"] else np.maximum
                expected = np.where(steps > 0, limit(source, float(given["bound"])), source)
            case "outage":
                expected = np.where(during, 0, source)
            case "covariate":
                expected = as_given(source, given, example.series[1].values)
            case "irrelevant":
                expected = source
            case "past_change":
                expected = np.where(steps >= given["step"], as_given(source, given), source)
            case _:
                expected = np.where(during, as_given(source, given), source)
        np.testing.assert_allclose(np.concatenate([history.values, target.values]), expected)
        for one in (history, target):
            assert bool(one.derived) == (not np.array_equal(one.values, source_values(record, one)))
        assert kind == "bound" or (kind == "irrelevant") == np.array_equal(expected, source)


@pytest.mark.parametrize("kind", ["level_change", "temporary", "holiday", "covariate", "outage"])
def test_the_text_states_the_direction_the_amount_and_the_dates(kind):
    for example in announced(daily(50 + waves(900, 1)[:, 0]), 120, events=kind):
        text, given, target = example.meta["announcement"], example.meta["given"], example.series[-1]
        if share := re.search(r"([\d.]+)% of", text):
            assert float(share[1]) == pytest.approx(as_given(100.0, given))
        elif "amount" in given:
            assert given["amount"] in text
            assert (bool(re.search(UP, text)), bool(re.search(DOWN, text))) == (given["rises"], not given["rises"])
        if dates := re.findall(r"\d{4}-\d\d-\d\d", text):
            steps = [(datetime.fromisoformat(date) - MONDAY).days - target.offset + 1 for date in dates]
            assert steps == [0, given["step"], given["last_step"]][: len(steps)]
        if lasts := re.search(r"for (\d+) (step|day|week)", text):
            assert int(lasts[1]) * (7 if lasts[2] == "week" else 1) == given["last_step"] - given["step"] + 1
        if counted := re.findall(r"forecast step (\d+)", text):
            assert list(map(int, counted)) == [given["step"], given["last_step"]][: len(counted)]


def test_a_holiday_is_a_whole_weekday_and_can_take_the_level_of_a_sunday():
    hours = np.arange(2000)
    values = (20 + np.sin(hours * np.pi / 12)) * np.where(hours // 24 % 7 == 6, 0.5, 1)
    record = record_of(values, start=MONDAY, freq=Frequency(1, "h"))
    found = announced(record, events="holiday", context=400, horizon=64)
    assert any("Sunday" in example.meta["announcement"] and "amount" not in example.meta["given"] for example in found)
    for example in found:
        target = example.series[-1]
        changed = np.flatnonzero(target.values != source_values(record, target))
        first = MONDAY + timedelta(hours=target.offset + int(changed[0]))
        assert (len(changed), first.hour) == (24, 0) and first.weekday() < 5
        if "amount" not in example.meta["given"]:
            np.testing.assert_allclose(target.values[changed], values[6 * 24 : 7 * 24])


def test_an_announcement_does_not_depend_on_the_future(tmp_path, build):
    def built(name, values):
        source = write_tsf(tmp_path / name / "a.tsf", {"s": values})
        return examples(build(part("p", source, "announced_forecasting", examples=120), out=f"{name}/built"))

    (values,) = walks(1).values()
    others = {example.id: example for example in built("other", values + 100 * (np.arange(300) >= 150))}
    pairs = [(a, others[a.id]) for a in built("same", values) if a.id in others and a.series[-1].offset <= 150]
    assert any(not np.array_equal(a.series[-1].values, b.series[-1].values) for a, b in pairs)
    assert all(a.messages == b.messages for a, b in pairs)


@pytest.mark.parametrize("rate", [0.7, 4, 30])
def test_counts_stay_whole_and_never_negative(rate):
    for example in announced(daily(np.random.default_rng(0).poisson(rate, 600)), 150):
        values = np.concatenate([one.values for one in example.series])
        assert values.min() >= 0 and np.array_equal(values, values.round())


def test_a_percentage_changes_by_points_and_stays_within_its_range():
    record = daily(92 + 5 * waves(600, 1)[:, 0])
    record.channels[0].unit = "%"
    for example in announced(record, events=["level_change", "temporary"]):
        assert example.series[-1].values.max() <= 100 and "percentage point" in example.meta["announcement"]


def test_a_bound_is_never_most_of_the_target():
    found = announced(daily(walks(1, 3000)["s0_0"]), 600, events="bound")
    assert len(found) > 10
    assert all((one.series[-1].values == float(one.meta["given"]["bound"])).mean() <= 0.75 for one in found)


def test_a_rise_in_percent_raises_a_future_that_is_negative():
    record = daily(np.where(np.arange(300) < 120, 50, -50) + walks(1)["s0_0"] / 10)
    found = [one for one in announced(record, 200, events="level_change") if "%" in one.meta["given"]["amount"]]
    assert any(one.series[1].values.min() < 0 for one in found)
    for example in found:
        target, given = example.series[1], example.meta["given"]
        moves = (target.values - source_values(record, target))[given["step"] - 1 :]
        assert np.all((moves > 0) == given["rises"])


def test_training_has_no_reserved_phrasing_and_only_training_has_a_sentence_in_the_reply():
    found = list(made(AnnouncedForecasting(), daily(50 + waves(900, 1)[:, 0], cuts=(500, 700)), 200))
    seen = {(split, e.meta["phrasing"], len(e.messages[1].parts)) for split, e in found}
    scored = {(split, phrasing, 1) for split in ("validation", "test") for phrasing in ("trained", "reserved")}
    assert seen == {("train", "trained", 1), ("train", "trained", 2), *scored}
    assert all(example.messages[0].parts[-1].startswith("\n" + example.meta["announcement"]) for _, example in found)
    checks = [check for _, example in found for _, check in check_example(example)]
    assert len(checks) > 10 and all(check.verdict for check in checks)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("start", "freq"), [(None, None), (datetime(9999, 6, 1), "D"), (MONDAY, "10ms"), (MONDAY, "B")]
)
def test_any_calendar_and_the_shortest_windows_with_gaps_can_be_announced(start, freq):
    values = np.where(np.arange(300) % 11 == 0, np.nan, waves(300, 1)[:, 0])
    record = record_of(values, start=start, freq=freq and Frequency.parse(freq))
    assert len(announced(record, 80, context=(3, 40), horizon=(1, 9), explain=1)) > 70


def test_every_phrase_can_be_written():
    book = phrasebook("announced/events")
    names = "name up amount share first last at day now duration bound input lasting_cause passing_cause"
    fields = dict.fromkeys(names.split(), "x")
    composer = Composer(book["shared"], lambda count: 0)
    for entry in (entry for name, entry in book.items() if name != "shared"):
        assert entry.keys() == {"say", "reserved", "reply"}
        assert all(composer.write(phrase, fields).endswith(".") for phrases in entry.values() for phrase in phrases)


def test_a_users_template_words_an_event_from_what_is_given(tmp_path, build):
    (tmp_path / "announced_bound.jinja").write_text('{{ "max" if upper else "min" }}={{ bound }}')
    task = {"kind": "announced_forecasting", "events": "bound", "templates": str(tmp_path), "explain": 0}
    source = write_tsf(tmp_path / "data" / "a.tsf", {"s": waves(600, 1)[:, 0]})
    assert all(
        re.search(r"\n(max|min)=-?[\d.]+$", text_of(e, "user")) for e in examples(build(part("p", source, task)))
    )
