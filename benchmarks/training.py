"""Useful tokens a second in training: tsllm beside a stock transformers loop, on the same steps and backbone.

Also the codec's patches a second and the loader's tokens a second. Weights are random and the vocabulary is learnt
from the corpus, so nothing is downloaded. It runs on a GPU if there is one. On a CPU it counts processor time.

    python benchmarks/training.py CORPUS --shape 135m --batch-tokens 768 --steps 4
    python benchmarks/training.py CORPUS --shape 7b --stage pretrain --only tsllm
"""

import argparse
import gc
import time
from itertools import islice
from typing import NamedTuple

import pyarrow.parquet as pq
import torch
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from tsllm.model import TsLLM
from tsllm.model.backbone import new_backbone
from tsllm.model.training.corpus import Corpus
from tsllm.model.training.loader import Loader
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.preset import load_preset
from tsllm.model.training.ranks import join_ranks
from tsllm.model.training.setup import set_up
from tsllm.model.training.stream import Stream, find_pools
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.checkpoint import History
from tsllm.schemas.storage import sha256_of

KEYS = "model_type vocab_size hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads"
SHAPES = {
    "tiny": ("llama", 2048, 64, 128, 2, 4, 2),
    "135m": ("llama", 49152, 576, 1536, 30, 9, 3),
    "360m": ("llama", 49152, 960, 2560, 32, 15, 5),
    "7b": ("qwen2", 152064, 3584, 18944, 7, 28, 4),  # 7 of its 28 layers, since one GPU cannot train them all
}
BATCH_TOKENS = {"tiny": 1024, "135m": 32768, "360m": 32768, "7b": 131072}  # `small`, and `paper` on each of 4 GPUs
RUNS = ("tsllm", "shuffled", "sorted", "codec", "loader")
H100_PEAK = 989e12  # dense bf16, SXM
RATE = 1e-5
IGNORED = -100


class Speed(NamedTuple):
    tokens: float  # a second, without padding
    memory: float  # the peak on the GPU, in bytes
    operations: float = 0  # a second: those that the model needs, without any that are recomputed
    note: str = ""


def backbone_settings(shape):
    settings = dict(zip(KEYS.split(), SHAPES[shape], strict=True))
    return settings | {"tie_word_embeddings": shape != "7b", "max_position_embeddings": 8192}


def learn_vocabulary(corpus, size):
    pools = find_pools(corpus.manifest.parts, "train", lambda *_: 1.0)
    examples = Stream(corpus.folder, pools, [0]).examples(5000)
    texts = (part for example in examples for _, parts in example.messages for part in parts if isinstance(part, str))
    return Vocabulary.learn(texts, size)


