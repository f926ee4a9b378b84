import pytest

from how_to import run_page
from labelled_support import digital_ecg, write_ptbxl, write_wfdb
from support import text_of


def test_a_new_recording_gets_the_prompt_that_training_used(tmp_path, tokenizer, monkeypatch):
    pretrained = pytest.importorskip("tsllm.model.pretrained")
    monkeypatch.chdir(tmp_path)
    write_ptbxl(tmp_path / "data" / "ptbxl")
    write_wfdb(tmp_path / "new", digital_ecg(99, 5000), 500)
    with (tmp_path / "new.hea").open("a") as header:
        header.write("# Age: 61\n# Sex: F\n# Diagnosis: atrial flutter\n")
    prompts, prompt_of = [], pretrained.prompt_of

    def noted(*arguments):
        prompts.append(prompt_of(*arguments))
        return prompts[-1]

    monkeypatch.setattr(pretrained, "prompt_of", noted)
    run_page(
        "docs/how-to/ecg-report.md",
        append={"recipe.yaml": f"tokenizer: {tokenizer}\n"},
        flags={"build": ["--workers=1"], "train": ["--set=stages.finetune.tokens=1000"], "ask": ["--max-tokens=4"]},
    )
    text = text_of(prompts[-1], "user")
    assert [len(one.values) for one in prompts[-1].series] == [1000] * 12
    assert "age: 61\nsex: female" in text and "Write a short report" in text and "flutter" not in text
