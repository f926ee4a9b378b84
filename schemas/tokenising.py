"""A tokenizer's own tokens, found faster: prompts differ, but their words repeat."""

import json
import re
from array import array
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from tokenizers import Tokenizer

Tokens: TypeAlias = "array[int]"

_REMEMBERED = 50_000
_LONGEST_REMEMBERED = 256
_TOKEN_BYTES = array("i").itemsize
_SPACE_AFTER_BLANK = re.compile(r" (?<=\s )")  # a run of blanks can be one token
_DIGITS = "0123456789"
_ZEROS = bytes.maketrans(_DIGITS.encode(), b"0" * 10)
_QWEN_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def tokens_of(*ids: int) -> Tokens:
    """Packs token ids into an array."""
    return array("i", ids)


class _Remembered(dict[bytes, bytes]):
    """From a text to its packed tokens."""

    def __init__(self, work_out: Callable[[bytes], bytes]) -> None:
        self._work_out = work_out

    def __missing__(self, text: bytes) -> bytes:
        if len(self) > _REMEMBERED:
            self.clear()
        result = self._work_out(text)
        if len(text) <= _LONGEST_REMEMBERED:
            self[text] = result
        return result


class TextTokens:
    """Tokenises texts exactly as the tokenizer does, but faster.

    In the GPT-2, SmolLM and Qwen families no token crosses the space before a word, so the tokens of each word are
    cached. Where each digit is a token, texts and words are cached with zeros for their digits, because numbers seldom
    repeat. Other tokenizers see every text whole. The spelling of a special token counts as ordinary text.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        tokenizer.encode_special_tokens = True
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._by_words = _keeps_words_apart(tokenizer)
        self._digits = _digit_tokens(tokenizer) if self._by_words else []
        self._zeros = _ZEROS if self._digits else None
        self._texts = _Remembered(self._word_by_word if self._by_words else self._encode)
        self._first_words = _Remembered(self._encode)
        self._later_words = _Remembered(lambda word: self._encode(b" " + word))

    def counts(self, texts: pa.StringArray) -> NDArray[np.int64]:
        """Counts the tokens of each text of an Arrow array without nulls."""
        _, offsets, data = texts.buffers()
        spelt = [None, offsets, pa.py_buffer(bytes(data).translate(self._zeros))]
        distinct = pa.Array.from_buffers(pa.binary(), len(texts), spelt, offset=texts.offset).dictionary_encode()
        sizes = [len(self._texts[text]) // _TOKEN_BYTES for text in distinct.dictionary.to_pylist()]
        return np.asarray(np.array(sizes, np.int64)[distinct.indices.to_numpy()])

    def ids(self, texts: Sequence[str]) -> list[Tokens]:
        if not self._by_words:
            found = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
            return [array("i", one.ids) for one in found]
        spelt = list(map(str.encode, texts))
        packed = [self._texts[text.translate(self._zeros)] for text in spelt]
        tokens = array("i", b"".join(packed))
        if self._digits:
            digits = np.frombuffer(b"".join(spelt), np.uint8) - ord("0")  # smaller bytes wrap around
            row = np.frombuffer(tokens, np.intc)
            row[row == self._digits[0]] = np.take(self._digits, digits[digits < 10])
        edges = accumulate((len(one) // _TOKEN_BYTES for one in packed), initial=0)
        return [tokens[start:stop] for start, stop in pairwise(edges)]

    def _word_by_word(self, text: bytes) -> bytes:
        if _SPACE_AFTER_BLANK.search(text.decode()):
            return self._encode(text)
        first, *later = text.split(b" ")
        return self._first_words[first] + b"".join(map(self._later_words.__getitem__, later))

    def _encode(self, text: bytes) -> bytes:
        return array("i", self._tokenizer.encode(text.decode(), add_special_tokens=False).ids).tobytes()


def _digit_tokens(tokenizer: Tokenizer) -> list[int]:
    """Those of 0 to 9, if a digit is always a token of its own."""
    pieces = [piece for piece, _ in tokenizer.pre_tokenizer.pre_tokenize_str(_DIGITS)]
    added = [token.content for token in tokenizer.get_added_tokens_decoder().values() if not token.special]
    found = tokenizer.encode(_DIGITS, add_special_tokens=False)
    apart = pieces == found.tokens == list(_DIGITS) and not re.search(r"\d", "".join(added))
    return list(found.ids) if apart else []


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
