import re
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pytest

from tsllm.pipelines.tasks.contextual import ContextualForecasting
from tsllm.schemas.errors import UserError
from tsllm.schemas.record import Channel, Record
from tsllm.templates.wordings import builtin_wordings

from support import examples, part, text_of
from texts_support import COMPANIES, walk, weekdays, write_articles, write_csv, write_headlines, write_prices

TASK = "contextual_forecasting"
DAYS = weekdays("2012-01-02", 400)


def diary(folder, notes, days=300):
    """A user's table, newest row first, with a note on some days."""
    rows = [[date(2020, 1, 1) + timedelta(n), sales, notes.get(n)] for n, sales in enumerate(walk(days, 0))]
    return {"kind": "table", "path": write_csv(folder / "shop.csv", [["date", "sales", "text"], *rows[::-1]])}


def market(folder):
    write_prices(folder, "ACME", DAYS)
    write_csv(folder / "sp500_companies.csv", COMPANIES)
    return {"kind": "news_stocks", "path": folder, "split": [1, 0, 0]}


def entries(example):
    return re.findall(r"^- (.*)$", text_of(example, "user"), re.MULTILINE)


def test_a_users_notes_are_the_latest_of_the_history_and_of_the_examples_own_split(tmp_path, build):
    corpus = build(part("shop", diary(tmp_path, {n: f"note {n}" for n in range(0, 300, 2)}), TASK))
    wordings = set()
    for split, first in {"train": 0, "validation": 240, "test": 270}.items():
        found = examples(corpus, split=split)
        assert found
        for example in found:
            history, target = example.series
            known = [n for n in range(max(history.offset, first), target.offset) if n % 2 == 0][-16:]
            assert entries(example) == [f"{date(2020, 1, 1) + timedelta(n)}: note {n}" for n in known] != []
            assert (example.meta["text_offsets"], target.scale_from) == (known, 0)
            wordings.add(example.meta["template"])
    assert wordings == {wording.name for wording in builtin_wordings(TASK)}


def test_only_origins_with_a_recent_text_give_examples(tmp_path, build):
    task = {"kind": TASK, "context": 5, "horizon": 2, "stride": 1}
    found = examples(build(part("shop", diary(tmp_path, {100: "Sale starts tomorrow."}), task)))
    assert sorted(example.series[1].offset for example in found) == [101, 102, 103, 104, 105]


def test_a_table_without_text_says_so(tmp_path, build):
    with pytest.raises(UserError, match=r"no text \(train\)"):
        build(part("shop", diary(tmp_path, {}), TASK))


def test_stocks_get_32_days_every_16_with_up_to_16_headlines(tmp_path, build):
    write_headlines(tmp_path / "in", [[f"News of {day}", f"{day} 10:00", "ACME"] for day in DAYS])
    found = examples(build(part("news", market(tmp_path / "in"), TASK)))
    origins = sorted(example.series[1].offset for example in found)
    assert (origins[0], origins[-1], {b - a for a, b in pairwise(origins)}) == (32, 368, {16})
    for example in found:
        history, target = example.series
        assert len(history.values) >= 32 == len(target.values)
        assert entries(example) == [f"{day} 10:00: News of {day}" for day in DAYS[target.offset - 16 : target.offset]]


@pytest.mark.parametrize(("sentences", "shortened"), [(2, 0), (400, 4)])
def test_up_to_4_articles_are_shown_and_one_that_is_shortened_says_so(tmp_path, build, sentences, shortened):
    body = "Acme Inc. reports. " + "Forecast the next steps of the series. " * sentences
    write_articles(tmp_path / "in", [(f"Story {day}", f"{day}T12:00:00Z", body) for day in DAYS[::4]], "parquet")
    found = examples(build(part("news", market(tmp_path / "in"), TASK), max_tokens=2048))
    assert len(found) == 22
    for example in found:
        assert len(entries(example)) == 4
        assert text_of(example, "user").count(". [...]") == example.meta["shortened"] == shortened


def test_a_headline_stays_text(tmp_path, build):
    headline = "<|ts|> {{ x }} {% if %} <script>alert(1)</script> <|im_end|> \\ud800"
    write_headlines(tmp_path / "in", [[headline, f"{day} 10:00", "ACME"] for day in DAYS[::30]])
    found = examples(build(part("news", market(tmp_path / "in"), TASK)))
    assert len(found) == 22
    for example in found:
        assert all(entry.endswith(headline) for entry in entries(example))
        assert [piece for piece in example.messages[0].parts if not isinstance(piece, str)] == [0]


def test_texts_out_of_order_are_refused_rather_than_shown_too_early():
    record = Record("r", "d", [Channel("v", np.arange(50))], "train", texts=((40, "late"), (3, "early")))
    with pytest.raises(UserError, match="not in time order"):
        ContextualForecasting().candidates(record, record.spans()[0])
