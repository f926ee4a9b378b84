import csv
import re
from collections import defaultdict
from datetime import date, timedelta
from functools import cache

import numpy as np
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError

from support import examples, manifest_of, part, text_of
from texts_support import weeks, write_domain, write_time_mmd

HEADER = ["start_date", "end_date", "OT"]
WEEKS = [HEADER, *([*period, n] for n, period in enumerate(weeks(30)))]


def read(folder, **options):
    return {record.id.partition("/")[2]: record for record in sources.read("time_mmd", folder, **options)}


def test_a_text_is_known_when_the_period_in_which_it_ends_is_over(tmp_path):
    reports = [
        ["2015-01-05", "2015-03-01", "Spans eight weeks."],
        ["2015-01-11", "2015-01-11", "On the last day of the first week."],
        ["2015-01-12", "2015-01-12", "On the first day of the second."],
        ["2015-08-02", "2015-08-02", "On the very last day."],
        ["2015-07-01", "2015-08-03", "Ends too late."],
        ["2014-01-01", "2015-01-04", "Ends too early."],
        ["2015-01-12", "", "Has no end."],
    ]
    write_domain(tmp_path, "Energy", WEEKS, reports, reports[:1])
    record = read(tmp_path)["Energy"]
    assert record.texts == ((0, reports[1][2]), (1, reports[2][2]), (7, reports[0][2]), (29, reports[3][2]))
    assert record.text_dates == ("2015-01-11", "2015-01-12", "2015-03-01", "2015-08-02")
    assert record.dropped == {"texts that repeat": 1, "texts outside their series' time": 2, "texts without a date": 1}


def test_list_marks_source_notes_and_remarks_on_the_search_are_removed(tmp_path):
    summaries = [
        "* U.S. prices held. (Source: a report)\n* Stocks fell \n\n**",
        "Demand rose. The rest is not in the search results. However, there is a page on fish.",
        "The market is not mentioned in the provided search results. NA",
    ]
    write_domain(tmp_path, "Energy", WEEKS, [["2015-03-02", "2015-03-08", text] for text in summaries])
    assert {text for _, text in read(tmp_path)["Energy"].texts} == {"U.S. prices held. Stocks fell.", "Demand rose."}


def test_texts_that_say_nothing_or_know_the_future_are_counted_and_left_out(tmp_path):
    empty = [
        "",
        "NA",
        "NA (nothing was found)",
        "Objective facts about the situation: \nNA",
        "There is no relevant information about it in the provided search results.",
    ]
    later = ["Sales doubled by 2016.", "April 2015 was wet.", "On March 9, 2015 it rained.", "COVID-19 shut schools."]
    kept = ["NASA saw smoke.", "There is no rain in sight.", "March 2015 is wetter than 1998, with 20150 storms."]
    headed = "Objective facts about the situation:**\nPrices rose."
    write_domain(tmp_path, "Energy", WEEKS, [["2015-03-02", "2015-03-08", t] for t in [*empty, *later, *kept, headed]])
    record = read(tmp_path)["Energy"]
    assert {text for _, text in record.texts} == {*kept, "Prices rose."}
    assert record.dropped == {"texts that state no fact": 5, "texts that name a time after their own": 4}


def test_a_domain_may_be_unsorted_and_lack_start_date_values_and_text(tmp_path):
    rows = [[start, start, end, n] for n, (start, end) in enumerate(weeks(12))]
    rows[0][3], rows[2][3] = "", "inf"
    del rows[5]
    write_domain(tmp_path, "Health_AFR", [["date", "date", "end_date", "OT"], *rows[6:], *rows[:6]])
    record = read(tmp_path)["Health_AFR"]
    np.testing.assert_array_equal(record.channels[0].values, [np.nan, 1, np.nan, 3, 4, np.nan, 6, 7, 8, 9, 10, 11])
    assert (record.channels[0].infinite, record.texts) == (1, ())


def test_a_fault_in_a_text_file_names_that_file(tmp_path):
    write_domain(
        tmp_path, "Energy", WEEKS, [["2015-01-05", day, "Up."] for day in ("2015-01-11", "2015-01-12", "soon")]
    )
    with pytest.raises(UserError, match=r"Energy_report\.csv: row 4, column 'end_date': 'soon'"):
        read(tmp_path)


