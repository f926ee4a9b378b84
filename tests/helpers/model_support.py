"""Small models and examples for the tests of model/."""

import numpy as np
import pyarrow.parquet as pq
import torch

from tsllm.model import TsLLM
from tsllm.model.backbone import new_backbone
from tsllm.model.config import ModelConfig
from tsllm.model.files import weights_of
from tsllm.model.layout import Batch, lay_out
from tsllm.model.training.stream import Block
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import History
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.shards import to_arrow
from tsllm.schemas.storage import locate, sha256_of

_SIZES = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "max_position_embeddings": 512}
_ROTARY = {**_SIZES, "intermediate_size": 48, "num_key_value_heads": 2}
BACKBONES = {
    "llama": {"model_type": "llama", **_ROTARY, "tie_word_embeddings": True},
    "qwen2": {"model_type": "qwen2", **_ROTARY},
    "gpt2": {"model_type": "gpt2", **_SIZES},
    "sliding window": {"model_type": "mistral", **_ROTARY, "sliding_window": 6},
    "cannot be packed": {"model_type": "bloom", "hidden_size": 32, "n_layer": 2, "n_head": 4},
}
CODEC = {"depth": 1, "width": 16}
_STAGE = {"tokens": 1500, "batch_tokens": 300, "learning_rate": 3e-3}
PRESET = {
    "backbone": BACKBONES["gpt2"] | {"vocab_size": 600},  # it has dropout, so a resumed run needs its seeds
    "model": {"codec": CODEC, "prototypes": 16},
    "stages": {"codec": _STAGE, "align": _STAGE, "pretrain": _STAGE, "finetune": _STAGE},
    "precision": "fp32",
    "validations": 1,
    "validation_tokens": 300,
}


def random_model(family="llama", **settings):
    """Its weights are large enough for every token to move the ones after it."""
    torch.manual_seed(0)
    vocabulary = Vocabulary.learn(["user assistant Forecast the next steps of this series: rising falling"], 300)
    sizes = {"vocab_size": vocabulary.tokenizer.get_vocab_size(), "bos_token_id": None, "eos_token_id": None}
    backbone = new_backbone(BACKBONES[family] | sizes | {"initializer_range": 0.2})
    config = ModelConfig.parse({"codec": CODEC, "prototypes": 16} | settings, "model")
    model = TsLLM(config, backbone, vocabulary, History())
    torch.nn.init.normal_(model.series_output.gate.weight, std=0.5)
    return model.eval()


def wave(length, level=10.0, size=2.0, seed=0):
    return level + size * (np.sin(np.arange(length) / 3) + 0.3 * np.random.default_rng(seed).normal(size=length))


def forecasting(history, target, text="Forecast"):
    messages = [Message("user", [f"{text} ", 0, " next"]), Message("assistant", [1])]
    return Example(messages, [Series("x", history), Series("x", target, scale_from=0)])


def mixed_examples():
    """Of many lengths: a forecast, a worded answer, two targets, text alone, a series from text."""
    two = [Series("a", wave(50)), Series("b", wave(50, -300, 40))]
    two += [Series("a", wave(40, seed=1), scale_from=0), Series("b", wave(40, -300, 40), scale_from=1)]
    return [
        forecasting(wave(200), wave(70, seed=2)),
        Example([Message("user", [0, "Is this series rising?"]), Message("assistant", ["falling"])], two[:1]),
        Example([Message("user", ["a", 0, "b", 1]), Message("assistant", ["a: ", 2, "\nb: ", 3])], two),
        Example([Message("user", ["the next " * 20]), Message("assistant", ["steps"])], []),
        Example([Message("user", ["rising"]), Message("assistant", [0])], [Series("y", wave(45, 7))]),
    ]


def batch_of(model, examples, style="finetune"):
    return Batch.of(lay_out(examples, model.vocabulary, model.config.codec.patch, style))


def regroup(corpus, rows):
    """Rewrites a corpus's shards with so many rows in a row group."""
    manifest = Manifest.read(locate(corpus))
    for shard in manifest.shards:
        file = corpus / shard.path
        pq.write_table(pq.read_table(file), file, row_group_size=rows)
        shard.sha256 = sha256_of(locate(file))
    (corpus / "manifest.json").write_text(manifest.model_dump_json())


def saved_weights(folder):
    return weights_of(TsLLM.from_pretrained(folder))


def changed(before, after):
    """The names of the tensors that differ in any bit."""
    return {name for name in before if not torch.equal(before[name], after[name])}


def as_rows(examples):
    """As a stream gives them to an objective."""
    return list(Block(to_arrow(examples)).rows(np.arange(len(examples))))