class Bench:
    """Times training steps of one shape on one corpus. `changes` are to the preset `small`."""

    def __init__(self, corpus, shape, ranks, stage="finetune", batch_tokens=None, steps=8, changes=None):
        self.corpus, self.ranks, self.stage, self.steps = corpus, ranks, stage, steps
        self.on_gpu = ranks.device.type == "cuda"
        self.stock_steps = -(-steps // 4) if self.on_gpu else steps  # on a GPU, each takes many times as long
        self.settings = backbone_settings(shape)
        self.vocabulary = learn_vocabulary(corpus, self.settings["vocab_size"])
        budget = {"batch_tokens": batch_tokens or BATCH_TOKENS[shape], "epochs": None}
        own = {f"stages.{stage}": budget, "stages.codec.epochs": None, "precision": "bf16" if self.on_gpu else "fp32"}
        self.preset = load_preset("small", own | (changes or {}))

    def backbone(self):
        """Frees the last model first, so that each loop has the whole GPU."""
        gc.collect()
        if self.on_gpu:
            torch.cuda.empty_cache()
        torch.manual_seed(0)
        with self.ranks.device:
            return new_backbone(self.settings)

    def model_and_loader(self, stage):
        backbone = self.backbone()
        with self.ranks.device:
            model = TsLLM(self.preset.model, backbone, self.vocabulary, History())
        objective = objective_of(stage, model, self.preset.losses)
        return model, objective, Loader(self.corpus, self.preset, stage, objective, self.ranks)

    def now(self):
        if not self.on_gpu:
            return time.process_time()
        torch.cuda.synchronize()
        return time.perf_counter()

    def timed(self, update, steps):
        """The seconds, peak memory and steps of a loop, after one step that warms it up."""
        update(next(steps))
        if self.on_gpu:
            torch.cuda.reset_peak_memory_stats()
        done, began = [], self.now()
        for step in islice(steps, self.steps):
            update(step)
            done.append(step)
        return self.now() - began, torch.cuda.max_memory_allocated() if self.on_gpu else 0, done

    def train(self, stage):
        model, objective, loader = self.model_and_loader(stage)
        trainer, micro_tokens = set_up(model, objective, self.preset, self.preset.stage(stage), self.ranks)

        def update(step):
            assert trainer.update(step.batches, RATE, 1)

        return model, *self.timed(update, loader.steps(micro_tokens))

    def tsllm(self):
        """Pays for its loader and its series layers, which the stock loop does not."""
        model, seconds, memory, steps = self.train(self.stage)
        batches = [batch.inputs for step in steps for batch in step.batches]
        tokens = sum(len(batch.tokens) for batch in batches)
        width, layers = self.settings["hidden_size"], self.settings["num_hidden_layers"]
        in_layers = tokens * sum(weight.numel() for weight in model.backbone.base_model.layers.parameters())
        in_attention = layers * width * sum(int(batch.offsets.diff().square().sum()) for batch in batches)
        in_logits = width * self.settings["vocab_size"] * sum(len(batch.next_tokens) for batch in batches)
        note = f"{'fast' if model.varlen else 'plain'} kernels, passes of {tokens // len(batches):,} tokens"
        return Speed(tokens / seconds, memory, 6 * (in_layers + in_attention + in_logits) / seconds, note)

    def stock(self, sort):
        """With the largest padded batches that fit. A plain token stands for each patch.

        As in transformers' Trainer, a batch has a fixed number of examples. With `sort`, each step is sorted by length
        and cut into batches of a fixed number of tokens instead, which leaves little padding.
        """
        loader = self.model_and_loader(self.stage)[2]
        steps = list(map(examples_of, islice(loader.prepare_steps(1 << 20), 1, 1 + self.stock_steps)))
        del loader
        longest = max(len(tokens) for step in steps for tokens, _ in step)
        room = max(min(self.preset.stage(self.stage).batch_tokens, 32768) if self.on_gpu else 4096, longest)
        while True:
            cut = [sorted_batches(step, room) if sort else fixed_batches(step, room // longest) for step in steps]
            largest = max((batch for step in cut for batch in step), key=lambda batch: batch["labels"].numel())
            try:
                seconds, memory, _ = self.timed(self.stock_update(), iter([[largest, largest], *cut]))
                break
            except torch.OutOfMemoryError:
                room = room * 3 // 4
                if room < longest:
                    raise
        note = f"batches of {room:,} tokens" if sort else f"batches of {room // longest} examples"
        return Speed(sum(len(tokens) for step in steps for tokens, _ in step) / seconds, memory, note=note)

    def stock_update(self):
        model, device = self.backbone().train(), self.ranks.device
        optimiser = torch.optim.AdamW(model.parameters(), RATE, fused=True)
        for weight in model.parameters():  # allocates the moments, so that a batch that is too large fails at once
            weight.grad = torch.zeros_like(weight)
        optimiser.step()

        def update(batches):
            for batch in batches:
                inputs = {name: tensor.to(device) for name, tensor in batch.items()}
                with torch.autocast(device.type, torch.bfloat16, enabled=self.on_gpu):
                    loss = model(**inputs, use_cache=False).loss
                (loss / len(batches)).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()

        return update

    def codec(self):
        _, seconds, _, steps = self.train("codec")
        return sum(step.tokens for step in steps) / seconds

    def loader(self):
        """Tokens a second of processor time over one epoch, with empty caches: for the whole loader, for reading
        the same shards into Arrow, which is its floor, and for their checksums.
        """
        self.vocabulary = Vocabulary(Tokenizer.from_str(self.vocabulary.tokenizer.to_str()), [], self.vocabulary.end)
        loader = self.model_and_loader(self.stage)[2]
        total = sum(pool.total.total_tokens for pool in loader.pools)
        files = [self.corpus.folder / shard.path for pool in loader.pools for shard in pool.shards]
        wanted = total - 3 * self.preset.stage(self.stage).batch_tokens  # short of the steps that start the next epoch
        gc.freeze()  # as the loader's worker process does
        tokens, began = 0, time.process_time()
        for step in loader.prepare_steps(32768):
            tokens += step.tokens
            if tokens >= wanted:
                break
        rates = [tokens / (time.process_time() - began)]
        gc.unfreeze()
        for work in (lambda file: pq.ParquetFile(file).read(use_threads=False), sha256_of):
            began = time.process_time()
            for file in files:
                work(file)
            rates.append(total / (time.process_time() - began))
        return rates


def examples_of(step):
    """The tokens and labels of each example, in a random order."""
    examples = []
    for batch in (batch.inputs for batch in step.batches):
        labels = torch.full_like(batch.tokens, IGNORED)
        labels[batch.tokens_from + 1] = batch.next_tokens
        lengths = batch.offsets.diff().tolist()
        examples += zip(batch.tokens.split(lengths), labels.split(lengths), strict=True)
    return [examples[number] for number in torch.randperm(len(examples))]


def fixed_batches(examples, size):
    return [padded(examples[first : first + size]) for first in range(0, len(examples), size)]


def sorted_batches(examples, room):
    """Of at most `room` tokens with the padding. No example is padded to more than twice its length."""
    groups = []
    for example in sorted(examples, key=lambda example: -len(example[0])):
        width = len(groups[-1][0][0]) if groups else room
        if groups and (len(groups[-1]) + 1) * width <= room and width <= 2 * len(example[0]):
            groups[-1].append(example)
        else:
            groups.append([example])
    return list(map(padded, groups))


def padded(examples):
    tokens, labels = map(list, zip(*examples, strict=True))
    return {
        "input_ids": pad_sequence(tokens, batch_first=True),
        "attention_mask": pad_sequence(list(map(torch.ones_like, tokens)), batch_first=True),
        "labels": pad_sequence(labels, batch_first=True, padding_value=IGNORED),
    }


def compare(bench, runs, peak):
    """Prints a line for each of `tsllm`, `shuffled` and `sorted` that is in `runs`."""
    ours = None
    for name in (name for name in RUNS[:3] if name in runs):
        speed = bench.tsllm() if name == "tsllm" else bench.stock(sort=name == "sorted")
        figures = [f"{speed.tokens:,.0f} tokens/s"]
        if name == "tsllm":
            ours = speed
            figures += [f"{speed.operations / peak:.1%} of peak"] if bench.on_gpu else []
        elif ours:
            figures.append(f"tsllm is {ours.tokens / speed.tokens:.1f} times as fast")
        figures += [f"{speed.memory / 1e9:.0f} GB"] if bench.on_gpu else []
        print(f"  {name if name == 'tsllm' else 'stock, ' + name}: {', '.join(figures)} ({speed.note})", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus")
    parser.add_argument("--shape", choices=SHAPES, default="135m")
    parser.add_argument("--stage", choices=["align", "pretrain", "finetune"], default="finetune")
    parser.add_argument("--batch-tokens", type=int, help="in a step")
    parser.add_argument("--steps", type=int, default=8)
    parser.add_argument("--peak", type=float, default=H100_PEAK, help="the GPU's FLOP/s")
    parser.add_argument("--only", nargs="+", choices=RUNS, default=RUNS)
    given = parser.parse_args()
    with join_ranks() as ranks:
        bench = Bench(Corpus.open(given.corpus), given.shape, ranks, given.stage, given.batch_tokens, given.steps)
        compare(bench, given.only, given.peak)
        if "codec" in given.only:
            print(f"  codec: {bench.codec():,.0f} patches/s")
        if "loader" in given.only:
            rate, floor, hashing = map(max, zip(*(bench.loader() for _ in range(5)), strict=True))
            print(f"  loader: {rate:,.0f} tokens/s a core, and its floor {floor:,.0f} (the best of five epochs)")
            print(f"  checksums add {rate / hashing:.1%} to the first epoch")


if __name__ == "__main__":
    main()
