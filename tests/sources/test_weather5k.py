import csv
from datetime import datetime, timedelta

import numpy as np
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError

from texts_support import write_csv, write_station, write_weather5k

HOURS = [datetime(2020, 1, 1) + timedelta(hours=n) for n in range(30)]


def test_stations_are_split_at_the_publishers_years(tmp_path):
    write_weather5k(tmp_path)
    write_csv(tmp_path / "station_list.csv", [["name"], ["no station"]])
    early, late = sources.read("weather5k", tmp_path)
    assert (early.id, early.freq.words) == ("weather5k/01001099999", "hour")
    assert (early.cuts, early.time_at(96)) == ((96, 200), "2022-01-01T00:00:00")
    assert (late.cuts, late.time_at(96)) == ((0, 96), "2023-01-01T00:00:00")


def test_columns_are_found_by_name_and_a_missing_hour_is_a_gap(tmp_path):
    file = write_station(tmp_path / "1.csv", HOURS)
    rows = list(csv.reader(file.read_text().splitlines()))
    write_csv(file, [row[::-1] for row in rows[:5] + rows[6:]])
    [record] = sources.read("weather5k", tmp_path)
    channels = {channel.name: channel for channel in record.channels}
    assert len(channels) == 5
    assert (channels["temperature"].unit, channels["temperature"].values[0]) == ("°C", float(rows[1][3]))
    assert channels["sea-level pressure"].values[29] == float(rows[30][7])
    assert np.flatnonzero(np.isnan(channels["dew point"].values)).tolist() == [4]


def test_a_missing_column_is_named(tmp_path):
    file = write_station(tmp_path / "1.csv", HOURS)
    file.write_text(file.read_text().replace("WND_RATE", "WIND"))
    with pytest.raises(UserError, match=r"1\.csv: there is no column 'WND_RATE'"):
        list(sources.read("weather5k", tmp_path))
