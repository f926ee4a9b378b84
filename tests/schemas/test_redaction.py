import pytest

from tsllm.schemas.card import added_text, fenced_yaml, is_unedited, table, with_checksum
from tsllm.schemas.errors import UserError
from tsllm.schemas.redaction import redact, require_no_key


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("/home/me/My Data/sales.csv", "sales.csv"),
        ("~/data/ptb-xl/", "ptb-xl"),
        ("../../private/sales.csv", "sales.csv"),
        (r"C:\Users\me\sales.csv", "sales.csv"),
        (r"\\server\share\sales.csv", "sales.csv"),
        ("gs://company-bucket/raw/sales.csv", "sales.csv"),
        ("matches /srv/test/m4.tsf (row 3)", "matches m4.tsf (row 3)"),
        ("https://me:word@example.org/a.csv?token=abc", "https://example.org/a.csv"),
    ],
)
def test_a_location_is_cut_to_its_last_name(given, shown):
    assert redact({"parts": [{"path": given}]}) == {"parts": [{"path": shown}]}


@pytest.mark.parametrize(
    "text",
    [
        "https://physionet.org/content/ptb-xl/1.0.3/",
        "hf://datasets/Salesforce/GiftEval",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "split 0.8/0.1/0.1, in m/s, on %d/%m/%Y, either / or",
        "/",
    ],
)
def test_public_addresses_and_ordinary_slashes_stay(text):
    assert redact(text) == text


def test_options_that_hold_keys_are_left_out():
    given = {"api_key": "x", "storage": {"secret": "x", "token": "x"}, "max_tokens": 5, "tokenizer": "a/b"}
    assert redact(given) == {"storage": {}, "max_tokens": 5, "tokenizer": "a/b"}


def test_text_shaped_like_a_key_is_refused():
    with pytest.raises(UserError, match="The card holds what looks like a key"):
        require_no_key("see hf_" + "x" * 34, "The card")


def test_a_card_tells_additions_from_edits():
    card = with_checksum(["# Title", ""])
    assert is_unedited(card) and is_unedited(card.replace("\n", "\r\n"))
    assert added_text(card + "Notes\n") == "Notes\n" and not is_unedited(card + "Notes\n")
    assert added_text(card.replace("Title", "Mine")) is None


def test_users_text_cannot_break_out_of_a_card():
    assert table(["a"], [["x | <b>\ny"]])[2] == r"| x \| \<b\> y |"
    assert fenced_yaml({"description": "```"})[0] == "````yaml"
