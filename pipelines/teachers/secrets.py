"""Keys that a worker fetches for itself, so that none is in a recipe, a job's graph or its options."""

import re
from functools import lru_cache
from importlib import import_module

from tsllm.schemas.errors import UserError
from tsllm.schemas.storage import locate, read_text

_MANAGED = re.compile(r"projects/[^/]+/secrets/[^/]+(/versions/[^/]+)?")


@lru_cache
def read_secret(reference: str) -> str:
    """Reads a key from a file, a URL, or `projects/P/secrets/S[/versions/V]` in Google's Secret Manager."""
    if managed := _MANAGED.fullmatch(reference):
        secret = _from_secret_manager(reference if managed[1] else f"{reference}/versions/latest")
    elif "/" in reference or "\\" in reference:
        secret = read_text(locate(reference))
    else:  # it may be the key itself, so it is not repeated
        raise UserError("api_key_secret says where a key is kept: projects/P/secrets/S, or the path of a file.")
    if not secret.strip():
        raise UserError(f"The secret {reference} is empty.")
    return secret.strip()


def _from_secret_manager(name: str) -> str:
    try:
        manager = import_module("google.cloud.secretmanager")
    except ImportError as error:
        raise UserError(f'Reading the secret {name} needs the gcp extra: pip install "tsllm[gcp]".') from error
    try:
        return str(manager.SecretManagerServiceClient().access_secret_version(name=name).payload.data.decode())
    except Exception as error:  # the client and its sign-in share no narrower base
        raise UserError(
            f"Cannot read the secret {name}: {error!s:.200}. "
            "The workers' account needs the role roles/secretmanager.secretAccessor."
        ) from error
