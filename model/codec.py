"""The patch codec: a β-VAE, a plain autoencoder or a VQ-VAE over z-scored patches."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from tsllm.model.config import CodecConfig

# The codec's range, in standard deviations: a lone spike among 1,024 points just fits.
_LIMIT = 32.0
_SQUARED_UP_TO = 4.0
_COMMITMENT = 0.25


def squared_error(predicted: Tensor, patches: Tensor) -> Tensor:
    """Returns each point's error (n, patch size) for two tensors of that shape, and 0 where a point is missing.

    Large errors count linearly, so that no outlier decides a step.
    """
    target = patches.nan_to_num().clamp(-_LIMIT, _LIMIT)
    return 2 * functional.huber_loss(predicted, target, reduction="none", delta=_SQUARED_UP_TO) * ~patches.isnan()


def beta_at(progress: float, peak: float) -> float:
    """Returns the weight of the KL term: a sigmoid from near 0, which passes half of `peak` at 30% of the run."""
    return peak / (1 + math.exp(-20 * (progress - 0.3)))


class _Block(nn.Module):
    def __init__(self, width: int, depth: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.gate_and_value = nn.Linear(width, 2 * width)
        self.gain = depth**-0.5

    def forward(self, x: Tensor) -> Tensor:
        """The input and the output are (n, width)."""
        gate, value = self.gate_and_value(self.norm(x)).chunk(2, dim=-1)
        return torch.addcmul(x, functional.silu(gate), value, value=self.gain)


def _network(inputs: int, outputs: int, config: CodecConfig) -> nn.Sequential:
    blocks = (_Block(config.width, config.depth) for _ in range(config.depth))
    return nn.Sequential(nn.Linear(inputs, config.width), *blocks, nn.Linear(config.width, outputs))


class Codec(nn.Module):
    """Encodes patches as latents and decodes them. Patches are z-scores with NaN for gaps and padding."""

    def __init__(self, config: CodecConfig) -> None:
        super().__init__()
        self.config = config
        self.encoder = _network(2 * config.patch, config.latent * (2 if config.objective == "vae" else 1), config)
        self.decoder = _network(config.latent, config.patch, config)
        if config.objective == "vq":
            self.codebook = nn.Parameter(torch.randn(config.codes, config.latent))

    def encode(self, patches: Tensor) -> Tensor:
        """Maps patches (n, patch size) to latents (n, latent): the posterior mean, or the nearest code."""
        latent = self._encoded(patches)[:, : self.config.latent]
        return self._quantise(latent)[0] if self.config.objective == "vq" else latent

    def decode(self, latent: Tensor) -> Tensor:
        """Maps latents (n, latent) to patches (n, patch size)."""
        patches: Tensor = self.decoder(latent)
        return patches

    def posterior(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Maps patches (n, patch size) to a VAE's mean and log variance, each (n, latent)."""
        mean, log_variance = self._encoded(patches).chunk(2, dim=-1)
        return mean, log_variance.clamp(-20, 10)

    def forward(self, patches: Tensor) -> dict[str, Tensor]:
        """Returns each loss as a scalar, summed over the patches (n, patch size) and within each.

        Averaging within a patch would collapse the latent.
        """
        if self.config.objective == "vae":
            mean, log_variance = self.posterior(patches)
            latent = mean + torch.randn_like(mean) * (0.5 * log_variance).exp() if self.training else mean
            losses = {"kl": divergence(mean, log_variance).sum()}
        elif self.config.objective == "vq":
            latent, distance = self._quantise(self._encoded(patches))
            losses = {"codes": distance}
        else:
            latent, losses = self._encoded(patches), {}
        return {"reconstruction": squared_error(self.decode(latent), patches).sum(), **losses}

    def _encoded(self, patches: Tensor) -> Tensor:
        """Maps patches (n, patch size) to (n, latent), or to (n, 2 x latent) for a VAE."""
        encoded: Tensor = self.encoder(torch.cat([patches.nan_to_num().clamp(-_LIMIT, _LIMIT), patches.isnan()], -1))
        return encoded

    def _quantise(self, latent: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the nearest codes (n, latent) of latents (n, latent), and their summed loss.

        Latents and codes lie on one sphere, which keeps most codes in use.
        """
        latent, codes = (functional.normalize(x) * self.config.latent**0.5 for x in (latent, self.codebook))
        nearest = codes[(latent @ codes.T).argmax(dim=1)]
        distance = (nearest - latent.detach()).square() + _COMMITMENT * (latent - nearest.detach()).square()
        return latent + (nearest - latent).detach(), distance.sum()


def divergence(mean: Tensor, log_variance: Tensor) -> Tensor:
    """Returns the KL divergence from the unit Gaussian, in nats. The inputs and the result are (n, latent)."""
    return 0.5 * (mean.square() + log_variance.exp() - 1 - log_variance)
