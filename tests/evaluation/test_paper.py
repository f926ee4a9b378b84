import json

import pytest
from typer.testing import CliRunner

from tsllm.cli.main import app
from tsllm.evaluation import evaluate_paper
from tsllm.schemas.errors import UserError

from scoring_support import READER, context_row, write_exam, write_lines


@pytest.fixture
def root(tmp_path):
    for name in ("TimeSeriesExam", "context_is_key", "ucr"):
        (tmp_path / "data" / name).mkdir(parents=True)
    write_exam(tmp_path / "data/TimeSeriesExam/qa_dataset.json")
    write_lines(tmp_path / "data/context_is_key/all_tasks.json", [context_row([3, 4, 5], [6, 6])])
    return tmp_path / "data"


def test_each_table_is_measured_or_says_why_not(root):
    tables = {table.number: table for table in evaluate_paper(root, [READER, "majority"]).tables}
    assert [number for number, table in tables.items() if table.rows] == [2, 3]
    easy = tables[2].rows[0]
    assert (easy.label, easy.measured, easy.paper) == ("Easy", {READER: 1, "majority": 6 / 26}, 0.873)
    assert not tables[2].is_whole and "40 of the benchmark's 763 questions" in tables[2].notes[0]
    assert tables[3].rows[0].measured == {READER: 200, "majority": None}
    assert "majority cannot be scored" in tables[3].notes[0]
    assert "tsllm ablate" in tables[4].notes[0] and "holds no" in tables[6].notes[0]
    assert "tsllm fetch gift_eval" in tables[7].notes[0]


def test_the_command_prints_the_tables_and_writes_each_run(root, tmp_path):
    command = ["eval", "paper", "--data", str(root), "--model", "naive", "--out", str(tmp_path / "out")]
    printed = CliRunner().invoke(app, command).stdout
    assert "Table 2: TimeSeriesExam, accuracy (skipped)" in printed
    assert ["MASE", "0", "100", "64.7", "69.2", "(ChatTs)"] in [line.split() for line in printed.splitlines()]
    assert (tmp_path / "out/context_is_key/naive/predictions.parquet").exists()
    assert len(json.loads((tmp_path / "out/paper.json").read_text())["tables"]) == 8


def test_a_folder_without_any_benchmark_is_an_error(tmp_path):
    with pytest.raises(UserError, match="none of the paper's tables"):
        evaluate_paper(tmp_path, "naive")
    with pytest.raises(UserError, match=r"^'majorty' is neither"):
        evaluate_paper(tmp_path, ["naive", "majorty"])
