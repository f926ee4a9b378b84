import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

from tsllm import model
from tsllm.cli.main import app
from tsllm.evaluation import ablate, evaluate
from tsllm.evaluation.ablation import scoring
from tsllm.evaluation.ablation.plan import load_plan
from tsllm.evaluation.ablation.results import Run, compare
from tsllm.evaluation.ablation.settings import builtin_ablations
from tsllm.model.training.stage import StageRun
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.options import parse_yaml
from tsllm.schemas.storage import locate

from model_support import PRESET
from scoring_support import write_truce
from support import SHORT_SERIES, blocks, part

STAGE = {"tokens": 900, "batch_tokens": 300, "learning_rate": 3e-3}
FORECASTS = {"kind": "forecasting", "context": [16, 64], "horizon": 8, "channels": 1}


def settings(tokenizer):
    """Two corpora, of which `few` is far smaller than the budget, and an adaptation on TRUCE."""

    def recipe(*parts):
        return {"recipe": {"tokenizer": tokenizer, "max_tokens": 300, "parts": list(parts)}}

    source = SHORT_SERIES | {"split": [0.7, 0.3, 0]}
    stages = {"codec": STAGE | {"tokens": 300}, "finetune": STAGE | {"epochs": 1}}
    return {
        "preset": PRESET | {"stages": stages, "save_minutes": 0},
        "seeds": 2,
        "corpora": {
            "many": recipe(part("ahead", source, FORECASTS, examples=40)),
            "few": recipe(part("ahead", source, FORECASTS, examples=4)),
            "captions": recipe(part("captions", {"kind": "truce", "path": "data/truce"}, "qa")),
        },
        "variants": [{"name": "many"}, {"name": "few", "corpus": "few", "set": {"model.adapter": "linear"}}],
        "adaptation": {"corpus": "captions", "stage": STAGE | {"tokens": 300}},
        "scores": [
            {"name": "captions", "benchmark": "truce", "data": "data/truce", "metrics": "log_loss", "limit": 2},
            {"name": "ahead", "benchmark": "corpus", "corpus": "many", "metrics": "nmae", "adapted": False},
            {"name": "codec", "benchmark": "codec", "corpus": "many", "metrics": "mse"},
        ],
    }


def write(folder, content):
    write_truce(folder / "data/truce", ["train", "val"])
    (folder / "ablation.yaml").write_text(json.dumps(content))
    return folder / "ablation.yaml"


def run(file, **options):
    return ablate(file, file.parent / "out", workers=1, progress=False, **options)


@pytest.fixture(scope="module")
def finished(tmp_path_factory, tokenizer):
    folder = tmp_path_factory.mktemp("ablation")
    file = write(folder, settings(tokenizer))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        return file, run(file)


@pytest.fixture
def copied(finished, tmp_path):
    """The finished ablation in another folder, and its file."""
    return shutil.copytree(finished[0].parent, tmp_path / "copy") / finished[0].name


@pytest.fixture
def trainings(monkeypatch):
    """The folders that are trained into."""
    found, train = [], model.train

    def spy(preset, corpus, out, **options):
        found.append(out)
        return train(preset, corpus, out, **options)

    monkeypatch.setattr(model, "train", spy)
    return found


def test_every_variant_gets_its_settings_and_the_whole_budget_on_every_seed(finished):
    _, result = finished
    assert [(one.variant, one.seed) for one in result.runs] == [("many", 0), ("few", 0), ("many", 1), ("few", 1)]
    assert all(900 <= one.tokens < 1300 for one in result.runs)
    adapters = [model.TsLLM.from_pretrained(one.adapted).config.adapter for one in result.runs[:2]]
    assert adapters == ["attention", "linear"]
    assert all(len(set(one.values)) == 2 for one in result.comparisons) and len(result.comparisons) == 6
    assert Path(result.files[1]).read_bytes().startswith(b"\x89PNG")


