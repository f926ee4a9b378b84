import math

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from tsllm.evaluation import evaluate, export_backbone
from tsllm.model.layout import lay_out
from tsllm.schemas.checkpoint import TrainedCorpus, TrainedStage
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate
from tsllm.sources import read

from model_support import random_model
from scoring_support import write_archive, write_exam, write_gift
from support import part, walks, write_tsf


def saved(folder, model=None, corpus=None, datasets=()):
    model = model or random_model()
    if corpus:
        trained = TrainedCorpus.of(Manifest.read(locate(corpus)))
        trained.datasets = list(datasets)
        model.history.stages.append(TrainedStage(name="finetune", settings={}, corpus=trained, tokens=1234))
    model.save_pretrained(folder)
    return folder


def test_a_checkpoint_is_scored_on_the_forecast_that_users_get(tmp_path):
    data, model = write_gift(tmp_path / "shop", list(walks(3, 60).values()), "M"), random_model()
    records = list(read("gift_eval", data))
    forecasts = model.forecast(records, 12, origins=[48] * 3)
    errors = [abs(f.values - f.record.channels[0].values[48:]) for f in forecasts]
    result = evaluate("gift_eval", data, saved(tmp_path / "model", model), plots=True)
    assert result.metrics["mae"] == pytest.approx(np.mean(errors), rel=1e-5)


def test_a_checkpoint_always_picks_an_option_unless_the_prompt_is_too_long(tmp_path):
    model = saved(tmp_path / "model")
    assert evaluate("time_series_exam", write_exam(tmp_path / "exam.json", 4), model).metrics["unparsable"] == 0
    write_archive(tmp_path / "ucr", "Short", [(1, [1, 2]), (2, [3, 4])], [(1, [1, 2])])
    write_archive(tmp_path / "ucr", "Long", [(1, [1, 2]), (2, [3, 4])], [(1, range(20_000))])
    by = evaluate("ucr", tmp_path / "ucr", model).by
    assert (by["Short"]["unparsable"], by["Long"]["unparsable"], by["Long"]["accuracy"]) == (0, 1, 0)


def test_overlap_is_found_by_content_and_never_denied_without_grounds(tmp_path, build):
    series = walks(4)
    data = write_gift(tmp_path / "gift" / "us_births", list(series.values())[:1], "D")
    own = write_tsf(tmp_path / "own.tsf", {name: 3 * values + 1 for name, values in series.items()})
    leaky = build(part("p", own, {"kind": "raw"}), out="leaky")
    clean = build(part("p", own, {"kind": "raw"}), out="clean", holdout=[{"kind": "gift_eval", "path": str(data)}])

    def overlap(corpus, datasets=("own",)):
        model = saved(tmp_path / "model", corpus=corpus, datasets=datasets)
        return evaluate("gift_eval", data, model).overlap

    assert overlap(leaky).found is None
    other = write_gift(tmp_path / "other" / "shop", list(walks(1, seed=1).values()), "D")
    partly = build(part("p", own, {"kind": "raw"}), out="partly", holdout=[{"kind": "gift_eval", "path": str(other)}])
    assert overlap(partly).found is None
    assert evaluate("gift_eval", data, saved(tmp_path / "model", corpus=clean), corpus=clean).overlap.found is False
    assert overlap(leaky, ["us_births_dataset"]).found is True
    model = saved(tmp_path / "model", corpus=leaky)
    result = evaluate("gift_eval", data, model, corpus=leaky)
    assert (result.overlap.found, result.training_tokens) == (True, 1234)
    assert "s0_0" in result.overlap.matches[0]
    assert evaluate("corpus", clean, model, limit=1).overlap.basis.endswith("trained on, name it with --corpus.")
    with pytest.raises(UserError, match="was not trained on"):
        evaluate("gift_eval", data, model, corpus=clean)


@pytest.mark.parametrize("lora", [None, {"rank": 2}])
def test_an_exported_backbone_gives_the_logits_and_the_turns_of_the_model(tmp_path, lora):
    model = random_model(lora=lora)
    for name, weight in model.named_parameters():
        if "lora_B" in name:
            torch.nn.init.normal_(weight, std=0.1)
    export_backbone(saved(tmp_path / "model", model), tmp_path / "out")
    chat = [{"role": "user", "content": "rising series"}]
    tokens = AutoTokenizer.from_pretrained(tmp_path / "out").apply_chat_template(chat, add_generation_prompt=True)
    laid_out = lay_out([Example([Message("user", ["rising series"])], [])], model.vocabulary, 32, "prompt")
    assert tokens["input_ids"] == laid_out.tokens.tolist()
    row = torch.tensor([tokens["input_ids"]])
    exported = AutoModelForCausalLM.from_pretrained(tmp_path / "out")
    torch.testing.assert_close(exported(row).logits, model.backbone(row).logits, atol=1e-3, rtol=1e-3)
    with pytest.raises(UserError, match="not empty"):
        export_backbone(tmp_path / "model", tmp_path / "out")


def test_text_perplexity_stands_beside_that_of_the_first_backbone(tmp_path, build):
    texts = [f"the next {number} steps of this series" for number in range(6)]
    pq.write_table(pa.table({"text": texts, "id": texts}), tmp_path / "web.parquet")
    corpus = build(
        part("web", {"kind": "fineweb_edu", "path": tmp_path / "web.parquet", "split": [0, 0, 1]}, {"kind": "text"})
    )
    model = random_model()
    export_backbone(saved(tmp_path / "first", model), tmp_path / "backbone")
    rows = [torch.tensor([[*model.vocabulary.tokenizer.encode(t).ids, model.vocabulary.end]]) for t in texts]
    with torch.no_grad():
        nats = sum(float(model.backbone(row, labels=row).loss) * (row.numel() - 1) for row in rows)
        model.backbone.base_model.norm.weight.zero_()  # every word is then as likely as the next
    model.history.backbone = str(tmp_path / "backbone")
    metrics = evaluate("corpus", corpus, saved(tmp_path / "model", model)).metrics
    assert metrics["perplexity"] == pytest.approx(model.vocabulary.tokenizer.get_vocab_size(), rel=1e-4)
    assert metrics["backbone_perplexity"] == pytest.approx(math.exp(nats / sum(r.numel() - 1 for r in rows)), rel=1e-4)
