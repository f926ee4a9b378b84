"""What shards and manifests agree on. It imports no library, so that a manifest is read without NumPy or Arrow."""

from typing import Literal

from tsllm.schemas.errors import UserError

FORMAT_VERSION = 1

Split = Literal["train", "validation", "test"]
SPLITS: tuple[Split, ...] = ("train", "validation", "test")


def require_known_version(version: int, where: object) -> None:
    """Refuses a file that a newer release wrote in a format that this one cannot read."""
    if version > FORMAT_VERSION:
        raise UserError(f"{where} has format version {version}, which is newer than this tsllm. Upgrade tsllm.")
