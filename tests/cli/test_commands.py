import json
import logging
import os
import re
import subprocess
import sys
from importlib import metadata, resources
from types import SimpleNamespace

import pytest
import typer

from tsllm.cli.eval import _print_metric
from tsllm.cli.main import app, main

from sharing_support import edit_manifest
from support import TSLLM, part, walks, write_tsf


@pytest.fixture
def tsllm(monkeypatch, capsys):
    """Returns the exit status or message, and stdout. The logging that the command sets up ends with the test."""
    log = logging.getLogger("tsllm")
    level = log.level
    monkeypatch.setattr(log, "propagate", log.propagate)

    def run(*arguments):
        monkeypatch.setattr(log, "handlers", [])
        monkeypatch.setattr(sys, "argv", ["tsllm", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, capsys.readouterr().out

    yield run
    log.setLevel(level)


@pytest.fixture
def recipe(tmp_path, tokenizer):
    write_tsf(tmp_path / "a.tsf", walks(3) | {"gap": [1, None, 3]})
    parts = [part("walks", {"kind": "monash", "path": "a.tsf"}, "forecasting", examples=40)]
    (tmp_path / "recipe.yaml").write_text(json.dumps({"tokenizer": tokenizer, "parts": parts}))
    return tmp_path / "recipe.yaml"


def test_read_prints_an_object_for_each_record(tsllm, recipe):
    status, out = tsllm("read", "monash", recipe.with_name("a.tsf"), "-o", "split=[0.4, 0.3, 0.3]")
    *others, last = map(json.loads, out.splitlines())
    assert (status, len(others)) == (0, 3)
    assert (last["id"], last["dataset"], last["labels"]) == ("a/gap", "a", [])
    assert (last["series"][0]["values"], last["cuts"]) == ([1, None, 3], {"validation": 1, "test": 2})


def test_build_ends_with_the_table_that_stats_prints_and_verify_fails_on_damage(tsllm, recipe, tmp_path):
    corpus = tmp_path / "corpus"
    status, table = tsllm("build", recipe, "--out", corpus, "--workers", 1)
    assert (status, table) == tsllm("stats", corpus)
    assert status == 0 and "40 examples" in table and "too short" in table
    assert json.loads(tsllm("stats", corpus, "--json")[1])["parts"]["walks"]["examples"] == 40
    assert tsllm("verify", corpus)[0] == 0

    status, out = tsllm("verify", corpus, "--holdout", f"monash:{tmp_path / 'a.tsf'}")
    assert "holds test data" in status and "overlaps held-out a/s0_0" in out
    next(corpus.glob("walks/train/*")).unlink()
    status, out = tsllm("verify", corpus)
    assert "is not whole" in status and ".parquet: missing" in out


def test_a_dry_run_writes_nothing_and_lists_what_is_missing(tsllm, recipe, tmp_path):
    status, out = tsllm("build", recipe, "--out", tmp_path / "corpus", "--dry-run", "--workers", 1)
    assert status == 0 and out.splitlines()[2].split()[:2] == ["walks", "40"]
    assert not (tmp_path / "corpus").exists()
    (tmp_path / "a.tsf").unlink()
    status, out = tsllm("build", recipe, "--dry-run")
    assert status == "Error: inputs are missing for walks." and "a.tsf does not exist" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["build", "dmeo", "--out", "x"], "neither a recipe file nor a built-in recipe"),
        (["build", "demo"], "--out DIR"),
        (["read", "tabel", "x"], "Did you mean 'table'"),
        (["read", "table", "no-such.csv"], "no-such.csv does not exist"),
        (["stats", "no-such"], "holds no finished corpus"),
        (["read", "table", os.fsdecode(b"caf\xe9.csv")], r"caf\xe9.csv is not valid UTF-8"),
        (["read", "table", "a.csv", "-o", "time=a", "--option=time=b"], "--option sets time 2 times"),
    ],
)
def test_a_mistake_is_one_line(tsllm, arguments, message):
    status, out = tsllm(*arguments)
    assert message in status and "\n" not in status and out == ""


def test_help_loads_no_heavy_library():
    code = "import sys, tsllm.cli.main; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"apache_beam", "numpy", "polars", "pyarrow", "torch"} & set(loaded)


def test_no_command_takes_a_single_valued_flag_twice(tsllm):
    group = typer.main.get_command(app)
    flags = [
        (name, option.opts)
        for name in group.list_commands(None)
        for option in group.get_command(None, name).params
        if option.param_type_name == "option" and not (option.multiple or option.is_flag)
    ]
    assert ("build", ["--out"]) in flags
    for name, opts in flags:
        status, _ = tsllm(name, f"{opts[0]}=1", opts[-1], "2")
        assert status == f"Error: {opts[0]} is given 2 times, but takes one value. Give it once."


