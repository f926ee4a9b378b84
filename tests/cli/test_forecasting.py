import csv
import io
import json
import re
import shlex
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from tsllm.cli.main import app
from tsllm.schemas.errors import UserError

from forecasting_support import write_sales
from support import blocks

MODEL = "--model forecasting_support:Level --horizon 7"


def tsllm(command):
    return CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(autouse=True)
def sales(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_sales(tmp_path / "sales.csv")


@pytest.mark.parametrize("static", ["", "--static region,area", "--static store"])
def test_forecast_takes_every_kind_of_covariate_from_the_table(sales, static):
    flags = "--values units --covariates price,promo --covariates display --categorical display --calendar weekday"
    done = tsllm(f"forecast sales.csv {MODEL} {flags} {static}")
    future = [row for row in rows_of(sales.read_text()) if not row["units"]]
    for row, given in zip(rows_of(done.stdout), future, strict=True):
        effects = 20 * int(given["promo"]) - 10 * float(given["price"]) + 15 * (given["display"] == "2")
        assert float(row["forecast"]) == pytest.approx(int(given["area"]) + effects, abs=7)
        assert row["time"] == given["date"] and row["mode"] in ("regress_first", "forecast_first")
    assert "Read 3 series of units. Covariates of region north, store 1: price, promo, display" in done.stderr


def test_a_counter_goes_on_in_the_time_column(tmp_path):
    (tmp_path / "weeks.csv").write_text("week,x\n40,1\n41,2\n43,3\n44,4\n")
    rows = rows_of(tsllm("forecast weeks.csv --model naive --horizon 2 --plot plot.png").stdout)
    assert [(row["time"], row["forecast"]) for row in rows] == [("45", "4"), ("46", "4")]


def test_the_season_of_opening_hours_is_their_day(tmp_path):
    rows = [f"2024-01-{day:02} {hour:02}:00,{hour}\n" for day in range(1, 15) for hour in range(9, 18)]
    (tmp_path / "open.csv").write_text("time,visits\n" + "".join(rows))
    assert (
        json.loads(tsllm("backtest open.csv --model seasonal_naive --horizon 9 --json").stdout)["scores"][0][
            "metrics"
        ]["mae"]
        == 0
    )


@pytest.mark.parametrize(
    ("hours", "weekdays", "expected"),
    [
        (range(9, 18), 7, ["2024-01-26T17:00:00", "2024-01-27T09:00:00"]),
        (range(9, 18), 5, ["2024-01-26T17:00:00", "2024-01-29T09:00:00"]),
        (range(24), 5, ["2024-01-26T23:00:00", "2024-01-29T00:00:00"]),
    ],
)
def test_a_forecast_skips_the_closed_hours_and_days(tmp_path, hours, weekdays, expected):
    """The table ends on a Friday, an hour before closing."""
    days = [day for day in range(1, 27) if (day - 1) % 7 < weekdays]
    rows = [f"2024-01-{day:02} {hour:02}:00,{hour}\n" for day in days for hour in hours]
    (tmp_path / "open.csv").write_text("time,visits\n" + "".join(rows[:-1]))
    rows = rows_of(tsllm("forecast open.csv --model seasonal_naive --horizon 2").stdout)
    assert [row["time"] for row in rows] == expected
    assert [int(row["forecast"]) for row in rows] == [hours[-1], hours[0]]


def test_backtest_prints_a_table_or_json_and_writes_its_files(tmp_path):
    command = f"backtest sales.csv {MODEL} --model naive,seasonal_naive --values units --covariates price,promo"
    lines = tsllm(f"{command} --plot plot.png --out all.csv").stdout.splitlines()
    scores = json.loads(tsllm(f"{command} --json").stdout)["scores"]
    assert len(scores) == 6 and lines[-1] == "12 windows in 3 series, with a horizon of 7."
    for line, score in zip(lines[2:], scores, strict=False):
        model, mode, mae = line.split()[:3]
        assert (model, mode) == (score["model"], score["mode"])
        assert float(mae) == pytest.approx(score["metrics"]["mae"], rel=1e-3)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert len(rows_of((tmp_path / "all.csv").read_text())) == 6 * 12 * 7


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("forecast --covariates price --horizon 8", "'price' does not reach 8 steps ahead"),
        ("forecast --covariates prize", "no column 'prize'. Did you mean 'price'"),
        ("forecast --static price", "row 3, column 'price'.* changes over time"),
        ("forecast --categorical display", "'display' is no covariate"),
        ("forecast -o values=price", "either --values or --option values"),
        ("backtest --plot nowhere/plot.png", "there is no folder"),
        ("backtest --out sales.csv", "is the table itself"),
        ("backtest --model naiv", "Did you mean 'naive'"),
    ],
)
def test_a_mistake_is_named(command, message):
    verb, flags = command.split(" ", 1)
    model = MODEL.removesuffix(" --horizon 7") if "--horizon" in flags else MODEL
    with pytest.raises(UserError, match=message):
        tsllm(f"{verb} sales.csv {model} --values units {flags}")


def test_the_manuals_python_runs(tmp_path):
    code = "\n".join(blocks("docs/reference/forecasting.md", "python"))
    exec(re.sub('"timesfm"|"auto_ets"', '"naive"', code), {})
    assert (tmp_path / "backtest.png").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("forecast --model seasonal_naive", ["torch", "statsforecast", "pandas", "matplotlib"]),
        ("backtest --model auto_ets --windows 1", ["torch"]),
        ("forecast --model timesfm", ["statsforecast", "jax"]),
    ],
)
def test_a_forecaster_imports_no_library_of_the_others(command, unused):
    program = "import atexit, sys, tsllm.cli.main as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    flags = ["sales.csv", "--horizon", "7", "--values", "units", "--covariates", "price,promo"]
    done = subprocess.run([sys.executable, "-c", program, *command.split(), *flags], capture_output=True, text=True)
    assert done.returncode == 0 and "_first" in done.stdout, done.stderr
    assert not {*unused, "transformers", "peft", "apache_beam"} & set(done.stdout.splitlines()[-1].split())
