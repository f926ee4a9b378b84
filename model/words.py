"""Token embeddings for a backbone from scratch, made from the reduced word vectors of a pretrained model.

The vectors stay fixed, so a word that training never showed still lies near the words of like meaning.
"""

import json
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional

from tsllm.model.backbone import Backbone, load_backbone
from tsllm.model.config import WordVectorsConfig
from tsllm.model.vocabulary import Vocabulary
from tsllm.schemas.errors import UserError

_STEPS_IN_A_DEVIATION = 32  # of the 8-bit numbers
_INITIAL_SPREAD = 0.02


class WordEmbedding(nn.Module):
    """A projection of each token's fixed vector, plus a row of its own for the corpus's commonest tokens."""

    vectors: Tensor  # (vocabulary, width of a vector) int8
    common: Tensor  # (own rows,) the token of each row

    def __init__(self, config: WordVectorsConfig, tokens: int, width: int) -> None:
        super().__init__()
        self.dropout, own_rows = config.dropout, min(config.own_rows, tokens)
        # Random until `fill` or a checkpoint sets them, so that the other layers can take their size from a sample.
        self.register_buffer("vectors", (_STEPS_IN_A_DEVIATION * torch.randn(tokens, config.width)).to(torch.int8))
        self.register_buffer("common", torch.arange(own_rows))
        self.projection = nn.Parameter(torch.randn(config.width, width) * _INITIAL_SPREAD)
        self.rows = nn.Parameter(torch.randn(own_rows, width) * _INITIAL_SPREAD / 2)

    def fill(self, vectors: Tensor, vocabulary: Vocabulary, texts: Iterable[str]) -> None:
        """Sets the `vectors` (vocabulary, vector width), and finds the commonest tokens in a sample of `texts`."""
        texts = list(texts)
        tokens = vocabulary.encode(texts)
        counts = np.bincount(np.concatenate([tokens[text] for text in texts]), minlength=len(vectors))
        counts[[vocabulary.end, *vocabulary.frame("user")[0]]] = counts.max()
        self.vectors.copy_(vectors)
        self.common.copy_(torch.from_numpy(np.argsort(-counts, kind="stable")[: len(self.common)]))

    def scaled(self, vectors: Tensor) -> Tensor:
        return vectors.to(self.rows.dtype).div(_STEPS_IN_A_DEVIATION * vectors.shape[-1] ** 0.5)

    def forward(self, tokens: Tensor) -> Tensor:
        """Maps tokens (...) to embeddings (..., width)."""
        numbers = torch.arange(len(self.common), device=tokens.device)
        row = numbers.new_full((len(self.vectors),), -1).index_copy(0, self.common, numbers)[tokens]
        has_row = row >= 0
        if self.training and self.dropout:  # so that the model also learns to read a word by its vector alone
            has_row &= torch.rand(tokens.shape, device=tokens.device) >= self.dropout
        own = functional.embedding(row.clamp(min=0), self.rows) * has_row[..., None]
        return self.scaled(self.vectors[tokens]) @ self.projection + own


class WordLogits(nn.Module):
    """The output layer that is tied to a WordEmbedding."""

    def __init__(self, embedding: WordEmbedding) -> None:
        super().__init__()
        self.embedding = embedding
        self.in_features, self.out_features = embedding.rows.shape[1], len(embedding.vectors)

    @property
    def weight(self) -> Tensor:
        """Callers read the precision from it."""
        return self.embedding.rows

    def forward(self, hidden: Tensor) -> Tensor:
        """Maps hidden states (..., width) to logits (..., vocabulary)."""
        words = self.embedding
        logits = (hidden @ words.projection.T) @ words.scaled(words.vectors).T
        return logits.index_add(-1, words.common, hidden @ words.rows.T)


def add_word_vectors(backbone: Backbone, config: WordVectorsConfig) -> None:
    """Replaces the backbone's input and output tables."""
    table = backbone.get_input_embeddings().weight
    embedding = WordEmbedding(config, *table.shape).to(table.dtype)
    backbone.set_input_embeddings(embedding)
    backbone.set_output_embeddings(WordLogits(embedding))


class Words(NamedTuple):
    """A pretrained model's first tokens, with a reduced vector for each."""

    vocabulary: Vocabulary
    vectors: Tensor  # (vocabulary, width of a vector) int8, as in WordEmbedding


def pretrained_words(config: WordVectorsConfig, size: int) -> Words:
    """Returns the first `size` tokens of `config.source`, which are its commonest, and their word vectors.

    The vectors are the first principal components of the tokens' embeddings, as 8-bit numbers.
    """
    backbone, whole = load_backbone(config.source)
    table = backbone.get_input_embeddings().weight.detach()[: min(size, whole.tokenizer.get_vocab_size())].double()
    if config.width > min(table.shape):
        raise UserError(f"model.word_vectors.width: {config.source} has room for at most {min(table.shape)}.")
    if max([whole.end, *whole.start]) >= len(table):
        raise UserError(f"model.word_vectors: the first {size:,} tokens of {config.source} lack its end token.")
    table = functional.normalize(table - table.mean(dim=0))
    variances, axes = torch.linalg.eigh(table.T @ table)
    # Half whitened, since the first components tell more of a token's frequency and case than of its meaning.
    reduced = functional.normalize(table @ axes[:, -config.width :] / variances[-config.width :] ** 0.25)
    vectors = (reduced * config.width**0.5 * _STEPS_IN_A_DEVIATION).round().clamp(-127, 127).to(torch.int8)
    return Words(Vocabulary(_first_tokens(whole.tokenizer, len(table)), whole.start, whole.end), vectors)


def _first_tokens(tokenizer: Tokenizer, size: int) -> Tokenizer:
    """A BPE numbers its tokens in the order of its merges, so the first ones are a whole tokenizer."""
    content = json.loads(tokenizer.to_str())
    model = content["model"]
    if model["type"] != "BPE":
        raise UserError(f"model.word_vectors.source: expected a BPE tokenizer, not {model['type']}.")
    kept = model["vocab"] = {token: number for token, number in model["vocab"].items() if number < size}
    model["merges"] = [[a, b] for a, b in model["merges"] if a in kept and b in kept and a + b in kept]
    content["added_tokens"] = [token for token in content["added_tokens"] if token["id"] < size]
    return Tokenizer.from_str(json.dumps(content))
