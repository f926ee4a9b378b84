import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tsllm import sources
from tsllm.pipelines.tasks import Dice, Drop, Kit
from tsllm.pipelines.tasks.event_qa import NOTHING, EventQa
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Event, Record
from tsllm.templates.events import local_time
from tsllm.templates.wordings import builtin_wordings

from event_support import KINDS, clock, write_metrics
from support import examples, manifest_of, part, text_of

# Validation begins at minute 4608 and test at 5184, so the fourth incident lies across a cut.
INCIDENTS = [(200, 25, 0), (1700, 30, 1), (3000, 20, 0), (4600, 30, 1), (4700, 15, 0), (5463, 24, 1)]
SPLITS = ["train"] * 4 + ["validation", "test"]


def made(record, count=150, **options):
    task, kit = EventQa(**options), Kit({"event_qa": builtin_wordings("event_qa")}, 4096)
    for span in record.spans():
        for group in task.candidates(record, span):
            for position in group.positions[:count]:
                try:
                    yield span, task.make(record, span, group, position, Dice(str(position)), kit)
                except Drop:
                    continue


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    (record,) = sources.read(**write_metrics(tmp_path_factory.mktemp("events"), INCIDENTS))
    return list(made(record))


def shown(example):
    first = example.series[0].offset
    stop = first + len(example.series[0].values)
    return [one for one in INCIDENTS if one[0] < stop and first < one[0] + one[1]]


def test_each_answer_agrees_with_the_log(rows):
    assert len(rows) > 850
    for _, example in rows:
        question, answer, form = text_of(example, "user"), text_of(example, "assistant"), example.meta["form"]
        if form == "when":
            edges = [
                clock(minute)[-5:]
                for first, minutes, kind in shown(example)
                for minute in (first, first + minutes - 1)
                if list(KINDS)[kind] in question
            ]
            times = re.findall(r"\d\d:\d\d", answer)
            assert set(times) <= set(edges) and bool(times) == bool(edges)
            continue
        minute = example.series[0].offset + example.meta["asked"]
        assert re.search(f"(?i)at {clock(minute)[-5:]}", question)
        found = [list(KINDS)[kind] for first, minutes, kind in INCIDENTS if first <= minute < first + minutes]
        assert [answer] == (found or [NOTHING] if form == "what" else [KINDS[one][0] for one in found] or ["None"])


def test_a_window_shows_only_the_steps_and_the_events_of_its_own_split(rows):
    for span, example in rows:
        first = example.series[0]
        assert span.start <= first.offset <= span.stop - len(first.values)
        assert {SPLITS[INCIDENTS.index(one)] for one in shown(example)} <= {span.split}


def test_the_place_of_the_asked_time_does_not_tell_the_answer(rows):
    from scipy.stats import ks_2samp

    asked = [example for _, example in rows if example.meta["form"] != "when" and example.series[0].offset < 4000]
    places = [
        [one.meta["asked"] / len(one.series[0].values) for one in asked if one.meta["quiet"] == quiet]
        for quiet in (True, False)
    ]
    assert ks_2samp(*places).pvalue > 0.05
    assert min(places[1]) < 0.05 and max(places[1]) > 0.95
    quiet = [one for one in asked if one.meta["quiet"]]
    assert 0.05 < np.mean([bool(shown(one)) for one in quiet]) < 0.5


def test_a_description_stays_text_and_the_time_after_an_open_end_is_not_called_quiet(tmp_path):
    text = "{{ 7 * 7 }} [a|b] <when> {at}"
    (tmp_path / "t.csv").write_text(
        "day,x\n" + "".join(f"{np.datetime64('2020-01-01') + i},{i % 9}\n" for i in range(400))
    )
    (record,) = sources.read("table", tmp_path / "t.csv", split=[1, 0, 0])
    record.events = (Event(100, 101, text, "train", is_open=True), Event(300, 305, "Sale", "train"))
    own = [example for _, example in made(record, 60)]
    assert any(text_of(one, "assistant") == text for one in own) and any(text in text_of(one, "user") for one in own)
    quiet = [one.series[0].offset + one.meta["asked"] for one in own if text_of(one, "assistant") == NOTHING]
    assert quiet and not any(96 <= step < 309 for step in quiet)


def test_times_are_those_of_the_local_clock():
    start, zone = datetime(2024, 3, 30, 23, tzinfo=UTC), ZoneInfo("Europe/Berlin")
    record = Record("r", "d", [Channel("x", np.zeros(9))], start=start, freq=Frequency(1, "h"), zone=zone)
    assert local_time(record, 2) - local_time(record, 1) == timedelta(hours=2)
    assert local_time(record, 0) == datetime(2024, 3, 31)


def test_a_build_follows_a_change_to_the_log(build, tmp_path):
    source = write_metrics(tmp_path, INCIDENTS[:2], days=2)
    log, recipe = tmp_path / "incidents.csv", part("p", source, {"kind": "event_qa", "windows": 10})
    assert any("Database lock" in text_of(one, "assistant") for one in examples(build(recipe)))
    log.write_text(log.read_text().replace("Database lock", "Cache miss") + "2030-01-01 00:00,,Later,\n")
    corpus = build(recipe)
    answers = " ".join(text_of(one, "assistant") for one in examples(corpus))
    assert "Cache miss" in answers and "Database lock" not in answers
    assert "events outside the table's times" in str(manifest_of(corpus))
