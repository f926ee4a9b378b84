"""Useful tokens a second in fine-tuning: tsllm beside a stock transformers loop, on the same examples and backbone.

Also the codec's patches a second and the loader's tokens a second. Weights are random and the vocabulary is learnt
from the corpus, so nothing is downloaded. It runs on a GPU if there is one.

    python benchmarks/training.py CORPUS --shape 135m
    python benchmarks/training.py CORPUS --shape 360m --batch 128 --steps 50
    python benchmarks/training.py CORPUS --shape 7b --layers 12 --batch 64 --steps 50 --only tsllm
"""

import argparse
import time
from itertools import islice

import numpy as np
import pyarrow.parquet as pq
import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence
from transformers.trainer_pt_utils import get_length_grouped_indices

from tsllm.model import TsLLM
from tsllm.model.backbone import new_backbone
from tsllm.model.config import ModelConfig
from tsllm.model.layout import lay_out
from tsllm.model.training.corpus import Corpus
from tsllm.model.training.loader import Loader
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.preset import load_preset
from tsllm.model.training.ranks import join_ranks
from tsllm.model.training.stream import Stream, find_pools
from tsllm.model.training.trainer import Trainer
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import History
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

KEYS = "model_type vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads"
SHAPES = {
    "tiny": ("llama", 2048, 128, 384, 4, 4, 4),
    "135m": ("llama", 49152, 576, 1536, 30, 9, 3),
    "360m": ("llama", 49152, 960, 2560, 32, 15, 5),
    "7b": ("qwen2", 152064, 3584, 18944, 28, 28, 4),
}
RUNS = ("tsllm", "shuffled", "grouped", "codec", "loader")
H100_PEAK = 989e12  # dense bf16, SXM
RATE = 1e-5


