"""A run whose corpus, first model or folder is damaged, replaced or moved while it is under way."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock

import fsspec
import pytest
from safetensors import safe_open

from tsllm.model import train
from tsllm.model.training.monitor import Monitor
from tsllm.schemas.checkpoint import History
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate

from model_support import PRESET, changed, saved_weights
from support import SHORT_SERIES, part

TESTS = Path(__file__).parents[1]
BRIEF = {"stages.finetune.tokens": 600, "validation_tokens": 1, "validations": 1}


def run(corpus, out, changes=None, **options):
    return train(PRESET, corpus, out, changes={"save_minutes": 0} | (changes or {}), progress=False, **options)


def flip_a_bit(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 1
    file.write_bytes(content)


@contextmanager
def at_step(number, action):
    """Calls `action` once, after so many training steps."""
    steps, step = [], Monitor.step

    def counting(*arguments, **options):
        steps.append(None)
        if len(steps) == number:
            action()
        step(*arguments, **options)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Monitor, "step", counting)
        yield


@contextmanager
def interrupted(number=3):
    with at_step(number, Mock(side_effect=KeyboardInterrupt)), pytest.raises(KeyboardInterrupt):
        yield


@pytest.fixture
def corpus(small_corpus, tmp_path):
    return shutil.copytree(small_corpus, tmp_path / "corpus")


@pytest.fixture
def rebuild(build):
    return lambda: build(part("other", SHORT_SERIES, {"kind": "forecasting", "context": 32}, examples=30))


def test_a_shard_with_a_flipped_bit_is_refused_and_the_run_goes_on_once_it_is_mended(
    corpus, small_corpus, trained, tmp_path
):
    shard, options = next(corpus.glob("ahead/train/*.parquet")), {"start_from": trained / "stages" / "pretrain"}
    with interrupted():
        run(corpus, tmp_path / "run", **options)
    flip_a_bit(shard)
    with pytest.raises(UserError, match=f"{shard.name} is damaged"):
        run(corpus, tmp_path / "run", **options)
    shard.unlink()
    shutil.copy(small_corpus / shard.relative_to(corpus), shard)
    run(corpus, tmp_path / "run", **options)
    assert not changed(saved_weights(trained), saved_weights(tmp_path / "run"))


def test_building_the_corpus_again_during_a_run_changes_no_stage(corpus, rebuild, trained, tmp_path):
    with at_step(2, rebuild):
        history = run(corpus, tmp_path / "run", {"save_minutes": 10})
    assert not (corpus / "ahead").exists()
    assert history == History.read(locate(trained))
    assert not list((tmp_path / "run").rglob("*.parquet"))


@pytest.mark.parametrize("way", ["linked", "on another disk", "in a bucket"])
def test_a_run_resumes_on_its_own_shards_after_the_corpus_is_replaced(
    corpus, rebuild, trained, tmp_path, monkeypatch, caplog, way
):
    bucket, given, options = fsspec.filesystem("memory"), corpus, {"start_from": trained / "stages" / "pretrain"}
    if way == "on another disk":
        monkeypatch.setattr(os, "link", Mock(side_effect=OSError("Invalid cross-device link")))
    if way == "in a bucket":
        bucket.put(str(corpus), "/resuming", recursive=True)
        given = "memory://resuming"
    with interrupted():
        run(given, tmp_path / "run", **options)
    bucket.rm("/resuming", recursive=True) if way == "in a bucket" else rebuild()
    run(given, tmp_path / "run", **options)
    assert "has changed since this run began" in caplog.text
    assert not changed(saved_weights(trained), saved_weights(tmp_path / "run"))


def test_a_corpus_too_large_to_copy_is_never_swapped_and_resumes_from_an_equal_one(
    corpus, small_corpus, rebuild, trained, tmp_path, monkeypatch
):
    monkeypatch.setattr(os, "link", Mock(side_effect=OSError("Invalid cross-device link")))
    monkeypatch.setattr("tsllm.model.training.corpus.MAX_COPIED_BYTES", 1000)
    with at_step(2, rebuild), pytest.raises(UserError, match="is missing, though the manifest lists it"):
        run(corpus, tmp_path / "run")
    with pytest.raises(UserError, match="another corpus"):
        run(corpus, tmp_path / "run")
    assert run(small_corpus, tmp_path / "run") == History.read(locate(trained))


def test_another_corpus_is_refused_in_the_middle_of_a_stage(small_corpus, rebuild, trained, tmp_path):
    with interrupted():
        run(small_corpus, tmp_path / "run", start_from=trained)
    with pytest.raises(UserError, match="another corpus"):
        run(rebuild(), tmp_path / "run", start_from=trained)


@pytest.mark.parametrize("named", ["where it is now", "where it was", "not at all"])
def test_fine_tuning_resumes_after_its_folders_move(small_corpus, trained, tmp_path, named):
    before, after = tmp_path / "before", tmp_path / "after"
    shutil.copytree(trained / "stages" / "pretrain", before / "base")
    with interrupted():
        run(small_corpus, before / "run", start_from=before / "base")
    before.rename(after)
    with pytest.raises(UserError, match="was started with --from"):
        run(small_corpus, after / "run", start_from=trained / "stages" / "align")
    start_from = {"where it is now": after / "base", "where it was": before / "base", "not at all": None}[named]
    run(small_corpus, after / "run", start_from=start_from)
    assert not changed(saved_weights(trained), saved_weights(after / "run"))


def test_a_built_in_preset_never_fine_tunes_faster_than_the_model_was_trained(small_corpus, trained, tmp_path):
    def rate(preset, out, start_from, changes=None):
        changes = BRIEF | (changes or {})
        history = train(preset, small_corpus, tmp_path / out, start_from=start_from, changes=changes, progress=False)
        return history.stages[-1].settings["learning_rate"]

    assert rate("small", "gentle", trained) == 3e-4
    assert rate("tiny", "a", tmp_path / "gentle") == 3e-4  # its own is 2e-3
    assert rate("tiny", "a", None) == 3e-4
    assert rate({"base": "tiny"}, "b", tmp_path / "gentle") == 3e-4
    assert rate("tiny", "c", tmp_path / "gentle", {"stages.finetune.learning_rate": 5e-3}) == 5e-3
    with pytest.raises(UserError, match=r"no learning rate on record.*stages\.finetune\.learning_rate"):
        rate("tiny", "d", trained / "stages" / "align")


def test_a_damaged_optimiser_state_is_refused(small_corpus, trained, tmp_path):
    with interrupted():
        run(small_corpus, tmp_path, start_from=trained)
    flip_a_bit(next(tmp_path.glob("checkpoints/0*/optimiser/*.safetensors")))
    with pytest.raises(UserError, match=r"optimiser.* is missing or damaged"):
        run(small_corpus, tmp_path, start_from=trained)


def test_a_run_interrupted_under_the_first_release_ends_as_it_would_have(tmp_path):
    """Version 0.1.0 wrote `interrupted-v1`, and the losses of the same run without the interruption."""
    stored = TESTS / "model" / "interrupted-v1"
    expected, out = json.loads((stored / "expected.json").read_text()), tmp_path / "run"
    shutil.copytree(stored / "run", out)
    last = train(expected["preset"], TESTS / "stored" / "v1" / "corpus", out, progress=False).stages[-1]
    assert last.steps == expected["steps"]
    for name, losses in expected["validation"].items():
        assert last.validation[name] == pytest.approx(losses, rel=1e-4)


def test_muon_takes_the_layers_matrices_and_resumes_exactly(small_corpus, trained, tmp_path):
    muon, options = {"stages.finetune.optimiser": "muon"}, {"start_from": trained / "stages" / "pretrain"}
    stage = run(small_corpus, tmp_path / "unbroken", muon, **options).stages[-1]
    assert all(terms["text"] < stage.validation_before[name]["text"] for name, terms in stage.validation.items())
    with interrupted():
        run(small_corpus, tmp_path / "run", muon, **options)
    with safe_open(next(tmp_path.glob("run/checkpoints/0*/optimiser/*.safetensors")), "pt") as file:
        by_muon = {key.removesuffix(".momentum_buffer") for key in file.keys() if "momentum" in key}  # noqa: SIM118
    assert by_muon == {name for name, weight in saved_weights(trained).items() if ".h." in name and weight.ndim == 2}
    run(small_corpus, tmp_path / "run", muon, **options)
    assert not changed(saved_weights(tmp_path / "unbroken"), saved_weights(tmp_path / "run"))
