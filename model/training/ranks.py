"""One process or several, as torchrun or `accelerate launch` started them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor
from torch.nn.parallel import DistributedDataParallel

from tsllm.model.backbone import decoder_layers
from tsllm.model.network import Network

T = TypeVar("T")
# The others wait while the first rank downloads a backbone or writes a checkpoint.
_TIMEOUT = timedelta(hours=2)


@dataclass(frozen=True)
class Ranks:
    """This process's place among those that train together, and the collective operations between them."""

    rank: int
    count: int
    device: torch.device

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def barrier(self) -> None:
        if self.count > 1:
            dist.barrier()

    def sum(self, tensor: Tensor) -> Tensor:
        if self.count > 1:
            dist.all_reduce(tensor)
        return tensor

    def all_gather(self, item: T) -> list[T]:
        """Every rank's item, on every rank."""
        items = [item] * self.count
        if self.count > 1:
            dist.all_gather_object(items, item)
        return items

    def parallelize(self, module: nn.Module, shard: bool) -> nn.Module:
        """Moves `module` to the device, and returns what to call in its place. The codec is too small to shard."""
        if not dist.is_initialized():
            return module.to(self.device)
        if not (shard and isinstance(module, Network)):
            return DistributedDataParallel(module.to(self.device), gradient_as_bucket_view=True)
        mesh = init_device_mesh(self.device.type, (self.count,))
        # The decoder layers travel in bfloat16. The rest stays in float32, which the series layers need.
        policy = MixedPrecisionPolicy(torch.bfloat16 if module.bf16 else None, reduce_dtype=torch.float32)
        for layer in decoder_layers(module.backbone):  # each moves to the device as it is sharded
            fully_shard(layer, mesh=mesh, mp_policy=policy)
        fully_shard(module, mesh=mesh, reshard_after_forward=True)
        return module

    def gather(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Whole tensors in the main rank's host memory. Every rank has to call this."""
        wholes = ((name, unsharded(tensor.detach())) for name, tensor in tensors.items())
        return {name: tensor.cpu() for name, tensor in wholes if self.is_main}


def unsharded(tensor: Tensor) -> Tensor:
    """Gathers a tensor that FSDP has sharded. Every rank has to call this."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def seed_generators(seed: int) -> None:
    """Seeds the generators that `join_ranks` restores. `torch.manual_seed` would also seed every other device's."""
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_available():
        torch.cuda.manual_seed(seed)


@contextmanager
def _training_settings(device: torch.device) -> Iterator[None]:
    """Selects the device and the attention kernels, and on leaving restores them and the random generators."""
    gpus = [device.index] if device.type == "cuda" else []
    had_cudnn_attention = torch.backends.cuda.cudnn_sdp_enabled()  # type: ignore[no-untyped-call]
    with torch.cuda.device(device) if gpus else nullcontext(), torch.random.fork_rng(devices=gpus):
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and ours all differ
        try:
            yield
        finally:
            torch.backends.cuda.enable_cudnn_sdp(had_cudnn_attention)


@contextmanager
def join_ranks() -> Iterator[Ranks]:
    """Joins the other training processes, if there are any. PyTorch's global settings are restored on leaving."""
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
    owns_group = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized()
    with _training_settings(device):
        if owns_group:
            backend, device_id = ("nccl", device) if device.type == "cuda" else ("gloo", None)
            dist.init_process_group(backend, timeout=_TIMEOUT, device_id=device_id)
        yield Ranks(dist.get_rank(), dist.get_world_size(), device) if dist.is_initialized() else Ranks(0, 1, device)
        # Not after an error: NCCL's shutdown can wait for the other ranks, which are waiting for this one.
        if owns_group:
            dist.destroy_process_group()