class Bench:
    def __init__(self, given, ranks):
        self.given, self.ranks, self.corpus = given, ranks, locate(given.corpus)
        self.bf16 = given.bf16 or ranks.device.type == "cuda"
        self.shape = dict(zip(KEYS.split(), SHAPES[given.shape], strict=True))
        self.shape |= {"tie_word_embeddings": given.shape != "7b", "max_position_embeddings": 8192}
        self.shape["num_hidden_layers"] = given.layers or self.shape["num_hidden_layers"]
        self.preset = load_preset("small")
        parts = Manifest.read(self.corpus).parts
        stream = Stream(self.corpus, find_pools(parts, "train", lambda p, t, c: float(c.response_tokens > 0)), [0])
        self.examples = list(stream.examples(given.steps * given.batch))
        texts = (p for e in stream.examples(5000) for _, parts in e.messages for p in parts if isinstance(p, str))
        self.vocabulary = Vocabulary.learn(texts, self.shape["vocab_size"])
        self.layouts = [lay_out([example], self.vocabulary, 32, "finetune") for example in self.examples]
        self.lengths = [len(layout.tokens) for layout in self.layouts]

    def backbone(self):
        with self.ranks.device:
            backbone = new_backbone(self.shape)
        if self.given.activation_checkpointing:
            backbone.activation_checkpointing_enable()
        return backbone

    def objective(self, stage):
        backbone = self.backbone()
        with self.ranks.device:
            model = TsLLM(ModelConfig(), backbone, self.vocabulary, History())
        model.bf16 = self.bf16
        return objective_of(stage, model, self.preset.losses)

    def seconds(self, step, order):
        """For all batches, after one step on two examples that sets up the optimiser."""
        step(order[-2:])
        began = self.now()
        for first in range(0, len(order), self.given.batch):
            step(order[first : first + self.given.batch])
        return self.now() - began

    def now(self):
        if self.ranks.device.type == "cuda":
            torch.cuda.synchronize()
        return time.perf_counter()

    def tsllm(self):
        """Pays for its series layers and for tokenising, which the stock loop does not."""
        objective, random = self.objective("finetune"), np.random.default_rng(0)
        trainer = Trainer(objective, self.ranks, 0.01)

        def step(rows):
            assert trainer.update([objective.prepare([self.examples[row] for row in rows], random, True)], RATE, 0)

        seconds = self.seconds(step, range(len(self.examples)))
        return sum(self.lengths) / seconds, self.operations(objective.module.backbone) / seconds

    def operations(self, backbone):
        """Those that the forward and backward pass need: the blocks, causal attention, and logits that bear a loss."""
        width, layers = self.shape["hidden_size"], self.shape["num_hidden_layers"]
        blocks = sum(weight.numel() for weight in backbone.base_model.layers.parameters())
        words = sum(int((layout.learnt & (layout.tokens >= 0)).sum()) for layout in self.layouts)
        attention = layers * width * sum(length**2 for length in self.lengths)
        return 6 * (blocks * sum(self.lengths) + attention + words * width * self.shape["vocab_size"])

    def stock(self, order):
        """A plain token stands for each patch."""
        model, device = self.backbone().train(), self.ranks.device
        optimiser = torch.optim.AdamW(model.parameters(), RATE, fused=True)
        tokens = [torch.from_numpy(layout.tokens).clamp(min=0) for layout in self.layouts]
        labels = [own.where(torch.from_numpy(one.learnt), -100) for own, one in zip(tokens, self.layouts, strict=True)]

        def step(rows):
            batch = {
                "input_ids": pad_sequence([tokens[row] for row in rows], True),
                "attention_mask": pad_sequence([torch.ones_like(tokens[row]) for row in rows], True),
                "labels": pad_sequence([labels[row] for row in rows], True, -100),
            }
            with torch.autocast(device.type, torch.bfloat16, enabled=self.bf16):
                loss = model(**{name: tensor.to(device) for name, tensor in batch.items()}, use_cache=False).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()

        return sum(self.lengths) / self.seconds(step, order)

    def codec(self, steps=10):
        objective = self.objective("codec")
        trainer = Trainer(objective, self.ranks, 0.01)
        stream = Loader(Corpus.open(self.corpus), self.preset, "codec", objective, self.ranks).steps(8192)
        trainer.update(next(stream).batches, RATE, 1)
        began, patches = self.now(), 0
        for step in islice(stream, steps):
            trainer.update(step.batches, RATE, 1)
            patches += step.tokens
        return patches / (self.now() - began)

    def loader(self):
        """One pass, in processor time and with empty caches: reading, tokenising, scaling and packing."""
        self.vocabulary = Vocabulary(Tokenizer.from_str(self.vocabulary.tokenizer.to_str()), [], self.vocabulary.end)
        loader = Loader(Corpus.open(self.corpus), self.preset, "finetune", self.objective("finetune"), self.ranks)
        # Short of the steps that would read the shards again for the next pass.
        wanted = sum(pool.total.total_tokens for pool in loader.pools) - 3 * self.preset.stages.finetune.batch_tokens
        tokens, began = 0, time.process_time()
        for step in loader.steps(4096):
            tokens += step.tokens
            if tokens >= wanted:
                break
        return tokens / (time.process_time() - began), self.reading(loader.pools)

    def reading(self, pools):
        """The loader's floor: the same shards as Arrow tables, and nothing more."""
        began = time.process_time()
        for shard in (shard for pool in pools for shard in pool.shards):
            pq.ParquetFile(self.corpus / shard.path).read(use_threads=False)
        return sum(pool.total.total_tokens for pool in pools) / (time.process_time() - began)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--shape", choices=SHAPES, default="135m")
    parser.add_argument("--layers", type=int, help="fewer than the shape has, so that it fits")
    parser.add_argument("--batch", type=int, default=16, help="examples in a step")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--bf16", action="store_true", help="also on a CPU")
    parser.add_argument("--activation-checkpointing", action="store_true")
    parser.add_argument("--peak", type=float, default=H100_PEAK, help="the GPU's FLOP/s")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS)
    given = parser.parse_args()
    torch.manual_seed(0)
    with join_ranks() as ranks:
        bench, ours = Bench(given, ranks), None
        lengths = bench.lengths
        print(
            f"{len(lengths)} examples, {sum(lengths):,} tokens, median {np.median(lengths):.0f}, most {max(lengths)}"
        )
        if "tsllm" in given.only:
            ours, operations = bench.tsllm()
            share = f", {operations / given.peak:.1%} of peak" if ranks.device.type == "cuda" else ""
            print(f"tsllm: {ours:,.0f} tokens/s, {operations / 1e9:,.0f} GFLOP/s{share}", flush=True)
        orders = {"shuffled": range(len(lengths)), "grouped": get_length_grouped_indices(lengths, given.batch, 50)}
        for name in (name for name in orders if name in given.only):
            rate = bench.stock(orders[name])
            print(f"stock, {name}: {rate:,.0f} tokens/s" + (f"; tsllm is {ours / rate:.2f} times" if ours else ""))
        if "codec" in given.only:
            print(f"codec: {bench.codec():,.0f} patches/s")
        if "loader" in given.only:
            rate, floor = np.max([bench.loader() for _ in range(10)], axis=0)
            print(f"loader: {rate:,.0f} tokens/s a core, and its floor {floor:,.0f} (the best of ten passes)")


if __name__ == "__main__":
    main()
