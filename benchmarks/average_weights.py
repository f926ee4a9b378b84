"""Mixes a fine-tuned model with the model that it started from, which restores much of what fine-tuning forgot.

python benchmarks/average_weights.py START TUNED SHARE OUT

SHARE is that of TUNED, from 0 to 1. OUT gets TUNED's training history, and weights in float16.
"""

import sys

import torch

from tsllm.model import TsLLM


def average(start: str, tuned: str, share: float, out: str) -> None:
    before, after = (TsLLM.from_pretrained(name, device="cpu") for name in (start, tuned))
    with torch.no_grad():
        for weight, earlier in zip(after.parameters(), before.parameters(), strict=True):
            weight.lerp_(earlier, 1 - share)
    after.half().save_pretrained(out)


if __name__ == "__main__":
    start, tuned, share, out = sys.argv[1:]
    average(start, tuned, float(share), out)
