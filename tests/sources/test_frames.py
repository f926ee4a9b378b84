from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError

STEPS = 40
DAYS = pd.date_range("2024-03-10", periods=STEPS)
VALUES = np.round(np.random.default_rng(0).normal(50, 5, 2 * STEPS), 2)
WIDE = pd.DataFrame({"north": VALUES[:STEPS], "south": VALUES[STEPS:]}, index=DAYS)
LONG = pd.DataFrame({"unique_id": np.repeat(["a", "b"], STEPS), "ds": [*DAYS, *DAYS], "y": VALUES})
COUNTS = [None if step == 5 else step * 7 % 11 for step in range(STEPS)]

INDEXED = {
    "dates": WIDE,
    "named dates": WIDE.rename_axis("day"),
    "months": WIDE.set_axis(pd.period_range("2020-01", periods=STEPS, freq="M")),
    "quarters": WIDE.set_axis(pd.period_range("2010Q1", periods=STEPS, freq="Q")),
    "years": WIDE.set_axis(pd.RangeIndex(1980, 2020, name="year")),
    "utc": WIDE.tz_localize("UTC"),
    "hours over a change of the clocks": WIDE.set_axis(
        pd.date_range("2024-03-30", periods=STEPS, freq="h", tz="Europe/Berlin")
    ),
    "days over a change of the clocks": WIDE.tz_localize("Europe/Berlin"),
    "id and time": LONG.set_index(["unique_id", "ds"]),
    "two rows of names": WIDE.set_axis(pd.MultiIndex.from_product([["sales"], ["north", "south"]]), axis=1),
    "a row for each series": WIDE.T.rename_axis("store"),
    "series": WIDE["north"],
}
PLAIN = {
    "nixtla": LONG,
    "shuffled": LONG.sample(frac=1, random_state=0),
    "filtered": LONG[LONG.unique_id == "b"],
    "categories": LONG.astype({"unique_id": "category"}),
    "numbered categories": LONG.assign(unique_id=pd.Categorical(np.repeat([7, 3], STEPS))),
    "arrow types": LONG.convert_dtypes(dtype_backend="pyarrow"),
    "nullable": pd.DataFrame({"day": DAYS, "n": pd.array(COUNTS, "Int64"), "x": pd.array(VALUES[:STEPS], "Float64")}),
    "flags": pd.DataFrame({"day": DAYS, "x": VALUES[:STEPS], "open": pd.array(DAYS.weekday < 5, "boolean")}),
    "objects": pd.DataFrame(
        {"day": DAYS.date, "x": ["n/a", *VALUES[1:STEPS]], "y": [Decimal("1.5"), Decimal(2)] * 20}
    ),
    "dates as text": LONG.assign(ds=LONG.ds.dt.strftime("%d/%m/%Y")),
}


def content(records):
    """What is read, with times as instants: a CSV file has offsets where a frame has a zone."""
    return [
        (
            record.id,
            record.cuts,
            record.freq,
            [record.moment_at(step) for step in range(record.length)],
            [(one.name, one.role, np.nan_to_num(one.values, nan=-1).tolist()) for one in record.channels],
        )
        for record in records
    ]


@pytest.mark.parametrize("name", [*INDEXED, *PLAIN])
def test_a_pandas_frame_reads_like_its_csv(name, tmp_path):
    frame = (INDEXED | PLAIN)[name]
    frame.to_csv(tmp_path / "data.csv", index=name in INDEXED)
    expected = content(sources.read("table", tmp_path / "data.csv"))
    assert content(sources.read("table", frame)) == expected
    assert all(len(times) == STEPS for *_, times, _ in expected)


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Enum(["b", "a"])])
def test_a_polars_frame_reads_like_its_csv(kind, tmp_path):
    frame = pl.from_pandas(LONG).cast({"unique_id": kind, "ds": pl.Date}).with_columns(promo=pl.col("y") > 50)
    frame.write_csv(tmp_path / "data.csv")
    expected = content(sources.read("table", tmp_path / "data.csv", covariates="promo"))
    assert [record[0] for record in expected] == ["data/a", "data/b"]
    for data in (frame, frame.lazy(), frame.to_arrow(), frame.to_dict(as_series=False)):
        assert content(sources.read("table", data, covariates="promo")) == expected


@pytest.mark.parametrize("make", [np.array, list, pd.Series, pl.Series])
def test_bare_numbers_are_values_even_if_they_look_like_years(make):
    (record,) = sources.read("table", make([1990.0, 1991.0, np.nan, 1993.0, np.nan]))
    assert record.start is None and record.counter is None and record.channels[0].name == "value"
    np.testing.assert_array_equal(record.channels[0].values[:4], [1990, 1991, np.nan, 1993])


def test_an_array_has_a_column_for_each_channel_and_a_mask_is_a_gap():
    values = np.ma.masked_equal(np.column_stack([np.arange(6), [5, 5, 5, 7, -1, 7]]), -1)
    (record,) = sources.read("table", values, name="lab", freq="h")
    assert (record.dataset, record.freq.unit) == ("lab", "h")
    np.testing.assert_array_equal([one.values for one in record.channels], [range(6), [5, 5, 5, 7, np.nan, 7]])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (np.zeros((2, 2, 2)), r"shape \(steps,\) or"),
        (DAYS.to_numpy(), "array of numbers"),
        (object(), "not this object"),
        (LONG[:0], "no rows"),
        ({"a": [1, 2], "b": [1]}, "not a table"),
        (pd.concat([LONG, LONG[:1].assign(y=0)]), "^the data: row 81, column 'ds'.* repeats the time of row 1"),
    ],
)
def test_what_is_no_table_is_refused(data, message):
    with pytest.raises(UserError, match=message):
        sources.read("table", data)
