from datetime import datetime

import pytest

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record


def record(**fields):
    return Record("hive", "hives", [Channel("weight", [1, 2, 3])], split="train", **fields)


def test_the_start_and_frequency_can_be_text():
    hive = record(start="2024-05-01", freq="h")
    assert (hive.start, hive.freq) == (datetime(2024, 5, 1), Frequency.parse("h"))
    assert hive.window(hive.channels[0], 2).start == "2024-05-01T02:00:00"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"start": "1 May"}, "'hive': the start '1 May' is not an ISO 8601 time"),
        ({"freq": "often"}, "not a frequency"),
    ],
)
def test_other_text_is_refused(fields, message):
    with pytest.raises(UserError, match=message):
        record(**fields)
