import json
import shutil

import numpy as np
import pytest
import torch

from tsllm.model import TsLLM
from tsllm.schemas.checkpoint import MODEL_FILES
from tsllm.schemas.errors import UserError
from tsllm.schemas.redaction import redact

from model_support import CODEC, mixed_examples, random_model

UNUSUAL = [
    ("llama", {"lora": {"rank": 3, "alpha": 5, "modules": ["v_proj"]}, "adapter": "linear"}),
    ("gpt2", {"lora": {"rank": 2}, "codec": CODEC | {"patch": 12, "latent": 5, "objective": "vq", "codes": 7}}),
    ("qwen2", {"adapter": "mlp", "raw_patch": False, "quantiles": False}),
]


@pytest.mark.parametrize(("family", "settings"), UNUSUAL)
def test_a_model_with_unusual_settings_reloads_and_answers_the_same(tmp_path, family, settings):
    model, prompts = random_model(family, **settings), mixed_examples()
    for name, weight in model.named_parameters():
        if "lora_B" in name:  # zero until trained
            torch.nn.init.normal_(weight)
    model.save_pretrained(tmp_path)
    loaded = TsLLM.from_pretrained(tmp_path, device="cpu")
    assert sorted(file.name for file in tmp_path.iterdir()) == sorted(MODEL_FILES)
    assert loaded.config == model.config
    assert list(map(str, loaded.generate(prompts, max_tokens=5))) == list(
        map(str, model.generate(prompts, max_tokens=5))
    )
    assert np.array_equal(loaded.fill(prompts[:1])[0][0].values, model.fill(prompts[:1])[0][0].values)
    tied = loaded.backbone.get_input_embeddings().weight is loaded.backbone.get_output_embeddings().weight
    assert tied == (family != "qwen2")


def test_a_run_holds_only_safetensors_and_json_and_its_model_no_path(trained, small_corpus):
    kept = [file for file in trained.rglob("*.*") if "logs" not in file.parts and file.stat().st_size]
    assert {file.suffix for file in kept} == {".safetensors", ".json"}
    for name in MODEL_FILES:
        assert small_corpus.parent.parent.name.encode() not in (trained / name).read_bytes()


@pytest.mark.parametrize("name", MODEL_FILES)
def test_a_file_cut_short_is_named(trained, tmp_path, name):
    copy = shutil.copytree(trained, tmp_path / "copy")
    (copy / name).write_bytes((trained / name).read_bytes()[:-40])
    with pytest.raises(UserError, match=f"{name} is.* damaged"):
        TsLLM.from_pretrained(copy)


def test_weights_with_a_quarter_zeroed_are_refused(tmp_path):
    random_model().save_pretrained(tmp_path)
    content = (tmp_path / "model.safetensors").read_bytes()
    quarter = len(content) // 4
    (tmp_path / "model.safetensors").write_bytes(content[:-quarter] + bytes(quarter))
    with pytest.raises(UserError, match=r"model\.safetensors is missing or damaged"):
        TsLLM.from_pretrained(tmp_path)


def test_the_record_of_trained_steps_travels_with_the_model_and_is_missed_when_lost(tmp_path):
    model = random_model()
    model.history.trained_steps = b"hashes"
    model.save_pretrained(tmp_path)
    assert TsLLM.from_pretrained(tmp_path).history.trained_steps == b"hashes"
    checksums = json.loads((tmp_path / "config.json").read_text())["sha256"]
    assert redact(checksums) == checksums  # as they are published
    (tmp_path / "trained_steps.safetensors").unlink()
    with pytest.raises(UserError, match=r"trained_steps\.safetensors is missing"):
        TsLLM.from_pretrained(tmp_path)
    model.save_pretrained(tmp_path)
    random_model().save_pretrained(tmp_path)
    assert TsLLM.from_pretrained(tmp_path).history.trained_steps == b""


def test_a_newer_format_asks_for_an_upgrade(trained, tmp_path):
    config = json.loads((trained / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"format_version": 99}))
    with pytest.raises(UserError, match="Upgrade tsllm"):
        TsLLM.from_pretrained(tmp_path)


def test_another_programs_model_is_neither_loaded_nor_overwritten(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(UserError, match="not a tsllm model"):
        TsLLM.from_pretrained(tmp_path)
    with pytest.raises(UserError, match="Save to a new folder"):
        random_model().save_pretrained(tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["config.json"]


@pytest.mark.parametrize("name", MODEL_FILES)
def test_saving_replaces_no_file_but_a_tsllm_models(tmp_path, name):
    model = random_model()
    (tmp_path / name).write_text("mine")
    with pytest.raises(UserError, match=f"{name}.*Save to a new folder"):
        model.save_pretrained(tmp_path)
    assert (tmp_path / name).read_text() == "mine"
    for _ in range(2):
        model.save_pretrained(tmp_path / "own")
