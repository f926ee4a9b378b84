"""One process or several, as torchrun or `accelerate launch` started them."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor import DTensor, distribute_tensor
from torch.nn.parallel import DistributedDataParallel

from tsllm.model.backbone import decoder_layers
from tsllm.model.network import Network

# The others wait while the first rank downloads a backbone or writes a checkpoint.
_PATIENCE = timedelta(hours=2)


@dataclass(frozen=True)
class Ranks:
    rank: int
    count: int
    device: torch.device

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def wait(self) -> None:
        if self.count > 1:
            dist.barrier()

    def sum(self, tensor: Tensor) -> Tensor:
        if self.count > 1:
            dist.all_reduce(tensor)
        return tensor

    def spread(self, module: nn.Module, shard: bool) -> nn.Module:
        """What to call in place of `module`. The codec is too small to shard."""
        if self.count == 1:
            return module.to(self.device)
        if not (shard and isinstance(module, Network)):
            return DistributedDataParallel(module.to(self.device), gradient_as_bucket_view=True)
        mesh = init_device_mesh(self.device.type, (self.count,))
        for layer in decoder_layers(module.backbone):  # each moves to the device as it is sharded
            fully_shard(layer, mesh=mesh)
        fully_shard(module, mesh=mesh, reshard_after_forward=True)
        return module

    def gather(self, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """Whole tensors in the first rank's main memory. Every rank has to call this."""
        wholes = ((name, whole(tensor.detach())) for name, tensor in tensors.items())
        return {name: tensor.cpu() for name, tensor in wholes if self.leads}


def whole(tensor: Tensor) -> Tensor:
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def placed_like(weight: Tensor, tensor: Tensor) -> Tensor:
    """A copy on the weight's device, and sharded as it is."""
    if isinstance(weight, DTensor) and tensor.ndim:
        return distribute_tensor(tensor, weight.device_mesh, weight.placements, src_data_rank=None).clone()
    return tensor.to(weight.device, copy=True)


@contextmanager
def join_ranks() -> Iterator[Ranks]:
    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
        torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for every shape, and ours all differ
    ours = int(os.environ.get("WORLD_SIZE", 1)) > 1 and not dist.is_initialized()
    if ours:
        on_gpu = device.type == "cuda"
        dist.init_process_group("nccl" if on_gpu else "gloo", timeout=_PATIENCE, device_id=device if on_gpu else None)
    yield Ranks(dist.get_rank(), dist.get_world_size(), device) if dist.is_initialized() else Ranks(0, 1, device)
    # Not after an error: NCCL's shutdown can wait for the other ranks, which are waiting for this one.
    if ours:
        dist.destroy_process_group()