def test_scores_are_those_of_eval_on_the_validation_split_after_or_before_the_adaptation(finished):
    file, result = finished
    one = result.runs[-1]
    assert [stage.corpus.parts[0].name for stage in History.read(locate(one.adapted)).stages][-2:] == [
        "ahead",
        "captions",
    ]
    captions = evaluate("truce", file.parent / "data/truce", one.adapted, split="validation", limit=2)
    ahead = evaluate("corpus", file.parent / "out/corpora/many", one.model, split="validation")
    assert one.metrics["captions"]["log_loss"] == pytest.approx(captions.metrics["log_loss"])
    assert one.metrics["ahead"]["nmae"] == pytest.approx(ahead.metrics["nmae"])


def test_a_second_call_trains_and_scores_nothing_and_prints_the_table(finished, trainings, monkeypatch):
    file, result = finished
    monkeypatch.setattr(scoring.Scorer, "_measure", None)
    arguments = ["ablate", str(file), "--out", str(file.parent / "out"), "--workers", "1"]
    printed = CliRunner().invoke(app, arguments, catch_exceptions=False).stdout
    row, few = printed.splitlines()[3].split(), result.comparisons[1]
    assert row[:2] == ["few", f"{few.mean:.4f}"] and f"{few.difference:+.4f}" in row and not trainings


def test_runs_of_other_code_are_neither_reused_nor_trained_again(copied, trainings):
    (copied.parent / "out/runs/code.sha256").write_text("that of an earlier checkout")
    with pytest.raises(UserError, match=r"code of tsllm\.model has changed"):
        run(copied)
    assert not trainings


def test_an_interrupted_run_goes_on_to_the_same_scores(finished, copied, trainings, monkeypatch):
    shutil.rmtree(next((copied.parent / "out/runs/few").glob("seed-1-*")))
    step = StageRun._train_step

    def interrupted(self, batch):
        if (self._done.name, self._done.steps) == ("finetune", 2):
            raise KeyboardInterrupt
        return step(self, batch)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(StageRun, "_train_step", interrupted)
        run(copied)
    assert run(copied).comparisons == finished[1].comparisons
    assert {out.parent.parent.name for out in trainings} == {"few"} and len(trainings) == 3


def test_changed_settings_or_data_never_reuse_a_result(finished, copied, trainings):
    content = json.loads(copied.read_text())
    content["adaptation"]["stage"]["learning_rate"] = 1e-2
    copied.write_text(json.dumps(content))
    (first,) = run(copied, seeds=1, only="many", changes={"save_minutes": 5}).runs
    assert [out.name[:7] for out in trainings] == ["adapted"]
    assert first.metrics["captions"] != finished[1].runs[0].metrics["captions"]

    write_truce(copied.parent / "data/truce", ["val"], count=12)
    (second,) = run(copied, seeds=1, only="many").runs
    assert second.metrics["captions"] != first.metrics["captions"]


@pytest.mark.slow
def test_several_processes_train_each_run(copied):
    (one,) = run(copied, seeds=1, only="many", changes={"stages.finetune.tokens": 600}, gpus=2).runs
    assert 600 <= one.tokens < 900 and History.read(locate(one.adapted)).stages[-1].finished


