"""Text to tokens, and the tokens that frame a conversation."""

from collections.abc import Iterable, Sequence
from typing import Self

from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

from tsllm.schemas.tokenising import TextTokens, Tokens, tokens_of

SERIES = -1
"""The `<|ts|>` token. It has no spelling and no row in the backbone's tables; its logit comes last."""

_TURN_START, _TURN_END = "<|im_start|>", "<|im_end|>"
_REMEMBERED_TOKENS = 1 << 21


class Vocabulary:
    """A tokenizer with the tokens that frame turns.

    Each text part is tokenised on its own, and a special token's spelling in it stays text.

    Turns are framed in ChatML where the backbone ends its replies that way, and by `User:` lines otherwise.
    """

    def __init__(self, tokenizer: Tokenizer, start: Sequence[int], end: int) -> None:
        self.tokenizer, self.start, self.end = tokenizer, list(start), end
        self._texts = TextTokens(tokenizer)
        self._turn_start = tokenizer.token_to_id(_TURN_START) if tokenizer.id_to_token(end) == _TURN_END else None
        self._known: dict[str, Tokens] = {}
        self._held = 0
        self.newline = self.encode(["\n"])["\n"]

    @classmethod
    def learn(cls, texts: Iterable[str], size: int) -> Self:
        """A byte-level BPE with a token for each digit, for a backbone that is trained from scratch."""
        tokenizer = Tokenizer(models.BPE())
        digits, words = pre_tokenizers.Digits(individual_digits=True), pre_tokenizers.ByteLevel(add_prefix_space=False)
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([digits, words])
        tokenizer.decoder = decoders.ByteLevel()
        trainer = trainers.BpeTrainer(
            vocab_size=size,
            special_tokens=[_TURN_START, _TURN_END],
            initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
            show_progress=False,
        )
        tokenizer.train_from_iterator(texts, trainer)
        return cls(tokenizer, [], tokenizer.token_to_id(_TURN_END))

    def encode(self, texts: Iterable[str]) -> dict[str, Tokens]:
        """The tokens of these texts, and of recent ones: templates repeat themselves."""
        if self._held > _REMEMBERED_TOKENS:
            self._known, self._held = {}, 0
        known = self._known
        if new := list(set(texts).difference(known)):
            tokens = self._texts.ids(new)
            known.update(zip(new, tokens, strict=True))
            self._held += sum(map(len, tokens))
        return known

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self.tokenizer.decode(tokens))

    def frame(self, role: str) -> tuple[Tokens, Tokens]:
        """What opens and what closes a turn. A newline stands between turns."""
        if self._turn_start is None:
            heading = f"{role.capitalize()}:\n"
            return self.encode([heading])[heading], tokens_of(self.end) if role == "assistant" else tokens_of()
        return tokens_of(self._turn_start, *self.encode([role])[role], *self.newline), tokens_of(self.end)
