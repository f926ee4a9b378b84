from datetime import datetime

import numpy as np
import pytest
import torch

from tsllm import sources
from tsllm.model import Generated, classification_prompt, forecast_prompt, question_prompt, text_prompt, with_shots
from tsllm.schemas.errors import UserError
from tsllm.schemas.frequency import Frequency
from tsllm.schemas.record import Channel, Record

from model_support import BACKBONES, batch_of, forecasting, mixed_examples, random_model, wave
from support import examples, part

WAYS = [{"batch_size": 1}, {"batch_size": 8, "cache": False}]


def assert_same(parts, others):
    assert [type(part) for part in parts] == [type(part) for part in others]
    for one, other in zip(parts, others, strict=True):
        if isinstance(one, Generated):
            np.testing.assert_allclose(one.quantiles, other.quantiles, atol=1e-3 * np.ptp(one.quantiles))
        else:
            assert one == other


@pytest.mark.parametrize("family", BACKBONES)
def test_cached_uncached_and_batched_generation_agree(family):
    model, prompts = random_model(family), mixed_examples()
    with torch.no_grad():
        model.series_output.gate.bias.fill_(-2.5)
    sampling = {"max_tokens": 8, "temperature": 1.0}
    replies = model.generate(prompts, **sampling)
    assert any(reply.text and reply.series for reply in replies)
    with_series, labels = prompts[::2], [["the next steps", "the next series", "the", "rising"]] * len(prompts)
    filled, chosen = model.fill(with_series), model.choose(prompts, labels)
    for way in WAYS:
        for reply, other in zip(replies, model.generate(prompts, **sampling, **way), strict=True):
            assert_same(reply.parts, other.parts)
        for series, others in zip(filled, model.fill(with_series, **way), strict=True):
            assert_same(series, others)
        assert model.choose(prompts, labels, **way) == chosen


@pytest.mark.parametrize("quantiles", [True, False])
def test_each_patch_is_fed_back_as_training_would_show_it(quantiles):
    model, history = random_model(quantiles=quantiles), wave(100)
    ((forecast,),) = model.fill([forecasting(history, np.zeros(70))])
    batch = batch_of(model, [forecasting(history, forecast.values)])
    with torch.no_grad():
        hidden = model.hidden(batch)[batch.patches_from]
        z = model.codec.decode(model.series_output(hidden).latent)
        if quantiles:
            z = model.series_output.quantiles(hidden, batch.recent).median(dim=-1).values.sinh()
    np.testing.assert_allclose(history.mean() + history.std() * z.flatten()[:70].numpy(), forecast.values, rtol=1e-4)


def test_filling_never_reads_the_answer():
    model = random_model()
    (first,), (second,) = (model.fill([forecasting(wave(64), t)])[0] for t in (wave(70), np.full(70, np.nan)))
    assert np.array_equal(first.quantiles, second.quantiles)


@pytest.mark.parametrize("horizon", [1, 32, 33, 500])
def test_a_forecast_has_its_horizon_dates_and_ordered_quantiles(horizon):
    channels = [Channel("a", np.r_[wave(60), np.nan, np.nan]), Channel("b", wave(58, 5000))]
    record = Record("r", "d", channels, start=datetime(2024, 1, 1), freq=Frequency(1, "D"))
    a, b = random_model().forecast([record], horizon)
    assert a.times[0] == b.times[0] == "2024-03-01T00:00:00"
    assert a.quantiles.shape == (horizon, 9)
    assert (np.diff(a.quantiles, axis=1) >= 0).all()
    assert np.array_equal(a.quantiles[:, 4], a.values)
    assert abs(b.values.mean() - 5000) < 10


def test_values_after_a_given_origin_move_no_forecast():
    def forecast(later):
        values = np.r_[wave(50), later]
        record = Record("r", "d", [Channel("a", values), Channel("b", values, role="past_covariate")])
        return random_model().forecast([record], 8, origins=[50])[0].values

    assert np.array_equal(forecast(np.zeros(20)), forecast(np.full(20, 1e6)))


