from datetime import datetime

import polars as pl
import pytest

from tsllm import sources
from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Event
from tsllm.sources.table import event_log


@pytest.fixture
def read(tmp_path):
    """The records of 100 hours from 1 March 2024, whose validation begins at step 80 and whose test at step 90."""

    def read(log, hosts=(), zone="", **options):
        times = [f"2024-03-{1 + hour // 24:02} {hour % 24:02}:00{zone}" for hour in range(100)]
        rows = [f"{t},{host and host + ','}{i % 7},{i % 5}" for host in hosts or [""] for i, t in enumerate(times)]
        (tmp_path / "metrics.csv").write_text("\n".join([f"time,{'host,' * bool(hosts)}cpu,memory", *rows]))
        if isinstance(log, str):
            (tmp_path / "log.csv").write_text(log)
        file = tmp_path / "log.csv" if isinstance(log, str) else log
        return list(sources.read("table", tmp_path / "metrics.csv", events=str(file), **options))

    return read


@pytest.mark.parametrize(
    "log",
    [
        "start,end,description\n2024-03-02 03:10,2024-03-02 05:00,Disk full",
        "Incidents in March\n\nID;Start Time;End Time;Summary\n17;02.03.2024 03:10;02.03.2024 05:00;Disk full\n;;;",
        "startedAt,resolvedAt,title,severity\n3/2/2024 3:10 AM,3/2/2024 5:00 AM, Disk  full ,2",
        "Date,From,To,What happened\n2 March 2024,3:10,5:00,Disk full",
        "start,end,description\n2024-03-02 03:10,05:00,Disk full\n2024-03-02 03:10,05:00,Disk full",
        "time,duration (min),event\n2024-03-02T03:10:00,110,Disk full",
        "start,end,description\n45353.1319444,45353.2083333,Disk full",
        "start,duration,description\n2024-03-02 03:10,1h 50min,Disk full",
    ],
)
def test_a_log_reads_the_same_however_it_is_typed(read, log):
    assert read(log)[0].events == (Event(27, 30, "Disk full", "train", (), False),)


def test_a_workbook_of_whole_days(read, tmp_path):
    log = {"start": [datetime(2024, 3, 2)], "end": [datetime(2024, 3, 3)], "description": ["Sale"]}
    pl.DataFrame(log).write_excel(tmp_path / "log.xlsx")
    assert read(tmp_path / "log.xlsx")[0].events[0][:2] == (24, 72)


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("2024-03-01 23:00,01:00,x", [(23, 26, False)]),
        ("2024-03-02,,x", [(24, 48, False)]),
        ("45352.5,45353,x", [(12, 25, False)]),
        ("2024-03-01 05:30,,x", [(5, 6, False)]),
        ("2024-03-01 05:30,,x\n2024-03-04 01:00,2024-03-04 02:00,y", [(5, 6, True), (73, 75, False)]),
        ("2024-03-05 01:00,ongoing,x", [(97, 100, True)]),
        ("2024-02-20 01:00,2024-03-01 02:00,x\n2024-04-20 01:00,2024-04-20 02:00,later", [(0, 3, False)]),
    ],
)
def test_ends(read, rows, expected):
    (record,) = read(f"start,end,description\n{rows}")
    assert [(event.start, event.stop, event.is_open) for event in record.events] == expected


@pytest.mark.parametrize(
    ("zone", "start", "options"),
    [
        ("Z", "2024-03-02T04:00+01:00", {}),
        ("+01:00", "2024-03-02 03:00", {}),
        ("+01:00", "2024-03-02 02:00Z", {}),
        ("Z", "2024-03-02 04:00", {"timezone": "Europe/Berlin"}),
        ("", "2024-03-02 02:00Z", {"timezone": "Europe/Berlin"}),
        ("Z", "2024-03-01 22:00", {"event_options": {"timezone": "America/New_York"}}),
        ("Z", "1709348400", {}),
    ],
)
def test_time_zones(read, zone, start, options):
    assert read(f"start,description\n{start},x", zone=zone, **options)[0].events[0].start == 27


def test_series_and_channels(read):
    log = 'start,description,host,metric\n2024-03-01 01:00,a,WEB-1,"CPU, memory"\n2024-03-01 02:00,b,,memory\n'
    first, second = read(log, hosts=["web-1", "web-2"])
    assert [(e.description, e.channels) for e in first.events] == [("a", ("cpu", "memory")), ("b", ("memory",))]
    assert [event.description for event in second.events] == ["b"]
    log += "2024-03-01 03:00,c,web-3,"
    with pytest.raises(UserError, match=r"row 4: the table has no series or column 'web-3'. Did you mean 'web-2'"):
        read(log, hosts=["web-1", "web-2"])
    assert read(log, hosts=["web-1", "web-2"], event_options={"skip_unknown": True})[0].events == first.events


def test_a_log_among_the_tables_is_no_series_and_may_name_their_files(read, tmp_path):
    read("number,start,description,series\n7,2024-03-01 01:00,a,metrics\n9,2024-03-01 03:00,b,metrics")
    (record,) = sources.read("table", tmp_path, events=str(tmp_path / "log.csv"))
    assert [event.start for event in record.events] == [1, 3]


def test_an_event_belongs_to_the_earliest_split_that_holds_any_of_it(read):
    log = "start,end,description\n2024-03-04 06:00,2024-03-04 10:00,a\n2024-03-04 22:00,2024-03-04 23:00,b"
    assert [event.split for event in read(log)[0].events] == ["train", "test"]
    records = read(log, hosts=[f"web-{number}" for number in range(12)], split_by="entity", split=[0.5, 0, 0.5])
    assert len({record.split for record in records}) > 1
    assert {event.split for record in records for event in record.events} == {"train"}


@pytest.mark.parametrize(
    ("log", "zone", "message"),
    [
        ("start,description\n2024-03-02 03:00,x", "Z", "the table's times have a zone and the log's have none"),
        ("start,description\n2024-03-02 03:00Z,x", "", "the log's times have a zone and the table's have none"),
        ("start,description\n2023-03-02 03:00,x", "", "none of its events .* from 2024-03-01 00:00"),
        ("start,description\n05/06/2024 03:00,x", "", "row 2.*`day_first` in `event_options`"),
        ("start,description\n03:00,x", "", "row 2.*'03:00'"),
        ("start,end,description\n2024-03-02 03:00,2024-03-01 03:00,x", "", "row 2.*ends before it starts"),
        ("start,end,description\n2024-03-02 03:00,soon,x", "", "row 2.*'soon' is not a date. Write all times"),
        ("start,description\n2024-03-02 03:00,x\n2024-03-02 04:00,", "", "row 3.*is no description"),
        ("start,description\n2024-03-02 03:00,x\n,y", "", "row 3.*needs a start"),
        ("start,cause\n2024-03-02 03:00,x", "", "event_options: {description: NAME}"),
        ("start,fixed,description\n2024-03-02 03:00,2024-03-02 04:00,x", "", "'fixed' holds times too"),
        ("start,duration,description\n2024-03-02 03:00,5,x", "", "'5' is no duration"),
        ("start,description" + "\n2024-03-02 03:00,x" * 4, "", "at most 3 rows"),
    ],
)
def test_a_doubtful_log_is_refused_with_its_cause(read, log, zone, message, monkeypatch):
    monkeypatch.setattr(event_log, "MAX_LOG_ROWS", 3)
    with pytest.raises(UserError, match=f"log.csv: .*{message}"):
        read(log, zone=zone)