@pytest.mark.parametrize(
    ("key", "entry", "message"),
    [
        ("variants", {"name": "long", "set": {"stages.finetune.tokens": 2000}}, "'long' has 2,000 tokens"),
        ("variants", {"name": "same", "set": {"model.adapter": "attention"}}, "same corpus and settings as 'many'"),
        ("variants", {"name": "odd", "set": {"model.adaptor": "mlp"}}, "variant 'odd'.*Did you mean 'adapter'"),
        ("variants", {"name": "odd", "set": {"seed": 4}}, "sets `seed`"),
        ("variants", {"name": "odd", "corpus": "manny"}, "Did you mean 'many'"),
        ("variants", {"name": "odd", "set": {"stages.finetune.mixture.ahed": 2}}, "Did you mean 'ahead'"),
        ("variants", {"name": "Few"}, "2 variants are named 'few'"),
        ("variants", {"name": "../up"}, r"variants\[2\].name"),
        ("scores", {"name": "a", "benchmark": "truce", "data": "data/truce", "metrics": "acuracy"}, "'accuracy'"),
        ("scores", {"name": "a", "benchmark": "truce", "data": "data/gone", "metrics": "accuracy"}, "gone does not"),
        ("scores", {"name": "a", "benchmark": "gift_eval", "data": ".", "metrics": "mase", "blind": True}, "none"),
    ],
)
def test_a_mistake_is_named_before_anything_is_trained(finished, trainings, key, entry, message):
    content = json.loads(finished[0].read_text())
    content[key].append(entry)
    file = finished[0].with_name("mistaken.yaml")
    file.write_text(json.dumps(content))
    with pytest.raises(UserError, match=message):
        run(file, seeds=3)
    assert not trainings


def test_corpora_that_count_tokens_differently_are_refused(copied):
    manifest = shutil.copytree(copied.parent / "out/corpora/few", copied.parent / "other") / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"tokenizer_sha256": "0" * 64}))
    content = json.loads(copied.read_text())
    content["corpora"]["few"] = "other"
    copied.write_text(json.dumps(content))
    with pytest.raises(UserError, match="different tokenizers"):
        run(copied)


def comparisons(**values):
    common = {"model": "", "adapted": None, "tokens": 1, "overlaps": []}
    runs = [
        Run(variant=name, seed=seed, metrics={"score": {"metric": value}}, **common)
        for name, own in values.items()
        for seed, value in enumerate(own)
    ]
    return compare(runs)


def test_the_intervals_are_students_and_welchs():
    first, near, far = np.random.default_rng(0).normal([[0], [0], [30]], [[1], [3], [2]], (3, 3))
    baseline, unclear, clear = comparisons(first=first, near=near, far=far)
    assert baseline.interval == pytest.approx(stats.ttest_1samp(first, 0).confidence_interval())
    welch = stats.ttest_ind(far, first, equal_var=False).confidence_interval()
    assert clear.difference_interval == pytest.approx(welch)
    assert (baseline.difference, baseline.is_clear, unclear.is_clear, clear.is_clear) == (None, False, False, True)


def test_one_seed_gives_no_interval_and_equal_values_give_a_point():
    _, alone = comparisons(first=[1.0], second=[3.0])
    assert (alone.difference, alone.interval, alone.difference_interval, alone.is_clear) == (2, None, None, False)
    _, flat = comparisons(first=[1.0, 1.0], second=[1.0, 1.0])
    assert (flat.difference_interval, flat.is_clear) == ((0, 0), False)


def test_budgets_may_differ_if_the_file_says_so(tokenizer):
    content = settings(tokenizer) | {"equal_tokens": False}
    content["variants"][1]["set"]["stages.finetune.tokens"] = 2000
    assert [variant.training.tokens for variant in load_plan(content).variants] == [900, 2000]


@pytest.mark.parametrize("name", builtin_ablations())
def test_a_built_in_file_loads_and_names_only_missing_data(name, tmp_path):
    done = CliRunner().invoke(app, ["ablate", name, "--dry-run", "--data", str(tmp_path)])
    assert f"Runs: {3 * len(parse_yaml(builtin_ablations()[name], name)['variants'])}." in done.stdout
    assert str(done.exception).startswith("inputs are missing.") and str(tmp_path) in str(done.exception)


def test_the_documented_file_loads_and_scales():
    plan = load_plan(parse_yaml(blocks("docs/how-to/ablations.md", "yaml")[0], "page"), scale=0.5)
    assert [variant.training.tokens for variant in plan.variants] == [660_000] * 3
