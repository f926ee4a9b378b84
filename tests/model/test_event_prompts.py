from datetime import datetime

import numpy as np
import pytest

from tsllm.model.event_prompts import event_prompt
from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record

# From Friday 1 March to noon on Monday 4 March.
RECORD = Record("m", "m", [Channel("cpu", np.arange(5040))], start=datetime(2024, 3, 1), freq=Frequency(1, "min"))


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("at 19:13", "03T19:13"),
        ("at 11:59:30", "04T11:59"),
        ("at 7:13 PM on March 2nd", "02T19:13"),
        ("on 1 Mar 2024 at 12am", "01T00:00"),
        ("on 2 March 19:13", "02T19:13"),
        ("at 2024-03-02T19:13", "02T19:13"),
        ("on saturday at 9 a.m.", "02T09:00"),
        ("yesterday at 08:00", "03T08:00"),
    ],
)
def test_the_window_holds_the_latest_time_that_fits_the_question(when, expected):
    prompt = event_prompt(RECORD, f"What happened {when}?")
    assert prompt.meta["asked"] == f"2024-03-{expected}:00"
    step = int(prompt.messages[0].parts[-1].rpartition("(step ")[2].rstrip(")"))
    assert RECORD.time_at(int(prompt.series[0].values[step])) == prompt.meta["asked"]


@pytest.mark.parametrize(("when", "expected"), [("yesterday", "2024-03-29"), ("on Monday", "2024-03-25")])
def test_a_day_alone_is_found_in_daily_data(when, expected):
    record = Record("m", "m", [Channel("cpu", np.arange(30))], start=datetime(2024, 3, 1), freq=Frequency(1, "D"))
    assert event_prompt(record, f"What happened {when}?").meta["asked"] == f"{expected}T00:00:00"


def test_without_a_time_the_latest_steps_are_shown():
    assert event_prompt(RECORD, "What may be wrong?", last=50).series[0].values[0] == 4990


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ("at 19:13 on 4 March", "runs from 2024-03-01 00:00 to 2024-03-04 11:59"),
        ("at 29:13", "no time of day"),
        ("at 19:13 on 03/02/2024", "day first or month first"),
        ("on 2 March", "name a time of day too"),
        ("yesterday", "name a time of day too"),
    ],
)
def test_a_time_that_cannot_be_found_is_refused(when, message):
    with pytest.raises(UserError, match=message):
        event_prompt(RECORD, f"What happened {when}?")
