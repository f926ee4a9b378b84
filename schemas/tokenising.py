"""A tokenizer's own tokens, found faster: prompts differ, but their words repeat."""

import json
import re
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Generic, TypeVar

from tokenizers import Tokenizer

T = TypeVar("T")

_PIECES = re.compile(r"[0-9]|[^0-9]+")
_REMEMBERED = 50_000
_LONGEST_REMEMBERED = 256
_SPACE_AFTER_BLANK = re.compile(r"\s ")  # a run of blanks can be one token
_ZEROS = str.maketrans("123456789", "000000000")  # where every digit is a token, all are alike
_QWEN_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


class _Remembered(dict[str, T], Generic[T]):
    def __init__(self, work_out: Callable[[str], T]) -> None:
        self._work_out = work_out

    def __missing__(self, text: str) -> T:
        if len(self) > _REMEMBERED:
            self.clear()
        result = self._work_out(text)
        if len(text) <= _LONGEST_REMEMBERED:
            self[text] = result
        return result


class TextTokens:
    """A special token's spelling in a text stays text. `counts[text]` is the number of a text's tokens."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        tokenizer.encode_special_tokens = True
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._by_words = _keeps_words_apart(tokenizer)
        self._by_digits = self._by_words and _keeps_digits_apart(tokenizer)
        self._pieces = _Remembered(self._encode)
        self._later_words = _Remembered(self._later_word)
        self._later_counts = _Remembered(lambda word: len(self._later_word(word)))
        self.counts = _Remembered(self._count)

    def ids(self, texts: Sequence[str]) -> list[list[int]]:
        if not self._by_words:
            return [found.ids for found in self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)]
        return [self._encode(text) if _SPACE_AFTER_BLANK.search(text) else self._word_by_word(text) for text in texts]

    def _word_by_word(self, text: str) -> list[int]:
        first, *later = text.split(" ")
        return [*self._pieces[first], *chain.from_iterable(map(self._later_words.__getitem__, later))]

    def _later_word(self, word: str) -> list[int]:
        """Numbers seldom repeat, but their digits do."""
        if self._by_digits and word.isascii() and word.isprintable():
            return list(chain.from_iterable(map(self._pieces.__getitem__, _PIECES.findall(f" {word}"))))
        return self._encode(f" {word}")

    def _count(self, text: str) -> int:
        if not self._by_words or _SPACE_AFTER_BLANK.search(text):
            return len(self._encode(text))
        first, *later = (text.translate(_ZEROS) if self._by_digits else text).split(" ")
        return len(self._pieces[first]) + sum(map(self._later_counts.__getitem__, later))

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids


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
