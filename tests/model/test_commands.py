import csv
import io
import subprocess
import sys
from datetime import date, timedelta

import pytest
import torch
from typer.testing import CliRunner

from tsllm.cli.main import app
from tsllm.model import TsLLM
from tsllm.schemas.errors import UserError


def tsllm(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def sales(tmp_path):
    """Two stores, to 2024-02-19, and their promotions for three days more."""
    rows = [
        f"{store},{date(2024, 1, 1) + timedelta(day)},{level + day % 7 * 30 if day < 50 else ''},{day % 2}\n"
        for store, level in [("=north", 1_000_000), ("south $^$", 40)]
        for day in range(53)
    ]
    (tmp_path / "sales.csv").write_text("store,date,units,promo\n" + "".join(rows))
    return tmp_path / "sales.csv"


def test_forecast_prints_the_futures_dates_and_quantiles_and_plots(trained, sales, tmp_path):
    options = ["--model", trained, "--horizon", 3, "--covariates", "promo", "--plot", tmp_path / "plot.png"]
    rows = list(csv.DictReader(io.StringIO(tsllm("forecast", sales, *options).stdout)))
    assert [row["time"] for row in rows] == ["2024-02-20", "2024-02-21", "2024-02-22"] * 2
    assert [(row["item"], row["series"]) for row in rows[::3]] == [("'=north", "units"), ("south $^$", "units")]
    assert 999_000 < float(rows[0]["q0.1"]) < float(rows[0]["forecast"]) < float(rows[0]["q0.9"]) < 1_001_000
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_a_covariate_that_ends_before_the_horizon_is_named(trained, sales):
    with pytest.raises(UserError, match="'promo' does not reach 4 steps ahead"):
        tsllm("forecast", sales, "--model", trained, "--horizon", 4, "--covariates", "promo")


def test_a_table_without_dates_is_forecast_by_step(trained, tmp_path):
    (tmp_path / "x.csv").write_text("x\n" + "1\n5\n" * 20)
    rows = list(
        csv.DictReader(io.StringIO(tsllm("forecast", tmp_path / "x.csv", "--model", trained, "--horizon", 2).stdout))
    )
    assert [(row["step"], row["time"]) for row in rows] == [("1", ""), ("2", "")]


def test_ask_answers_for_each_item(trained, sales):
    lines = tsllm("ask", trained, sales, "Rising?", "--choice", "yes", "--choice", "no").stdout.splitlines()
    assert [line.rpartition(": ")[0] for line in lines] == ["=north", "south $^$"]
    assert {line.rpartition(": ")[2] for line in lines} <= {"yes", "no"}
    assert tsllm("ask", trained, sales, "Rising?", "--max-tokens", 2).stdout.startswith("=north: ")


@pytest.mark.slow
@pytest.mark.parametrize(
    "command", ["train tiny --corpus c --out r", "ask m f q", "forecast sales.csv --model . --horizon 1"]
)
def test_without_the_train_extra_a_command_says_how_to_install_it(command, sales):
    program = "import sys; sys.modules['torch'] = None; from tsllm.cli.main import main; main()"
    done = subprocess.run(
        [sys.executable, "-c", program, *command.split()], capture_output=True, text=True, cwd=sales.parent
    )
    assert done.stderr.endswith("Error: models need the `train` extra. Install it with: pip install 'tsllm[train]'\n")


@pytest.mark.slow
def test_training_imports_no_beam_polars_or_datasets(small_corpus, tmp_path):
    program = (
        "import sys; sys.modules.update(apache_beam=None, polars=None, datasets=None);"
        "from tsllm.cli.main import main; main()"
    )
    budgets = [f"--set=stages.{stage}.tokens=500" for stage in ("codec", "align", "pretrain", "finetune")]
    arguments = ["train", "tiny", "--corpus", small_corpus, "--out", tmp_path, *budgets]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    assert (tmp_path / "model.safetensors").exists()


def test_ask_tells_apart_choices_of_which_one_begins_the_other(trained, sales, monkeypatch):
    """A corpus answers `1 (A)`, so after the 1 a model expects a bracket, and least of all the end."""
    vocabulary = TsLLM.from_pretrained(trained).vocabulary
    logits = torch.zeros(vocabulary.tokenizer.get_vocab_size() + 1)
    logits[vocabulary.encode([" ("])[" ("][0]], logits[vocabulary.end] = 5, -5
    monkeypatch.setattr(TsLLM, "logits", lambda self, hidden: logits.expand(len(hidden), -1))
    assert tsllm("ask", trained, sales, "Period?", "--choice", 12, "--choice", 1).stdout.startswith("=north: 1\n")
