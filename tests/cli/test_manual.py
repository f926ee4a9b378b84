"""The commands of the README and of the tutorial run as printed, with less training."""

import json
import shlex

import numpy as np
import pytest
from typer.testing import CliRunner

from tsllm.cli.main import app

from support import blocks

BRIEFLY = [f"--set=stages.{stage}.tokens=2000" for stage in ("codec", "align", "pretrain", "finetune")]


def write_sales(path):
    """Three items in the layout of the tutorial's table."""
    rng, items = np.random.default_rng(0), ["B1_1", "B1_2", "B2_1"]
    promotions = rng.integers(2, size=(700, 3))
    cells = np.hstack([rng.poisson(4 + 3 * promotions), promotions])
    header = ["DATE", *(f"{kind}_{item}" for kind in ("QTY", "PROMO") for item in items)]
    rows = [[np.datetime64("2020-01-01") + day, *row] for day, row in enumerate(cells)]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_lead_from_a_table_to_a_forecast(page, tmp_path, tokenizer, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write_sales(tmp_path / "sales.csv")
    (tmp_path / "recipe.yaml").write_text(f"{blocks(page, 'yaml')[0]}tokenizer: {json.dumps(tokenizer)}\n")
    printed = {}
    for line in "".join(blocks(page, "sh")).splitlines():
        program, command, *arguments = shlex.split(line, comments=True)
        if program == "tsllm":
            done = CliRunner().invoke(
                app, [command, *arguments, *BRIEFLY * (command == "train")], catch_exceptions=False
            )
            assert done.exit_code == 0, line
            printed[command] = done.stdout
    assert {"build", "report", "train", "forecast"} <= printed.keys()
    assert (tmp_path / "corpus/report.html").exists()
    rows = printed["forecast"].splitlines()
    assert rows[0].startswith("item,series,step,time,forecast,q0.1") and ",28,2021-12-28," in rows[-1]
