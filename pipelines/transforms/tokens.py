"""Token counts, with the recipe's tokenizer."""

import numpy as np
import pyarrow as pa
from tokenizers import Tokenizer

from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import series_tokens
from tsllm.schemas.shards import SCHEMA
from tsllm.schemas.storage import locate
from tsllm.schemas.tokenising import TextTokens

_FILE = "tokenizer.json"


def fetch_tokenizer(name: str) -> bytes:
    """The `tokenizer.json` of a file, a folder or a model on the Hub."""
    path = locate(name)
    if not path.exists():
        path = locate(_download(name))
    with file_errors(f"read the tokenizer {name}"):
        data = (path / _FILE if path.is_dir() else path).read_bytes()
    try:
        Tokenizer.from_buffer(data)
    except Exception as error:  # the library raises nothing narrower
        raise UserError(f"tokenizer: {name} is not a {_FILE} ({error}).") from error
    return data


def _download(name: str) -> str:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        # A cached copy comes first, so that a build works offline and a change on the Hub moves no count.
        cached = try_to_load_from_cache(name, _FILE)
        return cached if isinstance(cached, str) else hf_hub_download(name, _FILE)
    except Exception as error:
        raise UserError(
            f"tokenizer: {name} is not a file, and fetching it from the Hub failed ({type(error).__name__}). "
            f"Check the name and the connection, or give the path of a {_FILE}."
        ) from error


class TokenCounter:
    """Counts the tokens of examples. Each text part is tokenised on its own."""

    def __init__(self, tokenizer: bytes) -> None:
        self._texts = TextTokens(Tokenizer.from_buffer(tokenizer))

    def counted(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        """Returns a batch of a shard's rows with its three columns of counts filled in."""
        conversations, series = batch["messages"], batch["series"]
        messages = conversations.flatten()
        parts = messages.field("content").flatten()
        message_of = messages.field("content").value_parent_indices().to_numpy()
        row_of = conversations.value_parent_indices().to_numpy()[message_of]
        is_response = (messages.field("role").to_numpy(zero_copy_only=False) == "assistant")[message_of]
        is_series = parts.field("text").is_null().to_numpy(zero_copy_only=False)

        tokens = np.empty(len(parts), np.int64)
        tokens[~is_series] = self._texts.counts(parts.field("text").drop_null())
        widths = series.value_lengths().to_numpy()
        owners, indexes = row_of[is_series], parts.field("series").drop_null().to_numpy()
        if (is_absent := (indexes < 0) | (indexes >= widths[owners])).any():
            example, index = batch["id"][owners[is_absent][0]].as_py(), indexes[is_absent][0]
            raise UserError(f"example {example!r} has no series {index}.")
        shown = (np.cumsum(widths) - widths)[owners] + indexes
        tokens[is_series] = series_tokens(series.flatten().field("values").value_lengths().to_numpy()[shown])

        kinds = {"text_tokens": ~is_series, "series_tokens": is_series, "response_tokens": is_response}
        for name, is_counted in kinds.items():
            totals = np.bincount(row_of, tokens * is_counted, len(batch)).astype(np.int32)
            batch = batch.set_column(SCHEMA.get_field_index(name), name, pa.array(totals))
        return batch


_counters: dict[str, TokenCounter] = {}  # loading a tokenizer takes longer than a small unit


def counter_for(workspace: Workspace, key: str) -> TokenCounter:
    """Returns the counter for a tokenizer in the workspace, which a process loads only once."""
    if (counter := _counters.get(key)) is None:
        _counters.clear()
        counter = _counters[key] = TokenCounter(workspace.get(key))
    return counter
