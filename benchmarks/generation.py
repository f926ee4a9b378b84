"""New tokens a second in greedy generation, beside the floor: transformers' own `generate` on the same backbone.

The floor sees a plain token for each patch, and has no series layers to run.

    python benchmarks/generation.py MODEL CORPUS
"""

import argparse
import time
from itertools import islice

import torch
from torch.nn.utils.rnn import pad_sequence

from tsllm.model import TsLLM
from tsllm.model.layout import lay_out
from tsllm.model.training.stream import Stream, decode_lazily, find_pools
from tsllm.schemas.example import Example
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.storage import locate

LONGEST_PROMPT = 128


def prompts_of(corpus, count):
    pools = find_pools(Manifest.read(corpus).parts, "train", lambda part, task, counts: float(task == "grounded_qa"))
    short = (
        one
        for one in decode_lazily(Stream(corpus, pools, [0]))
        if one.text_tokens + one.series_tokens <= LONGEST_PROMPT
    )
    return [Example(one.messages[:1], one.series) for one in islice(short, count)]


def floor(model, prompts, tokens):
    rows = [torch.from_numpy(lay_out([one], model.vocabulary, 32, "prompt").tokens).clamp(min=0) for one in prompts]
    ids, mask = (
        pad_sequence(x, True, padding_side="left").to(model.device) for x in (rows, [r * 0 + 1 for r in rows])
    )
    model.backbone.generate(ids, attention_mask=mask, min_new_tokens=tokens, max_new_tokens=tokens, pad_token_id=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("corpus", help="one with grounded questions")
    parser.add_argument("--tokens", type=int, default=48)
    parser.add_argument("--batches", type=int, nargs="+", default=[1, 16, 64])
    given = parser.parse_args()
    model = TsLLM.from_pretrained(given.model)
    model.vocabulary.end, end = -2, model.vocabulary.end  # so that no reply ends early
    model.vocabulary.frame = lambda role, own=model.vocabulary.frame: (own(role)[0], [end])
    runs = {
        "tsllm": lambda prompts, tokens: model.generate(prompts, max_tokens=tokens, batch_size=len(prompts)),
        "floor": lambda prompts, tokens: floor(model, prompts, tokens),
    }
    for batch in given.batches:
        prompts, rates = prompts_of(locate(given.corpus), batch), {}
        for name, run in runs.items():
            run(prompts[:1], 2)
            began = time.perf_counter()
            run(prompts, given.tokens)
            rates[name] = batch * given.tokens / (time.perf_counter() - began)
        print(f"batches of {batch}: " + ", ".join(f"{name} {rate:,.0f}" for name, rate in rates.items()), flush=True)


if __name__ == "__main__":
    main()
