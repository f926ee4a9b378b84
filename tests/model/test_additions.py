"""The cycle head, the summary of a series and the word vectors."""

import numpy as np
import pytest
import torch

from tsllm.model import TsLLM, words
from tsllm.model.config import MEDIAN, WordVectorsConfig
from tsllm.model.cycles import HISTORY, CycleHead, History
from tsllm.model.layout import Batch, lay_out
from tsllm.model.patches import forecast_origins
from tsllm.model.summaries import FEATURES, LONGEST, summarise
from tsllm.model.training.objectives import objective_of
from tsllm.model.training.optimiser import Float32Muon
from tsllm.model.training.preset import LossWeights, load_preset
from tsllm.schemas.errors import UserError
from tsllm.schemas.example import Example, Message, Series

from model_support import as_rows, batch_of, forecasting, mixed_examples, random_model, wave

ADDITIONS = {"cycles": {"width": 16}, "summary": True, "word_vectors": {"width": 8, "own_rows": 40}}


def question(*values):
    parts = [part for number in range(len(values)) for part in (number, "\n")]
    messages = [Message("user", [*parts, "rising?"]), Message("assistant", ["falling"])]
    return Example(messages, [Series("x", np.asarray(one, float)) for one in values])


def summaries_of(model, examples):
    batch = batch_of(model, examples)
    return summarise(batch.values_up_to(batch.summarised, LONGEST), batch.scale[batch.summarised], batch.partners)


@pytest.fixture(scope="module")
def model():
    return random_model(**ADDITIONS)


def test_a_summary_is_the_same_alone_and_packed(model):
    examples = [question(wave(100)), question(wave(100, seed=1), wave(100, seed=2)), question(wave(100, seed=3))]
    examples += mixed_examples()
    alone = torch.cat([summaries_of(model, [example]) for example in examples])
    assert alone.shape == (8, FEATURES)
    torch.testing.assert_close(summaries_of(model, examples), alone, atol=1e-4, rtol=0)


def test_forecasts_are_the_same_alone_and_in_a_batch(model):
    examples = [forecasting(wave(length, seed=seed), wave(40)) for seed, length in enumerate([100, 100, 40])]
    alone = [series.quantiles for example in examples for (series,) in model.fill([example])]
    np.testing.assert_allclose([series.quantiles for (series,) in model.fill(examples)], alone, atol=1e-3)


def test_a_summary_is_seen_only_from_the_last_patch_of_its_series(model):
    first = wave(128)
    changed = np.r_[first[:96], first[96:][::-1]]  # in the last patch alone, with the same mean and spread
    batches = [batch_of(model, [question(wave(128, seed=1), values)]) for values in (first, changed)]
    with torch.no_grad():
        before, after = (model.hidden(batch) for batch in batches)
    last = int(batches[0].series_at[-1])
    torch.testing.assert_close(before[:last], after[:last], atol=1e-4, rtol=0)
    assert not torch.allclose(before[last], after[last], atol=1e-2)


def test_a_response_has_no_summary(model):
    batch = batch_of(model, [forecasting(wave(64), wave(64))])
    assert batch.summarised.tolist() == [1]


def test_a_summary_is_unit_free_but_compares_two_scales(model):
    a, b = wave(200), wave(200, seed=1)
    plain = summaries_of(model, [question(a, b)])
    torch.testing.assert_close(summaries_of(model, [question(a * 1e6 - 3, b * 1e6 - 3)]), plain, atol=1e-3, rtol=0)
    wider = summaries_of(model, [question(a, 3 * (b - b.mean()) + b.mean())])
    torch.testing.assert_close(wider[0], plain[0])
    assert (wider[1] - plain[1]).abs().max() > 1


@pytest.mark.parametrize("values", [[5.0], np.zeros(70), np.full(40, np.nan), [1e200, np.nan, -1e200], wave(5000)])
def test_odd_series_give_finite_losses_and_gradients(model, values):
    model.zero_grad()
    losses = model(batch_of(model, [question(values, values), forecasting(np.asarray(values, float), wave(40))]))
    sum(losses.values()).backward()
    assert all(weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None)
    assert summaries_of(model, [question(values, values)]).abs().max() < 20


def test_a_forecast_has_the_quantiles_that_training_scores(model):
    example = forecasting(wave(300), wave(70, seed=2))
    layout = lay_out([example], model.vocabulary, 32, "finetune")
    batch = Batch.of(layout, forecast_origins(layout.patches) >= 0)
    history = History(batch.values_up_to(batch.histories, HISTORY), batch.ahead, batch.scale[batch.patches, 1])
    with torch.no_grad():
        trained = model.series_output.cycles(model.hidden(batch)[batch.patches_from], history)
    mean, spread = layout.patches.scale[0]
    ((forecast,),) = model.fill([example])
    np.testing.assert_allclose(forecast.quantiles, mean + spread * trained.flatten(0, 1)[:70].numpy(), atol=1e-3)
    assert (np.diff(forecast.quantiles) > 0).all()


