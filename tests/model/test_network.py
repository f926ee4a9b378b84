from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch.multiprocessing.reductions import StorageWeakRef
from torch.nn import functional
from torch.utils._python_dispatch import TorchDispatchMode

from tsllm.model import network
from tsllm.model.backbone import new_backbone, settings_of
from tsllm.model.training.probe import require_sound_backbone
from tsllm.schemas.example import Example, Message

from model_support import BACKBONES, batch_of, forecasting, mixed_examples, random_model, wave

PAPER = {"raw_patch": False, "quantiles": False}


@pytest.mark.parametrize("family", BACKBONES)
def test_later_values_of_a_target_change_nothing_predicted_before_them(family):
    model, target = random_model(family), wave(96, seed=1)
    altered = np.r_[target[:64], 1000 + 50 * target[64:]]
    batches = [batch_of(model, [forecasting(wave(100), values)]) for values in (target, altered)]
    first, second = (model.hidden(batch) for batch in batches)
    third_patch = batches[0].series_at[-1]
    assert torch.equal(first[:third_patch], second[:third_patch])
    assert not torch.allclose(first[third_patch], second[third_patch])
    assert torch.equal(*(model.series_output.quantiles(first[batch.patches_from], batch.recent) for batch in batches))
    assert batches[0].patches_from.tolist() == [third_patch - 3, third_patch - 2, third_patch - 1]


@pytest.mark.parametrize("style", ["pretrain", "finetune"])
@pytest.mark.parametrize("family", BACKBONES)
def test_a_packed_example_has_the_loss_and_gradient_that_it_has_alone(family, style):
    model, examples = random_model(family), mixed_examples()

    def run(groups):
        model.zero_grad()
        losses = sum(torch.stack(list(model(batch_of(model, group, style)).values())) for group in groups)
        losses.sum().backward()
        return losses, torch.cat([weight.grad.flatten() for weight in model.parameters()])

    (packed, packed_gradient), (alone, gradient) = run([examples]), run([[example] for example in examples])
    torch.testing.assert_close(packed, alone, rtol=1e-5, atol=0)
    assert (packed_gradient - gradient).norm() < 1e-4 * gradient.norm()


@pytest.mark.parametrize("family", BACKBONES)
def test_logits_on_text_are_those_of_the_plain_backbone(family):
    model = random_model(family)
    plain = new_backbone(settings_of(model.backbone)).eval()
    plain.load_state_dict(model.backbone.state_dict())
    batch = batch_of(model, [Example([Message("user", ["Forecast the next steps of this series: " * 3])], [])])
    logits = model.logits(model.hidden(batch))
    torch.testing.assert_close(logits[:, :-1], plain(batch.tokens[None]).logits[0], rtol=1e-4, atol=1e-4)


def test_the_text_loss_is_cross_entropy_over_the_words_and_the_series_token(monkeypatch):
    model = random_model()
    batch = batch_of(model, mixed_examples(), "pretrain")
    chances = model.logits(model.hidden(batch)).log_softmax(dim=-1)
    expected = -chances[batch.tokens_from, batch.next_tokens].sum() - chances[batch.patches_from, -1].sum()
    torch.testing.assert_close(model(batch)["text"], expected)
    monkeypatch.setattr(network, "_LOGITS_AT_ONCE", 5000)
    torch.testing.assert_close(model(batch)["text"], expected)


@pytest.mark.parametrize("settings", [{}, PAPER, {"adapter": "mlp"}, {"adapter": "linear"}])
def test_constant_series_gaps_and_outliers_give_finite_losses_and_forecasts(settings):
    model, gaps = random_model(**settings), wave(100)
    gaps[10:80], gaps[-3:] = np.nan, np.nan
    histories = [np.zeros(40), np.full(40, 0.1), np.array([5.0]), gaps, np.full(9, np.nan), wave(50, 1e-30, 1e-33)]
    examples = [forecasting(history, np.r_[1e30, gaps[:40], np.inf]) for history in histories]
    losses = model(batch_of(model, examples, "pretrain"))
    sum(losses.values()).backward()
    assert all(loss.isfinite() for loss in losses.values())
    assert all(weight.grad.isfinite().all() for weight in model.parameters())
    assert all(np.isfinite(series.values).all() for (series,) in model.fill(examples))


@pytest.mark.parametrize("how", ["autocast", "weights"])
def test_a_million_give_or_take_200_keeps_its_precision_in_bf16(how):
    """bfloat16 has no number between 999,424 and 1,003,520."""
    model, example = random_model(), forecasting(wave(128, 1e6, 200), np.zeros(32))
    ((exact,),) = model.fill([example])
    if how == "autocast":
        model.bf16 = True
    else:
        model.backbone.bfloat16()
    ((rounded,),) = model.fill([example])
    assert not np.array_equal(rounded.values, exact.values)
    assert np.abs(rounded.values - exact.values).max() < 5 < exact.values.std()
    assert np.abs(rounded.values - 1e6).max() < 1000
    assert len(np.unique(rounded.values)) == 32


def test_the_adapter_starts_from_word_embeddings():
    model = random_model()
    words, adapter = model.backbone.get_input_embeddings().weight, model.series_input.shape
    assert all((words == row).all(dim=1).any() for row in [*adapter.keys, *adapter.values])


def test_a_step_off_the_cpu_reads_nothing_back_and_suits_the_lean_kernel(monkeypatch):
    """The meta device has no values. In float32, CUDA has only its quadratic kernel for grouped key heads."""
    model, attend, heads = random_model().to("meta"), functional.scaled_dot_product_attention, set()

    def noting(query, key, value, **options):
        heads.add((query.shape[1], key.shape[1], value.shape[1]))
        return attend(query, key, value, **options)

    monkeypatch.setattr(functional, "scaled_dot_product_attention", noting)
    monkeypatch.setattr(model, "autocast", nullcontext)
    sum(model(batch_of(model, mixed_examples()).to(model.device)).values()).backward()
    assert all(weight.grad.is_meta for weight in model.parameters())
    assert heads == {(4, 4, 4)}


def test_autocast_keeps_no_copy_of_a_checkpointed_layers_weights():
    """Under FSDP, such copies would put the whole backbone on every GPU."""
    model, copies, alive = random_model().train(), [], []
    model.bf16 = True
    model.backbone.activation_checkpointing_enable()
    weights = {weight.data_ptr() for weight in model.backbone.parameters()}

    class Casts(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            result = function(*arguments, **options or {})
            if function is torch.ops.aten._to_copy.default and arguments[0].data_ptr() in weights:
                copies.append(StorageWeakRef(result.untyped_storage()))
            return result

    model.backbone.model.norm.register_forward_hook(lambda *_: alive.extend(not one.expired() for one in copies))
    with Casts():
        model.hidden(batch_of(model, mixed_examples()))
    assert alive and not any(alive)


@pytest.mark.parametrize("family", BACKBONES)
def test_a_sound_backbone_passes_the_probe(family):
    require_sound_backbone(random_model(family, lora={"rank": 2}))