def test_a_week_without_patients_is_a_gap_and_not_a_share_of_zero(tmp_path):
    for domain in ("Health_US", "Energy"):
        write_domain(tmp_path, domain, WEEKS)
    first = {domain: record.channels[0].values[0] for domain, record in read(tmp_path).items()}
    assert np.isnan(first["Health_US"]) and first["Energy"] == 0
    assert read(tmp_path, keep_zeros=True)["Health_US"].channels[0].values[0] == 0


def test_domains_are_chosen_by_name(tmp_path):
    write_time_mmd(tmp_path)
    assert list(read(tmp_path, exclude="Climate")) == ["Energy"]


def test_a_change_to_a_text_file_rebuilds_the_shards(tmp_path, build):
    mmd = part("mmd", {"kind": "time_mmd", **write_time_mmd(tmp_path / "in")}, "contextual_forecasting")
    build(mmd)
    file = tmp_path / "in" / "textual" / "Energy" / "Energy_search.csv"
    file.write_text(file.read_text().replace("report number", "finding"))
    assert any("Energy finding" in text_of(example, "user") for example in examples(build(mmd)))


@pytest.fixture(scope="module")
def records(samples):
    return read(samples / "time_mmd", keep_zeros=True)


@pytest.mark.parametrize(
    ("domain", "length", "start", "every", "mean", "texts"),
    [
        ("Agriculture", 532, "1980-01-01", "month", 161.6765, 890 + 1653),
        ("Climate", 1272, "2000-01-04", "week", 56.8310, 590 + 2261),
        ("Health_US", 1389, "1997-09-29", "week", 1.8032, 864 + 2087),
        ("Environment", 15979, "1980-01-01", "day", 79.0018, 156 + 2312),
    ],
)
def test_the_sample_has_the_known_values(records, domain, length, start, every, mean, texts):
    record = records[domain]
    assert (record.length, record.time_at(0)[:10], record.freq.words) == (length, start, every)
    assert record.channels[0].values.mean() == pytest.approx(mean, abs=5e-5)
    assert len(record.texts) + sum(record.dropped.values()) == texts


def test_climate_comes_out_oldest_first(records):
    assert records["Climate"].channels[0].values[-2:].tolist() == [70.53, 73.61]
    assert records["Climate"].time_at(1271)[:10] == "2024-05-14"


def test_health_keeps_week_53_and_the_week_after_it_apart(records):
    record = records["Health_US"]
    assert record.channels[0].values[13:15].tolist() == [3.7185, 3.59225]
    assert record.time_at(1388)[:10] == "2024-05-06"


@cache
def words(text):
    return set(re.findall(r"\w+", text))


def test_no_prompt_of_the_sample_holds_text_that_ends_after_the_origin_or_names_a_later_year(samples, build):
    task = {"kind": "contextual_forecasting", "stride": 8}
    corpus = build(part("mmd", {"kind": "time_mmd", "path": samples / "time_mmd"}, task), max_tokens=16384)
    facts = defaultdict(list)
    for file in (samples / "time_mmd" / "textual").glob("*/*.csv"):
        with file.open(encoding="utf-8", newline="") as rows:
            for row in csv.DictReader(rows):
                facts[file.parent.name, row["end_date"]].append(row["fact"])
    shown = 0
    for example in examples(corpus):
        origin = date.fromisoformat(example.series[-1].start[:10])
        for end, text in re.findall(r"^- (\d{4}-\d\d-\d\d): (.*)$", text_of(example, "user"), re.MULTILINE):
            assert any(words(text) <= words(fact) for fact in facts[example.dataset.partition("/")[2], end])
            assert date.fromisoformat(end) + timedelta(1) <= origin
            assert all(year <= end[:4] for year in re.findall(r"\b(?:19|20)\d\d\b", text))
            assert not re.search(r"^NA\b|\*|\(Source|search results", text)
            shown += 1
    assert shown > 5000
    assert manifest_of(corpus)["parts"][0]["dropped"]["texts that name a time after their own"] >= 35 + 44
