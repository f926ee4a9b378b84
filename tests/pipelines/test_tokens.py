import random

import numpy as np
import pytest
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, trainers

from tsllm.pipelines.transforms.tokens import TokenCounter, fetch_tokenizer
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.shards import from_arrow, to_arrow
from tsllm.schemas.tokenising import _QWEN_WORDS, TextTokens

PIECES = [
    " ",
    " ",
    " ",
    "  ",
    "\n",
    "\t",
    "\xa0",
    "\u3000",
    "the",
    "'s",
    "12",
    "3.5",
    "-",
    ":",
    "é",
    "e\u0301",
    "\u0301",
]
PIECES += ["温度", "😀", "<|im_end|>", "\r\n", "\x1f", "\x85", "new york", "4067", "89", "٣", "²"]
BYTES = pre_tokenizers.ByteLevel(add_prefix_space=False)
BARE_BYTES = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)
SPLITTERS = {
    "gpt2": BYTES,
    "smollm": pre_tokenizers.Sequence([pre_tokenizers.Digits(individual_digits=True), BYTES]),
    "qwen": pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(_QWEN_WORDS), "isolated"), BARE_BYTES]),
    "prefix space": pre_tokenizers.ByteLevel(add_prefix_space=True),
    "tokens across words": BARE_BYTES,
    "sentencepiece": pre_tokenizers.Metaspace(),
    "added phrase": BYTES,
}


def texts(count, seed):
    rng = random.Random(seed)
    return ["".join(rng.choices(PIECES, k=rng.randint(1, 12))) for _ in range(count)]


def assert_exact(tokenizer):
    rows = [Example([Message("user", [text])], []) for text in texts(3000, 1)]
    counted = TokenCounter(tokenizer.to_str().encode()).counted(to_arrow(rows))
    tokenizer.encode_special_tokens = True
    expected = [tokenizer.encode(text, add_special_tokens=False).ids for text in texts(3000, 1)]
    assert counted["text_tokens"].to_pylist() == list(map(len, expected))
    assert list(map(list, TextTokens(tokenizer).ids(texts(3000, 1)))) == expected


@pytest.mark.parametrize("alphabet", [BYTES.alphabet(), []], ids=["every byte", "bytes missing"])
@pytest.mark.parametrize("family", SPLITTERS)
def test_tokens_and_counts_equal_the_tokenizers_own(family, alphabet):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = SPLITTERS[family]
    if family == "qwen":
        tokenizer.normalizer = normalizers.NFC()
    trainer = trainers.BpeTrainer(
        vocab_size=900, initial_alphabet=alphabet, special_tokens=["<|im_end|>"], show_progress=False
    )
    tokenizer.train_from_iterator(texts(2000, 0), trainer)
    if family == "added phrase":
        tokenizer.add_tokens(["new york"])
    assert_exact(tokenizer)


@pytest.mark.slow
def test_tokens_and_counts_equal_those_of_the_default_tokenizer():
    assert_exact(Tokenizer.from_buffer(fetch_tokenizer("HuggingFaceTB/SmolLM2-135M-Instruct")))


def test_a_series_takes_a_token_for_every_32_points_and_the_response_is_the_assistants_share(tokenizer):
    series = [Series("a", np.zeros(65)), Series("a", np.zeros(32))]
    example = Example([Message("user", ["Forecast", 0]), Message("assistant", ["<|im_end|>", 1])], series)
    batch = to_arrow([Example([Message("user", ["Not counted", 0])], series[:1]), example])[1:]
    (example,) = from_arrow(TokenCounter(fetch_tokenizer(tokenizer)).counted(batch))
    assert example.series_tokens == 4
    assert 2 < example.response_tokens < example.text_tokens + 1  # the special token's spelling is several tokens


@pytest.mark.parametrize("index", [-1, 1])
def test_a_message_cannot_show_the_series_of_another_row(index, tokenizer):
    rows = [Example([Message("user", [n])], [Series("a", np.zeros(3))], id=str(n)) for n in (0, index, 0)]
    with pytest.raises(UserError, match=f"example '{index}' has no series {index}"):
        TokenCounter(fetch_tokenizer(tokenizer)).counted(to_arrow(rows))


def test_a_file_that_is_no_tokenizer_is_named(tmp_path):
    (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(UserError, match=r"is not a tokenizer\.json"):
        fetch_tokenizer(str(tmp_path))