def test_a_series_from_text_takes_the_predicted_scale():
    model = random_model()
    with torch.no_grad():
        model.series_output.scale[-1].weight.zero_()
        model.series_output.scale[-1].bias[:2] = torch.tensor([np.log(3), np.arcsinh(700 / 3)]) / 4
    (series,) = model.generate_series(["rising"], 40)
    assert len(series.values) == 40
    assert abs(series.values.mean() - 700) < 3


def test_choice_is_the_likeliest_of_the_labels_only():
    model, prompt = random_model(), text_prompt("this series:")
    logits = model.logits(model.hidden(batch_of(model, [prompt], "prompt")))[-1]
    letters = list("abcdefgh")
    best = max(letters, key=lambda letter: logits[model.vocabulary.encode(letters)[letter][0]])
    assert model.choose([prompt, prompt], [letters, ["only"]]) == [best, "only"]


def test_shots_keep_their_own_series_and_scales():
    shot, asked = forecasting(wave(40, 1000), wave(8, 1000)), forecasting(wave(40, -5), np.zeros(8))
    prompt = with_shots(asked, [shot, shot])
    assert [series.scale_from for series in prompt.series] == [None, 0, None, 2, None, 4]
    ((forecast,),) = random_model().fill([prompt])
    assert abs(forecast.values.mean() + 5) < 3


def test_a_forecast_prompt_is_the_one_that_the_corpus_has(build, tmp_path):
    table = tmp_path / "sales.csv"
    table.write_text("month,units\n" + "".join(f"{2000 + i // 12}-{i % 12 + 1:02}-01,{i % 7}\n" for i in range(240)))
    task = {"kind": "forecasting", "context": 24, "horizon": 6}
    (record,) = sources.read("table", table)
    for example in examples(build(part("sales", {"kind": "table", "path": table}, task, examples=20))):
        history = Channel("units", record.channels[0].values[: example.series[1].offset])
        prompt = forecast_prompt(record, history, 6, context=24, wording=example.meta["template"])
        assert prompt.messages == example.messages
        assert np.array_equal(prompt.series[0].values, example.series[0].values)


def test_a_classification_prompt_shows_its_shots_labels_and_not_its_own():
    def case(label):
        return Record(label, "d", [Channel("x", wave(8))], labels=(label,), classes=("up", "down"))

    up, down = (classification_prompt(case(label), [case("up")]) for label in ("up", "down"))
    assert up.messages == down.messages != classification_prompt(case("up"), [case("down")]).messages


def test_a_prompt_past_the_context_is_refused():
    with pytest.raises(UserError, match="this model holds 512"):
        random_model().fill([forecasting(wave(32 * 500), np.zeros(32 * 20))])


def test_a_question_can_show_only_the_latest_steps():
    record = Record("a", "d", [Channel("units", np.arange(100.0))])
    (latest,) = question_prompt(record, "Rising?", last=30).series
    assert (latest.offset, latest.values.tolist()) == (70, list(range(70, 100)))
    assert len(question_prompt(record, "Rising?", last=500).series[0].values) == 100


def test_a_question_about_steps_without_a_value_is_refused():
    record = Record("a", "d", [Channel("units", np.r_[wave(50), np.full(9, np.nan)])])
    assert question_prompt(record, "Rising?", last=10).series
    with pytest.raises(UserError, match="no value in its last 9 steps"):
        question_prompt(record, "Rising?", last=9)


def test_long_prompts_come_in_smaller_batches_and_off_cudnn():
    """Sixteen prompts of 8,192 tokens would need a mask of 4 GB. cuDNN would plan anew at every token."""
    model, seen = random_model(), []
    model.backbone.config.max_position_embeddings = 8192

    def note(module, arguments, options):
        seen.append((len(options["inputs_embeds"]), torch.backends.cuda.cudnn_sdp_enabled()))

    model.backbone.base_model.register_forward_pre_hook(note, with_kwargs=True)
    model.generate([text_prompt("1" * 2100)] * 8 + [text_prompt("1")] * 22, max_tokens=1)
    assert seen == [(7, False), (7, False), (16, False)]
