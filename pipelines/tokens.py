"""Token counts, with the recipe's tokenizer."""

import json
import re
from collections.abc import Callable, Sequence

from tokenizers import Tokenizer

from tsllm.pipelines.workspace import Workspace
from tsllm.schemas.errors import UserError, file_errors
from tsllm.schemas.example import Example, series_tokens
from tsllm.schemas.storage import locate

_FILE = "tokenizer.json"
_REMEMBERED = 50_000
_LONGEST_REMEMBERED = 256
_SPACE_AFTER_BLANK = re.compile(r"\s ")  # a run of blanks can be one token
_ZEROS = str.maketrans("123456789", "000000000")  # where every digit is a token, all are alike
_QWEN_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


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


class _Lengths(dict[str, int]):
    """Remembers what `measure` gave."""

    def __init__(self, measure: Callable[[str], int]) -> None:
        self._measure = measure

    def __missing__(self, text: str) -> int:
        if len(self) > _REMEMBERED:
            self.clear()
        length = self._measure(text)
        if len(text) <= _LONGEST_REMEMBERED:
            self[text] = length
        return length


class TokenCounter:
    """Each text part is tokenised on its own, and a special token's spelling in it stays text."""

    def __init__(self, tokenizer: bytes) -> None:
        self._tokenizer = Tokenizer.from_buffer(tokenizer)
        self._tokenizer.encode_special_tokens = True
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._first_words = _Lengths(self._encode)
        self._later_words = _Lengths(lambda word: self._encode(f" {word}"))
        by_words = _keeps_words_apart(self._tokenizer)
        self._texts = _Lengths(self._by_words if by_words else self._encode)
        self._alike = _ZEROS if by_words and _keeps_digits_apart(self._tokenizer) else {}

    def _encode(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def _by_words(self, text: str) -> int:
        """Prompts differ, but their words repeat."""
        if _SPACE_AFTER_BLANK.search(text):
            return self._encode(text)
        first, *later = text.translate(self._alike).split(" ")
        return self._first_words[first] + sum(map(self._later_words.__getitem__, later))

    def count(self, examples: Sequence[Example]) -> None:
        """Fill in the examples' three counts."""
        counts = self._texts
        for example in examples:
            text = signal = response = 0
            for role, parts in example.messages:
                before = text + signal
                for part in parts:
                    if isinstance(part, str):
                        text += counts[part]
                    else:
                        signal += series_tokens(len(example.series[part].values))
                if role == "assistant":
                    response += text + signal - before
            example.text_tokens, example.series_tokens, example.response_tokens = text, signal, response


_counters: dict[str, TokenCounter] = {}  # loading a tokenizer takes longer than a small unit


def counter_for(workspace: Workspace, key: str) -> TokenCounter:
    if (counter := _counters.get(key)) is None:
        _counters.clear()
        counter = _counters[key] = TokenCounter((workspace.shelf("tokenizers") / key).read_bytes())
    return counter


def _keeps_digits_apart(tokenizer: Tokenizer) -> bool:
    digits = [piece for piece, _ in tokenizer.pre_tokenizer.pre_tokenize_str("0123456789")]
    added = [token.content for token in tokenizer.get_added_tokens_decoder().values() if not token.special]
    known = all(tokenizer.token_to_id(digit) is not None for digit in digits)
    return digits == list("0123456789") and known and not re.search(r"\d", "".join(added))


def _keeps_words_apart(tokenizer: Tokenizer) -> bool:
    """Whether no token reaches from a word over the space after it, as in the GPT-2, SmolLM and Qwen families."""
    normalizer, splitter = (
        step and json.loads(step.__getstate__()) for step in (tokenizer.normalizer, tokenizer.pre_tokenizer)
    )
    steps = splitter.get("pretokenizers", [splitter]) if splitter else []
    patterns = [step["pattern"].get("Regex") for step in steps if step["type"] == "Split"]
    added = [token for token in tokenizer.get_added_tokens_decoder().values() if not token.special]
    return (
        normalizer in (None, {"type": "NFC"})
        and all(
            step["type"] in ("Digits", "ByteLevel", "Split") and not step.get("add_prefix_space") for step in steps
        )
        and (patterns == [_QWEN_WORDS] if patterns else any(step.get("use_regex") for step in steps))
        and not any(" " in token.content or token.lstrip or token.rstrip for token in added)
    )
