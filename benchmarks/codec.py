"""The codec's error on z-scored M4 hourly and ETTh1, beside a cosine transform with as many terms as it has latents.

python benchmarks/codec.py CORPUS m4_hourly_dataset.tsf ETTh1.csv
"""

import argparse
import tempfile

import numpy as np
import torch
from scipy.fft import dct, idct

from tsllm import sources
from tsllm.model import TsLLM, train
from tsllm.model.codec import divergence

# Burda et al. (2016) call a latent dimension active when its posterior mean varies by more than this.
ACTIVE = 0.01


def patches_of(records, size=32):
    series = [(c.values - c.values.mean()) / c.values.std() for record in records for c in record.channels]
    return np.concatenate([one[: len(one) // size * size].reshape(-1, size) for one in series]).astype(np.float32)


def trained_codec(corpus, objective, patches, unseen):
    preset = {
        "base": "tiny",
        "model": {"codec": {"depth": 16, "objective": objective}},
        "stages": {"codec": {"tokens": patches}},
    }
    with tempfile.TemporaryDirectory() as run:
        history = train(preset, corpus, run, stages=["codec"], progress=False)
        if seen := unseen & set(history.stages[0].corpus.datasets):
            raise SystemExit(f"{corpus} holds {', '.join(seen)}, which the codec is scored on.")
        return TsLLM.from_pretrained(run, device="cpu").codec


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("corpus", "m4_hourly", "etth1"):
        parser.add_argument(name)
    parser.add_argument("--patches", default="1M")
    parser.add_argument("--objectives", nargs="+", default=["vae", "autoencoder"])
    given = parser.parse_args()
    held_out = {
        "m4_hourly": patches_of(sources.read("monash", given.m4_hourly)),
        "ETTh1": patches_of(sources.read("table", given.etth1)),
    }
    for name, patches in held_out.items():
        restored = idct(dct(patches, norm="ortho")[:, :12], n=32, norm="ortho")
        print(f"12 cosines, {name}: MSE {np.square(restored - patches).mean():.4f}", flush=True)
    for objective in given.objectives:
        codec = trained_codec(given.corpus, objective, given.patches, set(held_out)).requires_grad_(False)
        for name, array in held_out.items():
            latent = codec.encode(patches := torch.from_numpy(array))
            line = f"{objective}, {name}: MSE {(codec.decode(latent) - patches).square().mean():.4f}"
            line += f", {(latent.var(dim=0) > ACTIVE).sum()} of {latent.shape[1]} dimensions active"
            line += f" (least variance {latent.var(dim=0).min():.3f})"
            if objective == "vae":
                line += f", least KL {divergence(*codec.posterior(patches)).mean(dim=0).min():.3f} nats"
            print(line, flush=True)


if __name__ == "__main__":
    main()
