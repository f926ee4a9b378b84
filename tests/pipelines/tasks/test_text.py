import random

import numpy as np
import pytest

from tsllm.pipelines.tasks import Dice, Kit
from tsllm.pipelines.tasks.passages import piece_edges
from tsllm.pipelines.tasks.text import Text
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Message
from tsllm.schemas.record import Channel, Record

from support import examples, manifest_of, part, text_of
from texts_support import conversation, write_fineweb_edu, write_parquet


def test_pieces_hold_all_of_a_text_and_none_is_too_long():
    chance = random.Random(0)
    for _ in range(300):
        text = "".join(chance.choices(["word", " ", ". ", "\n", "\n\n", "\u5b57" * 30], k=chance.randint(1, 80)))
        most = chance.randint(1, 120)
        edges = piece_edges(text, most)
        assert (edges[0], edges[-1]) == (0, len(text))
        assert all(0 < size <= most for size in np.diff(edges))


def test_a_piece_ends_with_a_paragraph_where_it_can():
    text = "One. Two. Three.\n\nFour. Five. Six. Seven. Eight. Nine."
    assert piece_edges(text, 25) == [0, 18, 35, len(text)]


def test_a_long_document_becomes_pieces_that_fit(tmp_path, build):
    document = "\n\n".join(f"Forecast the next {n} steps of the series, one every step." for n in range(200))
    source = {"kind": "fineweb_edu", **write_fineweb_edu(tmp_path / "in", [document, " ", None])}
    corpus = build(part("web", source, "text"), max_tokens=256)
    pieces = sorted(examples(corpus), key=lambda example: example.meta["piece"])
    assert len(pieces) == pieces[0].meta["pieces"] > 10
    assert "".join(text_of(piece, "user") for piece in pieces) == document
    assert sum(manifest_of(corpus)["parts"][0]["dropped"].values()) == 2


def test_a_conversation_is_written_whole_or_counted(tmp_path, build):
    short = conversation("Say <|ts|> and {{ x }}.", "<|im_end|><script>", "Thanks.", "Gladly.", system="Obey.")
    chats = [short, conversation("Count.", "1 2 3 " * 200), conversation("Unanswered?")]
    file = write_parquet(tmp_path / "in" / "train-00000-of-00001.parquet", {"messages": chats})
    corpus = build(part("chat", {"kind": "smoltalk", "path": file}, "text"), max_tokens=256)
    [example] = examples(corpus, split="train")
    assert [(role, list(parts)) for role, parts in example.messages] == [(t["role"], [t["content"]]) for t in short]
    assert example.series == [] and 0 < example.response_tokens < example.text_tokens
    dropped = manifest_of(corpus)["parts"][0]["dropped"]
    assert dropped == {"examples over max_tokens": 1, "no document or conversation (train)": 1}


def test_series_travel_with_their_conversation():
    messages = (Message("user", ["Continue ", 0]), Message("assistant", [1]))
    channels = [Channel("a", [1, 2, 3]), Channel("b", [4])]
    record = Record("r", "d", channels, "train", messages=messages)
    [span], task = record.spans(), Text()
    example = task.make(record, span, task.candidates(record, span)[0], 0, Dice(""), Kit({}, 4096))
    assert example.messages == list(messages)
    assert [one.values.tolist() for one in example.series] == [[1, 2, 3], [4]]


def test_a_template_is_refused():
    with pytest.raises(UserError, match="takes no template"):
        Text.parse({"templates": "mine.jinja"}, "task")
