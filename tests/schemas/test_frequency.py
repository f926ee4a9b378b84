import random
from datetime import UTC, datetime

import pandas as pd
import pytest

from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import MICROSECONDS, MONTHS, Frequency

SPELLINGS = {
    (1, "h"): ["H", "h", "1h", "hourly"],
    (15, "min"): ["15T", "15min", "15 minutes"],
    (30, "min"): ["half_hourly", "30T"],
    (4, "s"): ["4S", "4_seconds"],
    (250, "ms"): ["250ms", "250L"],
    (1, "B"): ["B", "business day"],
    (1, "W"): ["W", "W-WED", "weekly"],
    (1, "M"): ["M", "MS", "ME", "monthly"],
    (1, "Q"): ["Q", "Q-DEC", "QS-OCT", "quarterly"],
    (1, "Y"): ["A", "A-DEC", "Y", "YE", "yearly"],
}


@pytest.mark.parametrize("expected", SPELLINGS)
def test_old_and_new_spellings_agree(expected):
    assert {Frequency.parse(text) for text in SPELLINGS[expected]} == {Frequency(*expected)}


@pytest.mark.parametrize("text", ["", "0D", "-1h", "1.5h", "often", "15m"])
def test_anything_else_is_refused(text):
    with pytest.raises(UserError, match=r"is not a frequency|minutes or months"):
        Frequency.parse(text)


@pytest.mark.parametrize("start", [datetime(2023, 3, 1), datetime(2024, 1, 31), datetime(2024, 2, 29)])
@pytest.mark.parametrize("text", ["250ms", "15T", "6H", "D", "B", "2W", "M", "Q", "A"])
def test_steps_fall_where_pandas_puts_them_for_the_same_code(text, start):
    freq = Frequency.parse(text)
    expected = pd.date_range(start, periods=14, freq=freq.code(start))
    assert [freq.advance(start, step) for step in range(14)] == list(expected.to_pydatetime())


def test_a_steps_time_is_written_as_python_writes_it():
    dice = random.Random(0)
    for _ in range(2000):
        freq = Frequency(dice.randint(1, 90), dice.choice([*MICROSECONDS, *MONTHS]))
        start = datetime(dice.choice([1, 1969, 2024, 9999]), 2, 28, 23, 59, 58, dice.choice([0, 250_000]))
        start, steps = start.replace(tzinfo=dice.choice([None, None, UTC])), dice.randint(-100, 100) ** 3
        time = freq.advance(start, steps)
        assert freq.iso_times(start)(steps) == (time and time.isoformat())


def test_a_time_past_the_year_9999_is_unknown():
    assert {Frequency.parse(text).advance(datetime(1750, 1, 1), 10**9) for text in "DBMY"} == {None}


def test_any_text_gives_a_frequency_that_can_be_written_and_read_again_or_a_user_error():
    dice, start, parsed = random.Random(0), datetime(2020, 1, 31), 0
    pieces = [*"0129 -_.HTSMWQABmsé\n٣", "min", "DEC", "half_hourly", "9" * 9]
    for _ in range(3000):
        try:
            freq = Frequency.parse("".join(dice.choices(pieces, k=dice.randint(0, 4))))
        except UserError:
            continue
        parsed += 1
        assert Frequency.parse(freq.code(start)) == Frequency.parse(freq.words) == freq
        assert (freq.advance(start, 1) or datetime.max) > start
    assert parsed > 100
