"""An optimiser's state on disk. Every rank writes and reads only its own shards, as safetensors."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch.distributed.checkpoint as dcp
from torch import Tensor
from torch.distributed.checkpoint.api import CheckpointException

from tsllm.model.training.ranks import Ranks
from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate, sha256_of

_FOLDER_NAME = "optimiser"
_VALUES_IN_A_FILE = 1 << 30  # over all ranks; a file is put together in host memory


def save_optimiser(checkpoint: Path, state: Mapping[str, Tensor], ranks: Ranks) -> dict[str, str]:
    """Returns the SHA-256 of each file, by its path in the checkpoint. Every rank calls this."""
    file_of, values = {}, 0
    for name, tensor in state.items():
        file_of[name] = 1 + values // _VALUES_IN_A_FILE
        values += tensor.numel()
    folder = checkpoint / _FOLDER_NAME
    with _user_errors(f"write to {folder}"):
        writer = dcp.HuggingFaceStorageWriter(str(folder), file_of, save_distributed=True)  # type: ignore[attr-defined]
        dcp.save(dict(state), storage_writer=writer)  # type: ignore[attr-defined]
    own_share = sorted(folder.glob("*.safetensors"))[ranks.rank :: ranks.count]
    checksums = {f"{_FOLDER_NAME}/{file.name}": sha256_of(locate(file)) for file in own_share}
    return {name: checksum for share in ranks.all_gather(checksums) for name, checksum in share.items()}


def load_optimiser(checkpoint: Path, state: Mapping[str, Tensor]) -> None:
    """Fills the tensors of `state`, however many ranks wrote the checkpoint. Every rank calls this."""
    folder = checkpoint / _FOLDER_NAME
    if not folder.is_dir():  # the first release wrote one file of whole tensors, beside the weights
        folder = checkpoint
    with _user_errors(f"read the optimiser's state in {folder}"):
        dcp.load(dict(state), storage_reader=dcp.HuggingFaceStorageReader(str(folder)))  # type: ignore[attr-defined]


@contextmanager
def _user_errors(action: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "torch.distributed is disabled")  # as it is with one process
            yield
    except CheckpointException as error:
        cause, _ = next(iter(error.failures.values()))
        if not isinstance(cause, Exception):  # such as Ctrl-C
            raise cause from None
        raise UserError(f"Cannot {action}: {cause!s:.200}") from error
