"""Token counts, with the recipe's tokenizer."""

from collections.abc import Sequence

from tokenizers import Tokenizer

from tsllm.pipelines.transforms.workspace import Workspace
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import Example, series_tokens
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

    def count(self, examples: Sequence[Example]) -> None:
        """Fill in the examples' three counts."""
        tokens_in = self._texts.count
        for example in examples:
            text = signal = response = 0
            for role, parts in example.messages:
                before = text + signal
                for part in parts:
                    if isinstance(part, str):
                        text += tokens_in(part)
                    else:
                        signal += series_tokens(len(example.series[part].values))
                if role == "assistant":
                    response += text + signal - before
            example.text_tokens, example.series_tokens, example.response_tokens = text, signal, response


_counters: dict[str, TokenCounter] = {}  # loading a tokenizer takes longer than a small unit


def counter_for(workspace: Workspace, key: str) -> TokenCounter:
    """Returns the counter for a tokenizer in the workspace, which a process loads only once."""
    if (counter := _counters.get(key)) is None:
        _counters.clear()
        counter = _counters[key] = TokenCounter(workspace.get(key))
    return counter