def test_text_steers_a_forecast(model):
    (rising,), (falling,) = model.fill([forecasting(wave(90), wave(8), text) for text in ("rising", "falling")])
    assert np.abs(rising.values - falling.values).max() > 1e-3


def test_the_head_learns_to_copy_a_cycle_of_any_period():
    torch.manual_seed(0)
    head, hidden = CycleHead(4, 8, 16, negation=True), torch.zeros(16, 4)

    def case():
        values = torch.stack([torch.randn(p).repeat(100)[:208] for p in torch.randint(5, 30, (16,)).tolist()])
        past = torch.nn.functional.pad(values[:, :200], (HISTORY - 200, 0), value=torch.nan)
        return History(past, torch.zeros(16, dtype=torch.long), torch.zeros(16)), values[:, 200:]

    optimiser = torch.optim.Adam(head.parameters(), 0.005)
    for _ in range(60):
        optimiser.zero_grad()
        head.errors(hidden, *case())[..., MEDIAN].abs().mean().backward()
        optimiser.step()
    history, future = case()
    assert (head(hidden, history)[..., MEDIAN] - future).abs().mean() < 0.2  # a constant would miss by 0.8


def test_with_negation_the_head_treats_up_and_down_alike():
    head = CycleHead(4, 32, 16, negation=True)
    for weight in head.from_hidden.parameters():
        torch.nn.init.zeros_(weight)
    history = History(torch.randn(2, HISTORY).cumsum(1), torch.tensor([0, 2]), torch.tensor([1.0, -2.0]))
    negated = History(-history.values, history.ahead, -history.level)
    torch.testing.assert_close(head(torch.zeros(2, 4), negated), -head(torch.zeros(2, 4), history).flip(2))


@pytest.mark.parametrize(
    ("factor", "offset", "is_rounded"), [(1, 0, True), (1, 1e6, True), (1, 0.5, False), (1e-4, 0, False)]
)
def test_with_counts_only_a_history_of_whole_numbers_gets_whole_quantiles(factor, offset, is_rounded):
    counts = np.random.default_rng(0).poisson(2, 90).astype(float)
    counts[5] = np.nan
    example = forecasting(factor * counts + offset, np.zeros(8))
    plain, counting = (
        random_model(cycles={"width": 16, "counts": flag}).fill([example])[0][0] for flag in (False, True)
    )
    np.testing.assert_array_equal(counting.quantiles, plain.quantiles.round() if is_rounded else plain.quantiles)
    np.testing.assert_array_equal(counting.values, counting.quantiles[:, MEDIAN])


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_in_float32_makes_the_updates_of_pytorchs(shape):
    moves = []
    for kind in (torch.optim.Muon, Float32Muon):
        torch.manual_seed(0)
        weight = torch.nn.Parameter(torch.ones(shape))
        muon = kind([weight], lr=0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw")
        muon.state[weight] = {"momentum_buffer": torch.zeros(shape)}
        for _ in range(3):
            weight.grad = torch.randn(shape)
            muon.step()
        moves.append(weight.detach() - 1)
    assert (moves[0] - moves[1]).norm() < 0.03 * moves[0].norm()


def test_a_model_with_every_addition_is_saved_and_loaded(model, tmp_path):
    model.save_pretrained(tmp_path)
    batch = batch_of(model, mixed_examples())
    with torch.no_grad():
        torch.testing.assert_close(TsLLM.from_pretrained(tmp_path, device="cpu")(batch), model(batch))


def test_word_vectors_come_with_the_first_tokens_of_their_source(monkeypatch):
    source = random_model()
    monkeypatch.setattr(words, "load_backbone", lambda name: (source.backbone, source.vocabulary))
    vocabulary, vectors = words.pretrained_words(WordVectorsConfig(width=8), 270)
    assert vectors.shape == (270, 8)
    text = "Forecast the next steps, naïvely"
    tokens = vocabulary.encode([text])[text]
    assert max(tokens) < 270 <= max(source.vocabulary.encode([text])[text])
    assert vocabulary.decode(tokens) == text


def test_pretraining_on_responses_only_learns_what_finetuning_does(model):
    def learnt(stage, responses_only):
        objective = objective_of(stage, model, LossWeights(), responses_only)
        return objective.prepare(as_rows(mixed_examples()), np.random.default_rng(0), True).inputs.next_tokens.tolist()

    assert learnt("pretrain", True) == learnt("finetune", False) != learnt("pretrain", False)


def test_the_papers_model_has_no_addition():
    config = load_preset("paper").model
    assert (config.cycles, config.summary, config.word_vectors) == (None, False, None)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"model.cycles": {}}, "is a quantile head"), ({"model.word_vectors": {}}, "from scratch")],
)
def test_additions_that_do_not_fit_are_refused(changes, message):
    with pytest.raises(UserError, match=message):
        load_preset("paper", changes)
