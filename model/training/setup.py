"""Readies a model for a stage on this machine: its precision, its kernels and the size of a pass."""

import gc
import logging
import sys
from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch.nn.parallel import DistributedDataParallel

from tsllm.model.map4ts.network import Map4tsNetwork
from tsllm.model.network import Network
from tsllm.model.pretrained import has_bf16
from tsllm.model.training.kernels import enable_fast_kernels, fast_kernels_problem, random_batch
from tsllm.model.training.objectives import Objective
from tsllm.model.training.preset import Preset, Stage
from tsllm.model.training.ranks import Ranks
from tsllm.model.training.trainer import Trainer

log = logging.getLogger(__name__)
_UNMEASURED_PASS = 4096  # tokens
_SMALLEST_PASS = 2048  # a smaller one costs more than recomputing activations does
_TRIAL_TOKENS = 512
_USABLE_MEMORY = 0.85  # the rest is lost to fragmentation, since no two passes have the same length
_FRAMING = 1.2  # a corpus's token counts leave out the tokens that frame each turn


class Setup(NamedTuple):
    """A stage's trainer, with the number of tokens in a forward pass that suits this machine."""

    trainer: Trainer
    micro_tokens: int


def set_up(model: Network | Map4tsNetwork, objective: Objective, preset: Preset, stage: Stage, ranks: Ranks) -> Setup:
    """Moves the objective's module to the device. Every rank calls this, and all come to the same choices."""
    model.bf16 = preset.precision == "bf16" or (preset.precision == "auto" and has_bf16(ranks.device))
    module = objective.module
    network = module if isinstance(module, Network) and ranks.device.type == "cuda" else None
    if network is not None and network.bf16 and preset.fast_kernels:
        choose_kernels(network, ranks)
    if preset.activation_checkpointing is True:
        if isinstance(model, Network):
            model.recompute_activations(above=0)
        else:
            model.backbone.activation_checkpointing_enable()
    trainer = Trainer(objective, ranks, stage.weight_decay, stage.optimiser, shard=preset.parallel == "fsdp")

    micro_tokens = _UNMEASURED_PASS
    if network is not None and preset.activation_checkpointing is not True:
        may_recompute = preset.activation_checkpointing == "auto" and network.backbone.supports_gradient_checkpointing
        if may_recompute:  # before the layers are compiled, since this changes them
            network.recompute_activations(above=sys.maxsize)
        capacity = min(ranks.all_gather(measure_capacity(network, trainer)))
        micro_tokens = pass_size(capacity)
        if may_recompute:
            network.recompute_activations(above=capacity)
        if ranks.is_main:
            log.info(f"The GPU has room for the activations of {max(capacity, 0):,} tokens.")
    return Setup(trainer, preset.micro_tokens if isinstance(preset.micro_tokens, int) else micro_tokens)


def choose_kernels(network: Network, ranks: Ranks) -> None:
    """Turns the fast kernels on if they pass the probe on every rank."""
    if ranks.is_main:
        log.info("Compiling the GPU kernels, and checking them against the plain ones.")
    problems = [problem for problem in ranks.all_gather(fast_kernels_problem(network, ranks.device)) if problem]
    gc.collect()  # compiled layers refer to themselves, and the probe's hold GPU memory
    if not problems:
        enable_fast_kernels(network)
    elif ranks.is_main:
        log.warning(f"Training without the fast kernels, which is slower ({problems[0]}).")


def pass_size(capacity: int) -> int:
    """The `micro_tokens` for a GPU with room for the activations of `capacity` tokens.

    It is rounded down, so that small changes in free memory leave the passes of a resumed run as they were.
    """
    return max(int(capacity / _FRAMING) // 1024 * 1024, _SMALLEST_PASS)


def measure_capacity(network: Network, trainer: Trainer) -> int:
    """How many tokens' activations fit beside the weights, their gradients and the optimiser's state."""
    device, module = network.device, trainer.module

    def trial(tokens: int) -> tuple[int, int]:
        """The tokens of a pass, and the bytes in use between its forward and backward halves."""
        batch = random_batch(network, tokens).to(device)
        with module.no_sync() if isinstance(module, DistributedDataParallel) else nullcontext():
            loss = torch.stack(list(trainer.forward(batch).values())).sum()
            held = torch.cuda.memory_stats(device)["requested_bytes.all.current"]
            torch.autograd.backward(loss)
        return len(batch.tokens), held

    trial(_TRIAL_TOKENS)  # compiles, and allocates the gradients
    torch.cuda.reset_peak_memory_stats(device)
    few, held_by_few = trial(_TRIAL_TOKENS)
    peak = torch.cuda.max_memory_allocated(device)
    many, held_by_many = trial(2 * _TRIAL_TOKENS)
    trainer.optimiser.zero_grad()

    logit_gradients = 2 * network.backbone.get_output_embeddings().out_features  # made in the backward half
    bytes_per_token = (held_by_many - held_by_few) / (many - few) + logit_gradients
    free = torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - peak
    return few + int(_USABLE_MEMORY * free / bytes_per_token)
