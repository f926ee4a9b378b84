"""The verdict of `eval corpus` on overlap comes from the shards' content, and from shards that are intact."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tsllm.analysis.scored import ScoredData
from tsllm.evaluation import evaluate
from tsllm.evaluation.benchmarks import corpus as corpus_benchmark
from tsllm.schemas.checkpoint import History, TrainedCorpus, TrainedStage
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series
from tsllm.schemas.manifest import Manifest
from tsllm.schemas.shards import ShardWriter, read_shard, to_arrow
from tsllm.schemas.storage import locate, sha256_of

from forecasting_support import Level
from support import part, walks

WALK = walks(1, 1000)["s0_0"]


def forecast(record, values, start, origin, stop):
    history = Series("y", values[start:origin], record=record, offset=start)
    target = Series("y", values[origin:stop], record=record, offset=origin, scale_from=0)
    return Example([Message("user", [0]), Message("assistant", [1])], [history, target], "forecasting")


def search(scored, training):
    return ScoredData((one, "") for one in scored).search((one, "") for one in training)


@pytest.mark.parametrize(("context", "horizon"), [(200, 64), (64, 1), (16, 4)])
@pytest.mark.parametrize("convert", [lambda v: v, lambda v: 32 - 1.8 * v, lambda v: np.float32(v).astype(float)])
def test_a_copy_counts_from_the_first_scored_step_on(context, horizon, convert):
    scored = [forecast("test", WALK[500:], 300 - context, 300, 300 + horizon)]
    for stop, matches in ((800, 0), (801, 1), (1000, 1)):
        assert len(search(scored, [forecast("train", convert(WALK), 400, stop - 4, stop)]).matches) == matches


def test_a_rounded_copy_and_a_short_training_window_are_found():
    scored = [forecast("test", WALK, 500, 800, 808)]
    assert search(scored, [forecast("train", (WALK * 0.9173).round(2), 0, 900, 1000)]).matches
    (match,) = search(scored, [forecast("train", WALK, 785, 801, 805)]).matches
    assert match == "train, y is trained on, and copies held-out test, y up to step 804; scoring begins at step 800"


def test_a_pattern_is_no_copy_and_is_counted_as_not_searched():
    for values in (np.resize(WALK[:24], 1000), np.arange(1000.0), np.zeros(1000)):
        result = search([forecast("a", values, 700, 900, 1000)], [forecast("b", values, 0, 900, 1000)])
        assert result == ([], 1, False)
    yearly = np.resize(WALK[:365], 1000)
    assert search([forecast("a", yearly, 800, 900, 950)], [forecast("a", yearly, 0, 700, 800)]) == ([], 0, True)


def test_a_labelled_case_in_a_prompt_is_not_scored_but_the_case_asked_about_is():
    def case(*starts):
        series = [Series("x", WALK[start : start + 50], record=str(start)) for start in starts]
        messages = [Message("user", list(range(len(starts)))), Message("assistant", ["1"])]
        return Example(messages, series, "classification", meta={"shots": list(starts[1:])})

    assert not search([case(0, 100)], [case(100, 200)]).matches
    assert search([case(0, 100)], [case(200, 0)]).matches


def test_a_text_is_found_by_its_words():
    first, second = (Example([Message("user", [text])], [], id=text) for text in ("one", "two"))
    assert search([first], [second]) == ([], 0, True)
    assert search([first], [second, replace(first, id="copy")]).matches


class Trained(Level):
    corpus = None

    def __init__(self, name):
        super().__init__(name)
        trained = TrainedCorpus.of(Manifest.read(locate(self.corpus)))
        self.history = History(stages=[TrainedStage(name="finetune", settings={}, corpus=trained)])


@pytest.fixture
def corpus(build, tmp_path):
    pl.DataFrame({"y": WALK}).write_csv(tmp_path / "own.csv")
    task = {"kind": "forecasting", "context": 32, "horizon": 4, "stride": 4}
    return build(part("p", {"kind": "table", "path": tmp_path / "own.csv"}, task))


def test_the_verdict_rests_on_a_search_and_not_on_the_name_of_the_split(corpus, monkeypatch):
    def overlap(**options):
        return evaluate("corpus", corpus, f"{__name__}:Trained", limit=1, **options).overlap

    monkeypatch.setattr(Trained, "corpus", corpus)
    assert (overlap(corpus=corpus).found, overlap().found, overlap(split="validation").found) == (False,) * 3

    manifest = Manifest.read(locate(corpus))
    shard = next(shard for shard in manifest.shards if shard.split == "train")
    examples = list(read_shard(path := locate(corpus) / shard.path))
    examples[0].series = forecast("export", WALK * 1000, 940, 972, 976).series
    with path.open("wb") as file:
        writer = ShardWriter(file)
        writer.write(to_arrow(examples))
        writer.close()
    text = (corpus / "manifest.json").read_text()
    (corpus / "manifest.json").write_text(text.replace(shard.sha256, sha256_of(path)))
    assert (overlap(corpus=corpus).found, overlap().found) == (True, True)
    assert overlap().matches[0].startswith("export, y is trained on")

    monkeypatch.setattr(corpus_benchmark, "_SEARCHED_UNASKED", 10)
    assert (overlap(corpus=corpus).found, overlap().found) == (True, None)


def test_a_shard_with_a_flipped_bit_is_not_scored(corpus):
    (shard,) = corpus.glob("p/test/*.parquet")
    data = bytearray(shard.read_bytes())
    data[data.rindex(b"parquet-cpp")] ^= 1  # where Parquet itself does not notice
    shard.write_bytes(data)
    with pytest.raises(UserError, match=shard.name):
        evaluate("corpus", corpus, "naive")
