"""Real tables, with `kind` and `path` alone."""

from datetime import datetime

import numpy as np
import pytest

from readers_support import names, read


def channel(record, name):
    return record.channels[names(record).index(name)].values


def test_ett(samples):
    for record, mean in zip(read("table", samples / "ett"), (13.3247, 26.6094), strict=True):
        assert names(record) == ["HUFL", "HULL", "MUFL", "MULL", "LUFL", "LULL", "OT"]
        assert (record.length, record.start, record.time_at(17419)) == (
            17420,
            datetime(2016, 7, 1),
            "2018-06-26T19:00:00",
        )
        assert channel(record, "OT").mean() == pytest.approx(mean, abs=5e-5)


def test_electricity(samples):
    wide, long = read("table", samples / "electricity")
    assert (len(wide.channels), wide.length, long.length) == (321, 24, 26304)
    assert wide.start == long.start == datetime(2016, 7, 1, 2)
    assert channel(long, "OT").mean() == pytest.approx(3335.8837, abs=5e-5)


def test_traffic(samples):
    wide, sensor = read("table", samples / "traffic")
    assert (len(wide.channels), wide.length, names(sensor), sensor.length) == (862, 12, ["0"], 17544)
    assert channel(sensor, "0").mean() == pytest.approx(0.049324, abs=5e-7)


def test_pasta_has_27_days_without_a_row(samples):
    records = read("table", samples / "retail" / "pasta", values="QTY_*", covariates="PROMO_*")
    sales = np.array([record.channels[0].values for record in records])
    assert sales.shape == (118, 1825) and np.isnan(sales).sum() == 118 * 27 and np.nansum(sales) == 800_012
    assert names(records[0]) == ["QTY_B1_1", "PROMO_B1_1"]


def test_orange_juice_counts_its_weeks(samples):
    *juices, pasta = read("table", samples / "retail")
    sales = np.exp([channel(record, "logmove") for record in juices]).round()
    assert sales.shape == (22, 121) and np.nansum(sales) == 20_643_264
    assert set(np.isfinite(sales).sum(axis=1)) == {110, 116} and len(pasta.channels) == 236


def test_prices_have_only_trading_days_and_one_cut_off(samples):
    records = read("table", samples / "news_stocks" / "prices")
    assert {r.item: r.length for r in records} == {"A": 2516, "AAP": 2516, "AAPL": 2516, "ABBV": 2040, "ABC": 2516}
    assert all(record.freq.unit == "B" and record.channels[0].complete for record in records)
    assert len({tuple(map(record.time_at, record.cuts)) for record in records}) == 1


def test_ttc_has_a_text_for_each_day(samples):
    (record,) = read("table", samples / "ttc")
    assert (record.length, len(record.texts), sum("\n" in text for _, text in record.texts)) == (
        730,
        730,
        79,
    )  # and one only ends in a break
    assert channel(record, "temp").mean() == pytest.approx(58.72, abs=5e-3)


def test_time_mmd(samples):
    records = read("table", samples / "time_mmd")
    facts = [(r.length, r.freq.unit, str(r.start.date()), round(channel(r, "OT").mean(), 4)) for r in records]
    assert facts == [
        (532, "M", "1980-01-01", 161.6765),
        (1272, "W", "2000-01-04", 56.8310),
        (15979, "D", "1980-01-01", 79.0018),
        (1389, "W", "1997-09-29", 1.8032),
    ]
    assert channel(records[1], "OT")[-1] == 73.61  # the file's first row
