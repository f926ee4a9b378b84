from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from tsllm.pipelines.tasks import Kit
from tsllm.pipelines.tasks.forecasting import Forecasting
from tsllm.pipelines.tasks.making import Chosen, ExampleMaker
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record
from tsllm.schemas.shards import Rows, from_arrow
from tsllm.templates.wordings import builtin_wordings, parse_wordings

VALUES = np.sin(np.arange(300.0))
PLAIN = Record("d/a", "d", [Channel("a", VALUES)], split="train")
HOURLY = replace(PLAIN, start=datetime(2020, 2, 27), freq=Frequency(1, "h"))
RECORDS = {
    "undated": PLAIN,
    "hourly": HOURLY,
    "a step without dates": replace(HOURLY, start=None),
    "month ends": replace(HOURLY, start=datetime(1999, 1, 31), freq=Frequency(1, "M")),
    "with a zone": replace(HOURLY, start=datetime(2020, 1, 1, tzinfo=UTC), freq=Frequency(250, "ms")),
    "past the year 9999": replace(HOURLY, start=datetime(9850, 1, 1), freq=Frequency(1, "Y")),
    "uneven": replace(HOURLY, freq=None, times=np.datetime64("2020-02-27", "us") + np.arange(300) ** 2 * 10**7),
    "gaps": replace(HOURLY, channels=[Channel("a", np.where(np.arange(300) % 41, VALUES, np.nan), derived="log")]),
    "braces and blanks": replace(HOURLY, channels=[Channel(" {0}", VALUES, "{")], item="}", description="\n {x}\n"),
    "empty texts": replace(HOURLY, channels=[Channel("", VALUES)], item="", description=""),
}


def maker_and_choices(task, record, wordings=None):
    kit = Kit({"forecasting": wordings or builtin_wordings("forecasting")}, 4096)
    count = len(task.candidates(record, *record.spans())[0].positions)
    return ExampleMaker("part", 0, task, kit), [Chosen(record, [(0, 0, 0, n, n) for n in range(count)])]


@pytest.mark.parametrize("name", RECORDS)
def test_rows_made_at_once_are_those_made_one_by_one(name):
    maker, chosen = maker_and_choices(Forecasting(context=(2, 9), horizon=(1, 3)), RECORDS[name])
    expected = Rows(example for _, example in maker.examples(chosen)).to_arrow()
    rows = Rows()
    for _, block in maker.rows(chosen):
        rows.extend(block)
    found = list(from_arrow(rows.to_arrow()))
    assert list(map(repr, found)) == list(map(repr, from_arrow(expected)))
    assert rows.to_arrow()["meta"] == expected["meta"]
    assert {row.meta["template"] for row in found} == {one.name for one in builtin_wordings("forecasting")}


class Tagged(Forecasting):
    def make(self, *arguments):
        return replace(super().make(*arguments), task="tagged")


def test_a_subclass_and_a_users_template_decide_every_example():
    maker, chosen = maker_and_choices(Tagged(), HOURLY)
    assert {example.task for _, example in maker.rows(chosen)} == {"tagged"}
    own = parse_wordings("{{ channels[0].signal }}{{ length * 2 }}", "own.jinja")
    maker, chosen = maker_and_choices(Forecasting(context=(16, 16)), HOURLY, own)
    assert {example.messages[0].parts[1] for _, example in maker.rows(chosen)} == {"32"}