def test_json_that_is_nested_without_end_is_one_line(tsllm, tmp_path):
    (tmp_path / "qa_dataset.json").write_text("[" * 100_000)
    assert "nested more than" in tsllm("read", "time_series_exam", tmp_path)[0]


def test_the_help_of_train_names_every_preset():
    preset = typer.main.get_command(app).get_command(None, "train").params[0]
    files = (resources.files("tsllm.model") / "training/presets").iterdir()
    assert {file.name.removesuffix(".yaml") for file in files} <= set(re.findall(r"[\w-]+", preset.help))


def test_a_huge_bound_is_printed_with_an_exponent(capsys):
    scores = {
        "metrics": {"perplexity": 49.5},
        "counts": {"perplexity": 2},
        "intervals": {"perplexity": (1.25, 4.3e30)},
    }
    result = SimpleNamespace(model="run", by={}, counts_by={}, intervals_by={}, baselines={}, **scores)
    _print_metric("perplexity", [result], with_whole=True)
    assert "49.5000 1.2500 to 4.3000e+30" in " ".join(capsys.readouterr().out.split())


def test_version(tsllm):
    assert tsllm("--version") == (0, f"tsllm {metadata.version('tsllm')}\n")


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("arguments", [["--version"], ["read", "synthetic", "--limit", "50"]], ids=["short", "long"])
def test_output_to_a_full_disk_is_one_line(arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*TSLLM, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: Cannot write the output: No space left on device.\n")


def test_a_printed_recipe_is_the_built_in_one(tsllm, tmp_path, monkeypatch):
    from tsllm.pipelines.recipe import load_recipe

    monkeypatch.chdir(tmp_path)
    names = [line.partition(":")[0] for line in tsllm("recipe")[1].splitlines()]
    assert {"demo", "paper"} <= set(names)
    for name in names:
        (tmp_path / "own.yaml").write_text(tsllm("recipe", name)[1], "utf-8")
        assert load_recipe("own.yaml").public == load_recipe(name).public
    assert "Did you mean 'paper'" in tsllm("recipe", "papre")[0]


def test_the_flags_build_a_slice_of_a_recipe(tsllm, tokenizer, tmp_path):
    flags = ["--only", "classic-forecasting", "--scale", 0.02, "--set", f"tokenizer={tokenizer}", "--workers", 1]
    assert tsllm("build", "demo", "--out", tmp_path, *flags)[0] == 0
    parts = json.loads(tsllm("stats", tmp_path, "--json")[1])["parts"]
    assert {name: one["examples"] for name, one in parts.items()} == {"classic-forecasting": 20}


def test_stats_shows_shares_and_the_work_of_teachers(tsllm, recipe, tmp_path):
    def edit(manifest):
        [own] = manifest["parts"]
        own["datasets"] = {f"d{n}": {"possible": 99, "examples": 4} for n in range(10)}
        writer = {"replies": 9, "accepted": 8, "repaired": 2, "citations": 30, "rejected": {"false": 1}, "cost": 2}
        own["units"][0]["teachers"] = {"writer": writer, "judge": {"replies": 8, "prompt_tokens": 50}}

    assert tsllm("build", recipe, "--out", tmp_path / "corpus", "--workers", 1)[0] == 0
    edit_manifest(tmp_path / "corpus", edit)
    out = tsllm("stats", tmp_path / "corpus")[1]
    assert "walks, datasets: d0 10.0%, " in out and "d7 10.0%, 2 more 20.0%" in out
    assert "judge: 8 replies; 50 tokens, cost unknown" in out
    assert "8 of 9 replies accepted, 2 of them after a repair" in out and "30 citations checked" in out


def test_a_dry_run_shows_shares_and_does_not_call_an_unpriced_teacher_free(tsllm, recipe, tmp_path):
    write_tsf(tmp_path / "b.tsf", walks(3, seed=1))
    teacher = "teachers=[{name: t, kind: openai, model: m, base_url: 'https://teacher.invalid/v1'}]"
    task = "parts.walks.task={kind: open_qa, length: [16, 16]}"
    changes = ["--set", teacher, "--set", task, "--set", "parts.walks.source.path=."]
    status, out = tsllm("build", recipe, "--dry-run", "--out", tmp_path / "corpus", "--workers", 1, *changes)
    assert status == 0 and out.splitlines()[2].split()[-1] == "unknown"
    assert "walks, datasets: " in out and not (tmp_path / "corpus").exists()


def test_a_slice_does_not_replace_a_corpus_with_other_parts(tsllm, tokenizer, tmp_path):
    flags = ["--out", tmp_path, "--scale", 0.01, "--set", f"tokenizer={tokenizer}", "--workers", 1]
    assert tsllm("build", "demo", "--only", "classic-forecasting", *flags)[0] == 0
    assert "classic-forecasting" in tsllm("build", "demo", "--only", "classic-raw", *flags)[0]
    assert tsllm("verify", tmp_path)[0] == 0
